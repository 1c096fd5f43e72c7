//! Deals batches to the workers, and counts their results in order.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::time::{Duration, Instant};

use ehfuzz_harness::error::Error;
use ehfuzz_harness::known::KnownList;

use super::folder::Folder;
use super::pool::{Done, Pool};
use super::progress::Progress;
use super::state::{FindingEntry, State};
use super::worker::{BatchResult, Request, Setup};
use crate::console::interrupted;
use crate::finding::Finding;
use crate::origin::Origin;

const SAVE_EVERY: Duration = Duration::from_secs(1);
/// How many batches a job may run ahead of the slowest one. It bounds the results held in memory.
const LEAD: usize = 64;
/// After this many crashes of ehfuzz itself, more saved programs would teach nothing.
const CRASHES_KEPT: u64 = 100;

/// What may differ between the runs of one campaign.
pub(crate) struct RunOptions {
    pub jobs: usize,
    pub fail_fast: bool,
    pub reduce: bool,
    pub known: KnownList,
}

/// Carries on the campaign in `state`, which has one part, until it is done or interrupted.
pub(crate) fn run(folder: &Folder, state: &mut State, options: &RunOptions) -> Result<(), Error> {
    state.apply(&options.known);
    state.parts[0].go_on_with(ehfuzz_gen::VERSION);
    folder.save(state)?;
    let part = &state.parts[0];
    let mut batches = part.batches();
    let mut campaign = Campaign {
        pool: Pool::new(options.jobs, &Setup { seed: part.seed, settings: part.settings.clone() }),
        progress: Progress::new(),
        earlier_seconds: state.seconds,
        started: Instant::now(),
        saved: Instant::now(),
        dealt: VecDeque::new(),
        arrived: BTreeMap::new(),
        testing: 0,
        finishing: 0,
        stopped: false,
        folder,
        state,
        options,
    };
    campaign.finish_leftovers()?;
    while !interrupted() {
        campaign.deal(&mut batches);
        if campaign.dealt.is_empty() && campaign.finishing == 0 {
            break;
        }
        campaign.wait()?;
    }
    campaign.save()
}

struct Campaign<'a> {
    folder: &'a Folder,
    state: &'a mut State,
    options: &'a RunOptions,
    pool: Pool,
    progress: Progress,
    earlier_seconds: f64,
    started: Instant,
    saved: Instant,
    /// The batches that are not counted yet, in order.
    dealt: VecDeque<Range<u64>>,
    /// Results that wait for an earlier batch, by their first index.
    arrived: BTreeMap<u64, Box<BatchResult>>,
    /// How many requests of each kind the pool holds.
    testing: usize,
    finishing: usize,
    /// Set by the first new finding under `--fail-fast`.
    stopped: bool,
}

