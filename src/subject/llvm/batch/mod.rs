//! Tests many programs with one `opt` and one `llc`, which take longer to start than to compile one.
//!
//! A batch settles a program that passes, and one whose failure a [cause](super::causes) explains:
//! a quarter of all programs meet such a fault, so their remedies are compiled together too. Any other
//! is tested alone, so a new finding never depends on its neighbours.

mod remedies;

use std::collections::BTreeMap;

use ehfuzz_ir::{Module, Target};

use super::driver::Text;
use super::merge::{self, Merged, Pieces};
use super::prepare::prepare;
use super::{Llvm, mixed, trial};
use crate::bench::Bench;
use crate::case::Case;
use crate::failure::{Checked, Trouble, Verdict};
use crate::judge;
use crate::subject::Pipeline;
use crate::tally::Step;

/// Cases for one target, by their places among all.
pub(super) type Cases<'a> = BTreeMap<usize, &'a Case>;

/// The tagged text of each program, by its place.
type Texts = BTreeMap<usize, String>;

type Modules = BTreeMap<usize, Module>;

pub(super) struct Batch<'a> {
    pub llvm: &'a Llvm,
    pub target: Target,
    pub cases: Cases<'a>,
}

impl Batch<'_> {
    /// The verdicts that the batch can give.
    pub(super) fn settle(
        &self,
        bench: &mut Bench,
        pipeline: &Pipeline,
    ) -> BTreeMap<usize, Verdict> {
        let Pipeline { passes, flags } = pipeline;
        let (mut texts, mut modules, mut others) = (Texts::new(), BTreeMap::new(), BTreeMap::new());
        for (&place, case) in &self.cases {
            let prepared = bench.timed(Step::Passes, |_| prepare(case, self.llvm.tools.major));
            let shared = prepared.and_then(|it| mixed::share(bench, it, &case.recipe, flags));
            if let Ok((module, other)) = shared {
                texts.insert(place, self.tagged(bench, module.clone(), place));
                modules.insert(place, module);
                others.extend(other.map(|object| (place, object)));
            }
        }
        let (mut runs, mut spoiled) = (Vec::new(), Modules::new());
        for (group, text) in merged(&texts) {
            let text = Pieces::of(&text);
            if passes.is_empty() {
                runs.extend(self.run(bench, group, &text, flags, &others));
                continue;
            }
            for (mut group, text) in bisect(group, &text, |it| self.llvm.opt_all(bench, it, passes))
            {
                let text = Pieces::of(&text);
                group.retain(|&place| {
                    let output = self.optimised(bench, &text, place);
                    if let Err(Trouble::Failed(_)) = output {
                        spoiled.extend(modules.remove_entry(&place));
                    }
                    output.map(|module| modules.insert(place, module)).is_ok()
                });
                runs.extend(self.run(bench, group, &text, flags, &others));
            }
        }

        let (mut verdicts, mut failed) = (BTreeMap::new(), BTreeMap::new());
        for (place, run) in runs {
            match run {
                Ok(()) => drop(verdicts.insert(place, Ok(()))),
                Err(Trouble::Failed(symptom)) => drop(failed.insert(place, *symptom)),
                Err(Trouble::Inconclusive(..)) => {}
            }
        }
        if mixed::is_mixed(flags) {
            // As for one program, mixing is to blame only if LLVM is right by itself.
            let cases = failed.keys().map(|place| (*place, self.cases[place])).collect();
            let pure = Batch { cases, ..*self }.settle(bench, &mixed::without(pipeline));
            verdicts.extend(pure.into_iter().filter(|(_, verdict)| verdict.is_err()));
            return verdicts;
        }
        let failed = failed.into_iter().filter_map(|(at, it)| Some((at, modules.remove(&at)?, it)));
        verdicts.extend(self.explain_back_end(bench, failed, pipeline));
        verdicts.extend(self.explain_pass(bench, &spoiled, pipeline));
        verdicts
    }

    fn tagged(&self, bench: &mut Bench, mut module: Module, place: usize) -> String {
        merge::add_tag(&mut module, &merge::tag(place));
        self.llvm.print(bench, module).text
    }

    /// One program's part of what `opt` wrote.
    fn extract(&self, bench: &mut Bench, all: &Pieces<'_>, place: usize) -> Checked<Module> {
        let own = bench.timed(Step::Text, |_| all.extract(place));
        Ok(Text::read(bench, own)?.module)
    }

    /// The same, if it is right.
    fn optimised(&self, bench: &mut Bench, all: &Pieces<'_>, place: usize) -> Checked<Module> {
        let module = self.extract(bench, all, place)?;
        trial::check(bench, self.cases[&place], &module).map(|()| module)
    }

    /// Compiles the programs of `group` in `text`, and runs each that `llc` does not fail on.
    /// `others` has the built-in compiler's parts of mixed programs.
    fn run(
        &self,
        bench: &mut Bench,
        group: Vec<usize>,
        text: &Pieces<'_>,
        flags: &[String],
        others: &BTreeMap<usize, Vec<u8>>,
    ) -> Vec<(usize, Checked)> {
        let mut runs = Vec::new();
        for (group, all) in
            bisect(group, text, |it| self.llvm.llc_all(bench, it, flags, self.target))
        {
            for place in group {
                let own = bench.timed(Step::Emulate, |_| merge::remove_tag(&all, place));
                let Some(own) = own else { continue };
                let objects = [&own].into_iter().chain(others.get(&place));
                let objects: Vec<_> = objects.map(Vec::as_slice).collect();
                runs.push((place, judge::machine(bench, self.cases[&place], &objects)));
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

/// Runs `tool` on the programs of `group` in `text`, and on ever smaller groups where it fails.
/// Gives each group on which it did not, with its output.
fn bisect<T>(
    group: Vec<usize>,
    text: &Pieces<'_>,
    mut tool: impl FnMut(&str) -> Checked<T>,
) -> Vec<(Vec<usize>, T)> {
    let (mut groups, mut done) = (vec![group], Vec::new());
    while let Some(mut group) = groups.pop() {
        if group.is_empty() {
            continue;
        }
        let message = match tool(&text.select(&group)) {
            Ok(output) => {
                done.push((group, output));
                continue;
            }
            Err(Trouble::Failed(symptom)) => symptom.message,
            Err(Trouble::Inconclusive(_, why)) => why,
        };
        // A tool works through a module in order, so those before the program that it names are
        // likely to pass. Apart from the later ones, they are not compiled again at each crash.
        match group.iter().position(|&place| message.contains(&merge::tag(place))) {
            Some(named) => {
                let mut later = group.split_off(named);
                later.retain(|&place| !message.contains(&merge::tag(place)));
                groups.extend([later, group]);
            }
            // A half of one program is no quicker here than alone.
            None => {
                let halves = [group.split_off(group.len() / 2), group];
                groups.extend(halves.into_iter().filter(|half| half.len() >= 2));
            }
        }
    }
    done
}
