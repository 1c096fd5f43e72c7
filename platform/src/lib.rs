//! What a target is. Each has one row in [`Target`]'s table, and no other crate knows it by name.
//!
//! Code asks a target for the property that it means, and matches on the answer without a wildcard.
//! A new value of a property then fails to compile wherever it needs work, and a new target that
//! only combines old values needs none.

mod properties;
mod target;

pub use properties::{Arch, CallingConvention, CxxAbi, ObjectFormat, Os, Platform, UnwindFormat};
pub use target::Target;
