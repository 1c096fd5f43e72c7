use std::collections::BTreeSet;

use ehfuzz_gen::{Config, from_seed, mutate, perturb};
use ehfuzz_ir::{Module, verify};
use ehfuzz_oracle::{DEFAULT_SCHEDULES, Interpreter, Refinement};

use crate::{llvm_verifies, without_unwinds_to};

#[test]
fn most_mutants_are_invalid_for_many_reasons() {
    let (mut invalid, mut rules) = (0, BTreeSet::new());
    for seed in 0..1000 {
        let mutant = mutate(&from_seed(seed, &Config::default()).module, seed).unwrap();
        let violations = verify(&mutant.module);
        invalid += usize::from(!violations.is_empty());
        rules.extend(violations.iter().map(|violation| violation.rule.name()));
    }
    assert!(invalid > 700, "{invalid}");
    assert!(rules.len() >= 20, "{rules:?}");
}

#[test]
fn llvm_judges_mutants_as_the_verifier_does() {
    for seed in 0..150 {
        let mutant = mutate(&from_seed(seed, &without_unwinds_to()).module, seed).unwrap();
        let ours = verify(&mutant.module);
        let theirs = llvm_verifies(&mutant.module.to_string());
        let agree = match theirs {
            Ok(()) => ours.iter().all(|violation| violation.rule.is_stricter_than_llvm()),
            Err(_) => !ours.is_empty(),
        };
        assert!(agree, "seed {seed}, {}: {theirs:?} but {ours:?}", mutant.name);
    }
}

#[test]
fn most_perturbations_show_in_a_trace() {
    let shows = |&seed: &u64| {
        let program = from_seed(seed, &Config::default());
        let mutant = perturb(&program.module, seed).unwrap();
        let original = Interpreter::new(&program.module, program.target);
        let changed = original.transformed(&mutant.module);
        let trials = original.explore(&program.entry, seed, DEFAULT_SCHEDULES).trials;
        trials.iter().any(|trial| {
            !matches!(
                changed.refines(&program.entry, &trial.schedule, &trial.trace),
                Refinement::Holds
            )
        })
    };
    let shown = (0..200).filter(shows).count();
    assert!(shown > 120, "{shown}");
}

#[test]
fn an_empty_module_has_no_mutant() {
    assert!(mutate(&Module::default(), 0).is_none() && perturb(&Module::default(), 0).is_none());
}
