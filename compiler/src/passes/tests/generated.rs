//! Properties over generated programs.

use ehfuzz_gen::{Config, from_seed};
use ehfuzz_ir::{Module, Personality};

use super::{Reference, target};
use crate::passes::surgery::Forms;
use crate::{Fault, Faults, Pass, Stage, lower};

const PASSES_PER_PROGRAM: u32 = 6;

/// The first thing that goes wrong when the program of `seed` meets some passes and is lowered.
fn complaint(seed: u64, faults: Faults, changes: &mut [usize]) -> Option<String> {
    let program = from_seed(seed, &Config::default());
    let reference = Reference::new(&program.module, &program.entry);
    let mut module = program.module.clone();
    let check_lowered = |module: &Module| {
        let mut lowered = module.clone();
        match lower(&mut lowered, target(module), faults) {
            Ok(false) => None,
            Ok(true) => reference.complaint(&lowered).or_else(|| leftover(&lowered)),
            Err(error) => Some(error.to_string()),
        }
    };
    if let Some(complaint) = check_lowered(&module) {
        return Some(format!("lowering: {complaint}\n{module}"));
    }
    // The digits of a scrambled seed pick the passes.
    let digits = (seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> u32::BITS) as usize;
    for index in
        (0..PASSES_PER_PROGRAM).map(|at| digits / Pass::ALL.len().pow(at) % Pass::ALL.len())
    {
        let (pass, before) = (Pass::ALL[index], module.clone());
        if !pass.run(&mut module, faults) {
            assert_eq!(
                module.to_string(),
                before.to_string(),
                "{pass} says that it changed nothing"
            );
        } else if let Some(complaint) = reference.complaint(&module) {
            return Some(format!("{pass}: {complaint}\n{before}\n; after\n{module}"));
        } else {
            changes[index] += 1;
        }
    }
    check_lowered(&module).map(|complaint| format!("lowering after passes: {complaint}\n{module}"))
}

/// A form that the back end does not take.
fn leftover(module: &Module) -> Option<String> {
    let mut functions = module.definitions().map(|it| it.1);
    let found = functions.find(|function| {
        let forms = Forms::of(function);
        let is_gnu = module.personality_of(function) == Some(Personality::GnuSeh);
        forms.unwinds_to || forms.landingpads && !is_gnu
    });
    found.map(|function| format!("@{} is not lowered", function.name()))
}

#[test]
fn passes_and_lowerings_keep_programs_valid_and_their_traces() {
    let programs = std::env::var("PROGRAMS").map_or(300, |count| count.parse().unwrap());
    let mut changes = vec![0; Pass::ALL.len()];
    for seed in 0..programs {
        if let Some(complaint) = complaint(seed, Faults::NONE, &mut changes) {
            panic!("seed {seed}: {complaint}");
        }
    }
    assert!(changes.iter().all(|&count| count > 0), "{:?} changed {changes:?}", Pass::ALL);
}

#[test]
fn each_planted_fault_breaks_a_generated_program() {
    let mut changes = vec![0; Pass::ALL.len()];
    let mut faults = Fault::all().collect::<Vec<_>>();
    faults.retain(|&fault| {
        let mut is_found = |seed| complaint(seed, Faults::NONE.with(fault), &mut changes).is_some();
        matches!(fault.stage(), Stage::Pass | Stage::Lowering)
            && (0..1500)
                .find(|&seed| is_found(seed))
                .inspect(|seed| println!("{fault}: {seed}"))
                .is_none()
    });
    assert_eq!(faults, []);
}
