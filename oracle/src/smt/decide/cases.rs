//! Splits a goal on the conditions of its choices, and folds each case.
//!
//! Passes often move an operation across a phi or a select, or use what a branch has tested. Bit by
//! bit that is hard to see, but in each case both versions fold to the same term.

use rustc_hash::FxHashMap;

use super::reach::Reach;
use crate::smt::term::{FALSE, Kind, Side, TRUE, Term, Terms};

/// How many cases of one goal are tried.
const MAX_CASES: usize = 48;

/// A term that is true whenever `goal` is, and is simpler or false; and how many terms that took.
pub(super) fn narrow(terms: &mut Terms, goal: Term, reach: &Reach) -> (Term, usize) {
    let (mut pending, mut open, mut work) = (vec![goal], None, 0);
    let mut whole = None;
    for _ in 0..MAX_CASES {
        let Some(case) = pending.pop() else { return (open.unwrap_or(FALSE), work) };
        let selected = reach.select(terms, case);
        work += selected.len();
        let case = propagate(terms, case, &selected);
        whole = whole.or(Some(case));
        let is_choice =
            |&term: &Term| terms[term].kind == Kind::Ite && terms.side_of(term) != Side::Both;
        let known = conjuncts(terms, case);
        let conditions =
            reach.select(terms, case).into_iter().filter(is_choice).map(|it| terms[it].args[0]);
        match conditions.rev().find(|condition| known.iter().all(|it| it.0 != *condition)) {
            Some(condition) => {
                pending.extend([terms.and_not(case, condition), terms.and(case, condition)])
            }
            None if case != FALSE && open.replace(case).is_some() => break,
            None => {}
        }
    }
    (whole.unwrap_or(goal), work)
}

/// The terms whose value follows from `goal` being true, with that value.
fn conjuncts(terms: &Terms, goal: Term) -> Vec<(Term, bool)> {
    let (mut found, mut seen, mut stack) =
        (Vec::new(), rustc_hash::FxHashSet::default(), vec![(goal, true)]);
    while let Some((term, value)) = stack.pop() {
        let [a, b, _] = terms[term].args;
        match (terms[term].kind, value) {
            _ if !seen.insert((term, value)) => {}
            (Kind::Not, _) => stack.push((a, !value)),
            (Kind::And, true) | (Kind::Or, false) => stack.extend([(a, value), (b, value)]),
            _ => found.push((term, value)),
        }
    }
    found
}

/// Rebuilds the `selected` terms of `goal` with what its conjuncts say.
fn propagate(terms: &mut Terms, goal: Term, selected: &[Term]) -> Term {
    let known = conjuncts(terms, goal);
    let mut given = FxHashMap::default();
    let mut equations = Vec::new();
    for &(term, value) in &known {
        given.insert(term, if value { TRUE } else { FALSE });
        let [a, b, _] = terms[term].args;
        if value && terms[term].kind == Kind::Eq {
            let (from, to) = if terms.value(b).is_some() { (a, b) } else { (b, a) };
            given.insert(from, to);
            equations.push(term);
        }
    }
    let builder = terms.side;
    let mut rebuilt = FxHashMap::default();
    for &term in selected {
        let mut node = terms[term];
        let arity = node.operands().len();
        for arg in &mut node.args[..arity] {
            *arg = given.get(arg).or(rebuilt.get(arg)).copied().unwrap_or(*arg);
        }
        if node != terms[term] {
            terms.side = terms.side_of(term);
            rebuilt.insert(term, terms.build(node));
        }
    }
    terms.side = builder;
    let holds = known.into_iter().map(|(term, value)| {
        let term = rebuilt.get(&term).copied().unwrap_or(term);
        if value { term } else { terms.not(term) }
    });
    let holds: Vec<_> = holds.chain(equations).collect();
    terms.all(holds)
}
