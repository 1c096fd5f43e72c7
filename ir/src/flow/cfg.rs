//! The edges of a function, both ways, and where each instruction stands.
//!
//! Successors exclude the edge of `unwinds to`; out-edges and predecessors include it. An edge to a
//! block outside the layout is left out, so that broken functions can be analysed too.

use std::collections::VecDeque;
use std::ops::Range;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use crate::{BlockId, EdgeKind, Function, ValueId};

/// The block at the other end of an edge, and how control takes the edge.
pub type Edge = (BlockId, EdgeKind);

#[derive(Clone, Debug, Default)]
struct BlockEdges {
    exists: bool,
    outs: Range<usize>,
    ins: Range<usize>,
    rank: Option<u32>,
}

/// The control-flow graph of one function.
#[derive(Clone, Debug)]
pub struct Cfg {
    nodes: SecondaryMap<BlockId, BlockEdges>,
    outs: Vec<Edge>,
    ins: Vec<Edge>,
    order: Vec<BlockId>,
}

impl Cfg {
    /// The graph of `function`; empty for a declaration.
    pub fn new(function: &Function) -> Cfg {
        let mut nodes: SecondaryMap<BlockId, BlockEdges> = SecondaryMap::new();
        nodes.resize(function.blocks.len());
        function.layout.iter().for_each(|&block| nodes[block].exists = true);
        let mut outs = Vec::with_capacity(2 * function.layout.len());
        for &block in &function.layout {
            let start = outs.len();
            outs.extend(function.out_edges(block).into_iter().filter(|edge| nodes[edge.0].exists));
            nodes[block].outs = start..outs.len();
        }
        let order = Vec::with_capacity(function.layout.len());
        let mut cfg = Cfg { nodes, ins: outs.clone(), outs, order };
        cfg.invert(&function.layout);
        if let Some(&entry) = function.layout.first() {
            cfg.number_from(entry);
        }
        cfg
    }

    /// Sorts the edges by destination, by counting.
    fn invert(&mut self, layout: &[BlockId]) {
        self.outs.iter().for_each(|&(to, _)| self.nodes[to].ins.end += 1);
        let mut start = 0;
        for node in self.nodes.values_mut() {
            let count = node.ins.end;
            node.ins = start..start;
            start += count;
        }
        for &from in layout {
            for &(to, kind) in &self.outs[self.nodes[from].outs.clone()] {
                self.ins[self.nodes[to].ins.end] = (from, kind);
                self.nodes[to].ins.end += 1;
            }
        }
    }

    fn number_from(&mut self, entry: BlockId) {
        self.nodes[entry].rank = Some(0);
        let mut stack = Vec::with_capacity(self.order.capacity());
        stack.push((entry, self.nodes[entry].outs.clone()));
        while let Some((block, pending)) = stack.last_mut() {
            // Taking the last edge first puts the first edge's block first in the final order.
            let Some(edge) = pending.next_back() else {
                self.order.push(*block);
                stack.pop();
                continue;
            };
            let to = self.outs[edge].0;
            if self.nodes[to].rank.replace(0).is_none() {
                stack.push((to, self.nodes[to].outs.clone()));
            }
        }
        self.order.reverse();
        (0..).zip(&self.order).for_each(|(rank, &block)| self.nodes[block].rank = Some(rank));
    }

    /// Whether `block` is in the layout.
    pub fn contains(&self, block: BlockId) -> bool {
        self.nodes[block].exists
    }

    /// Every edge out of `block`, in the order of [`Function::out_edges`].
    #[inline]
    pub fn out_edges(&self, block: BlockId) -> &[Edge] {
        &self.outs[self.nodes[block].outs.clone()]
    }

    /// Every edge into `block`, in layout order. Those from unreachable blocks count.
    #[inline]
    pub fn in_edges(&self, block: BlockId) -> &[Edge] {
        &self.ins[self.nodes[block].ins.clone()]
    }

    /// The source of each edge into `block`, so one block may come twice.
    pub fn preds(&self, block: BlockId) -> impl ExactSizeIterator<Item = BlockId> + Clone + '_ {
        self.in_edges(block).iter().map(|edge| edge.0)
    }

    /// The targets of the terminator of `block`, an invoke's unwind destination among them.
    pub fn successors(&self, block: BlockId) -> impl Iterator<Item = BlockId> + Clone + '_ {
        let edges = self.out_edges(block).iter();
        edges.filter(|edge| edge.1 != EdgeKind::BlockUnwind).map(|edge| edge.0)
    }

    /// The reachable blocks, each before those that it leads to, back edges apart.
    pub fn reverse_postorder(&self) -> &[BlockId] {
        &self.order
    }

    /// The index of `block` in [`Cfg::reverse_postorder`]; none if it is unreachable.
    #[inline]
    pub fn rank(&self, block: BlockId) -> Option<u32> {
        self.nodes[block].rank
    }

    /// Whether edges of any kind lead from the entry to `block`.
    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.rank(block).is_some()
    }

    /// A shortest path from `from` to `to`, both included, over the edges that `open` lets through.
    pub fn path(
        &self,
        from: BlockId,
        to: BlockId,
        mut open: impl FnMut(BlockId, Edge) -> bool,
    ) -> Option<Vec<BlockId>> {
        let mut before: SecondaryMap<BlockId, PackedOption<BlockId>> = SecondaryMap::new();
        let mut queue = VecDeque::from([from]);
        while let Some(block) = queue.pop_front() {
            if block == to {
                let back = std::iter::successors(Some(to), |&block| before[block].expand());
                let mut path: Vec<_> = back.collect();
                path.reverse();
                return Some(path);
            }
            for &edge in self.out_edges(block) {
                if edge.0 != from && before[edge.0].is_none() && open(block, edge) {
                    before[edge.0] = block.into();
                    queue.push_back(edge.0);
                }
            }
        }
        None
    }
}

/// Where an instruction stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// Its block.
    pub block: BlockId,
    /// Its position in the block.
    pub index: u32,
}

/// The place of every instruction that exists.
#[derive(Clone, Debug)]
pub struct Places(SecondaryMap<ValueId, Option<Place>>);

impl Places {
    /// The places in `function`.
    pub fn new(function: &Function) -> Places {
        let mut places = SecondaryMap::new();
        places.resize(function.values.len());
        for &block in &function.layout {
            for (index, &value) in (0..).zip(&function[block].insts) {
                places[value] = Some(Place { block, index });
            }
        }
        Places(places)
    }

    /// None for a parameter, and for an instruction that is in no block.
    #[inline]
    pub fn get(&self, value: ValueId) -> Option<Place> {
        self.0[value]
    }

    /// The block of [`Places::get`].
    #[inline]
    pub fn block(&self, value: ValueId) -> Option<BlockId> {
        Some(self.0[value]?.block)
    }
}
