//! The program model of ehfuzz: LLVM's text form, control flow and the verifier.

mod builtin;
mod model;
mod personality;
mod target;

pub use builtin::Builtin;
pub use model::*;
pub use personality::{Personality, PersonalityTraits};
pub use target::{Arch, DataLayout, Target};
