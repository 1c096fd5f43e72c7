//! Generators of well-formed exception-handling programs for ehfuzz.

mod config;
mod feature;

pub use config::{Config, Form, Kind};
pub use feature::{Feature, FeatureSite, Features};
