//! Progress on standard error: a live line on a terminal, plain lines in a log.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::state::State;

const LOG_EVERY: Duration = Duration::from_secs(10);

pub(super) struct Progress {
    line: ProgressBar,
    logged: Instant,
}

impl Progress {
    pub(super) fn new() -> Progress {
        let style =
            ProgressStyle::with_template("{spinner} {wide_msg}").expect("it is well formed");
        Progress { line: ProgressBar::new_spinner().with_style(style), logged: Instant::now() }
    }

    /// Prints a line that stays.
    pub(super) fn note(&self, text: &str) {
        self.line.suspend(|| crate::console::note(text));
    }

    pub(super) fn update(&mut self, state: &State, reducing: usize) {
        if !self.line.is_hidden() {
            self.line.set_message(status(state, reducing));
            self.line.tick();
        } else if self.logged.elapsed() >= LOG_EVERY {
            self.logged = Instant::now();
            self.note(&status(state, reducing));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.line.finish_and_clear();
    }
}

fn status(state: &State, reducing: usize) -> String {
    let known = state.findings.values().filter(|entry| !entry.is_new()).count();
    let mut text = format!(
        "{}: {} programs ({:.0}/s), {} inconclusive; findings: {} new, {known} known",
        humantime::format_duration(Duration::from_secs(state.seconds as u64)),
        state.tally.programs,
        state.tally.programs as f64 / state.seconds.max(0.001),
        state.tally.inconclusive.total(),
        state.findings.len() - known,
    );
    if reducing > 0 {
        text += &format!("; reducing {reducing}");
    }
    text
}
