//! Worker processes, each minded by a thread, and replaced when it dies.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::process::{Loss, POLL, Process};
use super::worker::{BatchResult, Request, Response, Setup};
use crate::finding::Finding;

/// A worker's memory creeps up by about a kilobyte a program, so it is replaced after this many requests.
const REQUESTS_PER_WORKER: u32 = 256;
/// The seconds to wait before each further try during an outage.
const PAUSES: [u64; 4] = [1, 2, 3, 4];
/// When this many programs in a row kill their worker, the programs are not to blame.
const CRASHES_IN_A_ROW: u32 = 32;

/// What the pool has to tell.
pub(super) enum Event {
    /// The results of these programs. Those of one request come in order.
    Tested(Range<u64>, Box<BatchResult>),
    /// The finding with this id, with its report and whether its reduction came to its end; none if
    /// that killed the worker.
    Finished(String, Option<(Box<Finding>, bool)>),
    /// The machine cannot do the work, for this reason. A supervisor waits and tries again.
    Outage(String),
    /// That supervisor's worker works again.
    Recovered,
    /// A supervisor has given up, for this reason.
    Broken(String),
}

/// Dropping the pool kills its workers.
pub(super) struct Pool {
    requests: Option<Sender<Request>>,
    events: Receiver<Event>,
    closing: Arc<AtomicBool>,
    supervisors: Vec<JoinHandle<()>>,
}

impl Pool {
    pub(super) fn new(jobs: usize, setup: &Setup) -> Pool {
        let (requests, queue) = mpsc::channel::<Request>();
        let (report, events) = mpsc::channel();
        let queue = Arc::new(Mutex::new(queue));
        let closing = Arc::new(AtomicBool::new(false));
        let supervisors = (0..jobs).filter_map(|_| {
            let queue = Arc::clone(&queue);
            let mut supervisor = Supervisor {
                setup: setup.clone(),
                closing: Arc::clone(&closing),
                events: report.clone(),
                process: None,
                pauses: 0,
                crashes: 0,
            };
            let thread = thread::Builder::new().spawn(move || {
                while let Some(request) = queue.lock().ok().and_then(|queue| queue.recv().ok()) {
                    if let Err(why) = supervisor.serve(&request) {
                        return supervisor.tell(Event::Broken(why));
                    }
                }
            });
            thread
                .map_err(|it| report.send(Event::Broken(format!("cannot start a job: {it}"))))
                .ok()
        });
        let supervisors = supervisors.collect();
        Pool { requests: Some(requests), events, closing, supervisors }
    }

    pub(super) fn submit(&self, request: Request) {
        // This fails only if every supervisor has given up, which is an event of its own.
        let _ = self.requests.as_ref().map(|requests| requests.send(request));
    }

    /// The next event, if one comes within a moment.
    pub(super) fn poll(&self) -> Option<Event> {
        self.events.recv_timeout(POLL).ok()
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.closing.store(true, Ordering::Relaxed);
        self.requests = None;
        for supervisor in self.supervisors.drain(..) {
            // A supervisor that panicked has said so already.
            let _ = supervisor.join();
        }
    }
}

struct Supervisor {
    setup: Setup,
    closing: Arc<AtomicBool>,
    events: Sender<Event>,
    process: Option<Process>,
    /// How often it has waited, and how many programs have killed a worker, since the last result.
    pauses: usize,
    crashes: u32,
}

impl Supervisor {
    fn tell(&self, event: Event) {
        // Nobody listens once the campaign has ended.
        let _ = self.events.send(event);
    }

    /// The error is the reason to give up.
    fn serve(&mut self, request: &Request) -> Result<(), String> {
        self.process.take_if(|process| process.requests >= REQUESTS_PER_WORKER);
        let id = match request {
            Request::Test(indices) => return self.test(indices.clone()),
            Request::Finish { finding, .. } => finding.signature().id(),
        };
        let finished = loop {
            match self.ask(request) {
                Ok(Response::Finished { finding, is_complete }) => {
                    break Some((finding, is_complete));
                }
                Err(Loss::Outage(why)) => self.wait_out(why)?,
                _ => break None,
            }
        };
        self.tell(Event::Finished(id, finished));
        Ok(())
    }

    /// A batch that kills its worker goes on one program at a time, so that only the program to blame
    /// is lost, and none if the worker was killed from outside.
    fn test(&mut self, mut left: Range<u64>) -> Result<(), String> {
        let mut singly = false;
        while !left.is_empty() {
            let asked = left.start..if singly { left.start + 1 } else { left.end };
            let mut response = self.ask(&Request::Test(asked.clone()));
            let loss = loop {
                let Ok(Response::Tested(indices, result)) = response else { break response.err() };
                (left.start, self.crashes) = (indices.end, 0);
                self.tell(Event::Tested(indices, result));
                if left.start == asked.end {
                    break None;
                }
                response = self.listen();
            };
            match loss {
                None => {}
                Some(Loss::Outage(why)) => self.wait_out(why)?,
                Some(_) if !singly => singly = true,
                Some(Loss::Killed(how)) => self.wait_out(how)?,
                Some(Loss::Crashed(how)) => {
                    self.count_crash(left.start, how)?;
                    left.start += 1;
                }
            }
        }
        Ok(())
    }

    fn count_crash(&mut self, index: u64, how: String) -> Result<(), String> {
        self.crashes += 1;
        if self.crashes >= CRASHES_IN_A_ROW {
            return Err(format!(
                "ehfuzz itself crashed on {CRASHES_IN_A_ROW} programs in a row: {how}"
            ));
        }
        self.tell(Event::Tested(index..index + 1, Box::new(BatchResult::crash(index, how))));
        self.pause(POLL)
    }

    /// Gives a rebuild, or whatever else is the matter, some time to end.
    fn wait_out(&mut self, why: String) -> Result<(), String> {
        let Some(&seconds) = PAUSES.get(self.pauses) else { return Err(why) };
        self.pause(Duration::ZERO)?;
        if self.pauses == 0 {
            self.tell(Event::Outage(why));
        }
        self.pauses += 1;
        self.pause(Duration::from_secs(seconds))
    }

    fn pause(&self, time: Duration) -> Result<(), String> {
        let started = Instant::now();
        while !self.closing.load(Ordering::Relaxed) {
            if started.elapsed() >= time {
                return Ok(());
            }
            thread::sleep(POLL);
        }
        Err("the campaign is ending".to_owned())
    }

    /// The first response to `request`.
    fn ask(&mut self, request: &Request) -> Result<Response, Loss> {
        self.pause(Duration::ZERO).map_err(Loss::Outage)?;
        let process = match &mut self.process {
            Some(process) => process,
            none => none.insert(Process::start(&self.setup)?),
        };
        process.send(request);
        self.listen()
    }

    fn listen(&mut self) -> Result<Response, Loss> {
        let process = self.process.as_mut().expect("a request has been sent");
        let response = process.receive(&self.closing);
        if response.is_err() {
            self.process = None;
        } else if std::mem::take(&mut self.pauses) > 0 {
            self.tell(Event::Recovered);
        }
        response
    }
}
