//! From obligations to a verdict.

use std::ops::{ControlFlow, Range};

use super::product::{self, Formula, Obligation};
use super::{Problem, Unknown, Verdict, witness};
use crate::smt::decide::{Answer, Decider, search};
use crate::smt::term::{Assignment, FALSE, Hint, Kind, Term};

/// The rounds of samples that are tried before any proof, and before the costly ones.
const FIRST_ROUNDS: Range<u64> = 0..2;
const LATER_ROUNDS: Range<u64> = 2..24;

struct Case<'m> {
    problem: &'m Problem<'m>,
    formula: Formula,
    decider: Decider,
    /// The first reason for which there can be no proof.
    doubt: Option<Unknown>,
}

pub(super) fn verdict(problem: &Problem<'_>) -> Verdict {
    let mut formula = match product::build(problem) {
        Ok(formula) => formula,
        Err(reason) => return Verdict::Unknown(reason),
    };
    let open = std::mem::take(&mut formula.obligations);
    let mut case =
        Case { problem, formula, decider: Decider::new(problem.options.rlimit), doubt: None };
    if let ControlFlow::Break(refuted) = case.discharge(open) {
        return refuted;
    }
    match case.doubt.take() {
        Some(reason) => Verdict::Unknown(reason),
        None if case.covers_all_runs() => Verdict::Proved,
        None => Verdict::ProvedUpTo(problem.options.bound),
    }
}

impl Case<'_> {
    fn discharge(&mut self, mut open: Vec<Obligation>) -> ControlFlow<Verdict> {
        self.sample(&open, FIRST_ROUNDS)?;
        // What is plainly not modelled is the best reason to give, and makes a proof pointless.
        let reached = |obligation: &Obligation| {
            let gap = obligation.gap.as_ref()?;
            let goal = self.formula.terms.and(obligation.premise, obligation.bad);
            search(&self.formula.terms, goal, 0..1).map(|_| gap.reason())
        };
        if let Some(reason) = open.iter().find_map(reached) {
            self.doubt = Some(reason);
            return self.sample(&open, LATER_ROUNDS);
        }
        open.retain_mut(|obligation| {
            obligation.bad = self.decider.reduce(&mut self.formula.terms, obligation.bad);
            !self.decider.plainly_never(&self.formula.terms, obligation.bad)
        });
        self.sample(&open, LATER_ROUNDS)?;
        open.sort_by_key(|obligation| obligation.gap.is_none());
        open.iter().try_for_each(|obligation| self.solve(obligation))
    }

    /// Looks for a difference by evaluation.
    fn sample(&mut self, open: &[Obligation], rounds: Range<u64>) -> ControlFlow<Verdict> {
        let t = &mut self.formula.terms;
        let differences = open.iter().filter(|obligation| obligation.gap.is_none());
        let goals: Vec<_> = differences.map(|it| t.and(it.premise, it.bad)).collect();
        let goal = t.any(goals);
        let goal = self.replayable(goal);
        if goal != FALSE
            && let Some(model) = search(&self.formula.terms, goal, rounds)
        {
            self.replay(model)?;
        }
        ControlFlow::Continue(())
    }

    fn solve(&mut self, obligation: &Obligation) -> ControlFlow<Verdict> {
        let t = &mut self.formula.terms;
        let premise = self.decider.reduce(t, obligation.premise);
        let goal = t.and(premise, obligation.bad);
        match (self.decider.decide(t, goal), &obligation.gap) {
            (Answer::Never, _) => {}
            (_, Some(gap)) => self.doubt(gap.reason()),
            (Answer::Unknown, None) => self.doubt(Unknown::SolverLimit),
            (Answer::When(model), None) => {
                // The plainest witness first, then any that can be replayed, then the one at hand.
                let replayable = self.replayable(goal);
                for narrower in [self.usual(replayable), replayable] {
                    if narrower != goal
                        && let Answer::When(model) =
                            self.decider.solve(&self.formula.terms, narrower)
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
        let Formula { terms: t, undefined, world, .. } = &mut self.formula;
        let unsure = t.or(*undefined, world.chooses);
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

    fn replay(&mut self, model: Assignment) -> ControlFlow<Verdict> {
        match witness::replay(self.problem, &self.formula, model) {
            Ok(refutation) => return ControlFlow::Break(Verdict::Refuted(Box::new(refutation))),
            Err(reason) => self.doubt(reason),
        }
        ControlFlow::Continue(())
    }

    fn doubt(&mut self, reason: Unknown) {
        self.doubt.get_or_insert(reason);
    }

    /// Whether no defined run goes past the bound.
    fn covers_all_runs(&mut self) -> bool {
        let Formula { terms: t, cut, undefined, .. } = &mut self.formula;
        let goal = t.and_not(*cut, *undefined);
        goal == FALSE
            || search(t, goal, FIRST_ROUNDS).is_none()
                && matches!(self.decider.decide(t, goal), Answer::Never)
    }
}
