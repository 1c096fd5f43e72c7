//! The compilers under test. A new one is an implementation of [`Subject`] and a line in `FAMILIES`.

mod builtin;
mod command;
mod comparison;
mod crash;
mod gcc;
mod llvm;
mod options;
mod reproduction;
pub(crate) mod source;
mod unfit;

use std::collections::BTreeSet;
use std::path::PathBuf;

use ehfuzz_ir::{Module, Target};
use ehfuzz_platform::Os;
use serde::{Deserialize, Serialize};

pub use builtin::parse_faults;
pub use llvm::Installation;
pub use options::SubjectOptions;
pub use reproduction::{BlamedMachinePass, Reproduction, Tool};
pub use source::{SourceCompiler, newest_source_subjects};
pub use unfit::unfit_for_back_end;

use self::comparison::Comparison;

use crate::Harness;
use crate::Pipeline;
use crate::case::Case;
use crate::error::Error;
use crate::known::KnownList;
use crate::seed;
use crate::verdict::{Failure, TestError, TestResult};

/// The subject that needs no outside program.
pub const BUILTIN: &str = "builtin";

/// Every kind of subject.
const FAMILIES: &[Family] =
    &[builtin::FAMILY, llvm::FAMILY, llvm::clang::FAMILY, gcc::FAMILY, command::FAMILY];

/// The subjects that are versions or builds of one compiler.
struct Family {
    /// What its values of `--subject` start with.
    name: &'static str,
    /// Those values, for an error message.
    forms: &'static str,
    /// The same for `--help`.
    help: &'static str,
    /// Those of the subject that a value names.
    properties: fn(&str) -> Properties,
    open: Open,
}

type Open = fn(&str, &SubjectOptions) -> Result<Box<dyn Subject>, Error>;

/// What is known of a subject without opening it. A stored campaign needs no more to be read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Properties {
    /// It compiles C++ or C, and not IR.
    pub reads_source: bool,
    /// It compiles the programs of a batch in one process.
    pub shares_processes: bool,
    /// It is a part of ehfuzz, so faults can be planted in it, and it takes no flags.
    pub is_built_in: bool,
    /// The system on which it can unwind from a faulting instruction, if there is one.
    pub async_eh_on: Option<Os>,
}

/// All that is needed to open a subject again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Description {
    /// A value of `--subject` that names exactly this one.
    pub spec: String,
    /// What the user pinned.
    pub options: SubjectOptions,
    /// Its version, as it reports it.
    pub version: String,
}

impl Description {
    /// Those of the subject.
    pub fn properties(&self) -> Properties {
        properties(&self.spec)
    }

    /// Whether `other` is the same compiler, in any version or build. They read each other's pipelines.
    pub fn is_same_compiler(&self, other: &Description) -> bool {
        family_name(&self.spec) == family_name(&other.spec)
    }
}

/// The place of a batch in its campaign, and what the campaign knows.
#[derive(Clone, Copy)]
pub struct BatchContext<'a> {
    /// The seed of the campaign.
    pub campaign_seed: u64,
    /// The batch's number, among those of all shards.
    pub number: u64,
    /// The faults that need not be met again and again.
    pub known: &'a KnownList,
}

impl BatchContext<'_> {
    /// The batch's own seed.
    fn seed(self) -> u64 {
        seed::program_seed(!self.campaign_seed, self.number)
    }
}

/// A compiler under test.
pub trait Subject {
    /// What it is, and how to open it again.
    fn describe(&self) -> Description;

    /// Its name in a signature, which is the same for every build of one release.
    fn name(&self) -> String;

