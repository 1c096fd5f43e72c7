//! `ehfuzz report`.

use std::path::PathBuf;

use ehfuzz_harness::error::Error;

use super::{Status, output};
use crate::campaign::Folder;

/// Write a campaign's HTML page, JUnit XML and JSON summary into its folder
#[derive(clap::Args)]
#[command(after_help = "The campaign may still be running.\n\nExample:\n  ehfuzz report night")]
pub(super) struct Args {
    /// The campaign's folder
    #[arg(value_name = "DIR")]
    campaign: PathBuf,
}

impl Args {
    pub(super) fn run(self) -> Result<Status, Error> {
        let page = crate::report::write(&Folder::read(&self.campaign)?, &self.campaign)?;
        output::line(page.display())?;
        Ok(Status::Clean)
    }
}
