//! Forwards stores to loads, removes stores that are overwritten, and sinks stores below invokes.
//!
//! It works on *slots*: static allocas and variables that an access names directly. A slot is private
//! if nothing else is done with its address. Every other slot has escaped, so that any call may read
//! and write it, also a call that then throws, and so may whatever the runtime calls on the way to a pad.

use cranelift_entity::SecondaryMap;
use ehfuzz_ir::{BlockId, Cfg, EdgeKind, Function, Op, Operand, ValueId, edit};

use super::context::Context;
use super::surgery;
use crate::faults::PassFault;

/// How far a store is followed, and how many are remembered. It keeps the time linear.
const WINDOW: usize = 32;

pub(super) fn run(function: &mut Function, context: &Context) -> bool {
    let slots = SlotPrivacy::new(function, context);
    let cfg = Cfg::new(function);
    slots.forward(function, &cfg) | slots.drop_overwritten(function) | slots.sink(function, &cfg)
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Privacy {
    #[default]
    NoSlot,
    Private,
    Escaped,
}

struct SlotPrivacy<'a> {
    context: &'a Context,
    allocas: SecondaryMap<ValueId, Privacy>,
}

/// The slots whose contents are known, each with what was stored.
type Stored = Vec<(Operand, Operand)>;

impl<'a> SlotPrivacy<'a> {
    fn new(function: &Function, context: &'a Context) -> SlotPrivacy<'a> {
        let mut allocas = SecondaryMap::new();
        surgery::static_allocas(function).for_each(|it| allocas[it] = Privacy::Private);
        let mut escape = |value| {
            if allocas[value] == Privacy::Private {
                allocas[value] = Privacy::Escaped;
            }
        };
        for (_, value) in function.insts() {
            match &function[value].op {
                Op::Load { .. } => {}
                Op::Store { value, .. } => value.as_value().into_iter().for_each(&mut escape),
                op if context.lifetime(op).is_some() => {}
                op => op.for_each_use(&mut escape),
            }
        }
        SlotPrivacy { context, allocas }
    }

    fn privacy(&self, pointer: &Operand) -> Privacy {
        match pointer {
            Operand::Value(value) => self.allocas[*value],
            Operand::Global(_) => Privacy::Escaped,
            _ => Privacy::NoSlot,
        }
    }

    /// The slot and the value of a plain store to one.
    fn store<'op>(&self, op: &'op Op) -> Option<(&'op Operand, &'op Operand)> {
        let Op::Store { value, ptr, volatile: false, .. } = op else { return None };
        (self.privacy(ptr) != Privacy::NoSlot).then_some((ptr, value))
    }

    /// Whether `op` may read or write `slot`. Two variables may be one, through an alias.
    fn touches(&self, op: &Op, slot: &Operand) -> bool {
        let has_escaped = self.privacy(slot) == Privacy::Escaped;
        match op {
            Op::Load { ptr, .. } | Op::Store { ptr, .. } => match (ptr, slot) {
                (Operand::Global(_), Operand::Global(_)) => true,
                _ => ptr == slot || has_escaped && self.privacy(ptr) == Privacy::NoSlot,
            },
            Op::Call(_) if self.context.lifetime(op).is_some() => true,
            Op::Call(_) | Op::Invoke { .. } | Op::Opaque(_) => has_escaped,
            Op::CatchRet { .. } | Op::CleanupRet { .. } => has_escaped,
            _ => has_escaped && op.is_pad(),
        }
    }

