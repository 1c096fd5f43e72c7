//! The Itanium language-specific data area, for `__gxx_personality_seh0`.
//!
//! A call site names a landingpad and a chain of actions. An action's filter is positive for a type
//! to catch, zero for a cleanup, and negative for a list of allowed types. It is also the selector.

use ehfuzz_ir::Clause;

use super::Tables;
use crate::backend::emit::EmittedRegion;
use crate::backend::object::Form;
use crate::backend::states::Action;
use crate::error::Result;
use crate::faults::BackendFault;

const DW_EH_PE_ABSPTR: u8 = 0x00;
const DW_EH_PE_ULEB128: u8 = 0x01;
const DW_EH_PE_OMIT: u8 = 0xff;
const CLEANUP: i64 = 0;

#[derive(Default)]
struct Actions {
    records: Vec<u8>,
    /// The filters' lists of types, which follow the type table.
    specifications: Vec<u8>,
}

impl Tables<'_, '_> {
    pub(super) fn lsda(&mut self, region: &EmittedRegion) -> Result<()> {
        let states = &self.allocated.states;
        let mut actions = Actions::default();
        let pads: Vec<(u32, usize)> = (states.list.iter())
            .map(|state| match &state.action {
                Action::Landing { target, cleanup, clauses } => (
                    self.code.labels[*target] - region.start,
                    self.chain(&mut actions, *cleanup, clauses),
                ),
                _ => (0, 0),
            })
            .collect();

        // A call without an entry would terminate the program, so those with no pad get one too.
        let mut sites = Vec::new();
        for call in &region.calls {
            let (pad, action) = usize::try_from(call.state).map_or((0, 0), |state| pads[state]);
            for field in [call.start - region.start, call.end - call.start, pad, action as u32] {
                put_unsigned(&mut sites, field as usize);
            }
        }
        let mut body = vec![DW_EH_PE_ULEB128];
        put_unsigned(&mut body, sites.len());
        body.extend(sites);
        body.extend(actions.records);

        // Landingpads count from the function's start. The type table runs backwards from its base.
        let pointer = self.abi.word as usize;
        self.xdata.bytes.extend([DW_EH_PE_OMIT, DW_EH_PE_ABSPTR]);
        put_unsigned(&mut self.xdata.bytes, body.len() + states.types.len() * pointer);
        self.xdata.bytes.extend(body);
        for ty in states.types.iter().rev() {
            if let Some(address) = self.symbols.address_of(ty)? {
                self.xdata.relocate(self.xdata.len(), address, Form::Absolute);
            }
            self.xdata.bytes.extend(std::iter::repeat_n(0, pointer));
        }
        self.xdata.bytes.extend(actions.specifications);
        Ok(())
    }

    /// Appends a landingpad's actions, and returns what its call sites say: their offset, from 1.
    fn chain(&self, actions: &mut Actions, cleanup: bool, clauses: &[Clause]) -> usize {
        if clauses.is_empty() {
            return 0;
        }
        let selector = |ty| self.allocated.states.selector_of(ty);
        let mut filters = Vec::new();
        for clause in clauses {
            filters.push(match clause {
                Clause::Catch(ty) => selector(ty) as i64,
                Clause::Filter(types) => {
                    let filter = -1 - actions.specifications.len() as i64;
                    types
                        .iter()
                        .map(selector)
                        .chain([0])
                        .for_each(|index| put_unsigned(&mut actions.specifications, index));
                    filter
                }
            });
        }
        if self.faults.has(BackendFault::LsdaClausesReversed) {
            filters.reverse();
        }
        if cleanup && !self.faults.has(BackendFault::LsdaCleanupDropped) {
            filters.push(CLEANUP);
        }
        let start = actions.records.len() + 1;
        for (position, &filter) in filters.iter().enumerate() {
            put_signed(&mut actions.records, filter);
            // The link counts from its own start, and the next record is right behind its one byte.
            put_signed(&mut actions.records, (position + 1 < filters.len()).into());
        }
        start
    }
}

const MORE: u8 = 0x80;

fn put_unsigned(bytes: &mut Vec<u8>, mut value: usize) {
    while value >= MORE.into() {
        bytes.push(value as u8 | MORE);
        value >>= 7;
    }
    bytes.push(value as u8);
}

fn put_signed(bytes: &mut Vec<u8>, mut value: i64) {
    while !(-64..64).contains(&value) {
        bytes.push(value as u8 | MORE);
        value >>= 7;
    }
    bytes.push(value as u8 & !MORE);
}
