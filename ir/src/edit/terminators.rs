//! Edits of one block's terminator: invokes, unwind edges and straight lines.

use super::blocks::rename_phi_pred;
use super::{remove_phi_entries, split_block};
use crate::{BlockId, Function, Op, Operand, Type, ValueId};

/// If an invoke ends `block`, turns it into a call and a branch.
pub fn invoke_to_call(function: &mut Function, block: BlockId) {
    let Some(last) = function.terminator(block) else { return };
    let Op::Invoke { ref call, normal, unwind } = function[last].op else { return };
    function[last].op = Op::Call(call.clone());
    function.append(block, Op::Br(normal), Type::Void);
    remove_phi_entries(function, unwind, block);
}

/// Turns the call at `position` into an invoke, and gives the block where it returns. The caller
/// gives phi entries to the new unwind edge.
pub fn call_to_invoke(
    function: &mut Function,
    block: BlockId,
    position: usize,
    unwind: BlockId,
) -> BlockId {
    let normal = split_block(function, block, position + 1);
    let value = function[block].insts[position];
    if let Op::Call(mut call) = function[value].op.clone() {
        call.tail = None;
        function[value].op = Op::Invoke { call, normal, unwind };
        function[block].insts.pop();
    }
    normal
}

/// Removes the unwind edge of `block`, of whatever kind, with its phi entries.
pub fn unwind_to_caller(function: &mut Function, block: BlockId) {
    invoke_to_call(function, block);
    let of_pad = match function.terminator(block).map(|last| &mut function.values[last].op) {
        Some(Op::CatchSwitch { unwind, .. } | Op::CleanupRet { unwind, .. }) => unwind.take(),
        _ => None,
    };
    for to in of_pad.into_iter().chain(function[block].unwinds_to.take()) {
        remove_phi_entries(function, to, block);
    }
}

/// Points every edge of the terminator of `block` that leads to `old` at `new`. Phis are left alone.
pub fn retarget(function: &mut Function, block: BlockId, old: BlockId, new: BlockId) {
    let Some(last) = function.terminator(block) else { return };
    for (to, _) in function[last].op.edges_mut() {
        if *to == old {
            *to = new;
        }
    }
}

/// Puts the instructions of `next` in the place of the branch to it that ends `block`. They then unwind
/// where `block` does. The caller replaces any phis of `next`, and takes it out of the layout.
pub fn merge_blocks(function: &mut Function, block: BlockId, next: BlockId) {
    if let Some(to) = function[next].unwinds_to.take() {
        remove_phi_entries(function, to, next);
    }
    for (to, _) in function.out_edges(next) {
        rename_phi_pred(function, to, next, block);
    }
    let insts = std::mem::take(&mut function[next].insts);
    function[block].insts.pop();
    function[block].insts.extend(insts);
}

/// The queries that those who edit need.
impl Function {
    /// What the terminator of `block` does; `unreachable` if it has none.
    #[inline]
    pub fn ending(&self, block: BlockId) -> &Op {
        self.terminator(block).map_or(&Op::Unreachable, |last| &self[last].op)
    }

    /// The first position in `block` that is past its phis and its pad.
    pub fn first_free_position(&self, block: BlockId) -> usize {
        self.phis(block).len() + usize::from(self.pad(block).is_some())
    }

    /// What `phi` takes from `pred`.
    pub fn incoming(&self, phi: ValueId, pred: BlockId) -> Option<&Operand> {
        let Op::Phi(entries) = &self[phi].op else { return None };
        entries.iter().find(|entry| entry.1 == pred).map(|entry| &entry.0)
    }
}
