//! `equiv` on code that ehfuzz did not generate. `docs/solver.md` says how to run the two standing
//! checks at full size.

mod mutants;
mod optimised;
mod pairs;
mod sources;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ehfuzz_ir::Module;
use ehfuzz_oracle::smt::{Comparison, EquivOptions, Equivalence};

fn corpus(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpus").join(name)
}

/// How many pairs a standing check takes.
fn size(quick: usize) -> usize {
    std::env::var("EHFUZZ_PAIRS")
        .map_or(quick, |size| size.parse().expect("EHFUZZ_PAIRS is a number"))
}

/// How long this thread has run.
fn processor_time() -> Duration {
    let figures = std::fs::read_to_string("/proc/thread-self/schedstat").unwrap();
    Duration::from_nanos(figures.split(' ').next().unwrap().parse().unwrap())
}

/// The answers of a standing check, by the kind of code.
#[derive(Default)]
struct Tally {
    answers: BTreeMap<(&'static str, &'static str), usize>,
    assuming: usize,
    times: Vec<Duration>,
}

impl Tally {
    /// Each function is asked for alone, so that it pays for the proofs of its callees.
    fn compare(
        &mut self,
        kind: &'static str,
        [before, after]: [&Module; 2],
        name: &str,
    ) -> Equivalence {
        let start = processor_time();
        let answer = Comparison::new(before, after, &EquivOptions::default()).of(name);
        self.times.push(processor_time() - start);
        let word = match answer.verdict {
            Equivalence::Proved => "proved",
            Equivalence::ProvedUpTo(_) => "bounded",
            Equivalence::Refuted(_) => "refuted",
            Equivalence::Unknown(_) => "unknown",
        };
        *self.answers.entry((kind, word)).or_default() += 1;
        self.assuming += usize::from(!answer.assumptions.is_empty());
        answer.verdict
    }

    fn count(&self, word: &str) -> usize {
        self.answers.iter().filter(|it| it.0.1 == word).map(|it| it.1).sum()
    }

    fn print(&mut self) {
        self.answers
            .iter()
            .for_each(|((kind, word), count)| println!("{count:>6}  {kind}, {word}"));
        self.times.sort();
        let [median, high, worst] =
            [50, 95, 100].map(|percent| self.times[(self.times.len() - 1) * percent / 100]);
        let slow = self.times.iter().filter(|time| time.as_secs() >= 10).count();
        println!("{} pairs; {} proofs have assumptions", self.times.len(), self.assuming);
        println!(
            "time: median {median:.1?}, 95% {high:.1?}, worst {worst:.1?}; {slow} took 10 s or more"
        );
    }
}

/// Saves two versions in the folder that `EHFUZZ_KEEP` names, if it names one.
fn keep(label: &str, texts: impl FnOnce() -> [String; 2]) {
    let Some(folder) = std::env::var_os("EHFUZZ_KEEP").map(PathBuf::from) else { return };
    std::fs::create_dir_all(&folder).unwrap();
    for (side, text) in ["a", "b"].into_iter().zip(texts()) {
        std::fs::write(folder.join(format!("{label}.{side}.ll")), text).unwrap();
    }
}
