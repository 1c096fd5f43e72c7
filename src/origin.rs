//! The program that a campaign's seed and an index stand for.

use ehfuzz_gen::{Config, Program, Source};
use ehfuzz_harness::case::{Checks, Recipe};
use ehfuzz_harness::seed::program_seed;
use ehfuzz_harness::source::{self, SourceText};
use ehfuzz_platform::Target;
use serde::{Deserialize, Serialize};

/// The version of the generator in whatever was stored without one.
pub(crate) const FIRST_GENERATOR: u32 = 1;

/// A program of a campaign. The order is that in which findings are preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub index: u64,
    pub seed: u64,
}

/// What an [`Origin`] stands for.
pub(crate) struct Generated {
    pub program: Program,
    /// The source whose twin the program is.
    pub source: Option<Source>,
    seed: u64,
}

impl Origin {
    /// Its program for one of `targets`. With `as_source`, that is the twin of a source file.
    pub(crate) fn generate(self, targets: &[Target], as_source: bool) -> Generated {
        let seed = program_seed(self.seed, self.index);
        let mut config = Config::default();
        config.targets = targets.to_vec();
        let source = as_source.then(|| source::generate(seed, &config.targets));
        let program =
            source.as_ref().map_or_else(|| ehfuzz_gen::from_seed(seed, &config), Source::program);
        Generated { program, source, seed }
    }
}

impl Generated {
    /// How a campaign tests it: with the checks in `always`, and a sample of the others.
    pub(crate) fn recipe(&self, always: Checks) -> Recipe {
        let recipe = Recipe::of(&self.program, self.seed, Checks::sample(self.seed, always));
        Recipe { source: self.source.as_ref().map(SourceText::of), ..recipe }
    }
}
