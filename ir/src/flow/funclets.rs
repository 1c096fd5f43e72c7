//! Which funclet each block belongs to, how funclets nest, and where each unwinds.
//!
//! A pad starts a funclet, which spreads along edges until the next pad; `catchret` hands its target
//! back to the catchswitch's parent. A block that two funclets reach belongs to both, which is legal:
//! a back end gives each its own copy. Landingpads start no funclet.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Cfg;
use crate::{BlockId, EdgeKind, Function, Op, ValueId};

/// A catchpad, a cleanuppad or a catchswitch; none for the function's own body.
pub type Funclet = Option<ValueId>;

/// Where an exception goes when it leaves a funclet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnwindDest {
    /// Out of the function.
    Caller,
    /// To the pad of this block.
    Block(BlockId),
}

impl From<Option<BlockId>> for UnwindDest {
    fn from(block: Option<BlockId>) -> UnwindDest {
        block.map_or(UnwindDest::Caller, UnwindDest::Block)
    }
}

#[derive(Clone, Debug)]
struct FuncletPad {
    block: BlockId,
    parent: Funclet,
    is_catch: bool,
    unwind: Option<UnwindDest>,
}

/// The funclets of one function. Unreachable blocks and pads belong to none.
#[derive(Clone, Debug)]
pub struct Funclets {
    owners: SecondaryMap<BlockId, SmallVec<[Funclet; 2]>>,
    order: Vec<ValueId>,
    pads: FxHashMap<ValueId, FuncletPad>,
    members: FxHashMap<Funclet, Vec<BlockId>>,
}

impl Funclets {
    /// The funclets of `function`, whose graph is `cfg`.
    pub fn new(function: &Function, cfg: &Cfg) -> Funclets {
        let mut funclets = Funclets {
            owners: SecondaryMap::with_capacity(function.blocks.len()),
            order: Vec::new(),
            pads: FxHashMap::default(),
            members: FxHashMap::default(),
        };
        for &block in cfg.reverse_postorder() {
            if let Some(pad) = funclet_pad(function, block) {
                let op = &function[pad].op;
                let (parent, is_catch) = (op.pad_use(), matches!(op, Op::CatchPad { .. }));
                let unwind = match op {
                    Op::CatchSwitch { unwind, .. } => Some((*unwind).into()),
                    _ => None,
                };
                funclets.order.push(pad);
                funclets.pads.insert(pad, FuncletPad { block, parent, is_catch, unwind });
            }
        }
        funclets.colour(function, cfg);
        for &block in cfg.reverse_postorder() {
            for &owner in &funclets.owners[block] {
                funclets.members.entry(owner).or_default().push(block);
            }
            if let Some((from, dest)) = unwind_edge(function, block) {
                funclets.record_exit(function, from, dest);
            }
        }
        funclets
    }

    fn colour(&mut self, function: &Function, cfg: &Cfg) {
        let mut later_owners = FxHashSet::default();
        let mut work: Vec<_> = function.layout.iter().take(1).map(|&entry| (entry, None)).collect();
        while let Some((block, inherited)) = work.pop() {
            let owner = funclet_pad(function, block).or(inherited);
            let owners = &mut self.owners[block];
            if owners.first().is_some_and(|&it| it == owner || !later_owners.insert((block, owner)))
            {
                continue;
            }
            owners.push(owner);
            let returns_to = match function.terminator(block).map(|last| &function[last].op) {
                Some(Op::CatchRet { pad, .. }) => self.enclosing(*pad),
                _ => owner,
            };
            let next = |kind| if kind == EdgeKind::Normal { returns_to } else { owner };
            work.extend(cfg.out_edges(block).iter().map(|&(to, kind)| (to, next(kind))));
        }
    }

    /// Gives `dest` to each pad that an edge from inside `from` leaves, unless it has one.
    fn record_exit(&mut self, function: &Function, mut from: Funclet, dest: UnwindDest) {
        let stays_in = match dest {
            UnwindDest::Caller => None,
            UnwindDest::Block(to) => funclet_pad(function, to).and_then(|pad| self.parent(pad)),
        };
        // The bound ends the walk in a broken function whose pads nest in a circle.
        for _ in 0..self.order.len() {
            let left = from.filter(|_| from != stays_in);
            let Some(pad) = left.and_then(|pad| self.pads.get_mut(&pad)) else { break };
            pad.unwind.get_or_insert(dest);
            from = pad.parent;
        }
    }

    /// Every funclet that `block` belongs to.
    pub fn owners(&self, block: BlockId) -> &[Funclet] {
        &self.owners[block]
    }

    /// The funclet of `block`; none if it has several or is unreachable.
    pub fn sole_owner(&self, block: BlockId) -> Option<Funclet> {
        match *self.owners(block) {
            [owner] => Some(owner),
            _ => None,
        }
    }

    /// The blocks of `funclet` in reverse postorder, without those of funclets nested in it.
    pub fn blocks(&self, funclet: Funclet) -> &[BlockId] {
        self.members.get(&funclet).map_or(&[], Vec::as_slice)
    }

    /// Every reachable catchpad, cleanuppad and catchswitch, parents before their children.
    pub fn pads(&self) -> &[ValueId] {
        &self.order
    }

    /// The block that `pad` starts.
    pub fn block_of(&self, pad: ValueId) -> Option<BlockId> {
        Some(self.pads.get(&pad)?.block)
    }

    /// The pad that `pad` is `within`. For a catchpad, that is its catchswitch.
    pub fn parent(&self, pad: ValueId) -> Funclet {
        self.pads.get(&pad)?.parent
    }

    /// The funclet that a `catchret` from `catchpad` returns to: its catchswitch's parent.
    pub fn enclosing(&self, catchpad: ValueId) -> Funclet {
        self.parent(self.parent(catchpad)?)
    }

    /// Where exceptions that leave `pad` go; none for a cleanup that no edge leaves. A catchpad's go
    /// where those of its catchswitch do.
    pub fn unwind_dest(&self, pad: ValueId) -> Option<UnwindDest> {
        let own = self.pads.get(&pad)?;
        let switch = own.parent.filter(|_| own.is_catch).and_then(|switch| self.pads.get(&switch));
        switch.unwrap_or(own).unwind
    }
}

/// The pad of `block`, unless it is a landingpad.
fn funclet_pad(function: &Function, block: BlockId) -> Option<ValueId> {
    function.pad(block).filter(|&pad| !matches!(function[pad].op, Op::LandingPad { .. }))
}

/// The funclet that the terminator of `block` unwinds from, and where to.
fn unwind_edge(function: &Function, block: BlockId) -> Option<(Funclet, UnwindDest)> {
    match &function[function.terminator(block)?].op {
        Op::Invoke { call, unwind, .. } => Some((call.funclet, UnwindDest::Block(*unwind))),
        Op::CleanupRet { pad, unwind } => Some((Some(*pad), (*unwind).into())),
        // A catchswitch that never unwinds also says `to caller`, so that tells nothing of its parent.
        Op::CatchSwitch { parent, unwind: Some(to), .. } => Some((*parent, UnwindDest::Block(*to))),
        _ => None,
    }
}
