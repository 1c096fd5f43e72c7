//! A campaign's results, as JSON for scripts and as text for people.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use ehfuzz_gen::Feature;
use ehfuzz_harness::tally::{Counts, KnownTriggers, Tally};
use ehfuzz_oracle::Behaviour;
use serde::Serialize;
use strum::VariantArray;

use super::doubt::Doubt;
use super::exhaust::Reached;
use super::folder::Folder;
use super::plan::MissingShard;
use super::row::Row;
use super::state::State;
use crate::finding::Instructions;

/// The `version` of every JSON summary.
pub(crate) const SUMMARY_VERSION: u32 = 1;
const TABLE_COLUMNS: usize = 3;

/// The object that `--json` prints. Fields may be added, and never removed or renamed.
#[derive(Serialize)]
pub(crate) struct Summary<'a> {
    version: u32,
    pub seed: u64,
    pub programs: u64,
    pub executions: u64,
    pub inconclusive: u64,
    pub seconds: f64,
    pub findings: Vec<Row>,
    /// The campaign's folder.
    pub path: String,
    inconclusive_reasons: &'a Counts,
    dropped_runs: &'a Counts,
    /// How many programs went without each pass or flag that the subject lacks.
    #[serde(skip_serializing_if = "Counts::is_empty")]
    left_out: &'a Counts,
    known_triggers: KnownTriggers,
    audited_executions: u64,
    pub pads: Coverage,
    pub features: BTreeMap<&'static str, Coverage>,
    pub behaviours: BTreeMap<&'static str, u64>,
    equivalence: &'a Counts,
    pub step_seconds: BTreeMap<&'a str, f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mixed_generators: Option<BTreeSet<u32>>,
    /// The ids of the new findings whose reduction is not done.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    left_to_reduce: Vec<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    missing_shards: &'a [MissingShard],
    /// The indices from which on the compilers' files were others.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools_changed_at: Vec<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    exhaust: Vec<Reached>,
    #[serde(skip)]
    pub doubt: Option<Doubt>,
    #[serde(skip)]
    pub tally: &'a Tally,
}

/// How often something was there, and how often it ran.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Coverage {
    pub generated: u64,
    pub executed: u64,
}

impl<'a> Summary<'a> {
    /// The summary of the campaign in `folder`.
    pub(crate) fn new(state: &'a State, folder: &Path) -> Summary<'a> {
        let tally = &state.tally;
        let rows = state
            .findings
            .iter()
            .map(|(id, entry)| Row::of_entry(entry, &Folder::finding_in(folder, id)));
        let mut findings: Vec<Row> = rows.collect();
        findings.sort_by_key(|row| (!row.is_new(), row.program));
        let random = state.parts.iter().filter(|it| it.settings.exhaust.is_none());
        let populations: Vec<_> = random.map(|it| it.settings.population()).collect();
        let is_shown = |&&feature: &&Feature| {
            tally.features_generated.get(feature.name()) > 0
                || populations.iter().any(|it| it.expects(feature))
        };
        let features = Feature::ALL.iter().filter(is_shown).map(|feature| {
            let generated = tally.features_generated.get(feature.name());
            let executed = tally.features_executed.get(feature.name());
            (feature.name(), Coverage { generated, executed })
        });
        let behaviours = Behaviour::VARIANTS.iter().map(|&behaviour| behaviour.into());
        let behaviours = behaviours.map(|name| (name, tally.behaviours.get(name)));
        let unfinished = state.findings.iter().filter(|(_, it)| it.is_new() && !it.finished);
        Summary {
            version: SUMMARY_VERSION,
            seed: state.parts[0].seed,
            programs: tally.programs,
            executions: tally.executions,
            inconclusive: tally.inconclusive.total(),
            seconds: (state.seconds * 1e3).round() / 1e3,
            findings,
            path: folder.display().to_string(),
            inconclusive_reasons: &tally.inconclusive,
            dropped_runs: &tally.dropped_runs,
            left_out: &tally.left_out,
            known_triggers: tally.known_triggers,
            audited_executions: tally.audited,
            pads: Coverage { generated: tally.reachable_pads, executed: tally.executed_pads },
            features: features.collect(),
            behaviours: behaviours.filter(|it| it.1 > 0 || !populations.is_empty()).collect(),
            equivalence: &tally.equivalence,
            step_seconds: tally.microseconds.iter().map(|(n, us)| (n, us as f64 / 1e6)).collect(),
            mixed_generators: state.mixed_generators(),
            left_to_reduce: unfinished.map(|(id, _)| id.as_str()).collect(),
            missing_shards: &state.missing_shards,
            tools_changed_at: state
                .parts
                .iter()
                .flat_map(|it| it.tools_changed_at.clone())
                .collect(),
            exhaust: Reached::of(&state.parts),
            doubt: Doubt::of(state),
            tally,
        }
    }

    /// Those on the known list, and those of the baseline.
    pub(crate) fn known_findings(&self) -> usize {
        self.findings.iter().filter(|row| !row.is_new()).count()
    }

    /// What a reader must know besides the counts, each in a sentence or two.
    pub(crate) fn notes(&self) -> Vec<String> {
        let listed = |items: Vec<String>| (!items.is_empty()).then(|| items.join(", "));
        let shards =
            self.missing_shards.iter().map(|it| format!("{} of seed {}", it.shard, it.seed));
        let changes = self.tools_changed_at.iter().map(u64::to_string);
        let folder = |id| Folder::finding_in(Path::new(&self.path), id).display().to_string();
        let notes = [
            self.generator_note(),
            listed(changes.collect()).map(|it| {
                format!("This campaign mixes builds of a compiler, which changed at program {it}.")
            }),
            listed(shards.collect()).map(|it| format!("Shards that are missing: {it}.")),
            listed(self.left_to_reduce.iter().copied().map(folder).collect())
                .map(|it| format!("Left to reduce, by `run --resume` or `reduce`: {it}")),
        ];
        self.exhaust.iter().map(Reached::to_string).chain(notes.into_iter().flatten()).collect()
    }

    fn generator_note(&self) -> Option<String> {
        let versions: Vec<_> = self.mixed_generators.as_ref()?.iter().map(u32::to_string).collect();
        Some(format!(
            "This campaign mixes versions {} of the generator, so no single run of its seed repeats it. \
             Each finding has its own program.",
            versions.join(" and ")
        ))
    }

    /// The features and behaviours that no program executed.
    pub(crate) fn gaps(&self) -> Vec<&'static str> {
        let features = self.features.iter().map(|(name, coverage)| (name, &coverage.executed));
        let all = features.chain(&self.behaviours);
        all.filter(|(_, executed)| **executed == 0).map(|(name, _)| *name).collect()
    }

