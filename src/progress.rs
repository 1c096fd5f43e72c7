//! Shows on standard error that a long step is still going on.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::console;

/// After this much silence, a line says what is being done.
const SILENCE: Duration = Duration::from_secs(4);
const REDRAW_EVERY: Duration = Duration::from_millis(100);

static SHOWN: Mutex<Shown> = Mutex::new(Shown { step: String::new(), last: None, live: None });

struct Shown {
    step: String,
    /// When something was last printed.
    last: Option<Instant>,
    live: Option<ProgressBar>,
}

fn shown() -> MutexGuard<'static, Shown> {
    SHOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// From now on, breaks each silence with the time so far and the step.
pub(crate) fn start(step: impl Into<String>) {
    let started = Instant::now();
    doing(step);
    // The work goes on without it if there is no room for a thread.
    let _ = thread::Builder::new().spawn(move || {
        loop {
            thread::sleep(REDRAW_EVERY);
            let seconds = Duration::from_secs(started.elapsed().as_secs());
            let shown = shown();
            let line = format!("{}: {}", humantime::format_duration(seconds), shown.step);
            if let Some(live) = &shown.live {
                live.set_message(line);
                live.tick();
            } else if shown.last.unwrap_or(started).elapsed() >= SILENCE {
                drop(shown);
                console::note(&line);
            }
        }
    });
}

/// Names the step that is going on.
pub(crate) fn doing(step: impl Into<String>) {
    shown().step = step.into();
}

/// Has `print` write to standard error, clear of the live line.
pub(crate) fn interrupt(print: impl FnOnce()) {
    let mut shown = shown();
    shown.last = Some(Instant::now());
    match &shown.live {
        Some(live) => live.suspend(print),
        None => print(),
    }
}

/// While it lives, a terminal shows the step in one line that changes. Nothing may go to standard
/// output meanwhile.
pub(crate) struct LiveLine(());

impl LiveLine {
    pub(crate) fn new() -> LiveLine {
        let style =
            ProgressStyle::with_template("{spinner} {wide_msg}").expect("it is well formed");
        let line = ProgressBar::new_spinner().with_style(style);
        shown().live = Some(line).filter(|line| !line.is_hidden());
        LiveLine(())
    }
}

impl Drop for LiveLine {
    fn drop(&mut self) {
        shown().live.take().iter().for_each(ProgressBar::finish_and_clear);
    }
}
