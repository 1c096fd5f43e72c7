//! `ehfuzz diff`.

use std::path::PathBuf;

use super::options::{Program, Subjects};
use super::verdicts::{Reporting, Verdicts};
use super::{Status, check};
use crate::bench::Bench;
use crate::diff::diff;
use crate::error::Error;
use crate::input::Source;

/// Run one program through every lane, under many throw schedules
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ehfuzz diff case.ll
  ehfuzz diff case.ll --subject llvm --entry f --passes sroa,simplifycfg")]
pub(super) struct Args {
    /// A program in LLVM's text form, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    program: Program,
    #[command(flatten)]
    subjects: Subjects,
    #[command(flatten)]
    reporting: Reporting,
}

impl Args {
    pub(super) fn run(self) -> Result<Status, Error> {
        let mut verdicts = Verdicts::new(self.reporting.known.or_none()?, self.reporting);
        let subjects = self.subjects.open()?;
        let source = Source::read(&self.file)?;
        // The summary has the finding, but only these diagnostics have every violation.
        check::refuse_invalid(&source);
        let recipe = self.program.recipe(&source, &self.subjects)?;
        let seed = recipe.seed;
        let mut bench = Bench::new();
        let outcome = diff(&mut bench, &source.module, recipe, &subjects);
        verdicts.add(&mut bench, &source.name, outcome)?;
        verdicts.finish(&bench, seed)
    }
}
