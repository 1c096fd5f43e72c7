//! Tests many programs with one `opt` and one `llc`, which take longer to start than to compile one.
//!
//! A batch settles a program that passes, and one whose failure a [cause](super::causes) explains:
//! the remedies of such programs are compiled together too. Any other
//! is tested alone, so a new finding never depends on its neighbours.

mod bisect;
mod remedies;

use std::cell::RefCell;
use std::collections::BTreeMap;

use ehfuzz_ir::{Dialect, Module, Target, print_numbered};

use self::bisect::{BatchCrash, Bisected};
use super::driver::PrintedModule;
use super::merge::{self, Merged, Pieces};
use super::{Llvm, flags, mixed, pipelines, sections, single};
use crate::Harness;
use crate::Pipeline;
use crate::case::Case;
use crate::judge;
use crate::subject::Subject;
use crate::tally::Activity;
use crate::verdict::{BACK_END, CheckResult, OPTIMISER, TestError, TestResult};

/// Cases for one target, by their places among all.
type Cases<'a> = BTreeMap<usize, &'a Case>;

/// The tagged text of each program, by its place.
type Texts = BTreeMap<usize, String>;

type Modules = BTreeMap<usize, Module>;

/// How far a batch follows a program that is right so far.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    /// Through `opt` and the checks of its output.
    Optimise,
    /// On through `llc` and the emulator.
    Run,
}

/// One verdict for each of some cases that have the same target, and the crashes that none has alone.
pub(super) fn test(
    llvm: &Llvm,
    harness: &mut Harness,
    cases: &[&Case],
    pipeline: &Pipeline,
    depth: Depth,
) -> (Vec<TestResult>, Vec<BatchCrash>) {
    let Some(target) = cases.first().map(|case| case.recipe.target) else {
        return Default::default();
    };
    llvm.residents.switch_on();
    let is_alone = sections::names_users_list(&pipeline.flags)
        || flags::must_compile_alone(&pipeline.flags, target)
        || cases.len() == 1 && depth == Depth::Run;
    let together = cases.iter().copied().enumerate().filter(|_| !is_alone);
    let crashes = &RefCell::default();
    let mut settled =
        Batch { llvm, target, cases: together.collect(), depth, crashes }.settle(harness, pipeline);
    let verdict = |(place, case): (usize, &&Case)| {
        settled.remove(&place).unwrap_or_else(|| llvm.test(harness, case, pipeline))
    };
    (cases.iter().enumerate().map(verdict).collect(), crashes.take())
}

struct Batch<'a> {
    llvm: &'a Llvm,
    target: Target,
    cases: Cases<'a>,
    depth: Depth,
    crashes: &'a RefCell<Vec<BatchCrash>>,
}

