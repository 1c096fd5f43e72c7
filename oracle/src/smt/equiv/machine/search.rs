//! Throwing, and the first phase: the search for a handler, which runs filters and copies the
//! parameter before anything is unwound.

use ehfuzz_ir::abi::NONCONTINUABLE;
use ehfuzz_ir::{
    BlockId, Builtin, Call, Clause, GlobalId, Op, Operand, Personality, UnwindDest, ValueId,
};

use ehfuzz_platform::CxxAbi;

use super::state::{Class, EndKind, Exception, Handler, Payload, Purpose, Role, Scope, Unwinding};
use super::{Flow, Machine, OrStuck, Scalar, Value};
use crate::smt::equiv::Unmodelled;
use crate::smt::equiv::memory::Origin;
use crate::smt::term::{Kind, TRUE, Term};

/// Selectors are arbitrary. These are unlike any number that a program would compare one with.
const FIRST_SELECTOR: u64 = 0x5e1_0000;

impl<'a> Machine<'a> {
    pub(super) fn own_throw(&mut self, builtin: Builtin, call: &'a Call) -> OrStuck<Flow> {
        match (builtin, &call.args[..]) {
            (Builtin::RaiseException, [code, flags, ..]) => {
                let (code, flags) = (self.scalar(code)?, self.scalar(flags)?);
                let (code, flags) = (self.defined(code), self.defined(flags));
                let code = self.t.resize(code, 32);
                self.raise(code, self.t.facts(flags).may & NONCONTINUABLE == 0)
            }
            (Builtin::CxaRethrow, _) => self.rethrow(),
            (Builtin::CxxThrow, [object, info]) => {
                self.pin(call, info)?;
                let (object, info) = (self.scalar(object)?, self.scalar(info)?);
                if info.is_zero(self.t) == TRUE {
                    return self.rethrow();
                }
                let payload = self.own_payload(object)?;
                self.throw(Class::Msvc(self.type_information(info)?), payload, false)
            }
            (Builtin::CxaThrow, [object, info, destructor]) => {
                self.pin(call, info)?;
                self.pin(call, destructor)?;
                let (object, info) = (self.scalar(object)?, self.scalar(info)?);
                let class =
                    Class::Gnu(self.type_information(info)?, self.function_operand(destructor)?);
                let payload = self.own_payload(object)?;
                self.throw(class, payload, false)
            }
            _ => Err(Unmodelled::Call.into()),
        }
    }

    fn type_information(&self, pointer: Scalar) -> Result<GlobalId, Unmodelled> {
        self.symbol(pointer)
            .and_then(|name| self.program.names.global(name))
            .ok_or(Unmodelled::ThrownType)
    }

    fn rethrow(&mut self) -> OrStuck<Flow> {
        let control = &self.state.control;
        let caught = control.scopes.iter().rev().find_map(|scope| match scope.role {
            Role::Catch(exception) => Some(exception),
            _ => None,
        });
        let Some(exception) = caught else {
            // A caller may be in a catch.
            return if self.world.is_open {
                Err(Unmodelled::Rethrow.into())
            } else {
                Ok(self.end(EndKind::Terminated))
            };
        };
        let catches =
            control.scopes.iter().filter(|scope| scope.role == Role::Catch(exception)).count();
        if control.exceptions().filter(|&other| other == exception).count() > catches {
            return Err(Unmodelled::Unspecified.into());
        }
        self.search_from_top(exception, false)
    }

    pub(super) fn raise(&mut self, code: Term, resumable: bool) -> OrStuck<Flow> {
        let code = Scalar::plain(self.t, code);
        let payload = self.own_payload(code)?;
        self.throw(Class::Structured, payload, resumable)
    }

    /// The data of an exception that the outside does not know.
    pub(super) fn own_payload(&mut self, object: Scalar) -> OrStuck<Payload> {
        self.undefined_if_unsure(object);
        let id = self.world.memory.id(Origin::Header(self.free_slot()?));
        let header = Scalar::pointer(self.t, self.program.pointer_width(), id, 0);
        Ok(Payload { object, header, identity: self.t.constant(32, 0) })
    }

    pub(super) fn free_slot(&self) -> Result<u8, Unmodelled> {
        let is_free =
            |&slot: &u8| self.state.control.exceptions().all(|exception| exception.slot != slot);
        (0..=u8::MAX).find(is_free).ok_or(Unmodelled::Unspecified)
    }

    pub(super) fn throw(
        &mut self,
        class: Class,
        payload: Payload,
        resumable: bool,
    ) -> OrStuck<Flow> {
        let exception = Exception { slot: self.free_slot()?, class };
        self.state.data.payloads.insert(exception.slot, payload);
        self.search_from_top(exception, resumable)
    }

    pub(super) fn payload(&self, exception: Exception) -> OrStuck<Payload> {
        Ok(*self.state.data.payloads.get(&exception.slot).ok_or(Unmodelled::Unspecified)?)
    }

