//! `_except_handler3` and `_except_handler4`: the node holds a state, and the table its parents.

use super::{Landing, Personality, Verdict};
use crate::runtime::{Flow, Jump, Outgoing, Purpose, Thread};
use crate::tables::{Cookie, Scope, X86ScopeTable};
use crate::unwind::{Exception, Frame};
use crate::{Action, Cause, Check};

/// The fields of the node, from the address that `fs:0` holds.
const SAVED_SP: i64 = -8;
const EXCEPTION_POINTERS: i64 = -4;
const SCOPE_TABLE: i64 = 8;
const STATE: i64 = 12;
/// Handlers get this as `ebp`.
const END: i64 = 16;

fn field(frame: &Frame, offset: i64) -> u64 {
    frame.address.wrapping_add_signed(offset)
}

impl Thread<'_> {
    fn scope_tree(&mut self, frame: &Frame) -> Result<X86ScopeTable, Cause> {
        let stored = self.memory().word(field(frame, SCOPE_TABLE))?;
        if frame.personality == (Personality::SehX86 { cookies: false }) {
            return Ok(X86ScopeTable::version3(stored));
        }
        let secret = self.security_cookie()?;
        let table = X86ScopeTable::version4(self.image.view(), stored ^ secret)?;
        for cookie in table.cookies.into_iter().flatten() {
            if !self.holds_cookie(frame, cookie, secret) {
                self.monitor_mut().report(Check::FrameCookie(cookie.name), frame.site);
            }
        }
        Ok(table)
    }

    /// In Microsoft's frames the node ends at `ebp`. In LLVM's it does not, and the offsets count
    /// from the real `ebp`. Either is accepted.
    fn holds_cookie(&self, frame: &Frame, cookie: Cookie, secret: u64) -> bool {
        let real_bp =
            self.monitor().owner_of(frame.address).map(|(_, entry_sp)| entry_sp - self.arch.word());
        [Some(field(frame, END)), real_bp].into_iter().flatten().any(|base| {
            let at = |offset: i32| self.arch.truncate(base.wrapping_add_signed(offset.into()));
            self.memory().word(at(cookie.offset)) == Ok(secret ^ at(cookie.xor_offset))
        })
    }

    pub(super) fn search_scope_tree(
        &mut self,
        frame: &Frame,
        exception: &mut Exception,
    ) -> Flow<Verdict> {
        let table = self.scope_tree(frame)?;
        let mut state = self.memory().int(field(frame, STATE))?;
        self.log(frame.site, |_| Action::SearchState { state });
        while state != table.no_state {
            let (scope, outer) = table.scope(self.image.view(), state)?;
            if let Scope::Except { filter, body } = scope {
                let pointers = self.exception_pointers(exception)?;
                self.memory_mut().set_word(field(frame, EXCEPTION_POINTERS), pointers)?;
                match self.ask_filter(
                    frame,
                    exception,
                    (state, filter),
                    field(frame, END),
                    Landing::ExceptX86 { state, body },
                )? {
                    Verdict::Pass => {}
                    verdict => return Ok(verdict),
                }
            }
            state = outer;
        }
        Ok(Verdict::Pass)
    }

    /// Leaves scopes, up to and including the state `last` if there is one. The state is stepped
    /// before each `__finally`, so one that raises is not run again.
    pub(super) fn unwind_scope_tree(&mut self, frame: &Frame, last: Option<i32>) -> Flow<()> {
        let table = self.scope_tree(frame)?;
        let mut state = self.memory().int(field(frame, STATE))?;
        while state != table.no_state {
            let (scope, outer) = table.scope(self.image.view(), state)?;
            self.memory_mut().set_int(field(frame, STATE), outer)?;
            if let Scope::Finally { funclet } = scope {
                self.log(frame.site, |thread| Action::Finally {
                    scope: state,
                    handler: thread.image.place(funclet),
                });
                let call = &mut Outgoing::funclet(self.arch, funclet, None, field(frame, END));
                self.call(call, Purpose::Open, Some(&frame.at))?;
            }
            if last == Some(state) {
                break;
            }
            state = outer;
        }
        Ok(())
    }

    /// The body is entered on the unwinder's stack, and must load `esp` from the node itself.
    pub(super) fn enter_except_x86(&mut self, frame: &Frame, state: i32, body: u64) -> Flow<Jump> {
        self.unwind_scope_tree(frame, Some(state))?;
        self.log_continue(frame, body);
        let live = self.memory().word(field(frame, SAVED_SP))?;
        Ok(self.resume_x86(frame, body, field(frame, END), self.floor, live))
    }
}
