//! The tests of the crate, as one binary.

mod editing;
mod flow;
mod input;
mod real_modules;
mod support;
mod verdicts;