    fn write_coverage(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Programs that had a feature / that executed it:")?;
        let features = self.features.iter();
        write_table(
            f,
            features.map(|(name, it)| (*name, format!("{}/{}", it.generated, it.executed))),
        )?;
        writeln!(f, "Programs in which it happened:")?;
        write_table(f, self.behaviours.iter().map(|(name, count)| (*name, count.to_string())))?;
        match &self.gaps()[..] {
            [] => writeln!(f, "Gaps: none."),
            gaps => writeln!(f, "Gaps, never executed: {}.", gaps.join(", ")),
        }
    }

    fn write_counts(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Summary { seed, programs, executions, seconds, audited_executions, .. } = self;
        let start = if self.features.is_empty() { String::new() } else { format!("Seed {seed}: ") };
        writeln!(
            f,
            "{start}{programs} programs and {executions} executions \
             ({audited_executions} audited) in {seconds:.1} s."
        )?;
        let in_handler = self.tally.behaviours.get(Behaviour::ThrowInHandler.into());
        writeln!(
            f,
            "{:.1}% of reachable pads ran; {:.1}% of programs threw inside a handler.",
            percent(self.pads.executed, self.pads.generated),
            percent(in_handler, self.tally.generated)
        )?;
        let KnownTriggers { remedied, left } = self.known_triggers;
        if remedied > 0 || left > 0 {
            writeln!(
                f,
                "Programs with the trigger of a common known fault: {remedied} got its remedy first, \
                 and {left} were left as they are (1 in {}, or in {} for a crash).",
                KnownTriggers::LEFT_ONE_IN,
                KnownTriggers::CRASH_LEFT_ONE_IN
            )?;
        }
        writeln!(f, "Inconclusive programs: {}.", self.inconclusive)?;
        for (reason, count) in self.inconclusive_reasons.iter() {
            let example = self.tally.examples.get(reason).map_or("", String::as_str);
            writeln!(f, "  {count} {reason}; the first: {example}")?;
        }
        for (title, counts) in [
            ("Schedules dropped", self.dropped_runs),
            ("Passes and flags left out, as the subject lacks them", self.left_out),
            ("Functions that z3 compared across a pass", self.equivalence),
        ] {
            if counts.total() > 0 {
                writeln!(f, "{title}: {}.", counts.total())?;
                counts.iter().try_for_each(|(name, count)| writeln!(f, "  {count} {name}"))?;
            }
        }
        Ok(())
    }
}

pub(crate) fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

fn write_table<'a>(
    f: &mut fmt::Formatter<'_>,
    cells: impl Iterator<Item = (&'a str, String)>,
) -> fmt::Result {
    let cells: Vec<_> = cells.collect();
    let width = cells.iter().map(|(name, value)| name.len() + 1 + value.len()).max().unwrap_or(0);
    let rows = cells.len().div_ceil(TABLE_COLUMNS);
    for row in 0..rows {
        for (name, value) in cells.iter().skip(row).step_by(rows) {
            write!(f, "  {name}{value:>0$}", width - name.len())?;
        }
        writeln!(f)?;
    }
    writeln!(f)
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.features.is_empty() {
            self.write_coverage(f)?;
            writeln!(f)?;
        }
        self.write_counts(f)?;
        self.notes().iter().try_for_each(|note| writeln!(f, "{note}"))?;
        let known = self.known_findings();
        match self.findings.len() {
            0 if self.doubt.is_some() => {}
            0 => writeln!(f, "No finding.")?,
            all if self.findings.iter().any(|row| row.in_baseline) => {
                writeln!(f, "Findings: {} new, {known} known or in the baseline.", all - known)?
            }
            all => writeln!(f, "Findings: {} new, {known} known.", all - known)?,
        }
        for row in &self.findings {
            let status = row.status();
            let Instructions { original, reduced } = row.instructions;
            writeln!(f, "\n  {} ({status})  {}", row.id, row.signature)?;
            writeln!(f, "    programs: {}; instructions: {reduced}, from {original}", row.count)?;
            row.facts().iter().try_for_each(|facts| writeln!(f, "    {facts}"))?;
            writeln!(f, "    {}", row.path)?;
        }
        let gap = if self.findings.is_empty() { "" } else { "\n" };
        self.doubt.iter().try_for_each(|doubt| writeln!(f, "{gap}{doubt}"))
    }
}
