//! The tools that one worker keeps from program to program.

use std::time::Instant;

use ehfuzz_emu::Emulator;
use ehfuzz_oracle::smt::Solver;

use crate::tally::{Step, Tally};

/// An emulator and a solver, which are slow to make, with a tally of their work.
pub(crate) struct Bench {
    pub emulator: Emulator,
    pub solver: Solver,
    pub tally: Tally,
}

impl Bench {
    pub(crate) fn new() -> Bench {
        Bench { emulator: Emulator::new(), solver: Solver::new(), tally: Tally::default() }
    }

    /// Books the time of `work` to `step`, less what `work` books itself.
    pub(crate) fn timed<T>(&mut self, step: Step, work: impl FnOnce(&mut Bench) -> T) -> T {
        let (started, booked) = (Instant::now(), self.tally.microseconds.total());
        let result = work(self);
        let inner = self.tally.microseconds.total() - booked;
        let own = (started.elapsed().as_micros() as u64).saturating_sub(inner);
        self.tally.microseconds.count(step.into(), own);
        result
    }
}
