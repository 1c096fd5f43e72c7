//! Divides a function into the regions that the runtime calls: the body and each handler.
//!
//! Control enters machine code only at the function's start, at a pad and at a catch's continuation.
//! A region is what plain branches reach from its entries. A GNU landingpad and an SEH catchpad run
//! in the function's own frame after the unwind, so they are entries of the body and not regions.

use cranelift_entity::{SecondaryMap, entity_impl};
use ehfuzz_ir::{BlockId, EdgeKind, Function, Op, Personality, ValueId};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// A region of one function, or of one machine function.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct RegionId(u32);
entity_impl!(RegionId, "r");

impl RegionId {
    /// The region that starts at the function's entry.
    pub(crate) const BODY: RegionId = RegionId(0);
}

/// Why the runtime, or a caller, enters a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Role {
    Function,
    Catch,
    Cleanup,
    Filter,
}

pub(crate) struct Region {
    pub(crate) role: Role,
    /// The pad that starts it; none for the body.
    pub(crate) pad: Option<ValueId>,
    /// The region that its pad is nested in.
    pub(crate) parent: RegionId,
    /// Its start, then the other blocks that no branch reaches: pads, catchswitches, continuations.
    pub(crate) entries: Vec<BlockId>,
    /// Its blocks, each after those that dominate it. Before preparation, regions may share blocks.
    pub(crate) blocks: Vec<BlockId>,
    /// Where an exception that leaves it goes.
    pub(crate) unwind: Option<BlockId>,
}

pub(crate) struct Regions {
    pub(crate) list: cranelift_entity::PrimaryMap<RegionId, Region>,
    of_pad: FxHashMap<ValueId, RegionId>,
}

impl Regions {
    /// The regions of a function that has no unreachable block.
    pub(crate) fn new(function: &Function, personality: Option<Personality>) -> Regions {
        let mut regions = Regions { list: Default::default(), of_pad: FxHashMap::default() };
        regions.add(Role::Function, None, function.entry());
        if let Some(personality) = personality {
            regions.find_handlers(function, personality);
            regions.find_entries(function);
        }
        regions.fill(function);
        regions
    }

    /// The region that runs the funclet of `pad`.
    pub(crate) fn of_funclet(&self, pad: Option<ValueId>) -> RegionId {
        pad.and_then(|pad| self.of_pad.get(&pad).copied()).unwrap_or(RegionId::BODY)
    }

    /// Every region but the body.
    pub(crate) fn handlers(&self) -> impl Iterator<Item = (RegionId, &Region)> {
        self.list.iter().skip(1)
    }

    fn add(&mut self, role: Role, pad: Option<ValueId>, start: BlockId) {
        let (parent, entries) = (RegionId::BODY, vec![start]);
        let id =
            self.list.push(Region { role, pad, parent, entries, blocks: vec![], unwind: None });
        self.of_pad.extend(pad.map(|pad| (pad, id)));
    }

    fn find_handlers(&mut self, function: &Function, personality: Personality) {
        for (block, pad) in pads(function) {
            match function[pad].op {
                Op::CleanupPad { .. } => self.add(Role::Cleanup, Some(pad), block),
                Op::CatchPad { .. } if !personality.is_seh() => {
                    self.add(Role::Catch, Some(pad), block)
                }
                _ => {}
            }
        }
    }

    fn find_entries(&mut self, function: &Function) {
        for &block in &function.layout {
            if let Some(pad) = function.pad(block) {
                let parent = self.of_funclet(parent_pad(function, pad));
                match self.of_pad.get(&pad) {
                    Some(&own) => self.list[own].parent = parent,
                    None => self.list[parent].entries.push(block),
                }
            }
            if let Op::CatchRet { pad, to } = *function.ending(block) {
                let parent = self.of_funclet(parent_pad(function, pad));
                self.list[parent].entries.push(to);
            }
        }
    }

    fn fill(&mut self, function: &Function) {
        let mut seen_by = SecondaryMap::<BlockId, Option<RegionId>>::new();
        seen_by.resize(function.blocks.len());
        for (id, region) in &mut self.list {
            for &entry in &region.entries {
                let first_visit = |block| seen_by[block].replace(id) != Some(id);
                append_reverse_postorder(function, entry, first_visit, &mut region.blocks);
            }
            region.unwind = region.pad.and_then(|pad| exit_of(function, pad, &region.blocks));
        }
    }
}

/// Every pad with its block.
pub(crate) fn pads(function: &Function) -> impl Iterator<Item = (BlockId, ValueId)> + '_ {
    function.layout.iter().filter_map(|&block| Some((block, function.pad(block)?)))
}

/// The catchpad or cleanuppad whose funclet holds `pad`.
pub(crate) fn parent_pad(function: &Function, pad: ValueId) -> Option<ValueId> {
    match function[pad].op {
        Op::CatchPad { switch, .. } => function[switch].op.pad_use(),
        ref other => other.pad_use(),
    }
}

/// The blocks that `block` reaches without the runtime's help.
pub(crate) fn branch_targets(
    function: &Function,
    block: BlockId,
) -> impl Iterator<Item = BlockId> + use<> {
    let last = function.ending(block);
    let returns = matches!(last, Op::CatchRet { .. });
    let edges = last.edges().into_iter();
    edges.filter(move |&(_, kind)| kind == EdgeKind::Normal && !returns).map(|(to, _)| to)
}

/// Where a terminator unwinds to; none for the caller.
pub(crate) fn unwind_target(op: &Op) -> Option<BlockId> {
    match *op {
        Op::Invoke { unwind, .. } => Some(unwind),
        Op::CatchSwitch { unwind, .. } | Op::CleanupRet { unwind, .. } => unwind,
        _ => None,
    }
}

/// Whether `value` is an alloca that the frame has a fixed place for. `block` is its block.
pub(crate) fn is_static_alloca(function: &Function, block: BlockId, value: ValueId) -> bool {
    block == function.entry()
        && matches!(&function[value].op, Op::Alloca { count, .. } if count.as_ref().is_none_or(|n| n.as_int().is_some()))
}

/// No pad nests in a cleanup that can be compiled, so any unwind edge in one leaves it.
fn exit_of(function: &Function, pad: ValueId, blocks: &[BlockId]) -> Option<BlockId> {
    if let Op::CatchPad { switch, .. } = function[pad].op {
        return unwind_target(&function[switch].op);
    }
    let own = blocks.iter().map(|&block| function.ending(block));
    own.filter(|op| op.pad_use() == Some(pad)).find_map(unwind_target)
}

fn append_reverse_postorder(
    function: &Function,
    entry: BlockId,
    mut first_visit: impl FnMut(BlockId) -> bool,
    order: &mut Vec<BlockId>,
) {
    let start = order.len();
    let mut stack: SmallVec<[_; 32]> = smallvec![(entry, false)];
    while let Some((block, finished)) = stack.pop() {
        if finished {
            order.push(block);
        } else if first_visit(block) {
            stack.push((block, true));
            stack.extend(branch_targets(function, block).map(|to| (to, false)));
        }
    }
    order[start..].reverse();
}
