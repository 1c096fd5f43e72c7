//! The compilers under test. A new one is an implementation of [`Subject`] and a line in [`open`].

mod builtin;

use serde::{Deserialize, Serialize};

pub(crate) use builtin::parse_faults;

use crate::bench::Bench;
use crate::case::Case;
use crate::error::Error;
use crate::failure::{Failure, Trouble, Verdict};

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
}

impl SubjectOptions {
    /// The options as they are typed.
    pub(crate) fn words(&self) -> Vec<String> {
        let passes = self.passes.iter().map(|list| format!("--passes={list}"));
        let flags = self.llc_flags.iter().map(|flags| format!("--llc-flags={flags}"));
        passes.chain(flags).chain(self.inject.iter().map(|it| format!("--inject={it}"))).collect()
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
    fn objects(&self, case: &Case, failure: &Failure) -> Option<Vec<Vec<u8>>>;

    /// Shell commands that show the failure on the IR in `file`, without ehfuzz if they can.
    fn commands(&self, failure: &Failure, file: &str) -> Vec<Vec<String>>;
}

/// Finds the subject that a value of `--subject` names.
pub(crate) fn open(spec: &str, options: &SubjectOptions) -> Result<Box<dyn Subject>, Error> {
    match spec {
        BUILTIN => Ok(Box::new(builtin::Builtin::new(options)?)),
        _ => Err(Error::Usage(format!("there is no subject `{spec}`; try {BUILTIN}"))),
    }
}

/// Opens each of `specs`.
pub(crate) fn open_all(
    specs: &[String],
    options: &SubjectOptions,
) -> Result<Vec<Box<dyn Subject>>, Error> {
    specs.iter().map(|spec| open(spec, options)).collect()
}

/// The compiler that a value of `--subject` names a version or a build of.
pub(crate) fn family(spec: &str) -> &str {
    spec.split(['-', ':']).next().unwrap_or(spec)
}
