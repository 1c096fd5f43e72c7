//! Changes to functions and modules that many passes need.
//!
//! A phi has one entry for each incoming edge. The helpers that change edges keep that true.

mod arenas;
mod blocks;
mod builder;
mod declare;
mod symbols;
mod terminators;
mod values;

pub use arenas::compact;
pub use blocks::{
    add_phi_entries, prune_phis, remove_phi_entries, remove_unreachable_blocks,
    remove_unreachable_with, replace_terminator, split_block, split_edge,
};
pub use builder::Builder;
pub use declare::{declare_builtin, declare_personality};
pub use symbols::{remove_symbols, remove_unused_symbols};
pub use terminators::{call_to_invoke, invoke_to_call, merge_blocks, retarget, unwind_to_caller};
pub use values::{remove_insts, replace_all_uses, replace_uses, use_counts};
