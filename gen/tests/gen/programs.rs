use std::collections::BTreeSet;

use arbitrary::Unstructured;
use ehfuzz_gen::{Config, Feature, Features, Form, Kind, Program, from_seed, generate, seed_bytes};
use ehfuzz_ir::{Cfg, Op, Target, ValueId, verify, windows_shapes};

use crate::{config, llvm_verifies, without_unwinds_to};

fn from_bytes(bytes: &[u8]) -> Program {
    generate(&mut Unstructured::new(bytes), &Config::default())
}

fn assert_valid(program: &Program) {
    let violations = [verify(&program.module), windows_shapes(&program.module)].concat();
    assert!(violations.is_empty(), "{}\n{program:?}", violations[0]);
}

fn median(mut values: Vec<usize>) -> usize {
    values.sort_unstable();
    values[values.len() / 2]
}

#[test]
fn any_bytes_give_a_valid_program() {
    for seed in 0..2000 {
        let length = [0, 1, 7, 40, 300, 2048][seed as usize % 6];
        assert_valid(&from_bytes(&seed_bytes(seed)[..length]));
    }
    (0..=u8::MAX).for_each(|byte| assert_valid(&from_bytes(&[byte; 5000])));
}

#[test]
fn llvm_accepts_the_programs() {
    for seed in 0..100 {
        let program = from_seed(seed, &without_unwinds_to());
        assert_eq!(llvm_verifies(&program.module.to_string()), Ok(()), "seed {seed}");
    }
}

#[test]
fn programs_for_llvm_need_no_lowering() {
    let mut config = without_unwinds_to();
    config.for_llvm = true;
    (0..300).for_each(|seed| {
        let module = from_seed(seed, &config).module;
        for (_, function) in module.definitions() {
            let has_funclets =
                module.personality_of(function).is_some_and(|it| it.traits().uses_funclets);
            let is_landingpad =
                |(_, value): (_, ValueId)| matches!(function[value].op, Op::LandingPad { .. });
            assert!(!has_funclets || !function.insts().any(is_landingpad), "seed {seed}");
        }
    });
}

#[test]
fn the_median_program_is_large_enough_and_no_more() {
    let programs: Vec<_> =
        (0..500).map(|seed| from_seed(seed, &Config::default()).module).collect();
    let instructions = median(programs.iter().map(|module| module.instruction_count()).collect());
    let blocks =
        programs.iter().map(|module| module.definitions().map(|(_, f)| f.layout.len()).sum());
    assert!((150..400).contains(&instructions), "{instructions}");
    assert!(median(blocks.collect()) >= 30);
}

#[test]
fn a_changed_byte_changes_few_calls() {
    let sites = |bytes: &[u8]| -> BTreeSet<u64> {
        let module = from_bytes(bytes).module;
        let calls = module
            .definitions()
            .flat_map(|(_, f)| f.insts().filter_map(|(_, inst)| f[inst].op.call()));
        calls.filter_map(|call| call.args.first()?.as_int()).collect()
    };
    let mut percents = Vec::new();
    for seed in 0..300 {
        let mut bytes = seed_bytes(seed)[..256].to_vec();
        let before = sites(&bytes);
        bytes[seed as usize % 256] ^= 1;
        let after = sites(&bytes);
        if before != after {
            percents.push(100 * before.intersection(&after).count() / before.len());
        }
    }
    assert!(percents.len() > 60, "only {} changes had an effect", percents.len());
    let kept = median(percents);
    assert!(kept >= 80, "{kept}% of the calls stay");
}

#[test]
fn a_few_bytes_choose_the_target_and_the_form() {
    for seed in 0..50 {
        let (bytes, mut other) = (seed_bytes(seed), seed_bytes(seed + 50));
        ehfuzz_gen::sort_places().into_iter().for_each(|place| other[place] = bytes[place]);
        let [one, other] = [bytes, other].map(|it| from_bytes(&it));
        assert_eq!((one.target, one.form), (other.target, other.form));
    }
}

#[test]
fn the_config_picks_target_form_and_kind() {
    let config = config(|config| {
        config.targets = vec![Target::X86Msvc];
        config.forms = vec![Form::UnwindsTo];
        config.kinds = vec![Kind::Graph];
    });
    for program in (0..50).map(|seed| from_seed(seed, &config)) {
        assert_eq!(
            (program.target, program.form, program.kind),
            (Target::X86Msvc, Form::UnwindsTo, Kind::Graph)
        );
        assert!(program.module.to_string().contains("unwinds to"));
    }
}

#[test]
fn an_impossible_config_says_so_and_still_gives_programs() {
    let gnu_funclets = config(|config| {
        (config.targets, config.forms) = (vec![Target::X64Gnu], vec![Form::Funclet])
    });
    let empty = config(|config| {
        (config.targets, config.forms, config.kinds) = (vec![], vec![], vec![]);
        config.features = Features::from_iter([]);
    });
    for config in [gnu_funclets, empty] {
        assert!(!config.is_satisfiable());
        (0..50).for_each(|seed| assert_valid(&from_seed(seed, &config)));
    }
}

#[test]
fn a_switch_that_is_off_keeps_its_feature_out() {
    // These also come about by chance, or as a part of another.
    let incidental = [Feature::EarlyExit, Feature::RegisterPressure, Feature::PromotableLocal];
    for &feature in
        Feature::ALL.iter().filter(|feature| feature.is_switch() && !incidental.contains(feature))
    {
        let config = config(|config| config.features = Features::ALL.without(&[feature]));
        for seed in 0..60 {
            let found =
                from_seed(seed, &config).features.iter().any(|site| site.feature == feature);
            assert!(!found, "{feature}, seed {seed}");
        }
    }
}

#[test]
fn a_single_function_has_no_loop() {
    let config = config(|config| config.single_function = true);
    for program in (0..300).map(|seed| from_seed(seed, &config)) {
        assert_valid(&program);
        let functions: Vec<_> = program.module.definitions().collect();
        let [(_, function)] = functions[..] else { panic!("{program:?}") };
        let cfg = Cfg::new(function);
        for &block in cfg.reverse_postorder() {
            assert!(cfg.out_edges(block).iter().all(|edge| cfg.rank(edge.0) > cfg.rank(block)));
        }
    }
}
