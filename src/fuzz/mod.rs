//! The bodies of the cargo-fuzz targets. Each panics, with the readable program, when its check fails.
//!
//! | variable | effect |
//! |---|---|
//! | `EHFUZZ_SUBJECT` | The compiler to test, as for `--subject`. Programs are for its targets. |
//! | `EHFUZZ_TARGET` | Only this one of them, as for `--target`. |
//! | `EHFUZZ_INJECT` | Faults to plant, with commas between. |
//! | `EHFUZZ_OUT` | Where findings go; `ehfuzz-out/fuzz` by default. |

mod compilers;
mod edges;
mod environment;
mod feedback;
mod input;
mod mutator;
mod readers;
mod shapes;

use std::cell::RefCell;

pub use compilers::{differential, equivalence};
pub use input::Input;
pub use mutator::mutate;
pub use readers::{invariants, objects, parser, roundtrip};

use ehfuzz_harness::Harness;

thread_local! {
    static HARNESS: RefCell<Harness> = RefCell::new(Harness::new());
}
