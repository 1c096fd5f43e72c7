//! Chooses libFuzzer's next input.
//!
//! To generate a program and run the passes on it costs a small part of testing it. So the mutator
//! draws several, and hands on the one that takes the passes along their least tested edges. For a
//! compiler in another process, which shows no edges, it goes by the program's shapes.

use ehfuzz_harness::case::Checks;
use ehfuzz_harness::subject::Subject;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::environment::{POPULATION, SUBJECT};
use super::feedback::worth;
use super::input::{INPUT_BYTES, SEED_BYTES, Sample};
use super::{Input, edges, shapes};
use crate::origin::Population;

/// How many pipelines, and then how many programs, the choice is among.
const PIPELINES: usize = 16;
const PROGRAMS: usize = 6;
/// One input in this many is a mutant of one in the corpus. With more, faults take more programs.
const MUTANT_SAMPLE: u32 = 8;
/// A mutation draws again one in so many of the program's functions, statements and switches.
const MUTATION_SAMPLES: [u32; 2] = [4, 16];

/// Replaces the first `size` bytes of `buffer` with the input to test next, and gives its size.
/// None if a whole input does not fit, as when libFuzzer minimises one.
pub fn mutate(buffer: &mut [u8], size: usize, seed: u32) -> Option<usize> {
    let bytes = buffer.get_mut(..INPUT_BYTES)?;
    let rng = &mut ChaCha8Rng::seed_from_u64(seed.into());
    if rng.random_ratio(1, MUTANT_SAMPLE) {
        rng.fill(&mut bytes[size.min(INPUT_BYTES)..]);
        redraw(bytes, rng);
    } else {
        POPULATION.with(|it| SUBJECT.with(|[subject]| choose(bytes, it, &**subject, rng)));
    }
    Some(INPUT_BYTES)
}

/// Each node of a program takes its choices from two bytes, which no other node depends on.
fn redraw(bytes: &mut [u8], rng: &mut impl Rng) {
    let (seed, program) = bytes.split_at_mut(SEED_BYTES);
    rng.fill(seed);
    let sample = MUTATION_SAMPLES[rng.random_range(0..MUTATION_SAMPLES.len())];
    for node in program.chunks_mut(2) {
        if rng.random_ratio(1, sample) {
            node[0] = rng.random();
            node[1] = rng.random();
        }
    }
}

/// Fills `bytes` with the best of some new inputs. They share their pipeline, and their target and
/// personality too: otherwise the sort of program that has the most passes to itself would starve the rest.
fn choose(bytes: &mut [u8], population: &Population, subject: &dyn Subject, rng: &mut impl Rng) {
    let (mut drawn, mut best) = (bytes.to_vec(), f64::MIN);
    drawn[..SEED_BYTES].copy_from_slice(&choose_passes(population, subject, rng));
    let sort = ehfuzz_gen::sort_places().map(|place| (SEED_BYTES + place, rng.random()));
    for _ in 0..PROGRAMS {
        rng.fill(&mut drawn[SEED_BYTES..]);
        sort.iter().for_each(|&(place, byte)| drawn[place] = byte);
        let worth = rate(Input::new(&drawn).sample(population, Checks::default()), subject);
        if worth > best {
            bytes.copy_from_slice(&drawn);
            best = worth;
        }
    }
}

/// The seed of the pipeline whose passes, and orders of two, have been tested least.
fn choose_passes(
    population: &Population,
    subject: &dyn Subject,
    rng: &mut impl Rng,
) -> [u8; SEED_BYTES] {
    let rated = (0..PIPELINES).map(|_| {
        let seed: [u8; SEED_BYTES] = rng.random();
        let pipeline =
            subject.random_pipeline(Input::new(&seed).seed(), population.config.targets[0]);
        (worth(&shapes::of_passes(&pipeline)), seed)
    });
    rated.max_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1).unwrap_or_default()
}

/// What a test of `sample` is worth. A large program does more, and takes longer.
fn rate(sample: Sample, subject: &dyn Subject) -> f64 {
    let (cost, target) = ((sample.size() as f64).sqrt(), sample.program.target);
    if !edges::show_passes() {
        return worth(&shapes::of_program(&sample, None)) / cost;
    }
    let pipeline = subject.random_pipeline(sample.recipe.seed, target);
    worth(&edges::taken_by(|| subject.rehearse(sample.program.module, target, &pipeline))) / cost
}
