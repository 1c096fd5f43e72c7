//! What a test tells libFuzzer and the mutator, beyond the edges of the instrumented crates.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU8, Ordering};

use ehfuzz_gen::{Feature, Shape};
use ehfuzz_harness::case::Case;
use ehfuzz_harness::{Harness, Pipeline};
use rustc_hash::FxHashMap;

use super::edges;
use super::input::Sample;
use super::shapes::{self, Reached};

/// A shape that has run counts as this many that were only compiled.
const RUN_WEIGHT: u32 = 4;

const COUNTER_COUNT: usize = 1 << 17;

/// libFuzzer finds these by their section, clears them before each input, and keeps an input that
/// is the first to set one.
#[allow(unsafe_code, reason = "the section's name is libFuzzer's interface")]
#[cfg_attr(target_os = "linux", unsafe(link_section = "__libfuzzer_extra_counters"))]
#[used]
static COUNTERS: [AtomicU8; COUNTER_COUNT] = [const { AtomicU8::new(0) }; COUNTER_COUNT];

thread_local! {
    /// How much each shape and each edge has been tested.
    static TESTED: RefCell<FxHashMap<Shape, u32>> = RefCell::default();
}

/// What testing these shapes once more is worth. The part of each falls with the square of its tests.
pub(super) fn worth<'a>(shapes: impl IntoIterator<Item = &'a Shape>) -> f64 {
    TESTED.with_borrow(|tested| {
        let times = |shape| tested.get(shape).copied().unwrap_or(0);
        shapes
            .into_iter()
            .map(|shape| (f64::from(times(shape)) + f64::from(RUN_WEIGHT)).powi(-2))
            .sum()
    })
}

/// Takes from `harness` what the test of `sample` did. There is no case if the program had no run.
pub(super) fn record(
    harness: &mut Harness,
    sample: &Sample,
    pipeline: &Pipeline,
    case: Option<&Case>,
) {
    let tally = std::mem::take(&mut harness.tally);
    let runs = case.iter().flat_map(|it| &it.expectations);
    let has_run = |it: &Feature| tally.features_executed.get(it.name()) > 0;
    let reached = Reached {
        blocks: runs.flat_map(|it| &it.blocks).copied().collect(),
        features: sample.features.iter().filter(has_run).collect(),
    };
    let ran = shapes::of_program(sample, Some(&reached));
    let steps = shapes::of_pipeline(pipeline, sample.features);
    count(&steps, RUN_WEIGHT);
    if edges::show_passes() {
        count(&edges::taken(), RUN_WEIGHT);
    } else {
        count(&shapes::of_program(sample, None), 1);
        count(&ran, RUN_WEIGHT - 1);
    }

    let target = sample.program.target;
    let behaviours = tally.behaviours.iter().map(|(name, _)| Shape::of((target, name)));
    let states = harness.emulator.states.iter_mut().flat_map(|it| it.drain()).map(Shape::of);
    for Shape(hash) in ran.into_iter().chain(steps).chain(behaviours).chain(states) {
        COUNTERS[hash as usize % COUNTER_COUNT].store(1, Ordering::Relaxed);
    }
}

fn count<'a>(shapes: impl IntoIterator<Item = &'a Shape>, weight: u32) {
    TESTED.with_borrow_mut(|tested| {
        for &shape in shapes {
            let times = tested.entry(shape).or_default();
            *times = times.saturating_add(weight);
        }
    });
}

#[cfg(test)]
mod tests {
    use super::super::{Input, differential, environment::POPULATION, mutate};
    use super::*;

    fn worth_of(bytes: &[u8]) -> f64 {
        let sample = POPULATION.with(|it| Input::new(bytes).sample(it, Default::default()));
        worth(&shapes::of_program(&sample, None))
    }

    #[test]
    fn a_test_sets_counters_and_turns_the_mutator_to_other_shapes() {
        let mut bytes = ehfuzz_gen::seed_bytes(1);
        let untested = worth_of(&bytes);
        differential(&Input::new(&bytes));
        let tested = worth_of(&bytes);
        assert!(tested < untested * 0.75, "{tested} of {untested}");
        assert!(COUNTERS.iter().filter(|it| it.load(Ordering::Relaxed) != 0).count() > 50);

        let size = bytes.len();
        assert_eq!(mutate(&mut bytes[..size - 1], size, 0), None);
        bytes.resize(2 * size, 0);
        let size = mutate(&mut bytes, size, 0).unwrap();
        assert!(worth_of(&bytes[..size]) > tested);
    }
}
