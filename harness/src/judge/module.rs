//! Checks of IR: that it does what the original does.

use ehfuzz_ir::Module;
use ehfuzz_oracle::smt::{EquivOptions, Equivalence, FunctionEquivalence};
use ehfuzz_oracle::{Interpreter, Refinement};

use super::class_of;
use crate::Harness;
use crate::case::{Case, Expectation, reason_for};
use crate::tally::Activity;
use crate::verdict::{CheckResult, Kind, Symptom, TestError};

const UNDEFINED: &str = "undefined behaviour";

/// Interprets `changed`, a valid transformation of the case's module, under these of its schedules.
pub fn behaviour<'a>(
    harness: &mut Harness,
    case: &Case,
    changed: &Module,
    expectations: impl IntoIterator<Item = &'a Expectation>,
) -> CheckResult {
    harness.timed(Activity::Interpret, |_| {
        let original = Interpreter::new(&case.module, case.recipe.target);
        let interpreter = original.transformed(changed);
        let mut unknown = Ok(());
        for expected in expectations {
            let entry = case.module.functions[expected.entry].name();
            let (class, message) =
                match interpreter.refines(entry, &expected.schedule, &expected.trace) {
                    Refinement::Holds => continue,
                    Refinement::Unknown(stop) => {
                        unknown = Err(TestError::Inconclusive(reason_for(&stop), stop.to_string()));
                        continue;
                    }
                    Refinement::Differs(found) => (class_of(&found.0), found.0.to_string()),
                    Refinement::Undefined(stop) => (UNDEFINED, format!("the result has {stop}")),
                };
            let invocation = Some(case.invocation(expected));
            return Err(
                Symptom { invocation, ..Symptom::new(Kind::Mismatch, class, message) }.into()
            );
        }
        unknown
    })
}

/// Asks z3 whether each function of `after` refines its namesake, and counts the answers. Only a
/// refutation fails: the case's verdict rests on its runs, and this check comes on top.
pub fn equivalence(harness: &mut Harness, before: &Module, after: &Module) -> CheckResult {
    let options = EquivOptions::quick();
    let verdicts =
        harness.timed(Activity::Equiv, |harness| harness.solver.equiv(before, after, &options));
    for FunctionEquivalence { name, verdict, .. } in verdicts {
        harness.tally.equivalence.count(answer_name(&verdict), 1);
        if let Equivalence::Refuted(refutation) = verdict {
            let class = match &refutation.after {
                Ok((_, difference)) => class_of(difference),
                Err(_) => UNDEFINED,
            };
            return Err(Symptom::new(Kind::Refuted, class, format!("@{name}: {refutation}")).into());
        }
    }
    Ok(())
}

/// An answer of z3's in a summary.
pub fn answer_name(verdict: &Equivalence) -> &'static str {
    match verdict {
        Equivalence::Proved => "proved",
        Equivalence::ProvedUpTo(_) => "bounded",
        Equivalence::Refuted(_) => "refuted",
        Equivalence::Unknown(_) => "unknown",
    }
}
