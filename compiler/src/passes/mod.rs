//! The optional passes. Each keeps a valid module valid, keeps the shapes that Windows needs, and
//! keeps its behaviour, on funclets, landingpads and `unwinds to` blocks alike.

mod colour;
pub(crate) mod context;
pub(crate) mod demote;
pub(crate) mod empty_cleanups;
mod inline;
mod memory;
mod phis;
pub(crate) mod promote;
pub(crate) mod simplify;
pub(crate) mod surgery;
#[cfg(test)]
mod tests;

use ehfuzz_ir::{Function, Module};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use self::context::Context;
use crate::Faults;

/// A pass. It parses from its name and prints as it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, IntoStaticStr, VariantArray,
)]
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
    /// Forwards, removes and sinks stores, as far as calls cannot tell.
    MoveStores,
}

impl Pass {
    /// Every pass.
    pub const ALL: &[Pass] = Pass::VARIANTS;

    /// Its name, in kebab case.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Runs it over a valid module, and says whether that changed anything.
    pub fn run(self, module: &mut Module, faults: Faults) -> bool {
        let context = &Context::new(module, faults);
        match self {
            Pass::SimplifyCfg => {
                each_body(module, context, simplify::run)
                    | simplify::drop_personalities(module, context)
            }
            Pass::RemoveEmptyCleanups => each_body(module, context, empty_cleanups::run),
            Pass::Promote => each_body(module, context, promote::run),
            Pass::Demote => each_body(module, context, demote::run),
            Pass::Inline => inline::run(module, context),
            Pass::ColourStack => each_body(module, context, colour::run),
            Pass::MoveStores => each_body(module, context, memory::run),
        }
    }
}

fn each_body(
    module: &mut Module,
    context: &Context,
    pass: fn(&mut Function, &Context) -> bool,
) -> bool {
    let bodies = module.functions.values_mut().filter(|function| !function.is_declaration());
    bodies.fold(false, |changed, function| pass(function, context) | changed)
}
