//! From obligations to a verdict.

use std::ops::{ControlFlow, Range};

use super::formula::{Formula, Obligation};
use super::{Equivalence, Problem, Unknown, Unmodelled, witness};
use crate::smt::decide::{Decider, Satisfiability, can_steer_to, search};
use crate::smt::term::{Assignment, FALSE, Hint, Kind, TRUE, Term};

/// The rounds of samples that are tried before any proof, and before the costly ones.
const FIRST_ROUNDS: Range<u64> = 0..2;
const LATER_ROUNDS: Range<u64> = 2..24;

/// How many models of one goal are replayed, from the plainest on.
const MAX_REPLAYS: usize = 3;

struct Attempt<'a> {
    problem: &'a Problem<'a>,
    formula: &'a mut Formula,
}

/// Ends with the verdict as soon as it is clear that there is no proof.
type Search = ControlFlow<Equivalence>;

pub(super) fn verdict(problem: &Problem<'_>, formula: &mut Formula) -> Equivalence {
    let open = std::mem::take(&mut formula.obligations);
    let mut attempt = Attempt { problem, formula };
    if let ControlFlow::Break(verdict) = attempt.survey(&open) {
        return verdict;
    }
    let Formula { terms: t, cut, undefined, .. } = attempt.formula;
    let mut beyond = t.and_not(*cut, *undefined);
    if can_steer_to(t, beyond) || search(t, beyond, FIRST_ROUNDS).is_some() {
        beyond = TRUE;
    }
    Decider::with(problem.rlimit, |decider| match attempt.discharge(decider, open.clone()) {
        ControlFlow::Break(verdict) => verdict,
        ControlFlow::Continue(()) => match decider.never(&mut attempt.formula.terms, beyond) {
            true => Equivalence::Proved,
            false => Equivalence::ProvedUpTo(problem.bound),
        },
    })
}

/// Looks for a difference in a formula that is not complete.
pub(super) fn refutation(problem: &Problem<'_>, formula: &mut Formula) -> Option<Equivalence> {
    let open = std::mem::take(&mut formula.obligations);
    Attempt { problem, formula }.sample(&open, 0..1).break_value()
}

