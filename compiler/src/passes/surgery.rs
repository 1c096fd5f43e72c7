//! Small edits that the passes and the lowerings share.

use ehfuzz_ir::{BinaryOp, BlockId, Function, Op, Operand, Type, ValueId};

/// Whether `op` would be a static alloca if it stood in the entry block.
pub(crate) fn has_fixed_size(op: &Op) -> bool {
    matches!(op, Op::Alloca { count, .. } if count.as_ref().is_none_or(|n| n.as_int().is_some()))
}

/// The allocas that are part of the frame.
pub(crate) fn static_allocas(function: &Function) -> impl Iterator<Item = ValueId> + '_ {
    let entry = &function[function.entry()];
    entry.insts.iter().copied().filter(|&value| has_fixed_size(&function[value].op))
}

/// Makes the entry a block that starts with every static alloca and does not unwind. An alloca added
/// to it then dominates all, and splitting it at a call leaves the frame as it is.
pub(crate) fn settle_entry(function: &mut Function) {
    let old = function.entry();
    let insts = std::mem::take(&mut function[old].insts);
    let (allocas, rest): (Vec<_>, Vec<_>) =
        insts.into_iter().partition(|&value| has_fixed_size(&function[value].op));
    if function[old].unwinds_to.is_none() {
        function[old].insts = [allocas, rest].concat();
        return;
    }
    function[old].insts = rest;
    let entry = function.add_block();
    function.layout.rotate_right(1);
    function[entry].insts = allocas;
    function.append(entry, Op::Br(old), Type::Void);
}

/// A stack slot that is in no block yet: see [`add_to_frame`].
pub(crate) fn new_slot(function: &mut Function, ty: Type) -> ValueId {
    function.create(Op::Alloca { ty, count: None, align: 0 }, Type::Ptr)
}

/// Puts allocas at the top of an entry block that does not unwind.
pub(crate) fn add_to_frame(function: &mut Function, allocas: &[ValueId]) {
    let entry = function.entry();
    function[entry].insts.splice(0..0, allocas.iter().copied());
}

pub(crate) fn load(slot: ValueId) -> Op {
    Op::Load { ptr: slot.into(), volatile: false, align: 0 }
}

pub(crate) fn store(value: Operand, slot: ValueId) -> Op {
    Op::Store { value, ptr: slot.into(), volatile: false, align: 0 }
}

/// The operand that makes an integer division or remainder trap when it is zero.
pub(crate) fn divisor(op: &Op) -> Option<&Operand> {
    use BinaryOp::{SDiv, SRem, UDiv, URem};
    let Op::Binary { op: UDiv | SDiv | URem | SRem, rhs, .. } = op else { return None };
    Some(rhs)
}

/// Where a `br` or a `switch` goes when what it tests is the integer constant `value`.
pub(crate) fn branch_target(op: &Op, value: &Operand) -> Option<BlockId> {
    let is_true = value.as_int()? != 0;
    match op {
        Op::CondBr { if_true, if_false, .. } => Some(if is_true { *if_true } else { *if_false }),
        Op::Switch { default, cases, .. } => {
            Some(cases.iter().find(|case| case.0 == *value).map_or(*default, |case| case.1))
        }
        _ => None,
    }
}

/// The entries of a phi.
pub(crate) fn entries(function: &Function, phi: ValueId) -> &[(Operand, BlockId)] {
    match &function[phi].op {
        Op::Phi(entries) => entries,
        _ => &[],
    }
}

/// Renames what a copied instruction refers to. A value or a target without a new name keeps its
/// own; a phi loses the entries of blocks without one.
pub(crate) fn remap(
    op: &mut Op,
    values: impl Fn(ValueId) -> Option<Operand>,
    blocks: impl Fn(BlockId) -> Option<BlockId>,
) {
    if let Op::Phi(entries) = op {
        entries.retain_mut(|entry| blocks(entry.1).map(|new| entry.1 = new).is_some());
    }
    op.for_each_operand_mut(|operand| {
        if let Some(new) = operand.as_value().and_then(&values) {
            *operand = new;
        }
    });
    if let Some(pad) = op.pad_use_mut() {
        *pad = values(*pad).and_then(|new| new.as_value()).unwrap_or(*pad);
    }
    op.edges_mut().into_iter().for_each(|(to, _)| *to = blocks(*to).unwrap_or(*to));
}

/// The position of the first instruction of `block` that `wanted` picks.
pub(crate) fn find(
    function: &Function,
    block: BlockId,
    mut wanted: impl FnMut(&Op) -> bool,
) -> Option<usize> {
    function[block].insts.iter().position(|&value| wanted(&function[value].op))
}

/// Calls `visit` with each block, those that it adds included.
pub(crate) fn for_each_block(
    function: &mut Function,
    mut visit: impl FnMut(&mut Function, BlockId),
) {
    let mut index = 0;
    while let Some(&block) = function.layout.get(index) {
        visit(function, block);
        index += 1;
    }
}

/// The three ways in which a function can handle exceptions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Forms {
    pub(crate) funclets: bool,
    pub(crate) landingpads: bool,
    pub(crate) unwinds_to: bool,
}

impl Forms {
    pub(crate) fn of(function: &Function) -> Forms {
        let mut forms = Forms::default();
        for &block in &function.layout {
            forms.unwinds_to |= function[block].unwinds_to.is_some();
            match function.pad(block).map(|pad| &function[pad].op) {
                Some(Op::LandingPad { .. }) => forms.landingpads = true,
                Some(_) => forms.funclets = true,
                None => {}
            }
        }
        forms
    }

    pub(crate) fn has_pads(self) -> bool {
        self.funclets || self.landingpads
    }
}
