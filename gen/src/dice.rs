//! Random choices that keep their place when the input changes.
//!
//! Reading choices from one stream would let a changed byte shift every later choice. Here each
//! node of the program (a switch, a function, a statement) is named by its path from the root. The
//! path picks a slice of the input, and the node's choices depend on that slice and nothing else.

/// The most input that a program depends on.
pub const MAX_INPUT: usize = 2048;
/// Shorter input is padded with zeros.
const MIN_INPUT: usize = 16;
const SLICE: usize = 2;

/// SplitMix64's step and output function.
const GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;
fn mix(x: u64) -> u64 {
    let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}

/// The choices of one node.
pub(crate) struct Dice<'a> {
    input: &'a [u8],
    path: u64,
    state: u64,
}

impl<'a> Dice<'a> {
    /// The root node.
    pub(crate) fn new(input: &'a [u8]) -> Dice<'a> {
        Dice::at(input, GAMMA)
    }

    /// Choices that follow from `seed` alone.
    pub(crate) fn seeded(seed: u64) -> Dice<'static> {
        Dice::at(&[], mix(seed.wrapping_add(GAMMA)))
    }

    fn at(input: &'a [u8], path: u64) -> Dice<'a> {
        let slice = input.iter().skip(Dice::start(input, path)).take(SLICE).rev();
        let bytes = slice.fold(0, |bytes, &byte| bytes << 8 | u64::from(byte));
        Dice { input, path, state: mix(path ^ bytes) }
    }

    fn start(input: &[u8], path: u64) -> usize {
        // The slices move only when the length crosses a power of two.
        let slices = input.len().next_power_of_two().clamp(MIN_INPUT, MAX_INPUT) / SLICE;
        (path % slices as u64) as usize * SLICE
    }

    /// The places of the bytes that this node depends on.
    pub(crate) fn places(&self) -> [usize; SLICE] {
        std::array::from_fn(|at| Dice::start(self.input, self.path) + at)
    }

    /// A child node. It does not depend on this node's slice.
    pub(crate) fn child(&self, index: usize) -> Dice<'a> {
        Dice::at(self.input, mix(self.path.wrapping_add(GAMMA.wrapping_mul(index as u64 + 1))))
    }

    pub(crate) fn bits(&mut self) -> u64 {
        self.state = self.state.wrapping_add(GAMMA);
        mix(self.state)
    }

    /// A number in `0..count`.
    pub(crate) fn below(&mut self, count: usize) -> usize {
        (self.bits() % count as u64) as usize
    }

    /// A number in `low..=high`.
    pub(crate) fn between(&mut self, low: usize, high: usize) -> usize {
        low + self.below(high - low + 1)
    }

    pub(crate) fn percent(&mut self, chance: u32) -> bool {
        self.below(100) < chance as usize
    }

    /// One of `items`, which must not be empty.
    pub(crate) fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    pub(crate) fn choose<'i, T>(&mut self, items: &'i [T]) -> Option<&'i T> {
        (!items.is_empty()).then(|| &items[self.below(items.len())])
    }

    /// One of `items`, in proportion to its weight.
    pub(crate) fn weighted<'i, T>(&mut self, items: &'i [T], weight: fn(&T) -> usize) -> &'i T {
        let mut left = self.below(items.iter().map(weight).sum());
        let reached = |item: &&T| left.checked_sub(weight(item)).map(|rest| left = rest).is_none();
        items.iter().find(reached).expect("the draw is below the total weight")
    }
}
