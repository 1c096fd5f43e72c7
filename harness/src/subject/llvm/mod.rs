//! LLVM's `opt` and `llc` as a subject.
//!
//! A program is lowered to plain IR ([`prepare`]), goes through a pipeline ([`search`]) together
//! with others ([`batch`]), and runs in the emulator. One that fails is tried alone, to find the stage
//! to blame ([`single`]) and whether a fault that is understood explains it ([`causes`]).

mod batch;
mod causes;
pub(super) mod clang;
mod covering;
mod driver;
mod flags;
mod install;
mod machine_pass;
mod merge;
mod mixed;
mod pipelines;
mod prepare;
mod recent;
mod reproduce;
mod search;
mod sections;
mod single;
mod support;

use std::path::{Path, PathBuf};

use ehfuzz_ir::{Module, Target};
use ehfuzz_platform::Os;

pub use install::Installation;
pub(super) use prepare::prepare;

use super::{
    BatchContext, BlamedMachinePass, Description, Family, Properties, Reproduction, Subject,
    SubjectOptions,
};
use crate::Harness;
use crate::Pipeline;
use crate::case::Case;
use crate::error::Error;
use crate::tools::Residents;
use crate::verdict::{BACK_END, Blame, CheckResult, Failure, TestError, TestResult};
use crate::{judge, known, seed};
use single::Single;

/// The start of the subject's values of `--subject`.
const LLVM: &str = "llvm";

pub(super) const FAMILY: Family = Family {
    name: LLVM,
    forms: "llvm, llvm-N, llvm:BIN_DIR",
    help: "llvm (the newest installed), llvm-N, llvm:BIN_DIR",
    properties: |spec| Properties {
        shares_processes: true,
        async_eh_on: async_eh_on(spec),
        ..Properties::default()
    },
    open: |spec, options| Ok(Box::new(Llvm::open(spec, options)?)),
};

/// Where the release that `spec` names unwinds from a faulting instruction.
fn async_eh_on(spec: &str) -> Option<Os> {
    known::release(spec).is_none_or(|it| it.1 >= prepare::ASYNC_EH_SINCE).then_some(Os::Windows)
}

struct Llvm {
    tools: Installation,
    options: SubjectOptions,
    missing: support::Missing,
    recent: recent::RecentCalls,
    /// Only batches switch them on. A report is made with the very commands that it shows.
    residents: Residents,
}

impl Llvm {
    fn new(tools: Installation, options: &SubjectOptions) -> Llvm {
        let (missing, recent, residents) = Default::default();
        Llvm { tools, options: options.clone(), missing, recent, residents }
    }

    fn open(spec: &str, options: &SubjectOptions) -> Result<Llvm, Error> {
        let llvm = Llvm::new(Installation::named(spec)?, options);
        let Pipeline { passes, flags } = llvm.pinned(Pipeline::default());
        if !passes.is_empty() {
            llvm.try_out("--passes", &llvm.tools.opt, &llvm.opt_args(&passes), Target::DEFAULT)?;
        }
        if !flags.is_empty() {
            // A flag may be for one target only.
            let try_on = |target| {
                llvm.try_out("--llc-flags", &llvm.tools.llc, &llvm.llc_args(&flags, target), target)
            };
            let others = llvm.targets().into_iter().filter(|&it| it != Target::DEFAULT);
            others.fold(try_on(Target::DEFAULT), |tried, target| {
                tried.or_else(|first| try_on(target).map_err(|_| first))
            })?;
        }
        Ok(llvm)
    }

