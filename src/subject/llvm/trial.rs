//! One program through one pipeline, and the search for the stage to blame.
//!
//! After `opt`, the verifier and the interpreter judge its output. If that is wrong, a binary search
//! finds the first wrong part of the pipeline, and `-opt-bisect-limit` the first wrong step in that
//! part. If it is right and the machine code is wrong, the back end is to blame.

use ehfuzz_ir::Module;

use super::driver::Text;
use super::prepare::prepare;
use super::{Llvm, mixed, pipelines};
use crate::bench::Bench;
use crate::case::Case;
use crate::failure::{BACK_END, Blame, Checked, Symptom, Trouble, Verdict};
use crate::judge;
use crate::subject::{BUILTIN, Pipeline};
use crate::tally::Step;
use crate::target::lane_name;

pub(super) struct Trial<'a> {
    pub llvm: &'a Llvm,
    pub case: &'a Case,
    pub pipeline: &'a Pipeline,
    /// What `opt` reads.
    pub input: Text,
}

/// The first pass whose output is wrong.
pub(super) struct Culprit {
    pub pass: String,
    /// Ways to run it alone.
    pub forms: Vec<String>,
    /// What it was given.
    pub before: Text,
    pub symptom: Symptom,
}

impl<'a> Trial<'a> {
    pub(super) fn new(
        bench: &mut Bench,
        llvm: &'a Llvm,
        case: &'a Case,
        pipeline: &'a Pipeline,
    ) -> Checked<Trial<'a>> {
        let module = bench.timed(Step::Passes, |_| prepare(case, llvm.tools.major))?;
        Ok(Trial { llvm, case, pipeline, input: llvm.print(bench, module) })
    }

    pub(super) fn run(&self, bench: &mut Bench) -> Verdict {
        let optimised = match self.optimised(bench, &self.input, &self.pipeline.passes, None) {
            Ok(optimised) => optimised,
            Err(trouble) => return Err(self.blame_passes(bench, trouble)),
        };
        let Err(trouble) = self.execute(bench, &optimised) else { return Ok(()) };
        Err(self.blame_back_end(bench, &optimised, trouble))
    }

    /// What `passes` make of `input`, if that is valid and does what the program does.
    pub(super) fn optimised(
        &self,
        bench: &mut Bench,
        input: &Text,
        passes: &[String],
        limit: Option<usize>,
    ) -> Checked<Text> {
        if passes.is_empty() {
            return Ok(input.clone());
        }
        let output = self.llvm.opt(bench, &input.text, passes, limit)?;
        let output = Text::read(bench, output)?;
        check(bench, self.case, &output.module)?;
        if self.case.recipe.checks.equiv {
            judge::equivalence(bench, &input.module, &output.module)?;
        }
        Ok(output)
    }

    /// The objects of a program that `opt` is done with.
    pub(super) fn objects(&self, bench: &mut Bench, program: &Text) -> Checked<Vec<Vec<u8>>> {
        let (recipe, flags) = (&self.case.recipe, &self.pipeline.flags);
        if !mixed::is_mixed(flags) {
            return Ok(vec![self.llvm.llc(bench, &program.text, flags, recipe.target)?]);
        }
        let (share, other) = mixed::share(bench, program.module.clone(), recipe, flags)?;
        let text = self.llvm.print(bench, share).text;
        Ok([self.llvm.llc(bench, &text, flags, recipe.target)?].into_iter().chain(other).collect())
    }

    pub(super) fn execute(&self, bench: &mut Bench, program: &Text) -> Checked {
        let objects = self.objects(bench, program)?;
        judge::machine(bench, self.case, &objects.iter().map(Vec::as_slice).collect::<Vec<_>>())
    }

    fn blame(&self, trouble: Trouble<Symptom>, stage: &str, lane: &str) -> Trouble {
        let subject = &self.llvm.tools.name();
        trouble.blame(Blame { subject, stage, lane, pipeline: self.pipeline })
    }

    /// LLVM is not to blame if what it was given is wrong already.
    fn check_input(&self, bench: &mut Bench) -> Verdict {
        let blame =
            Blame { subject: BUILTIN, stage: "lowering", lane: "", pipeline: self.pipeline };
        check(bench, self.case, &self.input.module).map_err(|trouble| trouble.blame(blame))
    }

    pub(super) fn blame_back_end(
        &self,
        bench: &mut Bench,
        optimised: &Text,
        trouble: Trouble<Symptom>,
    ) -> Trouble {
        let Trouble::Failed(symptom) = trouble else { return self.blame(trouble, BACK_END, "") };
        if let Err(ours) = self.check_input(bench) {
            return ours;
        }
        let mut lane = lane_name(self.case.recipe.target).to_owned();
        if mixed::is_mixed(&self.pipeline.flags) {
            let pure = mixed::without(self.pipeline);
            let trial = Trial { pipeline: &pure, input: self.input.clone(), ..*self };
            if let Err(failed @ Trouble::Failed(_)) = trial.run(bench) {
                return failed;
            }
            lane = format!("{lane} {}", mixed::MIXED);
        }
        let symptom = self.explain_back_end(bench, optimised, *symptom);
        self.blame(symptom.into(), BACK_END, &lane)
    }

    pub(super) fn blame_passes(&self, bench: &mut Bench, trouble: Trouble<Symptom>) -> Trouble {
        let Trouble::Failed(symptom) = trouble else { return self.blame(trouble, "", "") };
        if let Err(ours) = self.check_input(bench) {
            return ours;
        }
        let culprit = self.culprit(bench, *symptom);
        let symptom = self.explain_pass(bench, &culprit);
        self.blame(symptom.into(), &culprit.pass, "")
    }

    /// The pass to blame for `symptom`, which the whole pipeline shows.
    pub(super) fn culprit(&self, bench: &mut Bench, symptom: Symptom) -> Culprit {
        let passes = &self.pipeline.passes;
        let by_parts = |count| self.optimised(bench, &self.input, &passes[..count], None);
        let (count, before, symptom) =
            first_wrong(passes.len(), self.input.clone(), symptom, by_parts);
        let (passes, part) = (&passes[..count], &passes[count - 1]);
        let whole = |pass: &str, before, symptom| Culprit {
            pass: pass.to_owned(),
            forms: vec![part.clone()],
            before,
            symptom,
        };
        if let Some(pass) = pipelines::sole_pass(part) {
            return whole(pass, before, symptom);
        }
        let steps = self.llvm.steps(bench, &self.input.text, passes).unwrap_or_default();
        if steps.is_empty() {
            return whole(part, before, symptom);
        }
        let by_steps = |limit| self.optimised(bench, &self.input, passes, Some(limit));
        let (count, before, symptom) =
            first_wrong(steps.len(), self.input.clone(), symptom, by_steps);
        let pass = steps[count - 1].clone();
        Culprit { forms: pipelines::forms_of(&pass, self.llvm.tools.major), pass, before, symptom }
    }
}

/// Whether `module` is valid and does what the case's does.
pub(super) fn check(bench: &mut Bench, case: &Case, module: &Module) -> Checked {
    judge::validity(bench, module)?;
    match judge::behaviour(bench, case, module, &case.expectations) {
        // The machine can still judge what the interpreter cannot run.
        Err(Trouble::Inconclusive(..)) => Ok(()),
        verdict => verdict,
    }
}

/// A number of steps whose output is wrong while that of one fewer is right, with both results.
/// `right` is the output of none, and `wrong` what is wrong with that of all `steps`.
fn first_wrong(
    steps: usize,
    mut right: Text,
    mut wrong: Symptom,
    mut output_of: impl FnMut(usize) -> Checked<Text>,
) -> (usize, Text, Symptom) {
    let (mut low, mut high) = (0, steps);
    while high - low > 1 {
        let middle = low.midpoint(high);
        match output_of(middle) {
            Ok(output) => (low, right) = (middle, output),
            Err(Trouble::Failed(symptom)) => (high, wrong) = (middle, *symptom),
            Err(Trouble::Inconclusive(..)) => low = middle,
        }
    }
    (high, right, wrong)
}
