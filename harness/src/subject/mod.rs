//! The compilers under test. A new one is an implementation of [`Subject`] and a line in `FAMILIES`.

mod builtin;
mod command;
mod crash;
mod llvm;
mod options;

use ehfuzz_ir::{Module, Target};
use serde::{Deserialize, Serialize};

pub use builtin::parse_faults;
pub use llvm::Installation;
pub use options::SubjectOptions;

use crate::Harness;
use crate::Pipeline;
use crate::case::Case;
use crate::error::Error;
use crate::verdict::{Failure, TestError, TestResult};

/// The subject that needs no outside program.
pub const BUILTIN: &str = "builtin";

/// Every kind of subject.
const FAMILIES: &[Family] = &[builtin::FAMILY, llvm::FAMILY, llvm::clang::FAMILY, command::FAMILY];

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

/// How to see a failure, without ehfuzz if that can be done.
pub struct Reproduction {
    /// The text that the compiler was really given, with the name that the commands call it by.
    pub input: Option<(String, String)>,
    /// Shell commands, word by word.
    pub commands: Vec<Vec<String>>,
}

/// A compiler under test.
pub trait Subject {
    /// What it is, and how to open it again.
    fn describe(&self) -> Description;

    /// The targets that it can compile for.
    fn targets(&self) -> Vec<Target>;

    /// Those that it is tested on when the user names none.
    fn default_targets(&self) -> Vec<Target> {
        self.targets()
    }

    /// The pipeline for a generated program.
    fn random_pipeline(&self, seed: u64) -> Pipeline;

    /// The pipelines that a user's file goes through.
    fn usual_pipelines(&self) -> Vec<Pipeline>;

    /// Compiles the case, runs it, and blames a stage if anything is wrong.
    fn test(&self, harness: &mut Harness, case: &Case, pipeline: &Pipeline) -> TestResult;

    /// One verdict for each case. A subject that is slow to start can share one pipeline, drawn from
    /// the batch's seed; a case's verdict must not depend on which others came with it.
    fn test_batch(&self, harness: &mut Harness, cases: &[&Case], _seed: u64) -> Vec<TestResult> {
        let test = |case: &&Case| self.test(harness, case, &self.random_pipeline(case.recipe.seed));
        cases.iter().map(test).collect()
    }

    /// The case's failure under the pipeline of `wanted`, if it has the same signature. The reducer
    /// asks this thousands of times, so a subject may take a short cut.
    fn retest(&self, harness: &mut Harness, case: &Case, wanted: &Failure) -> Option<Failure> {
        match self.test(harness, case, &wanted.pipeline) {
            Err(TestError::Failed(found)) if found.signature == wanted.signature => Some(*found),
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

    /// Each other version of the compiler that is installed, and what it does with the case.
    fn other_versions(&self, _: &mut Harness, _: &Case, _: &Failure) -> Vec<(String, String)> {
        Vec::new()
    }
}

/// Finds the subject that a value of `--subject` names.
pub fn open(spec: &str, options: &SubjectOptions) -> Result<Box<dyn Subject>, Error> {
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

/// Opens each of `specs`.
pub fn open_all(
    specs: &[String],
    options: &SubjectOptions,
) -> Result<Vec<Box<dyn Subject>>, Error> {
    specs.iter().map(|spec| open(spec, options)).collect()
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
