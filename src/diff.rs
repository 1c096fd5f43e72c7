//! One program of the user's, through every lane.

use std::collections::BTreeSet;

use ehfuzz_ir::{Linkage, Module, Target};

use crate::bench::Bench;
use crate::case::{Case, Checks, Recipe};
use crate::failure::{Failure, Reason, Trouble};
use crate::finding::Finding;
use crate::subject::{Pipeline, Subject};

/// One program can afford more schedules than each of a campaign's.
const SCHEDULES: usize = 64;

/// What came of one program.
#[derive(Default)]
pub(crate) struct Outcome {
    /// One for each signature.
    pub findings: Vec<Finding>,
    /// Each distinct reason for which a lane gave no verdict.
    pub inconclusive: BTreeSet<(Reason, String)>,
    /// The entries that have no defined run, each with the reason.
    pub skipped: Vec<(String, String)>,
    pub schedules: usize,
}

/// The recipe for a user's module. Without `entries`, each function that others can call is one.
pub(crate) fn recipe(
    module: &Module,
    target: Target,
    mut entries: Vec<String>,
    seed: u64,
) -> Recipe {
    if entries.is_empty() {
        let external =
            module.definitions().filter(|(_, it)| it.symbol.linkage == Linkage::External);
        entries = external.map(|(_, function)| function.name().to_owned()).collect();
    }
    let checks = Checks { audit: true, equiv: false };
    Recipe { schedules: SCHEDULES, ..Recipe::new(target, entries, seed, checks) }
}

/// Tests `module` with each subject's usual pipelines.
pub(crate) fn diff(
    bench: &mut Bench,
    module: &Module,
    recipe: Recipe,
    subjects: &[Box<dyn Subject>],
) -> Outcome {
    diff_with(bench, module, recipe, subjects, |subject| subject.usual_pipelines())
}

/// Tests a generated module as a campaign would, with one random pipeline for each subject.
pub(crate) fn generated(
    bench: &mut Bench,
    module: &Module,
    recipe: Recipe,
    subjects: &[Box<dyn Subject>],
) -> Outcome {
    let seed = recipe.seed;
    diff_with(bench, module, recipe, subjects, |subject| vec![subject.random_pipeline(seed)])
}

/// Tests `module` with the pipelines chosen for each subject.
pub(crate) fn diff_with(
    bench: &mut Bench,
    module: &Module,
    recipe: Recipe,
    subjects: &[Box<dyn Subject>],
    pipelines: impl Fn(&dyn Subject) -> Vec<Pipeline>,
) -> Outcome {
    let mut outcome = Outcome::default();
    let case = match Case::new(bench, module.clone(), recipe) {
        Ok(case) => case,
        Err(trouble) => {
            outcome.add(trouble, |failure| Finding::of_input(module, failure, None));
            return outcome;
        }
    };
    for subject in subjects {
        for pipeline in pipelines(&**subject) {
            if let Err(trouble) = subject.test(bench, &case, &pipeline) {
                outcome.add(trouble, |failure| Finding::new(&**subject, &case, failure, None));
            }
        }
    }
    Outcome { schedules: case.expectations.len(), skipped: case.skipped, ..outcome }
}

impl Outcome {
    fn add(&mut self, trouble: Trouble, finding: impl FnOnce(Failure) -> Finding) {
        match trouble {
            Trouble::Inconclusive(reason, why) => drop(self.inconclusive.insert((reason, why))),
            Trouble::Failed(failure) => {
                if self.findings.iter().all(|old| *old.signature() != failure.signature) {
                    self.findings.push(finding(*failure));
                }
            }
        }
    }
}