    fn search_from_top(&mut self, exception: Exception, resumable: bool) -> OrStuck<Flow> {
        let next = self.exit(self.depth(), exception)?;
        self.search(exception, resumable, self.depth(), next)
    }

    pub(super) fn personality(&self, depth: usize) -> Option<Personality> {
        self.program.module.personality_of(self.function_at(depth))
    }

    /// Where in the frame at `depth` an exception goes from its current instruction.
    pub(super) fn exit(&self, depth: usize, exception: Exception) -> OrStuck<Option<BlockId>> {
        let (function, frame) = (self.function_at(depth), &self.state.control.stack[depth]);
        let structured = exception.class == Class::Structured;
        if let Some(to) = function[frame.block].unwinds_to {
            return if structured && !self.world.raises {
                Err(Unmodelled::Unspecified.into())
            } else {
                Ok(Some(to))
            };
        }
        let to = match function[frame.inst(function)].op {
            Op::Invoke { unwind, .. } => Some(unwind),
            Op::CatchSwitch { unwind, .. } | Op::CleanupRet { unwind, .. } => unwind,
            _ => None,
        };
        match self.personality(depth).filter(|_| to.is_some()) {
            Some(Personality::Unknown) => Err(Unmodelled::Personality.into()),
            Some(Personality::MsvcCxx) if structured => Ok(None),
            Some(Personality::GnuSeh | Personality::GnuDwarf | Personality::Rust) if structured => {
                Err(Unmodelled::Unspecified.into())
            }
            _ => Ok(to),
        }
    }

    /// Whether the pad that starts `block` is nested in `funclet`.
    pub(super) fn is_inside(&self, depth: usize, block: Option<BlockId>, funclet: ValueId) -> bool {
        let function = self.function_at(depth);
        let pad = block.and_then(|block| function.pad(block));
        std::iter::successors(pad, |&pad| function[pad].op.pad_use())
            .skip(1)
            .any(|parent| parent == funclet)
    }

    /// Where the exceptions that leave `pad` go in its frame.
    pub(super) fn beyond(&self, depth: usize, pad: ValueId) -> Option<BlockId> {
        match self
            .program
            .shape(self.state.control.stack[depth].function)
            .funclets
            .unwind_dest(pad)?
        {
            UnwindDest::Block(block) => Some(block),
            UnwindDest::Caller => None,
        }
    }

    /// Searches on from `next` in the frame at `depth`; from its caller if that is none.
    pub(super) fn search(
        &mut self,
        exception: Exception,
        resumable: bool,
        mut depth: usize,
        mut next: Option<BlockId>,
    ) -> OrStuck<Flow> {
        loop {
            if self.leaves_own_catch(exception, depth, next) {
                let unwinding = Unwinding { leaves_catch: true, ..Unwinding::new(exception, None) };
                return Ok(self.launch(unwinding));
            }
            if self.is_barred(exception, depth, next) {
                let terminates = exception.class != Class::Structured
                    && match self.program.interface.target.cxx_abi() {
                        CxxAbi::Microsoft => true,
                        CxxAbi::Itanium => false,
                    };
                return if terminates {
                    Ok(self.end(EndKind::Terminated))
                } else {
                    Err(Unmodelled::Unspecified.into())
                };
            }
            let Some(block) = next else {
                let Some(below) = depth.checked_sub(1) else {
                    return Ok(self.launch(Unwinding::new(exception, None)));
                };
                (depth, next) = (below, self.exit(below, exception)?);
                continue;
            };
            let (function, at) = (self.function_at(depth), Handler { depth, block });
            let Some(pad) = function.pad(block) else {
                return Ok(self.launch(Unwinding::new(exception, Some(at))));
            };
            self.world.spend(1);
            let personality = self.personality(depth).ok_or(Unmodelled::Personality)?;
            next = match &function[pad].op {
                Op::LandingPad { clauses, .. } if !personality.is_seh() => {
                    for (clause, taken) in (0..).zip(clauses) {
                        let takes = self.takes(taken, exception, personality)?;
                        let unwinding = Unwinding { clause, ..Unwinding::new(exception, Some(at)) };
                        self.fork(takes, |machine| Ok(machine.launch(unwinding)))?;
                    }
                    None
                }
                Op::CleanupPad { .. } if personality.traits().uses_funclets => {
                    self.beyond(depth, pad)
                }
                Op::CatchSwitch { .. } if personality.is_seh() => {
                    return self.try_filter(exception, resumable, at);
                }
                Op::CatchSwitch { handlers, unwind, .. } if personality == Personality::MsvcCxx => {
                    for &block in handlers {
                        self.world.spend(1);
                        self.try_handler(exception, Handler { depth, block })?;
                    }
                    *unwind
                }
                _ => return Err(Unmodelled::Personality.into()),
            };
        }
    }

