//! The faults of `reg2mem` and `win-eh-prepare`, which both turn phis into stack slots.

use ehfuzz_ir::edit::{remove_insts, replace_uses};
use ehfuzz_ir::{BlockId, Cfg, Function, Op, Operand, Places, ValueId};

use super::{FailingInput, Remedy, live_phis};

pub(super) const REG2MEM: &[Remedy] = &[
    Remedy {
        fault: "reg2mem-nested-catchswitch",
        apply: |failing| drop_phis(failing, is_before_nested_catchswitch),
    },
    Remedy {
        fault: "reg2mem-phi-after-catchswitch",
        apply: |failing| drop_phis(failing, follows_catchswitch),
    },
    Remedy {
        fault: "reg2mem-invoke-result",
        apply: |failing| failing.ran() && replace_phis(failing, sole_invoke_result),
    },
];

/// `llc` runs this pass too.
pub(super) const WIN_EH_PREPARE: &[Remedy] = &[
    Remedy {
        fault: "win-eh-prepare-catchret-phi",
        apply: |failing| !failing.ran() && fold_phis_after_catchret(failing),
    },
    Remedy {
        fault: "win-eh-prepare-poison",
        apply: |failing| failing.ran() && failing.change_each(copy_catchswitch_phis),
    },
    Remedy {
        fault: "win-eh-prepare-overwrites-phi",
        apply: |failing| failing.ran_wrongly() && failing.change_each(live_phis::save_in_handlers),
    },
];

fn entries(function: &Function, phi: ValueId) -> &[(Operand, BlockId)] {
    match &function[phi].op {
        Op::Phi(entries) => entries,
        _ => &[],
    }
}

fn is_before_nested_catchswitch(function: &Function, block: BlockId, _: ValueId) -> bool {
    matches!(function.ending(block), Op::CatchSwitch { unwind: Some(to), .. } if function.is_catchswitch(*to))
}

fn follows_catchswitch(function: &Function, _: BlockId, phi: ValueId) -> bool {
    entries(function, phi).iter().any(|&(_, from)| function.is_catchswitch(from))
}

fn sole_invoke_result(function: &Function, _: BlockId, phi: ValueId) -> Option<Operand> {
    let [(value, from)] = entries(function, phi) else { return None };
    (value.as_value()? == function.terminator(*from)?).then(|| value.clone())
}

pub(super) fn fold_phis_after_catchret(failing: &mut FailingInput) -> bool {
    replace_phis(failing, sole_value_by_catchret)
}

fn sole_value_by_catchret(function: &Function, _: BlockId, phi: ValueId) -> Option<Operand> {
    let [(value, from)] = entries(function, phi) else { return None };
    let fits = matches!(function.ending(*from), Op::CatchRet { .. })
        && function.is_catchswitch(Places::new(function).block(value.as_value()?)?);
    fits.then(|| value.clone())
}

/// Puts zero in the place of the chosen phis, which is only a remedy where nothing runs.
fn drop_phis(failing: &mut FailingInput, chosen: fn(&Function, BlockId, ValueId) -> bool) -> bool {
    let zero = |function: &Function, block, phi| {
        chosen(function, block, phi).then(|| Operand::zero(&function[phi].ty))
    };
    !failing.ran() && replace_phis(failing, zero)
}

/// Replaces each phi for which `replacement` has a value, and says whether there was one.
fn replace_phis(
    failing: &mut FailingInput,
    replacement: impl Fn(&Function, BlockId, ValueId) -> Option<Operand>,
) -> bool {
    let mut changed = false;
    for function in failing.module.functions.values_mut() {
        let phis = function.insts().filter(|&(_, value)| function[value].op.is_phi());
        let doomed: Vec<_> = phis
            .filter_map(|(block, phi)| Some((phi, replacement(function, block, phi)?)))
            .collect();
        doomed.iter().for_each(|(phi, new)| replace_uses(function, *phi, new));
        changed |= remove_insts(function, |value, _| doomed.iter().any(|it| it.0 == value));
    }
    changed
}

/// The value, and those that it passes on as a phi with one input. `llc` folds such phis first.
fn sources(function: &Function, operand: &Operand) -> impl Iterator<Item = ValueId> {
    let sole_input = |&phi: &ValueId| {
        let mut inputs = entries(function, phi).iter().map(|(input, _)| input.as_value());
        let first = inputs.find(|&input| input != Some(phi))??;
        inputs.all(|input| input == Some(first) || input == Some(phi)).then_some(first)
    };
    // In dead code such phis may form a cycle.
    std::iter::successors(operand.as_value(), sole_input).take(function.values.len())
}

/// Gives a pad's phi a copy wherever it takes a catchswitch's phi from another block than that one.
fn copy_catchswitch_phis(function: &mut Function) -> bool {
    let (cfg, places) = (Cfg::new(function), Places::new(function));
    let pads = cfg.reverse_postorder().iter().filter(|&&block| function.pad(block).is_some());
    let mut work: Vec<_> = pads.flat_map(|&block| function.phis(block)).copied().collect();
    let mut changed = false;
    while let Some(phi) = work.pop() {
        let mut incoming = entries(function, phi).to_vec();
        for (value, from) in &mut incoming {
            let is_elsewhere = |home| home != *from && function.is_catchswitch(home);
            // A phi of `from` itself gets its own copies.
            let is_own = value.as_value().is_some_and(|it| function.phis(*from).contains(&it));
            if is_own && function.is_catchswitch(*from)
                || !sources(function, value).filter_map(|it| places.block(it)).any(is_elsewhere)
            {
                continue;
            }
            let ty = function[phi].ty.clone();
            let copy = if function.is_catchswitch(*from) {
                let passed_on = cfg.preds(*from).map(|pred| (value.clone(), pred)).collect();
                let copy = function.insert(*from, 0, Op::Phi(passed_on), ty);
                work.push(copy);
                copy
            } else {
                function.insert(
                    *from,
                    function[*from].insts.len() - 1,
                    Op::Freeze(value.clone()),
                    ty,
                )
            };
            (*value, changed) = (copy.into(), true);
        }
        function[phi].op = Op::Phi(incoming);
    }
    changed
}
