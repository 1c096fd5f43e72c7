//! Looks for the causes of a batch's failures, with one call of a tool for each round of remedies.

use std::collections::BTreeMap;

use ehfuzz_ir::Module;

use super::{Batch, Modules, Texts, merged};
use crate::Harness;
use crate::Pipeline;
use crate::judge;
use crate::subject::llvm::causes::{self, CauseSearch};
use crate::subject::llvm::merge::Pieces;
use crate::subject::llvm::{pipelines, single};
use crate::verdict::{BACK_END, Blame, CheckResult, OPTIMISER, Symptom, TestError, TestResult};

type Searches = BTreeMap<usize, CauseSearch>;

impl Batch<'_> {
    /// The verdicts on those programs with a crash or wrong code that have a cause. Each comes as `llc` got it.
    pub(super) fn explain_back_end(
        &self,
        harness: &mut Harness,
        failed: impl Iterator<Item = (usize, Module, Symptom)>,
        pipeline: &Pipeline,
    ) -> Vec<(usize, TestResult)> {
        let Batch { llvm, target, .. } = *self;
        let subject = &llvm.tools.name();
        let searches = failed.map(|(place, module, symptom)| {
            (place, CauseSearch::of_back_end(subject, module, target, &pipeline.flags, symptom))
        });
        let blame = Blame { subject, stage: BACK_END, lane: target.lane_name(), pipeline };
        self.explain(harness, searches.collect(), blame, |harness, group, text, flags, asked| {
            let is_run = |place| asked[&place].keeps_behaviour();
            self.run(harness, group, text, flags, &BTreeMap::new(), is_run)
        })
    }

    /// The same for programs that `opt` spoiled, each as `opt` got it. Only the likeliest pass that has
    /// causes is asked about.
    pub(super) fn explain_pass(
        &self,
        harness: &mut Harness,
        spoiled: &Modules,
        pipeline: &Pipeline,
    ) -> Vec<(usize, TestResult)> {
        let names = pipeline.passes.iter().map(|part| pipelines::sole_pass(part)).enumerate();
        let known = names.filter(|(_, name)| name.is_some_and(causes::knows_pass));
        let Some((at, Some(stage))) =
            known.min_by_key(|it| !pipelines::often_breaks_ir(&pipeline.passes[it.0]))
        else {
            return Vec::new();
        };
        let (earlier, pass) = (&pipeline.passes[..at], &pipeline.passes[at..=at]);
        let before = self.optimise(harness, spoiled, earlier).into_iter();
        let mut before: Modules = before.filter_map(|(at, it)| Some((at, it.ok()?))).collect();
        let searches =
            self.optimise(harness, &before, pass).into_iter().filter_map(|(place, after)| {
                let Err(TestError::Failed(symptom)) = after else { return None };
                Some((
                    place,
                    CauseSearch::of_pass(stage, before.remove(&place)?, self.target, *symptom),
                ))
            });
        let searches = searches.collect();
        let blame = Blame { subject: &self.llvm.tools.name(), stage, lane: "", pipeline };
        self.explain(harness, searches, blame, |harness, group, text, _, asked| {
            self.retry_pass(harness, group, text, pass, asked)
        })
    }

    /// What `passes` make of each module, if that is right.
    fn optimise(
        &self,
        harness: &mut Harness,
        modules: &Modules,
        passes: &[String],
    ) -> Vec<(usize, CheckResult<Module>)> {
        let mut results = Vec::new();
        if passes.is_empty() {
            for (&place, module) in modules {
                let checked = single::check(harness, self.cases[&place], module);
                results.push((place, checked.map(|()| module.clone())));
            }
            return results;
        }
        let texts = modules.iter().map(|(&at, it)| (at, self.tagged(harness, it.clone(), at)));
        for (group, text) in merged(&texts.collect()) {
            let opt = |input: &str| self.llvm.opt_all(harness, input, passes);
            for (group, output) in self.bisect(OPTIMISER, group, &Pieces::of(&text), opt).done {
                let output = Pieces::of(&output);
                results.extend(group.iter().map(|&at| (at, self.optimised(harness, &output, at))));
            }
        }
        results
    }

    /// Runs `pass` on remedied programs. No `llc` follows, so LLVM's verifier gets a call of its own.
    fn retry_pass(
        &self,
        harness: &mut Harness,
        group: Vec<usize>,
        text: &Pieces<'_>,
        pass: &[String],
        asked: &Searches,
    ) -> Vec<(usize, CheckResult)> {
        let mut results = Vec::new();
        for (mut group, output) in
            self.bisect(OPTIMISER, group, text, |it| self.llvm.opt_all(harness, it, pass)).done
        {
            let output = Pieces::of(&output);
            group.retain(|&place| {
                let checked = self.extract(harness, &output, place).and_then(|module| {
                    if asked[&place].keeps_behaviour() {
                        single::check(harness, self.cases[&place], &module)
                    } else {
                        judge::validity(harness, &module)
                    }
                });
                checked.map_err(|error| results.push((place, Err(error)))).is_ok()
            });
            let verify = |input: &str| self.llvm.opt(harness, input, &["verify".to_owned()], None);
            let valid = self
                .bisect(OPTIMISER, group, &output, verify)
                .done
                .into_iter()
                .flat_map(|(group, _)| group);
            results.extend(valid.map(|place| (place, Ok(()))));
        }
        results
    }

    /// Goes through the rounds of all searches. `attempt` tries the programs that share their flags.
    fn explain(
        &self,
        harness: &mut Harness,
        mut open: Searches,
        blame: Blame<'_>,
        attempt: impl Fn(
            &mut Harness,
            Vec<usize>,
            &Pieces<'_>,
            &[String],
            &Searches,
        ) -> Vec<(usize, CheckResult)>,
    ) -> Vec<(usize, TestResult)> {
        let mut explained = Vec::new();
        while !open.is_empty() {
            open.retain(|_, search| search.remedy());
            let mut by_flags = BTreeMap::<_, Texts>::new();
            for (&place, search) in &open {
                let (module, flags) = search.attempt();
                let text = self.tagged(harness, module.clone(), place);
                by_flags.entry(flags.to_vec()).or_default().insert(place, text);
            }
            let mut asked = std::mem::take(&mut open);
            for (flags, texts) in &by_flags {
                for (group, text) in merged(texts) {
                    for (place, result) in
                        attempt(harness, group, &Pieces::of(&text), flags, &asked)
                    {
                        let Some(mut search) = asked.remove(&place) else { continue };
                        match search.record_result(result) {
                            Some(symptom) => {
                                explained.push((place, Err(TestError::from(symptom).blame(blame))));
                            }
                            None => drop(open.insert(place, search)),
                        }
                    }
                }
            }
        }
        explained
    }
}
