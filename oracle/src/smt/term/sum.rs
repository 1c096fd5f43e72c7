//! Sums with their constant kept apart, so that two addresses can be told apart without z3.

use super::{Kind, Term, Terms, signed};

impl Terms {
    /// The two terms that `term` is the sum of. Folding makes an `or` of a sum without carries.
    fn addends(&self, term: Term) -> Option<(Term, Term)> {
        let [a, b, _] = self[term].args;
        let disjoint = || self.facts(a).may & self.facts(b).may == 0;
        (self[term].kind == Kind::Add || self[term].kind == Kind::Or && disjoint())
            .then_some((a, b))
    }

    /// `term` as a variable part, if it has one, and a constant that is added to it.
    pub(in crate::smt) fn split_sum(&self, mut term: Term) -> (Option<Term>, i64) {
        let (width, mut constant) = (self[term].width, 0u64);
        while let Some((rest, Some(more))) = self.addends(term).map(|(a, b)| (a, self.value(b))) {
            (term, constant) = (rest, constant.wrapping_add(more));
        }
        let value = self.value(term);
        (value.is_none().then_some(term), signed(constant.wrapping_add(value.unwrap_or(0)), width))
    }

    /// `a + b`, with the constants of both added last.
    pub(in crate::smt) fn sum(&mut self, a: Term, b: Term) -> Term {
        let ((ours, first), (theirs, second)) = (self.split_sum(a), self.split_sum(b));
        let constant = self.like(a, first.wrapping_add(second) as u64);
        let variable = match (ours, theirs) {
            (Some(ours), Some(theirs)) => self.binary(Kind::Add, ours, theirs),
            (Some(one), None) | (None, Some(one)) => one,
            (None, None) => return constant,
        };
        self.binary(Kind::Add, variable, constant)
    }

    /// `a - b`, with the constants of both added last.
    pub(in crate::smt) fn difference(&mut self, a: Term, b: Term) -> Term {
        let ((ours, first), (theirs, second)) = (self.split_sum(a), self.split_sum(b));
        let zero = self.like(a, 0);
        let variable = self.binary(Kind::Sub, ours.unwrap_or(zero), theirs.unwrap_or(zero));
        self.with(Kind::Add, variable, first.wrapping_sub(second) as u64)
    }

    /// `a - b`, if `a` is `b` and something more, or both are sums that share a part.
    pub(super) fn cancel(&mut self, a: Term, b: Term) -> Option<Term> {
        let (x, y) = self.addends(a)?;
        let (z, w) = self.addends(b).unwrap_or((b, self.like(b, 0)));
        let orders = [(x, y, z, w), (y, x, z, w), (x, y, w, z), (y, x, w, z)];
        let (_, ours, _, theirs) = orders.into_iter().find(|order| order.0 == order.2)?;
        Some(self.binary(Kind::Sub, ours, theirs))
    }
}
