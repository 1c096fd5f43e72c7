//! The catalogue of faults that can be planted in the compiler.
//!
//! A planted fault proves that the fuzzer can fail. Each is a slip in the real code path, guarded by
//! `faults.has(..)`, that changes what the compiler emits. No checker ever reads the set.

use std::fmt;
use std::str::FromStr;

use ehfuzz_ir::Arch;
use strum::{IntoStaticStr, VariantArray};

/// Declares an enum of faults. A row is `Name: stage, architecture, "summary";`.
macro_rules! catalogue {
    ($(#[$doc:meta])* $name:ident { $($fault:ident: $stage:ident, $arch:ident, $summary:literal;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::VariantArray)]
        #[strum(serialize_all = "kebab-case")]
        pub(crate) enum $name {
            $(#[doc = $summary] $fault,)*
        }

        impl $name {
            pub(super) fn row(self) -> super::Row {
                match self {
                    $(Self::$fault => super::Row {
                        stage: super::Stage::$stage,
                        arch: super::$arch,
                        summary: $summary,
                    },)*
                }
            }
        }
    };
}

mod backend;
mod passes;

pub(crate) use backend::BackendFault;
pub(crate) use passes::PassFault;

const ANY: Option<Arch> = None;
const X64: Option<Arch> = Some(Arch::X64);
const X86: Option<Arch> = Some(Arch::X86);

struct Row {
    stage: Stage,
    arch: Option<Arch>,
    summary: &'static str,
}

/// The part of the compiler that a fault is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Stage {
    /// One of the optional passes.
    Pass,
    /// The lowering of `unwinds to` blocks or of landingpads.
    Lowering,
    /// The demotion of values that cross a funclet's border.
    Preparation,
    /// The outlined strategy.
    Outlined,
    /// The in-frame strategy.
    InFrame,
    /// Instruction selection and register allocation.
    Selection,
    /// Frame layout, prologs and epilogs.
    Frame,
    /// State numbers and the personalities' tables.
    Tables,
    /// `.pdata` and unwind codes.
    UnwindInfo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum FaultId {
    Backend(BackendFault),
    Pass(PassFault),
}

/// A fault that can be planted. It parses from its name and prints as it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fault(FaultId);

impl Fault {
    /// Every fault.
    pub fn all() -> impl Iterator<Item = Fault> {
        let backend = BackendFault::VARIANTS.iter().copied().map(Fault::from);
        backend.chain(PassFault::VARIANTS.iter().copied().map(Fault::from))
    }

    /// Its name, in kebab case.
    pub fn name(self) -> &'static str {
        match self.0 {
            FaultId::Backend(fault) => fault.into(),
            FaultId::Pass(fault) => fault.into(),
        }
    }

    /// What goes wrong, in one line.
    pub fn summary(self) -> &'static str {
        self.row().summary
    }

    /// The part of the compiler that it is in.
    pub fn stage(self) -> Stage {
        self.row().stage
    }

    /// The only architecture that it exists on; none if it exists on both.
    pub fn only_on(self) -> Option<Arch> {
        self.row().arch
    }

    fn row(self) -> Row {
        match self.0 {
            FaultId::Backend(fault) => fault.row(),
            FaultId::Pass(fault) => fault.row(),
        }
    }

    fn bit(self) -> u128 {
        const { assert!(BackendFault::VARIANTS.len() + PassFault::VARIANTS.len() <= 128) };
        1 << match self.0 {
            FaultId::Backend(fault) => fault as usize,
            FaultId::Pass(fault) => BackendFault::VARIANTS.len() + fault as usize,
        }
    }
}

impl From<BackendFault> for Fault {
    fn from(fault: BackendFault) -> Fault {
        Fault(FaultId::Backend(fault))
    }
}

impl From<PassFault> for Fault {
    fn from(fault: PassFault) -> Fault {
        Fault(FaultId::Pass(fault))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A name that is not in the catalogue.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no fault called `{0}`")]
pub struct UnknownFault(String);

impl FromStr for Fault {
    type Err = UnknownFault;

    fn from_str(name: &str) -> Result<Fault, UnknownFault> {
        Fault::all().find(|fault| fault.name() == name).ok_or_else(|| UnknownFault(name.to_owned()))
    }
}

/// The faults that are planted. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Faults(u128);

impl Faults {
    /// A correct compiler.
    pub const NONE: Faults = Faults(0);

    /// Whether `fault` is planted.
    pub fn has(self, fault: impl Into<Fault>) -> bool {
        self.0 & fault.into().bit() != 0
    }

    /// This set with `fault` planted too.
    #[must_use]
    pub fn with(self, fault: impl Into<Fault>) -> Faults {
        Faults(self.0 | fault.into().bit())
    }

    /// The planted faults, in the catalogue's order.
    pub fn iter(self) -> impl Iterator<Item = Fault> {
        Fault::all().filter(move |&fault| self.has(fault))
    }
}

impl FromIterator<Fault> for Faults {
    fn from_iter<I: IntoIterator<Item = Fault>>(faults: I) -> Faults {
        faults.into_iter().fold(Faults::NONE, Faults::with)
    }
}
