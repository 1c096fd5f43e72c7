//! Clones a function's blocks into funclets.
//!
//! The trys of a pad's row become a chain of catchswitches, which ends in a cleanup. Pads with the same
//! trys share a chain, so a stack slot records the *site* where the exception arrived, and each funclet
//! starts with a switch on it. From the site, a catch runs the pad's code with its own selector: the
//! cleanups on the way, then the catch itself. The cleanup at the end runs that code with no selector.
//! In a catch it stops at `__cxa_end_catch`, which is a new site for the chain outside.

mod blocks;
mod chains;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use ehfuzz_ir::{BlockId, Function, Type, ValueId, edit};
use rustc_hash::FxHashMap;

use super::handlers::{Finder, Handler, HandlerList};
use super::selector::Dispatch;
use crate::lower::{LowerError, MAX_CLONED, Refusal};
use crate::passes::context::Context;
use crate::passes::surgery;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FuncletId(u32);
entity_impl!(FuncletId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct LinkId(u32);
entity_impl!(LinkId);

struct Funclet {
    block: BlockId,
    pad: ValueId,
    /// The catch that it is nested in.
    parent: Option<FuncletId>,
    /// Where an exception that leaves it goes; none for the caller.
    exit: Option<LinkId>,
    kind: NewPadKind,
    /// Each site that it can be entered from, with its copy of the site's code.
    sites: Vec<(BlockId, BlockId)>,
}

#[derive(Clone, Copy)]
enum NewPadKind {
    /// `object` is the slot that gets the object's address; a catch-all has none.
    Catch { handler: Handler, object: Option<ValueId> },
    /// `done` holds the `cleanupret`.
    Cleanup { done: BlockId },
}

/// A link of a chain: a catchswitch with its catches, or the cleanup alone.
struct Link {
    block: BlockId,
    funclets: Vec<FuncletId>,
    next: Option<LinkId>,
}

/// How a copy of a block is reached.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Mode {
    /// As ordinary code, in a catch or in the function's own body.
    Running(Option<FuncletId>),
    /// By an exception that has not been caught yet.
    Flying(FuncletId),
}

impl Mode {
    fn funclet(self) -> Option<FuncletId> {
        match self {
            Mode::Running(catch) => catch,
            Mode::Flying(funclet) => Some(funclet),
        }
    }
}

/// Replaces the blocks of `function`. No value may leave its block, but for a static alloca, and for an
/// invoke's result on its way to the block where it returns.
pub(super) fn funclets(
    function: &mut Function,
    dispatch: &Dispatch,
    context: &Context,
) -> Result<(), LowerError> {
    let (entry, uses) = (function.entry(), edit::use_counts(function));
    let site_slot = surgery::new_slot(function, Type::I32);
    let mut frame: Vec<_> = surgery::static_allocas(function).collect();
    frame.push(site_slot);
    let Function { blocks, values, layout, .. } = function;
    blocks[entry].insts.retain(|&value| !surgery::has_fixed_size(&values[value].op));
    layout.clear();
    let (funclets, links, chains, entered, copies, renamed, work) = Default::default();
    let finder = Finder::new(dispatch);
    let mut emitter = Emitter {
        function,
        dispatch,
        context,
        finder,
        uses,
        site_slot,
        frame,
        funclets,
        links,
        chains,
        entered,
        copies,
        renamed,
        work,
    };
    emitter.copy_of(entry, Mode::Running(None));
    let limit = emitter.function.values.len() + MAX_CLONED;
    while let Some((block, mode, copy)) = emitter.work.pop() {
        emitter.fill(block, mode, copy)?;
        if emitter.function.values.len() > limit {
            return Err(Refusal::TooLarge.at(emitter.function, block));
        }
    }
    emitter.finish();
    Ok(())
}

struct Emitter<'a> {
    function: &'a mut Function,
    dispatch: &'a Dispatch,
    context: &'a Context,
    finder: Finder<'a>,
    uses: SecondaryMap<ValueId, u32>,
    site_slot: ValueId,
    frame: Vec<ValueId>,
    funclets: PrimaryMap<FuncletId, Funclet>,
    links: PrimaryMap<LinkId, Link>,
    /// The first link for a row in a catch.
    chains: FxHashMap<(Option<FuncletId>, HandlerList), LinkId>,
    /// The first link for a landingpad in a catch.
    entered: FxHashMap<(BlockId, Option<FuncletId>), LinkId>,
    copies: FxHashMap<(BlockId, Mode), BlockId>,
    renamed: FxHashMap<(ValueId, Mode), ValueId>,
    /// The copies that are still empty.
    work: Vec<(BlockId, Mode, BlockId)>,
}