    /// Follows each store through the blocks that have no other way in.
    fn forward(&self, function: &mut Function, cfg: &Cfg) -> bool {
        let is_careless = self.context.has(PassFault::LoadForwardedIntoHandler);
        let mut at_start = SecondaryMap::<BlockId, Stored>::new();
        let mut loaded = SecondaryMap::<ValueId, Option<Operand>>::new();
        for &block in cfg.reverse_postorder() {
            let mut stored = std::mem::take(&mut at_start[block]);
            let mut before_invoke = Stored::new();
            for &inst in &function[block].insts {
                match &function[inst].op {
                    Op::Load { ptr, volatile, .. } => {
                        let value =
                            stored.iter().find(|it| it.0 == *ptr && !volatile).map(|it| &it.1);
                        loaded[inst] =
                            value.filter(|it| function.type_of(it) == function[inst].ty).cloned();
                    }
                    op if op.is_pad() && is_careless => {}
                    op => {
                        if matches!(op, Op::Invoke { .. }) && is_careless {
                            before_invoke.clone_from(&stored);
                        }
                        stored.retain(|it| !self.touches(op, &it.0));
                        if let Some((slot, value)) =
                            self.store(op).filter(|_| stored.len() < WINDOW)
                        {
                            let earlier = value.as_value().and_then(|it| loaded[it].clone());
                            stored.push((slot.clone(), earlier.unwrap_or(value.clone())));
                        }
                    }
                }
            }
            for &(to, kind) in
                cfg.out_edges(block).iter().filter(|it| cfg.in_edges(it.0).len() == 1)
            {
                match kind {
                    EdgeKind::BlockUnwind => {}
                    EdgeKind::Unwind if !before_invoke.is_empty() => {
                        at_start[to].clone_from(&before_invoke)
                    }
                    _ => at_start[to].clone_from(&stored),
                }
            }
        }
        edit::replace_all_uses(function, |value| loaded[value].clone());
        edit::remove_insts(function, |value, _| loaded[value].is_some());
        loaded.values().any(Option::is_some)
    }

    /// Removes a store that a later one in its block replaces unseen.
    fn drop_overwritten(&self, function: &mut Function) -> bool {
        let is_careless = self.context.has(PassFault::StoreDroppedBeforeThrow);
        let may_throw = |op: &Op| op.call().is_some_and(|it| !self.context.is_nounwind(it));
        let mut is_dead = SecondaryMap::<ValueId, bool>::new();
        // In an `unwinds to` block, the destination may see the first store.
        for block in
            function.layout.iter().map(|&it| &function[it]).filter(|it| it.unwinds_to.is_none())
        {
            for (position, &inst) in block.insts.iter().enumerate() {
                let Some((slot, value)) = self.store(&function[inst].op) else { continue };
                let later =
                    block.insts[position + 1..].iter().take(WINDOW).map(|&it| &function[it].op);
                let mut seen =
                    later.filter(|op| self.touches(op, slot) && !(is_careless && may_throw(op)));
                is_dead[inst] = (seen.next().and_then(|op| self.store(op))).is_some_and(|next| {
                    next.0 == slot && function.type_of(next.1) == function.type_of(value)
                });
            }
        }
        edit::remove_insts(function, |value, _| is_dead[value]);
        is_dead.values().any(|&it| it)
    }

    /// Moves the last store before an invoke to both of its successors.
    fn sink(&self, function: &mut Function, cfg: &Cfg) -> bool {
        let is_careless = self.context.has(PassFault::StoreSunkPastInvoke);
        let mut changed = false;
        for &block in cfg.reverse_postorder() {
            let Op::Invoke { normal, unwind, .. } = *function.ending(block) else { continue };
            let has_room = |to| cfg.in_edges(to).len() == 1 && !function.is_catchswitch(to);
            if !has_room(normal) || !has_room(unwind) {
                continue;
            }
            let insts = &function[block].insts[..function[block].insts.len() - 1];
            let is_sinkable = |position: usize| {
                self.store(&function[insts[position]].op).is_some_and(|(slot, _)| {
                    (self.privacy(slot) == Privacy::Private || is_careless)
                        && insts[position + 1..]
                            .iter()
                            .all(|&it| !self.touches(&function[it].op, slot))
                })
            };
            let Some(position) = (0..insts.len()).rev().take(WINDOW).find(|&it| is_sinkable(it))
            else {
                continue;
            };
            let store = function[block].insts.remove(position);
            for to in [normal, unwind] {
                let (op, ty) = (function[store].op.clone(), function[store].ty.clone());
                function.insert(to, function.first_free_position(to), op, ty);
            }
            changed = true;
        }
        changed
    }
}
