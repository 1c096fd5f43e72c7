//! Moves on pads, handlers and unwind edges.

use ehfuzz_ir::abi::CATCH_ALL;
use ehfuzz_ir::{
    BlockId, Cfg, FuncId, Funclets, Function, Op, Operand, Type, UnwindDest, ValueId, edit,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Edit, MoveContext, control, within};

pub(super) fn drop_unwind_edge(id: FuncId, block: BlockId) -> Edit {
    within(id, move |function| edit::unwind_to_caller(function, block))
}

/// Turns an invoke into a call, and lets a pad or an `unwinds to` block unwind to the caller.
pub(super) fn drop_unwind_edges(context: &MoveContext) -> Vec<Edit> {
    use ehfuzz_ir::EdgeKind::{BlockUnwind, Unwind};
    let unwinds = |it: &(_, &Function, _)| {
        it.1.out_edges(it.2).iter().any(|edge| matches!(edge.1, Unwind | BlockUnwind))
    };
    context.blocks().filter(unwinds).map(|(id, _, block)| drop_unwind_edge(id, block)).collect()
}

/// Removes a whole pad: what unwound to it unwinds to where it did.
pub(super) fn bypass(context: &MoveContext) -> Vec<Edit> {
    let is_target = |it: &(_, &Function, _)| {
        it.1.pad(it.2).is_some_and(|pad| !matches!(it.1[pad].op, Op::CatchPad { .. }))
    };
    let edit = |(id, _, block)| within(id, move |function| bypass_pad(function, block, |_| true));
    context.blocks().filter(is_target).map(edit).collect()
}

fn bypass_pad(function: &mut Function, block: BlockId, is_chosen: impl Fn(&Op) -> bool) {
    let cfg = Cfg::new(function);
    let dest = function.pad(block).and_then(|pad| Funclets::new(function, &cfg).unwind_dest(pad));
    for pred in cfg.preds(block) {
        match dest {
            _ if !is_chosen(function.ending(pred)) => {}
            Some(UnwindDest::Block(to)) => {
                edit::retarget(function, pred, block, to);
                edit::add_phi_entries(function, to, pred, block);
                edit::remove_phi_entries(function, block, pred);
            }
            _ => edit::unwind_to_caller(function, pred),
        }
    }
}

/// Takes `handler` from the catchswitch of `block`; with its last handler the catchswitch goes too.
pub(super) fn drop_handler(id: FuncId, block: BlockId, handler: BlockId) -> Edit {
    within(id, move |function| {
        let Some(last) = function.terminator(block) else { return };
        match &mut function[last].op {
            Op::CatchSwitch { handlers, .. } if handlers.len() > 1 => {
                handlers.retain(|&other| other != handler);
            }
            _ => bypass_pad(function, block, |_| true),
        }
    })
}

/// Drops one of several handlers of a catchswitch, or a clause from all landingpads of a function.
pub(super) fn drop_handlers(context: &MoveContext) -> Vec<Edit> {
    let mut edits = Vec::new();
    let (mut listed, mut seen) = (Vec::new(), FxHashSet::default());
    for (id, function, block) in context.blocks() {
        match function.pad(block).map(|pad| &function[pad].op) {
            Some(Op::CatchSwitch { handlers, .. }) if handlers.len() > 1 => {
                edits.extend(handlers.iter().map(|&handler| drop_handler(id, block, handler)));
            }
            Some(Op::LandingPad { clauses, .. }) => {
                let new = clauses.iter().filter(|&clause| seen.insert((id, clause)));
                listed.extend(new.map(|clause| (id, clause.clone())));
            }
            _ => {}
        }
    }
    edits.extend(listed.into_iter().map(|(id, clause)| {
        within(id, move |function| {
            for inst in function.values.values_mut() {
                if let Op::LandingPad { cleanup, clauses } = &mut inst.op {
                    clauses.retain(|other| *other != clause);
                    *cleanup |= clauses.is_empty();
                }
            }
        })
    }));
    edits
}

/// Makes a typed C++ catch take everything.
pub(super) fn catch_all(context: &MoveContext) -> Vec<Edit> {
    let all = || vec![Operand::Null, Operand::i32(CATCH_ALL), Operand::Null];
    let is_typed = |it: &(_, &Function, ValueId)| match &it.1[it.2].op {
        Op::CatchPad { args, .. } => args.len() == all().len() && *args != all(),
        _ => false,
    };
    let edit = |(id, _, pad): (_, _, ValueId)| {
        within(id, move |function| {
            if let Op::CatchPad { args, .. } = &mut function[pad].op {
                *args = all();
            }
        })
    };
    context.insts().filter(is_typed).map(edit).collect()
}

/// Turns a handler into ordinary code, which its invokes jump to. What nested in it moves one level out.
pub(super) fn flatten(context: &MoveContext) -> Vec<Edit> {
    let home = |(id, function, block): (_, &Function, _)| Some(((id, function.pad(block)?), block));
    let homes: FxHashMap<_, _> = context.blocks().filter_map(home).collect();
    let mut edits: Vec<Edit> = Vec::new();
    for (id, function, block) in context.blocks() {
        if let Some(to) = function[block].unwinds_to {
            edits.push(within(id, move |function| {
                edit::replace_terminator(function, block, Op::Br(to));
                function[block].unwinds_to = None;
            }));
        }
        let Some(pad) = function.pad(block) else { continue };
        let (target, parent) = match function[pad].op {
            Op::CatchPad { switch, .. } => {
                let Some(&target) = homes.get(&(id, switch)) else { continue };
                (target, function[switch].op.pad_use())
            }
            Op::CleanupPad { parent, .. } => (block, parent),
            Op::LandingPad { .. } => (block, None),
            _ => continue,
        };
        let outside = match function[pad].ty {
            Type::Token => parent.map_or(Operand::NoToken, Operand::Value),
            ref pair => Operand::zero(pair),
        };
        edits.push(Box::new(move |draft| {
            let function = &mut draft.module.functions[id];
            bypass_pad(function, target, |op| !matches!(op, Op::Invoke { .. }));
            for pred in function.layout.clone() {
                let new = match *function.ending(pred) {
                    Op::Invoke { unwind, .. } if unwind == target => {
                        edit::invoke_to_call(function, pred);
                        Op::Br(block)
                    }
                    Op::CatchRet { pad: left, to } if left == pad => Op::Br(to),
                    Op::CleanupRet { pad: left, .. } if left == pad && parent.is_none() => {
                        control::return_zero(function)
                    }
                    Op::CleanupRet { pad: left, .. } if left == pad => Op::Unreachable,
                    _ => continue,
                };
                edit::replace_terminator(function, pred, new);
            }
            draft.replace(id, pad, outside.clone());
        }));
    }
    edits
}
