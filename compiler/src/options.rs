//! What a compilation is asked to do.

use ehfuzz_ir::Target;

use crate::Faults;

/// Where a function's handlers live. It has no effect on GNU landingpads, which are plain blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Strategy {
    /// Each handler is a function of its own, which reaches its parent through one capture block.
    Outlined,
    /// Each handler is a region of its parent, and runs on the parent's frame.
    InFrame,
    /// One of the two for each function, chosen by this seed and the function's name.
    Mixed(u64),
}

/// The options of [`compile`](crate::compile).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The machine and runtime to compile for.
    pub target: Target,
    /// Where handlers live.
    pub strategy: Strategy,
    /// The faults to plant.
    pub faults: Faults,
}

impl Options {
    /// Options with no fault planted.
    pub fn new(target: Target, strategy: Strategy) -> Options {
        Options { target, strategy, faults: Faults::NONE }
    }

    /// These options with `faults` planted.
    #[must_use]
    pub fn with_faults(self, faults: Faults) -> Options {
        Options { faults, ..self }
    }
}
