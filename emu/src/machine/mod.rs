//! The processor and its memory, and the monitor that watches them run.

mod audit;
mod blocks;
mod engine;
mod ffi;
mod hazards;
mod memory;
mod monitor;
mod registers;

pub(crate) use blocks::{decode, disassemble};
pub(crate) use engine::{Engine, Stop};
pub(crate) use memory::{CANARY, Memory, little_endian};
pub(crate) use monitor::{Callee, END_OF_CHAIN, Monitor};
pub(crate) use registers::{Gpr, Group, Registers};
