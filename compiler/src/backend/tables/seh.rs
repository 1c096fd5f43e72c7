//! Scope tables: by address for `__C_specific_handler`, by state for `_except_handler3` and 4.

use super::Tables;
use crate::backend::emit::EmittedRegion;
use crate::backend::object::Address;
use crate::backend::scheme::{Scheme, node};
use crate::backend::states::{Action, Filter, State};
use crate::error::{ErrorKind, Result};
use crate::faults::BackendFault;

/// An x86-64 table grows with the calls times their depth.
const MAX_SCOPE_ENTRIES: usize = 1 << 20;
/// In place of an x86-64 filter: handle every exception.
const ALWAYS: i32 = 1;
/// In place of the offset of a buffer-overrun cookie.
const NO_GS_COOKIE: i32 = -2;

impl Tables<'_, '_> {
    /// Each call has its own entries, innermost scope first. So no range holds an `__except` block,
    /// which the runtime would take for a jump that stays inside the scope.
    pub(super) fn x64_scope_table(&mut self, region: &EmittedRegion) -> Result<()> {
        let states = &self.allocated.states.list;
        let at = |state: i32| states.get(usize::try_from(state).ok()?);
        let depth = if self.faults.has(BackendFault::OuterScopesOmitted) { 1 } else { usize::MAX };
        let scopes = |state| {
            std::iter::successors(at(state), |inner: &&State| at(inner.enclosing)).take(depth)
        };
        let past_return = u32::from(!self.faults.has(BackendFault::ScopeEndsAtReturnAddress));

        let entries =
            region.calls.iter().flat_map(|call| scopes(call.state)).take(MAX_SCOPE_ENTRIES).count();
        if entries == MAX_SCOPE_ENTRIES {
            return Err(
                ErrorKind::Limit.because(format!("a scope table of {MAX_SCOPE_ENTRIES} entries"))
            );
        }
        self.xdata.put_i32(entries as i32);
        for call in &region.calls {
            for scope in scopes(call.state) {
                self.xdata.put_table_pointer(self.code_at(call.start));
                self.xdata.put_table_pointer(self.code_at(call.end + past_return));
                let (handler, target) = match &scope.action {
                    Action::Except { filter, target } => {
                        (self.filter(filter)?, Some(self.label(*target)))
                    }
                    Action::Cleanup(label) => (Some(self.label(*label)), None),
                    _ => (None, None),
                };
                match handler {
                    Some(handler) => self.xdata.put_table_pointer(handler),
                    None => self.xdata.put_i32(ALWAYS),
                }
                self.xdata.put_table_pointer(target);
            }
        }
        Ok(())
    }

    pub(super) fn x86_scope_table(&mut self, scheme: Scheme) -> Result<()> {
        if scheme == (Scheme::Seh { guarded: true }) {
            // For each cookie: where it is, and what it was xored with, both from the node's end.
            [NO_GS_COOKIE, 0, node::COOKIE, 0]
                .into_iter()
                .for_each(|field| self.xdata.put_i32(field));
        }
        for (level, scope) in (0..).zip(&self.allocated.states.list) {
            let previous = self.faults.has(BackendFault::EnclosingLevelIsPrevious);
            self.xdata.put_i32(scheme.encode(if previous { level - 1 } else { scope.enclosing }));
            let (filter, handler) = match &scope.action {
                Action::Except { filter, target } => (
                    self.filter(filter)?.or(Some(self.code_at(self.code.accept_all))),
                    Some(self.label(*target)),
                ),
                Action::Cleanup(label) => (None, Some(self.label(*label))),
                _ => (None, None),
            };
            self.xdata.put_table_pointer(filter);
            self.xdata.put_table_pointer(handler);
        }
        Ok(())
    }

    fn filter(&mut self, filter: &Filter) -> Result<Option<Address>> {
        match filter {
            Filter::Always => Ok(None),
            Filter::Region(label) => Ok(Some(self.label(*label))),
            Filter::Function(function) => self.symbols.address_of(function),
        }
    }
}
