//! Compares z3's violations with those of the verifier's dominator tree.

use std::collections::BTreeSet;

use ehfuzz_ir::{Module, Rule};
use thiserror::Error;

use super::{Dominance, DominanceFault};

/// How z3 and the verifier disagree on a module. One of them is wrong.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
pub enum Disagreement {
    /// Only z3 reports this violation.
    #[error("only z3 reports a violation {0}")]
    OnlyZ3(String),
    /// Only the verifier reports this one.
    #[error("only the verifier reports: {0}")]
    OnlyVerifier(String),
    /// z3 gave no answer for the function of this name.
    #[error("z3 gave no answer for @{0}")]
    NoAnswer(String),
}

/// The number of instructions at fault, if both name the same ones under the same rules.
pub(in crate::smt) fn compare(module: &Module, answer: Dominance) -> Result<usize, Disagreement> {
    let ours = match answer {
        Dominance::Holds => Vec::new(),
        Dominance::Violated(violations) => violations,
        Dominance::Unknown(id) => {
            return Err(Disagreement::NoAnswer(module.functions[id].name().to_owned()));
        }
    };
    let theirs = ehfuzz_ir::verify(module);
    // The verifier stops at a function that names something which does not exist.
    let unchecked: BTreeSet<_> =
        theirs.iter().filter(|it| it.rule == Rule::Dangling).map(|it| it.function).collect();
    let ours: Vec<_> = ours.iter().filter(|it| !unchecked.contains(&Some(it.function))).collect();
    let key = |it: &super::DominanceViolation| {
        let rule = if matches!(it.fault, DominanceFault::Undefined(_)) {
            Rule::Dominance
        } else {
            Rule::PhiEntries
        };
        (Some(it.function), Some(it.user), rule)
    };
    let by_z3: BTreeSet<_> = ours.iter().map(|it| key(it)).collect();
    let theirs = theirs.iter().filter(|it| it.rule.is_dominance());
    if let Some(only) = theirs.clone().find(|it| !by_z3.contains(&(it.function, it.inst, it.rule)))
    {
        return Err(Disagreement::OnlyVerifier(only.to_string()));
    }
    let by_tree: BTreeSet<_> = theirs.map(|it| (it.function, it.inst, it.rule)).collect();
    match ours.iter().find(|it| !by_tree.contains(&key(it))) {
        Some(only) => Err(Disagreement::OnlyZ3(only.describe(module))),
        None => Ok(by_z3.len()),
    }
}
