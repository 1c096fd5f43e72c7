//! Runs a child under limits.
//!
//! The time limit counts processor time, so that a busy machine makes no compiler look hung; a longer
//! limit by the clock catches a child that sleeps. The child has its own process group, which keeps
//! Ctrl-C from looking like a crash and lets a timeout end its children too. Its streams are
//! nameless files: no pipe can fill up, or be held open by a process that the child leaves behind.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use rustix::process::{self, Pid, Resource, Rlimit, Signal};

use crate::error::Error;

/// The limit by the clock is this many times that of processor time.
const CLOCK_FACTOR: u32 = 6;
const MAX_FILE_BYTES: u64 = 1 << 30;

/// What a child may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Processor time.
    pub seconds: u32,
    /// Bytes of writable memory; none for a program that reserves far more than it uses.
    pub memory: Option<u64>,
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
    /// At a limit.
    TimedOut,
}

impl Exit {
    fn of(status: ExitStatus) -> Exit {
        status.signal().map_or(Exit::Exited(status.code().unwrap_or(-1)), Exit::by_signal)
    }

    /// Whether the child was stopped before it could say anything of its own.
    pub fn is_inconclusive(self) -> bool {
        matches!(self, Exit::Killed(_) | Exit::TimedOut)
    }

    /// The ending by the signal of this number.
    pub(crate) fn by_signal(number: i32) -> Exit {
        match Signal::from_named_raw(number) {
            Some(Signal::XCPU | Signal::XFSZ) => Exit::TimedOut,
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
}

/// Runs `command` to its end, with `input` on its standard input.
pub fn run(command: &mut Command, input: &[u8], limits: Limits) -> Result<Finished, Error> {
    try_run(command, input, limits).map_err(|cause| {
        Error::Tool(format!("cannot run {}: {cause}", command.get_program().display()))
    })
}

fn try_run(command: &mut Command, input: &[u8], limits: Limits) -> io::Result<Finished> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input)?;
    stdin.rewind()?;
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).process_group(0);
    let parent = process::getpid();
    #[expect(unsafe_code, reason = "limits must be set between fork and exec")]
    // SAFETY: `confine` only makes system calls. It takes no lock and allocates nothing.
    unsafe {
        command.pre_exec(move || confine(limits, parent));
    }
    let patience = Duration::from_secs(limits.seconds.into()) * CLOCK_FACTOR;
    let exit = wait(command.spawn()?, patience)?;
    let stderr = String::from_utf8_lossy(&contents(stderr)?).into_owned();
    Ok(Finished { exit, stdout: contents(stdout)?, stderr })
}

fn confine(limits: Limits, parent: Pid) -> io::Result<()> {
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
    #[cfg(target_os = "linux")]
    process::set_parent_process_death_signal(Some(Signal::KILL))?;
    // The parent may have died before the request was made.
    if process::getppid() == Some(parent) { Ok(()) } else { Err(io::ErrorKind::BrokenPipe.into()) }
}

fn wait(mut child: Child, patience: Duration) -> io::Result<Exit> {
    let group = Pid::from_child(&child);
    // This fails only if the group has just ended by itself.
    let kill_group = move || process::kill_process_group(group, Signal::KILL).ok();
    let (ended, has_ended) = mpsc::channel::<()>();
    let watchdog = std::thread::spawn(move || {
        let late = has_ended.recv_timeout(patience) == Err(RecvTimeoutError::Timeout);
        late.then(kill_group).is_some()
    });
    let status = child.wait();
    drop(ended);
    let late = watchdog.join().unwrap_or(false);
    let exit = if late { Exit::TimedOut } else { Exit::of(status?) };
    if exit == Exit::TimedOut {
        kill_group();
    }
    Ok(exit)
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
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
