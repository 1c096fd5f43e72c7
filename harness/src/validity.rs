//! Whether a module is valid IR.

use ehfuzz_ir::{Module, verify};
use ehfuzz_oracle::smt::Dominance;

use crate::Harness;
use crate::tally::Activity;
use crate::verdict::{CheckResult, Kind, Reason, Symptom, TestError};

/// Runs the verifier and z3's dominance check.
pub(crate) fn validity(harness: &mut Harness, module: &Module) -> CheckResult {
    // Not the first by its line: only a parsed program has lines, and a signature must outlast saving.
    let violations = harness.timed(Activity::Verify, |_| verify(module));
    if let Some(first) = violations.iter().min_by_key(|it| it.rule as usize) {
        return Err(Symptom::new(Kind::InvalidIr, first.rule.name(), first.to_string()).into());
    }
    match harness.timed(Activity::Z3, |harness| harness.solver.check_dominance(module)) {
        Dominance::Holds => Ok(()),
        Dominance::Violated(violations) => {
            let message = violations[0].describe(module);
            Err(Symptom::new(Kind::InvalidIr, "dominance, by z3 alone", message).into())
        }
        Dominance::Unknown(function) => {
            let why = too_large_for_z3(module.functions[function].name());
            Err(TestError::Inconclusive(Reason::SolverUnknown, why))
        }
    }
}

/// Why z3 has no answer on dominance in `function`.
pub fn too_large_for_z3(function: &str) -> String {
    format!("the live ranges in @{function} are past the limit of z3's dominance check")
}
