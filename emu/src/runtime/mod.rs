//! The host's side of a run: the functions that guest code calls, and the calls back into it.

mod heap;
mod imports;
mod intrinsics;
mod libc;
mod printf;
mod routine;
mod thread;

pub use heap::GuestMemory;
pub(crate) use routine::Routine;
pub(crate) use thread::{CallPurpose, Flow, Jump, Resume, Thread};

/// The global that stack cookies are made from.
pub(crate) const SECURITY_COOKIE: &str = "__security_cookie";

/// The thread's epoch, and so the guard of a local static that Microsoft's code sees as initialised.
pub(crate) const INITIALIZED: u32 = i32::MIN as u32;
