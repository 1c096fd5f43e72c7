//! Lowerings to the forms that the back end takes: funclets under an MSVC personality, landingpads
//! under the GNU one.

mod error;
mod landingpad;
mod unwinds_to;

use ehfuzz_ir::{Function, Module, Op, Target};

pub use error::{LowerError, Refusal};
pub use landingpad::lower_landingpads;
pub use unwinds_to::lower_unwinds_to;

use crate::Faults;

/// How deep catches may nest in catches.
const MAX_NESTING: usize = 64;
/// How many instructions the cloning of one function may make.
const MAX_CLONED: usize = 1 << 22;

/// Runs the lowerings on a valid module, and says whether that changed anything.
pub fn lower(module: &mut Module, target: Target, faults: Faults) -> Result<bool, LowerError> {
    let uncast =
        module.functions.values_mut().fold(false, |changed, it| uncast_catch_objects(it) | changed);
    Ok(uncast | lower_unwinds_to(module, target, faults)? | lower_landingpads(module, faults)?)
}

/// Lets each catchpad name its object directly.
fn uncast_catch_objects(function: &mut Function) -> bool {
    let mut changed = false;
    for block in 0..function.layout.len() {
        let Some(pad) = function.pad(function.layout[block]) else { continue };
        let Some(object) = function[pad].op.catch_object() else { continue };
        let source = function.without_casts(object);
        if matches!(function[object].op, Op::Cast { .. })
            && let Op::CatchPad { args, .. } = &mut function[pad].op
        {
            (args[2], changed) = (source.into(), true);
        }
    }
    changed
}
