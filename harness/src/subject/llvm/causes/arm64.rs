//! The faults of `llc` that only its ARM64 back end has.

use ehfuzz_emu::Check;
use ehfuzz_ir::edit::Builder;
use ehfuzz_ir::{AttrFlags, Builtin, Call, Function, Module, Op, Type, ValueId};

use super::back_end::{FAST_ALLOCATOR_FLAG, calls, ops};
use super::{FailingInput, Remedy, token_pads};
use crate::subject::llvm::flags::{GLOBAL_ISEL, OUTLINER, UNOPTIMISED};

const SPLIT: &str = "-split-machine-functions";
const SIGN_ALL: &str = r#""sign-return-address"="all""#;
const SIGN_NON_LEAF: &str = r#""sign-return-address"="non-leaf""#;
const FIRST_KEY: &str = r#""sign-return-address-key"="a_key""#;
const SECOND_KEY: &str = r#""sign-return-address-key"="b_key""#;

pub(super) const REMEDIES: &[Remedy] = &[
    Remedy { fault: "arm64-signed-with-first-key", apply: use_second_key },
    Remedy { fault: "arm64-catch-object-in-realigned-frame", apply: realigned_with_catch_object },
    Remedy { fault: "arm64-local-among-saved-registers", apply: realigned_with_catch_object },
    Remedy {
        fault: "arm64-variadic-in-realigned-frame",
        apply: |failing| stop_realignment(failing, |_, it| it.signature.variadic),
    },
    Remedy { fault: "arm64-filter-in-realigned-frame", apply: realigned_with_escaped_local },
    Remedy {
        fault: "arm64-continuation-set-early",
        apply: |failing| failing.ran() && failing.change_each(pad_catch_returns),
    },
    Remedy {
        fault: "arm64-token-landingpad-lost",
        apply: |failing| uses_global_isel(failing) && failing.change_each(token_pads::retype),
    },
    Remedy {
        fault: "arm64-reload-into-landingpad",
        apply: |failing| {
            let is_fast = failing.has_flag(UNOPTIMISED) || failing.has_flag(FAST_ALLOCATOR_FLAG);
            failing.ran() && is_fast && failing.change_each(use_pads)
        },
    },
    Remedy {
        fault: "arm64-cold-part-without-cfi",
        apply: |failing| in_cold_part(failing) && failing.drop_flag(SPLIT),
    },
    Remedy {
        fault: "arm64-cold-part-loses-key",
        apply: |failing| {
            in_cold_part(failing) && failing.change_each(|it| drop_attribute(it, SECOND_KEY))
        },
    },
    Remedy { fault: "arm64-signed-before-shrink-wrap", apply: signs_at_entry },
    Remedy { fault: "arm64-signed-address-in-dead-slot", apply: authenticates_late },
    Remedy {
        fault: "arm64-minsize-tables",
        apply: |failing| {
            failing.symptom.needs_audit && failing.change_each(|it| drop_attribute(it, "minsize"))
        },
    },
    Remedy {
        fault: "arm64-outlined-without-cfi",
        apply: |failing| failing.symptom.needs_audit && failing.has_flag(OUTLINER),
    },
    Remedy {
        fault: "arm64-save-sunk-below-cfi",
        apply: |failing| {
            failing.symptom.needs_audit
                && matches!(check(failing), Some(Check::WrongUnwind { register, .. }) if register != "sp")
        },
    },
    Remedy {
        fault: "arm64-copy-above-landingpad",
        apply: |failing| {
            failing.ran_wrongly_without_audit()
                && uses_global_isel(failing)
                && failing.module.definitions().any(|it| has_pad_and_extended_load(it.1))
        },
    },
    Remedy { fault: "arm64-block-before-prologue", apply: loses_frame_at_call },
];

fn has_pad_and_extended_load(function: &Function) -> bool {
    let is_load = |value: ValueId| matches!(function[value].op, Op::Load { .. });
    let extends_load =
        |op: &Op| matches!(op, Op::Cast { value, .. } if value.as_value().is_some_and(is_load));
    ops(function).any(extends_load) && ops(function).any(|op| matches!(op, Op::LandingPad { .. }))
}

/// CFI follows the order of the blocks. What mends that runs only with `uwtable`, and expects the
/// prologue to come first.
fn loses_frame_at_call(failing: &mut FailingInput) -> bool {
    let Some((Check::WrongUnwind { register: "sp", .. }, id, _)) = failing.violation() else {
        return false;
    };
    !failing.module.functions[id].attrs.has(AttrFlags::UWTABLE)
        || failing.has_flag("-disable-block-placement")
}

