//! Where a run meets the world: the entry, event calls, and the end.

use ehfuzz_ir::{AttrFlags, FuncId, Linkage, Type};
use smallvec::SmallVec;

use super::data::Data;
use super::exception::ExceptionId;
use super::machine::{Args, Caller, Exit, Machine, ThrowPoint};
use super::memory::Identity;
use super::program::first_dest;
use super::rtti::ExceptionType;
use super::search::leaves_cxx_callback;
use super::value::Val;
use super::{Behaviour, Cause, Unsupported};
use crate::boundary::BUFFER_ALIGN;
use crate::{Answer, GlobalState, Input, Outcome, Recorder, Schedule, Value};

/// Only this many of a run's calls are places to throw, which bounds the work for a long run.
const MAX_SITES: usize = 256;

impl Machine<'_, '_> {
    /// Runs the entry under a frame that catches everything.
    pub(super) fn run(&mut self, entry: FuncId, schedule: &Schedule) -> Result<Outcome, Cause> {
        let function = &self.data.module.functions[entry];
        let signature = &function.signature;
        let result = (signature.ret != Type::Void).then_some(&signature.ret);
        if function.is_declaration()
            || signature.params.iter().chain(result).any(|ty| self.data.width(ty).is_err())
        {
            return Err(Unsupported::Entry.into());
        }
        let inputs = signature.params.iter().zip(schedule.inputs(function));
        let args =
            inputs.map(|(ty, input)| self.receive(ty, input)).collect::<Result<Args, _>>()?;
        let outcome = match self.enter(entry, &args, Caller::Program) {
            Ok(value) => Outcome::Returned(result.map(|ty| self.show(ty, value)).transpose()?),
            Err(Exit::Unwind(exception))
                if function.attrs.has(AttrFlags::NOUNWIND)
                    && self.exceptions[exception].is_cxx() =>
            {
                return Err(super::Undefined::NounwindUnwound.into());
            }
            Err(Exit::Unwind(exception)) => self.escaped(exception),
            Err(Exit::End(outcome)) => *outcome,
            Err(Exit::Stop(cause)) => return Err(cause),
        };
        if outcome == Outcome::Terminated {
            self.note(Behaviour::Terminate);
        }
        Ok(outcome)
    }

    fn escaped(&mut self, exception: ExceptionId) -> Outcome {
        self.note(Behaviour::Escape);
        let exception = &self.exceptions[exception];
        let Some((ty, object)) = &exception.cxx else { return Outcome::Raised(exception.code) };
        let size = ty.rtti.catchable.first().map(|own| own.size).filter(|_| !ty.on_heap);
        let byte = |at| {
            let byte = self.data.memory.read(object.offset(at), 1, 1).ok()?;
            (byte.is_known() && byte.object.is_none()).then_some(byte.bits as u8)
        };
        Recorder::escaped(ty.symbol.as_deref(), (0..size.unwrap_or(u64::MAX)).map(byte))
    }

    /// The observed variables. What the program leaves undetermined matches anything.
    pub(super) fn globals(&mut self) -> Vec<GlobalState> {
        let (program, mut states) = (self.program, Vec::new());
        for (global, id) in program.interface.globals.iter().zip(&program.observed) {
            let Some(id) = id else { continue };
            let values = global.fields.iter().map(|(offset, ty)| {
                let value = self.data.load(Data::global(*id).offset(*offset), ty, 1);
                value.and_then(|value| self.show(ty, value)).unwrap_or(Value::Any)
            });
            states.push(GlobalState { name: global.name.clone(), values: values.collect() });
        }
        states
    }

