//! The processor and its memory, and the monitor that watches them run.

mod audit;
mod blocks;
mod engine;
mod ffi;
mod memory;
mod monitor;

pub(crate) use engine::{Engine, EngineStop};
pub(crate) use memory::{CANARY, Memory, little_endian};
pub(crate) use monitor::{Callee, END_OF_CHAIN, Monitor};
