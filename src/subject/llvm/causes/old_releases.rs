//! The faults of `llc` that later releases have lost. There, a like failure is not given their name.

use ehfuzz_ir::edit::Builder;
use ehfuzz_ir::{BlockId, Function, Op, Operand, Target, ValueId};

use super::back_end::ops;
use super::{Cause, Suspect, scopes};
use crate::failure::Kind;

/// Each with the first tested release that is free of it.
const CAUSES: &[(u32, Cause)] = &[
    (22, wrong_code("a catch frees the dynamic allocas of its frame", stale_saved_esp)),
    (22, wrong_code("an instruction moves above a landingpad's label", moves_above_label)),
    (22, wrong_code("an __except block starts inside its own scope", scopes::covers_handler)),
    (
        22,
        wrong_code(
            "a scope starts at the return address of a call outside it",
            scopes::starts_at_return_address,
        ),
    ),
    (19, wrong_code("a funclet's reload is hoisted out of a loop", hoists_reload)),
];

const fn wrong_code(class: &'static str, remedy: fn(&mut Suspect) -> bool) -> Cause {
    Cause { kind: Kind::Mismatch, class, remedy }
}

/// Those that LLVM `major` may have.
pub(super) fn causes(major: u32) -> impl Iterator<Item = &'static Cause> {
    CAUSES.iter().filter(move |(gone, _)| major < *gone).map(|(_, cause)| cause)
}

fn catches(function: &Function) -> bool {
    ops(function).any(|op| matches!(op, Op::CatchPad { .. }))
}

/// The `esp` that an x86 frame goes on with after a catch is stored only in its prologue.
fn stale_saved_esp(suspect: &mut Suspect) -> bool {
    if !suspect.ran() || suspect.target != Target::X86Msvc {
        return false;
    }
    let catchers = suspect.module.definitions().filter(|(_, function)| catches(function));
    let catchers: Vec<_> = catchers.map(|(id, _)| id).collect();
    catchers.into_iter().fold(false, |changed, id| suspect.make_static(id) | changed)
}

fn hoists_reload(suspect: &mut Suspect) -> bool {
    suspect.ran()
        && suspect.module.functions.values().any(catches)
        && suspect.add_flag("-disable-postra-machine-licm")
}

/// Arithmetic moves up to just after its last operand, which for a phi is before the label.
fn moves_above_label(suspect: &mut Suspect) -> bool {
    suspect.ran() && suspect.target == Target::X64Gnu && suspect.change_each(reload_pad_phis)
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
