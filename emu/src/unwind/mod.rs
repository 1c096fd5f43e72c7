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
mod raise;
mod virtual_unwind;
mod walk;

pub(crate) use chain::{Node, Thunks};
pub(crate) use exception::{Exception, Payload};
pub(crate) use virtual_unwind::virtual_unwind;
pub(crate) use walk::{Frame, Position, Progress};

use crate::machine::Registers;
use crate::personality::{Landing, Verdict};
use crate::runtime::{Flow, Jump, Purpose, Thread};
use crate::{Action, Cause, Outcome};
use walk::Visit;

/// Where an unwind ends.
#[derive(Clone, Copy)]
pub(crate) enum Target {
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
                Action::Raise(thread.describe(&exception))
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
    fn search(&mut self, exception: &mut Exception) -> Flow<Option<Target>> {
        let mut position = exception.origin;
        loop {
            match self.next_visit(&mut position)? {
                Visit::Frame(frame) => {
                    let verdict = if frame.searches {
                        self.search_frame(&frame, exception)?
                    } else {
                        Verdict::Pass
                    };
                    match verdict {
                        Verdict::Pass => exception.passed(frame.address),
                        Verdict::Resume => return Ok(None),
                        Verdict::Handle(landing) => {
                            return Ok(Some(Target::Frame {
                                address: frame.address,
                                level: frame.at.level,
                                landing,
                            }));
                        }
                    }
                }
                Visit::Activation(level) => match self.activations[level].purpose {
                    Purpose::Entry { catches: true } => return Ok(Some(Target::Entry)),
                    Purpose::Entry { catches: false } => return Err(self.escape(exception)),
                    Purpose::Filter { frame } => exception.left_filter_of(frame),
                    Purpose::Sealed(reason) => return Err(self.terminate(self.site, reason)),
                    Purpose::Thunk => return Err(Thunks::unknown_handler().into()),
                    Purpose::Catch(_) | Purpose::Open => {}
                },
            }
        }
    }

    /// Runs the cleanups from the exception's origin to its target, and gives the jump that ends it.
    pub(crate) fn unwind(&mut self, exception: &Exception, target: Target) -> Jump {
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
        target: Target,
        position: &mut Position,
    ) -> Flow<()> {
        match self.next_visit(position)? {
            Visit::Frame(frame) => {
                self.unlink_to(&frame.at);
                match target {
                    Target::Frame { address, level, landing }
                        if (address, level) == (frame.address, frame.at.level) =>
                    {
                        Err(self.land(&frame, exception, landing)?)
                    }
                    _ if frame.unwinds => self.unwind_frame(&frame, exception, target),
                    _ => Ok(()),
                }
            }
            Visit::Activation(level) => match (&self.activations[level].purpose, target) {
                (Purpose::Entry { .. }, Target::Entry) => Err(self.escape(exception)),
                (Purpose::Entry { .. } | Purpose::Sealed(_) | Purpose::Thunk, _) => {
                    Err(Cause::BadStack("the unwind missed the frame that the search chose").into())
                }
                (Purpose::Catch(_), _) => {
                    self.unlink_to(position);
                    self.leave_catch(level, exception)
                }
                (Purpose::Filter { .. } | Purpose::Open, _) => Ok(()),
            },
        }
    }

    fn escape(&mut self, exception: &Exception) -> Jump {
        self.log(self.site, |_| Action::Escape);
        Jump::end(Outcome::Escaped(self.describe(exception)))
    }
}
