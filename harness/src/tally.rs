//! What testing has counted. Two tallies add up to that of both runs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::verdict::Reason;

/// A part of the work whose time is measured.
#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Activity {
    /// Making a program.
    Generate,
    /// The verifier.
    Verify,
    /// z3's dominance check.
    Z3,
    /// The interpreter.
    Interpret,
    /// The built-in passes and lowerings.
    Passes,
    /// z3's comparison across a pass.
    Equiv,
    /// The built-in back end, or a compiler that has no name here.
    Compile,
    /// Linking, and the emulator.
    Emulate,
    /// Printing IR for another compiler, and reading what that prints.
    Text,
    /// LLVM's passes.
    Opt,
    /// LLVM's back end.
    Llc,
    /// clang, from source to object.
    Clang,
}

/// Counts by name. Names, unlike enums, let one release read another's campaigns.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Counts(BTreeMap<String, u64>);

impl Counts {
    /// Adds `times` to the count of `name`.
    pub fn count(&mut self, name: &str, times: u64) {
        match self.0.get_mut(name) {
            Some(count) => *count = count.saturating_add(times),
            None => drop(self.0.insert(name.to_owned(), times)),
        }
    }

    /// The count of `name`, which is 0 if it was never counted.
    pub fn get(&self, name: &str) -> u64 {
        self.0.get(name).copied().unwrap_or(0)
    }

    /// Each count, in the order of the names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, u64)> {
        self.0.iter().map(|(name, &count)| (name.as_str(), count))
    }

    /// Whether nothing was counted.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The sum of all counts.
    pub fn total(&self) -> u64 {
        self.0.values().fold(0, |total, &count| total.saturating_add(count))
    }

    fn add(&mut self, other: &Counts) {
        other.iter().for_each(|(name, times)| self.count(name, times));
    }
}

/// The programs that had the trigger of a known fault whose remedy can be given before compiling.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct KnownTriggers {
    /// Those that got the remedy.
    pub remedied: u64,
    /// Those that were left as they are, so that the fault is still seen.
    pub left: u64,
}

impl KnownTriggers {
    /// One program in this many is left as it is.
    pub const LEFT_ONE_IN: u32 = 4;
    /// The same for a fault that crashes the compiler, and so costs a whole batch its work.
    pub const CRASH_LEFT_ONE_IN: u32 = 32;
}

/// Everything but `microseconds` depends only on the programs tested.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    /// Every program made.
    pub generated: u64,
    /// Those that got a verdict from every subject.
    pub programs: u64,
    /// The others, by reason.
    pub inconclusive: Counts,
    /// The first explanation given for each reason.
    pub examples: BTreeMap<String, String>,
    /// Runs in the emulator.
    pub executions: u64,
    /// Those that were unwound from every instruction.
    pub audited: u64,
    /// Runs that the interpreter gave no trace for, by cause.
    pub dropped_runs: Counts,
    /// The pads to which the control-flow graph has a path.
    pub reachable_pads: u64,
    /// Those that some schedule entered.
    pub executed_pads: u64,
    /// How many programs had each feature of the generator.
    pub features_generated: Counts,
    /// How many ran it.
    pub features_executed: Counts,
    /// How many programs showed each of the interpreter's behaviours.
    pub behaviours: Counts,
    /// z3's answers on whether a pass kept a function's meaning.
    pub equivalence: Counts,
    /// How many programs went without each pass or flag, because the compiler lacks it.
    pub left_out: Counts,
    /// How many programs got a remedy before they were compiled, and how many were left without.
    pub known_triggers: KnownTriggers,
    /// The workers' time, by step.
    pub microseconds: Counts,
}

impl Tally {
    /// Adds the counts of a later run.
    pub fn add(&mut self, later: &Tally) {
        for (sum, more) in [
            (&mut self.generated, later.generated),
            (&mut self.programs, later.programs),
            (&mut self.executions, later.executions),
            (&mut self.audited, later.audited),
            (&mut self.reachable_pads, later.reachable_pads),
            (&mut self.executed_pads, later.executed_pads),
            (&mut self.known_triggers.remedied, later.known_triggers.remedied),
            (&mut self.known_triggers.left, later.known_triggers.left),
        ] {
            *sum = sum.saturating_add(more);
        }
        for (sum, more) in [
            (&mut self.inconclusive, &later.inconclusive),
            (&mut self.dropped_runs, &later.dropped_runs),
            (&mut self.features_generated, &later.features_generated),
            (&mut self.features_executed, &later.features_executed),
            (&mut self.behaviours, &later.behaviours),
            (&mut self.equivalence, &later.equivalence),
            (&mut self.left_out, &later.left_out),
            (&mut self.microseconds, &later.microseconds),
        ] {
            sum.add(more);
        }
        for (reason, example) in &later.examples {
            self.examples.entry(reason.clone()).or_insert_with(|| example.clone());
        }
    }

    /// Counts a program that got no verdict.
    pub fn count_inconclusive(&mut self, reason: Reason, why: &str) {
        self.inconclusive.count(&reason.to_string(), 1);
        self.examples.entry(reason.to_string()).or_insert_with(|| why.to_owned());
    }

    /// How many programs crashed ehfuzz itself.
    pub fn crashes(&self) -> u64 {
        self.inconclusive.get(&Reason::HarnessCrash.to_string())
    }
}
