//! The SEH scope tables: address ranges on x64, a tree of numbered states on x86.

use std::ops::Range;

use super::{FIELD_SIZE, FieldArray, ImageView, Result};
use crate::TableError;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Filter {
    Always,
    Function(u64),
}

/// A `__try`.
#[derive(Clone, Copy, Debug)]
pub(crate) enum SehScope {
    Except { filter: Filter, body: u64 },
    Finally { funclet: u64 },
}

pub(crate) struct ScopeRange {
    pub(crate) range: Range<u64>,
    pub(crate) scope: SehScope,
}

/// The table of `__C_specific_handler`, inner scopes first.
#[derive(Clone, Copy)]
pub(crate) struct ScopeTable<'a>(FieldArray<'a>);

/// A filter field that means "handle", with no call.
const ALWAYS: u64 = 1;

impl<'a> ScopeTable<'a> {
    pub(crate) fn read(view: ImageView<'a>, address: u64) -> Result<Self> {
        let count = view.record(address, 1)?.unsigned();
        view.array(address + FIELD_SIZE, count, 4).map(ScopeTable)
    }

    pub(crate) fn entries(self) -> impl Iterator<Item = ScopeRange> {
        let always = self.0.system.image_base() + ALWAYS;
        self.0.iter().map(move |mut entry| {
            let range = entry.address()..entry.address();
            let scope = match (entry.address(), entry.optional_address()) {
                (funclet, None) => SehScope::Finally { funclet },
                (filter, Some(body)) if filter == always => {
                    SehScope::Except { filter: Filter::Always, body }
                }
                (filter, Some(body)) => SehScope::Except { filter: Filter::Function(filter), body },
            };
            ScopeRange { range, scope }
        })
    }
}

/// Where a frame keeps a cookie, and the address that it is mixed with, from the node's end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cookie {
    pub(crate) name: &'static str,
    pub(crate) offset: i32,
    pub(crate) xor_offset: i32,
}

/// The table of `_except_handler3` or `_except_handler4`. It does not record its length.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ScopeTree {
    entries: u64,
    /// The state of code that is in no scope.
    pub(crate) no_state: i32,
    pub(crate) cookies: [Option<Cookie>; 2],
}

impl ScopeTree {
    const ENTRY_FIELDS: u64 = 3;
    const HEADER_FIELDS: u64 = 4;
    const NO_GS_COOKIE: i32 = -2;

    pub(crate) fn version3(address: u64) -> Self {
        ScopeTree { entries: address, no_state: -1, cookies: [None; 2] }
    }

    pub(crate) fn version4(view: ImageView<'_>, address: u64) -> Result<Self> {
        let mut header = view.record(address, Self::HEADER_FIELDS)?;
        let [gs, eh] = ["GS", "EH"].map(|name| Cookie {
            name,
            offset: header.signed(),
            xor_offset: header.signed(),
        });
        Ok(ScopeTree {
            entries: address + Self::HEADER_FIELDS * FIELD_SIZE,
            no_state: -2,
            cookies: [Some(gs).filter(|gs| gs.offset != Self::NO_GS_COOKIE), Some(eh)],
        })
    }

    pub(crate) fn entry_address(&self, state: u32) -> u64 {
        self.entries + u64::from(state) * Self::ENTRY_FIELDS * FIELD_SIZE
    }

    /// The scope of a state, and the state that encloses it.
    pub(crate) fn scope(&self, view: ImageView<'_>, state: i32) -> Result<(SehScope, i32)> {
        let index = u32::try_from(state).map_err(|_| TableError::StateOutOfRange(state))?;
        let entry = view.record(self.entry_address(index), Self::ENTRY_FIELDS);
        let mut entry = entry.map_err(|_| TableError::StateOutOfRange(state))?;
        let outer = entry.signed();
        if outer >= state {
            return Err(TableError::StateCycle(state));
        }
        let scope = match (entry.optional_address(), entry.address()) {
            (None, funclet) => SehScope::Finally { funclet },
            (Some(filter), body) => SehScope::Except { filter: Filter::Function(filter), body },
        };
        Ok((scope, outer))
    }
}
