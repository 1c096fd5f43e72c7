//! LLVM's `opt` and `llc` as a subject.
//!
//! A program is lowered to plain IR ([`prepare`]), goes through a pipeline ([`pipelines`]) together
//! with others ([`batch`]), and runs in the emulator. One that fails is tried alone, to find the stage
//! to blame ([`trial`]) and whether a fault that is understood explains it ([`causes`]).

mod batch;
mod causes;
mod clang;
mod driver;
mod install;
mod merge;
mod mixed;
mod pipelines;
mod prepare;
mod trial;

use std::path::Path;

use ehfuzz_ir::{Module, Target};

pub(super) use clang::{CLANG, Clang};
pub(crate) use install::Installation;
pub(super) use prepare::prepare;

use super::{Description, Pipeline, Reproduction, Subject, SubjectOptions};
use crate::bench::Bench;
use crate::case::Case;
use crate::error::Error;
use crate::failure::{BACK_END, Blame, Failure, Trouble, Verdict};
use crate::seed;
use batch::Batch;
use trial::Trial;

/// The start of the subject's values of `--subject`.
pub(super) const LLVM: &str = "llvm";

/// The files in the commands that reproduce a failure.
const INPUT_FILE: &str = "input.ll";
const OPTIMISED_FILE: &str = "optimised.ll";
const OBJECT_FILE: &str = "output.obj";

pub(super) struct Llvm {
    tools: Installation,
    options: SubjectOptions,
}

impl Llvm {
    pub(super) fn open(spec: &str, options: &SubjectOptions) -> Result<Llvm, Error> {
        let llvm = Llvm { tools: Installation::named(spec)?, options: options.clone() };
        let Pipeline { passes, flags } = llvm.pinned(Pipeline::default());
        if !passes.is_empty() {
            llvm.try_out("--passes", &llvm.tools.opt, &driver::opt_args(&passes))?;
        }
        if !flags.is_empty() {
            llvm.try_out(
                "--llc-flags",
                &llvm.tools.llc,
                &driver::llc_args(&flags, Target::X64Msvc),
            )?;
        }
        Ok(llvm)
    }

    /// Refuses what the user pinned if even an empty module cannot go through it.
    fn try_out(&self, option: &str, program: &Path, args: &[String]) -> Result<(), Error> {
        match self.start(program, args, &Module::new(Target::X64Msvc).to_string()) {
            Ok(done) if !done.succeeded() => {
                let said = done.stderr.lines().next().unwrap_or_default();
                Err(Error::Usage(format!(
                    "{} does not take this {option}: {said}",
                    self.tools.name()
                )))
            }
            _ => Ok(()),
        }
    }

    /// The other releases that are installed.
    fn others(&self) -> impl Iterator<Item = Llvm> {
        let others = Installation::all().into_iter().filter(|it| it.spec != self.tools.spec);
        others.map(|tools| Llvm { tools, options: self.options.clone() })
    }

    /// `pipeline`, with whatever the user pinned in place of its own.
    fn pinned(&self, mut pipeline: Pipeline) -> Pipeline {
        if let Some(list) = &self.options.passes {
            pipeline = Pipeline { passes: pipelines::split(list), ..mixed::without(&pipeline) };
        }
        if let Some(flags) = &self.options.llc_flags {
            pipeline.flags = flags.split_whitespace().map(String::from).collect();
        }
        pipeline
    }
}

/// What another release's `verdict` says of the failure, in words.
fn compare(verdict: Verdict, failure: &Failure) -> String {
    let wanted = &failure.signature;
    match verdict {
        Ok(()) => "passes".to_owned(),
        Err(Trouble::Inconclusive(_, why)) => format!("no verdict: {why}"),
        Err(Trouble::Failed(found)) => match found.signature {
            it if (it.kind, &it.stage, &it.class)
                == (wanted.kind, &wanted.stage, &wanted.class) =>
            {
                "has the fault".to_owned()
            }
            it => format!("fails otherwise: {it}"),
        },
    }
}

impl Subject for Llvm {
    fn describe(&self) -> Description {
        let Installation { spec, version, .. } = self.tools.clone();
        Description { spec, options: self.options.clone(), version }
    }

    fn random_pipeline(&self, seed: u64) -> Pipeline {
        self.pinned(pipelines::random(&mut seed::rng(seed, "LLVM pipeline"), self.tools.major))
    }

    fn usual_pipelines(&self) -> Vec<Pipeline> {
        let mut distinct = Vec::new();
        for pipeline in pipelines::usual(self.tools.major).into_iter().map(|it| self.pinned(it)) {
            if !distinct.contains(&pipeline) {
                distinct.push(pipeline);
            }
        }
        distinct
    }

