//! The worker process: answers requests on standard input, one JSON line each way.
//!
//! It writes no file of the campaign, so it can be killed at any moment, and ends by itself when
//! its parent does.

use std::io::{self, BufRead, Write};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::plan::Settings;
use crate::bench::Bench;
use crate::case::Case;
use crate::error::{Error, IoContext};
use crate::failure::{Reason, Trouble};
use crate::finding::{Finding, Patience};
use crate::origin::Origin;
use crate::seed::program_seed;
use crate::subject::{self, Subject};
use crate::tally::{Step, Tally};

/// The first line that a worker reads.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Setup {
    pub seed: u64,
    pub settings: Settings,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Request {
    /// Tests the programs with these indices, all of one batch.
    Test(Range<u64>),
    /// Writes a finding's report, after reducing it if asked.
    Finish { finding: Box<Finding>, reduce: bool },
}

#[derive(Serialize, Deserialize)]
pub(super) enum Response {
    Tested(Box<Tested>),
    Finished(Box<Finding>),
}

/// What came of some programs.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Tested {
    pub tally: Tally,
    /// The first finding of each signature, with how many programs had it.
    pub findings: Vec<(Finding, u64)>,
    /// The programs that crashed a worker, and how it ended.
    pub crashes: Vec<(u64, String)>,
}

impl Tested {
    /// Adds the results of later programs.
    pub(super) fn extend(&mut self, later: Tested) {
        self.tally.add(&later.tally);
        self.findings.extend(later.findings);
        self.crashes.extend(later.crashes);
    }

    /// The result of a program that took its worker down.
    pub(super) fn crash(index: u64, how: String) -> Tested {
        let mut tally = Tally { generated: 1, ..Tally::default() };
        tally.count_inconclusive(Reason::HarnessCrash, &how);
        Tested { tally, findings: Vec::new(), crashes: vec![(index, how)] }
    }
}

/// Serves requests until standard input ends.
pub(crate) fn serve() -> Result<(), Error> {
    let mut lines = io::stdin().lock().lines().map_while(Result::ok);
    let misuse = |_| Error::Usage("`worker` is for `ehfuzz run` to call".to_owned());
    let setup: Setup = serde_json::from_str(&lines.next().unwrap_or_default()).map_err(misuse)?;
    let subjects = subject::open_all(&setup.settings.subjects, &setup.settings.options)?;
    let mut worker = Worker { setup, subjects, bench: Bench::new() };
    for line in lines {
        let response = match serde_json::from_str(&line).map_err(misuse)? {
            Request::Test(indices) => Response::Tested(Box::new(worker.test(indices))),
            Request::Finish { mut finding, reduce } => {
                finding.finish(&mut worker.bench, reduce.then(Patience::campaign).as_mut())?;
                worker.bench.tally = Tally::default();
                Response::Finished(finding)
            }
        };
        send(&mut io::stdout().lock(), &response).doing("write", "standard output".as_ref())?;
    }
    Ok(())
}

/// Writes one message as one line.
pub(super) fn send(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    to.write_all(&line)?;
    to.flush()
}

struct Worker {
    setup: Setup,
    subjects: Vec<Box<dyn Subject>>,
    bench: Bench,
}

impl Worker {
    fn test(&mut self, indices: Range<u64>) -> Tested {
        let Worker { setup: Setup { seed, settings }, subjects, bench } = self;
        let batch_seed = program_seed(!*seed, indices.start / settings.batch_size());
        let mut cases = Vec::new();
        let mut findings = Findings::default();
        for index in indices {
            let origin = Origin { index, seed: *seed };
            let (program, recipe) = bench.timed(Step::Generate, |_| settings.generate(origin));
            bench.tally.generated += 1;
            match Case::generated(bench, &program, recipe) {
                Ok(case) => cases.push((origin, case)),
                Err(Trouble::Inconclusive(reason, why)) => {
                    bench.tally.count_inconclusive(reason, &why);
                }
                Err(Trouble::Failed(failure)) => {
                    bench.tally.programs += 1;
                    findings.add(Finding::of_input(&program.module, *failure, Some(origin)));
                }
            }
        }

        let batch: Vec<&Case> = cases.iter().map(|(_, case)| case).collect();
        let mut verdicts: Vec<_> =
            subjects.iter().map(|s| s.test_batch(bench, &batch, batch_seed).into_iter()).collect();
        for (origin, case) in &cases {
            let mut open = None;
            for (subject, verdicts) in subjects.iter().zip(&mut verdicts) {
                match verdicts.next().expect("a subject gives one verdict for each case") {
                    Ok(()) => {}
                    Err(Trouble::Inconclusive(reason, why)) => open = open.or(Some((reason, why))),
                    Err(Trouble::Failed(failure)) => {
                        findings.add(Finding::new(&**subject, case, *failure, Some(*origin)));
                    }
                }
            }
            match open {
                Some((reason, why)) => bench.tally.count_inconclusive(reason, &why),
                None => bench.tally.programs += 1,
            }
        }
        Tested {
            tally: std::mem::take(&mut bench.tally),
            findings: findings.0,
            crashes: Vec::new(),
        }
    }
}

/// Findings in order of first appearance, each with its count.
#[derive(Default)]
struct Findings(Vec<(Finding, u64)>);

impl Findings {
    fn add(&mut self, new: Finding) {
        match self.0.iter_mut().find(|(old, _)| old.signature() == new.signature()) {
            Some((_, count)) => *count += 1,
            None => self.0.push((new, 1)),
        }
    }
}
