//! `ehfuzz replay`.

use std::path::PathBuf;

use super::options::{Program, Subjects};
use super::saved::Saved;
use super::verdicts::{Reporting, Verdicts};
use super::{Status, complain};
use crate::bench::Bench;
use crate::error::Error;
use crate::{console, input};

/// Test findings, programs or libFuzzer artifacts again
#[derive(clap::Args)]
#[command(after_help = "\
A finding is replayed with its own subject, planted faults and pipeline, unless others are given.

Examples:
  ehfuzz replay night
  ehfuzz replay night/findings/3fa9c1e0 --subject llvm:$HOME/llvm/build/bin
  ehfuzz replay fuzz/artifacts/differential --inject rbp-not-reset")]
pub(super) struct Args {
    /// Findings, .ll files, artifacts, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    program: Program,
    #[command(flatten)]
    subjects: Subjects,
    #[command(flatten)]
    reporting: Reporting,
}

impl Args {
    pub(super) fn run(self) -> Result<Status, Error> {
        let mut verdicts = Verdicts::new(self.reporting.known.or_shipped()?, self.reporting);
        let mut bench = Bench::new();
        for path in &self.paths {
            let all = Saved::under(path)?;
            if all.is_empty() {
                console::note(&format!("{}: nothing to replay", path.display()));
            }
            for saved in all {
                match saved.test(&mut bench, &self.program, &self.subjects) {
                    Ok(outcome) => verdicts.add(&mut bench, &input::name(saved.path()), outcome)?,
                    Err(error) => verdicts.worsen(complain(error)),
                }
            }
        }
        verdicts.finish(&bench, self.program.seed)
    }
}
