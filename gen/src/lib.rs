//! Generators of well-formed exception-handling programs for ehfuzz.
//!
//! Bytes grow into a plan of statements, and the plan is lowered to IR. Whatever the bytes, the
//! program is valid, ends, and has no undefined behaviour.
//!
//! ```
//! let program = ehfuzz_gen::from_seed(7, &ehfuzz_gen::Config::default());
//! assert!(program.module.to_string().contains("define i32 @f("));
//! ```

mod ast;
mod config;
mod demand;
mod dice;
mod exhaust;
mod feature;
mod grow;
mod lifetimes;
mod lower;
mod mutate;
mod program;
mod rarity;
mod shapes;
mod source;

pub use config::{Config, Form, Kind};
pub use demand::Demand;
pub use dice::MAX_INPUT;
pub use exhaust::{Catalogue, Size};
pub use feature::{Feature, FeatureSite, Features, Reach};
pub use grow::with_attributes_of;
pub use lifetimes::{Lifetimes, Mark, Printed, Role, Tag};
pub use mutate::{Mutant, mutate, perturb};
pub use program::{Program, from_seed, generate, seed_bytes, sort_places};
pub use rarity::Census;
pub use shapes::Shape;
pub use source::{
    ExpectedCall, ExpectedOutcome, ExpectedRun, Inexpressible, Language, Reaction, Source,
};

/// Goes up whenever a seed may give another program than before. Campaigns record it.
pub const VERSION: u32 = 4;
