//! The optional passes. Each keeps a valid module valid, keeps the shapes that Windows needs, and
//! keeps its behaviour, on funclets, landingpads and `unwinds to` blocks alike.

use ehfuzz_ir::Module;
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::Faults;

/// A pass. It parses from its name and prints as it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Pass {
    /// Folds branches, merges blocks, and drops unwind edges and personalities that do nothing.
    SimplifyCfg,
    /// Removes the cleanups that hold only `lifetime.end`.
    RemoveEmptyCleanups,
    /// Turns stack slots into SSA values.
    Promote,
    /// Turns phis, and values that leave their block, into stack slots.
    Demote,
    /// Inlines calls and invokes, also into funclets.
    Inline,
    /// Lets allocas with disjoint lifetimes share a slot.
    ColourStack,
}

impl Pass {
    /// Every pass.
    pub const ALL: &[Pass] = Pass::VARIANTS;

    /// Its name, in kebab case.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Runs it over a valid module, and says whether that changed anything.
    pub fn run(self, _module: &mut Module, _faults: Faults) -> bool {
        false
    }
}
