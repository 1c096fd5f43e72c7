//! What a campaign tests, and which programs are its share.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use ehfuzz_gen::Program;
use serde::{Deserialize, Serialize};

use crate::case::{Checks, Recipe};
use crate::origin::Origin;
use crate::subject::{self, SubjectOptions};
use crate::target::TargetName;

/// Programs are dealt out in aligned batches of this many.
const BATCH: u64 = 32;
/// The same where a batch shares an LLVM process and its pipeline. Changing either changes what a
/// seed and a shard mean.
const SHARED_BATCH: u64 = 64;

/// What is tested, and how.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Settings {
    pub targets: Vec<TargetName>,
    pub subjects: Vec<String>,
    pub options: SubjectOptions,
    /// The checks that every program gets, and not only a sample.
    pub always: Checks,
}

impl Settings {
    pub(super) fn batch_size(&self) -> u64 {
        if self.subjects.iter().any(|spec| subject::shares_processes(spec)) {
            SHARED_BATCH
        } else {
            BATCH
        }
    }

    /// One of the campaign's programs. If a subject reads source, each is the twin of a source file.
    pub(super) fn generate(&self, origin: Origin) -> (Program, Recipe) {
        let reads_source = self.subjects.iter().any(|spec| subject::reads_source(spec));
        let generated = origin.generate(&self.targets, reads_source);
        let recipe = generated.recipe(self.always);
        (generated.program, recipe)
    }
}

/// The `part`-th of `of` shares of the batches, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shard {
    part: u64,
    of: u64,
}

impl Shard {
    pub(crate) const WHOLE: Shard = Shard { part: 1, of: 1 };

    pub(super) fn is_valid(self) -> bool {
        (1..=self.of).contains(&self.part) && u32::try_from(self.of).is_ok()
    }

    /// The first program of this shard at or after `index`.
    fn first_from(self, index: u64, size: u64) -> Option<u64> {
        let batch = index / size;
        match (self.part - 1 + self.of - batch % self.of) % self.of {
            0 => Some(index),
            ahead => batch.checked_add(ahead)?.checked_mul(size),
        }
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        let number = |text: &str| text.parse::<u32>().ok().map(u64::from);
        (text.split_once('/'))
            .and_then(|(part, of)| Some(Shard { part: number(part)?, of: number(of)? }))
            .filter(|shard| shard.is_valid())
            .ok_or("expected K/N with K from 1 to N, such as 2/3")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.part, self.of)
    }
}

/// When a campaign ends: at the first limit that it reaches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stop {
    /// Programs have indices below this, in all shards together.
    pub programs: Option<u64>,
    /// The campaign's running time, resumed runs included.
    pub seconds: Option<f64>,
}

/// One machine's stream of programs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Part {
    pub seed: u64,
    pub shard: Shard,
    pub settings: Settings,
    pub stop: Stop,
    /// Every program of the shard below this index is counted, and no other.
    pub next: u64,
}

impl Part {
    /// The batches still to test.
    pub(super) fn batches(&self) -> impl Iterator<Item = Range<u64>> + use<> {
        batches(
            self.shard,
            self.settings.batch_size(),
            self.next..self.stop.programs.unwrap_or(u64::MAX),
        )
    }

    /// Whether some program is counted by both, under the same settings.
    pub(super) fn overlaps(&self, other: &Part) -> bool {
        let size = self.settings.batch_size();
        self.seed == other.seed
            && self.settings == other.settings
            && batches(self.shard, size, 0..self.next.min(other.next))
                // The pattern of two shards repeats after this many batches of one.
                .take(other.shard.of as usize)
                .any(|batch| other.shard.first_from(batch.start, size) == Some(batch.start))
    }
}

fn batches(shard: Shard, size: u64, indices: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    let Range { start: mut next, end } = indices;
    std::iter::from_fn(move || {
        let start = shard.first_from(next, size).filter(|&start| start < end)?;
        next = (start - start % size).saturating_add(size).min(end);
        Some(start..next)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_share_out_every_program_once() {
        let mut all: Vec<u64> = (1..=3)
            .flat_map(|part| batches(Shard { part, of: 3 }, BATCH, 0..250).flatten())
            .collect();
        all.sort_unstable();
        assert_eq!(all, (0..250).collect::<Vec<_>>());
    }

    #[test]
    fn a_resumed_run_finishes_its_batch_first() {
        assert_eq!(batches(Shard::WHOLE, BATCH, 40..70).collect::<Vec<_>>(), [40..64, 64..70]);
    }

    #[test]
    fn a_shard_counts_from_one() {
        for wrong in ["0/3", "4/3", "1/0", "2", "a/b"] {
            assert!(wrong.parse::<Shard>().is_err(), "{wrong}");
        }
    }
}
