//! Ends the life of a catchswitch's phi in its handlers, before any invoke can store its next value.

use ehfuzz_ir::edit::Builder;
use ehfuzz_ir::{BlockId, Cfg, Dominators, Function, Op, Operand, ValueId};

/// Where a catchswitch lies in a cycle, the first funclets behind it save its phis in slots of their own.
pub(super) fn save_in_handlers(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let (dominators, mut changed) = (Dominators::new(function, &cfg), false);
    let pads = cfg.reverse_postorder().iter().filter(|&&block| function.pad(block).is_some());
    let (switches, handlers): (Vec<BlockId>, Vec<BlockId>) =
        pads.partition(|&&block| function.is_catchswitch(block));
    let is_in_cycle = |&block: &BlockId| {
        cfg.out_edges(block).iter().any(|it| cfg.path(it.0, block, |_, _| true).is_some())
    };
    for block in switches.into_iter().filter(is_in_cycle) {
        let behind = || handlers.iter().copied().filter(|&it| dominators.dominates(block, it));
        let is_first =
            |&it: &BlockId| behind().all(|other| other == it || !dominators.dominates(other, it));
        let first: Vec<_> = behind().filter(is_first).collect();
        for phi in function.phis(block).to_vec() {
            changed |= save(function, phi, &first);
        }
    }
    changed
}

/// Stores `phi` at the start of `handlers`, and loads it for each other use. False if there is none.
fn save(function: &mut Function, phi: ValueId, handlers: &[BlockId]) -> bool {
    let (old, ty, mut slot) = (Operand::from(phi), function[phi].ty.clone(), None);
    for (block, user) in function.insts().collect::<Vec<_>>() {
        let mut op = function[user].op.clone();
        if handlers.contains(&block) && matches!(op, Op::Store { .. }) {
            continue;
        }
        // A phi's load goes at the end of the block that its value comes from.
        let mut load = |at: BlockId, before: Option<ValueId>, operand: &mut Operand| {
            if *operand == old && !function.is_catchswitch(at) {
                let make = || Builder::at(function, function.entry(), 0).alloca(ty.clone());
                let (slot, insts) =
                    (Operand::clone(slot.get_or_insert_with(make)), &function[at].insts);
                let position =
                    insts.iter().position(|&it| Some(it) == before).unwrap_or(insts.len() - 1);
                *operand = Builder::at(function, at, position).load(ty.clone(), slot);
            }
        };
        match &mut op {
            Op::Phi(entries) => {
                entries.iter_mut().for_each(|(value, from)| load(*from, None, value))
            }
            other => other.for_each_operand_mut(|operand| load(block, Some(user), operand)),
        }
        function[user].op = op;
    }
    let Some(slot) = slot else { return false };
    for &handler in handlers {
        let position = function.first_free_position(handler);
        Builder::at(function, handler, position).store(old.clone(), slot.clone());
    }
    true
}