/// Stops the realignment of those functions that have one and pass the test.
fn stop_realignment(failing: &mut FailingInput, test: fn(&Module, &Function) -> bool) -> bool {
    let found = failing.functions_where(|it| failing.realigns(it) && test(&failing.module, it));
    failing.ran() && failing.forbid_realignment(&found)
}

fn realigned_with_catch_object(failing: &mut FailingInput) -> bool {
    stop_realignment(failing, |_, function| ops(function).filter_map(Op::catch_object).count() > 0)
}

fn realigned_with_escaped_local(failing: &mut FailingInput) -> bool {
    stop_realignment(failing, |module, function| calls(module, function, Builtin::LocalEscape))
}

/// The fault needs a block with one instruction before its epilog. Empty assembly counts as another.
fn pad_catch_returns(function: &mut Function) -> bool {
    let mut changed = false;
    for block in function.layout.clone() {
        let &Op::CatchRet { pad, .. } = function.ending(block) else { continue };
        let mut call = Call { funclet: Some(pad), ..Call::clobbering(&[]) };
        // Or `llc` would hoist it out of two such blocks.
        call.attrs.other.push("nomerge".into());
        let (op, end) = (Op::Call(Box::new(call)), function[block].insts.len() - 1);
        if function[block].insts[..end].last().is_none_or(|&last| function[last].op != op) {
            function.insert(block, end, op, Type::Void);
            changed = true;
        }
    }
    changed
}

fn uses_global_isel(failing: &FailingInput) -> bool {
    GLOBAL_ISEL.split(' ').take(1).chain([UNOPTIMISED]).any(|flag| failing.has_flag(flag))
}

/// Stores each landingpad's value, so that the copies of its two registers are not dead.
fn use_pads(function: &mut Function) -> bool {
    let mut changed = false;
    for block in function.layout.clone() {
        let is_pair = |&pad: &ValueId| function[pad].ty == Type::exception_pair();
        let Some(pad) = function.pad(block).filter(is_pair) else { continue };
        let position = function.first_free_position(block);
        let next = &function[function[block].insts[position]].op;
        if !matches!(next, Op::Store { value, volatile: true, .. } if value.as_value() == Some(pad))
        {
            let ptr = Builder::at(function, function.entry(), 0).alloca(Type::exception_pair());
            let store = Op::Store { value: pad.into(), ptr, volatile: true, align: 0 };
            function.insert(block, position, store, Type::Void);
            changed = true;
        }
    }
    changed
}

/// Says whether the function had it.
pub(super) fn drop_attribute(function: &mut Function, attribute: &str) -> bool {
    function.attrs.other.extract_if(.., |it| &**it == attribute).count() > 0
}

fn check(failing: &FailingInput) -> Option<Check> {
    failing.symptom.violation.as_ref().map(|violation| violation.check)
}

/// A function that signs only if it is no leaf does so in its prologue, wherever that is.
fn signs_at_entry(failing: &mut FailingInput) -> bool {
    matches!(check(failing), Some(Check::WrongUnwind { register: "pc", .. }))
        && failing.change_each(|function| {
            let had = drop_attribute(function, SIGN_ALL);
            function.attrs.other.extend(had.then(|| SIGN_NON_LEAF.into()));
            had
        })
}

/// Windows' one unwind code for signing stands for the second key.
fn use_second_key(failing: &mut FailingInput) -> bool {
    matches!(check(failing), Some(Check::WrongUnwind { register: "pc", .. }))
        && failing.change_each(|function| {
            let had = drop_attribute(function, FIRST_KEY);
            function.attrs.other.extend(had.then(|| SECOND_KEY.into()));
            had
        })
}

fn authenticates_late(failing: &mut FailingInput) -> bool {
    matches!(check(failing), Some(Check::DeadSaveSlot { .. }))
        && failing
            .change_each(|it| drop_attribute(it, SIGN_ALL) | drop_attribute(it, SIGN_NON_LEAF))
}

fn in_cold_part(failing: &FailingInput) -> bool {
    let symbol = failing.symptom.violation.as_ref().and_then(|it| it.place.symbol.as_ref());
    symbol.is_some_and(|symbol| symbol.ends_with(".cold"))
}
