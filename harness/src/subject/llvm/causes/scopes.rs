//! The faults by which a scope of `__C_specific_handler` covers code outside its `__try`.

use ehfuzz_ir::edit::Builder;
use ehfuzz_ir::{AttrFlags, BlockId, FuncId, Function, Op, Operand, Personality, Type};

use super::back_end::ops;
use super::{FailingInput, Remedy};

pub(super) const REMEDIES: &[Remedy] =
    &[Remedy { fault: "scope-covers-nounwind-call", apply: covers_nounwind_call }];

/// The functions that have a scope table, if an exception's taking the wrong way fits the symptom.
fn with_scopes(failing: &FailingInput) -> Vec<FuncId> {
    let module = &failing.module;
    let fits = failing.ran_wrongly();
    let has_scopes = |it: &Function| module.personality_of(it) == Some(Personality::TableSeh);
    module.definitions().filter(|(_, it)| fits && has_scopes(it)).map(|(id, _)| id).collect()
}

fn covers_nounwind_call(failing: &mut FailingInput) -> bool {
    let parents = with_scopes(failing);
    let functions = &mut failing.module.functions;
    let callee = |op: &Op| op.call().filter(|_| !op.is_terminator())?.direct();
    let may_raise = |&id: &FuncId| {
        !functions[id].is_declaration() && functions[id].attrs.has(AttrFlags::NOUNWIND)
    };
    let callees = parents.iter().flat_map(|&id| ops(&functions[id])).filter_map(callee);
    let callees: Vec<_> = callees.filter(may_raise).collect();
    callees.iter().for_each(|&id| functions[id].attrs.flags -= AttrFlags::NOUNWIND);
    !callees.is_empty()
}

/// A scope ends one byte after its last call. If that never returns, the handler may be that byte.
pub(super) fn covers_handler(failing: &mut FailingInput) -> bool {
    let functions = &failing.module.functions;
    let has_trigger = |id: FuncId| {
        let function = &functions[id];
        let never_returns = |op: &Op| {
            let Op::Invoke { call, normal, .. } = op else { return false };
            matches!(function.ending(*normal), Op::Unreachable)
                || call.direct().is_some_and(|it| functions[it].attrs.has(AttrFlags::NORETURN))
        };
        ops(function).any(never_returns)
            && ops(function).any(|op| matches!(op, Op::CleanupPad { .. }))
    };
    with_scopes(failing).into_iter().any(has_trigger)
}

/// Puts a store after each call that may stand right before an invoke.
pub(super) fn starts_at_return_address(failing: &mut FailingInput) -> bool {
    let mut changed = false;
    for id in with_scopes(failing) {
        let function = &mut failing.module.functions[id];
        let blocks = function.layout.iter().copied().filter(|&it| ends_with_call(function, it));
        for block in blocks.collect::<Vec<_>>() {
            let ptr = Builder::at(function, function.entry(), 0).alloca(Type::I32);
            let store = Op::Store { value: Operand::i32(0), ptr, volatile: true, align: 0 };
            function.insert(block, function[block].insts.len() - 1, store, Type::Void);
            changed = true;
        }
    }
    changed
}

/// Whether the last instruction that is sure to become code is a call, and the function goes on.
fn ends_with_call(function: &Function, block: BlockId) -> bool {
    let earlier = function[block].insts.iter().rev().skip(1).map(|&value| &function[value].op);
    let mut effects =
        earlier.filter(|op| matches!(op, Op::Call(_) | Op::Store { volatile: true, .. }));
    matches!(function.ending(block), Op::Invoke { .. } | Op::Br(_))
        && matches!(effects.next(), Some(Op::Call(_)))
}
