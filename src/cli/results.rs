//! What `diff` and `replay` print: a verdict for each program, or one summary for all.

use std::path::PathBuf;
use std::time::Instant;

use ehfuzz_harness::Harness;
use ehfuzz_harness::error::Error;
use ehfuzz_harness::known::KnownList;
use ehfuzz_harness::tally::Tally;
use ehfuzz_harness::verdict::Kind;
use serde_json::json;

use super::options::Known;
use super::{Status, output};
use crate::campaign::{Folder, Row, SUMMARY_VERSION};
use crate::console;
use crate::diff::DiffResult;
use crate::finding::Finding;

/// What to do with the findings.
#[derive(clap::Args)]
pub(super) struct Reporting {
    #[command(flatten)]
    pub known: Known,
    /// Write each finding's folder under DIR/findings
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) struct Results {
    known: KnownList,
    out: Option<PathBuf>,
    json: bool,
    started: Instant,
    status: Status,
    programs: u64,
    inconclusive: u64,
    rows: Vec<Row>,
}

impl Results {
    pub(super) fn new(known: KnownList, Reporting { out, json, .. }: Reporting) -> Results {
        let (started, status) = (Instant::now(), Status::Clean);
        Results {
            known,
            out,
            json,
            started,
            status,
            programs: 0,
            inconclusive: 0,
            rows: Vec::new(),
        }
    }

    /// Reports what came of the program called `name`.
    pub(super) fn add(
        &mut self,
        harness: &mut Harness,
        name: &str,
        outcome: DiffResult,
    ) -> Result<(), Error> {
        let outcome = outcome.unless_outage()?;
        for (entry, why) in &outcome.skipped {
            console::note(&format!("{name}: @{entry} was not tested: {why}"));
        }
        for (reason, why) in &outcome.inconclusive {
            self.say(format!("{name}: no verdict, {reason}: {why}"))?;
        }
        if !outcome.inconclusive.is_empty() {
            self.inconclusive += 1;
            self.worsen(Status::NoVerdict);
        } else {
            self.programs += 1;
            if outcome.findings.is_empty() {
                self.say(format!(
                    "{name}: every lane agrees, under {} schedules",
                    outcome.schedules
                ))?;
            }
        }
        outcome
            .findings
            .into_iter()
            .try_for_each(|finding| self.add_finding(harness, name, finding))
    }

    fn add_finding(
        &mut self,
        harness: &mut Harness,
        name: &str,
        mut finding: Finding,
    ) -> Result<(), Error> {
        let known_as = finding.known_as(&self.known);
        let in_baseline = finding.baseline().shares_the_fault();
        let is_new = known_as.is_none() && !in_baseline;
        let status = known_as.as_ref().map_or(String::new(), |entry| format!("known as {entry}: "));
        let shared = if in_baseline { "in the baseline too: " } else { "" };
        self.say(format!("{name}: {shared}{status}{}", finding.info.original.failure))?;
        if is_new {
            self.worsen(Status::Found);
        }
        let id = finding.signature().id();
        if let Some(place) = self.rows.iter().position(|row| row.id == id) {
            // As in a campaign, programs that the baseline gets right take the place of the others.
            let row = &mut self.rows[place];
            row.count += u64::from(row.in_baseline == in_baseline);
            if in_baseline || !row.in_baseline {
                return Ok(());
            }
            self.rows.remove(place);
        }
        let mut path = name.to_owned();
        if let Some(out) = &self.out {
            let folder = Folder::finding_in(out, &id);
            finding.finish(harness, None, is_new)?;
            finding.save(&folder)?;
            path = folder.display().to_string();
        } else if self.json {
            finding.examine(harness, is_new)?;
        } else if finding.signature().kind == Kind::CompilerCrash {
            finding.try_again(harness)?;
        }
        if finding.info.evidence.flaky {
            self.say(format!("{name}: that is flaky: it did not fail again when it was repeated"))?;
        }
        let program = self.programs + self.inconclusive - 1;
        self.rows.push(Row::of_finding(&finding, known_as, program, path));
        Ok(())
    }

    pub(super) fn worsen(&mut self, status: Status) {
        self.status = self.status.max(status);
    }

    /// Says what the schedules reached, and which of them had to be dropped.
    pub(super) fn say_coverage(&self, name: &str, tally: &Tally) -> Result<(), Error> {
        self.say(format!("{name}: {} of {} pads ran", tally.executed_pads, tally.reachable_pads))?;
        tally.dropped_runs.iter().try_for_each(|(cause, count)| {
            let schedules = if count == 1 { "schedule" } else { "schedules" };
            self.say(format!("{name}: dropped {count} {schedules} for {cause}"))
        })
    }

    pub(super) fn say(&self, text: String) -> Result<(), Error> {
        if self.json {
            console::note(&text);
            return Ok(());
        }
        output::line(text)
    }

    pub(super) fn finish(self, harness: &Harness, seed: u64) -> Result<Status, Error> {
        if self.json {
            output::json(&json!({
                "version": SUMMARY_VERSION,
                "seed": seed,
                "programs": self.programs,
                "executions": harness.tally.executions,
                "inconclusive": self.inconclusive,
                "pads": {"generated": harness.tally.reachable_pads, "executed": harness.tally.executed_pads},
                "dropped_runs": harness.tally.dropped_runs,
                "seconds": self.started.elapsed().as_secs_f64(),
                "findings": self.rows,
            }))?;
        }
        Ok(self.status)
    }
}
