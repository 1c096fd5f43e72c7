//! Matches each phi's entries with its block's incoming edges. This is counting, not a search.

use ehfuzz_ir::{BlockId, Function, Op, Operand};

use super::graph::{Graph, Place, Site, equal_range};
use super::{Breach, Suspect};

pub(super) fn mismatches(function: &Function, graph: &Graph) -> Vec<Suspect> {
    let mut suspects = Vec::new();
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
        suspects.extend(breaches.into_iter().map(|breach| {
            let edge = match breach {
                Breach::MissingEntry(from) => graph.between(from, block).first(),
                _ => None,
            };
            let place = edge.map(|&edge| Place { node: edge.from, then: Some(edge) });
            Suspect { block, user, breach, goal: place.map(|place| (place, Site::NOWHERE)) }
        }));
    }
    suspects
}

fn conflicts(entries: &[(BlockId, &Operand)]) -> Vec<Breach> {
    (entries.chunk_by(|a, b| a.0 == b.0))
        .filter(|same| same[1..].iter().any(|entry| entry.1 != same[0].1))
        .map(|same| Breach::ConflictingEntries(same[0].0))
        .collect()
}

fn miscounts(entries: &[(BlockId, &Operand)], sources: &[BlockId]) -> Vec<Breach> {
    let missing = (sources.chunk_by(|a, b| a == b))
        .filter(|same| equal_range(entries, same[0], |entry| entry.0).len() < same.len())
        .map(|same| Breach::MissingEntry(same[0]));
    let surplus = (entries.chunk_by(|a, b| a.0 == b.0))
        .filter(|same| equal_range(sources, same[0].0, |&from| from).len() < same.len())
        .map(|same| Breach::SurplusEntry(same[0].0));
    missing.chain(surplus).collect()
}
