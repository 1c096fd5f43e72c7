//! Operations on scalars, with LLVM's rules for poison.

use ehfuzz_ir::{BinaryOp, Builtin, CastOp, OpFlags};

use super::value::{Taint, Val};
use super::{Cause, Undefined, Unspecified};
use crate::bits::{cut, ones, signed};

const POISON: Val =
    Val { bits: 0, unknown: u64::MAX, object: None, loan: None, taint: Taint::Poison };

fn poison_if(broken: bool, bits: u64) -> Val {
    if broken { POISON } else { Val::known(bits) }
}

fn double(value: f64) -> Val {
    Val::known(value.to_bits())
}

/// The exact result of an addition, a subtraction or a multiplication, and whether it overflows as
/// an unsigned and as a signed one.
fn exact(op: BinaryOp, width: u32, a: u64, b: u64) -> (i128, bool, bool) {
    let apply = |a: i128, b: i128| match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        _ => a.saturating_mul(b),
    };
    let result = apply(signed(a, width).into(), signed(b, width).into());
    let unsigned = !(0..=ones(width).into()).contains(&apply(a.into(), b.into()));
    (result, unsigned, result != signed(result as u64, width).into())
}

pub(super) fn binary(
    op: BinaryOp,
    flags: OpFlags,
    width: u32,
    a: Val,
    b: Val,
) -> Result<Val, Cause> {
    use BinaryOp::*;
    if matches!(op, UDiv | SDiv | URem | SRem) {
        if b.observe()? == 0 {
            return Err(Undefined::DivisionByZero.into());
        }
        if matches!(op, SDiv | SRem) && b.bits == ones(width) && a.observe()? == 1 << (width - 1) {
            return Err(Undefined::DivisionOverflow.into());
        }
    }
    if let Some(spoiled) = Val::spoiled(&[a, b]) {
        return Ok(partly_known(op, width, a, b, spoiled).fit(width));
    }
    let (a, b, has) = (a.bits, b.bits, |flag| flags.contains(flag));
    let (signed_a, signed_b) = (signed(a, width), signed(b, width));
    let (x, y) = (f64::from_bits(a), f64::from_bits(b));
    let result = match op {
        Add | Sub | Mul => {
            let (result, unsigned, signed) = exact(op, width, a, b);
            poison_if(unsigned && has(OpFlags::NUW) || signed && has(OpFlags::NSW), result as u64)
        }
        UDiv => poison_if(has(OpFlags::EXACT) && a % b != 0, a / b),
        SDiv => {
            poison_if(has(OpFlags::EXACT) && signed_a % signed_b != 0, (signed_a / signed_b) as u64)
        }
        URem => Val::known(a % b),
        SRem => Val::known((signed_a % signed_b) as u64),
        Shl | LShr | AShr if b >= width.into() => POISON,
        Shl => {
            let (unsigned, signed) =
                (cut(a << b, width) >> b != a, signed(a << b, width) >> b != signed_a);
            poison_if(unsigned && has(OpFlags::NUW) || signed && has(OpFlags::NSW), a << b)
        }
        LShr => poison_if(has(OpFlags::EXACT) && a >> b << b != a, a >> b),
        AShr => poison_if(has(OpFlags::EXACT) && a >> b << b != a, (signed_a >> b) as u64),
        And => Val::known(a & b),
        Or => poison_if(has(OpFlags::DISJOINT) && a & b != 0, a | b),
        Xor => Val::known(a ^ b),
        FAdd => double(x + y),
        FSub => double(x - y),
        FMul => double(x * y),
        FDiv => double(x / y),
        FRem => double(x % y),
    };
    Ok(result.fit(width))
}

