//! The targets that can run.

use crate::DataLayout;

/// An instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Arch {
    /// x86-64.
    X64,
    /// 32-bit x86.
    X86,
}

/// An instruction set with a runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    /// `x86_64-pc-windows-msvc`.
    X64Msvc,
    /// `i686-pc-windows-msvc`.
    X86Msvc,
    /// `x86_64-w64-windows-gnu`.
    X64Gnu,
}

impl Target {
    /// Every target.
    pub const ALL: [Target; 3] = [Target::X64Msvc, Target::X86Msvc, Target::X64Gnu];

    /// The target of a triple, whatever its vendor and runtime version.
    pub(crate) fn from_triple(triple: &str) -> Option<Target> {
        let (arch, system) = triple.split_once('-')?;
        let gnu = system.contains("windows-gnu") || system.contains("mingw");
        let msvc = system.contains("windows-msvc") || system.ends_with("windows");
        match arch {
            "x86_64" | "amd64" if gnu => Some(Target::X64Gnu),
            "x86_64" | "amd64" if msvc => Some(Target::X64Msvc),
            "i386" | "i486" | "i586" | "i686" if msvc => Some(Target::X86Msvc),
            _ => None,
        }
    }

    /// Its usual triple.
    pub fn triple(self) -> &'static str {
        match self {
            Target::X64Msvc => "x86_64-pc-windows-msvc",
            Target::X86Msvc => "i686-pc-windows-msvc",
            Target::X64Gnu => "x86_64-w64-windows-gnu",
        }
    }

    /// Its instruction set.
    pub fn arch(self) -> Arch {
        match self {
            Target::X64Msvc | Target::X64Gnu => Arch::X64,
            Target::X86Msvc => Arch::X86,
        }
    }

    /// Its sizes and alignments.
    pub fn layout(self) -> DataLayout {
        DataLayout { pointer_bytes: if self.arch() == Arch::X64 { 8 } else { 4 } }
    }
}
