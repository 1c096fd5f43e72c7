//! That phis match their edges, and that every use is dominated by its definition.

use cranelift_entity::SecondaryMap;

use super::{Checker, InstAt, Rule};
use crate::{BlockId, Cfg, Dominators, Edge, EdgeKind, Op, Operand, Place, ValueId};

/// The edges from one predecessor into the block being checked.
#[derive(Clone, Copy, Default)]
struct PhiEdges<'m> {
    edges: u32,
    /// The kind of the edge that leaves earliest, and so has the fewest values.
    earliest: Option<EdgeKind>,
    /// The entries of the phi being checked, and the value of the first.
    entries: u32,
    value: Option<&'m Operand>,
}

type Preds<'m> = SecondaryMap<BlockId, PhiEdges<'m>>;

impl<'m> Checker<'m> {
    pub(super) fn check_dominance(&self, cfg: &Cfg) {
        let dominators = Dominators::new(self.function, cfg);
        let mut preds = Preds::new();
        for &block in &self.function.layout {
            for (index, &user) in (0..).zip(&self.function[block].insts) {
                let site = (block, user);
                if let Op::Phi(entries) = self.op(user) {
                    count_edges(cfg.in_edges(block), &mut preds);
                    self.check_entries(site, entries, cfg, &mut preds);
                    self.check_incoming(site, entries, cfg, &dominators, &preds);
                    cfg.preds(block).for_each(|pred| preds[pred] = PhiEdges::default());
                    continue;
                }
                let mut reported = None;
                self.op(user).for_each_use(|value| {
                    if !dominators.is_available_at(value, Place { block, index })
                        && reported.replace(value) != Some(value)
                    {
                        let cause = format!(
                            "{} is used in {} but may not be assigned yet",
                            self.value(value),
                            self.block(block)
                        );
                        self.report(Rule::Dominance, site, cause);
                        self.show(value, || self.path_without(value, block, cfg, &dominators));
                    }
                });
            }
        }
    }

    fn check_entries(
        &self,
        site: InstAt,
        entries: &'m [(Operand, BlockId)],
        cfg: &Cfg,
        preds: &mut Preds<'m>,
    ) {
        let report = |pred, fault: &str| {
            let cause = format!("the phi {} {fault} {}", self.value(site.1), self.block(pred));
            self.report(Rule::PhiEntries, site, cause);
        };
        for (value, pred) in entries {
            if preds[*pred].edges == 0 {
                report(*pred, "has an entry, but no edge, from");
                continue;
            }
            let incoming = &mut preds[*pred];
            incoming.entries += 1;
            if *incoming.value.get_or_insert(value) != value {
                report(*pred, "has different values for");
            }
        }
        for pred in cfg.in_edges(site.0).chunk_by(|a, b| a.0 == b.0).map(|edges| edges[0].0) {
            match preds[pred] {
                PhiEdges { entries: 0, .. } => report(pred, "has no entry for its predecessor"),
                PhiEdges { entries, edges, .. } if entries != edges => {
                    report(pred, &format!("has {entries} entries for {edges} edges from"));
                }
                _ => {}
            }
        }
    }

    fn check_incoming(
        &self,
        site: InstAt,
        entries: &[(Operand, BlockId)],
        cfg: &Cfg,
        dominators: &Dominators,
        preds: &Preds<'m>,
    ) {
        for (operand, pred) in entries {
            let Some((value, kind)) = operand.as_value().zip(preds[*pred].earliest) else {
                continue;
            };
            if dominators.is_available_on_edge(value, *pred, kind) {
                continue;
            }
            let (name, from) = (self.value(value), self.block(*pred));
            let why = match kind {
                _ if dominators.places().block(value) != Some(*pred) => {
                    "it may not be assigned there"
                }
                EdgeKind::BlockUnwind => "that block may unwind before any of its instructions",
                _ => "an invoke has no result on its unwind edge",
            };
            let cause =
                format!("the phi {} takes {name} from {from}, but {why}", self.value(site.1));
            self.report(Rule::Dominance, site, cause);
            self.show(value, || {
                let mut path = self.path_without(value, *pred, cfg, dominators)?;
                path.push(site.0);
                Some(path)
            });
        }
    }

    /// A path from the entry to the start of `to` on which `value` is not assigned.
    fn path_without(
        &self,
        value: ValueId,
        to: BlockId,
        cfg: &Cfg,
        dominators: &Dominators,
    ) -> Option<Vec<BlockId>> {
        let home = dominators.places().block(value);
        let is_invoke = matches!(self.op(value), Op::Invoke { .. });
        cfg.path(self.function.entry(), to, |from, (_, kind)| {
            Some(from) != home
                || kind == EdgeKind::BlockUnwind
                || is_invoke && kind == EdgeKind::Unwind
        })
    }
}

fn count_edges(edges: &[Edge], preds: &mut Preds<'_>) {
    for &(pred, kind) in edges {
        // A block lists its normal edges first, then its terminator's unwind edge, then its own.
        preds[pred].earliest = Some(kind);
        preds[pred].edges += 1;
    }
}
