//! Calls and returns: of defined functions, of event functions and of builtins.

use ehfuzz_ir::{AttrFlags, BinaryOp, Builtin, Call, FuncId, Function, Op, Operand, Type};

use super::access::Access;
use super::object::Storage;
use super::state::{Class, EndKind, Frame, Lap, Purpose};
use super::{Flow, Machine, Object, OrStuck, Reaction, Scalar, Stuck, Value};
use crate::smt::equiv::Unmodelled;
use crate::smt::equiv::world::Origin;
use crate::smt::term::{FALSE, Hint, TRUE};

/// The deepest stack that is followed.
const MAX_DEPTH: usize = 64;
/// What `__cxa_allocate_exception` aligns to.
const HEAP_ALIGN: u64 = 16;

impl<'a> Machine<'a> {
    pub(super) fn call(&mut self, call: &'a Call) -> OrStuck<Flow> {
        let module = self.program.module;
        self.pin(call, &call.callee)?;
        let id = match call.direct() {
            Some(id) => id,
            None => self.function_operand(&call.callee)?.ok_or(Stuck::Undefined)?,
        };
        let callee = &module.functions[id];
        let function = self.function();
        let types =
            call.args.iter().map(|arg| function.type_of(arg)).take(callee.signature.params.len());
        let fits = types.eq(callee.signature.params.iter().cloned())
            && (callee.signature.variadic || call.args.len() == callee.signature.params.len())
            && callee.signature.ret == function[self.frame().inst(function)].ty
            && callee.signature.conv == call.conv;
        if !fits || !call.bundles.is_empty() {
            return Err(Unmodelled::Call.into());
        }
        if let Some(builtin) = callee.builtin.filter(|_| callee.is_declaration()) {
            return self.builtin(builtin, call, callee);
        }
        let args = self.arguments(call, callee)?;
        if !callee.is_declaration() {
            return self.push_frame(id, args, Purpose::Call);
        }
        let event =
            self.program.interface.events.iter().find(|event| *event.name == *callee.name());
        if event.ok_or(Unmodelled::Function)?.removable {
            return self.removable(callee, &args);
        }
        self.keep_event_promises();
        self.state.control.event = Some(id);
        self.report_call(callee, call, &args).map(Flow::Halt)
    }

    /// Makes the call once for each symbol that `operand` may be, unless it is one already.
    pub(super) fn pin(&mut self, call: &'a Call, operand: &Operand) -> OrStuck {
        let Operand::Value(id) = *operand else { return Ok(()) };
        let pointer = self.scalar(operand)?;
        self.undefined_if_unsure(pointer);
        if self.t.value(pointer.object).is_some() {
            return Ok(());
        }
        for (object, when) in pointer.targets(self.t) {
            self.fork(when, |machine| {
                let inside = machine.t.is_not(pointer.bits, 0);
                machine.unmodelled_if(inside, Unmodelled::Pointer);
                let pinned = Scalar::pointer(machine.t, machine.program.pointer_width(), object, 0);
                machine.assign(id, Some(pinned.into()));
                machine.call(call)
            })?;
        }
        Err(Stuck::Gone)
    }

    /// The function that a pinned operand is; none for null.
    pub(super) fn function_operand(&mut self, operand: &Operand) -> OrStuck<Option<FuncId>> {
        let pointer = self.scalar(operand)?;
        if pointer.is_null(self.t) == TRUE {
            return Ok(None);
        }
        let found = self.symbol(pointer).and_then(|name| self.program.names.function(name));
        Ok(Some(found.ok_or(Unmodelled::Pointer)?))
    }

    /// A defined callee applies its own attributes, when it starts.
    fn arguments(&mut self, call: &Call, callee: &Function) -> OrStuck<Vec<Value>> {
        let args = call.args.iter().enumerate().map(|(at, arg)| {
            let value = self.value(arg)?;
            let value = self.passed(value, call.arg_attrs.get(at))?;
            self.passed(value, callee.param_attrs.get(at).filter(|_| callee.is_declaration()))
        });
        args.collect()
    }

