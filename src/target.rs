//! Targets as users name them.

use ehfuzz_ir::{Arch, Target};
use serde::{Deserialize, Serialize};

/// The target of a file without a triple.
pub(crate) const DEFAULT_TARGET: Target = Target::X64Msvc;

/// A value of `--target`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum TargetName {
    /// x86-64, with either runtime
    X64,
    /// 32-bit x86
    X86,
    /// x86-64 with Microsoft's runtime
    X64Msvc,
    /// x86-64 with the GNU runtime
    X64Gnu,
}

impl TargetName {
    pub(crate) fn covers(self, target: Target) -> bool {
        match self {
            TargetName::X64 => target.arch() == Arch::X64,
            TargetName::X86 => target.arch() == Arch::X86,
            TargetName::X64Msvc => target == Target::X64Msvc,
            TargetName::X64Gnu => target == Target::X64Gnu,
        }
    }

    /// The targets that any of `names` covers; all of them if there is no name.
    pub(crate) fn expand(names: &[TargetName]) -> Vec<Target> {
        let chosen = |target: &Target| names.is_empty() || names.iter().any(|n| n.covers(*target));
        Target::ALL.into_iter().filter(chosen).collect()
    }
}

/// A target's name in a signature.
pub(crate) fn lane_name(target: Target) -> &'static str {
    match target.arch() {
        Arch::X64 if target == Target::X64Gnu => "x64-gnu",
        Arch::X64 => "x64",
        Arch::X86 => "x86",
    }
}
