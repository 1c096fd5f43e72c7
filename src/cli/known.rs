//! `ehfuzz known`.

use std::path::PathBuf;

use ehfuzz_harness::error::Error;
use ehfuzz_harness::known::{self, KnownList};
use ehfuzz_harness::verdict::Kind;

use super::{Status, output};
use crate::campaign::Folder;
use crate::console;
use crate::store::Stored;

/// Write a known list that has these campaigns' findings beside the shipped ones
#[derive(clap::Args)]
#[command(after_help = "\
An entry for wrong code that no known fault explains also hides later faults with the same symptom.
To gate a patch, --baseline is safer.

Example:
  ehfuzz known night -o known.json && ehfuzz run --subject llvm --known known.json")]
pub(super) struct Args {
    /// The campaigns' folders
    #[arg(required = true, value_name = "CAMPAIGN")]
    campaigns: Vec<PathBuf>,
    /// Write the list here [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Args {
    pub(super) fn run(self) -> Result<Status, Error> {
        let (mut list, mut added) = (KnownList::shipped(), 0);
        for campaign in &self.campaigns {
            for entry in Folder::read(campaign)?.findings.values() {
                // The first release recorded neither subjects nor details.
                let detailed = !entry.subjects.is_empty();
                for signature in entry.renamed.iter().chain([&entry.signature]) {
                    if !list.add(signature, detailed) {
                        continue;
                    }
                    added += 1;
                    let is_symptom = matches!(signature.kind, Kind::Mismatch | Kind::MachineCheck)
                        && known::fault_of(signature).is_none();
                    let warning = if is_symptom {
                        "; this is a symptom, which other faults may share"
                    } else {
                        ""
                    };
                    console::note(&format!("added {}: {signature}{warning}", signature.id()));
                }
            }
        }
        match &self.output {
            Some(path) => list.save(path)?,
            None => output::print(list.to_json())?,
        }
        console::note(&format!("the list has the shipped entries, and {added} more"));
        Ok(Status::Clean)
    }
}