    pub(super) fn push_frame(
        &mut self,
        id: FuncId,
        args: Vec<Value>,
        purpose: Purpose,
    ) -> OrStuck<Flow> {
        let (function, stack) = (&self.program.module.functions[id], &self.state.control.stack);
        if stack.iter().filter(|frame| frame.function == id).count() > self.bound() as usize {
            return Err(Stuck::Bound);
        }
        if function.is_declaration() || function.signature.variadic {
            return Err(Unmodelled::Call.into());
        }
        if stack.len() == MAX_DEPTH {
            return Err(Unmodelled::Depth.into());
        }
        let block = function.entry();
        let laps = self.program.shape(id).loops[block].iter().map(|_| Lap::default()).collect();
        self.state.control.stack.push(Frame {
            function: id,
            block,
            position: 0,
            laps,
            unwinding: None,
            purpose,
        });
        self.state.data.values.push(Default::default());
        for (at, (&param, arg)) in function.params.iter().zip(args).enumerate() {
            let width = self.program.width(&function[param].ty).ok();
            if matches!(&arg, Value::Scalar(arg) if Some(self.t[arg.bits].width) != width) {
                return Err(Unmodelled::Call.into());
            }
            let arg = self.passed(arg, function.param_attrs.get(at))?;
            self.assign(param, Some(arg));
        }
        Ok(Flow::Meet)
    }

    /// Drops the top frame and its objects. A thrown one lives on in the frame below.
    pub(super) fn pop_frame(&mut self, thrown: &[Scalar]) -> Option<Frame> {
        let depth = self.depth();
        let kept: Vec<_> =
            thrown.iter().flat_map(|pointer| pointer.targets(self.t)).map(|it| it.0).collect();
        self.state.data.objects.retain(|id, object| {
            if object.storage == Storage::Stack(depth) && kept.contains(id) {
                std::rc::Rc::make_mut(object).storage =
                    depth.checked_sub(1).map_or(Storage::Heap, Storage::Stack);
            }
            object.storage != Storage::Stack(depth)
        });
        self.state.data.values.pop();
        self.state.control.stack.pop()
    }

    /// Returns from the top frame.
    pub(super) fn leave(&mut self, value: Option<Value>) -> OrStuck<Flow> {
        let function = self.function();
        if function.attrs.has(AttrFlags::NORETURN) {
            return Err(Stuck::Undefined);
        }
        let value = value.map(|value| self.passed(value, Some(&function.ret_attrs))).transpose()?;
        self.abandon_landings()?;
        let purpose = self.frame().purpose;
        self.pop_frame(&[]);
        match purpose {
            Purpose::Call if self.state.control.stack.is_empty() => {
                self.state.data.result = value;
                Ok(self.end(EndKind::Returned))
            }
            Purpose::Call => self.complete(value).map(|_| Flow::Meet),
            Purpose::Filter { exception, resumable, at } => {
                self.filtered(exception, resumable, at, value)
            }
            Purpose::Copy(unwinding) => Ok(self.launch(unwinding)),
            Purpose::Destroy(exception) => self.free(exception).map(|()| Flow::Meet),
        }
    }

    pub(super) fn end(&mut self, ending: EndKind) -> Flow {
        let control = &mut self.state.control;
        (control.stack, control.scopes, control.ending) = (Vec::new(), Vec::new(), Some(ending));
        self.state.data.values.clear();
        Flow::Meet
    }

    /// Goes on after the call that the top frame stands at.
    pub(super) fn complete(&mut self, value: Option<Value>) -> OrStuck<Flow> {
        let function = self.function();
        let inst = self.frame().inst(function);
        let call = function[inst].op.call().ok_or(Unmodelled::Unspecified)?;
        if self.program.module.call_has(call, AttrFlags::NORETURN) {
            return Err(Stuck::Undefined);
        }
        let value = value.map(|value| self.passed(value, Some(&call.ret_attrs))).transpose()?;
        self.assign(inst, value);
        if let Op::Invoke { normal, .. } = function[inst].op {
            return self.enter(normal);
        }
        self.frame_mut().position += 1;
        Ok(Flow::Next)
    }

    /// Does what the schedule says for the event call.
    pub(super) fn answer(&mut self, reaction: &Reaction) -> OrStuck<Flow> {
        let (callee, _) = self.state.control.event(self.program);
        self.state.control.event = None;
        let result = reaction.result.map(Value::Scalar);
        let Some((class, payload, object)) = &reaction.throws else {
            if reaction.ends {
                return Ok(self.end(EndKind::Ended));
            }
            let result =
                result.map(|value| self.passed(value, Some(&callee.ret_attrs))).transpose()?;
            return self.complete(result);
        };
        if *class == Class::Structured {
            // The result waits in its place, for a filter that resumes.
            self.assign(self.frame().inst(self.function()), result);
            let code = self.t.resize(*payload, 32);
            return self.raise(code, !reaction.ends);
        }
        if callee.attrs.has(AttrFlags::NOUNWIND) {
            return Err(Stuck::Undefined);
        }
        let id = self.world.id(Origin::Thrown(self.free_slot()?));
        self.state.data.objects.insert(id, object.clone());
        let pointer = Scalar::pointer(self.t, self.program.pointer_width(), id, 0);
        self.throw(*class, pointer, false)
    }

