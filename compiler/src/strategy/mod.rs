//! The two ways to place a function's handlers, and the record of where they went.

mod in_frame;
mod outlined;

use std::hash::{Hash, Hasher};

use ehfuzz_ir::{BlockId, Builtin, FuncId, Function, Module, Operand};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use in_frame::pull_back_filters;
pub(crate) use outlined::{largest_direct_align, outline};

use crate::Strategy;

/// A handler that is a function of its own.
pub(crate) struct OutlinedHandler {
    pub(crate) function: FuncId,
    /// The block of its caller that each of its results stands for.
    pub(crate) continuations: Vec<BlockId>,
}

/// Where the handlers are. One that is not named here is a region of its function.
#[derive(Default)]
pub(crate) struct Placement {
    /// By the function and the block of the stub that calls each.
    handlers: FxHashMap<(FuncId, BlockId), OutlinedHandler>,
    with_capture_block: FxHashSet<FuncId>,
    /// The filters that become regions of each function.
    filters: FxHashMap<FuncId, Vec<FuncId>>,
    absorbed: FxHashSet<FuncId>,
}

impl Placement {
    pub(crate) fn outlined(&self, function: FuncId, stub: BlockId) -> Option<&OutlinedHandler> {
        self.handlers.get(&(function, stub))
    }

    pub(crate) fn has_capture_block(&self, function: FuncId) -> bool {
        self.with_capture_block.contains(&function)
    }

    pub(crate) fn filters_in(&self, function: FuncId) -> &[FuncId] {
        self.filters.get(&function).map_or(&[], Vec::as_slice)
    }

    /// Whether a function's code is emitted only as a part of another's.
    pub(crate) fn is_absorbed(&self, function: FuncId) -> bool {
        self.absorbed.contains(&function)
    }
}

impl Strategy {
    pub(crate) fn outlines(self, function: &Function) -> bool {
        match self {
            Strategy::Outlined => true,
            Strategy::InFrame => false,
            Strategy::Mixed(seed) => {
                let mut hasher = rustc_hash::FxHasher::default();
                (seed, function.name()).hash(&mut hasher);
                hasher.finish().count_ones().is_multiple_of(2)
            }
        }
    }
}

/// The operands of a function's `llvm.localescape`.
pub(crate) fn escaped_locals<'a>(module: &Module, function: &'a Function) -> &'a [Operand] {
    let mut calls =
        function[function.entry()].insts.iter().filter_map(|&value| function[value].op.call());
    calls
        .find(|call| module.builtin_of(call) == Some(Builtin::LocalEscape))
        .map_or(&[], |call| &call.args)
}
