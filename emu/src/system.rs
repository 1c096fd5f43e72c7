//! A platform as the emulator sees it: the way to the implementation of each seam.

use ehfuzz_platform::Platform;

/// Each seam adds the method that picks its implementation: `isa`, `format`, `abi` and `unwinder`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct System(pub(crate) Platform);

impl System {
    /// The size of a pointer in bytes.
    pub(crate) fn word(self) -> u64 {
        self.0.arch.pointer_bytes().into()
    }

    pub(crate) fn bitness(self) -> u32 {
        self.0.arch.pointer_bytes() * u8::BITS
    }

    /// Cuts a value to the width of a register.
    pub(crate) fn truncate(self, value: u64) -> u64 {
        value & (u64::MAX >> (u64::BITS - self.bitness()))
    }

    /// Where an image starts: above 4 GB if a pointer can say so, so that one cut to 32 bits is wild.
    pub(crate) fn image_base(self) -> u64 {
        if self.bitness() > u32::BITS { 0x1_4000_0000 } else { 0x1000_0000 }
    }
}
