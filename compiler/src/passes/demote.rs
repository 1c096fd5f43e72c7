//! Demotion of SSA values to stack slots.
//!
//! A phi becomes a store on each incoming edge and a load where it stood. A catchswitch block has room
//! for neither: the stores of its edges move up into its predecessors, and its own phis are loaded at
//! their uses. Then every value that leaves its block is stored once and loaded where it is used.

use cranelift_entity::SecondaryMap;
use ehfuzz_ir::{
    BlockId, Cfg, Dominators, EdgeKind, Function, Op, Operand, Places, Type, ValueId, edit,
};
use rustc_hash::FxHashMap;

use super::context::Context;
use super::surgery;
use crate::faults::PassFault;

pub(super) fn run(function: &mut Function, context: &Context) -> bool {
    // Lifetime markers need to see an alloca, and a back end the frame that an intrinsic names.
    demote(function, context, |op| matches!(op, Op::Alloca { .. }) || context.names_frame(op))
}

/// Demotes every phi, and every value that leaves its block, but for static allocas and for what
/// `stays` picks.
pub(crate) fn demote(
    function: &mut Function,
    context: &Context,
    stays: impl Fn(&Op) -> bool,
) -> bool {
    let mut changed = function[function.entry()].unwinds_to.is_some();
    surgery::settle_entry(function);
    let mut cfg = Cfg::new(function);
    changed |= edit::remove_unreachable_with(function, &mut cfg);
    if give_results_a_block(function, &cfg) {
        (changed, cfg) = (true, Cfg::new(function));
    }
    let mut demoter = Demoter::default();
    demoter.demote_phis(function, &cfg, context);
    demoter.demote_values(function, stays);
    surgery::add_to_frame(function, &demoter.slots);
    changed || !demoter.slots.is_empty()
}

/// Gives each invoke that has a result a block of its own to return to, where that can be stored.
fn give_results_a_block(function: &mut Function, cfg: &Cfg) -> bool {
    let before = function.layout.len();
    for &block in cfg.reverse_postorder() {
        let Some(last) = function.terminator(block) else { continue };
        let Op::Invoke { normal, .. } = function[last].op else { continue };
        let is_shared = cfg.preds(normal).len() > 1 || !function.phis(normal).is_empty();
        if is_shared && function[last].ty != Type::Void {
            edit::split_edge(function, block, 0);
        }
    }
    function.layout.len() != before
}

fn is_storable(ty: &Type) -> bool {
    !matches!(ty, Type::Void | Type::Token | Type::Opaque(_))
}

/// A store that stands for an edge into a phi.
struct EdgeStore {
    value: Operand,
    block: BlockId,
    kind: EdgeKind,
}

/// The stores that set `phi`, which stands in `block`.
fn edge_stores(
    function: &Function,
    cfg: &Cfg,
    (block, phi): (BlockId, ValueId),
    context: &Context,
) -> Vec<EdgeStore> {
    let mut stores = Vec::new();
    let mut work = vec![(Operand::from(phi), block)];
    while let Some((value, block)) = work.pop() {
        let own_phi = value.as_value().filter(|value| function.phis(block).contains(value));
        let entries = own_phi.iter().flat_map(|&phi| surgery::entries(function, phi));
        let inputs: FxHashMap<_, _> = entries.map(|(input, pred)| (*pred, input)).collect();
        for &(pred, kind) in cfg.in_edges(block) {
            let value = inputs.get(&pred).copied().unwrap_or(&value);
            if !function.is_catchswitch(pred) {
                stores.push(EdgeStore { value: value.clone(), block: pred, kind });
            } else if kind == EdgeKind::Handler
                || !context.has(PassFault::DemotionStopsAtCatchswitch)
            {
                work.push((value.clone(), pred));
            }
        }
    }
    stores
}

/// A phi with its block and the stores that set it.
type Plan = (BlockId, ValueId, Vec<EdgeStore>);

/// A phi that stays cannot load its inputs, so a catchswitch's phi that feeds it must stay too.
fn keep_inputs_of_staying_phis(function: &Function, plans: &mut Vec<Plan>) {
    let mut planned = SecondaryMap::<ValueId, Option<BlockId>>::new();
    plans.iter().for_each(|plan| planned[plan.1] = Some(plan.0));
    let phis = function.layout.iter().flat_map(|&block| function.phis(block));
    let mut staying: Vec<_> = phis.copied().filter(|&phi| planned[phi].is_none()).collect();
    while let Some(phi) = staying.pop() {
        function[phi].op.for_each_use(|input| {
            if planned[input].take_if(|block| function.is_catchswitch(*block)).is_some() {
                staying.push(input);
            }
        });
    }
    plans.retain(|plan| planned[plan.1].is_some());
}

