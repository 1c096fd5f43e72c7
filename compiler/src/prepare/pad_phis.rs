//! Turns the phis of pads into slots, because no code runs on an unwind edge.
//!
//! Whatever may unwind first stores what the edge would give each phi, and the pad loads that. A
//! catchswitch has no room for a load, and an exception may pass several. So a thrower stores for the
//! whole chain of catchswitches ahead of it, and each pad where the exception can land copies those
//! *incoming* slots to the phis' *homes*. Two slots are needed because the thrower may not throw, and
//! then the phi must keep its value.

use cranelift_entity::SecondaryMap;
use ehfuzz_ir::{BlockId, Cfg, Dominators, Function, Op, Operand, ValueId};
use rustc_hash::FxHashMap;

use super::Slots;
use crate::Faults;
use crate::error::Result;
use crate::faults::BackendFault;
use crate::regions::{pads, unwind_target};

pub(super) struct PadPhis {
    /// The slot that holds the value of each catchswitch phi. Its uses are left for the caller.
    pub(super) homes: FxHashMap<ValueId, ValueId>,
    incoming: FxHashMap<ValueId, ValueId>,
    /// The catchswitch phis that may have been passed on the way to each pad, and be needed after it.
    arriving: SecondaryMap<BlockId, Vec<ValueId>>,
}

/// Adds the throwers' stores, and replaces the phis of the pads that have room for a load.
pub(super) fn demote(
    function: &mut Function,
    slots: &mut Slots,
    faults: Faults,
) -> Result<PadPhis> {
    let mut phis = PadPhis {
        homes: FxHashMap::default(),
        incoming: FxHashMap::default(),
        arriving: SecondaryMap::new(),
    };
    let with_phis: Vec<_> = pads(function)
        .map(|(block, _)| block)
        .filter(|&block| !function.phis(block).is_empty())
        .collect();
    if with_phis.is_empty() {
        return Ok(phis);
    }
    let mut dominators = None;
    for &block in &with_phis {
        let own = function.phis(block).to_vec();
        phis.incoming.extend(own.iter().map(|&phi| (phi, slots.make(function, phi))));
        if function.is_catchswitch(block) {
            phis.homes.extend(own.iter().map(|&phi| (phi, slots.make(function, phi))));
            let dominators =
                dominators.get_or_insert_with(|| Dominators::new(function, &Cfg::new(function)));
            for pad in landings(function, block).filter(|&pad| dominators.dominates(block, pad)) {
                phis.arriving[pad].extend(&own);
            }
        }
    }

    for block in function.layout.clone() {
        match *function.ending(block) {
            Op::CleanupRet { .. } if faults.has(BackendFault::CleanupPadPhiNotStored) => {}
            Op::Invoke { unwind, .. } | Op::CleanupRet { unwind: Some(unwind), .. } => {
                phis.store_before_unwind(function, slots, block, unwind, faults);
                super::check_growth(function)?;
            }
            _ => {}
        }
    }
    for block in with_phis {
        let count = function.phis(block).len();
        if !function.is_catchswitch(block) {
            function[block].insts[..=count].rotate_right(1);
            for position in 1..=count {
                let phi = function[block].insts[position];
                function[phi].op = slots.load_op(&function[phi].ty, phis.incoming[&phi]);
            }
        } else {
            function[block].insts.drain(..count);
        }
    }
    Ok(phis)
}

impl PadPhis {
    fn store_before_unwind(
        &self,
        function: &mut Function,
        slots: &Slots,
        from: BlockId,
        to: BlockId,
        faults: Faults,
    ) {
        let mut edges: Vec<(BlockId, BlockId)> = Vec::new();
        let mut pred = from;
        for block in chain(function, to) {
            edges.push((std::mem::replace(&mut pred, block), block));
            edges.extend(handlers(function, block).iter().map(|&handler| (block, handler)));
            if faults.has(BackendFault::ChainedPadPhiNotStored) {
                break;
            }
        }
        // Each phi that the exception would reach, with the value that it would get.
        let mut assigned: Vec<(ValueId, Operand)> = Vec::new();
        // The same for the catchswitches alone, whose phis can feed those of later pads.
        let mut passed = FxHashMap::<ValueId, Operand>::default();
        for &(pred, block) in &edges {
            let earlier = assigned.len();
            for &phi in function.phis(block) {
                let Some(value) = function.incoming(phi, pred) else { continue };
                assigned.push((
                    phi,
                    value.as_value().and_then(|value| passed.get(&value)).unwrap_or(value).clone(),
                ));
            }
            if function.is_catchswitch(block) {
                passed.extend(assigned[earlier..].iter().cloned());
            }
        }
        // A pad copies these however it was reached, so those that are not passed get their own value.
        for &phi in edges.iter().flat_map(|&(_, block)| &self.arriving[block]) {
            if passed.insert(phi, phi.into()).is_none() {
                assigned.push((phi, phi.into()));
            }
        }

        let stores: Vec<_> = assigned
            .into_iter()
            .map(|(phi, value)| slots.store(function, value, self.incoming[&phi]))
            .collect();
        let end = function[from].insts.len() - 1;
        function[from].insts.splice(end..end, stores);
    }

    /// Adds the copies to the homes. They go right behind each pad, before any load from a home.
    pub(super) fn finish(&self, function: &mut Function, slots: &Slots) {
        for (block, phis) in self.arriving.iter().filter(|(_, phis)| !phis.is_empty()) {
            let mut copies = Vec::new();
            for phi in phis {
                let value = slots.load(function, *phi, self.incoming[phi]);
                copies.extend([value, slots.store(function, value.into(), self.homes[phi])]);
            }
            function[block].insts.splice(1..1, copies);
        }
    }
}

fn handlers(function: &Function, block: BlockId) -> &[BlockId] {
    match function.ending(block) {
        Op::CatchSwitch { handlers, .. } => handlers,
        _ => &[],
    }
}

/// `first`, and what an exception reaches from it by passing catchswitches.
fn chain(function: &Function, first: BlockId) -> impl Iterator<Item = BlockId> + '_ {
    let next = |&block: &BlockId| {
        unwind_target(function.ending(block)).filter(|_| function.is_catchswitch(block))
    };
    std::iter::successors(Some(first), next).take(function.layout.len())
}

/// The pads where an exception that reaches `switch` can next run code.
fn landings(function: &Function, switch: BlockId) -> impl Iterator<Item = BlockId> + '_ {
    chain(function, switch).flat_map(|block| {
        handlers(function, block)
            .iter()
            .copied()
            .chain((!function.is_catchswitch(block)).then_some(block))
    })
}
