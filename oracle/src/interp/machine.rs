//! The state of one run, and calls.

use cranelift_entity::{EntityRef, PrimaryMap};
use ehfuzz_ir::{AttrFlags, BlockId, Call, FuncId, Function, Operand, Type, ValueId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::data::Data;
use super::exception::{Exception, ExceptionId, OpenHandler};
use super::memory::Identity;
use super::value::{ObjectId, Val};
use super::{
    Behaviour, Behaviours, Cause, Interpreter, Limit, Stop, StopLocation, Undefined, Unsupported,
};
use crate::{Outcome, Recorder};

const MAX_DEPTH: usize = 256;
/// Compiled code gets a stack of 1 MiB, which also holds its spills and its handlers' frames.
const MAX_STACK_BYTES: u64 = 768 << 10;
/// The attributes of an argument that is passed in memory.
const IN_MEMORY: [&str; 3] = ["byval", "inalloca", "preallocated"];

pub(super) type Args = SmallVec<[Val; 4]>;

/// Why an instruction or a call did not complete.
#[derive(Debug)]
pub(super) enum Exit {
    /// The search has found this exception's handler, and the frames up to it are to unwind.
    Unwind(ExceptionId),
    /// The run is over. The frames stay, so that they show where.
    End(Box<Outcome>),
    Stop(Cause),
}

impl<C: Into<Cause>> From<C> for Exit {
    fn from(cause: C) -> Exit {
        Exit::Stop(cause.into())
    }
}

/// Who called a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Caller {
    Program,
    /// The search, to ask the frame at this depth about an exception.
    Filter(usize),
    /// Microsoft's C++ runtime, to copy or destroy an exception object. Nothing may leave it.
    Callback,
    /// `__cxa_end_catch` of the GNU runtime, to destroy an exception object. It lets exceptions pass.
    EndCatch,
}

pub(super) struct Frame<'m> {
    pub id: FuncId,
    pub function: &'m Function,
    pub caller: Caller,
    pub values: Vec<Val>,
    /// The instruction that is running, with its block.
    pub block: BlockId,
    pub inst: ValueId,
    pub allocas: SmallVec<[ObjectId; 8]>,
    /// The handlers that are running, the innermost last.
    pub open: Vec<OpenHandler>,
    /// The arguments of `llvm.localescape`.
    pub escaped: Args,
    pub address: Option<Val>,
    pub entered_except: bool,
}

/// An event call that could throw, for the search for schedules.
#[derive(Clone, Debug)]
pub(crate) struct ThrowPoint {
    pub call: u32,
    pub may_throw: bool,
    pub in_handler: bool,
    /// The first pad of each frame that has one, the innermost first.
    pub pads: SmallVec<[(FuncId, BlockId); 4]>,
}

pub(super) struct Machine<'a, 'm> {
    pub program: &'a Interpreter<'m>,
    pub data: Data<'m>,
    pub recorder: Recorder<'a>,
    pub frames: Vec<Frame<'m>>,
    pub exceptions: PrimaryMap<ExceptionId, Exception>,
    /// The size of the allocas of all frames.
    pub stack_bytes: u64,
    /// The pointers that the world has seen. Each gets the next number as its address.
    pub shown: FxHashMap<Val, u64>,
    pub blocks: Vec<(FuncId, BlockId)>,
    /// Whether each block of the module is among the `blocks`.
    pub entered: Vec<bool>,
    pub behaviours: Behaviours,
    pub sites: Vec<ThrowPoint>,
    /// The first call that may become one of the `sites`.
    pub first_site: u32,
}

