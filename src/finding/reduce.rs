//! Shrinks a finding: its pipeline, its program and its schedule, while it keeps its signature.

use ehfuzz_compiler::{Faults, Pass};
use ehfuzz_gen::Source;
use ehfuzz_ir::Module;
use ehfuzz_oracle::Interpreter;
use ehfuzz_reduce::{Entered, Judge, Rewrite, Verdict};

use super::Finding;
use crate::bench::Bench;
use crate::case::{Case, Recipe};
use crate::console::interrupted;
use crate::error::Error;
use crate::failure::{Failure, Witness};
use crate::input;
use crate::source::{self, SourceText};
use crate::subject::{Pipeline, Subject};

/// A candidate is tried with this many of the failing run's calls taken as gone, one at a time.
const SHIFTED_CALLS: u32 = 8;

/// How long to go on. It counts tests and not time, so that a reduction always gives one result.
pub(crate) struct Patience<'a> {
    tests: usize,
    /// Hears the size of the best program so far, after each test.
    progress: Box<dyn FnMut(usize) + 'a>,
}

impl<'a> Patience<'a> {
    /// For a campaign, which has other work to do.
    pub(crate) fn campaign() -> Self {
        Patience { tests: 3_000, progress: Box::new(|_| {}) }
    }

    /// For a user who waits, and may press Ctrl-C.
    pub(crate) fn endless(progress: impl FnMut(usize) + 'a) -> Self {
        Patience { tests: usize::MAX, progress: Box::new(progress) }
    }
}

/// The smallest program found.
pub(super) struct Reduced {
    pub module: Module,
    pub failure: Failure,
    /// The source whose twin the module is, and the same with a `main` that makes the failing run.
    pub source: Option<SourceText>,
    pub standalone: Option<String>,
}

/// None if the finding no longer fails so.
pub(super) fn reduce(
    finding: &Finding,
    bench: &mut Bench,
    subject: &dyn Subject,
    patience: &mut Patience<'_>,
) -> Result<Option<Reduced>, Error> {
    let generated = regenerate(finding)?;
    let start = if generated.is_some() { &finding.record.original } else { finding.smallest() };
    let (module, recipe) = finding.open(start)?;
    let failure = start.failure.clone();
    let mut search = Search { bench, subject, patience, recipe, module, failure, crowded: true };
    if !search.try_module(&search.module.clone()) {
        return Ok(None);
    }
    let source = match generated {
        Some(source) => Some(search.shrink_source(source)),
        // Source cannot follow a change of its twin.
        None if search.recipe.source.is_some() => return Ok(None),
        None => {
            search.isolate();
            search.shrink_pipeline();
            search.shrink_module();
            None
        }
    };
    search.shrink_pipeline();
    search.shrink_schedule();
    // The message must name the lines and values of the text that the user reads.
    search.crowded = true;
    search.try_module(&input::parse(&start.file, &search.module.to_string())?);
    let standalone = source.and_then(|source| search.standalone(&source));
    let Search { module, failure, recipe, .. } = search;
    Ok(Some(Reduced { module, failure, source: recipe.source, standalone }))
}

/// The structure of a finding's source, if this release generates the same text from its seed.
fn regenerate(finding: &Finding) -> Result<Option<Source>, Error> {
    let (_, Recipe { source: stored, seed, target, .. }) =
        finding.open(&finding.record.original)?;
    Ok(stored.and_then(|stored| {
        Some(source::generate(seed, &[target])).filter(|it| SourceText::of(it) == stored)
    }))
}

struct Search<'a, 'p> {
    bench: &'a mut Bench,
    subject: &'a dyn Subject,
    patience: &'a mut Patience<'p>,
    recipe: Recipe,
    /// The best so far, and how it fails.
    module: Module,
    failure: Failure,
    /// Whether other runs of the best may show another fault, which would hide the wanted one.
    crowded: bool,
}

impl Search<'_, '_> {
    fn is_over(&self) -> bool {
        self.patience.tests == 0 || interrupted()
    }

    /// Takes the candidate as the best if it is valid, defined, and fails with the same signature.
    fn attempt(&mut self, module: &Module, recipe: Recipe, pipeline: Pipeline) -> bool {
        self.patience.tests = self.patience.tests.saturating_sub(1);
        let wanted = Failure { pipeline, ..self.failure.clone() };
        let found = Case::new(self.bench, module.clone(), recipe).ok().and_then(|case| {
            let failure = self.subject.retest(self.bench, &case, &wanted)?;
            Some((case.module, failure))
        });
        let accepted = found.is_some();
        if let Some(best) = found {
            (self.module, self.failure) = best;
        }
        (self.patience.progress)(self.module.instruction_count());
        accepted
    }

    /// Tries many runs. Until those show just the wanted fault, the failing run alone counts too.
    fn try_module(&mut self, module: &Module) -> bool {
        if self.try_many_runs(module) {
            self.crowded = false;
            return true;
        }
        let witness = self.failure.witness.clone().filter(|_| self.crowded);
        witness.is_some() && self.attempt(module, self.only(witness), self.failure.pipeline.clone())
    }

