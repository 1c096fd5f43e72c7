//! Promotion of stack slots to SSA values.
//!
//! A load takes the last store of its block, or else the slot's value at the block's start. That is
//! found on demand, by a walk against the edges that leaves a phi at each join; a catchswitch block is
//! a join like any other. The edge of an `unwinds to` block carries the value at the block's start, so
//! such blocks are first split until nothing in them can throw after a store.

use cranelift_entity::SecondaryMap;
use ehfuzz_ir::{BlockId, Cfg, EdgeKind, Function, Op, Operand, Type, ValueId, edit};
use rustc_hash::FxHashMap;

use super::context::Context;
use super::phis::Substitution;
use super::surgery;
use crate::faults::PassFault;

pub(crate) fn run(function: &mut Function, context: &Context) -> bool {
    let candidates: Vec<_> = surgery::static_allocas(function).collect();
    let slots = PromotableSlots::among(function, &candidates, context);
    if slots.count == 0 {
        return false;
    }
    let mut cfg = Cfg::new(function);
    edit::remove_unreachable_with(function, &mut cfg);
    if surgery::Forms::of(function).unwinds_to {
        split_unwinding_blocks(function, &slots, context);
        cfg = Cfg::new(function);
    }

    let mut promoter = Promoter::new(&cfg, &slots);
    for (block, slot, load) in promoter.scan(function) {
        let value = promoter.at_start(function, slot, block);
        promoter.substitution.set(load, &value);
    }
    let phis = promoter.fill_phis(function);
    promoter.substitution.fold_trivial(function, phis);
    edit::remove_insts(function, |value, op| {
        let marked = context.lifetime(op).and_then(|(_, pointer)| slots.get(pointer));
        slots.types[value].is_some() || marked.or(slots.stored_by(op)).is_some()
    });
    promoter.substitution.apply(function);
    true
}

/// The slots that can be promoted.
struct PromotableSlots {
    types: SecondaryMap<ValueId, Option<Type>>,
    count: usize,
}

impl PromotableSlots {
    /// Those of `candidates` that are only loaded and stored whole, and marked.
    fn among(function: &Function, candidates: &[ValueId], context: &Context) -> PromotableSlots {
        let mut types = SecondaryMap::<ValueId, Option<Type>>::new();
        for &slot in candidates {
            if let Op::Alloca { ty, count: None, .. } = &function[slot].op {
                types[slot] = Some(ty.clone());
            }
        }
        for (_, value) in function.insts() {
            let op = &function[value].op;
            let holds = |ptr: &Operand, ty: &Type| {
                ptr.as_value().is_some_and(|slot| types[slot].as_ref() == Some(ty))
            };
            let escaped = match op {
                Op::Load { ptr, volatile: false, .. } if holds(ptr, &function[value].ty) => None,
                Op::Store { value, ptr, volatile: false, .. }
                    if holds(ptr, &function.type_of(value)) =>
                {
                    value.as_value()
                }
                _ if context.lifetime(op).is_some() => None,
                _ => {
                    op.for_each_use(|used| types[used] = None);
                    None
                }
            };
            escaped.into_iter().for_each(|slot| types[slot] = None);
        }
        let count = candidates.iter().filter(|&&slot| types[slot].is_some()).count();
        PromotableSlots { types, count }
    }

    fn get(&self, pointer: &Operand) -> Option<ValueId> {
        pointer.as_value().filter(|&slot| self.types[slot].is_some())
    }

    fn stored_by(&self, op: &Op) -> Option<ValueId> {
        let Op::Store { ptr, .. } = op else { return None };
        self.get(ptr)
    }

    fn undefined(&self, slot: ValueId) -> Operand {
        Operand::Undef(self.types[slot].clone().unwrap_or(Type::Void))
    }
}

