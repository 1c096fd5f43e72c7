//! Integers of any width up to 64 bits, held in a `u64`.

/// The value whose low `width` bits are set.
pub(crate) fn ones(width: u32) -> u64 {
    u64::MAX.checked_shr(64 - width.min(64)).unwrap_or(0)
}

/// The low `width` bits.
pub(crate) fn cut(bits: u64, width: u32) -> u64 {
    bits & ones(width)
}

/// The low `width` bits as a signed number.
pub(crate) fn signed(bits: u64, width: u32) -> i64 {
    let unused = 64 - width.clamp(1, 64);
    (bits << unused) as i64 >> unused
}

/// A well-spread function of two numbers. Stored schedules depend on it, so it must not change.
pub(crate) fn mix(seed: u64, index: u64) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let round = |x: u64| (x ^ x >> 32).wrapping_mul(GOLDEN_RATIO);
    let x = round(round(round(seed).wrapping_add(index).wrapping_add(GOLDEN_RATIO)));
    x ^ x >> 29
}
