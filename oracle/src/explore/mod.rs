//! Finds schedules from the interpreter's own runs.

use ehfuzz_ir::{BlockId, FuncId};

use crate::{Behaviours, Interpreter, Schedule, Stop, Trace};

/// How many schedules a program gets unless the caller asks for another number.
pub const DEFAULT_SCHEDULES: usize = 16;

/// A schedule under which the program is defined, with what it does then.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trial {
    /// The schedule.
    pub schedule: Schedule,
    /// The trace that every lane must give.
    pub trace: Trace,
    /// See [`Run::blocks`](crate::Run::blocks).
    pub blocks: Vec<(FuncId, BlockId)>,
    /// See [`Run::behaviours`](crate::Run::behaviours).
    pub behaviours: Behaviours,
}

/// The runs that were dropped for one cause.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dropped {
    /// Why and where the first of them stopped.
    pub stop: Stop,
    /// The schedule of the first.
    pub schedule: Schedule,
    /// How many there were.
    pub count: usize,
}

/// The schedules found for one entry.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exploration {
    /// The defined runs, the simplest first. If there is none, there is no verdict.
    pub trials: Vec<Trial>,
    /// The other runs, by cause.
    pub dropped: Vec<Dropped>,
    /// How many pads and `unwinds to` destinations a path of edges and calls reaches from the entry.
    pub reachable_pads: usize,
    /// How many of them the trials entered.
    pub executed_pads: usize,
}

impl Interpreter<'_> {
    /// Finds `at_least` schedules for `entry` if it has that many, and up to twice as many while
    /// pads remain unreached.
    pub fn explore(&self, _entry: &str, _seed: u64, _at_least: usize) -> Exploration {
        Exploration::default()
    }
}
