//! Substitution of values, and the removal of phis that choose nothing.

use cranelift_entity::SecondaryMap;
use ehfuzz_ir::{Function, Operand, ValueId, edit};

use super::surgery;

/// Values that stand for other operands, to be replaced in one walk. Chains are followed.
#[derive(Default)]
pub(super) struct Substitution {
    map: SecondaryMap<ValueId, Option<Operand>>,
    is_used: bool,
}

impl Substitution {
    pub(super) fn set(&mut self, value: ValueId, operand: &Operand) {
        self.map[value] = Some(self.resolve(operand));
        self.is_used = true;
    }

    fn resolve<'a>(&'a self, mut operand: &'a Operand) -> Operand {
        while let Some(next) = operand.as_value().and_then(|value| self.map[value].as_ref()) {
            operand = next;
        }
        operand.clone()
    }

    /// Adds each of `phis` whose entries, other than itself, are all one operand.
    pub(super) fn fold_trivial(&mut self, function: &Function, mut phis: Vec<ValueId>) {
        loop {
            let before = phis.len();
            phis.retain(|&phi| {
                let only = self.only_input(function, phi);
                only.inspect(|only| self.set(phi, only)).is_none()
            });
            if phis.len() == before {
                return;
            }
        }
    }

    fn only_input(&self, function: &Function, phi: ValueId) -> Option<Operand> {
        let inputs = surgery::entries(function, phi).iter().map(|entry| self.resolve(&entry.0));
        let mut others = inputs.filter(|input| input.as_value() != Some(phi));
        let first = others.next()?;
        others.all(|input| input == first).then_some(first)
    }

    /// Removes the values and rewrites their uses. Says whether there was one.
    pub(super) fn apply(&self, function: &mut Function) -> bool {
        if self.is_used {
            edit::remove_insts(function, |value, _| self.map[value].is_some());
            edit::replace_all_uses(function, |value| Some(self.resolve(self.map[value].as_ref()?)));
        }
        self.is_used
    }
}

/// Replaces the phis that choose nothing, in a function without unreachable blocks.
pub(super) fn fold_trivial(function: &mut Function) -> bool {
    let phis = function.layout.iter().flat_map(|&block| function.phis(block)).copied().collect();
    let mut substitution = Substitution::default();
    substitution.fold_trivial(function, phis);
    substitution.apply(function)
}
