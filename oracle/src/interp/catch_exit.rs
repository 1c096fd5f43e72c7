//! The two places where Microsoft's runtime does not leave a catch in the order of the IR's edges.
//!
//! A rethrow is searched and unwound in two rounds: as far as the catch that rethrows, and then on
//! from there. And on x86, an unwind that reaches a frame first ends all of that frame's catches which
//! it leaves, and only then runs the frame's cleanups.

use ehfuzz_ir::{BlockId, Personality, ValueId};
use ehfuzz_platform::UnwindFormat;

use super::exception::{ExceptionId, Handler, HandlerKind, OpenHandler};
use super::machine::{Exit, Machine};
use super::search::{SearchStart, left};
use super::{Behaviour, Cause, Undefined, Unspecified};

impl Machine<'_, '_> {
    /// Whether the catch that has just been taken off the top frame, at this position, is where the
    /// first round of a rethrow ends.
    pub(super) fn ends_first_round(&self, exception: ExceptionId, position: usize) -> bool {
        self.exceptions[exception].rethrown_by == Some((self.frames.len() - 1, position))
    }

    /// Finds the handler of a rethrow that has left its catch. It fails with a filter's exception.
    pub(super) fn search_second_round(
        &mut self,
        exception: ExceptionId,
        start: SearchStart,
    ) -> Result<(), Exit> {
        let state = &mut self.exceptions[exception];
        (state.rethrown_by, state.ran_cleanup) = (None, false);
        self.frame_mut().open.push(OpenHandler {
            kind: HandlerKind::SecondRound,
            pad: None,
            exception,
        });
        match self.search_from(exception, start) {
            Err(Exit::Unwind(found)) if found == exception => {
                self.frame_mut().open.pop();
                Ok(())
            }
            other => other,
        }
    }

    fn ends_catches_early(&self) -> bool {
        let is_microsoft = self.personality() == Some(Personality::MsvcCxx);
        match self.program.interface.target.unwind_format() {
            UnwindFormat::RegistrationChain => is_microsoft,
            UnwindFormat::Pdata | UnwindFormat::PdataArm64 | UnwindFormat::Dwarf => false,
        }
    }

    /// On x86, ends the top frame's catch funclets that a C++ exception is going to leave.
    pub(super) fn end_catches_early(&mut self, exception: ExceptionId) -> Result<(), Exit> {
        let state = &self.exceptions[exception];
        if !self.unwinds_cxx_frame(exception)
            || state.rethrown_by.is_some()
            || !self.ends_catches_early()
        {
            return Ok(());
        }
        // A trace that is followed has had no such cleanup. One that a lowering adds must not show in it.
        let ran_cleanup = state.ran_cleanup && self.world.guide.is_none();
        let is_in_doubt = ran_cleanup || state.stuck_at == Some(self.frames.len() - 1);
        let parent = match self.handler_here(exception) {
            Some(Handler::CatchPad(block)) => self.parent_of_catch(block),
            _ => None,
        };
        let open = &self.frame().open;
        for at in (open.len() - left(open, parent).len()..open.len()).rev() {
            let handler = &mut self.frame_mut().open[at];
            if handler.kind == HandlerKind::Catch && handler.pad.is_some() {
                handler.kind = HandlerKind::EndedCatch;
                let held = handler.exception;
                if is_in_doubt && self.release_runs_destructor(held) {
                    return Err(Unspecified::DestructionOrder.into());
                }
                self.note(Behaviour::UnwindFromCatch);
                if self.has_destructor(held) {
                    self.release(held)?;
                }
            }
        }
        Ok(())
    }

    /// An unwind starts a cleanup in the top frame.
    pub(super) fn note_cleanup(&mut self, exception: ExceptionId) {
        let mut outer = self.frames.iter().rev().skip(1).flat_map(|frame| &frame.open);
        let is_below_catch = self.ends_catches_early()
            && outer.any(|it| {
                it.kind == HandlerKind::Catch && self.release_runs_destructor(it.exception)
            });
        let state = &mut self.exceptions[exception];
        state.ran_cleanup = true;
        state.cleaned_below_catch |= is_below_catch;
    }

    /// If such a cleanup terminates, inlining decides whether the catch's object has died by then.
    pub(super) fn check_termination(&self) -> Result<(), Cause> {
        match self.exceptions.values().any(|it| it.cleaned_below_catch) {
            true => Err(Unspecified::DestructionOrder.into()),
            false => Ok(()),
        }
    }

    /// The cleanups of a catch that ended early are over. An object with no destructor has lived until
    /// now, since it lies on a part of the stack that nothing has used again.
    pub(super) fn leave_ended_catch(&mut self, held: ExceptionId) -> Result<(), Exit> {
        if self.has_destructor(held) { Ok(()) } else { self.release(held) }
    }

    fn has_destructor(&self, held: ExceptionId) -> bool {
        self.exceptions[held].cxx.as_ref().is_some_and(|(ty, _)| !ty.destructor.is_null())
    }

    /// Landingpads end a catch after its cleanups, which the funclets that they become cannot on x86.
    pub(super) fn check_late_end(&self, held: ExceptionId) -> Result<(), Exit> {
        match self.ends_catches_early() && self.release_runs_destructor(held) {
            true => Err(Unspecified::DestructionOrder.into()),
            false => Ok(()),
        }
    }

    /// `cause`, unless it may be the use of an object whose catch has ended early. The language allows
    /// that use, so the program is not at fault.
    pub(super) fn blame_early_end(&self, cause: Cause) -> Cause {
        let mut open = self.frames.iter().flat_map(|frame| &frame.open);
        let is_early = cause == Undefined::DeadObject.into()
            && open.any(|it| it.kind == HandlerKind::EndedCatch);
        if is_early { Unspecified::EndedCatchObject.into() } else { cause }
    }

    /// The pad around the `try` of a catchpad's block.
    fn parent_of_catch(&self, block: BlockId) -> Option<ValueId> {
        let function = self.frame().function;
        let catchswitch = function[function.pad(block)?].op.pad_use()?;
        function[catchswitch].op.pad_use()
    }
}
