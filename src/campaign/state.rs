//! All that a campaign has counted: the contents of `campaign.json`.

use std::collections::{BTreeMap, BTreeSet};

use ehfuzz_harness::known::KnownList;
use ehfuzz_harness::tally::Tally;
use ehfuzz_harness::verdict::{Baseline, Signature};
use serde::{Deserialize, Serialize};

use super::plan::{MissingShard, Part};
use crate::finding::{Evidence, Finding, Instructions};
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
    /// The list that `--known` or `--no-known` gave; none for the shipped one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known: Option<KnownList>,
    /// The percentage of inconclusive programs past which it has no verdict.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_inconclusive: Option<f64>,
    /// What a merge found missing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing_shards: Vec<MissingShard>,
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
    /// What the baseline does with the programs that are counted.
    #[serde(default)]
    pub baseline: Baseline,
    /// The subjects that showed it, as values of `--subject`. The first release recorded none.
    #[serde(default)]
    pub subjects: BTreeSet<String>,
    /// The signature of the reduced program, if that is another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub renamed: Option<Signature>,
    /// What was learnt when its report was written.
    #[serde(flatten)]
    pub evidence: Evidence,
}

impl FindingEntry {
    /// That of `count` programs, the first of which is `finding`.
    pub(super) fn new(finding: &Finding, count: u64, list: &KnownList) -> FindingEntry {
        let mut entry = FindingEntry {
            signature: finding.signature().clone(),
            count,
            first: finding.info.origin.expect("a campaign's findings are of its programs"),
            known: None,
            instructions: finding.instructions(),
            finished: false,
            baseline: finding.baseline(),
            subjects: finding.info.subject.iter().map(|it| it.spec.clone()).collect(),
            renamed: None,
            evidence: finding.evidence(),
        };
        entry.apply(list);
        entry
    }

    /// Takes in what the reduction and the report have found.
    pub(super) fn finish(&mut self, finding: &Finding, list: &KnownList) {
        let reduced = &finding.smallest().failure.signature;
        self.renamed = (*reduced != self.signature).then(|| reduced.clone());
        (self.instructions, self.evidence) = (finding.instructions(), finding.evidence());
        self.finished = true;
        self.apply(list);
    }

    /// Counts the programs of `other`, which has the same signature, and says whether its program is
    /// now the one to keep. Those that a baseline gets right take the place of all others.
    pub(super) fn absorb(&mut self, mut other: FindingEntry) -> bool {
        let is_better = (other.baseline, other.first) < (self.baseline, self.first);
        if is_better {
            std::mem::swap(self, &mut other);
        }
        if self.baseline.shares_the_fault() == other.baseline.shares_the_fault() {
            self.count = self.count.saturating_add(other.count);
            self.subjects.extend(other.subjects);
        }
        is_better
    }

    /// The signature that names its cause best.
    pub(crate) fn shown_signature(&self) -> &Signature {
        self.renamed.as_ref().unwrap_or(&self.signature)
    }

    /// Whether it fails the run.
    pub(crate) fn is_new(&self) -> bool {
        self.known.is_none() && !self.baseline.shares_the_fault()
    }

    fn apply(&mut self, list: &KnownList) {
        let mut signatures = self.renamed.iter().chain([&self.signature]);
        self.known = signatures.find_map(|signature| list.name_for(signature, self.baseline));
    }
}

impl Stored for State {
    const VERSION: u32 = 1;
}

impl State {
    /// Marks the findings that `list` knows, and only those.
    pub(crate) fn apply(&mut self, list: &KnownList) {
        self.findings.values_mut().for_each(|entry| entry.apply(list));
    }

    /// The versions of the generator that made its programs, if there is more than one.
    pub(crate) fn mixed_generators(&self) -> Option<BTreeSet<u32>> {
        let versions = self.parts.iter().flat_map(Part::generated_by).map(|(version, _)| version);
        Some(versions.collect::<BTreeSet<_>>()).filter(|versions| versions.len() > 1)
    }

    /// Whether any finding is neither known nor in the baseline.
    pub(crate) fn has_new_finding(&self) -> bool {
        self.findings.values().any(FindingEntry::is_new)
    }
}