    /// Whether going on to `next` takes a rethrown exception out of its catchpad. Microsoft's runtime
    /// unwinds that far before it searches on.
    fn leaves_own_catch(&self, exception: Exception, depth: usize, next: Option<BlockId>) -> bool {
        let left = |scope: &&Scope| {
            scope.depth == depth && scope.pad.is_some_and(|pad| !self.is_inside(depth, next, pad))
        };
        let scopes = &self.state.control.scopes;
        let innermost = scopes.iter().rfind(|scope| matches!(scope.role, Role::Catch(_)));
        let first_left = scopes.iter().rfind(left);
        first_left.is_some_and(|scope| scope.role == Role::Catch(exception))
            && first_left == innermost
    }

    /// Whether going on to `next` leaves a C++ cleanup, a copy constructor or a destructor that the
    /// runtime has called.
    fn is_barred(&self, exception: Exception, depth: usize, next: Option<BlockId>) -> bool {
        let control = &self.state.control;
        let leaves = |scope: &Scope| match (scope.role, scope.pad) {
            (Role::Cleanup(_), Some(pad)) => {
                exception.class != Class::Structured && !self.is_inside(depth, next, pad)
            }
            (Role::Landed(..), _) => true,
            _ => false,
        };
        let in_cleanup = control.scopes.iter().filter(|scope| scope.depth == depth).any(leaves);
        in_cleanup && self.personality(depth) == Some(Personality::MsvcCxx)
            || next.is_none()
                && matches!(control.stack[depth].purpose, Purpose::Copy(_) | Purpose::Destroy(_))
    }

    /// Starts the second phase.
    pub(super) fn launch(&mut self, unwinding: Unwinding) -> Flow {
        self.frame_mut().unwinding = Some(unwinding);
        Flow::Next
    }

    pub(super) fn catchpad_args(&self, handler: Handler) -> Result<&'a [Operand], Unmodelled> {
        let function = self.function_at(handler.depth);
        match function.pad(handler.block).map(|pad| &function[pad].op) {
            Some(Op::CatchPad { args, .. }) => Ok(args),
            _ => Err(Unmodelled::Personality),
        }
    }

    /// The one handler of an SEH catchswitch, and where the search goes on.
    fn seh_switch(&self, at: Handler) -> Result<(Handler, Option<BlockId>), Unmodelled> {
        let function = self.function_at(at.depth);
        match function.pad(at.block).map(|pad| &function[pad].op) {
            Some(Op::CatchSwitch { handlers, unwind, .. }) if handlers.len() == 1 => {
                Ok((Handler { block: handlers[0], ..at }, *unwind))
            }
            _ => Err(Unmodelled::Personality),
        }
    }

    fn try_filter(&mut self, exception: Exception, resumable: bool, at: Handler) -> OrStuck<Flow> {
        let (handler, _) = self.seh_switch(at)?;
        match self.catchpad_args(handler)? {
            [Operand::Null] => Ok(self.launch(Unwinding::new(exception, Some(handler)))),
            [Operand::Function(filter)] => self.call_filter(*filter, exception, resumable, at),
            _ => Err(Unmodelled::Personality.into()),
        }
    }

    /// Goes on as the filter's `result` says.
    pub(super) fn filtered(
        &mut self,
        exception: Exception,
        resumable: bool,
        at: Handler,
        result: Option<Value>,
    ) -> OrStuck<Flow> {
        let Some(Value::Scalar(result)) = result else {
            return Err(Unmodelled::Personality.into());
        };
        let (result, (handler, next)) = (self.defined(result), self.seh_switch(at)?);
        let [handles, declines, resumes] = [1, 0, u64::MAX].map(|value| self.t.is(result, value));
        self.fork(handles, |machine| Ok(machine.launch(Unwinding::new(exception, Some(handler)))))?;
        self.fork(declines, |machine| machine.search(exception, resumable, at.depth, next))?;
        if resumable {
            self.fork(resumes, |machine| {
                let inst = machine.frame().inst(machine.function());
                let result = machine.value(&Operand::Value(inst)).ok();
                machine.complete(result)
            })?;
        }
        Err(Unmodelled::Unspecified.into())
    }

    /// `llvm.eh.typeid.for`.
    pub(super) fn type_id(&mut self, ty: Scalar) -> Scalar {
        let bits = self.t.with(Kind::Add, ty.object, FIRST_SELECTOR);
        Scalar::plain(self.t, bits)
    }

    /// When a clause of a landingpad takes the exception. Rust's personality looks at no type.
    fn takes(
        &mut self,
        clause: &Clause,
        exception: Exception,
        personality: Personality,
    ) -> OrStuck<Term> {
        if personality == Personality::Rust {
            return Ok(TRUE);
        }
        let listed = clause.types().iter().map(|ty| self.matches(exception, ty, u64::MAX));
        let listed = listed.collect::<OrStuck<Vec<_>>>()?;
        let listed = self.t.any(listed);
        Ok(if let Clause::Filter(_) = clause { self.t.not(listed) } else { listed })
    }
}
