//! Each operation as a term of z3.

use z3::ast::{BV, Bool};

use crate::smt::term::{FloatOp, Kind, Node, Wrap};

const SIGN: u64 = 1 << 63;
const FRACTION_BITS: u64 = 52;
const EXPONENT_BIAS: u64 = 1023;

pub(super) fn truth(bit: &BV) -> Bool {
    bit.eq(BV::from_u64(1, 1))
}

fn bit(truth: Bool) -> BV {
    truth.ite(&BV::from_u64(1, 1), &BV::from_u64(0, 1))
}

fn word(value: u64) -> BV {
    BV::from_u64(value, 64)
}

/// None for a leaf and for arithmetic on doubles.
pub(super) fn encode(node: &Node, operands: &[BV]) -> Option<BV> {
    let width = node.width;
    Some(match (node.kind, operands) {
        (Kind::Sealed, [a]) => a.clone(),
        (Kind::Not, [a]) => a.bvnot(),
        (Kind::Resize, [a]) if width < a.get_size() => a.extract(width - 1, 0),
        (Kind::Resize, [a]) => a.zero_ext(width - a.get_size()),
        (Kind::SignExtend, [a]) => a.sign_ext(width - a.get_size()),
        (Kind::And, [a, b]) => a.bvand(b),
        (Kind::Or, [a, b]) => a.bvor(b),
        (Kind::Xor, [a, b]) => a.bvxor(b),
        (Kind::Add, [a, b]) => a.bvadd(b),
        (Kind::Sub, [a, b]) => a.bvsub(b),
        (Kind::Mul, [a, b]) => a.bvmul(b),
        (Kind::UDiv, [a, b]) => a.bvudiv(b),
        (Kind::SDiv, [a, b]) => a.bvsdiv(b),
        (Kind::URem, [a, b]) => a.bvurem(b),
        (Kind::SRem, [a, b]) => a.bvsrem(b),
        (Kind::Shl, [a, b]) => a.bvshl(b),
        (Kind::LShr, [a, b]) => a.bvlshr(b),
        (Kind::AShr, [a, b]) => a.bvashr(b),
        (Kind::Eq, [a, b]) => bit(a.eq(b)),
        (Kind::Ult, [a, b]) => bit(a.bvult(b)),
        (Kind::Slt, [a, b]) => bit(a.bvslt(b)),
        (Kind::Wraps(wrap), [a, b]) => bit(wraps(wrap, a, b)),
        (Kind::Ite, [condition, a, b]) => truth(condition).ite(a, b),
        (Kind::Float(FloatOp::FromUnsigned), [a]) => to_double(a),
        (Kind::Float(FloatOp::FromSigned), [a]) => {
            let negative = a.bvslt(word(0));
            negative.ite(&to_double(&a.bvneg()).bvor(word(SIGN)), &to_double(a))
        }
        (Kind::Float(FloatOp::ToInteger), [a]) => to_integer(a),
        (Kind::Float(FloatOp::Canonical), [a]) => {
            let is_nan = a.bvand(word(!SIGN)).bvugt(word(f64::INFINITY.to_bits()));
            is_nan.ite(&word(f64::NAN.to_bits()), a)
        }
        _ => return None,
    })
}

/// Computes the result exactly, in more bits, and tests whether it fits.
fn wraps(wrap: Wrap, a: &BV, b: &BV) -> Bool {
    let width = a.get_size();
    let extra = if matches!(wrap, Wrap::UMul | Wrap::SMul) { width } else { 1 };
    let unsigned = matches!(wrap, Wrap::UAdd | Wrap::UMul);
    let widen = |value: &BV| if unsigned { value.zero_ext(extra) } else { value.sign_ext(extra) };
    let exact = match wrap {
        Wrap::UAdd | Wrap::SAdd => widen(a).bvadd(widen(b)),
        Wrap::SSub => widen(a).bvsub(widen(b)),
        Wrap::UMul | Wrap::SMul => widen(a).bvmul(widen(b)),
    };
    widen(&exact.extract(width - 1, 0)).ne(exact)
}

/// The nearest double to an unsigned integer, ties to even.
fn to_double(integer: &BV) -> BV {
    // One less than the biased exponent, since the leading bit is added to it below.
    let (mut bits, mut exponent) = (integer.clone(), word(EXPONENT_BIAS + 62));
    for step in [32, 16, 8, 4, 2, 1] {
        let small = bits.bvult(word(1 << (64 - step)));
        bits = small.ite(&bits.bvshl(word(step)), &bits);
        exponent = small.ite(&exponent.bvsub(word(step)), &exponent);
    }
    let dropped = 63 - FRACTION_BITS;
    let (kept, rest) = (bits.bvlshr(word(dropped)), bits.bvand(word((1 << dropped) - 1)));
    let rounds_up = rest.bvadd(kept.bvand(word(1))).bvugt(word(1 << (dropped - 1)));
    let double = exponent.bvshl(word(FRACTION_BITS)).bvadd(kept).bvadd(bit(rounds_up).zero_ext(63));
    integer.eq(word(0)).ite(&word(0), &double)
}

/// Rounds towards zero; 0 if the magnitude does not fit.
fn to_integer(double: &BV) -> BV {
    let exponent = double.bvand(word(!SIGN)).bvlshr(word(FRACTION_BITS));
    let digits = double.bvshl(word(63 - FRACTION_BITS)).bvor(word(SIGN));
    let magnitude = digits.bvlshr(word(EXPONENT_BIAS + 63).bvsub(exponent));
    double.bvslt(word(0)).ite(&magnitude.bvneg(), &magnitude)
}
