//! Short names for building terms.

use super::{FALSE, Kind, Node, TRUE, Term, Terms};

impl Terms {
    pub(in crate::smt) fn unary(&mut self, kind: Kind, width: u32, a: Term) -> Term {
        self.build(Node { kind, width, args: [a, FALSE, FALSE] })
    }

    pub(in crate::smt) fn binary(&mut self, kind: Kind, a: Term, b: Term) -> Term {
        debug_assert_eq!(self[a].width, self[b].width, "{kind:?}");
        let is_test = matches!(kind, Kind::Eq | Kind::Ult | Kind::Slt | Kind::Wraps(_));
        self.build(Node {
            kind,
            width: if is_test { 1 } else { self[a].width },
            args: [a, b, FALSE],
        })
    }

    /// A binary operation whose second operand is a constant.
    pub(in crate::smt) fn with(&mut self, kind: Kind, a: Term, b: u64) -> Term {
        let b = self.like(a, b);
        self.binary(kind, a, b)
    }

    pub(in crate::smt) fn ite(&mut self, condition: Term, a: Term, b: Term) -> Term {
        debug_assert_eq!(self[a].width, self[b].width);
        if a == b {
            return a;
        }
        self.build(Node { kind: Kind::Ite, width: self[a].width, args: [condition, a, b] })
    }

    pub(in crate::smt) fn not(&mut self, a: Term) -> Term {
        self.unary(Kind::Not, self[a].width, a)
    }

    pub(in crate::smt) fn and(&mut self, a: Term, b: Term) -> Term {
        match (a, b) {
            (FALSE, _) | (_, FALSE) => FALSE,
            (TRUE, other) | (other, TRUE) => other,
            _ => self.binary(Kind::And, a, b),
        }
    }

    pub(in crate::smt) fn or(&mut self, a: Term, b: Term) -> Term {
        match (a, b) {
            (FALSE, other) | (other, FALSE) => other,
            _ => self.binary(Kind::Or, a, b),
        }
    }

    pub(in crate::smt) fn and_not(&mut self, a: Term, b: Term) -> Term {
        let b = self.not(b);
        self.and(a, b)
    }

    pub(in crate::smt) fn all(&mut self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions.into_iter().fold(TRUE, |a, b| self.and(a, b))
    }

    pub(in crate::smt) fn any(&mut self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions.into_iter().fold(FALSE, |a, b| self.or(a, b))
    }

    pub(in crate::smt) fn eq(&mut self, a: Term, b: Term) -> Term {
        self.binary(Kind::Eq, a, b)
    }

    pub(in crate::smt) fn ne(&mut self, a: Term, b: Term) -> Term {
        let equal = self.eq(a, b);
        self.not(equal)
    }

    pub(in crate::smt) fn is(&mut self, a: Term, value: u64) -> Term {
        self.with(Kind::Eq, a, value)
    }

    pub(in crate::smt) fn is_not(&mut self, a: Term, value: u64) -> Term {
        let equal = self.is(a, value);
        self.not(equal)
    }

    pub(in crate::smt) fn is_negative(&mut self, a: Term) -> Term {
        self.with(Kind::Slt, a, 0)
    }

    pub(in crate::smt) fn negate(&mut self, a: Term) -> Term {
        let zero = self.like(a, 0);
        self.binary(Kind::Sub, zero, a)
    }

    /// Truncates, or extends with zeros.
    pub(in crate::smt) fn resize(&mut self, a: Term, width: u32) -> Term {
        self.unary(Kind::Resize, width, a)
    }

    /// Truncates, or extends with the sign.
    pub(in crate::smt) fn resize_signed(&mut self, a: Term, width: u32) -> Term {
        self.unary(if width > self[a].width { Kind::SignExtend } else { Kind::Resize }, width, a)
    }

    pub(in crate::smt) fn seal(&mut self, a: Term) -> Term {
        self.unary(Kind::Sealed, self[a].width, a)
    }
}