/// Makes the value that a slot has at the start of each unwinding block both right for its unwind
/// edge and legal on it.
fn split_unwinding_blocks(function: &mut Function, slots: &PromotableSlots, context: &Context) {
    surgery::settle_entry(function);
    surgery::for_each_block(function, |function, block| {
        if function[block].unwinds_to.is_none() || context.has(PassFault::PromotedAcrossUnwindsTo) {
            return;
        }
        let mut has_stored = false;
        let throw_after_store = surgery::find(function, block, |op| {
            has_stored |= slots.stored_by(op).is_some();
            has_stored && may_throw(op, slots)
        });
        if let Some(position) = throw_after_store {
            edit::split_block(function, block, position);
        }
    });
    surgery::for_each_block(function, |function, block| {
        // One phi entry cannot hold both the value at the start and the value at the end.
        let edges = function.out_edges(block);
        let to = function[block].unwinds_to;
        if edges.iter().any(|edge| edge.1 == EdgeKind::Normal && Some(edge.0) == to) {
            let rest = edit::split_block(function, block, function[block].insts.len() - 1);
            if let Some(to) = function[rest].unwinds_to.take() {
                edit::remove_phi_entries(function, to, rest);
            }
        }
    });
    let cfg = Cfg::new(function);
    for &block in cfg.reverse_postorder() {
        // A phi is a value of its block, so it has to stand in a block before.
        if let Some(to) = function[block].unwinds_to.filter(|_| cfg.preds(block).len() > 1) {
            edit::split_block(function, block, function.phis(block).len());
            function[block].unwinds_to = None;
            edit::remove_phi_entries(function, to, block);
        }
    }
}

fn may_throw(op: &Op, slots: &PromotableSlots) -> bool {
    match op {
        Op::Load { ptr, .. } | Op::Store { ptr, .. } => slots.get(ptr).is_none(),
        Op::Binary { .. } => surgery::divisor(op).is_some(),
        Op::Call(_) | Op::Opaque(_) => true,
        _ => false,
    }
}

struct Promoter<'a> {
    cfg: &'a Cfg,
    slots: &'a PromotableSlots,
    /// The last value that a block stores in a slot.
    at_end: FxHashMap<(ValueId, BlockId), Operand>,
    at_start: FxHashMap<(ValueId, BlockId), Operand>,
    /// The phis that have no entries yet, each with its slot and block.
    unfilled: Vec<(ValueId, ValueId, BlockId)>,
    substitution: Substitution,
}

impl<'a> Promoter<'a> {
    fn new(cfg: &'a Cfg, slots: &'a PromotableSlots) -> Promoter<'a> {
        let (at_end, at_start, unfilled, substitution) = Default::default();
        Promoter { cfg, slots, at_end, at_start, unfilled, substitution }
    }

    /// Settles the loads that follow a store in their block, and gives the others with block and slot.
    fn scan(&mut self, function: &Function) -> Vec<(BlockId, ValueId, ValueId)> {
        let mut exposed = Vec::new();
        for &block in self.cfg.reverse_postorder() {
            for &inst in &function[block].insts {
                let op = &function[inst].op;
                let (Op::Load { ptr, .. } | Op::Store { ptr, .. }) = op else { continue };
                let Some(slot) = self.slots.get(ptr) else { continue };
                if let Op::Store { value, .. } = op {
                    self.at_end.insert((slot, block), value.clone());
                } else if let Some(value) = self.at_end.get(&(slot, block)) {
                    self.substitution.set(inst, value);
                } else {
                    exposed.push((block, slot, inst));
                }
            }
        }
        exposed
    }

    fn stored_on(&self, slot: ValueId, (from, kind): (BlockId, EdgeKind)) -> Option<Operand> {
        self.at_end.get(&(slot, from)).filter(|_| kind != EdgeKind::BlockUnwind).cloned()
    }

    fn at_start(&mut self, function: &mut Function, slot: ValueId, start: BlockId) -> Operand {
        let mut block = start;
        let value = loop {
            if let Some(known) = self.at_start.get(&(slot, block)) {
                break known.clone();
            }
            match *self.cfg.in_edges(block) {
                [] => break self.slots.undefined(slot),
                [edge] => match self.stored_on(slot, edge) {
                    Some(value) => break value,
                    None => block = edge.0,
                },
                _ => {
                    let ty = function.type_of(&self.slots.undefined(slot));
                    let phi = function.insert(block, 0, Op::Phi(Vec::new()), ty);
                    self.unfilled.push((phi, slot, block));
                    self.at_start.insert((slot, block), phi.into());
                    break phi.into();
                }
            }
        };
        self.at_start.insert((slot, start), value.clone());
        value
    }

    /// Gives entries to the new phis, which may need more phis, and returns them all.
    fn fill_phis(&mut self, function: &mut Function) -> Vec<ValueId> {
        let mut phis = Vec::new();
        while let Some((phi, slot, block)) = self.unfilled.pop() {
            let entries = self.cfg.in_edges(block).iter().map(|&edge| {
                let stored = self.stored_on(slot, edge);
                (stored.unwrap_or_else(|| self.at_start(function, slot, edge.0)), edge.0)
            });
            function[phi].op = Op::Phi(entries.collect());
            phis.push(phi);
        }
        // Earlier phis come first, so that a chain of trivial ones folds in one sweep.
        phis.reverse();
        phis
    }
}
