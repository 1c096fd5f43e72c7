//! Runs a child under limits.
//!
//! The time limit counts processor time, so that a busy machine makes no compiler look hung; a longer
//! limit by the clock catches a child that sleeps. The child has its own process group, which keeps
//! Ctrl-C from looking like a crash and lets a timeout end its children too.

use std::fmt;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::ops::RangeInclusive;
use std::os::unix::process::{CommandExt, ExitStatusExt, parent_id};
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{self, Pid, Resource, Rlimit, Signal};

use super::cleanup::{self, RunningGroup};
use super::streams::Streams;
use crate::error::Error;

/// The limit by the clock is this many times that of processor time.
const CLOCK_FACTOR: u32 = 6;
/// The limit for any file that a child writes.
pub(super) const MAX_FILE_BYTES: u64 = 1 << 30;
const MAX_LINE_BYTES: usize = 2000;
const PROBE_PATIENCE: Duration = Duration::from_secs(2);
const WATCH_EVERY: Duration = Duration::from_millis(20);

/// A shell exits with this plus the number of the signal that ended its command.
const SIGNAL_BASE: i32 = 128;
const SIGNALS: RangeInclusive<i32> = 1..=64;

/// What a child may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Processor time.
    pub seconds: u32,
    /// Bytes of writable memory; none for a program that reserves far more than it uses.
    pub memory: Option<u64>,
}

impl Limits {
    /// The limit by the clock.
    pub(super) fn patience(self) -> Duration {
        Duration::from_secs(self.seconds.into()) * CLOCK_FACTOR
    }
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { seconds: 10, memory: Some(4 << 30) }
    }
}

/// How a child ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// By itself, with this code.
    Exited(i32),
    /// By a signal that it brought on itself.
    Crashed(i32),
    /// By a signal from outside, which says nothing about the child.
    Killed(i32),
    /// At a limit of time.
    TimedOut,
    /// At the limit of its output.
    TooMuchOutput,
}

impl Exit {
    fn of(status: ExitStatus) -> Exit {
        status.signal().map_or(Exit::Exited(status.code().unwrap_or(-1)), Exit::by_signal)
    }

    /// Whether the child was stopped before it could say anything of its own.
    pub fn is_inconclusive(self) -> bool {
        matches!(self, Exit::Killed(_) | Exit::TimedOut | Exit::TooMuchOutput)
    }

    /// Whether a shell or the dynamic linker says that it cannot run a program, or cannot find it.
    pub(crate) fn is_not_run(self) -> bool {
        matches!(self, Exit::Exited(126 | 127))
    }

    /// How a command ended, if this is how its shell did.
    pub(crate) fn behind_shell(self) -> Exit {
        match self {
            Exit::Exited(code) if SIGNALS.contains(&(code - SIGNAL_BASE)) => {
                Exit::by_signal(code - SIGNAL_BASE)
            }
            other => other,
        }
    }

    /// The ending by the signal of this number.
    fn by_signal(number: i32) -> Exit {
        match Signal::from_named_raw(number) {
            Some(Signal::XCPU) => Exit::TimedOut,
            Some(Signal::XFSZ) => Exit::TooMuchOutput,
            Some(Signal::KILL | Signal::TERM | Signal::INT | Signal::HUP) => Exit::Killed(number),
            _ => Exit::Crashed(number),
        }
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Exit::Exited(code) => write!(f, "exit code {code}"),
            Exit::TimedOut => f.write_str("a timeout"),
            Exit::TooMuchOutput => f.write_str("too much output"),
            Exit::Crashed(number) | Exit::Killed(number) => match Signal::from_named_raw(number) {
                Some(Signal::SEGV) => f.write_str("SIGSEGV"),
                Some(Signal::ABORT) => f.write_str("SIGABRT"),
                Some(Signal::ILL) => f.write_str("SIGILL"),
                _ => write!(f, "signal {number}"),
            },
        }
    }
}