impl Batch<'_> {
    /// The verdicts that the batch can give.
    fn settle(&self, harness: &mut Harness, pipeline: &Pipeline) -> BTreeMap<usize, TestResult> {
        let Pipeline { passes, flags } = pipeline;
        let (mut texts, mut modules, mut others) = (Texts::new(), BTreeMap::new(), BTreeMap::new());
        for (&place, case) in &self.cases {
            let prepared = harness.timed(Activity::Passes, |_| self.llvm.prepare(case, flags));
            let shared = prepared.and_then(|it| mixed::share(harness, it, &case.recipe, flags));
            if let Ok((module, other)) = shared {
                texts.insert(place, self.tagged(harness, module.clone(), place));
                modules.insert(place, module);
                others.extend(other.map(|object| (place, object)));
            }
        }
        let (mut groups, mut spoiled) = (merged(&texts), Modules::new());
        let mut stages = passes.split_inclusive(|it| pipelines::often_breaks_ir(it)).peekable();
        while let Some(stage) = stages.next() {
            let mut opt = |(group, text): (_, String)| {
                let opt = |input: &str| self.llvm.opt_all(harness, input, stage);
                self.bisect(OPTIMISER, group, &Pieces::of(&text), opt).done
            };
            groups = groups.into_iter().flat_map(&mut opt).collect();
            for (group, text) in &mut groups {
                let text = Pieces::of(text);
                group.retain(|&place| {
                    let checked = match stages.peek() {
                        Some(_) => (self.extract(harness, &text, place))
                            .and_then(|output| judge::validity(harness, &output)),
                        None => (self.refined(harness, &text, place, &modules[&place]))
                            .map(|output| drop(modules.insert(place, output))),
                    };
                    if let Err(TestError::Failed(_)) = checked {
                        spoiled.extend(modules.remove_entry(&place));
                    }
                    checked.is_ok()
                });
            }
        }
        let run = |(group, text): (_, String)| {
            self.run(harness, group, &Pieces::of(&text), flags, &others, |_| true)
        };
        let runs: Vec<_> = groups.into_iter().flat_map(run).collect();

        let (mut verdicts, mut failed) = (BTreeMap::new(), BTreeMap::new());
        for (place, run) in runs {
            match run {
                Ok(()) => drop(verdicts.insert(place, Ok(()))),
                Err(TestError::Failed(symptom)) => drop(failed.insert(place, *symptom)),
                Err(TestError::Inconclusive(..)) => {}
            }
        }
        if mixed::is_mixed(flags) {
            // As for one program, mixing is to blame only if LLVM is right by itself.
            let cases = failed.keys().map(|place| (*place, self.cases[place])).collect();
            let pure = Batch { cases, ..*self }.settle(harness, &mixed::without(pipeline));
            verdicts.extend(pure.into_iter().filter(|(_, verdict)| verdict.is_err()));
            return verdicts;
        }
        let failed = failed.into_iter().filter_map(|(at, it)| Some((at, modules.remove(&at)?, it)));
        verdicts.extend(self.explain_back_end(harness, failed, pipeline));
        verdicts.extend(self.explain_pass(harness, &spoiled, pipeline));
        verdicts
    }

    fn tagged(&self, harness: &mut Harness, mut module: Module, place: usize) -> String {
        merge::add_tag(&mut module, &merge::tag(place));
        let dialect = Dialect::llvm(self.llvm.tools.major);
        harness
            .timed(Activity::Text, |_| print_numbered(&module, dialect, merge::first_node(place)))
    }

    /// One program's part of what `opt` wrote.
    fn extract(
        &self,
        harness: &mut Harness,
        all: &Pieces<'_>,
        place: usize,
    ) -> CheckResult<Module> {
        let own = harness.timed(Activity::Text, |_| all.extract_code(place));
        Ok(PrintedModule::read(harness, own)?.module)
    }

    /// The same, if it is right.
    fn optimised(
        &self,
        harness: &mut Harness,
        all: &Pieces<'_>,
        place: usize,
    ) -> CheckResult<Module> {
        let module = self.extract(harness, all, place)?;
        single::check(harness, self.cases[&place], &module).map(|()| module)
    }

    /// The same, with z3's comparison to `input` if the case asks for that.
    fn refined(
        &self,
        harness: &mut Harness,
        all: &Pieces<'_>,
        place: usize,
        input: &Module,
    ) -> CheckResult<Module> {
        let output = self.optimised(harness, all, place)?;
        if self.cases[&place].recipe.checks.equiv {
            judge::equivalence(harness, input, &output)?;
        }
        Ok(output)
    }

    /// Compiles the programs of `group` in `text`, and runs each that `llc` gets through and that
    /// `is_run`.
    /// `others` has the built-in compiler's parts of mixed programs.
    fn run(
        &self,
        harness: &mut Harness,
        group: Vec<usize>,
        text: &Pieces<'_>,
        flags: &[String],
        others: &BTreeMap<usize, Vec<u8>>,
        is_run: impl Fn(usize) -> bool,
    ) -> Vec<(usize, CheckResult)> {
        if self.depth == Depth::Optimise {
            return group.into_iter().map(|place| (place, Ok(()))).collect();
        }
        let Bisected { done, crashed } = self
            .bisect(BACK_END, group, text, |it| self.llvm.llc_all(harness, it, flags, self.target));
        let mut runs: Vec<_> = crashed.into_iter().map(|(at, it)| (at, Err(it.into()))).collect();
        for (group, all) in done {
            for place in group {
                if !is_run(place) {
                    runs.push((place, Ok(())));
                    continue;
                }
                let own = harness.timed(Activity::Emulate, |_| {
                    merge::remove_tag(&all, self.target.object_format(), place)
                });
                let Some(own) = own else { continue };
                let objects = [&own].into_iter().chain(others.get(&place));
                let objects: Vec<_> = objects.map(Vec::as_slice).collect();
                runs.push((place, judge::machine(harness, self.cases[&place], &objects)));
            }
        }
        runs
    }
}

/// As few modules as hold all the programs, each with the places of those in it.
fn merged(texts: &Texts) -> Vec<(Vec<usize>, String)> {
    let (mut rest, mut modules) = (texts.keys().copied().collect::<Vec<_>>(), Vec::new());
    while !rest.is_empty() {
        let mut merged = Merged::default();
        let group = rest.extract_if(.., |place| merged.add(&texts[place])).collect();
        modules.push((group, merged.text()));
    }
    modules
}
