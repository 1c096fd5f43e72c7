//! `ehfuzz merge`.

use std::path::PathBuf;

use ehfuzz_harness::error::Error;

use super::options::{InconclusiveLimit, Known};
use super::{Status, output};
use crate::campaign::{self, Folder};

/// Join the campaigns of several machines
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ehfuzz merge shard-1 shard-2 shard-3 --out night")]
pub(super) struct Args {
    /// The campaigns' folders
    #[arg(required = true, value_name = "DIR")]
    campaigns: Vec<PathBuf>,
    /// The folder for the joined campaign
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    known: Known,
    #[command(flatten)]
    limit: InconclusiveLimit,
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(super) fn run(self) -> Result<Status, Error> {
        let known = self.known.or_shipped()?;
        let out = Folder::lock(&self.out)?;
        if out.has_campaign() {
            return Err(Error::bad_file(
                &self.out,
                "holds a campaign already; name another folder",
            ));
        }
        let merged = campaign::merge(&self.campaigns, &out, &known, self.limit.max_inconclusive)?;
        output::summary(&merged, &self.out, self.json)
    }
}
