//! Edits of blocks, edges and phi entries.

use cranelift_entity::SecondaryMap;

use crate::{BlockId, Cfg, EdgeKind, Function, Op, Operand, Type};

fn edit_phis(
    function: &mut Function,
    block: BlockId,
    mut edit: impl FnMut(&mut Vec<(Operand, BlockId)>),
) {
    for &value in &function.blocks[block].insts {
        let Op::Phi(entries) = &mut function.values[value].op else { break };
        edit(entries);
    }
}

/// For an edge from `pred` that is gone: removes one entry for `pred` from each phi of `block`.
pub fn remove_phi_entries(function: &mut Function, block: BlockId, pred: BlockId) {
    edit_phis(function, block, |entries| {
        if let Some(index) = entries.iter().rposition(|entry| entry.1 == pred) {
            entries.remove(index);
        }
    });
}

/// For a new edge from `pred`: gives each phi of `block` an entry with its value for `like`.
pub fn add_phi_entries(function: &mut Function, block: BlockId, pred: BlockId, like: BlockId) {
    edit_phis(function, block, |entries| {
        let value = entries.iter().find(|entry| entry.1 == like).map(|entry| entry.0.clone());
        entries.extend(value.map(|value| (value, pred)));
    });
}

/// For edges that now leave from `new`: renames every entry for `old` in the phis of `block`.
pub(super) fn rename_phi_pred(function: &mut Function, block: BlockId, old: BlockId, new: BlockId) {
    edit_phis(function, block, |entries| {
        entries.iter_mut().filter(|entry| entry.1 == old).for_each(|entry| entry.1 = new);
    });
}

/// Removes, from every phi, the entries for which there is no edge any more.
pub fn prune_phis(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut edges: SecondaryMap<BlockId, u32> = SecondaryMap::new();
    for index in 0..function.layout.len() {
        let block = function.layout[index];
        edit_phis(function, block, |entries| {
            cfg.preds(block).for_each(|pred| edges[pred] += 1);
            entries.retain(|&(_, pred)| {
                edges[pred].checked_sub(1).map(|left| edges[pred] = left).is_some()
            });
            cfg.preds(block).for_each(|pred| edges[pred] = 0);
        });
    }
}

/// Ends `block` with `op`, which has no result, and removes the phi entries of the edges that this
/// drops. The caller gives phi entries to any edge that is new.
pub fn replace_terminator(function: &mut Function, block: BlockId, op: Op) {
    let mut kept = op.edges();
    if let Some(old) = function.terminator(block) {
        function[block].insts.pop();
        for (to, _) in function[old].op.edges() {
            match kept.iter().position(|edge| edge.0 == to) {
                Some(index) => drop(kept.swap_remove(index)),
                None => remove_phi_entries(function, to, block),
            }
        }
    }
    function.append(block, op, Type::Void);
}

/// Moves one phi entry of `block` from `old` to `new`.
fn move_edge(function: &mut Function, block: BlockId, old: BlockId, new: BlockId) {
    edit_phis(function, block, |entries| {
        if let Some(entry) = entries.iter_mut().find(|entry| entry.1 == old) {
            entry.1 = new;
        }
    });
}

/// Puts a new block, last in the layout, on the edge of this index in [`Function::out_edges`]. None
/// if there is no such edge, or if it leads to a pad, which only an unwind or a catchswitch may enter.
pub fn split_edge(function: &mut Function, from: BlockId, edge: usize) -> Option<BlockId> {
    let (to, kind) = *function.out_edges(from).get(edge)?;
    if matches!(kind, EdgeKind::Unwind | EdgeKind::Handler) {
        return None;
    }
    let middle = function.add_block();
    function.append(middle, Op::Br(to), Type::Void);
    match function.terminator(from).filter(|_| kind == EdgeKind::Normal) {
        Some(last) => *function[last].op.edges_mut()[edge].0 = middle,
        None => function[from].unwinds_to = Some(middle),
    }
    move_edge(function, to, from, middle);
    Some(middle)
}

/// Moves the instructions from `position` on, which must be past the phis and the pad, to a new block
/// that `block` branches to. The new block is last in the layout, and unwinds where `block` does.
pub fn split_block(function: &mut Function, block: BlockId, position: usize) -> BlockId {
    let rest = function.add_block();
    function[rest].insts = function[block].insts.split_off(position);
    for (to, _) in function.out_edges(rest) {
        move_edge(function, to, block, rest);
    }
    if let Some(to) = function[block].unwinds_to {
        function[rest].unwinds_to = Some(to);
        add_phi_entries(function, to, rest, block);
    }
    function.append(block, Op::Br(rest), Type::Void);
    rest
}

/// Removes the blocks that no path reaches, with their phi entries, and says whether there was one.
pub fn remove_unreachable_blocks(function: &mut Function) -> bool {
    keep_reachable(function, &Cfg::new(function))
}

/// Like [`remove_unreachable_blocks`], for a caller that needs the graph too: `cfg` is kept current.
pub fn remove_unreachable_with(function: &mut Function, cfg: &mut Cfg) -> bool {
    let changed = keep_reachable(function, cfg);
    if changed {
        *cfg = Cfg::new(function);
    }
    changed
}

fn keep_reachable(function: &mut Function, cfg: &Cfg) -> bool {
    if cfg.reverse_postorder().len() == function.layout.len() {
        return false;
    }
    function.layout.retain(|&block| cfg.is_reachable(block));
    for &block in cfg.reverse_postorder() {
        edit_phis(function, block, |entries| entries.retain(|entry| cfg.is_reachable(entry.1)));
    }
    true
}
