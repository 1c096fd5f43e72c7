//! The equations of one batch of sites, as [`lanes`](super::lanes) puts them to z3.

use super::graph::{Definition, DominanceQuery, Edge, Graph, Node};

/// A set of a batch's sites.
pub(super) type Mask = u32;

/// z3 computes on a machine word up to this width, and allocates above it.
pub(super) const LANES: u32 = 31;
pub(super) const ALL: Mask = (1 << LANES) - 1;

/// The equations of one batch. Its nodes are numbered from 1 in their order; 0 stands for every node
/// that has all bits set.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct System {
    /// Sorted by their destination.
    pub(super) flows: Vec<Equation>,
    /// For each node, the sites that are used there.
    pub(super) used: Vec<Mask>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Equation {
    pub(super) from: u32,
    pub(super) to: u32,
    /// The sites that the edge does not define.
    pub(super) keeps: Mask,
}

impl System {
    pub(super) fn new(
        graph: &Graph,
        batch: &[&[DominanceQuery]],
        nodes: &[Node],
        numbers: &[u32],
    ) -> System {
        let sites: Vec<Definition> = batch.iter().map(|questions| questions[0].site).collect();
        let keeps = |edge: &Edge| {
            let first = sites.partition_point(|site| site.node < edge.from);
            // A node has two sites at most.
            let near = sites.iter().enumerate().skip(first).take(2);
            near.fold(ALL, |keeps, (lane, &site)| keeps & !(Mask::from(edge.defines(site)) << lane))
        };
        let mut flows: Vec<_> = (nodes.iter().flat_map(|&node| &graph.edges[graph.entering(node)]))
            .map(|edge| Equation {
                from: numbers[edge.from],
                to: numbers[edge.to],
                keeps: keeps(edge),
            })
            .collect();
        flows.dedup();
        let mut used = vec![0; nodes.len() + 1];
        for (lane, questions) in batch.iter().enumerate() {
            for question in *questions {
                used[numbers[question.place.node] as usize] |= 1 << lane;
            }
        }
        System { flows, used }
    }

    /// The same question in the nodes that several edges enter. Each other node has the bits of the
    /// join above it, less those that the edges between them define.
    pub(super) fn joins_only(&self) -> System {
        let mut above: Vec<(u32, Mask)> = vec![(0, ALL); self.used.len()];
        let mut used = vec![0];
        for entering in self.flows.chunk_by(|a, b| a.to == b.to) {
            above[entering[0].to as usize] = match *entering {
                // The search that numbered the node came by this edge, so its source is done.
                [Equation { from, keeps, .. }] => {
                    (above[from as usize].0, above[from as usize].1 & keeps)
                }
                _ => {
                    used.push(0);
                    (used.len() as u32 - 1, ALL)
                }
            };
        }
        for (&(join, keeps), sites) in above.iter().zip(&self.used) {
            used[join as usize] |= sites & keeps;
        }
        let into_joins = self.flows.chunk_by(|a, b| a.to == b.to).filter(|it| it.len() > 1);
        let shortened = into_joins.flatten().map(|flow| {
            let ((from, keeps), (to, _)) = (above[flow.from as usize], above[flow.to as usize]);
            Equation { from, to, keeps: keeps & flow.keeps }
        });
        let mut flows: Vec<_> = shortened.collect();
        flows.dedup_by(|next, kept| {
            let parallel = (next.from, next.to) == (kept.from, kept.to);
            kept.keeps |= if parallel { next.keeps } else { 0 };
            parallel
        });
        System { flows, used }
    }
}
