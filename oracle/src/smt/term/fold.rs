//! Brings each new term to a normal form. Every rule is an identity of bit-vectors, which a test
//! checks against evaluation.

use super::{FALSE, FloatOp, Kind, Node, TRUE, Term, Terms, evaluate, ones, signed};

/// An integer with this many significant bits is exact as a double.
const EXACT_BITS: u32 = 53;

/// How many levels of choices between constants an operation is pushed into.
const CHOICE_DEPTH: u32 = 3;

impl Terms {
    /// The term that equals `node`.
    pub(in crate::smt) fn build(&mut self, mut node: Node) -> Term {
        if let Kind::Apply(..) = node.kind {
            return self.intern(node);
        }
        let values = node.args.map(|arg| self.value(arg));
        if let ([Some(a), Some(b), Some(c)], false) = (values, node.operands().is_empty()) {
            let value = evaluate(&node, self[node.args[0]].width, [a, b, c]);
            return self.constant(node.width, value);
        }
        // A constant goes last.
        let [a, b, c] = node.args;
        if node.kind.commutes() && (values[0].is_some(), a) > (values[1].is_some(), b) {
            node.args = [b, a, c];
        }
        self.simplify(node).unwrap_or_else(|| self.intern(node))
    }

    fn simplify(&mut self, node: Node) -> Option<Term> {
        let [a, b, c] = node.args;
        match node.kind {
            Kind::Const(_) | Kind::Var(..) | Kind::Apply(..) | Kind::Sealed => None,
            Kind::Float(op) => self.exact(op, a, b),
            Kind::Ite => self.choice(a, b, c),
            Kind::Not => self.operand_of(a, Kind::Not),
            Kind::Resize | Kind::SignExtend => self.conversion(node.kind, a, node.width),
            kind => (self.value(b).and_then(|b| self.by_constant(kind, a, b)))
                .or_else(|| self.by_operands(kind, a, b)),
        }
    }

