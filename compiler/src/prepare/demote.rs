//! Sends through a slot each value that would have to survive an unwind.
//!
//! Cut the edges that the runtime takes, and the graph falls into *islands*: each starts at an entry,
//! or where paths from several islands meet, and is entered only there. A definition dominates its
//! uses, so in its own island no path to a use passes the runtime, and the value may stay in a
//! register. Any other island that needs it loads it once, at its start. So values still live in
//! callee-saved registers across the invokes of an island.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use ehfuzz_ir::{BlockId, Cfg, Function, Op, Operand, Type, ValueId};
use rustc_hash::FxHashMap;

use super::{Settings, Slots};
use crate::faults::BackendFault;
use crate::regions::is_static_alloca;

/// The first block of each block's island.
fn islands(function: &Function) -> SecondaryMap<BlockId, PackedOption<BlockId>> {
    let cfg = Cfg::new(function);
    let mut island =
        SecondaryMap::<BlockId, PackedOption<BlockId>>::with_capacity(function.blocks.len());
    for &block in &function.layout {
        if block == function.entry() || function.pad(block).is_some() {
            island[block] = block.into();
        }
        if let Op::CatchRet { to, .. } = *function.ending(block) {
            island[to] = to.into();
        }
    }
    // A block that once starts an island always does, so this ends.
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in cfg.reverse_postorder() {
            if island[block] == block.into() {
                continue;
            }
            let mut sources = cfg.preds(block).filter_map(|pred| island[pred].expand());
            let first = sources.next();
            let own = if sources.all(|other| Some(other) == first) { first } else { Some(block) };
            changed |= std::mem::replace(&mut island[block], own.into()) != own.into();
        }
    }
    island
}

struct Demotion<'a> {
    slots: &'a mut Slots,
    /// The island of each value that needs a register. A static alloca needs none.
    defined_in: SecondaryMap<ValueId, PackedOption<BlockId>>,
    homes: &'a FxHashMap<ValueId, ValueId>,
    slot_of: SecondaryMap<ValueId, PackedOption<ValueId>>,
    reloads: FxHashMap<(ValueId, BlockId), ValueId>,
    /// What goes behind each block's phis and pad.
    heads: SecondaryMap<BlockId, Vec<ValueId>>,
}

/// The values in `homes` are in those slots already, and in no block.
pub(super) fn across_entries(
    function: &mut Function,
    slots: &mut Slots,
    homes: &FxHashMap<ValueId, ValueId>,
    settings: Settings,
) {
    let island = islands(function);
    let mut defined_in = SecondaryMap::with_capacity(function.values.len());
    for &param in &function.params {
        defined_in[param] = function.entry().into();
    }
    for (block, value) in function.insts() {
        let is_direct = is_static_alloca(function, block, value)
            && matches!(function[value].op, Op::Alloca { align, .. } if align <= settings.largest_direct_align);
        if !is_direct && function[value].ty != Type::Token {
            defined_in[value] = island[block];
        }
    }
    let (slot_of, reloads, heads) = Default::default();
    let mut demotion = Demotion { slots, defined_in, homes, slot_of, reloads, heads };

    for (block, value) in function.insts().collect::<Vec<_>>() {
        let mut op = std::mem::replace(&mut function[value].op, Op::Unreachable);
        match &mut op {
            // A pad's operands go in tables.
            pad if pad.is_pad() => {}
            Op::Phi(incoming) => {
                incoming.iter_mut().for_each(|(operand, pred)| {
                    demotion.redirect(function, operand, island[*pred])
                });
            }
            other => other.for_each_operand_mut(|operand| {
                demotion.redirect(function, operand, island[block])
            }),
        }
        function[value].op = op;
    }
    demotion.place(function, settings);
}

impl Demotion<'_> {
    /// Makes `operand` a value of `island`.
    fn redirect(
        &mut self,
        function: &mut Function,
        operand: &mut Operand,
        island: PackedOption<BlockId>,
    ) {
        let (Some(value), Some(island)) = (operand.as_value(), island.expand()) else { return };
        let slot = match self.defined_in[value].expand() {
            Some(own) if own == island => return,
            Some(_) => self.slot_of[value].expand().unwrap_or_else(|| {
                let slot = self.slots.make(function, value);
                self.slot_of[value] = slot.into();
                slot
            }),
            None => match self.homes.get(&value) {
                Some(&home) => home,
                None => return,
            },
        };
        let reload = self.reloads.entry((value, island)).or_insert_with(|| {
            let load = self.slots.load(function, value, slot);
            self.heads[island].push(load);
            load
        });
        *operand = (*reload).into();
    }

    fn store(&self, function: &mut Function, value: ValueId) -> Option<ValueId> {
        Some(self.slots.store(function, value.into(), self.slot_of[value].expand()?))
    }

    /// Stores each demoted value as soon as it exists, and puts the loads in their blocks.
    fn place(&mut self, function: &mut Function, settings: Settings) {
        for param in function.params.clone() {
            let store = self.store(function, param);
            self.heads[function.entry()].extend(store);
        }
        for block in function.layout.clone() {
            if let (Some(invoke), &Op::Invoke { normal, unwind, .. }) =
                (function.terminator(block), function.ending(block))
            {
                let both = settings.faults.has(BackendFault::InvokeResultOnUnwindEdge)
                    && !function.is_catchswitch(unwind);
                for to in std::iter::once(normal).chain(both.then_some(unwind)) {
                    let store = self.store(function, invoke);
                    self.heads[to].extend(store);
                }
            }
        }
        for block in function.layout.clone() {
            let top = function.first_free_position(block);
            let old = std::mem::take(&mut function[block].insts);
            let mut new = Vec::with_capacity(2 * old.len() + self.heads[block].len());
            new.extend(&old[..top]);
            new.append(&mut self.heads[block]);
            for (position, &value) in old.iter().enumerate() {
                new.extend((position >= top).then_some(value));
                if position + 1 < old.len() {
                    new.extend(self.store(function, value));
                }
            }
            function[block].insts = new;
        }
    }
}
