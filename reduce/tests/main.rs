//! The reducer, with judges built on the interpreter and on faults planted in the passes.

use std::process::Command;

use ehfuzz_compiler::{Fault, Faults, Pass, Stage, lower};
use ehfuzz_gen::{Config, from_seed};
use ehfuzz_ir::{Module, parse, verify, windows_shapes};
use ehfuzz_oracle::{Behaviour, DEFAULT_SCHEDULES, Interpreter, Refinement, Trial};
use ehfuzz_reduce::{Ending, Entered, Judge, Progress, Reduction, Rewrite, Verdict, reduce};

fn trials(module: &Module, entry: &str) -> Vec<Trial> {
    Interpreter::new(module, module.target().unwrap()).explore(entry, 0, DEFAULT_SCHEDULES).trials
}

/// Which step went wrong, and how.
type Symptom = (&'static str, &'static str);

/// The first symptom when each pass, and the lowering, is run alone on `module`.
fn symptom(module: &Module, entry: &str, faults: Faults) -> Option<(Symptom, Entered)> {
    let target = module.target()?;
    let (reference, trials) = (Interpreter::new(module, target), trials(module, entry));
    let mut steps = Pass::ALL.iter().copied().map(Some).chain([None]);
    steps.find_map(|pass| {
        let mut after = module.clone();
        let (name, changed) = match pass {
            Some(pass) => (pass.name(), pass.run(&mut after, faults)),
            None => ("lower", lower(&mut after, target, faults).ok()?),
        };
        if let Some(violation) = verify(changed.then_some(&after)?).first() {
            return Some(((name, violation.rule.name()), Vec::new()));
        }
        let interpreter = reference.transformed(&after);
        let differs = trials.iter().find(|trial| {
            let refinement = interpreter.refines(entry, &trial.schedule, &trial.trace);
            matches!(refinement, Refinement::Differs(_) | Refinement::Undefined(_))
        })?;
        Some(((name, "trace"), differs.blocks.clone()))
    })
}

struct SameSymptom<'a> {
    entry: &'a str,
    faults: Faults,
    wanted: Symptom,
    sizes: Vec<usize>,
}

impl Judge for SameSymptom<'_> {
    fn judge(&mut self, candidate: &Module) -> Verdict {
        assert_eq!((verify(candidate), windows_shapes(candidate)), (vec![], vec![]));
        match symptom(candidate, self.entry, self.faults) {
            Some((symptom, entered)) if symptom == self.wanted => Verdict::Fails(entered),
            _ => Verdict::Passes,
        }
    }

    fn progress(&mut self, progress: &Progress) {
        self.sizes.push(progress.instructions);
    }

    fn rewrites(&self) -> &'static [Rewrite] {
        &[|it| Pass::Promote.run(it, Faults::NONE), |it| Pass::Inline.run(it, Faults::NONE)]
    }
}

/// Reduces the first generated program that shows `fault`.
fn reduce_finding(fault: Fault) -> Option<Reduction> {
    let faults = Faults::NONE.with(fault);
    let (program, wanted) = (0..25).find_map(|seed| {
        let program = from_seed(seed, &Config::default());
        let (wanted, _) = symptom(&program.module, &program.entry, faults)?;
        Some((program, wanted))
    })?;
    let size = program.module.instruction_count();
    let mut judge = SameSymptom { entry: &program.entry, faults, wanted, sizes: Vec::new() };
    let reduction = reduce(program.module, &program.entry, &mut judge);
    let Progress { judged, instructions, .. } = reduction.progress;
    println!(
        "; {fault}: {size} to {instructions} instructions in {judged} verdicts\n{}",
        reduction.module
    );
    assert_eq!(reduction.ending, Ending::Minimal);
    assert_eq!((judge.sizes.len(), judge.sizes[0]), (judged, size));
    let reparsed = parse(&reduction.module.to_string()).unwrap();
    assert_ne!(judge.judge(&reparsed), Verdict::Passes, "{reparsed}");
    Some(reduction)
}

fn median(values: impl Iterator<Item = usize>) -> usize {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable();
    values[values.len() / 2]
}

#[test]
fn findings_of_planted_faults_shrink_to_a_few_instructions() {
    let faults = Fault::all().filter(|it| matches!(it.stage(), Stage::Pass | Stage::Lowering));
    let results: Vec<_> = faults.filter_map(reduce_finding).map(|it| it.progress).collect();
    assert!(results.len() >= 8, "only {} faults were found", results.len());
    assert!(median(results.iter().map(|it| it.instructions)) <= 20, "{results:?}");
    assert!(median(results.iter().map(|it| it.judged)) <= 300, "{results:?}");
}

