//! The `ehfuzz` command, used as its users use it.

mod campaigns;
mod commands;
#[path = "../common/mod.rs"]
mod common;
mod findings;
mod input;
mod long_runs;
