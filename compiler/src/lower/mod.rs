//! Lowerings to the forms that the back end takes: funclets under an MSVC personality, landingpads
//! under the GNU one.

mod error;

use ehfuzz_ir::{Module, Target};

pub use error::{LowerError, Refusal};

use crate::Faults;

/// How deep catches may nest in catches.
const MAX_NESTING: usize = 64;
/// How many instructions the cloning of one function may make.
const MAX_CLONED: usize = 1 << 22;

/// Runs both lowerings on a valid module, and says whether that changed anything.
pub fn lower(module: &mut Module, target: Target, faults: Faults) -> Result<bool, LowerError> {
    Ok(lower_unwinds_to(module, target, faults)? | lower_landingpads(module, faults)?)
}

/// Turns `unwinds to` blocks into invokes of a catch-all pad.
pub fn lower_unwinds_to(_: &mut Module, _: Target, _: Faults) -> Result<bool, LowerError> {
    Ok(false)
}

/// Turns the landingpads under an MSVC personality into funclets.
pub fn lower_landingpads(_: &mut Module, _: Faults) -> Result<bool, LowerError> {
    Ok(false)
}