/// Keeps the bits that are known all the same: an alignment test, or a field beside padding.
fn partly_known(op: BinaryOp, width: u32, a: Val, b: Val, spoiled: Val) -> Val {
    let either = a.unknown | b.unknown;
    let by = Some(b.bits).filter(|&by| b.is_known() && by < width.into());
    let (bits, unknown, object) = match (op, by) {
        _ if spoiled.taint.is_poison() => return spoiled,
        (BinaryOp::Sub, _) if a.object.is_some() && a.object == b.object => {
            return Val::known(a.bits.wrapping_sub(b.bits));
        }
        // A carry spoils every bit above the lowest unknown one. The difference of two objects'
        // addresses keeps the first, which is how image-relative tables point.
        (BinaryOp::Sub, _) => {
            let object = a.object.filter(|_| b.is_known() || b.object.is_some());
            (a.bits.wrapping_sub(b.bits), either | either.wrapping_neg(), object)
        }
        (BinaryOp::Add, _) => {
            let object = a.object.or(b.object).filter(|_| a.is_known() || b.is_known());
            (a.bits.wrapping_add(b.bits), either | either.wrapping_neg(), object)
        }
        (BinaryOp::Mul, _) if a.is_null() || b.is_null() => return Val::known(0),
        (BinaryOp::Mul, _) => (a.bits.wrapping_mul(b.bits), either | either.wrapping_neg(), None),
        (BinaryOp::URem, _) if b.bits.is_power_of_two() => {
            (a.bits % b.bits, a.unknown % b.bits, None)
        }
        (BinaryOp::And, _) => {
            (a.bits & b.bits, either & (a.bits | a.unknown) & (b.bits | b.unknown), None)
        }
        (BinaryOp::Or, _) => {
            (a.bits | b.bits, either & (!a.bits | a.unknown) & (!b.bits | b.unknown), None)
        }
        (BinaryOp::Xor, _) => (a.bits ^ b.bits, either, None),
        (BinaryOp::Shl, Some(by)) => (a.bits << by, a.unknown << by, None),
        (BinaryOp::LShr, Some(by)) => (a.bits >> by, a.unknown >> by, None),
        (BinaryOp::AShr, Some(by)) => {
            let shifted = |bits| (signed(bits, width) >> by) as u64;
            (shifted(a.bits), shifted(a.unknown), None)
        }
        _ => return spoiled,
    };
    Val { bits, unknown, object, loan: object.and(a.loan.or(b.loan)), taint: spoiled.taint }
}

/// Any cast but those to and from a pointer, and `bitcast`.
pub(super) fn cast(op: CastOp, flags: OpFlags, from: u32, to: u32, value: Val) -> Val {
    let (bits, extended) = (value.bits, signed(value.bits, from));
    let negative = flags.contains(OpFlags::NNEG) && extended < 0;
    let whole = f64::from_bits(bits).trunc();
    let result = match (op, Val::spoiled(&[value])) {
        (CastOp::Trunc, Some(spoiled)) => Val { taint: spoiled.taint, ..value },
        (CastOp::ZExt, Some(_)) => value,
        (CastOp::SExt, Some(_)) => {
            Val { bits: extended as u64, unknown: signed(value.unknown, from) as u64, ..value }
        }
        (_, Some(spoiled)) => spoiled,
        (CastOp::Trunc, _) => {
            let (unsigned, signed) = (cut(bits, to) != bits, signed(bits, to) != extended);
            let has = |flag| flags.contains(flag);
            poison_if(unsigned && has(OpFlags::NUW) || signed && has(OpFlags::NSW), bits)
        }
        (CastOp::SExt, _) => Val::known(extended as u64),
        (CastOp::SIToFP, _) => double(extended as f64),
        (CastOp::UIToFP, _) => poison_if(negative, (bits as f64).to_bits()),
        (CastOp::FPToSI, _) => {
            let half = f64::from(to - 1).exp2();
            poison_if(!(-half..half).contains(&whole), whole as i64 as u64)
        }
        (CastOp::FPToUI, _) => {
            poison_if(!(0.0..f64::from(to).exp2()).contains(&whole), whole as u64)
        }
        _ => poison_if(negative, bits),
    };
    result.fit(to)
}

