//! Dominance, where an unwind edge leaves before the value is assigned.
//!
//! A block becomes up to three nodes of a plain graph: its head, where the edge of `unwinds to`
//! leaves; its body, which defines its values; and the normal return of its invoke, which defines the
//! invoke's result. Ordinary dominance on that graph gives every rule. When the entry block unwinds,
//! no body dominates its destination, which is thus a second root.

use cranelift_entity::SecondaryMap;

use super::tree::{Graph, Node, ROOT, Tree};
use super::{Cfg, Place, Places};
use crate::{BlockId, EdgeKind, Function, Op, Type, ValueId};

#[derive(Clone, Copy, Debug)]
struct Nodes {
    head: Node,
    body: Node,
    returned: Node,
    invoke: Option<ValueId>,
}

impl Nodes {
    fn source_of(self, kind: EdgeKind) -> Node {
        match kind {
            EdgeKind::BlockUnwind => self.head,
            EdgeKind::Unwind | EdgeKind::Handler => self.body,
            EdgeKind::Normal => self.returned,
        }
    }
}

/// The dominators of one function. As in LLVM, everything dominates an unreachable block.
#[derive(Clone, Debug)]
pub struct Dominators {
    nodes: SecondaryMap<BlockId, Option<Nodes>>,
    /// The block of each body node.
    bodies: Vec<Option<BlockId>>,
    tree: Tree,
    places: Places,
    params: Vec<ValueId>,
}

impl Dominators {
    /// The dominators of `function`, whose graph is `cfg`.
    pub fn new(function: &Function, cfg: &Cfg) -> Dominators {
        let mut graph = Graph::with_capacity(2 * function.layout.len());
        let mut nodes = SecondaryMap::with_capacity(function.blocks.len());
        let mut bodies = Vec::with_capacity(2 * function.layout.len());
        for &block in cfg.reverse_postorder() {
            let head = if bodies.is_empty() { ROOT } else { graph.add_node() };
            let body = function[block].unwinds_to.map_or(head, |_| graph.add_after(head));
            let invoke = function.terminator(block).filter(|&last| {
                matches!(function[last].op, Op::Invoke { .. }) && function[last].ty != Type::Void
            });
            let returned = invoke.map_or(body, |_| graph.add_after(body));
            nodes[block] = Some(Nodes { head, body, returned, invoke });
            bodies.resize(body as usize, None);
            bodies.push(Some(block));
        }
        for &block in cfg.reverse_postorder() {
            for &(to, kind) in cfg.out_edges(block) {
                if let (Some(from), Some(to)) = (nodes[block], nodes[to]) {
                    graph.add_edge(from.source_of(kind), to.head);
                }
            }
        }
        let (places, params) = (Places::new(function), function.params.clone());
        Dominators { nodes, bodies, tree: graph.into_tree(), places, params }
    }

    /// Where the instructions stood when this was computed.
    pub fn places(&self) -> &Places {
        &self.places
    }

    /// Whether `a` is `b`, or has run up to its terminator whenever `b` starts.
    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        match (self.nodes[a], self.nodes[b]) {
            (_, None) => true,
            (None, _) => false,
            (Some(above), Some(below)) => a == b || self.tree.dominates(above.body, below.head),
        }
    }

    /// The nearest other block that dominates `block`; none for a root or an unreachable block.
    pub fn idom(&self, block: BlockId) -> Option<BlockId> {
        let mut above = self.tree.ancestors(self.nodes[block]?.head);
        above.find_map(|node| *self.bodies.get(node as usize)?)
    }

    /// The reachable blocks that no other dominates: the entry, and more if the entry unwinds.
    pub fn roots(&self) -> impl Iterator<Item = BlockId> + '_ {
        self.bodies.iter().flatten().copied().filter(|&block| self.idom(block).is_none())
    }

    /// Whether `value` is assigned whenever the instruction at `place` starts. A phi's operands are
    /// judged by [`Dominators::is_available_on_edge`].
    pub fn is_available_at(&self, value: ValueId, place: Place) -> bool {
        let Some(user) = self.nodes[place.block] else { return true };
        match self.places.get(value) {
            Some(definition) if definition.block == place.block => definition.index < place.index,
            _ => self.is_assigned_by(value, user.head),
        }
    }

    /// Whether `value` is assigned whenever control leaves `from` by an edge of this kind.
    pub fn is_available_on_edge(&self, value: ValueId, from: BlockId, kind: EdgeKind) -> bool {
        self.nodes[from].is_none_or(|from| self.is_assigned_by(value, from.source_of(kind)))
    }

    fn is_assigned_by(&self, value: ValueId, node: Node) -> bool {
        let Some(block) = self.places.block(value) else {
            // Parameters are normally the first values, which saves the search.
            return self.params.get(value.as_u32() as usize) == Some(&value)
                || self.params.contains(&value);
        };
        self.nodes[block].is_some_and(|home| {
            let definition = if home.invoke == Some(value) { home.returned } else { home.body };
            self.tree.dominates(definition, node)
        })
    }
}
