//! The program that a campaign's seed and an index stand for.

use std::sync::OnceLock;

use ehfuzz_gen::{
    Census, Config, Demand, Feature, Features, Language, Printed, Program, Reach, Source,
    with_attributes_of,
};
use ehfuzz_harness::balance::Coverage;
use ehfuzz_harness::case::{Checks, Recipe};
use ehfuzz_harness::seed::program_seed;
use ehfuzz_harness::source::{self, SourceText};
use ehfuzz_harness::subject::Properties;
use ehfuzz_platform::Target;
use serde::{Deserialize, Serialize};

/// The version of the generator in whatever was stored without one.
pub(crate) const FIRST_GENERATOR: u32 = 1;

/// Stands in for a seed whose draws all miss a rare combination of features.
const FALLBACK_SEED: u64 = 0;

/// Where a program costs a hundred times more to test than to make, the rarest of this many is taken.
const CANDIDATES: u64 = 3;

/// LLVM cannot compile asynchronous programs in one module with others. So in place of a few in each
/// batch, one stretch of this many programs in [`ASYNC_EVERY`] has many, and the others have none.
const ASYNC_STRETCH: u64 = 64;
/// It is odd, so that those stretches get each sort of pipeline.
const ASYNC_EVERY: u64 = 9;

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
    /// The source of a program that has no twin.
    pub without_twin: Option<Printed>,
    seed: u64,
    demand: Demand,
}

/// The programs that a campaign chooses among.
pub(crate) struct Population {
    pub config: Config,
    /// Whether each is a source file.
    pub as_source: bool,
    /// Whether each has a twin in IR, since some subject reads that.
    needs_twins: bool,
    /// What tells a rare program, if it aims at those. It is made when first needed.
    census: Option<OnceLock<Census>>,
}

impl Population {
    /// The programs for `targets` that meet `demand`. Beyond that, they have only what all of
    /// `subjects` take.
    pub(crate) fn new(targets: Vec<Target>, subjects: &[Properties], demand: Demand) -> Population {
        let mut config = Config::default();
        (config.targets, config.demand) = (targets, demand);
        if subjects.iter().all(|it| !it.is_built_in) {
            config.features = Features::ALL;
        }
        let common = subjects.first().and_then(|it| it.async_eh_on);
        config.async_eh_on = common.filter(|_| subjects.iter().all(|it| it.async_eh_on == common));
        let as_source = subjects.iter().any(|it| it.reads_source);
        let needs_twins = !as_source || subjects.iter().any(|it| !it.reads_source);
        let is_llvm = |it: &Properties| it.shares_processes && !it.reads_source;
        let aims = demand.is_empty() && !subjects.is_empty() && subjects.iter().all(is_llvm);
        Population { config, as_source, needs_twins, census: aims.then(OnceLock::new) }
    }

    /// Only those of its programs that have a twin.
    pub(crate) fn with_twins(self) -> Population {
        Population { needs_twins: true, ..self }
    }

    /// Whether any program meets the demand. If none does, none may be asked for.
    pub(crate) fn is_inhabited(&self) -> bool {
        self.config.demand.is_empty() || self.search(FALLBACK_SEED).is_some()
    }

    /// Whether `feature` is meant to turn up, so that it is a gap if it never runs.
    pub(crate) fn expects(&self, feature: Feature) -> bool {
        let Config { targets, features, demand, async_eh_on, .. } = &self.config;
        let is_in_reach = targets.iter().any(|&it| with_attributes_of(it, *features).has(feature))
            && (self.as_source || feature.reach() != Reach::Source);
        let is_in_reach = is_in_reach
            && (async_eh_on.is_some()
                || !matches!(feature, Feature::AsyncEh | Feature::FaultingAccess));
        let allows_no_twin = !self.needs_twins && !demand.without.has(Feature::ObjectLifetimes);
        let is_in_reach = is_in_reach && (allows_no_twin || !feature.needs_no_twin());
        demand.with.has(feature) || is_in_reach && !demand.without.has(feature)
    }

    /// The rarest of some programs that follow from `origin`, or just the first.
    fn choose(&self, origin: Origin) -> Option<Generated> {
        let seed = program_seed(origin.seed, origin.index);
        let Some(census) = &self.census else { return self.search(seed) };
        let census = census.get_or_init(|| Census::of(&self.config));
        let mut config = self.config.clone();
        match origin.index / ASYNC_STRETCH % ASYNC_EVERY {
            1 if config.async_eh_on.is_some() => {
                config.demand.with = [Feature::AsyncEh].into_iter().collect()
            }
            _ => config.async_eh_on = None,
        }
        let seeds = (0..CANDIDATES).map(|it| program_seed(seed, it));
        let candidates = seeds.map(|seed| (seed, ehfuzz_gen::from_seed(seed, &config)));
        let (seed, program) = candidates.max_by_key(|it| census.rarity(&it.1))?;
        Some(Generated {
            program,
            source: None,
            without_twin: None,
            seed,
            demand: self.config.demand,
        })
    }

    fn search(&self, seed: u64) -> Option<Generated> {
        let Population { config, as_source, needs_twins, .. } = self;
        let demand = config.demand;
        demand.search(seed, |seed| {
            if !needs_twins && let Some(tree) = source::generate_without_twin(seed, config) {
                let (program, printed) = (tree.program(), tree.print());
                let features = printed.features.iter().map(|it| it.0).collect();
                let without_twin = Some(printed);
                return (Generated { program, source: None, without_twin, seed, demand }, features);
            }
            let source = as_source.then(|| source::generate(seed, config));
            let program = source
                .as_ref()
                .map_or_else(|| ehfuzz_gen::from_seed(seed, config), Source::program);
            let features = program.feature_set();
            (Generated { program, source, without_twin: None, seed, demand }, features)
        })
    }
}

impl Origin {
    /// Its program, of a population that is inhabited.
    pub(crate) fn generate(self, population: &Population) -> Generated {
        (population.choose(self))
            .or_else(|| population.search(FALLBACK_SEED))
            .expect("a campaign starts only if some program meets its demand")
    }
}

impl Generated {
    /// How a campaign tests it: with the checks in `always`, and a sample of the others.
    pub(crate) fn recipe(&self, always: Checks) -> Recipe {
        let recipe = Recipe::of(&self.program, self.seed, Checks::sample(self.seed, always));
        let (source, coverage) = match self.without_twin.clone() {
            Some(Printed { text, features }) => {
                (Some(SourceText { language: Language::Cpp, text }), Some(Coverage::new(features)))
            }
            None => (self.source.as_ref().map(SourceText::of), None),
        };
        Recipe { source, coverage, demand: self.demand, ..recipe }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn asynchronous_programs_for_llvm_come_in_stretches() {
        let llvm = [ehfuzz_harness::subject::properties("llvm-22")];
        let population = Population::new(Target::ORIGINAL.to_vec(), &llvm, Demand::default());
        let counts = [0, 1, 2].map(|stretch| {
            let indices = (0..ASYNC_STRETCH).map(|it| stretch * ASYNC_STRETCH + it);
            let programs = indices.map(|index| Origin { index, seed: 1 }.generate(&population));
            programs.filter(|it| it.program.module.has_async_eh()).count()
        });
        assert!(matches!(counts, [0, 10..64, 0]), "{counts:?}");
    }
}
