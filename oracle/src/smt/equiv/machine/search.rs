//! Throwing, and the first phase: the search for a handler, which runs filters and copies the
//! parameter before anything is unwound.

use ehfuzz_ir::abi::{NONCONTINUABLE, binds_reference};
use ehfuzz_ir::{
    BlockId, Builtin, Call, Clause, GlobalId, Op, Operand, Personality, UnwindDest, ValueId,
};

use ehfuzz_platform::CxxAbi;

use super::access::Access;
use super::state::{Class, EndKind, Exception, Handler, Purpose, Role, Scope, Unwinding};
use super::{Flow, Machine, OrStuck, Scalar, Value};
use crate::smt::equiv::Unmodelled;
use crate::smt::term::{Kind, TRUE, Term};

/// Selectors are arbitrary. These are unlike any number that a program would compare one with.
const FIRST_SELECTOR: u64 = 0x5e1_0000;

/// What a landingpad does with an exception that one of its clauses takes.
pub(super) struct TakenClause {
    pub(super) selector: Scalar,
    pub(super) offset: u64,
}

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
                if info.is_null(self.t) == TRUE {
                    return self.rethrow();
                }
                self.throw(Class::Msvc(self.type_information(info)?), object, false)
            }
            (Builtin::CxaThrow, [object, info, destructor]) => {
                self.pin(call, info)?;
                self.pin(call, destructor)?;
                let (object, info) = (self.scalar(object)?, self.scalar(info)?);
                let class =
                    Class::Gnu(self.type_information(info)?, self.function_operand(destructor)?);
                self.throw(class, object, false)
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
        let Some(exception) = caught else { return Ok(self.end(EndKind::Terminated)) };
        let catches =
            control.scopes.iter().filter(|scope| scope.role == Role::Catch(exception)).count();
        if control.exceptions().filter(|&other| other == exception).count() > catches {
            return Err(Unmodelled::Unspecified.into());
        }
        self.search_from_top(exception, false)
    }

    pub(super) fn raise(&mut self, code: Term, resumable: bool) -> OrStuck<Flow> {
        let code = Scalar::plain(self.t, code);
        self.throw(Class::Structured, code, resumable)
    }

    pub(super) fn free_slot(&self) -> Result<u8, Unmodelled> {
        let is_free =
            |&slot: &u8| self.state.control.exceptions().all(|exception| exception.slot != slot);
        (0..=u8::MAX).find(is_free).ok_or(Unmodelled::Unspecified)
    }

    pub(super) fn throw(
        &mut self,
        class: Class,
        payload: Scalar,
        resumable: bool,
    ) -> OrStuck<Flow> {
        self.undefined_if_unsure(payload);
        let exception = Exception { slot: self.free_slot()?, class };
        self.state.data.payloads.insert(exception.slot, payload);
        self.search_from_top(exception, resumable)
    }

    pub(super) fn payload(&self, exception: Exception) -> OrStuck<Scalar> {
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
            Some(Personality::GnuSeh | Personality::GnuDwarf) if structured => {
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
    fn search(
        &mut self,
        exception: Exception,
        resumable: bool,
        mut depth: usize,
        mut next: Option<BlockId>,
    ) -> OrStuck<Flow> {
        loop {
            if self.is_barred(depth, next) {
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
                    return Ok(self.launch(Unwinding { exception, to: None }));
                };
                (depth, next) = (below, self.exit(below, exception)?);
                continue;
            };
            let (function, at) = (self.function_at(depth), Handler { depth, block });
            let Some(pad) = function.pad(block) else {
                return Ok(self.launch(Unwinding { exception, to: Some(at) }));
            };
            self.world.spend(1);
            let personality = self.personality(depth).ok_or(Unmodelled::Personality)?;
            next = match &function[pad].op {
                Op::LandingPad { clauses, .. } if !personality.is_seh() => {
                    match self.landing(clauses, exception)? {
                        Some(_) => return Ok(self.launch(Unwinding { exception, to: Some(at) })),
                        None => None,
                    }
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
                        if let Some(flow) = self.try_handler(exception, Handler { depth, block })? {
                            return Ok(flow);
                        }
                    }
                    *unwind
                }
                _ => return Err(Unmodelled::Personality.into()),
            };
        }
    }

    /// Whether going on to `next` leaves a C++ cleanup, a copy constructor or a destructor that the
    /// runtime has called.
    fn is_barred(&self, depth: usize, next: Option<BlockId>) -> bool {
        let control = &self.state.control;
        let leaves = |scope: &Scope| match (scope.role, scope.pad) {
            (Role::Cleanup(_), Some(pad)) => !self.is_inside(depth, next, pad),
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

    fn catchpad_args(&self, handler: Handler) -> Result<&'a [Operand], Unmodelled> {
        let function = self.function_at(handler.depth);
        match function.pad(handler.block).map(|pad| &function[pad].op) {
            Some(Op::CatchPad { args, .. }) => Ok(args),
            _ => Err(Unmodelled::Personality),
        }
    }

    /// Ends the search at this C++ catchpad if it takes the exception.
    fn try_handler(&mut self, exception: Exception, handler: Handler) -> OrStuck<Option<Flow>> {
        let [wanted, flags, parameter] = self.catchpad_args(handler)? else {
            return Err(Unmodelled::Personality.into());
        };
        let unwinding = Unwinding { exception, to: Some(handler) };
        if *wanted == Operand::Null {
            return Ok(Some(self.launch(unwinding)));
        }
        let flags = flags.as_int().ok_or(Unmodelled::Personality)?;
        let Some(ty) = self.caught_as(exception.class, wanted, flags)? else { return Ok(None) };
        if *parameter == Operand::Null {
            return Ok(Some(self.launch(unwinding)));
        }
        let parameter = self.scalar_at(handler.depth, parameter)?;
        let object = self.payload(exception)?.offset(self.t, ty.offset);
        let by_reference = binds_reference(flags);
        match ty.copy_constructor {
            Some(copy) if !by_reference => {
                return self
                    .push_frame(
                        copy,
                        vec![parameter.into(), object.into()],
                        Purpose::Copy(unwinding),
                    )
                    .map(Some);
            }
            _ if by_reference => {
                self.check(parameter, self.program.layout.pointer_bytes.into(), 1, Access::Write)?;
                self.write(parameter, object)?;
            }
            _ => {
                let size = Scalar::constant(self.t, 64, ty.size);
                self.transfer(Builtin::Memmove, parameter, object, size)?;
            }
        }
        Ok(Some(self.launch(unwinding)))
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
            [Operand::Null] => Ok(self.launch(Unwinding { exception, to: Some(handler) })),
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
        self.fork(handles, |machine| {
            Ok(machine.launch(Unwinding { exception, to: Some(handler) }))
        })?;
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

    /// The first clause that takes the exception.
    pub(super) fn landing(
        &mut self,
        clauses: &[Clause],
        exception: Exception,
    ) -> OrStuck<Option<TakenClause>> {
        let offset_as = |machine: &Self, ty: &Operand| match ty {
            Operand::Null => Ok(Some(0)),
            _ => machine
                .caught_as(exception.class, ty, u64::MAX)
                .map(|found| found.map(|ty| ty.offset)),
        };
        for clause in clauses {
            match clause {
                Clause::Catch(ty) => {
                    let Some(offset) = offset_as(self, ty)? else { continue };
                    let ty = self.scalar(ty)?;
                    return Ok(Some(TakenClause { selector: self.type_id(ty), offset }));
                }
                Clause::Filter(types) => {
                    let listed = types
                        .iter()
                        .map(|ty| offset_as(self, ty))
                        .collect::<Result<Vec<_>, _>>()?;
                    if listed.iter().all(Option::is_none) {
                        return Ok(Some(TakenClause {
                            selector: Scalar::constant(self.t, 32, u64::MAX),
                            offset: 0,
                        }));
                    }
                }
            }
        }
        Ok(None)
    }
}
