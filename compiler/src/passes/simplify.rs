//! CFG simplification.
//!
//! It folds branches that choose nothing, bypasses empty blocks and joins straight lines. What is
//! special to exceptions is what it must leave alone: blocks that unwind to different places stay
//! apart, and under a personality that catches faults even a `nounwind` callee keeps its invoke.

use cranelift_entity::SecondaryMap;
use ehfuzz_ir::{BlockId, Builtin, Cfg, EdgeKind, Function, Module, Op, Personality, edit};

use super::context::Context;
use super::phis;
use super::surgery::{self, Forms};
use crate::faults::PassFault;

/// Each round exposes less work than the last; the bound keeps the time linear.
const MAX_ROUNDS: usize = 8;

pub(crate) fn run(function: &mut Function, context: &Context) -> bool {
    let mut changed = drop_idle_unwind_edges(function, context);
    for _ in 0..MAX_ROUNDS {
        let mut progress = fold_branches(function);
        let mut cfg = Cfg::new(function);
        progress |= edit::remove_unreachable_with(function, &mut cfg);
        progress |= phis::fold_trivial(function);
        if join_lines(function, &cfg, context) {
            (progress, cfg) = (true, Cfg::new(function));
        }
        progress |= bypass_empty_blocks(function, &cfg, context);
        if !progress {
            break;
        }
        changed = true;
    }
    changed
}

/// Turns the invokes that cannot unwind into calls.
pub(crate) fn drop_idle_unwind_edges(function: &mut Function, context: &Context) -> bool {
    if context.catches_faults(function) && !context.has(PassFault::NounwindInvokeUnderSeh) {
        return false;
    }
    let mut changed = false;
    surgery::for_each_block(function, |function, block| {
        if matches!(function.ending(block), Op::Invoke { call, .. }
            if context.is_nounwind(call) && context.builtin_of(call) != Some(Builtin::OtherIntrinsic))
        {
            edit::invoke_to_call(function, block);
            changed = true;
        }
    });
    changed
}

fn fold_branches(function: &mut Function) -> bool {
    let mut changed = false;
    surgery::for_each_block(function, |function, block| {
        if let Some(to) = only_target(function.ending(block)) {
            edit::replace_terminator(function, block, Op::Br(to));
            changed = true;
        }
    });
    changed
}

fn only_target(op: &Op) -> Option<BlockId> {
    let (Op::CondBr { condition: tested, .. } | Op::Switch { value: tested, .. }) = op else {
        return None;
    };
    let edges = op.edges();
    let common = edges.iter().all(|edge| edge.0 == edges[0].0).then_some(edges[0].0);
    common.or_else(|| surgery::branch_target(op, tested))
}

/// Appends to each block the blocks that only it branches to.
fn join_lines(function: &mut Function, cfg: &Cfg, context: &Context) -> bool {
    let mut is_gone = SecondaryMap::<BlockId, bool>::new();
    for &block in cfg.reverse_postorder() {
        while let &Op::Br(next) = function.ending(block) {
            let is_line = next != block && cfg.preds(next).len() == 1;
            if !is_line || !function.phis(next).is_empty() {
                break;
            }
            if !unwind_alike(function, block, next, context) {
                break;
            }
            edit::merge_blocks(function, block, next);
            is_gone[next] = true;
        }
    }
    remove_blocks(function, &is_gone)
}

/// Whether an exception cannot tell which of the two blocks it came from.
fn unwind_alike(function: &Function, a: BlockId, b: BlockId, context: &Context) -> bool {
    let agree = |&phi: &_| function.incoming(phi, a) == function.incoming(phi, b);
    match (function[a].unwinds_to, function[b].unwinds_to) {
        (None, None) => true,
        (Some(to), Some(other)) if to == other => {
            function.phis(to).iter().all(agree) || context.has(PassFault::MergedUnwindPhi)
        }
        _ => context.has(PassFault::MergedUnwindsToBlock),
    }
}

/// Lets the predecessors of a block that only branches go straight to its target.
fn bypass_empty_blocks(function: &mut Function, cfg: &Cfg, context: &Context) -> bool {
    let mut is_gone = SecondaryMap::<BlockId, bool>::new();
    // A block that gained edges waits for the next round, as `cfg` does not know of them.
    let mut has_new_edges = SecondaryMap::<BlockId, bool>::new();
    for &block in cfg.reverse_postorder().iter().skip(1).rev() {
        let &Op::Br(to) = function.ending(block) else { continue };
        let edges = cfg.in_edges(block);
        let is_plain = |edge: &(BlockId, EdgeKind)| edge.1 == EdgeKind::Normal && !is_gone[edge.0];
        let is_empty = function[block].insts.len() == 1 && to != block;
        if !is_empty || has_new_edges[block] || !edges.iter().all(is_plain) {
            continue;
        }
        let clashes = |pred| {
            function.phis(to).iter().any(|&phi| {
                let direct = function.incoming(phi, pred);
                direct.is_some() && direct != function.incoming(phi, block)
            })
        };
        if cfg.preds(block).any(clashes) && !context.has(PassFault::ForwardedIntoPhi) {
            continue;
        }
        for pred in cfg.preds(block) {
            edit::retarget(function, pred, block, to);
            edit::add_phi_entries(function, to, pred, block);
        }
        for (old, _) in function.out_edges(block) {
            edit::remove_phi_entries(function, old, block);
        }
        (is_gone[block], has_new_edges[to]) = (true, true);
    }
    remove_blocks(function, &is_gone)
}

fn remove_blocks(function: &mut Function, is_gone: &SecondaryMap<BlockId, bool>) -> bool {
    let before = function.layout.len();
    function.layout.retain(|&block| !is_gone[block]);
    function.layout.len() != before
}

/// Drops the personality of each function that has no pad left.
pub(super) fn drop_personalities(module: &mut Module, context: &Context) -> bool {
    let is_seh =
        |function: &Function| context.personality(function).is_some_and(Personality::is_seh);
    let mut seh_users = module.functions.values().filter(|function| is_seh(function)).count();
    let mut changed = false;
    for function in module.functions.values_mut() {
        let is_droppable = context.personality(function).is_some_and(|it| it.traits().droppable);
        // On x86 the personality decides how a filter finds its parent's frame, and `resume` needs one.
        let needs_one = |op: &Op| context.names_frame(op) || matches!(op, Op::Resume(_));
        if !is_droppable
            || Forms::of(function).has_pads()
            || function.insts().any(|(_, value)| needs_one(&function[value].op))
        {
            continue;
        }
        // The last SEH personality decides what the module's `unwinds to` blocks catch.
        if is_seh(function) {
            if seh_users == 1 {
                continue;
            }
            seh_users -= 1;
        }
        function.personality = None;
        changed = true;
    }
    changed
}
