//! Leaves no child and no temporary folder behind, even after `kill -9`.
//!
//! A killed process can clear up nothing, so a shell does it: one that waits for the end of a pipe
//! which only this process can write to.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use rustix::process::Pid;
use tempfile::TempDir;

use crate::error::{Error, IoContext};

/// The variable by which the shell knows this process's compilers and their children.
const OWNER: &str = "EHFUZZ_OWNER";

/// A name that no other process has, and that is not the start of another's.
static NAME: LazyLock<String> = LazyLock::new(|| format!("ehfuzz-{:012x}-", crate::seed::random()));
static CLEANUP: Mutex<Cleanup> = Mutex::new(Cleanup { shell: None, groups: Vec::new() });

struct Cleanup {
    shell: Option<Child>,
    groups: Vec<Pid>,
}

impl Cleanup {
    fn lock() -> MutexGuard<'static, Cleanup> {
        CLEANUP.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn report_groups(&mut self) {
        let line: String = self.groups.iter().map(|it| format!("{} ", it.as_raw_pid())).collect();
        let pipe = self.shell.as_mut().and_then(|shell| shell.stdin.as_mut());
        // This fails only if the shell was killed, and the children still have their limits then.
        let _ = pipe.map(|pipe| pipe.write_all((line + "\n").as_bytes()));
    }
}

/// Starts the shell if there is none yet.
pub(super) fn prepare() -> io::Result<()> {
    let mut cleanup = Cleanup::lock();
    if cleanup.shell.is_none() {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", include_str!("cleanup.sh"), "cleanup", &format!("{OWNER}={}", *NAME)]);
        shell.arg(std::path::absolute(std::env::temp_dir().join(&*NAME))?);
        // It keeps standard output open, so whoever reads that to its end finds everything gone.
        shell.stdin(Stdio::piped()).stderr(Stdio::null()).process_group(0);
        cleanup.shell = Some(shell.spawn()?);
    }
    Ok(())
}

/// Has every process that stems from `command` end with this one, whatever its group.
pub(super) fn own(command: &mut Command) {
    command.env(OWNER, &*NAME);
}

/// A process group that is killed if this process ends while the value lives.
pub(super) struct RunningGroup(Pid);

impl RunningGroup {
    pub(super) fn new(group: Pid) -> RunningGroup {
        let mut cleanup = Cleanup::lock();
        cleanup.groups.push(group);
        cleanup.report_groups();
        RunningGroup(group)
    }
}

impl Drop for RunningGroup {
    fn drop(&mut self) {
        let mut cleanup = Cleanup::lock();
        cleanup.groups.retain(|&group| group != self.0);
        cleanup.report_groups();
    }
}

/// A temporary folder, which goes when the value is dropped or this process ends.
pub fn scratch_folder() -> Result<TempDir, Error> {
    let folder = prepare().and_then(|()| TempDir::with_prefix(&*NAME));
    folder.doing("create a folder in", &std::env::temp_dir())
}
