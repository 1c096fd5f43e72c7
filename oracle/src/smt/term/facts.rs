//! What is known of a term's bits, whatever the variables are. Optimisers reason the same way, so
//! this settles most of the flags that they add and the masks that they drop.

use std::ops::RangeInclusive;

use super::{Kind, Node, Terms, Wrap, ones, signed};

#[derive(Clone, Copy, Debug)]
pub(in crate::smt) struct KnownBits {
    /// The bits that may be set, which is also the largest value.
    pub(in crate::smt) may: u64,
    /// The bits that are set, which is also the smallest value.
    pub(in crate::smt) must: u64,
    /// The value is the sign extension of this many low bits.
    pub(in crate::smt) significant: u32,
}

impl KnownBits {
    pub(super) fn value(self, width: u32) -> Option<u64> {
        (self.may == self.must).then_some(self.must & ones(width))
    }

    pub(super) fn is_non_negative(self, width: u32) -> bool {
        self.may >> (width - 1) == 0
    }

    fn signed_range(self, width: u32) -> RangeInclusive<i128> {
        let sign = 1 << (width - 1);
        let low = signed(self.must | self.may & sign, width);
        let high = signed(self.may & !sign | self.must & sign, width);
        let bound = 1i128 << (self.significant - 1);
        i128::from(low).max(-bound)..=i128::from(high).min(bound - 1)
    }

    pub(super) fn of(terms: &Terms, node: &Node) -> KnownBits {
        let width = node.width;
        let (may, must, significant) = match node.kind {
            Kind::Const(value) => (value, value, width),
            Kind::Var(..) | Kind::Apply(..) | Kind::Sealed | Kind::Float(_) => (u64::MAX, 0, width),
            _ => derive(terms, node),
        };
        let (may, must) = (may & ones(width), must & ones(width));
        let copies =
            (may << (64 - width)).leading_zeros().max((must << (64 - width)).leading_ones());
        let significant = significant.min(width + 1 - copies.clamp(1, width)).max(1);
        KnownBits { may, must, significant }
    }
}

/// All bits up to the highest of `value`.
fn up_to(value: u64) -> u64 {
    ones(64 - value.leading_zeros())
}

fn derive(terms: &Terms, node: &Node) -> (u64, u64, u32) {
    let [a, b, c] = node.args.map(|arg| terms.facts(arg));
    let (width, from) = (node.width, terms[node.args[0]].width);
    let wider = a.significant.max(b.significant);
    let extend = |bits: u64| signed(bits, from) as u64;
    let shift = b.value(width).filter(|&by| by < width.into()).map(|by| by as u32);
    match (node.kind, shift) {
        (Kind::Not, _) => (!a.must, !a.may, a.significant),
        (Kind::Resize, _) => (a.may, a.must, if width < from { a.significant } else { width }),
        (Kind::SignExtend, _) => (extend(a.may), extend(a.must), a.significant),
        (Kind::And, _) => (a.may & b.may, a.must & b.must, wider),
        (Kind::Or, _) => (a.may | b.may, a.must | b.must, wider),
        (Kind::Xor, _) => {
            ((a.may | b.may) & !(a.must & b.must), a.must & !b.may | b.must & !a.may, wider)
        }
        (Kind::Add, _) => sum(a, b, 0, wider + 1),
        (Kind::Sub, _) => sum(a, KnownBits { may: !b.must, must: !b.may, ..b }, 1, wider + 1),
        (Kind::Mul, _) => {
            let even = ones(a.may.trailing_zeros() + b.may.trailing_zeros());
            let may = a.may.checked_mul(b.may).map_or(u64::MAX, up_to) & !even;
            (may, a.must & b.must & 1, a.significant + b.significant)
        }
        (Kind::UDiv, _) if b.must != 0 => (up_to(a.may / b.must), 0, width),
        (Kind::URem, _) if b.must != 0 => (up_to(a.may.min(b.may - 1)), 0, width),
        (Kind::URem, _) => (up_to(a.may), 0, width),
        (Kind::SRem, _) if b.must != 0 => (u64::MAX, 0, a.significant.min(b.significant)),
        (Kind::SDiv, _) => (u64::MAX, 0, a.significant + 1),
        (Kind::Shl, Some(by)) => (a.may << by, a.must << by, a.significant + by),
        (Kind::Shl, None) => (!ones(a.may.trailing_zeros()), 0, width),
        (Kind::LShr, Some(by)) => (a.may >> by, a.must >> by, width),
        (Kind::LShr, None) => (up_to(a.may) >> b.must.min(63), 0, width),
        (Kind::AShr, Some(by)) => {
            let shifted = |bits: u64| (signed(bits, from) >> by) as u64;
            (shifted(a.may), shifted(a.must), a.significant.saturating_sub(by))
        }
        (Kind::AShr, None) => (u64::MAX, 0, a.significant),
        (Kind::Ite, _) => (b.may | c.may, b.must & c.must, b.significant.max(c.significant)),
        (kind, _) => match decided(kind, a, b, from) {
            Some(holds) => (holds.into(), holds.into(), 1),
            None => (u64::MAX, 0, width),
        },
    }
}

/// A bit of a sum is known if both operands' bits are, and the carry is the same in the smallest
/// sum and in the largest.
fn sum(a: KnownBits, b: KnownBits, carry: u64, significant: u32) -> (u64, u64, u32) {
    let smallest = a.must.wrapping_add(b.must).wrapping_add(carry);
    let largest = a.may.wrapping_add(b.may).wrapping_add(carry);
    let unknown = (a.may ^ a.must) | (b.may ^ b.must) | (smallest ^ largest);
    (smallest | unknown, smallest & !unknown, significant)
}

/// The result of a comparison or a test for overflow, if the operands' ranges settle it.
fn decided(kind: Kind, a: KnownBits, b: KnownBits, width: u32) -> Option<bool> {
    let (x, y) = (a.signed_range(width), b.signed_range(width));
    let fits = |exact: i128| exact == signed(exact as u64, width).into();
    let never = |op: fn(i128, i128) -> i128| {
        let corners = [x.start(), x.end()].map(|&x| [op(x, *y.start()), op(x, *y.end())]);
        corners.into_iter().flatten().all(fits).then_some(false)
    };
    let small = |largest: Option<u64>| (largest? <= ones(width)).then_some(false);
    match kind {
        Kind::Eq => (a.must & !b.may | b.must & !a.may != 0).then_some(false),
        Kind::Ult if a.may < b.must => Some(true),
        Kind::Ult if a.must >= b.may => Some(false),
        Kind::Slt if x.end() < y.start() => Some(true),
        Kind::Slt if x.start() >= y.end() => Some(false),
        Kind::Wraps(Wrap::UAdd) => small(a.may.checked_add(b.may)),
        Kind::Wraps(Wrap::UMul) => small(a.may.checked_mul(b.may)),
        Kind::Wraps(Wrap::SAdd) => never(|x, y| x + y),
        Kind::Wraps(Wrap::SSub) => never(|x, y| x - y),
        Kind::Wraps(Wrap::SMul) => never(|x, y| x * y),
        _ => None,
    }
}
