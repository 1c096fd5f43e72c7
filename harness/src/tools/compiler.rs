//! Runs a compiler under test, and keeps the machine's trouble apart from the compiler's own.

use std::process::Command;

use rustix::process::{Resource, getrlimit};

use super::child::{self, Exit, Finished, Leftovers, Limits, MAX_FILE_BYTES};
use super::cleanup;
use super::resident::Residents;
use crate::outage;
use crate::verdict::CheckResult;

const OUT_OF_MEMORY: [&str; 3] = ["out of memory", "bad_alloc", "Allocation failed"];
const CANNOT_WRITE: [&str; 3] =
    ["No space left on device", "Disk quota exceeded", "IO failure on output stream"];

/// Whether a compiler's messages say that it got no more memory.
pub(crate) fn is_out_of_memory(stderr: &str) -> bool {
    OUT_OF_MEMORY.iter().any(|words| stderr.contains(words))
}

/// Runs `command` to its end, and ends whatever it leaves running. The error is an [`outage`].
pub(crate) fn run_compiler(
    name: &str,
    command: &mut Command,
    input: &[u8],
    limits: Limits,
) -> CheckResult<Finished> {
    run_compiler_of(&Residents::default(), name, command, input, limits)
}

/// The same, through one of `residents` if it can be.
pub(crate) fn run_compiler_of(
    residents: &Residents,
    name: &str,
    command: &mut Command,
    input: &[u8],
    limits: Limits,
) -> CheckResult<Finished> {
    if outage::is_pending() {
        return Err(outage::record("an earlier step could not run"));
    }
    cleanup::own(command);
    let mut done = match residents.run(command, input, limits) {
        Some(done) => done,
        None => child::run_with(command, input, limits, limits.patience(), Leftovers::Kill)
            .map_err(outage::record)?,
    };
    // A script around a compiler passes on a kill or a limit as an exit code.
    done.exit =
        Some(done.exit.behind_shell()).filter(|it| it.is_inconclusive()).unwrap_or(done.exit);
    match trouble(&done, limits) {
        Some(what) => {
            let why = format!("{name} {what} ({}) {}", done.exit, done.first_message());
            Err(outage::record(why.trim_end()))
        }
        None => Ok(done),
    }
}

/// What kept the compiler from its work, if that was not its own doing.
fn trouble(done: &Finished, limits: Limits) -> Option<&'static str> {
    // A child inherits a limit that is lower than the one which it is given.
    let has_less = |resource, given: u64| getrlimit(resource).current.is_some_and(|it| it < given);
    let has_less_memory = |given| has_less(Resource::Data, given) || has_less(Resource::As, given);
    match done.exit {
        Exit::Exited(0) => None,
        exit if exit.is_not_run() => Some("could not be run"),
        Exit::TooMuchOutput if has_less(Resource::Fsize, MAX_FILE_BYTES) => {
            Some("met the limit on file sizes that ehfuzz itself runs under")
        }
        _ if CANNOT_WRITE.iter().any(|words| done.stderr.contains(words)) => {
            Some("could not write its output")
        }
        _ if is_out_of_memory(&done.stderr)
            && has_less_memory(limits.memory.unwrap_or(u64::MAX)) =>
        {
            Some("ran out of memory before it reached --compile-memory")
        }
        _ => None,
    }
}
