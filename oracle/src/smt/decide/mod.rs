//! Decides whether a Boolean term can be true, by the cheapest means that works.
//!
//! A true instance is looked for by evaluation first ([`sample`]). For a proof, [`sweep`] has z3
//! show small pieces of the two versions equal, from the inputs up, and merges them; most goals fold
//! to false on the way. What is left goes to z3 with ever more of its operands ([`query`]). Leaving
//! operands free only adds models, so unsatisfiable at any stage is a proof.

mod cases;
mod encode;
mod query;
mod reach;
mod sample;
mod steer;
mod sweep;

use super::context;
use super::term::{Assignment, FALSE, TRUE, Term, Terms};
use query::{Presence, Z3};
use reach::Reach;
use sweep::Sweeper;

pub(super) use sample::search;
pub(super) use steer::can_steer_to;

pub(super) enum Satisfiability {
    Never,
    /// z3's model. It may rest on impossible results of operations on doubles.
    When(Assignment),
    /// The work ran out.
    Unknown,
}

pub(super) struct Decider {
    z3: Z3,
    sweeper: Sweeper,
}

impl Decider {
    /// Gives `work` a decider whose queries together get `rlimit` of z3's units of work.
    ///
    /// A context takes longer to make than most functions take to prove. So `work` runs without one
    /// first, and again with one only if a query got as far as z3.
    pub(super) fn with<R: Send + Sync>(
        rlimit: u32,
        mut work: impl FnMut(&mut Decider) -> R + Send + Sync,
    ) -> R {
        let new = |presence| Decider { z3: Z3::new(rlimit, presence), sweeper: Sweeper::default() };
        let mut first = new(Presence::Absent);
        let result = work(&mut first);
        if !first.starts_again() {
            return result;
        }
        context::isolated(|| work(&mut new(Presence::Present)))
    }

    /// Whether the result of the current work will be thrown away.
    pub(super) fn starts_again(&self) -> bool {
        self.z3.presence == Presence::Missed
    }

    /// A term equal to `goal`, in which the pieces that z3 shows to be equal are one.
    pub(super) fn reduce(&mut self, terms: &mut Terms, goal: Term) -> Term {
        self.sweeper.reduce(terms, &mut self.z3, goal)
    }

    /// Whether a look at the nearest operands shows that `goal` is never true.
    pub(super) fn plainly_never(&mut self, terms: &mut Terms, goal: Term) -> bool {
        goal == FALSE || Reach::NEAR.iter().any(|reach| self.z3.never(terms, goal, reach))
    }

    pub(super) fn decide(&mut self, terms: &mut Terms, goal: Term) -> Satisfiability {
        if goal == FALSE || Reach::FAR.iter().any(|reach| self.z3.never(terms, goal, reach)) {
            return Satisfiability::Never;
        }
        self.solve(terms, goal)
    }

    pub(super) fn never(&mut self, terms: &mut Terms, goal: Term) -> bool {
        goal != TRUE && matches!(self.decide(terms, goal), Satisfiability::Never)
    }

    /// Like [`Self::decide`], for a goal that probably can be true.
    pub(super) fn solve(&mut self, terms: &Terms, goal: Term) -> Satisfiability {
        self.z3.solve(terms, goal)
    }
}
