//! The compilers under test. A new one is an implementation of [`Subject`] and a line in [`open`].

mod builtin;
mod command;
mod crash;
mod llvm;

use ehfuzz_ir::Module;
use serde::{Deserialize, Serialize};

pub(crate) use builtin::parse_faults;
pub(crate) use llvm::Installation;

use crate::bench::Bench;
use crate::case::Case;
use crate::error::Error;
use crate::failure::{Failure, Trouble, Verdict};
use crate::tools::Limits;

/// The subject that needs no outside program.
pub(crate) const BUILTIN: &str = "builtin";

/// What the user may pin for the subjects.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
pub(crate) struct SubjectOptions {
    /// Test these passes, not a random mix: the built-in ones, or a pipeline for `opt`
    #[arg(long, value_name = "LIST")]
    pub passes: Option<String>,
    /// Give these flags to `llc`, not a random mix
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    pub llc_flags: Option<String>,
    /// Plant a fault in the built-in compiler; `ehfuzz faults` lists them. May be repeated
    #[arg(long, value_name = "FAULT", value_delimiter = ',')]
    pub inject: Vec<String>,
    /// An outside compiler hangs if one call takes this much processor time [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    pub compile_seconds: Option<u32>,
    /// Limit an outside compiler's memory; 0 for no limit, as a sanitised build needs [default: 4096]
    #[arg(long, value_name = "MEGABYTES")]
    pub compile_memory: Option<u32>,
}

impl SubjectOptions {
    /// The options as they are typed.
    pub(crate) fn words(&self) -> Vec<String> {
        let passes = self.passes.iter().map(|list| format!("--passes={list}"));
        let flags = self.llc_flags.iter().map(|flags| format!("--llc-flags={flags}"));
        let seconds = self.compile_seconds.map(|it| format!("--compile-seconds={it}"));
        let memory = self.compile_memory.map(|it| format!("--compile-memory={it}"));
        let faults = self.inject.iter().map(|it| format!("--inject={it}"));
        passes.chain(flags).chain(faults).chain(seconds).chain(memory).collect()
    }

    /// What one call of an outside compiler may use.
    pub(crate) fn limits(&self) -> Limits {
        let Limits { seconds, memory } = Limits::default();
        let bytes = |megabytes| (megabytes > 0).then_some(u64::from(megabytes) << 20);
        Limits {
            seconds: self.compile_seconds.unwrap_or(seconds),
            memory: self.compile_memory.map_or(memory, bytes),
        }
    }
}

/// One way to compile, in the subject's own words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Pipeline {
    /// The passes in order. The reducer drops those that it can.
    pub passes: Vec<String>,
    /// What the back end is told. The reducer drops these too.
    pub flags: Vec<String>,
}

/// All that is needed to open a subject again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Description {
    /// A value of `--subject` that names exactly this one.
    pub spec: String,
    pub options: SubjectOptions,
    /// Its version, as it reports it.
    pub version: String,
}

/// How to see a failure, without ehfuzz if that can be done.
pub(crate) struct Reproduction {
    /// The text that the compiler was really given, with the name that the commands call it by.
    pub input: Option<(String, String)>,
    /// Shell commands, word by word.
    pub commands: Vec<Vec<String>>,
}

/// A compiler under test.
pub(crate) trait Subject {
    fn describe(&self) -> Description;

    /// The pipeline for a generated program.
    fn random_pipeline(&self, seed: u64) -> Pipeline;

    /// The pipelines that a user's file goes through.
    fn usual_pipelines(&self) -> Vec<Pipeline>;

    /// Compiles the case, runs it, and blames a stage if anything is wrong.
    fn test(&self, bench: &mut Bench, case: &Case, pipeline: &Pipeline) -> Verdict;

    /// One verdict for each case. A subject that is slow to start can share one pipeline, drawn from
    /// the batch's seed; a case's verdict must not depend on which others came with it.
    fn test_batch(&self, bench: &mut Bench, cases: &[&Case], _seed: u64) -> Vec<Verdict> {
        let test = |case: &&Case| self.test(bench, case, &self.random_pipeline(case.recipe.seed));
        cases.iter().map(test).collect()
    }

    /// The case's failure under the pipeline of `wanted`, if it has the same signature. The reducer
    /// asks this thousands of times, so a subject may take a short cut.
    fn retest(&self, bench: &mut Bench, case: &Case, wanted: &Failure) -> Option<Failure> {
        match self.test(bench, case, &wanted.pipeline) {
            Err(Trouble::Failed(found)) if found.signature == wanted.signature => Some(*found),
            _ => None,
        }
    }

    /// Compiles as [`Subject::test`] did when it failed. None if that gave no object.
    fn objects(&self, bench: &mut Bench, case: &Case, failure: &Failure) -> Option<Vec<Vec<u8>>>;

    /// How to see the failure of the case, whose text is in `file`.
    fn reproduce(
        &self,
        bench: &mut Bench,
        case: &Case,
        failure: &Failure,
        file: &str,
    ) -> Reproduction;

    /// Programs that may show the failure under a shorter pipeline, such as what the blamed stage
    /// was given. The reducer tries them first.
    fn isolate(&self, _: &mut Bench, _: &Case, _: &Failure) -> Vec<(Module, Pipeline)> {
        Vec::new()
    }

    /// Each other version of the compiler that is installed, and what it does with the case.
    fn other_versions(&self, _: &mut Bench, _: &Case, _: &Failure) -> Vec<(String, String)> {
        Vec::new()
    }
}

/// Finds the subject that a value of `--subject` names.
pub(crate) fn open(spec: &str, options: &SubjectOptions) -> Result<Box<dyn Subject>, Error> {
    match family(spec) {
        BUILTIN if spec == BUILTIN => Ok(Box::new(builtin::Builtin::new(options)?)),
        llvm::LLVM => Ok(Box::new(llvm::Llvm::open(spec, options)?)),
        llvm::CLANG => Ok(Box::new(llvm::Clang::open(spec, options)?)),
        command::COMMAND => Ok(Box::new(command::Template::open(spec, options)?)),
        _ => Err(Error::Usage(format!(
            "there is no subject `{spec}`; try {BUILTIN}, llvm, llvm-N, llvm:BIN_DIR, clang or command:TEMPLATE"
        ))),
    }
}

/// Opens each of `specs`.
pub(crate) fn open_all(
    specs: &[String],
    options: &SubjectOptions,
) -> Result<Vec<Box<dyn Subject>>, Error> {
    specs.iter().map(|spec| open(spec, options)).collect()
}

/// Whether the subject that `spec` names compiles source, and not IR.
pub(crate) fn reads_source(spec: &str) -> bool {
    family(spec) == llvm::CLANG
}

/// Whether that subject compiles the programs of a batch in one process.
pub(crate) fn shares_processes(spec: &str) -> bool {
    family(spec) == llvm::LLVM
}

/// The compiler that a value of `--subject` names a version or a build of.
pub(crate) fn family(spec: &str) -> &str {
    spec.split(['-', ':']).next().unwrap_or(spec)
}
