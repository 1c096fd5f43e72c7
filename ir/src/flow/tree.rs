//! The dominator tree of a plain graph, computed by petgraph and numbered for constant-time queries.

use std::ops::Range;

use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};

/// A node of a [`Graph`].
pub(super) type Node = u32;

/// The node that every path starts from.
pub(super) const ROOT: Node = 0;

/// The most edges that enter one node of the graph that petgraph sees.
const MAX_FAN_IN: usize = 16;

/// A graph under construction. It starts with [`ROOT`] alone.
pub(super) struct Graph {
    nodes: u32,
    edges: Vec<(Node, Node)>,
}

impl Graph {
    pub(super) fn with_capacity(edges: usize) -> Graph {
        Graph { nodes: ROOT + 1, edges: Vec::with_capacity(edges) }
    }

    pub(super) fn add_node(&mut self) -> Node {
        self.nodes += 1;
        self.nodes - 1
    }

    pub(super) fn add_edge(&mut self, from: Node, to: Node) {
        self.edges.push((from, to));
    }

    /// A new node that only `from` leads to.
    pub(super) fn add_after(&mut self, from: Node) -> Node {
        let node = self.add_node();
        self.add_edge(from, node);
        node
    }

    /// petgraph climbs the tree once for each edge into a node, which is quadratic when a long chain
    /// of invokes shares a pad. Joining neighbouring edges in stages keeps the climbs short, and
    /// changes no dominance among the original nodes.
    fn stage_wide_joins(&mut self) {
        let room = Vec::with_capacity(self.edges.len());
        let mut edges = std::mem::replace(&mut self.edges, room);
        edges.sort_unstable_by_key(|&(from, to)| (to, from));
        for join in edges.chunk_by(|a, b| a.1 == b.1) {
            if join.len() <= MAX_FAN_IN {
                self.edges.extend_from_slice(join);
                continue;
            }
            let mut sources: Vec<Node> = join.iter().map(|edge| edge.0).collect();
            while sources.len() > 1 {
                sources = sources.chunks(MAX_FAN_IN).map(|group| self.join(group)).collect();
            }
            self.add_edge(sources[0], join[0].1);
        }
    }

    fn join(&mut self, sources: &[Node]) -> Node {
        let node = self.add_node();
        self.edges.extend(sources.iter().map(|&from| (from, node)));
        node
    }

    pub(super) fn into_tree(mut self) -> Tree {
        self.stage_wide_joins();
        let mut graph = DiGraph::<(), ()>::with_capacity(self.nodes as usize, self.edges.len());
        let nodes: Vec<NodeIndex> = (0..self.nodes).map(|_| graph.add_node(())).collect();
        graph.extend_with_edges(&self.edges);
        let dominators = simple_fast(&graph, ROOT.into());
        let parent = |&node| Some(dominators.immediate_dominator(node)?.index() as Node);
        Tree::new(nodes.iter().map(parent).collect())
    }
}

/// A tree in which a node's descendants have the numbers in its span.
#[derive(Clone, Debug)]
pub(super) struct Tree {
    parents: Vec<Option<Node>>,
    spans: Vec<Range<u32>>,
}

impl Tree {
    fn new(parents: Vec<Option<Node>>) -> Tree {
        let mut first_child = vec![None; parents.len()];
        let mut next_sibling = vec![None; parents.len()];
        for (node, parent) in parents.iter().enumerate() {
            if let Some(parent) = parent {
                next_sibling[node] = first_child[*parent as usize].replace(node);
            }
        }
        let mut spans = vec![0..0; parents.len()];
        let (mut stack, mut number) = (vec![ROOT as usize], 1);
        while let Some(&node) = stack.last() {
            if let Some(child) = first_child[node] {
                first_child[node] = next_sibling[child];
                spans[child].start = number;
                number += 1;
                stack.push(child);
            } else {
                spans[node].end = number;
                stack.pop();
            }
        }
        Tree { parents, spans }
    }

    /// The strict dominators of `node`, nearest first.
    pub(super) fn ancestors(&self, node: Node) -> impl Iterator<Item = Node> + '_ {
        std::iter::successors(Some(node), |&node| self.parents[node as usize]).skip(1)
    }

    /// Whether the root leads to `b`, and only through `a`.
    pub(super) fn dominates(&self, a: Node, b: Node) -> bool {
        let b = &self.spans[b as usize];
        !b.is_empty() && self.spans[a as usize].contains(&b.start)
    }
}
