//! Makes a condition of paths true by choosing its branches, from the top down.
//!
//! A run that goes round a loop by exceptions needs many throws in a row, which no sample has.

use rustc_hash::FxHashMap;

use super::sample::scramble;
use crate::smt::term::{Assignment, Kind, Term, Terms};

const ATTEMPTS: u64 = 16;

/// Whether some choice makes `goal` true. It may give a function two results for equal operands, so
/// it suits only a question where a wrong yes claims less.
pub(in crate::smt) fn can_steer_to(terms: &Terms, goal: Term) -> bool {
    let cone = terms.cone(&[goal], |_| false);
    (0..ATTEMPTS).any(|attempt| choose(terms, &cone, goal, attempt).holds(terms, goal))
}

/// The first wish for a term stands. A term comes after all its users, so it has heard each of them.
fn choose(terms: &Terms, cone: &[Term], goal: Term, attempt: u64) -> Assignment {
    let mut wanted = FxHashMap::from_iter([(goal, 1)]);
    for &term in cone.iter().rev() {
        let (Some(&value), node) = (wanted.get(&term), terms[term]) else { continue };
        let [a, b, _] = node.args;
        let wishes = match (node.kind, value) {
            _ if node.width != 1 => continue,
            (Kind::Sealed, _) => [(a, value); 2],
            (Kind::Not, _) => [(a, value ^ 1); 2],
            (Kind::And, 1) | (Kind::Or, 0) => [(a, value), (b, value)],
            (Kind::And | Kind::Or, _) => {
                let ease = |it: &Term| {
                    let agrees = wanted.get(it).map_or(1, |&old| 2 * u8::from(old == value));
                    (agrees, scramble(u64::from(it.as_u32()) ^ attempt << 32))
                };
                [(std::cmp::max_by_key(a, b, ease), value); 2]
            }
            (Kind::Eq, _) if let Some(constant) = terms.value(b) => [(a, constant ^ value ^ 1); 2],
            _ => continue,
        };
        for (operand, value) in wishes {
            wanted.entry(operand).or_insert(value);
        }
    }
    let is_free = |it: &(Term, u64)| matches!(terms[it.0].kind, Kind::Var(..) | Kind::Apply(..));
    wanted.into_iter().filter(is_free).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::smt::term::Hint;

    #[test]
    fn many_rare_choices_are_made_at_once_but_no_contradiction() {
        let t = &mut Terms::new();
        let kinds: Vec<_> = (0..40).map(|_| t.variable(16, Hint::Rarely(4))).collect();
        let thrown: Vec<_> = kinds.iter().map(|&kind| t.is(kind, 3)).collect();
        let goal = t.all(thrown);
        assert!(can_steer_to(t, goal));
        let other = t.is(kinds[0], 2);
        let impossible = t.and(goal, other);
        assert!(!can_steer_to(t, impossible));
    }
}