    /// A value as the world sees it. A compiler may choose an arbitrary one, so that matches anything.
    fn show(&mut self, ty: &Type, value: Val) -> Result<Value, Cause> {
        self.data.width(ty)?;
        let bits = match value.observe() {
            Err(Cause::Unspecified(_)) => return Ok(Value::Any),
            other => other?,
        };
        if value.object.is_none() {
            return Ok(self.recorder.value(ty, bits, |_| None));
        }
        let module = self.data.module;
        let symbol = match self.data.memory.identity(value) {
            Some(Identity::Global(id)) => Some(&module.globals[id].symbol),
            Some(Identity::Function(id)) => Some(&module.functions[id].symbol),
            _ => None,
        };
        // A linker may merge it with another, or place it just past one that has a name.
        if symbol.is_some_and(|it| {
            it.linkage != Linkage::External
                || self.program.interface.named(&it.name).is_none_or(|(_, size)| bits >= size)
        }) {
            return Ok(Value::Any);
        }
        let next = self.shown.len() as u64 + 1;
        let address = *self.shown.entry(value).or_insert(next);
        Ok(self.recorder.value(ty, address, |_| Some((symbol?.name.as_str(), bits))))
    }

    fn receive(&mut self, ty: &Type, input: Input) -> Result<Val, Cause> {
        match input {
            Input::Bits(_) if *ty == Type::Void => Ok(Val::default()),
            Input::Bits(bits) => Ok(Val::known(bits).fit(self.data.width(ty)?)),
            Input::Buffer(bytes) => self.data.memory.buffer(&bytes, BUFFER_ALIGN),
        }
    }

    /// A call to the event function with this index.
    pub(super) fn event(
        &mut self,
        event: usize,
        args: &[Val],
        caller: Caller,
    ) -> Result<Val, Exit> {
        let function = &self.program.interface.events[event];
        let (signature, frame) = (&function.signature, self.frame().function);
        let call = frame[self.frame().inst].op.call().filter(|_| caller == Caller::Program);
        let mut shown = SmallVec::new();
        for (at, &arg) in args.iter().enumerate() {
            match (signature.params.get(at), call) {
                (Some(ty), _) => shown.push(self.show(ty, arg)?),
                (None, Some(call)) => shown.push(self.show(&frame.type_of(&call.args[at]), arg)?),
                (None, None) => {}
            }
        }
        if !function.nounwind && !function.removable && caller == Caller::Program {
            self.note_site();
        }
        let result = match self.recorder.answer(event, shown) {
            Answer::Return(bits) => Input::Bits(bits),
            Answer::ReturnBuffer(bytes) => Input::Buffer(bytes),
            Answer::End => return Err(Exit::End(Box::new(Outcome::Ended))),
            thrown if caller == Caller::Callback => {
                return Err(leaves_cxx_callback(matches!(thrown, Answer::Throw { .. })));
            }
            Answer::Throw { type_symbol, object, copy_size } => {
                let object = self.data.memory.buffer(&object, BUFFER_ALIGN)?;
                let ty = ExceptionType::scheduled(&self.data, type_symbol, copy_size.into());
                return self.throw(ty, object).map(|()| Val::default());
            }
            Answer::Raise { code, resumed } => {
                self.raise(code, true)?;
                Input::Bits(resumed)
            }
        };
        Ok(self.receive(&signature.ret, result)?)
    }

    fn note_site(&mut self) {
        let call = self.recorder.events().len() as u32;
        if call < self.first_site || self.sites.len() == MAX_SITES {
            return;
        }
        let mut site = ThrowPoint {
            call,
            may_throw: true,
            in_handler: self.in_handler(),
            pads: SmallVec::new(),
        };
        for frame in self.frames.iter().rev() {
            let call = frame.function[frame.inst].op.call();
            site.may_throw &=
                !(site.pads.is_empty() && call.is_some_and(|it| it.attrs.has(AttrFlags::NOUNWIND)));
            site.pads.extend(
                first_dest(frame.function, frame.block, frame.inst).map(|pad| (frame.id, pad)),
            );
            site.may_throw &=
                !(site.pads.is_empty() && frame.function.attrs.has(AttrFlags::NOUNWIND));
        }
        self.sites.push(site);
    }
}
