//! Doubles, as their bits. Signs and comparisons are exact; to z3, arithmetic is uninterpreted.

use ehfuzz_ir::{BinaryOp, CastOp, FloatPredicate};

use super::{Machine, Scalar};
use crate::smt::term::{FALSE, FloatOp, Kind, Side, TRUE, Term, Terms};

const SIGN: u64 = 1 << 63;
const FRACTION: u64 = (1 << 52) - 1;

fn is_nan(t: &mut Terms, bits: Term) -> Term {
    if let Kind::Float(FloatOp::FromSigned | FloatOp::FromUnsigned) = t[bits].kind {
        return FALSE;
    }
    let (magnitude, infinity) =
        (t.with(Kind::And, bits, !SIGN), t.like(bits, f64::INFINITY.to_bits()));
    t.binary(Kind::Ult, infinity, magnitude)
}

/// A signed integer that orders as the double does, with both zeros at 0.
fn ordinal(t: &mut Terms, bits: Term) -> Term {
    let (negative, magnitude) = (t.is_negative(bits), t.with(Kind::And, bits, !SIGN));
    let below = t.negate(magnitude);
    t.ite(negative, below, magnitude)
}

/// A trace does not tell NaNs apart.
pub(super) fn canonical(t: &mut Terms, value: Scalar) -> Scalar {
    Scalar { bits: t.unary(Kind::Float(FloatOp::Canonical), 64, value.bits), ..value }
}

