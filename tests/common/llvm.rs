//! The releases of LLVM that the tests use: those of the known list that the system has.
#![allow(dead_code, reason = "each test binary uses a part")]

use std::fmt;
use std::io::Write;

/// Oldest first. `scripts/setup.sh` has the same.
const LISTED: [u32; 3] = [16, 19, 22];

/// Prints as the number of the newest, as in `format!("opt-{LLVM}")`.
pub(crate) const LLVM: Newest = Newest;

pub(crate) struct Newest;

impl fmt::Display for Newest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        releases().last().unwrap().fmt(f)
    }
}

/// There is at least one.
pub(crate) fn releases() -> Vec<u32> {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let is_installed = |release: &u32| {
        std::env::split_paths(&folders).any(|it| it.join(format!("opt-{release}")).exists())
    };
    let installed: Vec<_> = LISTED.into_iter().filter(is_installed).collect();
    assert!(!installed.is_empty(), "no LLVM of {LISTED:?}; `make setup` installs them");
    installed
}

/// Whether a check that is about this very release can be made. If not, the test's output says so.
pub(crate) fn has_release(release: u32) -> bool {
    let has = releases().contains(&release);
    if !has {
        let thread = std::thread::current();
        // `eprintln!` would be hidden for a test that passes.
        let test = thread.name().unwrap_or_default();
        let line = format!("{test}: left out what needs LLVM {release}\n");
        std::io::stderr().write_all(line.as_bytes()).unwrap();
    }
    has
}
