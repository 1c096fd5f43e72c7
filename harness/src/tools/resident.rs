//! Keeps a compiler loaded. `opt` and `llc` take longer to be linked and set up than to compile a program.
//!
//! A preloaded library stops the compiler before `main`, and forks it for each call. So a call has a
//! process of its own, with the usual limits. A compiler that does not answer, such as a script or a
//! static executable, is started anew each time.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};

use rustix::process::Pid;

use super::child::{self, Finished, Limits};
use super::cleanup::RunningGroup;
use super::streams::Streams;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/resident.so"));
/// The library's first reply. Each later one is a status from `waitpid`.
const READY: i32 = 0x7a66_6865;

/// The program of a command, and the variables that it sets.
type Key = (OsString, Vec<(OsString, Option<OsString>)>);

/// The compilers that are kept loaded. There is none until it is switched on.
#[derive(Default)]
pub(crate) struct Residents {
    is_on: Cell<bool>,
    /// None for one that did not answer.
    all: RefCell<BTreeMap<Key, Option<Resident>>>,
}

impl Residents {
    pub(crate) fn switch_on(&self) {
        // The user's own library must not be put aside.
        self.is_on.set(std::env::var_os("LD_PRELOAD").is_none());
    }

    /// None if `command` is to be started in the usual way.
    pub(super) fn run(&self, command: &Command, input: &[u8], limits: Limits) -> Option<Finished> {
        if !self.is_on.get() || command.get_current_dir().is_some() {
            return None;
        }
        let variables =
            command.get_envs().map(|(name, value)| (name.into(), value.map(Into::into)));
        let (key, mut all) =
            ((command.get_program().into(), variables.collect()), self.all.borrow_mut());
        let resident =
            all.entry(Key::clone(&key)).or_insert_with(|| Resident::start(&key, limits).ok());
        let done = resident.as_mut()?.call(command, input, limits).ok();
        // It has gone, or has been ended with a call that met a limit. The next call loads another.
        if done.as_ref().is_none_or(|it| it.exit.is_inconclusive()) {
            all.remove(&key);
        }
        done
    }
}

struct Resident {
    process: Child,
    _running: RunningGroup,
}

impl Resident {
    fn start((program, variables): &Key, limits: Limits) -> io::Result<Resident> {
        let library = child::file_with(LIBRARY)?;
        let mut command = Command::new(program);
        for (name, value) in variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }

        command.env("LD_PRELOAD", path_of(&library));
        command.env("EHFUZZ_RESIDENT", std::fs::canonicalize(program)?);
        // One that the library cannot stop then ends at once.
        command.arg("--version").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let process = child::spawn(&mut command, limits)?;
        let mut resident =
            Resident { _running: RunningGroup::new(Pid::from_child(&process)), process };
        let mut greeting = 0;
        child::watch(resident.group(), limits.patience(), &Streams::new()?, || {
            resident.reply().map(|it| greeting = it).map(|()| ExitStatus::default())
        })?;
        if greeting == READY { Ok(resident) } else { Err(io::ErrorKind::InvalidData.into()) }
    }

    fn call(&mut self, command: &Command, input: &[u8], limits: Limits) -> io::Result<Finished> {
        let (stdin, streams) = (child::file_with(input)?, Streams::new()?);
        let paths = [&stdin, &streams.stdout, &streams.stderr].map(path_of);
        let words = paths
            .iter()
            .map(AsRef::as_ref)
            .chain([command.get_program()])
            .chain(command.get_args());
        let words: Vec<u8> =
            words.flat_map(|word| word.as_bytes().iter().chain(&[0])).copied().collect();
        let requests = self.process.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        requests.write_all(&[&(words.len() as u32).to_ne_bytes(), &words[..]].concat())?;
        let exit = child::watch(self.group(), limits.patience(), &streams, || {
            self.reply().map(ExitStatus::from_raw)
        })?;
        streams.read(exit)
    }

    fn reply(&mut self) -> io::Result<i32> {
        let mut bytes = [0; size_of::<i32>()];
        self.process.stdout.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.read_exact(&mut bytes)?;
        Ok(i32::from_ne_bytes(bytes))
    }

    fn group(&self) -> Pid {
        Pid::from_child(&self.process)
    }
}

impl Drop for Resident {
    fn drop(&mut self) {
        child::kill_group(self.group());
        // Its status tells nothing.
        let _ = self.process.wait();
    }
}

/// The name by which another process opens a file that has none.
fn path_of(file: &File) -> String {
    format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;
    use crate::tools::Exit;

    const LIMITS: Limits = Limits { seconds: 1, memory: None };

    fn switched_on() -> Residents {
        let residents = Residents::default();
        residents.switch_on();
        residents
    }

    fn shell(residents: &Residents, script: &str) -> Finished {
        residents.run(Command::new("/bin/sh").args(["-c", script]), b"in", LIMITS).unwrap()
    }

    #[test]
    fn each_call_has_its_own_streams_and_ending_and_the_same_parent() {
        let residents = switched_on();
        let parent = shell(&residents, "echo $PPID").stdout;
        let done = shell(&residents, "cat; echo err $LD_PRELOAD >&2; exit 3");
        assert_eq!(
            (done.exit, &done.stdout[..], &done.stderr[..]),
            (Exit::Exited(3), &b"in"[..], "err\n")
        );
        assert_eq!(shell(&residents, "kill -SEGV $$").exit.to_string(), "SIGSEGV");
        assert_eq!(shell(&residents, "echo $PPID").stdout, parent);
        assert_ne!(parent, format!("{}\n", std::process::id()).into_bytes());
    }

    #[test]
    fn a_call_that_meets_a_limit_spoils_no_later_one() {
        let residents = switched_on();
        assert_eq!(shell(&residents, "while :; do :; done").exit, Exit::TimedOut);
        assert_eq!(shell(&residents, "yes").exit, Exit::TooMuchOutput);
        assert!(shell(&residents, "true").succeeded());
    }

    #[test]
    fn a_script_is_neither_kept_nor_run() {
        let folder = tempfile::tempdir().unwrap();
        let script = folder.path().join("opt");
        std::fs::write(&script, "#!/bin/sh\ntouch \"$0.ran\"\n").unwrap();
        std::fs::set_permissions(&script, PermissionsExt::from_mode(0o755)).unwrap();
        assert!(switched_on().run(&Command::new(&script), b"", LIMITS).is_none());
        assert!(!script.with_extension("ran").exists());
    }
}
