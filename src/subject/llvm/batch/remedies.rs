//! Looks for the causes of a batch's failures, with one call of a tool for each round of remedies.

use std::collections::BTreeMap;

use ehfuzz_ir::Module;

use super::{Batch, Modules, Texts, bisect, merged};
use crate::bench::Bench;
use crate::failure::{BACK_END, Blame, Checked, Symptom, Trouble, Verdict};
use crate::judge;
use crate::subject::Pipeline;
use crate::subject::llvm::causes::{self, Inquiry};
use crate::subject::llvm::merge::Pieces;
use crate::subject::llvm::{pipelines, trial};
use crate::target::lane_name;

type Inquiries = BTreeMap<usize, Inquiry>;

impl Batch<'_> {
    /// The verdicts on those programs with wrong code that have a cause. Each comes as `llc` got it.
    pub(super) fn explain_back_end(
        &self,
        bench: &mut Bench,
        failed: impl Iterator<Item = (usize, Module, Symptom)>,
        pipeline: &Pipeline,
    ) -> Vec<(usize, Verdict)> {
        let Batch { llvm, target, .. } = *self;
        let inquiries = failed.map(|(place, module, symptom)| {
            (
                place,
                Inquiry::of_back_end(llvm.tools.major, module, target, &pipeline.flags, symptom),
            )
        });
        let subject = &llvm.tools.name();
        let blame = Blame { subject, stage: BACK_END, lane: lane_name(target), pipeline };
        self.explain(bench, inquiries.collect(), blame, |bench, group, text, flags, _| {
            self.run(bench, group, text, flags, &BTreeMap::new())
        })
    }

    /// The same for programs that `opt` spoiled, each as `opt` got it. Only the first pass that has
    /// causes is asked about.
    pub(super) fn explain_pass(
        &self,
        bench: &mut Bench,
        spoiled: &Modules,
        pipeline: &Pipeline,
    ) -> Vec<(usize, Verdict)> {
        let mut names = pipeline.passes.iter().map(|part| pipelines::sole_pass(part)).enumerate();
        let Some((at, Some(stage))) = names.find(|(_, name)| name.is_some_and(causes::knows_pass))
        else {
            return Vec::new();
        };
        let (earlier, pass) = (&pipeline.passes[..at], &pipeline.passes[at..=at]);
        let before = self.optimise(bench, spoiled, earlier).into_iter();
        let mut before: Modules = before.filter_map(|(at, it)| Some((at, it.ok()?))).collect();
        let inquiries =
            self.optimise(bench, &before, pass).into_iter().filter_map(|(place, after)| {
                let Err(Trouble::Failed(symptom)) = after else { return None };
                Some((
                    place,
                    Inquiry::of_pass(stage, before.remove(&place)?, self.target, *symptom),
                ))
            });
        let inquiries = inquiries.collect();
        let blame = Blame { subject: &self.llvm.tools.name(), stage, lane: "", pipeline };
        self.explain(bench, inquiries, blame, |bench, group, text, _, asked| {
            self.retry_pass(bench, group, text, pass, asked)
        })
    }

    /// What `passes` make of each module, if that is right.
    fn optimise(
        &self,
        bench: &mut Bench,
        modules: &Modules,
        passes: &[String],
    ) -> Vec<(usize, Checked<Module>)> {
        let mut results = Vec::new();
        if passes.is_empty() {
            for (&place, module) in modules {
                let checked = trial::check(bench, self.cases[&place], module);
                results.push((place, checked.map(|()| module.clone())));
            }
            return results;
        }
        let texts = modules.iter().map(|(&at, it)| (at, self.tagged(bench, it.clone(), at)));
        for (group, text) in merged(&texts.collect()) {
            let opt = |input: &str| self.llvm.opt_all(bench, input, passes);
            for (group, output) in bisect(group, &Pieces::of(&text), opt) {
                let output = Pieces::of(&output);
                results.extend(group.iter().map(|&at| (at, self.optimised(bench, &output, at))));
            }
        }
        results
    }

    /// Runs `pass` on remedied programs. No `llc` follows, so LLVM's verifier gets a call of its own.
    fn retry_pass(
        &self,
        bench: &mut Bench,
        group: Vec<usize>,
        text: &Pieces<'_>,
        pass: &[String],
        asked: &Inquiries,
    ) -> Vec<(usize, Checked)> {
        let mut results = Vec::new();
        for (mut group, output) in bisect(group, text, |it| self.llvm.opt_all(bench, it, pass)) {
            let output = Pieces::of(&output);
            group.retain(|&place| {
                let checked = self.extract(bench, &output, place).and_then(|module| {
                    if asked[&place].keeps_behaviour() {
                        trial::check(bench, self.cases[&place], &module)
                    } else {
                        judge::validity(bench, &module)
                    }
                });
                checked.map_err(|trouble| results.push((place, Err(trouble)))).is_ok()
            });
            let verify = |input: &str| self.llvm.opt(bench, input, &["verify".to_owned()], None);
            let valid = bisect(group, &output, verify).into_iter().flat_map(|(group, _)| group);
            results.extend(valid.map(|place| (place, Ok(()))));
        }
        results
    }

    /// Goes through the rounds of all inquiries. `attempt` tries the programs that share their flags.
    fn explain(
        &self,
        bench: &mut Bench,
        mut open: Inquiries,
        blame: Blame<'_>,
        attempt: impl Fn(
            &mut Bench,
            Vec<usize>,
            &Pieces<'_>,
            &[String],
            &Inquiries,
        ) -> Vec<(usize, Checked)>,
    ) -> Vec<(usize, Verdict)> {
        let mut explained = Vec::new();
        while !open.is_empty() {
            open.retain(|_, inquiry| inquiry.remedy());
            let mut by_flags = BTreeMap::<_, Texts>::new();
            for (&place, inquiry) in &open {
                let (module, flags) = inquiry.attempt();
                let text = self.tagged(bench, module.clone(), place);
                by_flags.entry(flags.to_vec()).or_default().insert(place, text);
            }
            let mut asked = std::mem::take(&mut open);
            for (flags, texts) in &by_flags {
                for (group, text) in merged(texts) {
                    for (place, result) in attempt(bench, group, &Pieces::of(&text), flags, &asked)
                    {
                        let Some(mut inquiry) = asked.remove(&place) else { continue };
                        match inquiry.hear(result) {
                            Some(symptom) => {
                                explained.push((place, Err(Trouble::from(symptom).blame(blame))));
                            }
                            None => drop(open.insert(place, inquiry)),
                        }
                    }
                }
            }
        }
        explained
    }
}