    /// The outside programs that it runs, which must not change during a campaign.
    fn programs(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The targets that it can compile for.
    fn targets(&self) -> Vec<Target>;

    /// Those that it is tested on when the user names none.
    fn default_targets(&self) -> Vec<Target> {
        self.targets()
    }

    /// What turns texts into objects, if it reads source.
    fn source_compiler(&self) -> Option<&dyn SourceCompiler> {
        None
    }

    /// The pipeline for a generated program.
    fn random_pipeline(&self, seed: u64, target: Target) -> Pipeline;

    /// The pipelines that a user's file goes through.
    fn usual_pipelines(&self, target: Target) -> Vec<Pipeline>;

    /// The few that every small program goes through.
    fn main_pipelines(&self, target: Target) -> Vec<Pipeline> {
        self.usual_pipelines(target)
    }

    /// A pipeline of another release of the same compiler, in this one's words.
    fn adopt(&self, pipeline: &Pipeline) -> Pipeline {
        pipeline.clone()
    }

    /// Runs those of the passes that are cheap and in this process, and checks nothing. A fuzzer learns
    /// from their coverage what the program would make them do.
    fn rehearse(&self, _module: Module, _target: Target, _pipeline: &Pipeline) {}

    /// Compiles the case, runs it, and blames a stage if anything is wrong.
    fn test(&self, harness: &mut Harness, case: &Case, pipeline: &Pipeline) -> TestResult;

    /// One verdict for each of some cases that have the same target.
    fn test_together(
        &self,
        harness: &mut Harness,
        cases: &[&Case],
        pipeline: &Pipeline,
    ) -> Vec<TestResult> {
        cases.iter().map(|case| self.test(harness, case, pipeline)).collect()
    }

    /// One verdict for each case. A subject that is slow to start can share one pipeline, chosen by
    /// the batch's context; a case's verdict must not depend on which others came with it.
    fn test_batch(
        &self,
        harness: &mut Harness,
        cases: &[&Case],
        _: BatchContext<'_>,
    ) -> Vec<TestResult> {
        let test = |case: &&Case| {
            self.test(harness, case, &self.random_pipeline(case.recipe.seed, case.recipe.target))
        };
        cases.iter().map(test).collect()
    }

    /// The case's failure under the pipeline of `wanted`, if it has the same signature. The reducer
    /// asks this thousands of times, so a subject may take a short cut.
    fn retest(&self, harness: &mut Harness, case: &Case, wanted: &Failure) -> Option<Failure> {
        match self.test(harness, case, &wanted.pipeline) {
            Err(TestError::Failed(found)) if found.signature.is_case_of(&wanted.signature) => {
                Some(*found)
            }
            _ => None,
        }
    }

    /// Compiles as [`Subject::test`] did when it failed. None if that gave no object.
    fn objects(
        &self,
        harness: &mut Harness,
        case: &Case,
        failure: &Failure,
    ) -> Option<Vec<Vec<u8>>>;

    /// How to see the failure of the case, whose text is in `file`.
    fn reproduce(
        &self,
        harness: &mut Harness,
        case: &Case,
        failure: &Failure,
        file: &str,
    ) -> Reproduction;

    /// Programs that may show the failure under a shorter pipeline, such as what the blamed stage
    /// was given. The reducer tries them first.
    fn isolate(&self, _: &mut Harness, _: &Case, _: &Failure) -> Vec<(Module, Pipeline)> {
        Vec::new()
    }

    /// The pass of the back end after which the case fails, if the compiler can tell.
    fn blame_machine_pass(
        &self,
        _: &mut Harness,
        _: &Case,
        _: &Failure,
    ) -> Option<BlamedMachinePass> {
        None
    }

    /// Each other version of the compiler that is installed, and what it does with the case.
    fn other_versions(&self, _: &mut Harness, _: &Case, _: &Failure) -> Vec<(String, String)> {
        Vec::new()
    }
}

/// Finds the subject that a value of `--subject` names, with its baseline if the options have one.
pub fn open(spec: &str, options: &SubjectOptions) -> Result<Box<dyn Subject>, Error> {
    let subject = open_alone(spec, options)?;
    let Some(baseline) = &options.baseline else { return Ok(subject) };
    let baseline = open_alone(baseline, &SubjectOptions { inject: Vec::new(), ..options.clone() })?;
    Comparison::with_baseline(subject, baseline)
}

fn open_alone(spec: &str, options: &SubjectOptions) -> Result<Box<dyn Subject>, Error> {
    (family(spec).ok_or_else(|| no_such_subject(spec))?.open)(spec, options)
}

fn no_such_subject(spec: &str) -> Error {
    let forms = list(|family| family.forms, " or ");
    Error::Usage(format!("there is no subject `{spec}`; try {forms}"))
}

/// The values of `--subject`, in words.
pub fn help() -> String {
    list(|family| family.help, ", or ")
}

fn list(part: fn(&Family) -> &'static str, before_last: &str) -> String {
    let mut parts: Vec<_> = FAMILIES.iter().map(part).collect();
    let last = parts.pop().unwrap_or_default();
    format!("{}{before_last}{last}", parts.join(", "))
}

/// Opens each of `specs` once, since two names of one compiler would count each finding twice. Two
/// builds of one release get findings of their own.
pub fn open_all(
    specs: &[String],
    options: &SubjectOptions,
) -> Result<Vec<Box<dyn Subject>>, Error> {
    let mut subjects =
        specs.iter().map(|spec| open(spec, options)).collect::<Result<Vec<_>, _>>()?;
    let mut seen = BTreeSet::new();
    subjects.retain(|subject| seen.insert(subject.describe().spec));
    let names: Vec<_> = subjects.iter().map(|subject| subject.name()).collect();
    let tell_apart = |subject: Box<dyn Subject>| match names
        .iter()
        .filter(|it| **it == subject.name())
        .count()
    {
        1 => subject,
        _ => Comparison::among_builds(subject),
    };
    Ok(subjects.into_iter().map(tell_apart).collect())
}

/// Those of the subject that a value of `--subject` names.
pub fn properties(spec: &str) -> Properties {
    family(spec).map(|family| (family.properties)(spec)).unwrap_or_default()
}

fn family(spec: &str) -> Option<&'static Family> {
    FAMILIES.iter().find(|family| family.name == family_name(spec))
}

fn family_name(spec: &str) -> &str {
    spec.split(['-', ':']).next().unwrap_or(spec)
}