/// A child that has ended.
#[derive(Debug)]
pub struct Finished {
    /// How it ended.
    pub exit: Exit,
    /// What it wrote.
    pub stdout: Vec<u8>,
    /// Its messages.
    pub stderr: String,
}

impl Finished {
    /// Whether it exited with 0.
    pub fn succeeded(&self) -> bool {
        self.exit == Exit::Exited(0)
    }

    /// The lines of its messages, each cut to a length that can be shown.
    pub(crate) fn messages(&self) -> impl Iterator<Item = &str> {
        self.stderr.lines().map(|line| &line[..line.floor_char_boundary(MAX_LINE_BYTES)])
    }

    pub(crate) fn first_message(&self) -> &str {
        self.messages().next().unwrap_or_default()
    }
}

/// What becomes of the rest of a child's process group when the child has ended by itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Leftovers {
    /// Wine's programs share processes that the first of them starts.
    Keep,
    Kill,
}

/// Runs `command` to its end, with `input` on its standard input.
pub fn run(command: &mut Command, input: &[u8], limits: Limits) -> Result<Finished, Error> {
    run_with(command, input, limits, limits.patience(), Leftovers::Keep)
}

/// Asks a child to stop, as Ctrl-C does.
pub fn interrupt(child: &Child) {
    // It may have ended already.
    let _ = process::kill_process(Pid::from_child(child), Signal::INT);
}

/// Asks a tool something that takes it no time. One that hangs must not hold up a campaign's start.
pub(crate) fn probe(
    command: &mut Command,
    input: &[u8],
    limits: Limits,
) -> Result<Finished, Error> {
    cleanup::own(command);
    run_with(command, input, limits, PROBE_PATIENCE, Leftovers::Kill)
}

pub(super) fn run_with(
    command: &mut Command,
    input: &[u8],
    limits: Limits,
    patience: Duration,
    leftovers: Leftovers,
) -> Result<Finished, Error> {
    try_run(command, input, limits, patience, leftovers).map_err(|cause| {
        Error::Tool(format!("cannot run {}: {cause}", command.get_program().display()))
    })
}

fn try_run(
    command: &mut Command,
    input: &[u8],
    limits: Limits,
    patience: Duration,
    leftovers: Leftovers,
) -> io::Result<Finished> {
    let streams = Streams::new()?;
    command.stdout(streams.stdout.try_clone()?).stderr(streams.stderr.try_clone()?);
    let mut child = spawn(command.stdin(file_with(input)?), limits)?;
    let group = Pid::from_child(&child);
    let _running = RunningGroup::new(group);
    let exit = watch(group, patience, &streams, || child.wait())?;
    if leftovers == Leftovers::Kill || exit.is_inconclusive() {
        kill_group(group);
    }
    streams.read(exit)
}

/// A nameless file, to be read from its start.
pub(super) fn file_with(bytes: &[u8]) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(bytes)?;
    file.rewind()?;
    Ok(file)
}

/// Starts `command` under `limits`, in a process group of its own.
pub(super) fn spawn(command: &mut Command, limits: Limits) -> io::Result<Child> {
    cleanup::prepare()?;
    let parent = std::process::id();
    #[expect(unsafe_code, reason = "limits must be set between fork and exec")]
    // SAFETY: `confine` only makes system calls. It takes no lock and allocates nothing.
    unsafe {
        command.pre_exec(move || confine(limits, parent));
    }
    command.process_group(0).spawn()
}

fn confine(limits: Limits, parent: u32) -> io::Result<()> {
    let seconds = Some(limits.seconds.into());
    for (resource, limit) in [
        (Resource::Cpu, seconds),
        (Resource::Data, limits.memory),
        (Resource::Fsize, Some(MAX_FILE_BYTES)),
        (Resource::Core, Some(0)),
    ] {
        let old = process::getrlimit(resource);
        let current = limit.into_iter().chain(old.current).min();
        process::setrlimit(resource, Rlimit { current, ..old })?;
    }
    die_with_parent(parent)
}

