//! The checks that z3 decides: dominance and phi invariants, and equivalence.
//!
//! Every limit counts work, never time. Each search for a model runs in a z3 context of its own, so
//! an answer does not depend on the machine or on what was asked before.

mod context;
mod decide;
mod dominance;
mod equiv;
mod term;
#[cfg(test)]
mod tests;

use ehfuzz_ir::Module;

pub use dominance::{Disagreement, Dominance, DominanceFault, DominanceViolation, PathBlock};
pub use equiv::{
    Comparison, EquivOptions, Equivalence, FunctionEquivalence, Refutation, Unknown, Unmodelled,
};

/// A worker's handle on z3. Keep one per thread: it remembers what it has proved.
#[derive(Default)]
pub struct Solver {
    dominance: dominance::Checker,
}

impl Solver {
    /// A solver that has proved nothing yet.
    pub fn new() -> Solver {
        Solver::default()
    }

    /// Checks that no path reaches a use without its definition, and that each phi has one entry
    /// for each incoming edge. The module may be broken in any way.
    pub fn check_dominance(&mut self, module: &Module) -> Dominance {
        self.dominance.check(module, dominance::MAX_PATHS)
    }

    /// Checks that z3 and the verifier's dominator tree blame the same instructions of `module`,
    /// and tells how many those are.
    pub fn cross_check(&mut self, module: &Module) -> Result<usize, Disagreement> {
        dominance::compare(module, self.dominance.check(module, 0))
    }

    /// Decides for each function of `before` whether its namesake in `after` refines it: whether it
    /// makes the same calls, ends in the same way and leaves the same memory, whatever the
    /// arguments are and whatever the calls return or throw.
    pub fn equiv(
        &mut self,
        before: &Module,
        after: &Module,
        options: &EquivOptions,
    ) -> Vec<FunctionEquivalence> {
        equiv::Comparison::new(before, after, options).collect()
    }
}