    /// The result of such a function depends only on its arguments.
    fn removable(&mut self, callee: &Function, args: &[Value]) -> OrStuck<Flow> {
        let args: Vec<_> = args.iter().flat_map(Value::scalars).collect();
        let result = match &callee.signature.ret {
            Type::Void => None,
            Type::Ptr => return Err(Unmodelled::Function.into()),
            ty => {
                let key = (callee.name(), args.iter().map(|arg| arg.bits).collect());
                let (bits, _) = self.world.keyed(self.t, key, self.program.width(ty)?, Hint::Any);
                let result = self.mixed(&args, bits, FALSE);
                Some(self.passed(result.into(), Some(&callee.ret_attrs))?)
            }
        };
        self.complete(result)
    }

    fn builtin(&mut self, builtin: Builtin, call: &'a Call, callee: &Function) -> OrStuck<Flow> {
        use Builtin as B;
        let result = match (builtin, &call.args[..]) {
            (B::DoNothing | B::LocalEscape | B::FreeException, _) => None,
            (B::Terminate | B::CallUnexpected, _) => return Ok(self.end(EndKind::Terminated)),
            (B::Trap, _) => return Ok(self.end(EndKind::Trapped)),
            (B::CxxThrow | B::CxaThrow | B::CxaRethrow | B::RaiseException, _) => {
                return self.own_throw(builtin, call);
            }
            (B::EndCatch, _) => return self.end_catch(),
            (B::LocalRecover, [Operand::Function(parent), frame, index]) => {
                Some(self.recover(*parent, frame, index)?.into())
            }
            _ => {
                let args = self.arguments(call, callee)?;
                self.simple_builtin(
                    builtin,
                    &args.iter().flat_map(Value::scalars).collect::<Vec<_>>(),
                    callee,
                )?
            }
        };
        self.complete(result)
    }

    /// A builtin that needs only its arguments' values, and returns.
    fn simple_builtin(
        &mut self,
        builtin: Builtin,
        args: &[Scalar],
        callee: &Function,
    ) -> OrStuck<Option<Value>> {
        use Builtin as B;
        Ok(Some(Value::Scalar(match (builtin, args) {
            (B::LifetimeStart, [.., pointer]) => {
                return self.lifetime(*pointer, TRUE).map(|()| None);
            }
            (B::LifetimeEnd, [.., pointer]) => {
                return self.lifetime(*pointer, FALSE).map(|()| None);
            }
            (B::StackRestore, [mark]) => return self.stack_restore(*mark).map(|()| None),
            (B::Memset | B::Memcpy | B::Memmove, &[to, from, length, ..]) => {
                return self.transfer(builtin, to, from, length).map(|()| None);
            }
            (B::Assume, &[condition]) => {
                let holds = self.defined(condition);
                let fails = self.t.is(holds, 0);
                self.undefined_if(fails);
                return Ok(None);
            }
            (B::StackSave, []) => self.stack_save(),
            (B::Expect, &[value, ..]) | (B::ExceptionCode, &[value]) => value,
            (B::FAbs, &[value]) => self.magnitude(value),
            (B::FMulAdd, &[a, b, c]) => {
                self.chooses_if(TRUE);
                let product = self.float_binary(BinaryOp::FMul, a, b);
                self.float_binary(BinaryOp::FAdd, product, c)
            }
            (B::LocalAddress, []) => self.frame_pointer(self.depth()),
            (B::FrameAddress, &[level]) => self.frame_address(level)?,
            (B::RecoverFp, &[_, pointer]) => self.recover_frame(pointer)?,
            (B::TypeIdFor, &[ty]) => self.type_id(ty),
            (B::BeginCatch | B::GetExceptionPtr, &[header]) => {
                self.caught_object(header, builtin == B::BeginCatch)?
            }
            (B::AllocateException, &[size]) => {
                let size = self.defined(size);
                let size = self.t.resize(size, 64);
                self.allocate(Object::new(size, HEAP_ALIGN, Storage::Heap))
            }
            _ => {
                return self
                    .intrinsic(builtin, args, self.program.width(&callee.signature.ret).ok())
                    .map(Some);
            }
        })))
    }

    pub(super) fn transfer(
        &mut self,
        builtin: Builtin,
        to: Scalar,
        from: Scalar,
        length: Scalar,
    ) -> OrStuck {
        let length = self.length(length)?;
        if length == 0 {
            return Ok(());
        }
        self.check(to, length, 1, Access::Write)?;
        if builtin == Builtin::Memset {
            return self.fill(to, from, length);
        }
        self.check(from, length, 1, Access::Read)?;
        if builtin == Builtin::Memcpy {
            let overlap = self.overlap(to, from, length);
            self.undefined_if(overlap);
        }
        self.copy(to, from, length)
    }
}