impl Machine<'_> {
    pub(super) fn negated(&mut self, value: Scalar) -> Scalar {
        Scalar { bits: self.t.with(Kind::Xor, value.bits, SIGN), ..value }
    }

    pub(super) fn magnitude(&mut self, value: Scalar) -> Scalar {
        value.moved(self.t, |t, bits| t.with(Kind::And, bits, !SIGN))
    }

    pub(super) fn float_binary(&mut self, op: BinaryOp, a: Scalar, b: Scalar) -> Scalar {
        let t = &mut *self.t;
        // A power of two whose inverse is exact.
        let inverse = t
            .value(b.bits)
            .filter(|bits| bits & FRACTION == 0)
            .map(|bits| 1.0 / f64::from_bits(bits));
        let (op, y) = match (op, inverse.filter(|inverse| inverse.is_normal())) {
            (BinaryOp::FAdd, _) => (FloatOp::Add, b.bits),
            (BinaryOp::FSub, _) => (FloatOp::Add, t.with(Kind::Xor, b.bits, SIGN)),
            (BinaryOp::FMul, _) => (FloatOp::Mul, b.bits),
            (BinaryOp::FDiv, Some(inverse)) => (FloatOp::Mul, t.like(b.bits, inverse.to_bits())),
            (BinaryOp::FDiv, None) => (FloatOp::Div, b.bits),
            _ => (FloatOp::Rem, b.bits),
        };
        let (x, y) = if op != FloatOp::Div && op != FloatOp::Rem && t.value(a.bits).is_some() {
            (y, a.bits)
        } else {
            (a.bits, y)
        };
        // These hold but for the bits of a NaN, which are not determined.
        let bits = match (op, t.value(y).filter(|_| t.value(x).is_none())) {
            (FloatOp::Add, Some(SIGN)) => x,
            (FloatOp::Mul, Some(one)) if one & !SIGN == 1f64.to_bits() => {
                t.with(Kind::Xor, x, one & SIGN)
            }
            (FloatOp::Add, _) if x == y => t.with(Kind::Float(FloatOp::Mul), x, 2f64.to_bits()),
            _ => t.binary(Kind::Float(op), x, y),
        };
        self.mixed(&[a, b], bits, FALSE)
    }

    pub(super) fn compare_floats(
        &mut self,
        predicate: FloatPredicate,
        a: Scalar,
        b: Scalar,
    ) -> Scalar {
        use FloatPredicate as P;
        let t = &mut *self.t;
        let nans = [is_nan(t, a.bits), is_nan(t, b.bits)];
        let (x, y) = (ordinal(t, a.bits), ordinal(t, b.bits));
        let [equal, greater, less] =
            [t.eq(x, y), t.binary(Kind::Slt, y, x), t.binary(Kind::Slt, x, y)];
        let ordered = match predicate {
            P::False | P::Uno => FALSE,
            P::Oeq | P::Ueq => equal,
            P::Ogt | P::Ugt => greater,
            P::Olt | P::Ult => less,
            P::One | P::Une => t.not(equal),
            P::Ole | P::Ule => t.not(greater),
            P::Oge | P::Uge => t.not(less),
            P::Ord | P::True => TRUE,
        };
        let takes_nan = matches!(
            predicate,
            P::Uno | P::Ueq | P::Ugt | P::Ult | P::Une | P::Ule | P::Uge | P::True
        );
        let (unordered, then) = (t.any(nans), t.constant(1, takes_nan.into()));
        let holds = t.ite(unordered, then, ordered);
        self.mixed(&[a, b], holds, FALSE)
    }

    /// Whether a float or a double is of one of these classes, which have the bits of `nofpclass`.
    pub(super) fn in_float_classes(&mut self, value: Scalar, classes: u16) -> Term {
        let (width, t) = (self.t[value.bits].width, &mut *self.t);
        let (normal, infinity, quiet) = match width {
            _ if classes == 0 => return FALSE,
            32 => (
                f32::MIN_POSITIVE.to_bits().into(),
                f32::INFINITY.to_bits().into(),
                f32::NAN.to_bits().into(),
            ),
            64 => (f64::MIN_POSITIVE.to_bits(), f64::INFINITY.to_bits(), f64::NAN.to_bits()),
            _ => return t.constant(1, (self.program.side == Side::After).into()),
        };
        let (sign, negative) = (1 << (width - 1), t.is_negative(value.bits));
        let (positive, magnitude) = (t.not(negative), t.with(Kind::And, value.bits, !sign));
        let numbers = [infinity..infinity + 1, normal..infinity, 1..normal, 0..1];
        let all = [infinity + 1..quiet, quiet..sign].map(|range| (TRUE, range)).into_iter();
        let all = all.chain(numbers.clone().map(|range| (negative, range)));
        let all = all.chain(numbers.into_iter().rev().map(|range| (positive, range)));
        let mut listed = FALSE;
        for (_, (has_sign, range)) in all.enumerate().filter(|(bit, _)| classes >> bit & 1 != 0) {
            let above = t.with(Kind::Sub, magnitude, range.start);
            let inside = t.with(Kind::Ult, above, range.end - range.start);
            let inside = t.and(has_sign, inside);
            listed = t.or(listed, inside);
        }
        listed
    }

    /// Between integers and doubles.
    pub(super) fn convert(&mut self, op: CastOp, value: Scalar, width: u32) -> Scalar {
        let t = &mut *self.t;
        if let CastOp::SIToFP | CastOp::UIToFP = op {
            let wide = if op == CastOp::SIToFP {
                t.resize_signed(value.bits, 64)
            } else {
                t.resize(value.bits, 64)
            };
            let signed = op == CastOp::SIToFP || t.facts(wide).may & SIGN == 0;
            let op = if signed { FloatOp::FromSigned } else { FloatOp::FromUnsigned };
            let bits = t.unary(Kind::Float(op), 64, wide);
            return self.mixed(&[value], bits, FALSE);
        }
        let signed = op == CastOp::FPToSI;
        let above = 2f64.powi(width as i32 - i32::from(signed));
        // The largest double that is too small. In the widest types, 1 is less than a step.
        let below = if signed { (-above - 1.0).min((-above).next_down()) } else { -1.0 };
        let [x, below, above] =
            [value.bits, t.like(value.bits, below.to_bits()), t.like(value.bits, above.to_bits())]
                .map(|bits| ordinal(t, bits));
        let inside = [t.binary(Kind::Slt, below, x), t.binary(Kind::Slt, x, above)];
        let inside = t.all(inside);
        let wide = t.unary(Kind::Float(FloatOp::ToInteger), 64, value.bits);
        let (bits, outside) = (t.resize(wide, width), t.not(inside));
        self.mixed(&[value], bits, outside)
    }
}