    /// Refuses what the user pinned if even an empty module cannot go through it.
    fn try_out(
        &self,
        option: &str,
        program: &Path,
        args: &[String],
        target: Target,
    ) -> Result<(), Error> {
        let (mut command, empty) =
            (driver::command(program, args), Module::new(target).to_string());
        let _folder = self.write_section_list(&mut command, &empty)?;
        match crate::tools::probe(&mut command, empty.as_bytes(), self.options.limits())? {
            done if done.exit.is_not_run() => {
                let (program, said) = (program.display(), done.first_message());
                Err(Error::Tool(format!("cannot run {program} ({}) {said}", done.exit)))
            }
            done if !done.succeeded() && !done.exit.is_inconclusive() => {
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
        others.map(|tools| Llvm::new(tools, &self.options))
    }

    /// The case as `opt` gets it, after the remedies that `flags` ask for.
    fn prepare(&self, case: &Case, flags: &[String]) -> CheckResult<Module> {
        let remedied = causes::Remedied::as_asked(case, flags);
        prepare(remedied.as_ref().map_or(case, |it| &it.case), self.tools.major)
    }

    /// Those that still differ with what the user pinned, and without what this build lacks.
    fn distinct(&self, pipelines: Vec<Pipeline>, target: Target) -> Vec<Pipeline> {
        let mut distinct = Vec::new();
        for mut pipeline in pipelines.into_iter().map(|it| self.pinned(it)) {
            self.leave_out_missing(&mut pipeline, target);
            if !distinct.contains(&pipeline) {
                distinct.push(pipeline);
            }
        }
        distinct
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
fn compare(verdict: TestResult, failure: &Failure) -> String {
    let wanted = &failure.signature;
    match verdict {
        Ok(()) => "passes".to_owned(),
        Err(TestError::Inconclusive(_, why)) => format!("no verdict: {why}"),
        Err(TestError::Failed(found)) => match found.signature {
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

    fn name(&self) -> String {
        self.tools.name()
    }

    fn programs(&self) -> Vec<PathBuf> {
        vec![self.tools.opt.clone(), self.tools.llc.clone()]
    }

    fn targets(&self) -> Vec<Target> {
        judge::runnable_targets()
    }

    fn random_pipeline(&self, seed: u64, target: Target) -> Pipeline {
        let rng = &mut seed::rng(seed, "LLVM pipeline");
        let mut pipeline = self.pinned(pipelines::random(rng, self.tools.major, target));
        self.leave_out_missing(&mut pipeline, target);
        pipeline
    }

    fn usual_pipelines(&self, target: Target) -> Vec<Pipeline> {
        self.distinct(pipelines::usual(self.tools.major, target), target)
    }

    fn main_pipelines(&self, target: Target) -> Vec<Pipeline> {
        self.distinct(pipelines::main(self.tools.major), target)
    }

    /// Nothing else is left out: a pipeline that this build cannot run must give no verdict.
    fn adopt(&self, Pipeline { passes, flags }: &Pipeline) -> Pipeline {
        let mut pipeline = pipelines::spelled(passes, flags, self.tools.major);
        pipeline.passes.retain(|pass| pass != pipelines::WIN_EH_PREPARE || !self.lacks_pass(pass));
        pipeline
    }

    fn test(&self, harness: &mut Harness, case: &Case, pipeline: &Pipeline) -> TestResult {
        let blame = Blame { subject: super::BUILTIN, stage: "lowering", lane: "", pipeline };
        Single::new(harness, self, case, pipeline).map_err(|error| error.blame(blame))?.run(harness)
    }

    fn test_together(
        &self,
        harness: &mut Harness,
        cases: &[&Case],
        pipeline: &Pipeline,
    ) -> Vec<TestResult> {
        batch::test(self, harness, cases, pipeline, batch::Depth::Run).0
    }

    fn test_batch(
        &self,
        harness: &mut Harness,
        cases: &[&Case],
        context: BatchContext<'_>,
    ) -> Vec<TestResult> {
        let mut verdicts = vec![Ok(()); cases.len()];
        for target in self.targets() {
            let group = cases.iter().copied().enumerate();
            let (places, group): (Vec<_>, Vec<_>) =
                group.filter(|(_, case)| case.recipe.target == target).unzip();
            if group.is_empty() {
                continue;
            }
            let results = self.search(harness, &group, target, context);
            for (place, verdict) in places.into_iter().zip(results) {
                verdicts[place] = verdict;
            }
        }
        verdicts
    }

    fn retest(&self, harness: &mut Harness, case: &Case, wanted: &Failure) -> Option<Failure> {
        let single = Single::new(harness, self, case, &wanted.pipeline).ok()?;
        let error = match single.optimised(harness, &single.input, &wanted.pipeline.passes, None) {
            Ok(output) if wanted.signature.stage == BACK_END => {
                let error = single.execute(harness, &output).err()?;
                single.blame_back_end(harness, &output, error, Some(&wanted.signature))
            }
            Err(error) if wanted.signature.stage != BACK_END => single.blame_passes(harness, error),
            _ => return None,
        };
        match error {
            TestError::Failed(found) if found.signature.is_case_of(&wanted.signature) => {
                Some(*found)
            }
            _ => None,
        }
    }

    fn isolate(
        &self,
        harness: &mut Harness,
        case: &Case,
        failure: &Failure,
    ) -> Vec<(Module, Pipeline)> {
        let Ok(single) = Single::new(harness, self, case, &failure.pipeline) else {
            return Vec::new();
        };
        match single.optimised(harness, &single.input, &failure.pipeline.passes, None) {
            Ok(output) => {
                vec![(output.module, Pipeline { passes: Vec::new(), ..failure.pipeline.clone() })]
            }
            Err(TestError::Failed(symptom)) => {
                let blamed = single.blamed_pass(harness, *symptom);
                let alone = |form| Pipeline { passes: vec![form], flags: Vec::new() };
                blamed
                    .forms
                    .into_iter()
                    .map(|form| (blamed.before.module.clone(), alone(form)))
                    .collect()
            }
            Err(TestError::Inconclusive(..)) => Vec::new(),
        }
    }

    fn objects(
        &self,
        harness: &mut Harness,
        case: &Case,
        failure: &Failure,
    ) -> Option<Vec<Vec<u8>>> {
        let passes = &failure.pipeline.passes;
        let single = Single::new(harness, self, case, &failure.pipeline).ok()?;
        if passes.is_empty() {
            return single.objects(harness, &single.input).ok();
        }
        let output = self.opt(harness, &single.input.text, passes, None).ok()?;
        let output = driver::PrintedModule::read(harness, output).ok()?;
        single.objects(harness, &output).ok()
    }

    fn reproduce(
        &self,
        harness: &mut Harness,
        case: &Case,
        failure: &Failure,
        _file: &str,
    ) -> Reproduction {
        self.reproduction(harness, case, failure)
    }

    fn blame_machine_pass(
        &self,
        harness: &mut Harness,
        case: &Case,
        failure: &Failure,
    ) -> Option<BlamedMachinePass> {
        let single = Single::new(harness, self, case, &failure.pipeline).ok()?;
        let output =
            single.optimised(harness, &single.input, &failure.pipeline.passes, None).ok()?;
        single.machine_pass_to_blame(harness, &output)
    }

    fn other_versions(
        &self,
        harness: &mut Harness,
        case: &Case,
        failure: &Failure,
    ) -> Vec<(String, String)> {
        let test = |other: Llvm| {
            let pipeline = other.adopt(&failure.pipeline);
            (other.tools.version.clone(), compare(other.test(harness, case, &pipeline), failure))
        };
        self.others().map(test).collect()
    }
}