impl Attempt<'_> {
    /// Gives the verdict if evaluation finds a difference, or a run that is not modelled.
    fn survey(&mut self, open: &[Obligation]) -> Search {
        self.sample(open, FIRST_ROUNDS)?;
        let t = &mut self.formula.terms;
        let gaps = open.iter().filter_map(|it| Some((it.gap.as_ref()?, t.and(it.premise, it.bad))));
        let gaps: Vec<_> = gaps.collect();
        let any = t.any(gaps.iter().map(|gap| gap.1));
        let any = t.and_not(any, self.formula.undefined);
        let Some(mut model) = search(t, any, FIRST_ROUNDS) else {
            return ControlFlow::Continue(());
        };
        let Some(&(gap, _)) = gaps.iter().find(|gap| model.holds(t, gap.1)) else {
            return ControlFlow::Continue(());
        };
        self.sample(open, LATER_ROUNDS)?;
        ControlFlow::Break(self.replay([model], Some(gap)))
    }

    fn discharge(&mut self, decider: &mut Decider, mut open: Vec<Obligation>) -> Search {
        open.retain_mut(|obligation| {
            obligation.bad = decider.reduce(&mut self.formula.terms, obligation.bad);
            !decider.plainly_never(&mut self.formula.terms, obligation.bad)
        });
        if decider.starts_again() {
            return ControlFlow::Break(Equivalence::Unknown(Unknown::SolverLimit));
        }
        if open.is_empty() {
            return ControlFlow::Continue(());
        }
        self.sample(&open, LATER_ROUNDS)?;
        // A difference tells more than a gap or a limit does, so those wait.
        let mut doubt = None;
        for obligation in &open {
            match self.solve(decider, obligation) {
                ControlFlow::Break(Equivalence::Unknown(reason)) if !reason.is_difference() => {
                    _ = doubt.get_or_insert(reason)
                }
                other => other?,
            }
        }
        doubt.map_or(ControlFlow::Continue(()), |reason| {
            ControlFlow::Break(Equivalence::Unknown(reason))
        })
    }

    /// Looks for a difference by evaluation.
    fn sample(&mut self, open: &[Obligation], rounds: Range<u64>) -> Search {
        let t = &mut self.formula.terms;
        let differences = open.iter().filter(|obligation| obligation.gap.is_none());
        let goals: Vec<_> = differences.map(|it| t.and(it.premise, it.bad)).collect();
        let goal = t.any(goals);
        let goal = self.replayable(goal);
        let Some(model) = search(&self.formula.terms, goal, rounds.clone()) else {
            return ControlFlow::Continue(());
        };
        let terms = &self.formula.terms;
        let others = (rounds.end..)
            .take(MAX_REPLAYS - 1)
            .filter_map(|round| search(terms, goal, round..round + 1));
        ControlFlow::Break(self.replay([model].into_iter().chain(others), None))
    }

    fn solve(&mut self, decider: &mut Decider, obligation: &Obligation) -> Search {
        let premise = decider.reduce(&mut self.formula.terms, obligation.premise);
        let mut goal = self.formula.terms.and(premise, obligation.bad);
        let mut answer = decider.decide(&mut self.formula.terms, goal);
        if let Satisfiability::When(_) = answer
            && let doomed = self.formula.doomed(obligation.moment)
            && doomed != FALSE
        {
            let doomed = decider.reduce(&mut self.formula.terms, doomed);
            goal = self.formula.terms.and_not(goal, doomed);
            answer = decider.solve(&self.formula.terms, goal);
        }
        let model = match (answer, &obligation.gap) {
            (Satisfiability::Never, _) => return ControlFlow::Continue(()),
            (Satisfiability::Unknown, gap) => {
                return ControlFlow::Break(Equivalence::Unknown(
                    gap.clone().filter(|gap| !gap.is_difference()).unwrap_or(Unknown::SolverLimit),
                ));
            }
            (Satisfiability::When(model), _) => model,
        };
        // The plainest witness first, then any that can be replayed, then the one at hand.
        let replayable = self.replayable(goal);
        let bounded = self.formula.terms.and_not(replayable, self.formula.cut);
        let narrower = [self.usual(bounded), replayable].into_iter().filter(|&it| it != goal);
        let models = narrower.filter_map(|goal| match decider.solve(&self.formula.terms, goal) {
            Satisfiability::When(model) => Some(model),
            _ => None,
        });
        ControlFlow::Break(self.replay(models.chain([model]), obligation.gap.as_ref()))
    }

    /// Narrows `goal` to the runs for which the first version has one trace.
    fn replayable(&mut self, goal: Term) -> Term {
        let Formula { terms: t, undefined, world, .. } = self.formula;
        let unsure = t.or(*undefined, world.chooses);
        t.and_not(goal, unsure)
    }

    /// Narrows `goal` to the usual value of each unknown that has one.
    fn usual(&mut self, goal: Term) -> Term {
        let t = &mut self.formula.terms;
        t.cone(&[goal], |_| false).into_iter().fold(goal, |goal, term| {
            let (Kind::Var(_, Hint::Usually(value)) | Kind::Apply(_, Hint::Usually(value))) =
                t[term].kind
            else {
                return goal;
            };
            let is_usual = t.is(term, value);
            t.and(goal, is_usual)
        })
    }

    /// A refutation if the interpreter confirms one of the models. Of the gaps, it can confirm only
    /// a promise that is broken.
    fn replay(
        &self,
        models: impl IntoIterator<Item = Assignment>,
        gap: Option<&Unknown>,
    ) -> Equivalence {
        let mut reason = gap.cloned();
        let is_worth =
            matches!(gap, None | Some(Unknown::Unmodelled { what: Unmodelled::Promise, .. }));
        for model in is_worth.then_some(models).into_iter().flatten() {
            match witness::replay(self.problem, self.formula, model) {
                Ok(refutation) => return Equivalence::Refuted(Box::new(refutation)),
                Err(why) => _ = reason.get_or_insert(why),
            }
        }
        Equivalence::Unknown(reason.unwrap_or(Unknown::SolverLimit))
    }
}