impl Campaign<'_> {
    /// Takes up the findings that an earlier run saved but did not finish.
    fn finish_leftovers(&mut self) -> Result<(), Error> {
        let unfinished = self.state.findings.iter().filter(|(_, entry)| !entry.finished);
        for id in unfinished.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            self.start_finishing(&id, Finding::load(&self.folder.finding(&id))?);
        }
        Ok(())
    }

    fn start_finishing(&mut self, id: &str, finding: Finding) {
        let is_new = self.state.findings[id].is_new();
        let reduce = self.options.reduce && is_new;
        self.pool.submit(Request::Finish { finding: Box::new(finding), reduce, is_new });
        self.finishing += 1;
    }

    fn deal(&mut self, batches: &mut impl Iterator<Item = Range<u64>>) {
        let jobs = self.options.jobs;
        let late = self.state.parts[0].stop.seconds.is_some_and(|end| self.state.seconds >= end);
        // One batch waits in the queue, so that no worker idles while a result is counted.
        while !self.stopped && !late && self.testing <= jobs && self.dealt.len() < LEAD * jobs {
            let Some(batch) = batches.next() else { break };
            self.dealt.push_back(batch.clone());
            self.pool.submit(Request::Test(batch));
            self.testing += 1;
        }
    }

    fn wait(&mut self) -> Result<(), Error> {
        match self.pool.poll() {
            Some(Done::Tested(batch, tested)) => {
                self.testing -= 1;
                self.arrived.insert(batch.start, tested);
                self.count_in_order()?;
            }
            Some(Done::Finished(id, finding)) => self.finished(&id, finding)?,
            Some(Done::Broken(error)) => return Err(error),
            None => {}
        }
        self.state.seconds = self.earlier_seconds + self.started.elapsed().as_secs_f64();
        self.progress.update(self.state, self.finishing);
        if self.saved.elapsed() >= SAVE_EVERY { self.save() } else { Ok(()) }
    }

    fn count_in_order(&mut self) -> Result<(), Error> {
        while let Some(batch) = self.dealt.front().cloned()
            && let Some(tested) = self.arrived.remove(&batch.start)
        {
            self.dealt.pop_front();
            for (index, how) in &tested.crashes {
                self.keep_crash(*index, how)?;
            }
            let mut has_news = false;
            for (finding, count) in tested.findings {
                has_news |= self.count_finding(finding, count)?;
            }
            self.state.tally.add(&tested.tally);
            self.state.parts[0].next = batch.end;
            if has_news {
                self.save()?;
            }
            if self.stopped {
                self.dealt.clear();
            }
        }
        Ok(())
    }

    /// Says whether the finding's program is kept. Its folder is written before the state that names it.
    fn count_finding(&mut self, finding: Finding, count: u64) -> Result<bool, Error> {
        let id = finding.signature().id();
        let mut entry = FindingEntry::new(&finding, count, &self.options.known);
        let mut was_new = None;
        if let Some(old) = self.state.findings.get_mut(&id) {
            let mut both = old.clone();
            if !both.absorb(entry) {
                *old = both;
                return Ok(false);
            }
            (entry, was_new) = (both, Some(old.is_new()));
        }
        finding.save(&self.folder.finding(&id))?;
        if was_new != Some(entry.is_new()) {
            let news = match (&entry.known, entry.is_new()) {
                (_, true) => "new",
                (Some(_), _) => "known",
                (None, _) => "baseline's",
            };
            let (index, signature) = (entry.first.index, &entry.signature);
            self.progress.note(&format!("{news} finding {id} at program {index}: {signature}"));
        }
        self.stopped |= self.options.fail_fast && entry.is_new();
        self.state.findings.insert(id.clone(), entry);
        self.start_finishing(&id, finding);
        Ok(true)
    }

    fn finished(&mut self, id: &str, finding: Option<Box<Finding>>) -> Result<(), Error> {
        self.finishing -= 1;
        let Some(finding) = finding else {
            self.progress.note(&format!("the worker died on finding {id}, which stays unreduced"));
            return Ok(());
        };
        // Another program may have taken its place meanwhile.
        if let Some(entry) = self.state.findings.get_mut(id)
            && Some(entry.first) == finding.info.origin
        {
            finding.save(&self.folder.finding(id))?;
            entry.finish(&finding, &self.options.known);
        }
        self.save()
    }

    fn keep_crash(&mut self, index: u64, how: &str) -> Result<(), Error> {
        self.progress.note(&format!("ehfuzz itself crashed on program {index}: {how}"));
        if self.state.tally.crashes() >= CRASHES_KEPT {
            return Ok(());
        }
        let part = &self.state.parts[0];
        let origin = Origin { index, seed: part.seed };
        // The generator may be what crashed.
        let text = std::panic::catch_unwind(|| part.settings.generate(origin).0.module)
            .map_or_else(|_| String::new(), |module| module.to_string());
        let name = format!("{}-{index}.ll", part.seed);
        self.folder.save_crash(&name, format!("; {how}\n{text}").as_bytes())
    }

    fn save(&mut self) -> Result<(), Error> {
        self.saved = Instant::now();
        self.folder.save(self.state)
    }
}
