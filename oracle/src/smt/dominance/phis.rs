//! Matches each phi's entries with its block's incoming edges. This is counting, not a search.

use ehfuzz_ir::{BlockId, Function, Op, Operand};

use super::graph::{Definition, Graph, UsePoint, equal_range};
use super::{DominanceFault, FlaggedUse};

pub(super) fn mismatches(function: &Function, graph: &Graph) -> Vec<FlaggedUse> {
    let mut flagged = Vec::new();
    let mut sorted = Vec::new();
    for (block, user) in function.insts() {
        let Op::Phi(entries) = &function[user].op else { continue };
        sorted.clear();
        sorted.extend(entries.iter().map(|(value, from)| (*from, value)));
        sorted.sort_by_key(|entry| entry.0);
        let mut breaches = conflicts(&sorted);
        if !graph.sources(block).eq(sorted.iter().map(|entry| entry.0)) {
            breaches.extend(miscounts(&sorted, &graph.sources(block).collect::<Vec<_>>()));
        }
        flagged.extend(breaches.into_iter().map(|fault| {
            let edge = match fault {
                DominanceFault::MissingEntry(from) => graph.between(from, block).first(),
                _ => None,
            };
            let place = edge.map(|&edge| UsePoint { node: edge.from, then: Some(edge) });
            FlaggedUse { block, user, fault, goal: place.map(|place| (place, Definition::NOWHERE)) }
        }));
    }
    flagged
}

fn conflicts(entries: &[(BlockId, &Operand)]) -> Vec<DominanceFault> {
    (entries.chunk_by(|a, b| a.0 == b.0))
        .filter(|same| same[1..].iter().any(|entry| entry.1 != same[0].1))
        .map(|same| DominanceFault::ConflictingEntries(same[0].0))
        .collect()
}

fn miscounts(entries: &[(BlockId, &Operand)], sources: &[BlockId]) -> Vec<DominanceFault> {
    let missing = (sources.chunk_by(|a, b| a == b))
        .filter(|same| equal_range(entries, same[0], |entry| entry.0).len() < same.len())
        .map(|same| DominanceFault::MissingEntry(same[0]));
    let surplus = (entries.chunk_by(|a, b| a.0 == b.0))
        .filter(|same| equal_range(sources, same[0].0, |&from| from).len() < same.len())
        .map(|same| DominanceFault::SurplusEntry(same[0].0));
    missing.chain(surplus).collect()
}
