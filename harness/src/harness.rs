//! The tools that one worker keeps from program to program.

use std::time::Instant;

use ehfuzz_emu::Emulator;
use ehfuzz_oracle::smt::Solver;

use crate::tally::{Activity, Tally};

/// An emulator and a solver, which are slow to make, with a tally of their work.
pub struct Harness {
    /// Runs objects.
    pub emulator: Emulator,
    /// Checks dominance and equivalence.
    pub solver: Solver,
    /// What has been counted since it was last taken.
    pub tally: Tally,
}

impl Default for Harness {
    fn default() -> Harness {
        Harness::new()
    }
}

impl Harness {
    /// One with an empty tally.
    pub fn new() -> Harness {
        Harness { emulator: Emulator::new(), solver: Solver::new(), tally: Tally::default() }
    }

    /// Books the time of `work` to `activity`, less what `work` books itself.
    pub fn timed<T>(&mut self, activity: Activity, work: impl FnOnce(&mut Harness) -> T) -> T {
        let (started, booked) = (Instant::now(), self.tally.microseconds.total());
        let result = work(self);
        let inner = self.tally.microseconds.total() - booked;
        let own = (started.elapsed().as_micros() as u64).saturating_sub(inner);
        self.tally.microseconds.count(activity.into(), own);
        result
    }
}
