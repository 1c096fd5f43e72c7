//! From obligations to a verdict.

use std::ops::{ControlFlow, Range};

use super::product::{self, Formula, Obligation};
use super::{Equivalence, Problem, Unknown, witness};
use crate::smt::context;
use crate::smt::decide::{Decider, Satisfiability, search};
use crate::smt::term::{Assignment, FALSE, Hint, Kind, TRUE, Term};

/// The rounds of samples that are tried before any proof, and before the costly ones.
const FIRST_ROUNDS: Range<u64> = 0..2;
const LATER_ROUNDS: Range<u64> = 2..24;

/// How many models the interpreter may fail to confirm before the search ends.
const MAX_REPLAYS: usize = 4;

struct Attempt<'m> {
    problem: &'m Problem<'m>,
    formula: Formula,
    /// The first reason for which there can be no proof.
    doubt: Option<Unknown>,
    replays: usize,
}

pub(super) fn verdict(problem: &Problem<'_>) -> Equivalence {
    let mut case = match product::build(problem) {
        Ok(formula) => Attempt { problem, formula, doubt: None, replays: 0 },
        Err(reason) => return Equivalence::Unknown(reason),
    };
    let open = std::mem::take(&mut case.formula.obligations);
    if let ControlFlow::Break(verdict) = case.survey(&open) {
        return verdict;
    }
    let Formula { terms: t, cut, undefined, .. } = &mut case.formula;
    let mut beyond = t.and_not(*cut, *undefined);
    if search(t, beyond, FIRST_ROUNDS).is_some() {
        beyond = TRUE;
    }
    let proved = |all_runs| {
        if all_runs { Equivalence::Proved } else { Equivalence::ProvedUpTo(problem.options.bound) }
    };
    // A context takes longer to make than most functions take to prove.
    if open.is_empty() && matches!(beyond, TRUE | FALSE) {
        return proved(beyond == FALSE);
    }
    context::isolated(|| {
        let mut decider = Decider::new(problem.options.rlimit);
        match (case.discharge(&mut decider, open), case.doubt) {
            (ControlFlow::Break(verdict), _) => verdict,
            (_, Some(reason)) => Equivalence::Unknown(reason),
            _ => proved(decider.never(&mut case.formula.terms, beyond)),
        }
    })
}

impl Attempt<'_> {
    /// Gives the verdict if evaluation finds a difference, or a run that is not modelled.
    fn survey(&mut self, open: &[Obligation]) -> ControlFlow<Equivalence> {
        self.sample(open, FIRST_ROUNDS)?;
        let t = &mut self.formula.terms;
        let gaps = open.iter().filter_map(|it| Some((it.gap.as_ref()?, t.and(it.premise, it.bad))));
        let gaps: Vec<_> = gaps.collect();
        let any = t.any(gaps.iter().map(|gap| gap.1));
        let reached = search(t, any, FIRST_ROUNDS)
            .and_then(|mut run| gaps.iter().find(|gap| run.holds(t, gap.1)));
        let Some((gap, _)) = reached else { return ControlFlow::Continue(()) };
        self.sample(open, LATER_ROUNDS)?;
        ControlFlow::Break(Equivalence::Unknown(gap.reason()))
    }

    fn discharge(
        &mut self,
        decider: &mut Decider,
        mut open: Vec<Obligation>,
    ) -> ControlFlow<Equivalence> {
        open.retain_mut(|obligation| {
            obligation.bad = decider.reduce(&mut self.formula.terms, obligation.bad);
            !decider.plainly_never(&mut self.formula.terms, obligation.bad)
        });
        self.sample(&open, LATER_ROUNDS)?;
        open.iter().try_for_each(|obligation| self.solve(decider, obligation))
    }

    /// Looks for a difference by evaluation.
    fn sample(&mut self, open: &[Obligation], rounds: Range<u64>) -> ControlFlow<Equivalence> {
        let t = &mut self.formula.terms;
        let differences = open.iter().filter(|obligation| obligation.gap.is_none());
        let goals: Vec<_> = differences.map(|it| t.and(it.premise, it.bad)).collect();
        let goal = t.any(goals);
        let goal = self.replayable(goal);
        if let Some(model) = search(&self.formula.terms, goal, rounds) {
            self.replay(model)?;
        }
        ControlFlow::Continue(())
    }

    fn solve(
        &mut self,
        decider: &mut Decider,
        obligation: &Obligation,
    ) -> ControlFlow<Equivalence> {
        let t = &mut self.formula.terms;
        let premise = decider.reduce(t, obligation.premise);
        let goal = t.and(premise, obligation.bad);
        match (decider.decide(t, goal), &obligation.gap) {
            (Satisfiability::Never, _) => {}
            (_, Some(gap)) => self.doubt(gap.reason()),
            (Satisfiability::Unknown, None) => self.doubt(Unknown::SolverLimit),
            (Satisfiability::When(model), None) => {
                // The plainest witness first, then any that can be replayed, then the one at hand.
                let replayable = self.replayable(goal);
                for narrower in [self.usual(replayable), replayable] {
                    if narrower != goal
                        && let Satisfiability::When(model) =
                            decider.solve(&self.formula.terms, narrower)
                    {
                        self.replay(model)?;
                    }
                }
                self.replay(model)?;
            }
        }
        ControlFlow::Continue(())
    }

    /// Narrows `goal` to the runs for which the first version has one trace.
    fn replayable(&mut self, goal: Term) -> Term {
        let Formula { terms: t, undefined, chooses, .. } = &mut self.formula;
        let unsure = t.or(*undefined, *chooses);
        t.and_not(goal, unsure)
    }

    /// Narrows `goal` to the usual value of each variable that has one.
    fn usual(&mut self, goal: Term) -> Term {
        let t = &mut self.formula.terms;
        t.cone(&[goal], |_| false).into_iter().fold(goal, |goal, term| {
            let Kind::Var(_, Hint::Usually(value)) = t[term].kind else { return goal };
            let is_usual = t.is(term, value);
            t.and(goal, is_usual)
        })
    }

    fn replay(&mut self, model: Assignment) -> ControlFlow<Equivalence> {
        match witness::replay(self.problem, &self.formula, model) {
            Ok(refutation) => {
                return ControlFlow::Break(Equivalence::Refuted(Box::new(refutation)));
            }
            Err(reason) if self.replays + 1 == MAX_REPLAYS => {
                return ControlFlow::Break(Equivalence::Unknown(reason));
            }
            Err(reason) => self.doubt(reason),
        }
        self.replays += 1;
        ControlFlow::Continue(())
    }

    fn doubt(&mut self, reason: Unknown) {
        self.doubt.get_or_insert(reason);
    }
}
