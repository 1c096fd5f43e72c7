//! The intrinsics that compute on integers.

use ehfuzz_ir::Builtin;

use super::{Machine, OrStuck, Scalar, Value};
use crate::smt::equiv::Unmodelled;
use crate::smt::term::{FALSE, Kind, Term, Terms, Wrap, ones};

impl Machine<'_> {
    /// `width` is that of the result, if it is a scalar.
    pub(super) fn intrinsic(
        &mut self,
        builtin: Builtin,
        args: &[Scalar],
        width: Option<u32>,
    ) -> OrStuck<Value> {
        let t = &mut *self.t;
        let bits: Vec<_> = args.iter().map(|arg| arg.bits).collect();
        let same_width = |count: usize| {
            bits.len() >= count && bits[..count].iter().all(|&it| t[it].width == t[bits[0]].width)
        };
        if same_width(2)
            && width.is_none()
            && let Some(parts) = with_overflow(t, builtin, bits[0], bits[1])
        {
            return Ok(Value::Aggregate(
                parts.map(|part| self.mixed(args, part, FALSE).into()).into(),
            ));
        }
        let (result, breaks) = width
            .and_then(|width| compute(t, builtin, &bits, width))
            .ok_or(Unmodelled::Function)?;
        Ok(self.mixed(args, result, breaks).into())
    }
}

/// The result, and when it is poison.
fn compute(t: &mut Terms, builtin: Builtin, args: &[Term], width: u32) -> Option<(Term, Term)> {
    use Builtin as B;
    let result = match (builtin, args) {
        (B::Abs, &[a, strict]) => {
            let (negative, negated, smallest) =
                (t.is_negative(a), t.negate(a), t.is(a, 1 << (width - 1)));
            return Some((t.ite(negative, negated, a), t.and(strict, smallest)));
        }
        (B::Ctlz | B::Cttz, &[a, strict]) => {
            let zero = t.is(a, 0);
            return Some((count_zeros(t, a, builtin == B::Ctlz), t.and(strict, zero)));
        }
        (B::SMin | B::SMax | B::UMin | B::UMax, &[a, b]) => {
            let less = t.binary(
                if matches!(builtin, B::SMin | B::SMax) { Kind::Slt } else { Kind::Ult },
                a,
                b,
            );
            if matches!(builtin, B::SMin | B::UMin) { t.ite(less, a, b) } else { t.ite(less, b, a) }
        }
        (B::SCmp | B::UCmp, &[a, b]) => {
            let kind = if builtin == B::SCmp { Kind::Slt } else { Kind::Ult };
            let (less, greater) = (t.binary(kind, a, b), t.binary(kind, b, a));
            let (minus_one, rest) = (t.constant(width, u64::MAX), t.resize(greater, width));
            t.ite(less, minus_one, rest)
        }
        (B::Fshl | B::Fshr, &[a, b, by]) => {
            let whole = t.like(by, width.into());
            let by = t.binary(Kind::URem, by, whole);
            let rest = t.binary(Kind::Sub, whole, by);
            let (left, right) = if builtin == B::Fshl { (by, rest) } else { (rest, by) };
            let (high, low) = (t.binary(Kind::Shl, a, left), t.binary(Kind::LShr, b, right));
            t.binary(Kind::Or, high, low)
        }
        (B::Ctpop, &[a]) => (0..width).fold(t.like(a, 0), |sum, at| {
            let bit = field(t, a, at, 1);
            t.binary(Kind::Add, sum, bit)
        }),
        (B::Bswap, &[a]) if width.is_multiple_of(8) => reversed(t, a, 8),
        (B::BitReverse, &[a]) => reversed(t, a, 1),
        (B::SAddSat | B::UAddSat | B::SSubSat | B::USubSat, &[a, b]) => {
            saturated(t, builtin, a, b)?
        }
        _ => return None,
    };
    Some((result, FALSE))
}

fn field(t: &mut Terms, a: Term, at: u32, width: u32) -> Term {
    let shifted = t.with(Kind::LShr, a, at.into());
    t.with(Kind::And, shifted, ones(width))
}

fn reversed(t: &mut Terms, a: Term, unit: u32) -> Term {
    let width = t[a].width;
    (0..width).step_by(unit as usize).fold(t.like(a, 0), |whole, at| {
        let part = field(t, a, at, unit);
        let part = t.with(Kind::Shl, part, (width - unit - at).into());
        t.binary(Kind::Or, whole, part)
    })
}

fn count_zeros(t: &mut Terms, a: Term, leading: bool) -> Term {
    let width = t[a].width;
    (0..width).rev().fold(t.like(a, width.into()), |farther, count| {
        let bit = field(t, a, if leading { width - 1 - count } else { count }, 1);
        let (clear, count) = (t.is(bit, 0), t.like(a, count.into()));
        t.ite(clear, farther, count)
    })
}

/// The wrapped result, and whether it has wrapped.
fn with_overflow(t: &mut Terms, builtin: Builtin, a: Term, b: Term) -> Option<[Term; 2]> {
    use Builtin as B;
    let (op, test) = match builtin {
        B::SAddOverflow | B::SAddSat => (Kind::Add, Kind::Wraps(Wrap::SAdd)),
        B::UAddOverflow | B::UAddSat => (Kind::Add, Kind::Wraps(Wrap::UAdd)),
        B::SSubOverflow | B::SSubSat => (Kind::Sub, Kind::Wraps(Wrap::SSub)),
        B::USubOverflow | B::USubSat => (Kind::Sub, Kind::Ult),
        B::SMulOverflow => (Kind::Mul, Kind::Wraps(Wrap::SMul)),
        B::UMulOverflow => (Kind::Mul, Kind::Wraps(Wrap::UMul)),
        _ => return None,
    };
    Some([t.binary(op, a, b), t.binary(test, a, b)])
}

fn saturated(t: &mut Terms, builtin: Builtin, a: Term, b: Term) -> Option<Term> {
    let [wrapped, wraps] = with_overflow(t, builtin, a, b)?;
    let edge = match builtin {
        Builtin::UAddSat => t.like(a, u64::MAX),
        Builtin::USubSat => t.like(a, 0),
        _ => {
            let largest = ones(t[a].width - 1);
            let (negative, low, high) = (t.is_negative(a), t.like(a, !largest), t.like(a, largest));
            t.ite(negative, low, high)
        }
    };
    Some(t.ite(wraps, edge, wrapped))
}
