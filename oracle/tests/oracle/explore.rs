//! Schedules cover generated programs, replay exactly, and drop what has no trace.

use std::collections::BTreeMap;

use ehfuzz_gen::{Config, from_seed};
use ehfuzz_oracle::{Behaviour, Behaviours, Cause, DEFAULT_SCHEDULES, Interpreter, Undefined};
use strum::VariantArray;

use crate::{X64, interpreter, module};

#[test]
fn generated_programs_are_covered() {
    const PROGRAMS: usize = 1500;
    let (mut reachable, mut executed, mut throw_in_handler, mut trials) = (0, 0, 0, 0);
    let (mut seen, mut dropped) = (Behaviours::default(), BTreeMap::<Cause, usize>::new());
    for seed in 0..PROGRAMS as u64 {
        let program = from_seed(seed, &Config::default());
        let interpreter = Interpreter::new(&program.module, program.target);
        let found = interpreter.explore(&program.entry, seed, DEFAULT_SCHEDULES);
        assert!(found.trials.len() <= 2 * DEFAULT_SCHEDULES && !found.trials.is_empty());
        for it in &found.dropped {
            assert!(matches!(it.stop.cause, Cause::Unspecified(_)), "seed {seed}: {it:?}");
            *dropped.entry(it.stop.cause).or_default() += it.count;
        }
        let own =
            found.trials.iter().fold(Behaviours::default(), |all, it| all.union(it.behaviours));
        throw_in_handler += usize::from(own.contains(Behaviour::ThrowInHandler));
        seen = seen.union(own);
        reachable += found.reachable_pads;
        executed += found.executed_pads;
        trials += found.trials.len();
    }
    println!(
        "{executed} of {reachable} pads, {throw_in_handler} in handlers, {trials} trials, {dropped:?}"
    );
    assert!(executed * 100 >= reachable * 80);
    assert!(throw_in_handler * 100 >= PROGRAMS * 30);
    assert!(trials >= PROGRAMS * DEFAULT_SCHEDULES);
    assert!(dropped.values().sum::<usize>() * 20 < trials);
    assert_eq!(seen.iter().collect::<Vec<_>>(), Behaviour::VARIANTS);
}

#[test]
fn schedules_are_deterministic_and_replay() {
    for seed in 0..50 {
        let program = from_seed(seed, &Config::default());
        let interpreter = Interpreter::new(&program.module, program.target);
        let found = interpreter.explore(&program.entry, 1, DEFAULT_SCHEDULES);
        assert_eq!(found, interpreter.explore(&program.entry, 1, DEFAULT_SCHEDULES));
        assert!(found.trials[0].schedule.throws.is_empty());
        for trial in found.trials {
            assert_eq!(interpreter.run(&program.entry, &trial.schedule).result, Ok(trial.trace));
        }
    }
}

#[test]
fn undefined_runs_are_dropped_and_counted() {
    let module = module(X64, "define i8 @f(i8 %x) { %q = udiv i8 1, %x\n ret i8 %q }");
    let found = interpreter(&module).explore("f", 1, 40);
    assert_eq!(found.trials[0].schedule.args, [1]);
    assert!(found.trials.iter().all(|trial| trial.schedule.args != [0]));
    assert_eq!(found.dropped.len(), 1);
    assert_eq!(found.dropped[0].stop.cause, Undefined::DivisionByZero.into());
}

#[test]
fn a_program_with_one_behaviour_has_one_schedule() {
    let module = module(X64, "define void @f() { call void @see(i64 1)\n ret void }");
    assert_eq!(interpreter(&module).explore("f", 1, DEFAULT_SCHEDULES).trials.len(), 1);
}

#[test]
fn a_throw_may_save_a_run_that_is_otherwise_undefined() {
    let module = module(X64, "define void @f() { call void @step(i32 1)\n unreachable }");
    let found = interpreter(&module).explore("f", 1, DEFAULT_SCHEDULES);
    assert_eq!(found.dropped.len(), 1);
    assert!(found.trials[0].schedule.throws.contains_key(&0));
}

#[test]
fn a_type_that_only_a_rethrow_meets_is_thrown() {
    let source = "void step(int); void see(long long) noexcept;
        extern \"C\" void f() {
          try { step(1); } catch (...) { try { throw; } catch (short) { see(2); } }
        }";
    let module = crate::clang(X64, "c++", &[], source);
    let found = interpreter(&module).explore("f", 1, DEFAULT_SCHEDULES);
    assert_eq!(found.executed_pads, found.reachable_pads);
}