    /// Arithmetic on doubles that is exact in integers.
    fn exact(&mut self, op: FloatOp, a: Term, b: Term) -> Option<Term> {
        let x = self.integer(a)?;
        let whole = match op {
            FloatOp::Canonical => return Some(a),
            FloatOp::ToInteger => return Some(x),
            FloatOp::Add | FloatOp::Mul => {
                let y = self.integer(b)?;
                let (ours, theirs) = (self.facts(x), self.facts(y));
                // Zero times a negative number is the negative zero.
                let unsigned = ours.is_non_negative(64) && theirs.is_non_negative(64);
                let fits = ours.significant + theirs.significant <= EXACT_BITS;
                let positive = theirs.is_non_negative(64) && theirs.must != 0;
                match op {
                    FloatOp::Add => self.binary(Kind::Add, x, y),
                    _ if fits && (unsigned || positive) => self.binary(Kind::Mul, x, y),
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(self.unary(Kind::Float(FloatOp::FromSigned), 64, whole))
    }

    /// The integer that a double is known to be exactly.
    fn integer(&mut self, double: Term) -> Option<Term> {
        let whole = match self.value(double) {
            Some(bits) => {
                let whole = f64::from_bits(bits) as i64;
                ((whole as f64).to_bits() == bits).then(|| self.constant(64, whole as u64))?
            }
            None => self.operand_of(double, Kind::Float(FloatOp::FromSigned))?,
        };
        (self.facts(whole).significant <= EXACT_BITS).then_some(whole)
    }

    fn operand_of(&self, term: Term, kind: Kind) -> Option<Term> {
        (self[term].kind == kind).then_some(self[term].args[0])
    }

    /// The parts of `term`, if it is `x kind constant`.
    fn split(&self, term: Term, kind: Kind) -> Option<(Term, u64)> {
        Some((self.operand_of(term, kind)?, self.value(self[term].args[1])?))
    }

    fn opposite(&self, a: Term, b: Term) -> bool {
        self.operand_of(a, Kind::Not) == Some(b) || self.operand_of(b, Kind::Not) == Some(a)
    }

    fn is_constant_choice(&self, term: Term, depth: u32) -> bool {
        let [_, a, b] = self[term].args;
        let arm = |arm| self.value(arm).is_some() || self.is_constant_choice(arm, depth - 1);
        depth > 0 && self[term].kind == Kind::Ite && arm(a) && arm(b)
    }

    fn choice(&mut self, condition: Term, a: Term, b: Term) -> Option<Term> {
        if let Some(value) = self.value(condition) {
            return Some(if value == 1 { a } else { b });
        }
        if let Some(opposite) = self.operand_of(condition, Kind::Not) {
            return Some(self.ite(opposite, b, a));
        }
        Some(match (a, b) {
            _ if a == b => a,
            (TRUE, _) => self.or(condition, b),
            (_, FALSE) => self.and(condition, a),
            (FALSE, _) => self.and_not(b, condition),
            (_, TRUE) => {
                let opposite = self.not(condition);
                self.or(opposite, a)
            }
            _ if self.operand_of(a, Kind::Ite) == Some(condition) => {
                self.ite(condition, self[a].args[1], b)
            }
            _ if self.operand_of(b, Kind::Ite) == Some(condition) => {
                self.ite(condition, a, self[b].args[2])
            }
            _ => return None,
        })
    }

    fn conversion(&mut self, kind: Kind, a: Term, width: u32) -> Option<Term> {
        let Node { kind: inner, width: from, args: [x, y, z] } = self[a];
        let original = self[x].width;
        Some(match (kind, inner) {
            _ if from == width => a,
            _ if self.is_constant_choice(a, CHOICE_DEPTH) => {
                let (y, z) = (self.unary(kind, width, y), self.unary(kind, width, z));
                self.ite(x, y, z)
            }
            (Kind::SignExtend, _) if self.facts(a).is_non_negative(from) => self.resize(a, width),
            (Kind::SignExtend, Kind::SignExtend) => self.resize_signed(x, width),
            (Kind::SignExtend, Kind::Resize)
                if self.facts(x).significant <= from && original > from =>
            {
                self.resize_signed(x, width)
            }
            (Kind::Resize, Kind::Resize) if width < from || original < from => {
                self.resize(x, width)
            }
            (Kind::Resize, Kind::Resize) => {
                let whole = self.resize(x, width);
                self.with(Kind::And, whole, ones(from))
            }
            (Kind::Resize, Kind::SignExtend) if width < from => self.resize_signed(x, width),
            (Kind::Resize, Kind::And | Kind::Or | Kind::Xor)
                if self.value(y).is_some() && self[x].kind != Kind::Resize =>
            {
                let (x, y) = (self.resize(x, width), self.resize(y, width));
                self.binary(inner, x, y)
            }
            _ => return None,
        })
    }

    fn by_constant(&mut self, kind: Kind, a: Term, b: u64) -> Option<Term> {
        use Kind::{AShr, Add, And, Eq, LShr, Mul, Or, SDiv, Shl, Sub, UDiv, URem, Ult, Xor};
        let width = self[a].width;
        let (all, facts) = (ones(width), self.facts(a));
        let log = b.trailing_zeros().into();
        Some(match (kind, self.split(a, kind)) {
            (Or | Xor | Add | Sub | Shl | LShr | AShr, _) if b == 0 => a,
            (Mul | UDiv | SDiv, _) if b == 1 => a,
            (And, _) if facts.may & !b == 0 => a,
            (Or, _) if b & !facts.must == 0 => a,
            (Xor, _) if b == all => self.not(a),
            (Eq, _) if width == 1 => self.with(Xor, a, b ^ 1),
            _ if self.is_constant_choice(a, CHOICE_DEPTH) => {
                let [condition, x, y] = self[a].args;
                let (x, y) = (self.with(kind, x, b), self.with(kind, y, b));
                self.ite(condition, x, y)
            }
            (And, _) if b & !facts.may != 0 => self.with(And, a, b & facts.may),
            (Sub, _) => self.with(Add, a, b.wrapping_neg()),
            (Mul, _) if b == all => self.negate(a),
            (Mul, _) if b.is_power_of_two() => self.with(Shl, a, log),
            (UDiv, _) if b.is_power_of_two() => self.with(LShr, a, log),
            (URem, _) if b.is_power_of_two() => self.with(And, a, b - 1),
            (Shl | LShr, _) if b >= width.into() => self.like(a, 0),
            (Ult, _) if b == 1 => self.is(a, 0),
            (And, Some((x, c))) => self.with(And, x, b & c),
            (Or, Some((x, c))) => self.with(Or, x, b | c),
            (Xor, Some((x, c))) => self.with(Xor, x, b ^ c),
            (Add, Some((x, c))) => self.with(Add, x, b.wrapping_add(c)),
            (Mul, Some((x, c))) => self.with(Mul, x, b.wrapping_mul(c)),
            (Shl | LShr, Some((x, c))) => self.with(kind, x, (b + c).min(width.into())),
            (Eq, _) if b == facts.may && (facts.may ^ facts.must).is_power_of_two() => {
                self.is_not(a, facts.must)
            }
            (Eq, _) => return self.equals_constant(a, b),
            _ => return None,
        })
    }

    /// Undoes the last operation of `a`, if it can be undone.
    fn equals_constant(&mut self, a: Term, b: u64) -> Option<Term> {
        let Node { kind, width, args: [x, y, _] } = self[a];
        let from = self[x].width;
        Some(match (kind, self.value(y)) {
            (Kind::Add, Some(c)) => self.is(x, b.wrapping_sub(c)),
            (Kind::Xor, Some(c)) => self.is(x, b ^ c),
            (Kind::Xor | Kind::Sub, None) if b == 0 => self.eq(x, y),
            (Kind::Not, _) => self.is(x, !b),
            (Kind::Resize, _) if from < width && b <= ones(from) => self.is(x, b),
            (Kind::SignExtend, _) if signed(b, from) == signed(b, width) => self.is(x, b),
            _ => return None,
        })
    }

    fn by_operands(&mut self, kind: Kind, a: Term, b: Term) -> Option<Term> {
        use Kind::{AShr, Add, And, Eq, LShr, Or, SDiv, SRem, Slt, Sub, UDiv, URem, Ult, Xor};
        let width = self[a].width;
        let (x, y) = (self.facts(a), self.facts(b));
        let non_negative = x.is_non_negative(width) && y.is_non_negative(width);
        Some(match (kind, self.value(a)) {
            (And | Or, _) if a == b => a,
            (Xor | Sub, _) if a == b => self.like(a, 0),
            (Eq, _) if a == b => TRUE,
            (Ult | Slt, _) if a == b => FALSE,
            (And, _) if self.opposite(a, b) => self.like(a, 0),
            (Or | Xor, _) if self.opposite(a, b) => self.like(a, u64::MAX),
            (Add | Xor, _) if x.may & y.may == 0 => self.or(a, b),
            (Sub, _) => return self.cancel(a, b),
            (Add, _) if a == b => self.with(Kind::Shl, a, 1),
            (AShr, _) if x.is_non_negative(width) => self.binary(LShr, a, b),
            (SDiv, _) if non_negative => self.binary(UDiv, a, b),
            (SRem, _) if non_negative => self.binary(URem, a, b),
            (Slt, _) if non_negative => self.binary(Ult, a, b),
            (Ult, Some(c)) if c != ones(width) => self.at_least(Ult, b, c + 1),
            (Slt, Some(c)) if c != ones(width - 1) => self.at_least(Slt, b, c.wrapping_add(1)),
            (Xor, _) if self[a].kind == Kind::Not => self.not_xor(self[a].args[0], b),
            (Xor, _) if self[b].kind == Kind::Not => self.not_xor(self[b].args[0], a),
            (And | Or, _) if width == 1 => return self.connective(kind, a, b),
            _ => return None,
        })
    }

    fn at_least(&mut self, less: Kind, a: Term, bound: u64) -> Term {
        let below = self.with(less, a, bound);
        self.not(below)
    }

    fn not_xor(&mut self, a: Term, b: Term) -> Term {
        let differs = self.binary(Kind::Xor, a, b);
        self.not(differs)
    }

    /// `a and b` or `a or b` on Booleans, where one of them occurs in the other.
    fn connective(&mut self, kind: Kind, a: Term, b: Term) -> Option<Term> {
        if let (Some((x, c)), Some((y, d))) = (self.split(a, Kind::Eq), self.split(b, Kind::Eq)) {
            return (kind == Kind::And && x == y && c != d).then_some(FALSE);
        }
        for (one, other) in [(a, b), (b, a)] {
            let Node { kind: inner @ (Kind::And | Kind::Or), args: [x, y, _], .. } = self[other]
            else {
                continue;
            };
            if one == x || one == y {
                return Some(if inner == kind { other } else { one });
            }
            for (near, far) in [(x, y), (y, x)] {
                if self.opposite(one, near) {
                    return Some(self.binary(kind, one, if inner == kind { near } else { far }));
                }
            }
        }
        None
    }
}
