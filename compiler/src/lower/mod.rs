//! Lowerings to the forms that the back end takes: funclets under an MSVC personality, landingpads
//! under the GNU one.

mod error;
mod landingpad;
mod unwinds_to;

use ehfuzz_ir::{Module, Target};

pub use error::{LowerError, Refusal};
pub use landingpad::lower_landingpads;
pub use unwinds_to::lower_unwinds_to;

use crate::Faults;

/// How deep catches may nest in catches.
const MAX_NESTING: usize = 64;
/// How many instructions the cloning of one function may make.
const MAX_CLONED: usize = 1 << 22;

/// Runs both lowerings on a valid module, and says whether that changed anything.
pub fn lower(module: &mut Module, target: Target, faults: Faults) -> Result<bool, LowerError> {
    Ok(lower_unwinds_to(module, target, faults)? | lower_landingpads(module, faults)?)
}