impl<'m> Machine<'_, 'm> {
    pub(super) fn frame(&self) -> &Frame<'m> {
        self.frames.last().expect("instructions run in a frame")
    }

    pub(super) fn frame_mut(&mut self) -> &mut Frame<'m> {
        self.frames.last_mut().expect("instructions run in a frame")
    }

    pub(super) fn note(&mut self, behaviour: Behaviour) {
        self.behaviours.insert(behaviour);
    }

    pub(super) fn operand(&mut self, operand: &Operand) -> Result<Val, Cause> {
        match operand {
            Operand::Value(value) => Ok(self.frame().values[value.index()]),
            Operand::Int { value, .. } => Ok(Val::known(*value)),
            constant => self.data.constant(constant),
        }
    }

    pub(super) fn set(&mut self, value: ValueId, to: Val) {
        self.frame_mut().values[value.index()] = to;
    }

    pub(super) fn stop(&self, cause: Cause, entry: &str) -> Stop {
        let place = match self.frames.last() {
            None => StopLocation { function: entry.to_owned(), inst: None, line: 0 },
            Some(&Frame { function, block, inst, .. }) => StopLocation {
                function: function.name().to_owned(),
                inst: Some((block, inst)),
                line: function[inst].line,
            },
        };
        Stop { cause, place }
    }

    /// A `call` or an `invoke` whose result has type `ty`.
    pub(super) fn call(&mut self, call: &'m Call, ty: &Type) -> Result<Val, Exit> {
        let in_memory =
            |attr: &std::sync::Arc<str>| IN_MEMORY.iter().any(|it| attr.starts_with(it));
        if call.arg_attrs.iter().any(|attrs| attrs.other.iter().any(in_memory)) {
            return Err(Unsupported::Argument.into());
        }
        let mut args = Args::new();
        for arg in &call.args {
            args.push(self.operand(arg)?);
        }
        for (arg, attrs) in args.iter().zip(&call.arg_attrs) {
            require_defined(*arg, attrs.flags)?;
        }
        let id = match &call.callee {
            Operand::Function(id) => *id,
            pointer => self.operand(pointer).and_then(|pointer| self.callee(pointer))?,
        };
        let (function, caller) = (&self.data.module.functions[id], self.frame().function);
        let signature = &function.signature;
        let result = if function.is_declaration() && self.program.facts[id].event.is_none() {
            self.builtin(function, call, ty, &args)
        } else {
            let fits =
                call.args.iter().zip(&signature.params).all(|(arg, ty)| caller.type_of(arg) == *ty)
                    && (signature.variadic || args.len() == signature.params.len())
                    && (&signature.ret, &signature.conv) == (ty, &call.conv);
            if !fits {
                return Err(Undefined::BadCall.into());
            }
            self.enter(id, &args, Caller::Program)
        };
        let has = |flag| call.attrs.has(flag) || function.attrs.has(flag);
        match result {
            Ok(_) if has(AttrFlags::NORETURN) => Err(Undefined::NoreturnReturned.into()),
            Err(Exit::Unwind(exception))
                if has(AttrFlags::NOUNWIND) && self.exceptions[exception].is_cxx() =>
            {
                Err(Undefined::NounwindUnwound.into())
            }
            other => other,
        }
    }

    /// The function that `pointer` points to.
    pub(super) fn callee(&self, pointer: Val) -> Result<FuncId, Cause> {
        match (pointer.observe()?, self.data.memory.identity(pointer)) {
            (0, Some(Identity::Function(id))) => Ok(id),
            _ => Err(Undefined::BadCall.into()),
        }
    }

    /// Runs a defined function or an event function. Surplus arguments are ignored.
    pub(super) fn enter(&mut self, id: FuncId, args: &[Val], caller: Caller) -> Result<Val, Exit> {
        let function = &self.data.module.functions[id];
        if args.len() < function.params.len() {
            return Err(Undefined::BadCall.into());
        }
        if function.is_declaration() {
            let event = self.program.facts[id].event.ok_or(Unsupported::Function)?;
            return self.event(event, args, caller);
        }
        if self.frames.len() == MAX_DEPTH {
            return Err(Limit::Depth.into());
        }
        self.data.memory.charge(function.values.len() as u64);
        let mut values = vec![Val::default(); function.values.len()];
        for (at, (param, arg)) in function.params.iter().zip(args).enumerate() {
            values[param.index()] = *arg;
            function
                .param_attrs
                .get(at)
                .map_or(Ok(()), |attrs| require_defined(*arg, attrs.flags))?;
        }
        let block = function.entry();
        self.frames.push(Frame {
            id,
            function,
            caller,
            values,
            block,
            inst: *function[block].insts.first().ok_or(Undefined::Malformed)?,
            allocas: SmallVec::new(),
            open: Vec::new(),
            escaped: Args::new(),
            address: None,
            entered_except: false,
        });
        let result = self.execute();
        if let Ok(value) = result {
            require_defined(value, function.ret_attrs.flags)?;
        }
        if matches!(result, Ok(_) | Err(Exit::Unwind(_))) {
            self.release_allocas(0);
            self.frames.pop();
        }
        result
    }

    /// An object that lives as long as the top frame.
    pub(super) fn allocate_in_frame(&mut self, size: u64, align: u64) -> Result<ObjectId, Cause> {
        self.stack_bytes = self.stack_bytes.saturating_add(size);
        if self.stack_bytes > MAX_STACK_BYTES {
            return Err(Limit::Stack.into());
        }
        let object = self.data.memory.allocate(Identity::Plain, size, align)?;
        self.frame_mut().allocas.push(object);
        Ok(object)
    }

    /// Frees the frame's allocas but the first `keep`.
    pub(super) fn release_allocas(&mut self, keep: usize) {
        let Some(frame) = self.frames.last_mut() else { return };
        let keep = keep.min(frame.allocas.len());
        for object in frame.allocas.drain(keep..) {
            self.stack_bytes -= self.data.memory.objects[object].size;
            self.data.memory.free(object);
        }
    }
}

/// `noundef` makes poison and `undef` undefined at once; an arbitrary value is still one value.
fn require_defined(value: Val, attrs: AttrFlags) -> Result<(), Cause> {
    match value.observe() {
        Err(cause @ Cause::Undefined(_)) if attrs.contains(AttrFlags::NOUNDEF) => Err(cause),
        _ => Ok(()),
    }
}
