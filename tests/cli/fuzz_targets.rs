//! Each fuzz target's body, on its seeds and on seeded random bytes.

use ehfuzz::fuzz::{self, Input};

use crate::common::corpus;

fn seeds(folder: &str) -> Vec<Vec<u8>> {
    let files = corpus(folder).read_dir().unwrap().map(|file| file.unwrap().path());
    let seeds: Vec<_> =
        files.filter(|it| it.is_file()).map(|it| std::fs::read(it).unwrap()).collect();
    assert!(!seeds.is_empty());
    seeds
}

/// The seeds, and ever longer starts of random bytes, from none.
fn inputs() -> impl Iterator<Item = Input> {
    let random =
        (0..40).map(|n| ehfuzz_gen::seed_bytes(n).into_iter().take((n * n) as usize).collect());
    random.chain(seeds("seeds/generator")).map(|bytes: Vec<u8>| Input::new(&bytes))
}

#[test]
fn the_targets_that_generate_pass() {
    for input in inputs() {
        fuzz::differential(&input);
        fuzz::invariants(&input);
        fuzz::roundtrip(&input);
    }
    inputs().take(12).for_each(|input| fuzz::equivalence(&input));
}

#[test]
fn the_readers_take_their_seeds_whole_and_cut_short() {
    for (folder, target) in [("ir", fuzz::parser as fn(&[u8])), ("seeds/objects", fuzz::objects)] {
        for seed in seeds(folder) {
            (1..=8).for_each(|eighths| target(&seed[..seed.len() * eighths / 8]));
        }
    }
}

#[test]
fn an_input_prints_as_its_program() {
    assert!(
        ehfuzz_ir::parse(&format!("{:?}", Input::new(b"any bytes"))).unwrap().instruction_count()
            > 0
    );
}
