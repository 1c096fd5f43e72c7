//! Comparisons, which may have a known result though their operands are not wholly known.

use std::cmp::Ordering;

use ehfuzz_ir::{FloatPredicate, IntPredicate, OpFlags};

use super::memory::Memory;
use super::value::{Taint, Val};
use crate::bits::{cut, signed};

pub(super) fn compare(
    memory: &Memory,
    predicate: IntPredicate,
    flags: OpFlags,
    width: u32,
    [a, b]: [Val; 2],
) -> Val {
    let holds = match Val::spoiled(&[a, b]) {
        Some(spoiled) if spoiled.taint.is_poison() => return spoiled.fit(1),
        None if a.object == b.object => {
            let signs_differ = (signed(a.bits, width) < 0) != (signed(b.bits, width) < 0);
            if flags.contains(OpFlags::SAMESIGN) && signs_differ {
                return Val::tainted(Taint::Poison).fit(1);
            }
            Some(satisfies(
                predicate,
                rank(predicate, width, a.bits).cmp(&rank(predicate, width, b.bits)),
            ))
        }
        None => (is_equality(predicate) && memory.are_apart(a, b))
            .then_some(predicate == IntPredicate::Ne),
        Some(_) => partly_known(predicate, width, a, b),
    };
    let open = || Val::spoiled(&[a, b]).unwrap_or(Val::tainted(Taint::Arbitrary)).fit(1);
    holds.map_or_else(open, |holds| Val::known(holds.into()))
}

fn partly_known(predicate: IntPredicate, width: u32, a: Val, b: Val) -> Option<bool> {
    let is_selector = |it: Val| it.taint == Taint::Selector || it.is_null();
    let same_object = a.object.is_some() && a.object == b.object;
    if same_object || is_equality(predicate) && is_selector(a) && is_selector(b) {
        return Some(satisfies(predicate, a.bits.cmp(&b.bits)));
    }
    if is_equality(predicate) {
        let differ = cut((a.bits ^ b.bits) & !(a.unknown | b.unknown), width) != 0
            || a.object.or(b.object).is_some() && (a.is_null() || b.is_null()) && width >= 32;
        return differ.then_some(predicate == IntPredicate::Ne);
    }
    let range = |it: Val| {
        let (bits, unknown) = (rank(predicate, width, it.bits), cut(it.unknown, width));
        (bits & !unknown, bits | unknown)
    };
    let ((least_a, most_a), (least_b, most_b)) = (range(a), range(b));
    let holds = satisfies(predicate, least_a.cmp(&most_b));
    (holds == satisfies(predicate, most_a.cmp(&least_b))).then_some(holds)
}

fn is_equality(predicate: IntPredicate) -> bool {
    matches!(predicate, IntPredicate::Eq | IntPredicate::Ne)
}

/// An unsigned number that is ordered as the predicate orders `bits`.
fn rank(predicate: IntPredicate, width: u32, bits: u64) -> u64 {
    use IntPredicate::*;
    let sign = u64::from(matches!(predicate, Sgt | Sge | Slt | Sle)) << (width - 1);
    cut(bits, width) ^ sign
}

fn satisfies(predicate: IntPredicate, order: Ordering) -> bool {
    use IntPredicate::*;
    match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
    }
}

pub(super) fn compare_doubles(predicate: FloatPredicate, a: Val, b: Val) -> Val {
    use FloatPredicate::*;
    use Ordering::{Equal, Greater, Less};
    let holds = match f64::from_bits(a.bits).partial_cmp(&f64::from_bits(b.bits)) {
        Some(Less) => matches!(predicate, Olt | Ole | One | Ord | Ult | Ule | Une | True),
        Some(Equal) => matches!(predicate, Oeq | Oge | Ole | Ord | Ueq | Uge | Ule | True),
        Some(Greater) => matches!(predicate, Ogt | Oge | One | Ord | Ugt | Uge | Une | True),
        None => matches!(predicate, Ueq | Ugt | Uge | Ult | Ule | Une | Uno | True),
    };
    Val::spoiled(&[a, b]).unwrap_or(Val::known(holds.into())).fit(1)
}