/// Has this process killed when `parent`, which started it, ends. Fails if that has happened already.
pub fn die_with_parent(parent: u32) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    process::set_parent_process_death_signal(Some(Signal::KILL))?;
    if parent_id() == parent { Ok(()) } else { Err(io::ErrorKind::BrokenPipe.into()) }
}

pub(super) fn kill_group(group: Pid) {
    // This fails only if the group has just ended by itself.
    let _ = process::kill_process_group(group, Signal::KILL);
}

/// Calls `wait`, and kills `group` if that takes too long or the streams are flooded.
pub(super) fn watch(
    group: Pid,
    patience: Duration,
    streams: &Streams,
    wait: impl FnOnce() -> io::Result<ExitStatus>,
) -> io::Result<Exit> {
    let started = Instant::now();
    let (ended, has_ended) = mpsc::channel::<()>();
    let watch = move || {
        while has_ended.recv_timeout(WATCH_EVERY) == Err(RecvTimeoutError::Timeout) {
            streams.trim_messages();
            let flood = streams.is_flooded().then_some(Exit::TooMuchOutput);
            if let Some(exit) = flood.or((started.elapsed() > patience).then_some(Exit::TimedOut)) {
                kill_group(group);
                return Some(exit);
            }
        }
        None
    };
    thread::scope(|scope| {
        let watchdog = thread::Builder::new().spawn_scoped(scope, watch);
        if watchdog.is_err() {
            kill_group(group);
        }
        let status = wait();
        drop(ended);
        watchdog?.join().ok().flatten().map_or_else(|| status.map(Exit::of), Ok)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, limits: Limits) -> Finished {
        run(Command::new("sh").args(["-c", script]), b"in", limits).unwrap()
    }

    #[test]
    fn streams_and_the_exit_code_come_back() {
        let done = shell("cat; echo err >&2; exit 3", Limits::default());
        assert_eq!(done.exit, Exit::Exited(3));
        assert_eq!((&done.stdout[..], &done.stderr[..]), (&b"in"[..], "err\n"));
    }

    #[test]
    fn a_crash_differs_from_a_kill() {
        assert_eq!(shell("kill -SEGV $$", Limits::default()).exit.to_string(), "SIGSEGV");
        assert!(matches!(shell("kill -TERM $$", Limits::default()).exit, Exit::Killed(_)));
    }

    #[test]
    fn a_child_that_spins_or_sleeps_times_out() {
        let limits = Limits { seconds: 1, ..Limits::default() };
        assert_eq!(shell("while :; do :; done", limits).exit, Exit::TimedOut);
        assert_eq!(shell("sleep 1000", limits).exit, Exit::TimedOut);
    }

    #[test]
    fn output_is_capped() {
        assert_eq!(shell("yes", Limits::default()).exit, Exit::TooMuchOutput);
        let script = "exec >&2; echo first; yes | head -c 100000000; echo product >&3";
        let done = shell(&format!("exec 3>&1; {script}"), Limits::default());
        assert!(done.succeeded() && done.stderr.len() <= 8 << 20);
        assert_eq!((done.first_message(), &done.stdout[..]), ("first", &b"product\n"[..]));
    }

    #[test]
    fn memory_is_limited() {
        let script = "dd if=/dev/zero of=/dev/null bs=64M count=1";
        assert!(shell(script, Limits::default()).succeeded());
        assert!(!shell(script, Limits { memory: Some(16 << 20), ..Limits::default() }).succeeded());
    }

    #[test]
    fn a_missing_program_is_named() {
        let error = run(&mut Command::new("/no/such/opt"), b"", Limits::default()).unwrap_err();
        assert!(error.to_string().contains("/no/such/opt"));
    }
}
