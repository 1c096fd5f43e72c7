//! A function's raw edges, which definitions each edge passes, and the questions that its uses ask.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use ehfuzz_ir::{BlockId, EdgeKind, Function, Op, ValueId};

/// A reachable block, numbered in reverse postorder. The entry is 0.
pub(super) type Node = usize;

/// The number of a block that no path reaches. It is above every [`Node`].
pub(super) const UNREACHED: Node = Node::MAX;

/// Where values are assigned. All values of one site are available on the same edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Definition {
    pub(super) node: Node,
    /// Whether this is the result of the node's invoke, and not its other instructions.
    pub(super) on_return: bool,
}

impl Definition {
    /// The site of a value that no path defines.
    pub(super) const NOWHERE: Definition = Definition { node: UNREACHED, on_return: false };
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub(super) from: Node,
    pub(super) to: Node,
    pub(super) kind: EdgeKind,
}

impl Edge {
    /// Whether taking this edge assigns the values of `site`.
    pub(super) fn defines(&self, site: Definition) -> bool {
        self.from == site.node
            && match self.kind {
                EdgeKind::Normal | EdgeKind::Handler => true,
                EdgeKind::Unwind => !site.on_return,
                EdgeKind::BlockUnwind => false,
            }
    }
}

/// A point that a path may lead to.
#[derive(Clone, Copy, Debug)]
pub(super) struct UsePoint {
    /// The path arrives at the top of this node.
    pub(super) node: Node,
    /// For a phi, the edge that it then takes.
    pub(super) then: Option<Edge>,
}

/// Can a path reach `place` without passing `site`?
#[derive(Clone, Copy, Debug)]
pub(super) struct DominanceQuery {
    pub(super) site: Definition,
    pub(super) place: UsePoint,
    pub(super) value: ValueId,
    pub(super) user: ValueId,
    pub(super) block: BlockId,
}

pub(super) struct Graph {
    /// The block of each node.
    pub(super) blocks: Vec<BlockId>,
    nodes: SecondaryMap<BlockId, Node>,
    /// The edges between nodes, by their destination and then their source.
    pub(super) edges: Vec<Edge>,
    /// Where the edges into each node start; one more element closes the last.
    starts: Vec<usize>,
    /// Every edge as (destination, source), sorted, those of unreachable blocks included.
    all_edges: Vec<(BlockId, BlockId)>,
}

impl Graph {
    pub(super) fn new(function: &Function) -> Graph {
        let mut out = Vec::with_capacity(2 * function.layout.len());
        let mut spans = SecondaryMap::with_capacity(function.blocks.len());
        let mut all_edges = Vec::with_capacity(out.capacity());
        for &block in &function.layout {
            let start = out.len();
            out.extend(function.out_edges(block));
            all_edges.extend(out[start..].iter().map(|&(to, _)| (to, block)));
            spans[block] = Some(start..out.len());
        }
        all_edges.sort_unstable();

        let blocks = reverse_postorder(function.entry(), &out, spans.clone());
        let mut nodes = SecondaryMap::with_default(UNREACHED);
        nodes.resize(function.blocks.len());
        for (node, &block) in blocks.iter().enumerate() {
            nodes[block] = node;
        }
        let mut edges = Vec::with_capacity(out.len());
        for (from, &block) in blocks.iter().enumerate() {
            let leaving = out[spans[block].clone().unwrap_or_default()].iter();
            let leaving = leaving.map(|&(to, kind)| Edge { from, to: nodes[to], kind });
            edges.extend(leaving.filter(|edge| edge.to != UNREACHED));
        }
        edges.sort_by_key(|edge| edge.to);
        let starts =
            (0..=blocks.len()).map(|node| edges.partition_point(|edge| edge.to < node)).collect();
        Graph { blocks, nodes, edges, starts, all_edges }
    }

    /// The indices of the edges into `node`.
    pub(super) fn entering(&self, node: Node) -> Range<usize> {
        self.starts[node]..self.starts[node + 1]
    }

    /// The edges from one block to another that a path can take.
    pub(super) fn between(&self, from: BlockId, to: BlockId) -> &[Edge] {
        let (from, to) = (self.nodes[from], self.nodes[to]);
        if to == UNREACHED {
            return &[];
        }
        equal_range(&self.edges[self.entering(to)], from, |edge| edge.from)
    }

    /// The source of each edge into `block`, sorted.
    pub(super) fn sources(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        equal_range(&self.all_edges, block, |edge| edge.0).iter().map(|edge| edge.1)
    }

    /// One question for each reachable use that does not follow its definition in one block.
    pub(super) fn questions(&self, function: &Function) -> Vec<DominanceQuery> {
        let definitions = self.definitions(function);
        let mut questions = Vec::with_capacity(function.values.len());
        for (node, &block) in self.blocks.iter().enumerate() {
            for (position, &user) in function[block].insts.iter().enumerate() {
                let mut ask = |value: ValueId, place: UsePoint| {
                    let Some((site, at)) = definitions[value] else { return };
                    let follows = place.then.is_none() && site.node == node && at < position;
                    if !follows || site.on_return {
                        questions.push(DominanceQuery { site, place, value, user, block });
                    }
                };
                let Op::Phi(entries) = &function[user].op else {
                    function[user]
                        .op
                        .for_each_use(|value| ask(value, UsePoint { node, then: None }));
                    continue;
                };
                for (operand, from) in entries {
                    let Some(value) = operand.as_value() else { continue };
                    // Many cases of a switch may lead here, each with an entry of its own.
                    let edges = self.between(*from, block);
                    for same in edges.chunk_by(|a, b| a.kind == b.kind) {
                        ask(value, UsePoint { node: same[0].from, then: Some(same[0]) });
                    }
                }
            }
        }
        questions
    }

    /// The site and position of each value; none for a parameter, which every path has.
    fn definitions(
        &self,
        function: &Function,
    ) -> SecondaryMap<ValueId, Option<(Definition, usize)>> {
        let mut definitions = SecondaryMap::with_default(Some((Definition::NOWHERE, 0)));
        definitions.resize(function.values.len());
        for &param in &function.params {
            definitions[param] = None;
        }
        for (node, &block) in self.blocks.iter().enumerate() {
            for (position, &value) in function[block].insts.iter().enumerate() {
                let on_return = matches!(function[value].op, Op::Invoke { .. });
                definitions[value] = Some((Definition { node, on_return }, position));
            }
        }
        definitions
    }
}

/// The elements of a sorted slice whose key is `wanted`.
pub(super) fn equal_range<T, K: Ord>(sorted: &[T], wanted: K, key: impl Fn(&T) -> K) -> &[T] {
    let rest = &sorted[sorted.partition_point(|item| key(item) < wanted)..];
    &rest[..rest.partition_point(|item| key(item) == wanted)]
}

/// `unvisited` has the span of `out` that leaves each block of the layout.
fn reverse_postorder(
    entry: BlockId,
    out: &[(BlockId, EdgeKind)],
    mut unvisited: SecondaryMap<BlockId, Option<Range<usize>>>,
) -> Vec<BlockId> {
    let mut order = Vec::with_capacity(out.len() + 1);
    let mut stack = vec![(entry, unvisited[entry].take().unwrap_or_default())];
    while let Some((block, rest)) = stack.last_mut() {
        let Some(edge) = rest.next() else {
            order.push(*block);
            stack.pop();
            continue;
        };
        let to = out[edge].0;
        stack.extend(unvisited[to].take().map(|span| (to, span)));
    }
    order.reverse();
    order
}
