//! The two-phase unwinder.
//!
//! An exception walks the stack twice. The search asks each frame's personality whether it has a
//! handler, and changes nothing, though it runs SEH filters. The unwind walks the same frames again
//! and lets each personality run its cleanups, until the frame that the search chose takes control.
//! All handlers run below the throw site, so they can throw in turn; a walk that reaches the
//! runtime's own call to one goes on where that call says (see `Activation::beyond`). That one
//! rule gives nested exceptions, collided unwinds, and throws from a catch.

mod chain;
mod exception;
mod functions;
mod pdata;
mod raise;
mod walk;

pub(crate) use chain::Thunks;
pub(crate) use exception::{Exception, Payload};
pub(crate) use functions::FunctionEntry;
pub(crate) use walk::{Frame, FrameProgress, WalkPosition};

use crate::isa::Registers;
use crate::personality::{Disposition, Landing};
use crate::runtime::{CallPurpose, Flow, Jump, Thread};
use crate::{Cause, Outcome, UnwindAction};
use walk::WalkStop;

/// Where an unwind ends.
#[derive(Clone, Copy)]
pub(crate) enum UnwindTarget {
    /// The frame at this address, under this activation.
    Frame { address: u64, level: usize, landing: Landing },
    /// The outermost call, which catches everything.
    Entry,
}

impl Thread<'_> {
    /// Raises an exception. It returns only if a filter resumes, with the registers to resume with.
    pub(crate) fn dispatch(&mut self, mut exception: Exception) -> Flow<Registers> {
        loop {
            self.log(exception.origin.registers.pc, |thread| {
                UnwindAction::Raise(thread.describe(&exception))
            });
            match self.search(&mut exception)? {
                Some(target) => return Err(self.unwind(&exception, target)),
                None if exception.is_continuable() => {
                    return Ok(self.resumed_registers(&exception)?);
                }
                None => exception = Exception::not_continuable(exception.origin),
            }
        }
    }

    /// Finds the handler, or gives `None` if a filter says to resume.
    fn search(&mut self, exception: &mut Exception) -> Flow<Option<UnwindTarget>> {
        let mut position = exception.origin;
        loop {
            match self.next_stop(&mut position)? {
                WalkStop::Frame(frame) => {
                    let verdict = if frame.searches {
                        self.search_frame(&frame, exception)?
                    } else {
                        Disposition::Pass
                    };
                    match verdict {
                        Disposition::Pass => exception.passed(frame.address),
                        Disposition::Resume => return Ok(None),
                        Disposition::Handle(landing) => {
                            return Ok(Some(UnwindTarget::Frame {
                                address: frame.address,
                                level: frame.at.level,
                                landing,
                            }));
                        }
                    }
                }
                WalkStop::Activation(level) => match self.activations[level].purpose {
                    CallPurpose::Entry { catches: true } => return Ok(Some(UnwindTarget::Entry)),
                    CallPurpose::Entry { catches: false } => return Err(self.escape(exception)),
                    CallPurpose::Filter { frame } => exception.left_filter_of(frame),
                    CallPurpose::Sealed(reason) => return Err(self.terminate(self.site, reason)),
                    CallPurpose::Thunk => return Err(Thunks::unknown_handler().into()),
                    CallPurpose::Catch(_) | CallPurpose::Open => {}
                },
            }
        }
    }

    /// Runs the cleanups from the exception's origin to its target, and gives the jump that ends it.
    pub(crate) fn unwind(&mut self, exception: &Exception, target: UnwindTarget) -> Jump {
        let mut position = exception.origin;
        loop {
            if let Err(jump) = self.unwind_once(exception, target, &mut position) {
                return jump;
            }
        }
    }

    fn unwind_once(
        &mut self,
        exception: &Exception,
        target: UnwindTarget,
        position: &mut WalkPosition,
    ) -> Flow<()> {
        match self.next_stop(position)? {
            WalkStop::Frame(frame) => {
                self.system.unwinder().unlink_to(self, &frame.at);
                match target {
                    UnwindTarget::Frame { address, level, landing }
                        if (address, level) == (frame.address, frame.at.level) =>
                    {
                        Err(self.land(&frame, exception, landing)?)
                    }
                    _ if frame.unwinds => self.unwind_frame(&frame, exception, target),
                    _ => Ok(()),
                }
            }
            WalkStop::Activation(level) => match (&self.activations[level].purpose, target) {
                (CallPurpose::Entry { .. }, UnwindTarget::Entry) => Err(self.escape(exception)),
                (CallPurpose::Entry { .. } | CallPurpose::Sealed(_) | CallPurpose::Thunk, _) => {
                    Err(Cause::BadStack("the unwind missed the frame that the search chose").into())
                }
                (CallPurpose::Catch(_), _) => {
                    self.system.unwinder().unlink_to(self, position);
                    self.leave_catch(level, exception)
                }
                (CallPurpose::Filter { .. } | CallPurpose::Open, _) => Ok(()),
            },
        }
    }

    fn escape(&mut self, exception: &Exception) -> Jump {
        self.log(self.site, |_| UnwindAction::Escape);
        Jump::end(Outcome::Escaped(self.describe(exception)))
    }
}
