//! Moves on branches and blocks.

use ehfuzz_ir::{BlockId, Cfg, Edge, FuncId, Funclet, Funclets, Function, Op, Operand, Type, edit};

use super::{Edit, Scene, functions, pads, within};

/// Cuts each edge from a block that the failing run entered to one that it did not.
pub(super) fn cut_cold(scene: &Scene) -> Vec<Edit> {
    if scene.entered.is_empty() {
        return Vec::new();
    }
    let mut edits = Vec::new();
    for (id, function, block) in scene.blocks() {
        let is_hot = |block| scene.entered.contains(&(id, block));
        if !is_hot(block) {
            edits.extend(
                (block == function.entry()).then(|| functions::stub_body(id, function)).flatten(),
            );
            continue;
        }
        // A search may pass a pad without entering it, on its way to one that does run.
        let leads_to_hot = |pad| pads::chain(function, pad).any(is_hot);
        if function[block].unwinds_to.is_some_and(|to| !is_hot(to)) {
            edits.push(pads::drop_unwind_edge(id, block));
        }
        match *function.ending(block) {
            ref op @ (Op::CondBr { .. } | Op::Switch { .. }) => {
                let mut hot = op.edges().into_iter().map(|edge| edge.0).filter(|&to| is_hot(to));
                let only = hot.next().filter(|&first| hot.all(|other| other == first));
                edits.extend(only.map(|to| jump(id, block, to)));
            }
            Op::Invoke { unwind, .. } if !leads_to_hot(unwind) => {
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

fn jump(id: FuncId, block: BlockId, to: BlockId) -> Edit {
    within(id, move |function| edit::replace_terminator(function, block, Op::Br(to)))
}

/// Makes an invoke that never returned return to a block that just leaves.
fn strand(id: FuncId, block: BlockId) -> Edit {
    within(id, move |function| {
        let Op::Invoke { ref call, .. } = *function.ending(block) else { return };
        // Other runs than the failing one do return here, and are better defined than not.
        let op = exit_of(function, call.funclet).unwrap_or(Op::Unreachable);
        if let Some(end) = edit::split_edge(function, block, 0) {
            edit::replace_terminator(function, end, op);
        }
    })
}

fn take(scene: &Scene, pick: fn(&[Edge]) -> Option<&Edge>) -> Vec<Edit> {
    let branches = scene.blocks().filter_map(|(id, function, block)| {
        let op @ (Op::CondBr { .. } | Op::Switch { .. }) = function.ending(block) else {
            return None;
        };
        Some(jump(id, block, pick(&op.edges())?.0))
    });
    branches.collect()
}

/// Makes a branch take its true edge, and a switch its default.
pub(super) fn take_first(scene: &Scene) -> Vec<Edit> {
    take(scene, <[_]>::first)
}

/// Makes a branch take its false edge and a switch its last case, or takes a case from a switch.
pub(super) fn take_last(scene: &Scene) -> Vec<Edit> {
    let mut edits = take(scene, <[_]>::last);
    for (id, function, block) in scene.blocks() {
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

/// A terminator that leaves `funclet` as its own code does.
fn exit_of(function: &Function, funclet: Funclet) -> Option<Op> {
    let Some(own) = funclet else { return Some(return_zero(function)) };
    let endings = function.layout.iter().map(|&block| function.ending(block));
    let leaves = |op: &&Op| matches!(op, Op::CatchRet { pad, .. } | Op::CleanupRet { pad, .. } if *pad == own);
    endings.into_iter().find(leaves).cloned()
}

pub(super) fn return_zero(function: &Function) -> Op {
    let ty = &function.signature.ret;
    Op::Ret((*ty != Type::Void).then(|| Operand::zero(ty)))
}

/// Replaces the code of a block by the way out of its funclet.
pub(super) fn exit_early(scene: &Scene) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (id, function) in scene.module.definitions() {
        let cfg = Cfg::new(function);
        let funclets = Funclets::new(function, &cfg);
        for &block in cfg.reverse_postorder().iter().skip(1) {
            let exit = funclets.sole_owner(block).and_then(|owner| exit_of(function, owner));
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
pub(super) fn join_blocks(scene: &Scene) -> Vec<Edit> {
    let is_jump = |it: &(_, &Function, _)| matches!(it.1.ending(it.2), Op::Br(_));
    let jumps = scene.blocks().filter(is_jump);
    jumps.map(|(id, _, block)| join(id, block)).collect()
}

fn join(id: FuncId, block: BlockId) -> Edit {
    Box::new(move |draft| {
        let function = &mut draft.module.functions[id];
        let cfg = Cfg::new(function);
        let Op::Br(next) = *function.ending(block) else { return };
        let mut folded = Vec::new();
        let gone = if next == block || !cfg.contains(block) {
            return;
        } else if cfg.preds(next).len() == 1 {
            let input = |&phi: &_| Some((phi, function.incoming(phi, block)?.clone()));
            folded.extend(function.phis(next).iter().filter_map(input));
            function[block].unwinds_to = function[block].unwinds_to.or(function[next].unwinds_to);
            edit::merge_blocks(function, block, next);
            next
        } else if function[block].insts.len() == 1 && block != function.entry() {
            for pred in cfg.preds(block) {
                edit::retarget(function, pred, block, next);
                edit::add_phi_entries(function, next, pred, block);
            }
            edit::remove_phi_entries(function, next, block);
            block
        } else {
            return;
        };
        function.layout.retain(|&other| other != gone);
        folded.into_iter().for_each(|(phi, input)| draft.replace(id, phi, input));
    })
}
