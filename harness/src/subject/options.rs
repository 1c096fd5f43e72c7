//! What the user may pin for the subjects.

use serde::{Deserialize, Serialize};

use crate::tools::Limits;

/// The options that every subject is opened with.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SubjectOptions {
    /// The passes to test, in place of a random mix.
    pub passes: Option<String>,
    /// The flags to compile with, in place of a random mix.
    pub llc_flags: Option<String>,
    /// The faults to plant in the built-in compiler.
    pub inject: Vec<String>,
    /// The processor time after which one call of an outside compiler counts as a hang.
    pub compile_seconds: Option<u32>,
    /// The megabytes that an outside compiler may use; 0 for no limit.
    pub compile_memory: Option<u32>,
    /// The subject that each failing program is compiled with too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<String>,
}

impl SubjectOptions {
    /// The options as they are typed.
    pub fn words(&self) -> Vec<String> {
        let passes = self.passes.iter().map(|list| format!("--passes={list}"));
        let flags = self.llc_flags.iter().map(|flags| format!("--llc-flags={flags}"));
        let seconds = self.compile_seconds.map(|it| format!("--compile-seconds={it}"));
        let memory = self.compile_memory.map(|it| format!("--compile-memory={it}"));
        let faults = self.inject.iter().map(|it| format!("--inject={it}"));
        let baseline = self.baseline.iter().map(|it| format!("--baseline={it}"));
        passes.chain(flags).chain(faults).chain(seconds).chain(memory).chain(baseline).collect()
    }

    /// What one call of an outside compiler may use.
    pub fn limits(&self) -> Limits {
        let Limits { seconds, memory } = Limits::default();
        let bytes = |megabytes| (megabytes > 0).then_some(u64::from(megabytes) << 20);
        Limits {
            seconds: self.compile_seconds.unwrap_or(seconds),
            memory: self.compile_memory.map_or(memory, bytes),
        }
    }
}
