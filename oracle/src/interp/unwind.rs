//! The second phase: follows the IR's unwind edges, frame by frame, to the handler that was found.

use ehfuzz_ir::{BlockId, Op, Operand, Personality, Type, ValueId};

use super::exception::{ExceptionId, Handler, HandlerKind, OpenHandler};
use super::machine::{Exit, Machine};
use super::memory::Identity;
use super::search::{SearchStart, left};
use super::value::Val;
use super::{Behaviour, Cause, Undefined, Unspecified, Unsupported};

impl<'m> Machine<'_, 'm> {
    pub(super) fn personality(&self) -> Option<Personality> {
        self.program.facts[self.frame().id].personality
    }

    /// Moves the top frame to its next pad that has code to run, or fails with the exception.
    pub(super) fn unwind(&mut self, exception: ExceptionId) -> Result<(), Exit> {
        match self.follow_edges(exception) {
            // A filter has raised it in the second round of a rethrow.
            Err(Exit::Unwind(other)) if other != exception => self.follow_edges(other),
            result => result,
        }
    }

    /// Where in the top frame the exception ends, if it does.
    pub(super) fn handler_here(&self, exception: ExceptionId) -> Option<Handler> {
        let target = self.exceptions[exception].target;
        target.filter(|it| it.0 == self.frames.len() - 1).map(|it| it.1)
    }

    fn follow_edges(&mut self, exception: ExceptionId) -> Result<(), Exit> {
        let (function, inst) = (self.frame().function, self.frame().inst);
        if let Some(Handler::UnwindsTo(destination)) = self.handler_here(exception) {
            return self.swallow(exception, destination);
        }
        let is_seh = self.personality().is_some_and(Personality::is_seh);
        let jump = self.exceptions[exception].jump;
        let enters_pads = match jump {
            Some(jump) => jump.unwinds && is_seh,
            None => is_seh || self.unwinds_cxx_frame(exception),
        };
        let mut next = match function[inst].op {
            _ if !enters_pads => None,
            Op::Invoke { unwind, .. } => Some(unwind),
            Op::CleanupRet { unwind, .. } => unwind,
            Op::Resume(_) => None,
            _ if self.program.facts[self.frame().id].is_asynchronous() => {
                self.dest_of(self.frame())?
            }
            _ => None,
        };
        self.end_catches_early(exception)?;
        let arrival = jump.filter(|_| self.handler_here(exception).is_some());
        while let Some(block) = next.take() {
            if arrival.is_some_and(|jump| jump.ends_before(block)) {
                break;
            }
            let pad = function.pad(block).ok_or(Undefined::Malformed)?;
            match &function[pad].op {
                Op::LandingPad { cleanup, .. } => match self.handler_here(exception) {
                    Some(Handler::LandingPad { selector }) => {
                        return self.land(exception, block, pad, selector);
                    }
                    _ if *cleanup => return self.land(exception, block, pad, 0),
                    _ => {}
                },
                Op::CleanupPad { parent, .. } => {
                    self.close_handlers(exception, *parent, Some(block))?;
                    self.enter_pad(exception, block)?;
                    self.note(if is_seh { Behaviour::AbnormalFinally } else { Behaviour::Cleanup });
                    self.note_cleanup(exception);
                    self.open(HandlerKind::Cleanup, Some(pad), exception);
                    return Ok(());
                }
                Op::CatchSwitch { parent, handlers, unwind } => {
                    self.close_handlers(exception, *parent, Some(block))?;
                    self.enter_pad(exception, block)?;
                    match self.handler_here(exception) {
                        Some(Handler::CatchPad(to)) if handlers.contains(&to) => {
                            return Ok(self.enter_catch(exception, to, is_seh)?);
                        }
                        _ => next = *unwind,
                    }
                }
                _ => return Err(Undefined::Malformed.into()),
            }
        }
        if let Some(jump) = arrival {
            self.finish_jump(exception, jump);
            return Ok(());
        }
        let skips_end_catch = self.frame().open.iter().any(|open| open.pad.is_none());
        if self.handler_here(exception).is_some()
            || skips_end_catch && self.exceptions[exception].is_cxx()
        {
            return Err(Undefined::BadException.into());
        }
        self.close_handlers(exception, None, None)?;
        Err(Exit::Unwind(exception))
    }

    /// Whether the top frame, if it is one of C++, runs its cleanups and ends its catches for `exception`.
    pub(super) fn unwinds_cxx_frame(&self, exception: ExceptionId) -> bool {
        let exception = &self.exceptions[exception];
        exception.is_cxx()
            || exception.jump.is_none() && self.program.facts[self.frame().id].is_asynchronous()
    }

    fn open(&mut self, kind: HandlerKind, pad: Option<ValueId>, exception: ExceptionId) {
        self.frame_mut().open.push(OpenHandler { kind, pad, exception });
    }

    /// Ends the running handlers inside `parent`, which an exception leaves on its way to `next`.
    fn close_handlers(
        &mut self,
        leaving: ExceptionId,
        parent: Option<ValueId>,
        next: Option<BlockId>,
    ) -> Result<(), Exit> {
        for _ in 0..left(&self.frame().open, parent).len() {
            match self.frame_mut().open.pop() {
                Some(OpenHandler { kind: HandlerKind::Catch, exception, .. }) => {
                    self.note(Behaviour::UnwindFromCatch);
                    self.release(exception)?;
                    if self.ends_first_round(leaving, self.frame().open.len()) {
                        self.search_second_round(leaving, SearchStart::Pad(next))?;
                        self.end_catches_early(leaving)?;
                    }
                }
                Some(OpenHandler { kind: HandlerKind::EndedCatch, exception, .. }) => {
                    self.leave_ended_catch(exception)?;
                }
                // The unwind that was running this cleanup is abandoned.
                Some(OpenHandler { exception, .. }) => self.exceptions[exception].in_flight = false,
                None => {}
            }
        }
        Ok(())
    }

    fn enter_catch(
        &mut self,
        exception: ExceptionId,
        block: BlockId,
        is_seh: bool,
    ) -> Result<(), Cause> {
        self.jump(block)?;
        let pad = self.frame().function.pad(block).ok_or(Undefined::Malformed)?;
        // `llvm.eh.exceptioncode` reads it from the token.
        self.set(pad, Val::known(self.exceptions[exception].code.into()));
        if is_seh {
            self.end_in_except(exception);
            self.frame_mut().entered_except = true;
        } else {
            self.hold(exception);
        }
        self.open(
            if is_seh { HandlerKind::Except } else { HandlerKind::Catch },
            Some(pad),
            exception,
        );
        Ok(())
    }

    /// An `__except` does not destroy a C++ object.
    fn end_in_except(&mut self, exception: ExceptionId) {
        self.exceptions[exception].in_flight = false;
        if self.exceptions[exception].is_cxx() {
            self.note(Behaviour::CxxSwallowedByExcept);
        }
    }

    /// An `unwinds to` block acts as an empty `__except` in a module with SEH, else as an empty catch.
    fn swallow(&mut self, exception: ExceptionId, destination: BlockId) -> Result<(), Exit> {
        self.note(Behaviour::CaughtByUnwindsTo);
        if self.program.interface.raises {
            self.end_in_except(exception);
        } else {
            self.hold(exception);
            self.release(exception)?;
        }
        Ok(self.jump(destination)?)
    }

    fn land(
        &mut self,
        exception: ExceptionId,
        block: BlockId,
        pad: ValueId,
        selector: i32,
    ) -> Result<(), Exit> {
        self.jump(block)?;
        self.note_cleanup(exception);
        let ty = &self.frame().function[pad].ty;
        if *ty == Type::Token {
            return Ok(());
        }
        if *ty != Type::exception_pair() {
            return Err(Unsupported::Type.into());
        }
        let header = self.data.memory.allocate(Identity::Header(exception), 0, 1)?;
        let pair = self.data.aggregate(ty)?;
        for (index, value) in [(0, Val::pointer(header, 0)), (1, Val::selector(selector))] {
            let (offset, member) = self.data.member(ty, index)?;
            self.data.store(pair.offset(offset), member, 1, value)?;
        }
        self.set(pad, pair);
        if selector == 0 {
            self.note(Behaviour::Cleanup);
        }
        if self.personality() == Some(Personality::MsvcCxx) {
            self.open(HandlerKind::Cleanup, None, exception);
        }
        Ok(())
    }

    fn close_funclet(&mut self, pad: ValueId) -> Result<OpenHandler, Cause> {
        let open = self.frame_mut().open.pop();
        open.filter(|open| open.pad == Some(pad)).ok_or(Undefined::BadException.into())
    }

    /// `catchret`.
    pub(super) fn leave_catch(&mut self, pad: ValueId) -> Result<(), Exit> {
        match self.close_funclet(pad)? {
            OpenHandler { kind: HandlerKind::Catch, exception, .. } => self.release(exception),
            _ => Ok(()),
        }
    }

    /// `cleanupret`: gives the exception that goes on.
    pub(super) fn leave_cleanup(&mut self, pad: ValueId) -> Result<ExceptionId, Cause> {
        Ok(self.close_funclet(pad)?.exception)
    }

    /// The exception behind a landingpad's pointer.
    pub(super) fn exception_at(&self, header: Val) -> Result<ExceptionId, Cause> {
        match self.data.memory.identity(header) {
            Some(Identity::Header(exception)) if self.exceptions[exception].in_flight => {
                Ok(exception)
            }
            _ => Err(Undefined::BadException.into()),
        }
    }

    /// Ends a landingpad's own code, and says whether this frame is the exception's target.
    fn leave_landingpad(&mut self, exception: ExceptionId) -> bool {
        self.frame_mut()
            .open
            .retain(|open| (open.kind, open.exception) != (HandlerKind::Cleanup, exception));
        self.exceptions[exception].target.is_some_and(|it| it.0 == self.frames.len() - 1)
    }

    /// `resume`: gives the exception that goes on.
    pub(super) fn resume(&mut self, pair: &Operand) -> Result<ExceptionId, Cause> {
        let pair = self.operand(pair)?;
        let header = self.data.load(pair, &Type::Ptr, 1)?;
        let exception = self.exception_at(header)?;
        if self.leave_landingpad(exception) {
            return Err(Unspecified::ResumeAfterMatch.into());
        }
        Ok(exception)
    }

    /// `__cxa_begin_catch`, which may be called for a frame by a helper that then terminates.
    pub(super) fn begin_catch(&mut self, header: Val) -> Result<Val, Cause> {
        let exception = self.exception_at(header)?;
        let target = self.exceptions[exception].target;
        let landed = self.frame_mut().open.iter().any(|it| it.exception == exception);
        if !self.leave_landingpad(exception) && self.personality().is_some() {
            let for_caller = target.is_some_and(|it| it.0 < self.frames.len() - 1) && !landed;
            return Err(misplaced_catch(for_caller));
        }
        self.hold(exception);
        self.open(HandlerKind::Catch, None, exception);
        Ok(self.exceptions[exception].adjusted)
    }

    /// `__cxa_end_catch`.
    pub(super) fn end_catch(&mut self) -> Result<(), Exit> {
        let mut everywhere = self.frames.iter().flat_map(|frame| &frame.open);
        let for_caller = everywhere.any(|it| it.kind == HandlerKind::Catch && it.pad.is_none());
        let open = &mut self.frame_mut().open;
        let at = open.iter().rposition(|it| it.kind == HandlerKind::Catch && it.pad.is_none());
        let unwinding =
            open.last().filter(|it| it.kind == HandlerKind::Cleanup).map(|it| it.exception);
        let at = at.ok_or_else(|| misplaced_catch(for_caller))?;
        let held = open.remove(at).exception;
        let Some(leaving) = unwinding else { return self.release(held) };
        self.note(Behaviour::UnwindFromCatch);
        self.check_late_end(held)?;
        self.release(held)?;
        if self.ends_first_round(leaving, at) && self.handler_here(leaving).is_none() {
            self.search_second_round(leaving, SearchStart::Caller)?;
            // The rest of the landingpad is a cleanup of that round.
            self.note_cleanup(leaving);
        }
        Ok(())
    }
}

/// The GNU runtime lets a callee begin or end its caller's catch, as outlined code does.
fn misplaced_catch(for_caller: bool) -> Cause {
    if for_caller { Unsupported::CatchInCallee.into() } else { Undefined::BadException.into() }
}
