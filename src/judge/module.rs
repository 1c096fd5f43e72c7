//! Checks of IR: that it is valid, and that it does what the original does.

use ehfuzz_ir::{Module, verify};
use ehfuzz_oracle::smt::{Dominance, EquivOptions, FunctionVerdict, Verdict};
use ehfuzz_oracle::{Interpreter, Refinement};

use super::class_of;
use crate::bench::Bench;
use crate::case::{Case, Expectation, reason_for};
use crate::failure::{Checked, Kind, Reason, Symptom, Trouble};
use crate::tally::Step;

const UNDEFINED: &str = "undefined behaviour";

/// Runs the verifier and z3's dominance check.
pub(crate) fn validity(bench: &mut Bench, module: &Module) -> Checked {
    // Not the first by its line: only a parsed program has lines, and a signature must outlast saving.
    let violations = bench.timed(Step::Verify, |_| verify(module));
    if let Some(first) = violations.iter().min_by_key(|it| it.rule as usize) {
        return Err(Symptom::new(Kind::InvalidIr, first.rule.name(), first.to_string()).into());
    }
    match bench.timed(Step::Z3, |bench| bench.solver.check_dominance(module)) {
        Dominance::Holds => Ok(()),
        Dominance::Violated(violations) => {
            let message = violations[0].describe(module);
            Err(Symptom::new(Kind::InvalidIr, "dominance, by z3 alone", message).into())
        }
        Dominance::Unknown(function) => {
            let why = too_large_for_z3(module.functions[function].name());
            Err(Trouble::Inconclusive(Reason::SolverUnknown, why))
        }
    }
}

/// Interprets `changed`, a valid transformation of the case's module, under these of its schedules.
pub(crate) fn behaviour<'a>(
    bench: &mut Bench,
    case: &Case,
    changed: &Module,
    expectations: impl IntoIterator<Item = &'a Expectation>,
) -> Checked {
    bench.timed(Step::Interpret, |_| {
        let original = Interpreter::new(&case.module, case.recipe.target);
        let interpreter = original.transformed(changed);
        let mut unknown = Ok(());
        for expected in expectations {
            let entry = case.module.functions[expected.entry].name();
            let (class, message) =
                match interpreter.refines(entry, &expected.schedule, &expected.trace) {
                    Refinement::Holds => continue,
                    Refinement::Unknown(stop) => {
                        unknown = Err(Trouble::Inconclusive(reason_for(&stop), stop.to_string()));
                        continue;
                    }
                    Refinement::Differs(found) => (class_of(&found.0), found.0.to_string()),
                    Refinement::Undefined(stop) => (UNDEFINED, format!("the result has {stop}")),
                };
            let witness = Some(case.witness(expected));
            return Err(Symptom { witness, ..Symptom::new(Kind::Mismatch, class, message) }.into());
        }
        unknown
    })
}

/// Asks z3 whether each function of `after` refines its namesake, and counts the answers. Only a
/// refutation is trouble: the case's verdict rests on its runs, and this check comes on top.
pub(crate) fn equivalence(bench: &mut Bench, before: &Module, after: &Module) -> Checked {
    let options = EquivOptions::quick();
    let verdicts = bench.timed(Step::Equiv, |bench| bench.solver.equiv(before, after, &options));
    for FunctionVerdict { name, verdict, .. } in verdicts {
        bench.tally.equivalence.count(answer_name(&verdict), 1);
        if let Verdict::Refuted(refutation) = verdict {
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
pub(crate) fn answer_name(verdict: &Verdict) -> &'static str {
    match verdict {
        Verdict::Proved => "proved",
        Verdict::ProvedUpTo(_) => "bounded",
        Verdict::Refuted(_) => "refuted",
        Verdict::Unknown(_) => "unknown",
    }
}

/// Why z3 has no answer on dominance in `function`.
pub(crate) fn too_large_for_z3(function: &str) -> String {
    format!("the live ranges in @{function} are past the limit of z3's dominance check")
}
