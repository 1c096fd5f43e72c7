//! The host's side of a run: the functions that guest code calls, and the calls back into it.

mod heap;
mod imports;
mod intrinsics;
mod library;
mod program;
mod routine;
mod thread;

pub use heap::GuestMemory;
pub(crate) use library::{LibraryFunction, function, is_reserved};
pub(crate) use routine::Routine;
pub(crate) use thread::{CallPurpose, Flow, Jump, Resume, Thread};

/// Microsoft's code reads this byte to see whether its thread-local variables are initialised.
pub(crate) const TLS_GUARD: &str = "__tls_guard";

/// A program that calls this GNU function may need a `std::bad_exception`.
pub(crate) const SET_UNEXPECTED: &str = "_ZSt14set_unexpectedPFvvE";
pub(crate) const BAD_EXCEPTION_VTABLE: &str = "_ZTVSt13bad_exception";

/// The global that stack cookies are made from.
pub(crate) const SECURITY_COOKIE: &str = "__security_cookie";

/// The thread's epoch, and so the guard of a local static that Microsoft's code sees as initialised.
pub(crate) const INITIALIZED: u32 = i32::MIN as u32;