/// The operation of a `with.overflow` or saturating intrinsic, and whether it is signed.
fn checked_op(builtin: Builtin) -> Option<(BinaryOp, bool)> {
    use Builtin::*;
    Some(match builtin {
        SAddSat | SAddOverflow => (BinaryOp::Add, true),
        UAddSat | UAddOverflow => (BinaryOp::Add, false),
        SSubSat | SSubOverflow => (BinaryOp::Sub, true),
        USubSat | USubOverflow => (BinaryOp::Sub, false),
        SMulOverflow => (BinaryOp::Mul, true),
        UMulOverflow => (BinaryOp::Mul, false),
        _ => return None,
    })
}

/// The two members of the result, if `builtin` is a `with.overflow` intrinsic.
pub(super) fn with_overflow(builtin: Builtin, width: u32, args: &[Val]) -> Option<[Val; 2]> {
    let (op, is_signed) = checked_op(builtin).filter(|_| builtin.name().ends_with("overflow"))?;
    let (result, unsigned, signed) = exact(op, width, args.first()?.bits, args.get(1)?.bits);
    let overflow = if is_signed { signed } else { unsigned };
    let [result, overflow] =
        Val::spoiled(args).map_or([result as u64, overflow.into()].map(Val::known), |it| [it; 2]);
    Some([result.fit(width), overflow.fit(1)])
}

/// The result of an intrinsic that only computes, on operands of `width` bits; none for any other.
pub(super) fn intrinsic(builtin: Builtin, width: u32, args: &[Val]) -> Option<Result<Val, Cause>> {
    use Builtin::*;
    let [a, b, c] = [0, 1, 2].map(|at| args.get(at).map_or(0, |arg| arg.bits));
    let (x, y, sign) = (signed(a, width), signed(b, width), 1 << (width - 1));
    let joined = u128::from(a) << width | u128::from(b);
    let result = match builtin {
        Expect => return args.first().copied().map(Ok),
        Abs => poison_if(b != 0 && a == sign, x.unsigned_abs()),
        SMin => Val::known(x.min(y) as u64),
        SMax => Val::known(x.max(y) as u64),
        UMin => Val::known(a.min(b)),
        UMax => Val::known(a.max(b)),
        SCmp => Val::known(x.cmp(&y) as i64 as u64),
        UCmp => Val::known(a.cmp(&b) as i64 as u64),
        Fshl => Val::known((joined << (c % u64::from(width)) >> width) as u64),
        Fshr => Val::known((joined >> (c % u64::from(width))) as u64),
        Ctpop => Val::known(a.count_ones().into()),
        Ctlz => poison_if(b != 0 && a == 0, (a.leading_zeros() - (64 - width)).into()),
        Cttz => poison_if(b != 0 && a == 0, a.trailing_zeros().min(width).into()),
        Bswap => Val::known(a.swap_bytes() >> (64 - width)),
        BitReverse => Val::known(a.reverse_bits() >> (64 - width)),
        SAddSat | UAddSat | SSubSat | USubSat => {
            let (op, is_signed) = checked_op(builtin)?;
            Val::known(match exact(op, width, a, b) {
                (result, _, true) if is_signed => sign - u64::from(result > 0),
                (_, true, _) if !is_signed && op == BinaryOp::Add => u64::MAX,
                (_, true, _) if !is_signed => 0,
                (result, ..) => result as u64,
            })
        }
        FAbs => double(f64::from_bits(a).abs()),
        FMulAdd => {
            let [a, b, c] = [a, b, c].map(f64::from_bits);
            if double(a.mul_add(b, c)) != double(a * b + c) && !(a * b + c).is_nan() {
                return Some(Err(Unspecified::FusedRounding.into()));
            }
            double(a * b + c)
        }
        _ => return None,
    };
    Some(Ok(Val::spoiled(args).unwrap_or(result)))
}
