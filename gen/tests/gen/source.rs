use ehfuzz_emu::{Emulator, Externals, Image, Object, Options};
use ehfuzz_gen::{
    ExpectedCall, ExpectedOutcome, ExpectedRun, Inexpressible, Language, Reaction, Source,
};
use ehfuzz_ir::{Module, Target, verify, windows_shapes};
use ehfuzz_oracle::{
    self as oracle, Cause, DEFAULT_SCHEDULES, Interpreter, Outcome, Thrown, Trial, Value,
};

use crate::{config, tool};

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

fn bits(value: &Value) -> u64 {
    match *value {
        Value::Int { bits, .. } | Value::Double(bits) => bits,
        _ => panic!("a generated program passes no {value}"),
    }
}

fn expected_run(module: &Module, Trial { schedule, trace, .. }: &Trial) -> Option<ExpectedRun> {
    let call = |(index, event): (u32, &oracle::Event)| {
        let reaction = match event.reaction.clone() {
            oracle::Reaction::Threw(Thrown::Cxx { ty, value }) => Reaction::Throw { ty, value },
            oracle::Reaction::Threw(Thrown::Seh { code }) => {
                let callee = &module.functions[module.function_named(&event.callee).unwrap()];
                Reaction::Raise { code, result: schedule.result(index, &callee.signature.ret) }
            }
            oracle::Reaction::Returned(Some(value)) => Reaction::Return(bits(&value)),
            _ => Reaction::Return(0),
        };
        ExpectedCall {
            callee: event.callee.to_string(),
            args: event.args.iter().map(bits).collect(),
            reaction,
        }
    };
    let outcome = match trace.outcome.clone() {
        Outcome::Returned(Some(value)) => ExpectedOutcome::Returned(bits(&value)),
        Outcome::Threw { ty, bytes } => ExpectedOutcome::Threw { ty, bytes },
        Outcome::Raised(code) => ExpectedOutcome::Raised(code),
        _ => return None,
    };
    let globals =
        trace.globals.iter().map(|global| (global.name.to_string(), bits(&global.values[0])));
    let calls = (0..).zip(&trace.events).map(call).collect();
    Some(ExpectedRun { args: schedule.args.clone(), calls, outcome, globals: globals.collect() })
}

/// Checks that the program is valid and defined, and gives the runs that source can make.
fn runs(source: &Source) -> Vec<ExpectedRun> {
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
    let runs = found.trials.iter().filter_map(|trial| expected_run(&program.module, trial));
    runs.filter(|run| source.accepts(run)).collect()
}

/// What the file prints, built by clang.
fn output(source: &Source, runs: &[ExpectedRun]) -> String {
    let language = if source.language() == Language::C { "c" } else { "c++" };
    let args = ["-target", source.target().triple(), "-x", language, "-c", "-o", "-", "-"];
    let built = tool("clang-22", &args, &source.file(runs).unwrap());
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let objects = [Object { name: "case.obj", bytes: &built.stdout }];
    let image = Image::link(&objects, &Externals::default()).unwrap();
    let mut printed = Vec::new();
    let run = Emulator::new().exec(&image, &Options::for_exec(), &mut printed).unwrap();
    if printed.is_empty() { run.outcome.to_string() } else { String::from_utf8(printed).unwrap() }
}

#[test]
fn source_behaves_as_its_ir_does() {
    use ehfuzz_gen::Feature::{DynamicAlloca, OveralignedLocal};
    for (language, target) in SETTINGS {
        // LLVM 22 miscompiles funclets in such frames.
        let absent: &[_] =
            if target == Target::X64Gnu { &[] } else { &[DynamicAlloca, OveralignedLocal] };
        let config = config(|config| {
            config.targets = vec![target];
            config.features = config.features.without(absent);
        });
        for seed in 0..8 {
            let source = Source::from_seed(seed, language, &config).unwrap();
            let runs = runs(&source);
            assert!(!runs.is_empty());
            assert_eq!(output(&source, &runs), "ok\n", "{language} for {target:?}, seed {seed}");
        }
    }
}

#[test]
fn the_file_reports_each_kind_of_difference() {
    let source = source(1, SETTINGS[2]);
    let run = runs(&source).swap_remove(0);
    type Change = fn(&mut ExpectedRun);
    let changes: [(Change, &str); 5] = [
        (|run| run.calls[0].args[0] += 1, "run 0, call 0: argument 0 should be"),
        (|run| drop(run.calls.pop()), "expected no call but got"),
        (|run| run.calls.push(run.calls[0].clone()), "but got no call"),
        (|run| run.outcome = ExpectedOutcome::Threw { ty: None, bytes: vec![] }, "expected Other"),
        (|run| run.globals = vec![("g1".into(), 12345)], "global"),
    ];
    for (change, message) in changes {
        let mut run = run.clone();
        change(&mut run);
        let printed = output(&source, &[run]);
        assert!(printed.contains(message), "{printed}");
    }
}

#[test]
fn what_source_cannot_express_is_refused() {
    let source = source(1, SETTINGS[2]);
    let mut run = runs(&source).swap_remove(0);
    run.calls[0].reaction = Reaction::Throw { ty: Some("_ZTI7Derived".into()), value: 0 };
    assert_eq!(source.file(&[run.clone()]), Err(Inexpressible::HasBases("_ZTI7Derived".into())));
    run.calls[0].reaction = Reaction::Raise { code: 1, result: 0 };
    assert_eq!(source.file(&[run]), Err(Inexpressible::ForeignException));
    assert!(
        Source::from_seed(0, Language::C, &config(|config| config.targets = vec![Target::X64Gnu]))
            .is_none()
    );
}

#[test]
fn shrinking_keeps_programs_defined_and_ends_small() {
    for seed in 0..10 {
        let setting = SETTINGS[seed as usize % SETTINGS.len()];
        let word = if setting.0 == Language::C { "__except (" } else { "catch (" };
        let mut best = source(seed, setting);
        best.shrink().step_by(13).for_each(|candidate| drop(runs(&candidate)));
        loop {
            let Some(smaller) = best.shrink().find(|next| next.functions().contains(word)) else {
                break;
            };
            runs(&smaller);
            best = smaller;
        }
        assert!(best.program().module.instruction_count() <= 15, "{}", best.functions());
    }
}
