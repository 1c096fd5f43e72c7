//! How a version goes on after an event.

use super::event::{Reaction, Throw};
use super::state::{Class, Payload, Pending};
use super::{Flow, Machine, OrStuck, Scalar, Stuck, Value};
use crate::smt::equiv::Unmodelled;
use crate::smt::equiv::memory::Origin;
use crate::smt::term::Side;
use ehfuzz_ir::{Call, FuncId};

impl Machine<'_> {
    /// Goes on after a call to the outside that has returned.
    pub(super) fn returned(
        &mut self,
        call: &Call,
        callee: Option<FuncId>,
        value: Option<Value>,
    ) -> OrStuck<Flow> {
        let contract = self.contract(call, callee);
        if contract.promises.noreturn {
            return Err(Stuck::Undefined);
        }
        let value = value.map(|value| self.passed(value, &contract.result));
        self.complete(value)
    }

    /// Does what the event at which the version stands is to do.
    pub(super) fn answer(&mut self, reaction: &Reaction) -> OrStuck<Flow> {
        let (pending, function) = (self.state.control.pending.take(), self.function());
        let (inst, result) = (
            self.frame().inst(function),
            reaction.results[usize::from(self.program.side == Side::After)].clone(),
        );
        self.state.data.shown.clear();
        match (pending, &reaction.throws, function[inst].op.call()) {
            (Some(Pending::Call(callee)), None, Some(call)) => self.returned(call, callee, result),
            (Some(Pending::Call(callee)), Some(throw), Some(call)) => {
                if matches!(throw, Throw::Cxx(..)) && self.contract(call, callee).promises.nounwind
                {
                    return Err(Stuck::Undefined);
                }
                // The result waits in its place, for a filter that resumes.
                self.assign(inst, result.filter(|_| matches!(throw, Throw::Structured(_))));
                self.throw_scheduled(throw, reaction.resumable)
            }
            (Some(Pending::Destroy { by_call: true, .. }), Some(throw), _) => {
                self.throw_scheduled(throw, false)
            }
            (Some(Pending::Destroy { by_call: true, .. }), None, _) => self.complete(None),
            (Some(Pending::Destroy { .. }), None, _) => Ok(Flow::Meet),
            (Some(Pending::Copy(unwinding)), None, _) => Ok(self.launch(unwinding)),
            (Some(Pending::Atomic), None, _) => {
                let result = result.map(|value| self.loaded(inst, value));
                self.assign(inst, result);
                self.frame_mut().position += 1;
                Ok(Flow::Next)
            }
            _ => Err(Unmodelled::Unspecified.into()),
        }
    }

    fn throw_scheduled(&mut self, throw: &Throw, resumable: bool) -> OrStuck<Flow> {
        let (identity, object) = match throw {
            Throw::Structured(code) => return self.raise(*code, resumable),
            Throw::Cxx(identity, object) => (*identity, object),
        };
        let payload = match object {
            Some(object) => {
                let id = self.world.memory.id(Origin::Thrown(self.free_slot()?));
                self.state.data.objects.insert(id, object.clone());
                let object = Scalar::pointer(self.t, self.program.pointer_width(), id, 0);
                Payload { identity, ..self.own_payload(object)? }
            }
            None => {
                let header = self.part_of(identity, "the header")?;
                Payload { object: header, header, identity }
            }
        };
        self.throw(Class::Scheduled, payload, false)
    }
}
