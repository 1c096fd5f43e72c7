//! All that a campaign has counted: the contents of `campaign.json`.

use std::collections::{BTreeMap, BTreeSet};

use ehfuzz_harness::known::KnownList;
use ehfuzz_harness::tally::Tally;
use ehfuzz_harness::verdict::Signature;
use serde::{Deserialize, Serialize};

use super::plan::Part;
use crate::finding::Instructions;
use crate::origin::Origin;
use crate::store::Stored;

/// A campaign's progress and results.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct State {
    /// One, unless the campaign was merged.
    pub parts: Vec<Part>,
    /// Wall-clock time, summed over resumed runs and merged parts.
    pub seconds: f64,
    pub tally: Tally,
    /// By id.
    pub findings: BTreeMap<String, FindingEntry>,
}

/// One finding of a campaign.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FindingEntry {
    pub signature: Signature,
    /// How many programs failed so.
    pub count: u64,
    /// The one that is kept: the lowest index.
    pub first: Origin,
    /// The entry of the known list that it matches.
    pub known: Option<String>,
    pub instructions: Instructions,
    /// Whether its folder has its reduced program and its report.
    pub finished: bool,
}

impl Stored for State {
    const VERSION: u32 = 1;
}

impl State {
    /// Marks the findings that `list` knows, and only those.
    pub(crate) fn apply(&mut self, list: &KnownList) {
        for entry in self.findings.values_mut() {
            entry.known = list.name_for(&entry.signature);
        }
    }

    /// The versions of the generator that made its programs, if there is more than one.
    pub(crate) fn mixed_generators(&self) -> Option<BTreeSet<u32>> {
        let versions = self.parts.iter().flat_map(Part::generated_by).map(|(version, _)| version);
        Some(versions.collect::<BTreeSet<_>>()).filter(|versions| versions.len() > 1)
    }

    /// Whether any finding is not on the known list.
    pub(crate) fn has_new_finding(&self) -> bool {
        self.findings.values().any(|entry| entry.known.is_none())
    }
}
