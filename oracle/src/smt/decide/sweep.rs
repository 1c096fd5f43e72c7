//! Merges terms of the two versions that are equal but are built differently.
//!
//! Terms are rebuilt from the inputs up. One that has the same values as an earlier term on all
//! samples is probably equal to it, and z3 is asked, with only their nearest operands in view. After
//! a merge everything above is the same term again, so z3 sees each rewrite alone, never the long
//! chains of multiplications that it sits in.

use rustc_hash::FxHashMap;

use super::query::Z3;
use super::reach::Reach;
use super::sample::{Row, Samples};
use crate::smt::term::{Side, Term, Terms};

/// How many earlier terms a new one is tried against.
const CANDIDATES: usize = 2;

#[derive(Default)]
pub(super) struct Sweeper {
    samples: Samples,
    /// The term that stands for each one seen so far.
    reduced: FxHashMap<Term, Term>,
    /// The terms that stand for themselves, by width and values.
    alike: FxHashMap<(u32, Row), Vec<Term>>,
}

impl Sweeper {
    pub(super) fn reduce(&mut self, terms: &mut Terms, z3: &mut Z3, root: Term) -> Term {
        let builder = terms.side;
        for term in terms.cone(&[root], |term| self.reduced.contains_key(&term)) {
            let (mut node, side) = (terms[term], terms.side_of(term));
            let arity = node.operands().len();
            node.args[..arity].iter_mut().for_each(|arg| *arg = self.reduced[arg]);
            terms.side = side;
            let rebuilt = if node == terms[term] { term } else { terms.build(node) };
            let reduced = self.reduced.get(&rebuilt).copied();
            let reduced = reduced.unwrap_or_else(|| self.place(terms, z3, rebuilt));
            terms.share(reduced, side);
            self.reduced.extend([(term, reduced), (rebuilt, reduced)]);
        }
        terms.side = builder;
        self.reduced[&root]
    }

    /// An earlier term that equals `term`, or else `term`.
    fn place(&mut self, terms: &mut Terms, z3: &mut Z3, term: Term) -> Term {
        let (node, side) = (terms[term], terms.side_of(term));
        if terms.value(term).is_some() {
            return term;
        }
        let row = self.samples.row(terms, term);
        let alike = self.alike.entry((node.width, row)).or_default();
        let mut candidates = Vec::new();
        if side != Side::Both && row.iter().all(|&value| value == row[0]) {
            candidates.push(terms.like(term, row[0]));
        } else {
            candidates.extend(alike.iter().rev().filter(|&&other| terms.side_of(other) != side));
            candidates.sort_by_key(|&other| terms[other].kind != node.kind);
        }
        for other in candidates.into_iter().take(CANDIDATES) {
            let differs = terms.ne(term, other);
            if Reach::NEAR.iter().any(|reach| z3.never(terms, differs, reach)) {
                return other;
            }
        }
        alike.push(term);
        term
    }
}
