use ehfuzz_gen::{Language, Source};
use ehfuzz_ir::{Target, verify, windows_shapes};
use ehfuzz_oracle::{Cause, DEFAULT_SCHEDULES, Interpreter};

use crate::config;

const SETTINGS: [(Language, Target); 5] = [
    (Language::Cpp, Target::X64Msvc),
    (Language::Cpp, Target::X86Msvc),
    (Language::Cpp, Target::X64Gnu),
    (Language::C, Target::X64Msvc),
    (Language::C, Target::X86Msvc),
];

fn source(seed: u64, (language, target): (Language, Target)) -> Source {
    Source::from_seed(seed, language, &config(|config| config.targets = vec![target])).unwrap()
}

fn assert_valid_and_defined(source: &Source) {
    let program = source.program();
    assert!(verify(&program.module).is_empty() && windows_shapes(&program.module).is_empty());
    let found = Interpreter::new(&program.module, program.target).explore(
        &program.entry,
        0,
        DEFAULT_SCHEDULES,
    );
    for dropped in &found.dropped {
        assert!(
            matches!(dropped.stop.cause, Cause::Unspecified(_)),
            "{}\n{}",
            dropped.stop,
            source.functions()
        );
    }
}

#[test]
fn programs_are_valid_and_defined() {
    for setting in SETTINGS {
        (0..8).for_each(|seed| assert_valid_and_defined(&source(seed, setting)));
    }
}

#[test]
fn shrinking_keeps_programs_defined_and_ends_small() {
    for seed in 0..10 {
        let setting = SETTINGS[seed as usize % SETTINGS.len()];
        let word = if setting.0 == Language::C { "__except (" } else { "catch (" };
        let mut best = source(seed, setting);
        best.shrink().step_by(13).for_each(|candidate| assert_valid_and_defined(&candidate));
        loop {
            let Some(smaller) = best.shrink().find(|next| next.functions().contains(word)) else {
                break;
            };
            assert_valid_and_defined(&smaller);
            best = smaller;
        }
        assert!(best.program().module.instruction_count() <= 15, "{}", best.functions());
    }
}
