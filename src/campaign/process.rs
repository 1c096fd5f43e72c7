//! One worker process, as its supervisor sees it.

use std::io::{self, BufRead, BufReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::worker::{Request, Response, Setup, send};
use crate::console;

pub(super) const POLL: Duration = Duration::from_millis(50);
/// A worker that has not answered by then is taken to hang. Every stage has a limit far below it.
const ANSWER_LIMIT: Duration = Duration::from_secs(20 * 60);
/// How long to wait for a dead worker's compilers and folders to go.
const CLEANUP_LIMIT: Duration = Duration::from_secs(2);
const SIGKILL: i32 = 9;
/// The last words of Rust, C++, z3, unicorn and the C library when they get no memory.
const NO_MEMORY: [&str; 5] =
    ["memory allocation of", "bad_alloc", "out of memory", "not allocate", "failed to allocate"];

/// Why a worker gave no result.
pub(super) enum Loss {
    /// The machine cannot do the work.
    Outage(String),
    /// From outside, as when the system is short of memory.
    Killed(String),
    Crashed(String),
}

/// Dropping it kills the worker.
pub(super) struct Process {
    child: Child,
    input: ChildStdin,
    lines: Receiver<String>,
    /// Passes on its messages, and ends with the first that says that it has no memory.
    messages: Option<JoinHandle<Option<String>>>,
    pub requests: u32,
}

impl Process {
    pub(super) fn start(setup: &Setup) -> Result<Process, Loss> {
        Process::try_start(setup)
            .map_err(|cause| Loss::Outage(format!("cannot start a worker process: {cause}")))
    }

    fn try_start(setup: &Setup) -> io::Result<Process> {
        let ((output, stdout), (errors, stderr)) = (io::pipe()?, io::pipe()?);
        let (sender, lines) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        })?;
        let messages = thread::Builder::new().spawn(move || {
            let lines = BufReader::new(errors).split(b'\n').map_while(Result::ok);
            let lines = lines.map(|line| String::from_utf8_lossy(&line).into_owned());
            let shown = lines.inspect(|line| console::note(line));
            shown
                .filter(|line| NO_MEMORY.iter().any(|it| line.contains(it)))
                .reduce(|first, _| first)
        })?;
        // A group of its own keeps Ctrl-C from it, which would look like a crash.
        let mut child = Command::new(own_binary()?)
            .arg0("ehfuzz")
            .arg("worker")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(stdout)
            .stderr(stderr)
            .spawn()?;
        let mut input = child.stdin.take().expect("it was piped");
        // If it has died already, the first request finds out how.
        let _ = send(&mut input, setup);
        Ok(Process { child, input, lines, messages: Some(messages), requests: 0 })
    }

    pub(super) fn send(&mut self, request: &Request) {
        self.requests += 1;
        // A broken pipe shows as the end of the output.
        let _ = send(&mut self.input, request);
    }

    pub(super) fn receive(&mut self, closing: &AtomicBool) -> Result<Response, Loss> {
        let asked = Instant::now();
        while asked.elapsed() < ANSWER_LIMIT {
            match self.lines.recv_timeout(POLL) {
                Ok(line) => {
                    let garbled =
                        |it| Loss::Crashed(format!("the worker's answer is garbled: {it}"));
                    let answer: Result<_, _> = serde_json::from_str(&line).map_err(garbled)?;
                    return answer.map_err(Loss::Outage);
                }
                Err(RecvTimeoutError::Timeout) if closing.load(Ordering::Relaxed) => {
                    return Err(Loss::Outage("the campaign is ending".to_owned()));
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(self.cause_of_death()),
            }
        }
        Err(Loss::Crashed("the worker did not answer".to_owned()))
    }

    fn cause_of_death(&mut self) -> Loss {
        let status = match self.child.wait() {
            Ok(status) => status,
            Err(error) => return Loss::Crashed(format!("the worker was lost: {error}")),
        };
        let how = format!("the worker ended with {status}");
        match self.messages.take().and_then(|messages| messages.join().ok()?) {
            Some(said) => Loss::Outage(format!("ehfuzz is out of memory: {said}")),
            None if status.signal() == Some(SIGKILL) => Loss::Killed(how),
            None => Loss::Crashed(how),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only if it is gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
        // Its output ends when all that it left has been cleared up.
        while self.lines.recv_timeout(CLEANUP_LIMIT).is_ok() {}
    }
}

/// The running binary, even if its file has been rebuilt since the campaign began.
fn own_binary() -> io::Result<PathBuf> {
    let link = Path::new("/proc/self/exe");
    if link.exists() { Ok(link.to_owned()) } else { std::env::current_exe() }
}
