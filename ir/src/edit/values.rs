//! Edits of uses and instructions.

use cranelift_entity::SecondaryMap;

use crate::{Function, Op, Operand, ValueId};

/// Makes every use of `old` a use of `new`. It costs a walk of the function: to replace many values,
/// call [`replace_all_uses`] once.
pub fn replace_uses(function: &mut Function, old: ValueId, new: &Operand) {
    replace_all_uses(function, |value| (value == old).then(|| new.clone()));
}

/// Replaces each use of a value for which `replacement` gives an operand; chains are not followed.
/// Replacing a pad by `none` drops `funclet` bundles and makes nested pads `within none`.
pub fn replace_all_uses(
    function: &mut Function,
    mut replacement: impl FnMut(ValueId) -> Option<Operand>,
) {
    let Function { layout, blocks, values, .. } = function;
    for &user in layout.iter().flat_map(|&block| &blocks[block].insts) {
        let op = &mut values[user].op;
        op.for_each_operand_mut(|operand| {
            if let Some(new) = operand.as_value().and_then(&mut replacement) {
                *operand = new;
            }
        });
        if let Some(new) = op.pad_use().and_then(&mut replacement) {
            set_pad(op, new.as_value());
        }
    }
}

fn set_pad(op: &mut Op, new: Option<ValueId>) {
    match op {
        Op::CleanupPad { parent, .. } | Op::CatchSwitch { parent, .. } => *parent = new,
        Op::Call(call) | Op::Invoke { call, .. } => call.funclet = new,
        _ => op.pad_use_mut().zip(new).into_iter().for_each(|(pad, new)| *pad = new),
    }
}

/// How many times each value is used, as an operand or as a pad.
pub fn use_counts(function: &Function) -> SecondaryMap<ValueId, u32> {
    let mut counts = SecondaryMap::with_capacity(function.values.len());
    for (_, user) in function.insts() {
        function[user].op.for_each_use(|value| counts[value] += 1);
    }
    counts
}

/// Takes the instructions that `doomed` picks out of their blocks, and says whether there was one.
pub fn remove_insts(function: &mut Function, mut doomed: impl FnMut(ValueId, &Op) -> bool) -> bool {
    let Function { layout, blocks, values, .. } = function;
    let mut changed = false;
    for &block in layout.iter() {
        let insts = &mut blocks[block].insts;
        let before = insts.len();
        insts.retain(|&value| !doomed(value, &values[value].op));
        changed |= insts.len() != before;
    }
    changed
}
