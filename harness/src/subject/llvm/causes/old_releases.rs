//! The faults of `llc` that later releases have lost. There, a like failure is not given their name.

use ehfuzz_ir::edit::Builder;
use ehfuzz_ir::{BlockId, Function, Op, Operand, ValueId};

use super::back_end::ops;
use super::{FailingInput, Remedy, scopes};

pub(super) const REMEDIES: &[Remedy] = &[
    Remedy { fault: "catch-frees-dynamic-alloca", apply: stale_saved_esp },
    Remedy { fault: "arithmetic-above-landingpad", apply: moves_above_label },
    Remedy { fault: "scope-covers-its-handler", apply: scopes::covers_handler },
    Remedy { fault: "scope-starts-at-return-address", apply: scopes::starts_at_return_address },
    Remedy { fault: "reload-hoisted-from-funclet", apply: hoists_reload },
    // Every release has this one. It comes last, since the same flag avoids the one above.
    Remedy { fault: "constant-hoisted-from-catch-loop", apply: hoists_reload },
];

fn catches(function: &Function) -> bool {
    ops(function).any(|op| matches!(op, Op::CatchPad { .. }))
}

/// The `esp` that an x86 frame goes on with after a catch is stored only in its prologue.
fn stale_saved_esp(failing: &mut FailingInput) -> bool {
    if !failing.ran() {
        return false;
    }
    let catchers = failing.functions_where(catches);
    catchers.into_iter().fold(false, |changed, id| failing.make_static(id) | changed)
}

fn hoists_reload(failing: &mut FailingInput) -> bool {
    failing.ran() && failing.module.functions.values().any(catches)
}

/// Arithmetic moves up to just after its last operand, which for a phi is before the label.
fn moves_above_label(failing: &mut FailingInput) -> bool {
    failing.ran() && failing.change_each(reload_pad_phis)
}

/// Makes arithmetic read each landingpad's phi from memory, after the pad.
fn reload_pad_phis(function: &mut Function) -> bool {
    let pads = function.layout.iter().filter(|&&block| function.pad(block).is_some());
    let phis_of = |&block: &BlockId| function.phis(block).iter().map(move |&phi| (block, phi));
    let mut changed = false;
    for (block, phi) in pads.flat_map(phis_of).collect::<Vec<_>>() {
        let users = function.insts().map(|(_, value)| value);
        let users: Vec<_> = users.filter(|&user| computes_from(&function[user].op, phi)).collect();
        if users.is_empty() {
            continue;
        }
        let ty = function[phi].ty.clone();
        let ptr = Builder::at(function, function.entry(), 0).alloca(ty.clone());
        let mut at = Builder::at(function, block, function.first_free_position(block));
        at.push_void(Op::Store { value: phi.into(), ptr: ptr.clone(), volatile: true, align: 0 });
        let copy = at.push(Op::Load { ptr, volatile: true, align: 0 }, ty);
        for user in users {
            function[user].op.for_each_operand_mut(|operand| {
                if operand.as_value() == Some(phi) {
                    *operand = Operand::from(copy);
                }
            });
        }
        changed = true;
    }
    changed
}

fn computes_from(op: &Op, phi: ValueId) -> bool {
    let mut uses = false;
    op.for_each_use(|used| uses |= used == phi);
    uses && matches!(op, Op::Binary { .. } | Op::Cast { .. } | Op::Gep { .. })
}