    fn test(&self, bench: &mut Bench, case: &Case, pipeline: &Pipeline) -> Verdict {
        let blame = Blame { subject: super::BUILTIN, stage: "lowering", lane: "", pipeline };
        Trial::new(bench, self, case, pipeline).map_err(|trouble| trouble.blame(blame))?.run(bench)
    }

    fn test_batch(&self, bench: &mut Bench, cases: &[&Case], seed: u64) -> Vec<Verdict> {
        let mut verdicts = vec![Ok(()); cases.len()];
        for (target, salt) in Target::ALL.into_iter().zip(0..) {
            let pipeline = self.random_pipeline(seed::program_seed(seed, salt));
            let group = cases.iter().copied().enumerate();
            let group = group.filter(|(_, case)| case.recipe.target == target);
            let together = group.clone().filter(|(_, case)| !case.recipe.checks.equiv).collect();
            let mut settled =
                Batch { llvm: self, target, cases: together }.settle(bench, &pipeline);
            for (index, case) in group {
                verdicts[index] =
                    settled.remove(&index).unwrap_or_else(|| self.test(bench, case, &pipeline));
            }
        }
        verdicts
    }

    fn retest(&self, bench: &mut Bench, case: &Case, wanted: &Failure) -> Option<Failure> {
        let trial = Trial::new(bench, self, case, &wanted.pipeline).ok()?;
        let trouble = match trial.optimised(bench, &trial.input, &wanted.pipeline.passes, None) {
            Ok(output) if wanted.signature.stage == BACK_END => {
                let trouble = trial.execute(bench, &output).err()?;
                trial.blame_back_end(bench, &output, trouble)
            }
            Err(trouble) if wanted.signature.stage != BACK_END => {
                trial.blame_passes(bench, trouble)
            }
            _ => return None,
        };
        match trouble {
            Trouble::Failed(found) if found.signature == wanted.signature => Some(*found),
            _ => None,
        }
    }

    fn isolate(
        &self,
        bench: &mut Bench,
        case: &Case,
        failure: &Failure,
    ) -> Vec<(Module, Pipeline)> {
        let Ok(trial) = Trial::new(bench, self, case, &failure.pipeline) else { return Vec::new() };
        match trial.optimised(bench, &trial.input, &failure.pipeline.passes, None) {
            Ok(output) => {
                vec![(output.module, Pipeline { passes: Vec::new(), ..failure.pipeline.clone() })]
            }
            Err(Trouble::Failed(symptom)) => {
                let culprit = trial.culprit(bench, *symptom);
                let alone = |form| Pipeline { passes: vec![form], flags: Vec::new() };
                culprit
                    .forms
                    .into_iter()
                    .map(|form| (culprit.before.module.clone(), alone(form)))
                    .collect()
            }
            Err(Trouble::Inconclusive(..)) => Vec::new(),
        }
    }

    fn objects(&self, bench: &mut Bench, case: &Case, failure: &Failure) -> Option<Vec<Vec<u8>>> {
        let passes = &failure.pipeline.passes;
        let trial = Trial::new(bench, self, case, &failure.pipeline).ok()?;
        if passes.is_empty() {
            return trial.objects(bench, &trial.input).ok();
        }
        let output = self.opt(bench, &trial.input.text, passes, None).ok()?;
        let output = driver::Text::read(bench, output).ok()?;
        trial.objects(bench, &output).ok()
    }

    fn reproduce(
        &self,
        bench: &mut Bench,
        case: &Case,
        failure: &Failure,
        _file: &str,
    ) -> Reproduction {
        let Pipeline { passes, flags } = &failure.pipeline;
        let input = prepare(case, self.tools.major).ok().and_then(|module| {
            let (share, _) = mixed::share(bench, module, &case.recipe, flags).ok()?;
            Some((INPUT_FILE.to_owned(), self.print(bench, share).text))
        });
        let mut commands = Vec::new();
        if !passes.is_empty() {
            commands.push(self.tools.command_line(
                &self.tools.opt,
                driver::opt_args(passes),
                INPUT_FILE,
                OPTIMISED_FILE,
            ));
        }
        if failure.signature.stage == BACK_END {
            let from = if passes.is_empty() { INPUT_FILE } else { OPTIMISED_FILE };
            commands.push(self.tools.command_line(
                &self.tools.llc,
                driver::llc_args(flags, case.recipe.target),
                from,
                OBJECT_FILE,
            ));
        }
        Reproduction { input, commands }
    }

    fn other_versions(
        &self,
        bench: &mut Bench,
        case: &Case,
        failure: &Failure,
    ) -> Vec<(String, String)> {
        let Pipeline { passes, flags } = &failure.pipeline;
        let test = |other: Llvm| {
            let pipeline = pipelines::spelled(passes, flags, other.tools.major);
            (other.tools.version.clone(), compare(other.test(bench, case, &pipeline), failure))
        };
        self.others().map(test).collect()
    }
}
