//! A differential fuzzer and verifier for compiler exception handling.
//!
//! Most users want the `ehfuzz` command. This library runs the same tests from Rust: a [`Tester`] takes
//! a program in LLVM's text form, or generates one, and says whether a compiler got it right.
//!
//! ```
//! use ehfuzz::{Kind, Tester};
//!
//! let mut tester = Tester::new("builtin")?;
//! assert!(tester.test_generated(7, 0).findings.is_empty());
//!
//! let mut faulty = Tester::with_faults(&["rbp-not-reset"])?;
//! let found = (0..200).find_map(|index| faulty.test_generated(7, index).findings.pop());
//! assert_eq!(found.map(|finding| finding.kind), Some(Kind::Mismatch));
//! # Ok::<(), ehfuzz::Error>(())
//! ```

mod bench;
mod campaign;
mod case;
mod cli;
mod console;
mod diff;
mod error;
mod failure;
mod finding;
pub mod fuzz;
mod input;
mod judge;
mod origin;
mod report;
mod seed;
mod source;
mod store;
mod subject;
mod tally;
mod target;
mod tester;
mod tools;
mod wine;

#[doc(hidden)]
pub use cli::main;
pub use error::Error;
pub use failure::Kind;
pub use tester::{Found, Tested, Tester};
