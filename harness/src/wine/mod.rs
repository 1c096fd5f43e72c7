//! Real Wine as a witness. It shares nothing with the emulator, so the two agreeing keeps the
//! compiler and the simulated unwinder from being wrong in the same way.

mod faults;
mod glue;
mod link;
mod program;
mod replay;
pub mod reproducer;
mod source;
mod transcript;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use ehfuzz_ir::Target;
use tempfile::TempDir;

pub use program::ProgramRun;
pub use replay::replay;
pub use source::run_source;

use crate::error::{Error, IoContext};
use crate::files::create_folder;
use crate::tools::{self, Exit, Finished, Limits};

/// Wine reserves gigabytes that it never uses, and its first start takes many seconds.
const LIMITS: Limits = Limits { seconds: 30, memory: None };
/// How long Wine's server stays after the last program. Starting it costs ten runs.
const SERVER_LINGER: &str = "-p20";
/// Wine exits so, in silence, when it cannot start a program. On a busy machine that is rare, and passes.
const NOT_STARTED: Exit = Exit::Exited(1);
const RETRIES: u32 = 4;
const RETRY_AFTER: Duration = Duration::from_secs(2);

/// How a run under Wine compares with the emulator's.
pub enum Agreement {
    /// Both give the right trace.
    Same,
    /// Both show that the compiler's code is wrong.
    BothWrong,
    /// They differ, and the run meets this known fault of Wine's.
    WineFault(&'static str),
    /// They differ, in these words.
    Differs(String),
}

/// Wine, with a prefix of its own and a linker for it.
pub struct Wine {
    program: PathBuf,
    prefix: PathBuf,
    scratch: TempDir,
    linker: link::Linker,
}

impl Wine {
    /// Finds the tools, and makes the prefix if this is its first use.
    pub fn new() -> Result<Wine, Error> {
        let cache =
            cache_folder(std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from)).join("ehfuzz");
        let scratch = tools::scratch_folder()?;
        let wine = Wine {
            program: require("wine")?,
            prefix: cache.join("wine"),
            linker: link::Linker::new(cache.join(concat!("link-", env!("CARGO_PKG_VERSION"))))?,
            scratch,
        };
        create_folder(&wine.prefix)?;
        let _only_one_starts_it = lock(&cache.join("wine.lock"))?;
        wine.start_server()?;
        let ready = wine.prefix.join("ready");
        if !ready.exists() {
            succeed(wine.command(&wine.program).args(["wineboot", "--init"]), b"")?;
            File::create(&ready).doing("create", &ready)?;
        }
        Ok(wine)
    }

    fn start_server(&self) -> Result<(), Error> {
        // It fails if the server runs already, and without it programs only start more slowly.
        let _ = self.command(&require("wineserver")?).arg(SERVER_LINGER).status();
        Ok(())
    }

    /// Links `objects`, one of which defines `main`, in place of the last program.
    pub fn link(&self, target: Target, objects: &[&[u8]]) -> Result<(), Error> {
        self.linker.link(target, objects, &[], self.scratch.path(), &self.executable())
    }

    /// Runs the linked program with these environment variables.
    pub fn run(&self, variables: &[(&str, String)]) -> Result<Finished, Error> {
        let attempt = || {
            let mut command = self.command(&self.program);
            tools::run(command.arg(self.executable()).envs(variables.iter().cloned()), b"", LIMITS)
        };
        let mut finished = attempt()?;
        for _ in 0..RETRIES {
            if finished.exit == NOT_STARTED && finished.stdout.is_empty() {
                std::thread::sleep(RETRY_AFTER);
                self.start_server()?;
                finished = attempt()?;
            }
        }
        finished.stdout.retain(|&byte| byte != b'\r');
        Ok(finished)
    }

    fn executable(&self) -> PathBuf {
        self.scratch.path().join("program.exe")
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command.env("WINEPREFIX", &self.prefix).env("WINEDEBUG", "-all");
        // No offer to download Mono or Gecko, and no debugger after a crash.
        command.env("WINEDLLOVERRIDES", "mscoree,mshtml=;winedbg.exe=d");
        command
    }
}

/// An empty or relative `XDG_CACHE_HOME` counts as unset: Wine takes no relative prefix.
fn cache_folder(xdg: Option<PathBuf>) -> PathBuf {
    let home = || Some(std::env::home_dir()?.join(".cache"));
    xdg.filter(|it| it.is_absolute()).or_else(home).unwrap_or_else(std::env::temp_dir)
}

/// Waits for the lock on `path`, which lasts as long as the result.
fn lock(path: &Path) -> Result<File, Error> {
    File::create(path).and_then(|file| file.lock().map(|()| file)).doing("lock", path)
}

fn require(name: &str) -> Result<PathBuf, Error> {
    tools::find_newest(name).ok_or_else(|| {
        Error::Tool(format!(
            "running under Wine needs `{name}`; `ehfuzz doctor` says how to get it"
        ))
    })
}

/// Runs a tool that must succeed, and gives its output.
fn succeed(command: &mut Command, input: &[u8]) -> Result<Vec<u8>, Error> {
    let finished = tools::run(command, input, LIMITS)?;
    if finished.succeeded() {
        return Ok(finished.stdout);
    }
    let program = command.get_program().display();
    Err(Error::Tool(format!("{program} ended with {}: {}", finished.exit, finished.stderr.trim())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cache_is_never_relative() {
        assert_eq!(cache_folder(Some("/cache".into())), Path::new("/cache"));
        for unusable in ["", "cache"] {
            assert_eq!(cache_folder(Some(unusable.into())), cache_folder(None));
        }
    }
}
