//! Which part of a term a query looks at.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use crate::smt::term::{FloatOp, Kind, Side, Term, Terms, Wrap};

/// How much of a term z3 gets to see. What lies beyond is a free variable, with its known bits.
pub(super) struct Reach {
    /// The levels of terms that both versions share.
    shared: u32,
    terms: usize,
    /// Whether to look into sealed terms, which hold the conditions of paths.
    unseals: bool,
    /// Whether products, quotients and conversions are exact, and not uninterpreted.
    pub(super) multiplies: bool,
    pub(super) rlimit: u32,
}

impl Reach {
    const fn near(shared: u32, terms: usize) -> Reach {
        Reach { shared, terms, unseals: false, multiplies: true, rlimit: 100_000 }
    }

    const fn far(shared: u32, terms: usize) -> Reach {
        Reach { shared, terms, unseals: true, multiplies: false, rlimit: 1_000_000 }
    }

    pub(super) const NEAR: [Reach; 2] = [Reach::near(0, 32), Reach::near(2, 64)];
    pub(super) const FAR: [Reach; 2] = [Reach::far(6, 300), Reach::far(u32::MAX, usize::MAX)];
    pub(super) const WHOLE: Reach =
        Reach { multiplies: true, rlimit: u32::MAX, ..Reach::far(u32::MAX, usize::MAX) };

    /// The terms whose operation z3 sees, operands first.
    pub(super) fn select(&self, terms: &Terms, goal: Term) -> Vec<Term> {
        let mut seen = FxHashSet::default();
        let mut queue = VecDeque::from([(goal, 0)]);
        let mut selected = Vec::new();
        while let Some((term, depth)) = queue.pop_front().filter(|_| selected.len() < self.terms) {
            let node = &terms[term];
            let shared = term != goal && terms.side_of(term) == Side::Both;
            let depth = depth + u32::from(shared && node.kind != Kind::Not);
            let hidden = node.kind == Kind::Sealed || shared && is_costly(node.kind);
            if depth <= self.shared && (self.unseals || !hidden) && seen.insert(term) {
                selected.push(term);
                queue.extend(node.operands().iter().map(|&operand| (operand, depth)));
            }
        }
        selected.sort_unstable();
        selected
    }
}

pub(super) fn is_costly(kind: Kind) -> bool {
    use Kind::{Mul, SDiv, SRem, UDiv, URem, Wraps};
    matches!(kind, Mul | UDiv | SDiv | URem | SRem | Wraps(Wrap::UMul | Wrap::SMul))
        || matches!(kind, Kind::Float(op) if op != FloatOp::Canonical)
}
