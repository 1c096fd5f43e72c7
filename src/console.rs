//! Standard error, and Ctrl-C.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// The shell's exit code for a process that Ctrl-C ended.
const KILLED_BY_INTERRUPT: i32 = 130;

/// From now on the first Ctrl-C or SIGTERM only sets [`interrupted`]. A second ends the process.
pub(crate) fn catch_interrupts() {
    // Without the handler Ctrl-C still stops the work, only less gracefully.
    let _ = ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(KILLED_BY_INTERRUPT);
        }
    });
}

/// Whether the user has asked to stop.
pub(crate) fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// Prints a line on standard error, with colour only where it is wanted.
pub(crate) fn note(text: &str) {
    // A closed standard error is no reason to stop, and there is nowhere left to say so.
    crate::progress::interrupt(|| drop(writeln!(anstream::stderr(), "{text}")));
}
