//! The reducer of ehfuzz: it shrinks a module for as long as a [`Judge`] sees the same fault.
//!
//! A *move* lists edits of one kind, such as "turn this invoke into a call". The search applies a whole
//! list at once, then halves of it, and so on, big cuts first. A candidate is repaired, swept and
//! verified, and reaches the judge only if it is valid, smaller than the best so far, and new. So the
//! search ends, and is as deterministic as the judge.
//!
//! ```
//! use ehfuzz_reduce::{Verdict, reduce};
//!
//! let module = ehfuzz_ir::parse(
//!     "declare void @good()
//!      declare void @bad()
//!      define void @main() {
//!        call void @good()
//!        call void @bad()
//!        ret void
//!      }",
//! )?;
//! let mut calls_bad = |module: &ehfuzz_ir::Module| Verdict::from(module.function_named("bad").is_some());
//! assert_eq!(reduce(module, "main", &mut calls_bad).module.instruction_count(), 2);
//! # Ok::<(), ehfuzz_ir::ParseError>(())
//! ```

mod cost;
mod draft;
mod join;
mod judge;
mod moves;
mod names;
mod search;

pub use judge::{Ending, Entered, Judge, Progress, Reduction, Rewrite, Verdict};
pub use search::reduce;
