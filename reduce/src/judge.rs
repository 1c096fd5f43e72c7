//! What the reducer asks of its caller, and what it gives back.

use ehfuzz_ir::{BlockId, FuncId, Module};

/// The blocks that a run entered, in any order.
pub type Entered = Vec<(FuncId, BlockId)>;

/// A transformation of a valid module, which says whether it changed anything.
pub type Rewrite = fn(&mut Module) -> bool;

/// What a [`Judge`] says of a candidate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It has the same fault, and no undefined behaviour. The blocks that its failing run entered are
    /// a hint, which lets the reducer cut all others at once; leave it empty if there is no run.
    Fails(Entered),
    /// It does not.
    Passes,
    /// The search must end now.
    Stop,
}

impl From<bool> for Verdict {
    /// True is a failure without a hint.
    fn from(fails: bool) -> Verdict {
        if fails { Verdict::Fails(Entered::new()) } else { Verdict::Passes }
    }
}

/// Decides whether a candidate still shows the fault. A closure that gives a [`Verdict`] is one.
pub trait Judge {
    /// Judges the original first, and then each candidate. Each that fails is the best so far.
    fn judge(&mut self, candidate: &Module) -> Verdict;

    /// Is told of the state after each verdict.
    fn progress(&mut self, _progress: &Progress) {}

    /// More transformations to try, such as a compiler's inliner. A result is kept if it is smaller.
    fn rewrites(&self) -> &'static [Rewrite] {
        &[]
    }
}

impl<F: FnMut(&Module) -> Verdict> Judge for F {
    fn judge(&mut self, candidate: &Module) -> Verdict {
        self(candidate)
    }
}

/// The state of a search.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The move that is being tried.
    pub step: &'static str,
    /// How many modules the judge has seen.
    pub judged: usize,
    /// How many candidates it has accepted.
    pub accepted: usize,
    /// The instructions of the best module.
    pub instructions: usize,
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// No single edit keeps the fault.
    Minimal,
    /// The judge said [`Verdict::Stop`].
    Stopped,
    /// The judge saw no fault in the original.
    NoFault,
}

/// The result of a search.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reduction {
    /// The last module that the judge said fails; the original if there was none.
    pub module: Module,
    /// Why the search ended.
    pub ending: Ending,
    /// Its final counts.
    pub progress: Progress,
}
