//! The two instruction sets, and how each spells a symbol.

/// The instruction set of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Arch {
    /// x86-64: frames are unwound from tables.
    X64,
    /// 32-bit x86: frames register their handlers on the `fs:0` chain.
    X86,
}

impl Arch {
    /// The size of a pointer in bytes.
    pub(crate) fn word(self) -> u64 {
        match self {
            Arch::X64 => 8,
            Arch::X86 => 4,
        }
    }

    pub(crate) fn bitness(self) -> u32 {
        self.word() as u32 * u8::BITS
    }

    /// What the stack pointer is a multiple of before a call.
    pub(crate) fn stack_alignment(self) -> u64 {
        match self {
            Arch::X64 => 16,
            Arch::X86 => 4,
        }
    }

    /// Cuts a value to the width of a register.
    pub(crate) fn truncate(self, value: u64) -> u64 {
        value & (u64::MAX >> (u64::BITS - self.bitness()))
    }

    /// Where an image starts. On x64 that is above 4 GB, so a pointer cut to 32 bits is wild.
    pub(crate) fn image_base(self) -> u64 {
        match self {
            Arch::X64 => 0x1_4000_0000,
            Arch::X86 => 0x1000_0000,
        }
    }

    /// The source-level name of a COFF symbol: x86 writes `f` as `_f`, `_f@8` or `@f@8`.
    pub(crate) fn undecorate(self, symbol: &str) -> &str {
        let Some(name) = symbol.strip_prefix(['_', '@']).filter(|_| self == Arch::X86) else {
            return symbol;
        };
        match name.rsplit_once('@') {
            Some((stem, bytes)) if bytes.parse::<u16>().is_ok() => stem,
            _ => name,
        }
    }

    /// The source-level name of an IR global, where a leading `\01` marks a finished COFF symbol.
    pub(crate) fn plain_name(self, name: &str) -> &str {
        name.strip_prefix('\u{1}').map_or(name, |symbol| self.undecorate(symbol))
    }
}
