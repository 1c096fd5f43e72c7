//! Dominance and phi invariants, from the raw edges.
//!
//! Each use asks: is there a path from the entry to here that avoids my definition? [`graph`] lists
//! the edges and the questions, [`lanes`] has z3 answer many of them at once, and for each yes
//! [`path`] asks z3 for such a path. No dominator tree is involved, so this check and the verifier
//! cannot be wrong in the same way.

mod cross;
mod equations;
mod graph;
mod lanes;
mod path;
mod phis;

use std::fmt;

use ehfuzz_ir::{BlockId, EdgeKind, FuncId, Function, Module, ValueId};

pub use cross::Disagreement;
pub(super) use cross::compare;

use graph::{Definition, Graph, UsePoint};

/// Only this many violations of a module get a path, as each costs a search.
pub(super) const MAX_PATHS: usize = 64;

/// The answer of [`Solver::check_dominance`](super::Solver::check_dominance).
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Dominance {
    /// Every invariant holds.
    Holds,
    /// These do not, in the order of the functions.
    Violated(Vec<DominanceViolation>),
    /// This function is past the limit on live ranges, and the others have no violation.
    Unknown(FuncId),
}

/// A broken invariant, with its evidence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DominanceViolation {
    /// The function that holds it.
    pub function: FuncId,
    /// The block of `user`.
    pub block: BlockId,
    /// The instruction or phi at fault.
    pub user: ValueId,
    /// What is wrong with it.
    pub fault: DominanceFault,
    /// A path from the entry to `block` that shows it. Empty if no path can show it, if z3 found
    /// none within its limit, and after a module's first 64 violations.
    pub path: Vec<PathBlock>,
}

/// What is wrong with an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DominanceFault {
    /// A path reaches the use without defining this value.
    Undefined(ValueId),
    /// The phi has fewer entries for this block than there are edges from it.
    MissingEntry(BlockId),
    /// The phi has more entries for this block than there are edges from it.
    SurplusEntry(BlockId),
    /// The phi has different values for this block.
    ConflictingEntries(BlockId),
}

/// A block on a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PathBlock {
    /// The block.
    pub block: BlockId,
    /// The edge by which the path enters it; none for the entry.
    pub via: Option<EdgeKind>,
}

/// A violation that has no path yet.
struct FlaggedUse {
    block: BlockId,
    user: ValueId,
    fault: DominanceFault,
    /// Where its path must lead, and which definition that must avoid.
    goal: Option<(UsePoint, Definition)>,
}

#[derive(Default)]
pub(super) struct Checker {
    lanes: lanes::Prover,
}

impl Checker {
    /// The first `paths` violations get a path.
    pub(super) fn check(&mut self, module: &Module, paths: usize) -> Dominance {
        let mut violations = Vec::new();
        let mut unknown = None;
        for (id, function) in module.definitions() {
            let graph = Graph::new(function);
            let mut flagged = phis::mismatches(function, &graph);
            match self.lanes.avoidable(&graph, graph.questions(function)) {
                Some(failed) => flagged.extend(failed.iter().map(|question| FlaggedUse {
                    block: question.block,
                    user: question.user,
                    fault: DominanceFault::Undefined(question.value),
                    goal: Some((question.place, question.site)),
                })),
                None => unknown = unknown.or(Some(id)),
            }
            let paths = paths.saturating_sub(violations.len());
            violations.extend(report(id, &graph, flagged, paths));
        }
        if violations.is_empty() {
            unknown.map_or(Dominance::Holds, Dominance::Unknown)
        } else {
            Dominance::Violated(violations)
        }
    }
}

fn report(
    id: FuncId,
    graph: &Graph,
    mut flagged: Vec<FlaggedUse>,
    paths: usize,
) -> impl Iterator<Item = DominanceViolation> {
    flagged.sort_by_key(|flagged| flagged.user);
    flagged.dedup_by_key(|flagged| (flagged.user, flagged.fault));
    let goals: Vec<_> = flagged.iter().take(paths).map(|flagged| flagged.goal).collect();
    let mut paths = path::find_all(graph, &goals).into_iter();
    flagged.into_iter().map(move |FlaggedUse { block, user, fault, .. }| DominanceViolation {
        function: id,
        block,
        user,
        fault,
        path: paths.next().unwrap_or_default(),
    })
}

impl DominanceViolation {
    /// The violation in words, with the names of the `module` that it was found in.
    pub fn describe(&self, module: &Module) -> String {
        let function = &module.functions[self.function];
        let block = |block| block_name(function, block);
        let user = value_name(function, self.user);
        let cause = match self.fault {
            DominanceFault::Undefined(value) => {
                format!("{} may be used before it is defined", value_name(function, value))
            }
            DominanceFault::MissingEntry(from) => {
                format!("phi {user} has no entry for an edge from {}", block(from))
            }
            DominanceFault::SurplusEntry(from) => {
                format!("phi {user} has an entry for {} that matches no edge", block(from))
            }
            DominanceFault::ConflictingEntries(from) => {
                format!("phi {user} has different values for {}", block(from))
            }
        };
        let place = format!("in @{}, block {}: {cause}", function.name(), block(self.block));
        if self.path.is_empty() {
            place
        } else {
            format!("{place}; path: {}", self.describe_path(module))
        }
    }

    /// The path alone, such as `%entry -> %body -unwind-> %pad`.
    pub fn describe_path(&self, module: &Module) -> String {
        let function = &module.functions[self.function];
        let step = |step: &PathBlock| {
            let arrow = match step.via {
                None => "",
                Some(EdgeKind::Normal | EdgeKind::Handler) => " -> ",
                Some(EdgeKind::Unwind | EdgeKind::BlockUnwind) => " -unwind-> ",
            };
            format!("{arrow}{}", block_name(function, step.block))
        };
        self.path.iter().map(step).collect()
    }
}

fn block_name(function: &Function, block: BlockId) -> String {
    local_name(function.blocks.get(block).and_then(|block| block.name.as_deref()), block)
}

fn value_name(function: &Function, value: ValueId) -> String {
    local_name(function.values.get(value).and_then(|value| value.name.as_deref()), value)
}

fn local_name(name: Option<&str>, id: impl fmt::Display) -> String {
    name.map_or_else(|| format!("%{id}"), |name| format!("%{name}"))
}
