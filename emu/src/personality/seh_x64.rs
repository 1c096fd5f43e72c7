//! `__C_specific_handler`: a list of address ranges, inner scopes first.

use super::{Landing, Verdict};
use crate::machine::Gpr;
use crate::runtime::{Flow, Jump, Outgoing, Purpose, Thread};
use crate::tables::{Scope, ScopeRange, ScopeTable};
use crate::unwind::{Exception, Frame, Position, Progress};
use crate::{Action, TableError};

/// The first argument of a `__finally` that runs for an exception.
const ABNORMAL: u64 = 1;

impl<'a> Thread<'a> {
    /// The scopes around the frame's pc that no earlier unwind has left, with their indices.
    fn open_scopes(
        &self,
        frame: &Frame,
    ) -> Result<impl Iterator<Item = (usize, ScopeRange)> + use<'a>, TableError> {
        let done = if let Progress::Scopes(done) = frame.at.progress { done } else { 0 };
        let pc = frame.at.registers.pc;
        let entries = ScopeTable::read(self.image.view(), frame.data)?.entries();
        Ok(entries.enumerate().skip(done).filter(move |(_, entry)| entry.range.contains(&pc)))
    }

    pub(super) fn search_scope_ranges(
        &mut self,
        frame: &Frame,
        exception: &mut Exception,
    ) -> Flow<Verdict> {
        self.log(frame.site, |_| Action::SearchScopes);
        for (index, entry) in self.open_scopes(frame)? {
            let Scope::Except { filter, body } = entry.scope else { continue };
            match self.ask_filter(
                frame,
                exception,
                (index as i32, filter),
                frame.address,
                Landing::ExceptX64 { body },
            )? {
                Verdict::Pass => {}
                verdict => return Ok(verdict),
            }
        }
        Ok(Verdict::Pass)
    }

    /// Runs the `__finally` blocks: all, or those inside the `__except` whose body is `until`.
    pub(super) fn unwind_scope_ranges(&mut self, frame: &Frame, until: Option<u64>) -> Flow<()> {
        for (index, entry) in self.open_scopes(frame)? {
            let scope = index as i32;
            match entry.scope {
                Scope::Except { body, .. } if until == Some(body) => break,
                Scope::Except { .. } => {}
                // Control stays in a range that holds the target, so its `__finally` is not due.
                Scope::Finally { .. } if until.is_some_and(|body| entry.range.contains(&body)) => {
                    self.log(frame.site, |_| Action::KeepScope { scope });
                    break;
                }
                Scope::Finally { funclet } => {
                    self.log(frame.site, |thread| Action::Finally {
                        scope,
                        handler: thread.image.place(funclet),
                    });
                    let beyond = Position { progress: Progress::Scopes(index + 1), ..frame.at };
                    let call =
                        &mut Outgoing::funclet(self.arch, funclet, Some(ABNORMAL), frame.address);
                    self.call(call, Purpose::Open, Some(&beyond))?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn enter_except_x64(
        &mut self,
        frame: &Frame,
        exception: &Exception,
        body: u64,
    ) -> Flow<Jump> {
        self.unwind_scope_ranges(frame, Some(body))?;
        self.log_continue(frame, body);
        Ok(self.resume_x64(frame, body, &[(Gpr::AX, exception.code.into())]))
    }
}