    /// A schedule counts calls, so it is also tried as it would be with a call removed.
    fn try_many_runs(&mut self, module: &Module) -> bool {
        let mut recipe = self.recipe.clone();
        recipe.witnesses.clear();
        if let Some(witness) = &self.failure.witness {
            recipe.entries = vec![witness.entry.clone()];
            recipe.witnesses.push(witness.clone());
            let mut schedule = Some(witness.schedule.clone());
            for _ in 0..SHIFTED_CALLS {
                schedule = schedule.and_then(|it| {
                    let last = *it.throws.keys().next_back()?;
                    (0..last).find_map(|call| it.without_call(call))
                });
                let shifted =
                    schedule.clone().map(|schedule| Witness { schedule, ..witness.clone() });
                recipe.witnesses.extend(shifted);
            }
        }
        self.attempt(module, recipe, self.failure.pipeline.clone())
    }

    /// The recipe for one run alone, or for all if the failure needs none.
    fn only(&self, witness: Option<Witness>) -> Recipe {
        match witness {
            Some(witness) => {
                Recipe { schedules: 0, witnesses: vec![witness], ..self.recipe.clone() }
            }
            None => self.recipe.clone(),
        }
    }

    /// Starts from the subject's own candidates, so that each test runs only the blamed stage.
    fn isolate(&mut self) {
        let recipe = self.only(self.failure.witness.clone());
        let Ok(case) = Case::new(self.bench, self.module.clone(), recipe.clone()) else { return };
        for (module, pipeline) in self.subject.isolate(self.bench, &case, &self.failure) {
            if self.attempt(&module, recipe.clone(), pipeline) {
                break;
            }
        }
    }

    fn shrink_module(&mut self) {
        let witness = self.failure.witness.as_ref().map(|witness| &witness.entry);
        let entry = witness.or(self.recipe.entries.first()).cloned().unwrap_or_default();
        // The pipeline was shrunk for one run, and may have brought out a fault in another.
        self.crowded = true;
        ehfuzz_reduce::reduce(self.module.clone(), &entry, self);
    }

    /// Takes steps until a whole round of them finds none that still fails.
    fn shrink_source(&mut self, mut best: Source) -> Source {
        let mut resume_at = 0;
        while !self.is_over() {
            let step = (best.shrink().enumerate().skip(resume_at))
                .find(|(_, smaller)| !self.is_over() && self.try_source(smaller));
            match step {
                Some(step) => (resume_at, best) = step,
                None if resume_at == 0 => break,
                None => resume_at = 0,
            }
        }
        best
    }

    fn try_source(&mut self, source: &Source) -> bool {
        let before = self.recipe.source.replace(SourceText::of(source));
        let fails = self.try_module(&source.program().module);
        if !fails {
            self.recipe.source = before;
        }
        fails
    }

    fn standalone(&mut self, source: &Source) -> Option<String> {
        let recipe = self.only(self.failure.witness.clone());
        let case = Case::new(self.bench, self.module.clone(), recipe).ok()?;
        let runs = case.expectations.iter().map(|it| (&it.schedule, &it.trace));
        source::checking(source, &case.interface, runs).ok()
    }

    /// The blocks that the failing run enters.
    fn entered(&self) -> Entered {
        let Some(Witness { entry, schedule }) = &self.failure.witness else {
            return Entered::new();
        };
        Interpreter::new(&self.module, self.recipe.target).run(entry, schedule).blocks
    }

    fn shrink_pipeline(&mut self) {
        type List = fn(&mut Pipeline) -> &mut Vec<String>;
        let lists: [List; 2] = [|it| &mut it.passes, |it| &mut it.flags];
        for list in lists {
            for index in (0..list(&mut self.failure.pipeline).len()).rev() {
                let mut pipeline = self.failure.pipeline.clone();
                if index < list(&mut pipeline).len() && !self.is_over() {
                    list(&mut pipeline).remove(index);
                    let recipe = self.only(self.failure.witness.clone());
                    self.attempt(&self.module.clone(), recipe, pipeline);
                }
            }
        }
    }

    fn shrink_schedule(&mut self) {
        let Some(Witness { entry, schedule }) = self.failure.witness.clone() else { return };
        schedule.shrink(|schedule| {
            let recipe =
                self.only(Some(Witness { entry: entry.clone(), schedule: schedule.clone() }));
            !self.is_over()
                && self.attempt(&self.module.clone(), recipe, self.failure.pipeline.clone())
        });
    }
}

impl Judge for Search<'_, '_> {
    fn judge(&mut self, candidate: &Module) -> Verdict {
        if self.is_over() {
            Verdict::Stop
        } else if self.try_module(candidate) {
            Verdict::Fails(self.entered())
        } else {
            Verdict::Passes
        }
    }

    fn rewrites(&self) -> &'static [Rewrite] {
        &[
            |module| Pass::Inline.run(module, Faults::NONE),
            |module| Pass::Promote.run(module, Faults::NONE),
            |module| Pass::SimplifyCfg.run(module, Faults::NONE),
        ]
    }
}
