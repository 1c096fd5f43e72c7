//! The checks that z3 decides: dominance and phi invariants, and equivalence.
//!
//! Every limit counts work, never time. Each search for a model runs in a z3 context of its own, so
//! an answer does not depend on the machine or on what was asked before.

mod context;
mod dominance;

use ehfuzz_ir::Module;

pub use dominance::{Breach, Dominance, DominanceViolation, Step};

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
        self.dominance.check(module)
    }
}