#[derive(Default)]
struct Demoter {
    slots: Vec<ValueId>,
    /// The slot that each use of a value in another block loads it from.
    slot_of: SecondaryMap<ValueId, Option<ValueId>>,
    /// The last block that had a value at hand, and what holds it there.
    at_hand: SecondaryMap<ValueId, Option<(BlockId, ValueId)>>,
}

impl Demoter {
    fn new_slot(&mut self, function: &mut Function, value: ValueId) -> ValueId {
        let slot = surgery::new_slot(function, function[value].ty.clone());
        self.slots.push(slot);
        slot
    }

    fn demote_phis(&mut self, function: &mut Function, cfg: &Cfg, context: &Context) {
        let mut dominators = None;
        let mut plans = Vec::new();
        for &block in cfg.reverse_postorder() {
            for &phi in function.phis(block).iter().filter(|&&phi| is_storable(&function[phi].ty)) {
                let stores = edge_stores(function, cfg, (block, phi), context);
                // Loaded at its uses, a phi would be overwritten by the store for its next turn.
                let is_reentered = function.is_catchswitch(block) && {
                    let tree = dominators.get_or_insert_with(|| Dominators::new(function, cfg));
                    stores.iter().any(|store| tree.dominates(block, store.block))
                };
                if !is_reentered {
                    plans.push((block, phi, stores));
                }
            }
        }
        keep_inputs_of_staying_phis(function, &mut plans);
        let slots: Vec<_> = plans.iter().map(|plan| self.new_slot(function, plan.1)).collect();
        // An edge that leaves before the block's instructions needs its store before them, but after
        // the loads that the block's own phis become: so the stores go in first.
        for ((_, _, stores), &slot) in plans.iter().zip(&slots) {
            for EdgeStore { value, block, kind } in stores {
                let position = match kind {
                    EdgeKind::BlockUnwind => function.first_free_position(*block),
                    _ => function[*block].insts.len() - 1,
                };
                function.insert(*block, position, surgery::store(value.clone(), slot), Type::Void);
            }
        }
        for (&(block, phi, _), slot) in plans.iter().zip(slots) {
            function[block].insts.retain(|&value| value != phi);
            if function.is_catchswitch(block) {
                self.slot_of[phi] = Some(slot);
            } else {
                function[phi].op = surgery::load(slot);
                let position = function.first_free_position(block);
                function[block].insts.insert(position, phi);
            }
        }
    }

    fn demote_values(&mut self, function: &mut Function, stays: impl Fn(&Op) -> bool) {
        let places = Places::new(function);
        let entry = function.entry();
        let mut leaving = Vec::new();
        for (block, user) in function.insts() {
            function[user].op.for_each_use(|value| {
                let Some(home) = places.block(value).filter(|&home| home != block) else { return };
                let op = &function[value].op;
                let is_static = home == entry && surgery::has_fixed_size(op);
                if is_storable(&function[value].ty) && !is_static && !op.is_phi() && !stays(op) {
                    leaving.push(value);
                }
            });
        }
        let mut returned = SecondaryMap::<BlockId, Option<ValueId>>::new();
        for value in leaving {
            if self.slot_of[value].is_none() {
                self.slot_of[value] = Some(self.new_slot(function, value));
                if let Op::Invoke { normal, .. } = function[value].op {
                    returned[normal] = Some(value);
                }
            }
        }
        surgery::for_each_block(function, |function, block| {
            self.rewrite(function, block, returned[block]);
        });
    }

    /// Adds the loads and the stores of one block. `returned` is the invoke that returns to it.
    fn rewrite(&mut self, function: &mut Function, block: BlockId, returned: Option<ValueId>) {
        let old = std::mem::take(&mut function[block].insts);
        returned.into_iter().for_each(|value| self.store(function, block, value));
        for value in old {
            let mut op = std::mem::replace(&mut function[value].op, Op::Unreachable);
            if !op.is_phi() && !op.is_pad() {
                op.for_each_operand_mut(|operand| {
                    if let Operand::Value(used) = operand {
                        *used = self.fetch(function, block, *used);
                    }
                });
            }
            let is_last = op.is_terminator();
            function[value].op = op;
            function[block].insts.push(value);
            if !is_last {
                self.store(function, block, value);
            }
        }
    }

    fn store(&mut self, function: &mut Function, block: BlockId, value: ValueId) {
        if let Some(slot) = self.slot_of[value] {
            function.append(block, surgery::store(value.into(), slot), Type::Void);
            self.at_hand[value] = Some((block, value));
        }
    }

    /// What holds `value` at the end of `block`, which may take a load.
    fn fetch(&mut self, function: &mut Function, block: BlockId, value: ValueId) -> ValueId {
        let Some(slot) = self.slot_of[value] else { return value };
        if let Some((_, held)) = self.at_hand[value].filter(|it| it.0 == block) {
            return held;
        }
        let loaded = function.append(block, surgery::load(slot), function[value].ty.clone());
        self.at_hand[value] = Some((block, loaded));
        loaded
    }
}
