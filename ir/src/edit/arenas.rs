//! Shrinking of arenas, which no other edit does. It renumbers what stays, and keeps its order.

use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};

use crate::{Function, Op, Operand};

/// Forgets the blocks and instructions that edits have removed from a valid function, which every
/// copy and analysis of it would pay for. Any block or value id that the caller holds is then stale.
pub fn compact(function: &mut Function) {
    let (mut live_blocks, mut live_values) = (EntitySet::new(), EntitySet::new());
    live_blocks.extend(function.layout.iter().copied());
    live_values.extend(function.params.iter().copied().chain(function.insts().map(|it| it.1)));
    let blocks = retain(&mut function.blocks, |id| live_blocks.contains(id));
    let values = retain(&mut function.values, |id| live_values.contains(id));
    function.layout.iter_mut().for_each(|id| renumber(id, &blocks));
    function.params.iter_mut().for_each(|id| renumber(id, &values));
    for block in function.blocks.values_mut() {
        block.unwinds_to.iter_mut().for_each(|id| renumber(id, &blocks));
        block.insts.iter_mut().for_each(|id| renumber(id, &values));
    }
    for op in function.values.values_mut().map(|inst| &mut inst.op) {
        op.for_each_operand_mut(|operand| {
            if let Operand::Value(id) = operand {
                renumber(id, &values);
            }
        });
        op.pad_use_mut().into_iter().for_each(|id| renumber(id, &values));
        op.edges_mut().into_iter().for_each(|(id, _)| renumber(id, &blocks));
        if let Op::Phi(entries) = op {
            entries.iter_mut().for_each(|(_, id)| renumber(id, &blocks));
        }
    }
}

fn renumber<K: EntityRef>(id: &mut K, new: &SecondaryMap<K, Option<K>>) {
    *id = new[*id].unwrap_or(*id);
}

/// Keeps the live items, and gives the new id of each.
pub(super) fn retain<K: EntityRef, V>(
    items: &mut PrimaryMap<K, V>,
    is_live: impl Fn(K) -> bool,
) -> SecondaryMap<K, Option<K>> {
    let mut ids = SecondaryMap::with_capacity(items.len());
    for (id, item) in std::mem::take(items).into_iter().filter(|(id, _)| is_live(*id)) {
        ids[id] = Some(items.push(item));
    }
    ids
}
