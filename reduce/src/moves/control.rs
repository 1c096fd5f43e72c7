//! Moves on branches and blocks.

use std::collections::hash_map::Entry;

use ehfuzz_ir::{BlockId, Cfg, Edge, FuncId, Funclets, Function, Op, Operand, Type, ValueId, edit};
use rustc_hash::FxHashMap;

use super::{Edit, MoveContext, functions, pads, within};

/// Cuts each edge from a block that the failing run entered to one that it did not.
pub(super) fn cut_cold(context: &MoveContext) -> Vec<Edit> {
    if context.entered.is_empty() {
        return Vec::new();
    }
    let (mut edits, mut searched) = (Vec::new(), FxHashMap::default());
    for (id, function, block) in context.blocks() {
        let is_hot = |block| context.entered.contains(&(id, block));
        if !is_hot(block) {
            edits.extend(
                (block == function.entry()).then(|| functions::stub_body(id, function)).flatten(),
            );
            continue;
        }
        let known = searched.entry(id).or_default();
        if function[block].unwinds_to.is_some_and(|to| !is_hot(to)) {
            edits.push(pads::drop_unwind_edge(id, block));
        }
        match *function.ending(block) {
            ref op @ (Op::CondBr { .. } | Op::Switch { .. }) => {
                let mut hot = op.edges().into_iter().map(|edge| edge.0).filter(|&to| is_hot(to));
                let only = hot.next().filter(|&first| hot.all(|other| other == first));
                edits.extend(only.map(|to| jump(id, block, to)));
            }
            Op::Invoke { unwind, .. } if !leads_to_hot(function, unwind, is_hot, known) => {
                edits.push(pads::drop_unwind_edge(id, block));
            }
            Op::Invoke { normal, .. } if !is_hot(normal) => edits.push(strand(id, block)),
            Op::CatchSwitch { ref handlers, .. } => {
                let cold = handlers.iter().filter(|&&handler| !is_hot(handler));
                edits.extend(cold.map(|&handler| pads::drop_handler(id, block, handler)));
            }
            _ => {}
        }
    }
    edits
}

/// Whether an exception that arrives at `pad` can first enter a hot block: a search may pass a
/// catchswitch without entering it, on its way to a pad that does run. `known` holds earlier answers.
fn leads_to_hot(
    function: &Function,
    pad: BlockId,
    is_hot: impl Fn(BlockId) -> bool,
    known: &mut FxHashMap<BlockId, bool>,
) -> bool {
    let (mut passed, mut next) = (Vec::new(), Some(pad));
    let answer = loop {
        let Some(block) = next else { break false };
        // The early answer ends the walk in a broken function whose pads unwind in a circle.
        match known.entry(block) {
            Entry::Occupied(answer) => break *answer.get(),
            Entry::Vacant(answer) => answer.insert(false),
        };
        passed.push(block);
        let Op::CatchSwitch { handlers, unwind, .. } = function.ending(block) else {
            break is_hot(block);
        };
        if is_hot(block) || handlers.iter().any(|&handler| is_hot(handler)) {
            break true;
        }
        next = *unwind;
    };
    known.extend(passed.into_iter().map(|block| (block, answer)));
    answer
}

fn jump(id: FuncId, block: BlockId, to: BlockId) -> Edit {
    within(id, move |function| edit::replace_terminator(function, block, Op::Br(to)))
}

/// Makes an invoke that never returned return to a block that just leaves.
fn strand(id: FuncId, block: BlockId) -> Edit {
    within(id, move |function| {
        let Op::Invoke { ref call, .. } = *function.ending(block) else { return };
        // Other runs than the failing one do return here, and are better defined than not.
        let op = match call.funclet {
            Some(pad) => {
                exits(function).find(|it| it.0 == pad).map_or(Op::Unreachable, |it| it.1.clone())
            }
            None => return_zero(function),
        };
        if let Some(end) = edit::split_edge(function, block, 0) {
            edit::replace_terminator(function, end, op);
        }
    })
}

fn take(context: &MoveContext, pick: fn(&[Edge]) -> Option<&Edge>) -> Vec<Edit> {
    let branches = context.blocks().filter_map(|(id, function, block)| {
        let op @ (Op::CondBr { .. } | Op::Switch { .. }) = function.ending(block) else {
            return None;
        };
        Some(jump(id, block, pick(&op.edges())?.0))
    });
    branches.collect()
}

/// Makes a branch take its true edge, and a switch its default.
pub(super) fn take_first(context: &MoveContext) -> Vec<Edit> {
    take(context, <[_]>::first)
}

/// Makes a branch take its false edge and a switch its last case, or takes a case from a switch.
pub(super) fn take_last(context: &MoveContext) -> Vec<Edit> {
    let mut edits = take(context, <[_]>::last);
    for (id, function, block) in context.blocks() {
        let Op::Switch { cases, .. } = function.ending(block) else { continue };
        edits.extend(cases.iter().cloned().map(|case| {
            within(id, move |function| {
                let mut op = function.ending(block).clone();
                if let Op::Switch { cases, .. } = &mut op {
                    cases.retain(|other| *other != case);
                    edit::replace_terminator(function, block, op);
                }
            })
        }));
    }
    edits
}

/// Each terminator that leaves a funclet, with the funclet's pad.
fn exits(function: &Function) -> impl DoubleEndedIterator<Item = (ValueId, &Op)> {
    function.layout.iter().filter_map(|&block| match function.ending(block) {
        op @ (Op::CatchRet { pad, .. } | Op::CleanupRet { pad, .. }) => Some((*pad, op)),
        _ => None,
    })
}

pub(super) fn return_zero(function: &Function) -> Op {
    let ty = &function.signature.ret;
    Op::Ret((*ty != Type::Void).then(|| Operand::zero(ty)))
}

/// Replaces the code of a block by the way out of its funclet.
pub(super) fn exit_early(context: &MoveContext) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (id, function) in context.module.definitions() {
        let cfg = Cfg::new(function);
        let funclets = Funclets::new(function, &cfg);
        let first_exits: FxHashMap<_, _> = exits(function).rev().collect();
        for &block in cfg.reverse_postorder().iter().skip(1) {
            let exit = funclets.sole_owner(block).and_then(|owner| match owner {
                Some(pad) => first_exits.get(&pad).copied().cloned(),
                None => Some(return_zero(function)),
            });
            let kept = function.first_free_position(block);
            let is_bare = function[block].insts.len() <= kept + 1;
            let ending = function.ending(block);
            let is_done = is_bare && (ending.edges().is_empty() || Some(ending) == exit.as_ref());
            let Some(exit) = exit.filter(|_| !is_done && !ending.is_pad()) else { continue };
            edits.push(within(id, move |function| {
                edit::replace_terminator(function, block, exit.clone());
                let insts = &mut function[block].insts;
                insts.drain(kept..insts.len() - 1);
            }));
        }
    }
    edits
}

/// Removes a branch: the next block moves up, or the block itself is bypassed if it is empty.
pub(super) fn join_blocks(context: &MoveContext) -> Vec<Edit> {
    let is_jump = |it: &(_, &Function, _)| matches!(it.1.ending(it.2), Op::Br(_));
    let jumps = context.blocks().filter(is_jump);
    let join = |(id, _, block)| -> Edit { Box::new(move |draft| draft.remove_jump(id, block)) };
    jumps.map(join).collect()
}
