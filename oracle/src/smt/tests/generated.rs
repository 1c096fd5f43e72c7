//! Generated programs and their mutants.

use ehfuzz_gen::{Config, from_seed, mutate, perturb};

use crate::smt::{Dominance, EquivOptions, Equivalence, Solver};
use crate::{Interpreter, Refinement};

#[test]
fn z3_and_the_verifier_agree() {
    let (mut solver, mut violated) = (Solver::new(), 0);
    for seed in 0..200 {
        let module = from_seed(seed, &Config::default()).module;
        assert_eq!(solver.check_dominance(&module), Dominance::Holds, "seed {seed}");
        for mutant in (0..3).filter_map(|variant| mutate(&module, seed * 3 + variant)) {
            violated += solver
                .cross_check(&mutant.module)
                .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        }
    }
    assert!(violated > 50);
}

#[test]
fn mutants_that_differ_are_refuted_whatever_was_asked_before() {
    let mut config = Config::default();
    config.single_function = true;
    let (mut solver, mut refuted) = (Solver::new(), 0);
    for seed in 0..30 {
        let program = from_seed(seed, &config);
        let Some(mutant) = perturb(&program.module, seed) else { continue };
        let before = Interpreter::new(&program.module, program.target);
        let after = before.transformed(&mutant.module);
        let differs = before.explore(&program.entry, seed, 16).trials.iter().any(|trial| {
            matches!(
                after.refines(&program.entry, &trial.schedule, &trial.trace),
                Refinement::Differs(_)
            )
        });
        if differs {
            let verdicts = solver.equiv(&program.module, &mutant.module, &EquivOptions::default());
            assert!(
                verdicts.iter().any(|it| matches!(it.verdict, Equivalence::Refuted(_))),
                "seed {seed}: {verdicts:?}"
            );
            assert_eq!(
                verdicts,
                Solver::new().equiv(&program.module, &mutant.module, &EquivOptions::default())
            );
            refuted += 1;
        }
    }
    assert!(refuted >= 10);
}