#[test]
fn the_result_is_the_same_each_time() {
    let text =
        || reduce_finding("nounwind-cleanup-is-empty".parse().unwrap()).unwrap().module.to_string();
    assert_eq!(text(), text());
}

#[test]
fn a_stopped_search_gives_the_last_module_that_failed() {
    let program = from_seed(1, &Config::default());
    let mut seen = Vec::new();
    let mut judge = |candidate: &Module| {
        seen.push(candidate.to_string());
        [Verdict::from(true), Verdict::from(true), Verdict::Passes, Verdict::Stop][seen.len() - 1]
            .clone()
    };
    let reduction = reduce(program.module, &program.entry, &mut judge);
    assert_eq!(
        (reduction.ending, reduction.module.to_string()),
        (Ending::Stopped, seen[1].clone())
    );
}

#[test]
fn a_module_without_the_fault_is_left_alone() {
    let program = from_seed(1, &Config::default());
    let reduction =
        reduce(program.module.clone(), &program.entry, &mut |_: &Module| Verdict::Passes);
    assert_eq!((reduction.ending, reduction.progress.judged), (Ending::NoFault, 1));
    assert_eq!(reduction.module.to_string(), program.module.to_string());
}

#[test]
fn a_long_line_of_blocks_is_joined_and_leaves_no_weight_behind() {
    const BLOCKS: usize = 2000;
    let jumps: String = (0..BLOCKS).map(|n| format!("b{n}: br label %b{}\n", n + 1)).collect();
    let text = format!(
        "declare void @bad()\ndefine void @f() {{\n{jumps}b{BLOCKS}: call void @bad()\nret void\n}}"
    );
    let mut calls_bad = |module: &Module| Verdict::from(module.function_named("bad").is_some());
    let Reduction { module, progress, .. } = reduce(parse(&text).unwrap(), "f", &mut calls_bad);
    assert!(progress.judged < BLOCKS / 2, "{progress:?}");
    let (_, f) = module.definitions().next().unwrap();
    assert_eq!((f.blocks.len(), f.values.len()), (1, 2), "{module}");
}

#[test]
fn a_long_list_is_still_tried_edit_by_edit() {
    const NEEDED: usize = 300;
    let calls = "call void @bad()\ncall void @good()\n".repeat(NEEDED);
    let declarations = "declare void @bad()\ndeclare void @good()";
    let module =
        parse(&format!("{declarations}\ndefine void @f() {{\n{calls}ret void\n}}")).unwrap();
    let mut judge =
        |it: &Module| Verdict::from(it.to_string().matches("call void @bad").count() == NEEDED);
    assert_eq!(reduce(module, "f", &mut judge).progress.instructions, NEEDED + 1);
}

#[test]
fn an_invalid_module_shrinks_and_breaks_no_new_rule() {
    let rules = |module: &Module| -> Vec<_> {
        verify(module).iter().map(|violation| violation.rule).collect()
    };
    let mut sizes = Vec::new();
    for seed in 0..25 {
        let program = from_seed(seed, &Config::default());
        let Some(mutant) = ehfuzz_gen::mutate(&program.module, seed) else { continue };
        let broken = rules(&mutant.module);
        let Some(&wanted) = broken.first() else { continue };
        let mut judge = |candidate: &Module| {
            assert!(rules(candidate).iter().all(|rule| broken.contains(rule)));
            Verdict::from(rules(candidate).contains(&wanted))
        };
        sizes.push(reduce(mutant.module, "", &mut judge).progress.instructions);
    }
    assert!(sizes.len() >= 10 && median(sizes.iter().copied()) <= 10, "{sizes:?}");
}

#[test]
fn clangs_output_shrinks_too() {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../corpus/cxx/rethrow.cpp");
    let flags = ["--target=x86_64-pc-windows-msvc", "-O0", "-S", "-emit-llvm", "-o", "-", source];
    let output =
        Command::new("clang-22").args(flags).output().expect("no clang-22: run `make setup`");
    let module = parse(&String::from_utf8(output.stdout).unwrap()).unwrap();
    let entry = module.definitions().next().unwrap().1.name().to_owned();
    let mut rethrows = |candidate: &Module| {
        let trial = trials(candidate, &entry)
            .into_iter()
            .find(|it| it.behaviours.contains(Behaviour::Rethrow));
        trial.map_or(Verdict::Passes, |trial| Verdict::Fails(trial.blocks))
    };
    let reduction = reduce(module, &entry, &mut rethrows);
    assert_eq!(reduction.ending, Ending::Minimal);
    assert!(reduction.progress.instructions <= 10, "{}", reduction.module);
}
