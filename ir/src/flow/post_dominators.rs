//! Post-dominance: dominance on the reversed graph, over out-edges, so unwind edges count.

use cranelift_entity::SecondaryMap;

use super::Cfg;
use super::tree::{Graph, Node, ROOT, Tree};
use crate::{BlockId, Function, Op};

/// The post-dominators of one function. A path ends at a terminator that has no successor or that
/// unwinds to the caller, even in a block that also `unwinds to` another.
#[derive(Clone, Debug)]
pub struct PostDominators {
    nodes: SecondaryMap<BlockId, Option<Node>>,
    /// The block of each node.
    blocks: Vec<Option<BlockId>>,
    tree: Tree,
}

impl PostDominators {
    /// The post-dominators of `function`, whose graph is `cfg`.
    pub fn new(function: &Function, cfg: &Cfg) -> PostDominators {
        let mut graph = Graph::with_capacity(2 * function.layout.len());
        let mut nodes = SecondaryMap::new();
        let mut blocks = vec![None];
        for &block in cfg.reverse_postorder().iter().rev() {
            nodes[block] = Some(graph.add_node());
            blocks.push(Some(block));
        }
        for (node, block) in (0..).zip(&blocks) {
            let Some(block) = *block else { continue };
            let to_caller = function.terminator(block).is_some_and(|last| {
                matches!(function[last].op, Op::CatchSwitch { unwind: None, .. })
            });
            if to_caller || cfg.successors(block).next().is_none() {
                graph.add_edge(ROOT, node);
            }
            for to in cfg.out_edges(block).iter().filter_map(|edge| nodes[edge.0]) {
                graph.add_edge(to, node);
            }
        }
        PostDominators { nodes, blocks, tree: graph.into_tree() }
    }

    /// Whether some path leaves the function from `b`, and each one enters `a` or starts there.
    pub fn post_dominates(&self, a: BlockId, b: BlockId) -> bool {
        self.nodes[a].zip(self.nodes[b]).is_some_and(|(a, b)| self.tree.dominates(a, b))
    }

    /// The nearest other block that post-dominates `block`.
    pub fn ipdom(&self, block: BlockId) -> Option<BlockId> {
        self.tree.ancestors(self.nodes[block]?).find_map(|node| *self.blocks.get(node as usize)?)
    }
}
