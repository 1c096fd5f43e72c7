//! Worker processes, each minded by a thread, and replaced when it dies.

use std::io::{self, BufRead, BufReader};
use std::ops::Range;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use ehfuzz_harness::error::Error;

use super::worker::{BatchResult, Request, Response, Setup, send};
use crate::finding::Finding;

/// A worker that has not answered by then is taken to hang. Every stage has a limit far below it.
const ANSWER_LIMIT: Duration = Duration::from_secs(20 * 60);
/// A worker's memory creeps up by about a kilobyte a program, so it is replaced after this many answers.
const ANSWERS_PER_WORKER: u32 = 256;
const POLL: Duration = Duration::from_millis(50);

/// A request's result, after any retries.
pub(super) enum Done {
    Tested(Range<u64>, Box<BatchResult>),
    /// The finding with this id, finished; none if that killed the worker.
    Finished(String, Option<Box<Finding>>),
    /// No worker can be started.
    Broken(Error),
}

/// Dropping the pool kills its workers.
pub(super) struct Pool {
    requests: Option<Sender<Request>>,
    results: Receiver<Done>,
    closing: Arc<AtomicBool>,
    supervisors: Vec<JoinHandle<()>>,
}

impl Pool {
    pub(super) fn new(jobs: usize, setup: &Setup) -> Pool {
        let (requests, queue) = mpsc::channel::<Request>();
        let (report, results) = mpsc::channel();
        let queue = Arc::new(Mutex::new(queue));
        let closing = Arc::new(AtomicBool::new(false));
        let supervisors = (0..jobs).map(|_| {
            let (queue, report) = (Arc::clone(&queue), report.clone());
            let mut supervisor =
                Supervisor { setup: setup.clone(), closing: Arc::clone(&closing), process: None };
            thread::spawn(move || {
                while let Some(request) = queue.lock().ok().and_then(|queue| queue.recv().ok()) {
                    if report.send(supervisor.serve(request).unwrap_or_else(Done::Broken)).is_err()
                    {
                        break;
                    }
                }
            })
        });
        let supervisors = supervisors.collect();
        Pool { requests: Some(requests), results, closing, supervisors }
    }

    pub(super) fn submit(&self, request: Request) {
        if let Some(requests) = &self.requests {
            requests.send(request).expect("the supervisors live as long as the pool");
        }
    }

    /// The next result, if one comes within a moment.
    pub(super) fn poll(&self) -> Option<Done> {
        self.results.recv_timeout(POLL).ok()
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
    process: Option<Process>,
}

impl Supervisor {
    fn serve(&mut self, request: Request) -> Result<Done, Error> {
        Ok(match &request {
            Request::Test(indices) => {
                Done::Tested(indices.clone(), Box::new(self.test(indices.clone())?))
            }
            Request::Finish { finding, .. } => {
                let finished = match self.ask(&request)? {
                    Ok(Response::Finished(finished)) => Some(finished),
                    _ => None,
                };
                Done::Finished(finding.signature().id(), finished)
            }
        })
    }

    /// A batch that kills its worker is tested again one program at a time, so that only the program
    /// to blame is lost, and none if the worker was killed from outside.
    fn test(&mut self, indices: Range<u64>) -> Result<BatchResult, Error> {
        if let Ok(Response::Tested(tested)) = self.ask(&Request::Test(indices.clone()))? {
            return Ok(*tested);
        }
        let mut all = BatchResult::default();
        for index in indices {
            all.extend(match self.ask(&Request::Test(index..index + 1))? {
                Ok(Response::Tested(tested)) => *tested,
                Ok(_) => BatchResult::crash(index, "the worker gave the wrong answer".to_owned()),
                Err(how) => BatchResult::crash(index, how),
            });
        }
        Ok(all)
    }

    /// The response, or how the worker ended instead.
    fn ask(&mut self, request: &Request) -> Result<Result<Response, String>, Error> {
        let cannot_start = |cause| Error::Tool(format!("cannot start a worker process: {cause}"));
        if self.closing.load(Ordering::Relaxed) {
            return Err(cannot_start(io::Error::other("the campaign is ending")));
        }
        let mut process = match self.process.take() {
            Some(process) => process,
            None => Process::start(&self.setup).map_err(cannot_start)?,
        };
        let response = process.ask(request, &self.closing);
        process.answers += 1;
        if response.is_ok() && process.answers < ANSWERS_PER_WORKER {
            self.process = Some(process);
        }
        Ok(response)
    }
}

struct Process {
    child: Child,
    input: ChildStdin,
    lines: Receiver<String>,
    answers: u32,
}

impl Process {
    fn start(setup: &Setup) -> io::Result<Process> {
        // A group of its own keeps Ctrl-C from it, which would look like a crash.
        let mut child = Command::new(own_binary()?)
            .arg0("ehfuzz")
            .arg("worker")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let mut input = child.stdin.take().expect("it was piped");
        let output = BufReader::new(child.stdout.take().expect("it was piped"));
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|l| sender.send(l))
        });
        // If it has died already, the first request finds out how.
        let _ = send(&mut input, setup);
        Ok(Process { child, input, lines, answers: 0 })
    }

    fn ask(&mut self, request: &Request, closing: &AtomicBool) -> Result<Response, String> {
        let asked = Instant::now();
        // A broken pipe shows below, as the end of the output.
        let _ = send(&mut self.input, request);
        while !closing.load(Ordering::Relaxed) && asked.elapsed() < ANSWER_LIMIT {
            match self.lines.recv_timeout(POLL) {
                Ok(line) => {
                    return serde_json::from_str(&line)
                        .map_err(|cause| format!("the worker's answer is garbled: {cause}"));
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    let status =
                        self.child.wait().map_or_else(|e| e.to_string(), |s| s.to_string());
                    return Err(format!("the worker ended with {status}"));
                }
            }
        }
        Err("the worker did not answer".to_owned())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only if it is gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The running binary, even if its file has been rebuilt since the campaign began.
fn own_binary() -> io::Result<std::path::PathBuf> {
    let link = std::path::Path::new("/proc/self/exe");
    if link.exists() { Ok(link.to_owned()) } else { std::env::current_exe() }
}
