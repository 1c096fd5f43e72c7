//! The verifier and `opt -passes=verify` give one verdict, on generated programs and on their mutants.
//!
//! `EHFUZZ_AGREEMENT_PROGRAMS` sets how many of each; `-- --nocapture` shows the tally.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Command, Stdio};

use ehfuzz_gen::{Config, Form, from_seed, mutate};
use ehfuzz_ir::{EdgeKind, Function, Module, Op, Operand, Type, edit, parse, verify};
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const DEFAULT_PROGRAMS: usize = 40;

fn count() -> usize {
    std::env::var("EHFUZZ_AGREEMENT_PROGRAMS")
        .map_or(DEFAULT_PROGRAMS, |count| count.parse().expect("a number of programs"))
}

/// What LLVM has against `text`, if anything.
fn llvms_complaint(text: &str) -> Option<String> {
    let mut opt = Command::new("opt-22")
        .args(["-passes=verify", "-disable-output"])
        .env("LLVM_DISABLE_SYMBOLIZATION", "1")
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("opt-22 is missing; run `make setup`");
    opt.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = opt.wait_with_output().unwrap();
    (!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

/// The first rule that `module` breaks, once LLVM and our reading of its text have agreed.
fn verdict(module: &Module, origin: &str) -> &'static str {
    let (violations, text) = (verify(module), module.to_string());
    let shared = violations.iter().find(|violation| !violation.rule.is_stricter_than_llvm());
    let complaint = llvms_complaint(&text);
    assert_eq!(shared.is_some(), complaint.is_some(), "{origin}: {shared:?}\n{complaint:?}");
    let text_is_valid = parse(&text).is_ok_and(|read| verify(&read).is_empty());
    assert_eq!(text_is_valid, violations.is_empty(), "{origin}: the text has another verdict");
    shared.or(violations.first()).map_or("valid", |violation| violation.rule.name())
}

#[test]
fn llvm_agrees_but_for_the_stricter_rules() {
    let count = count();
    let mut config = Config::default();
    config.forms.retain(|&form| form != Form::UnwindsTo);
    let mut tally = BTreeMap::<_, usize>::new();
    let cases = (0..).filter_map(|seed| {
        let module = from_seed(seed, &config).module;
        Some((seed, mutate(&module, seed)?, module))
    });
    for (seed, mutant, module) in cases.take(count) {
        assert_eq!(verdict(&module, &format!("seed {seed}")), "valid");
        let origin = format!("seed {seed}, {}", mutant.name);
        *tally.entry(verdict(&mutant.module, &origin)).or_default() += 1;
    }
    println!("{count} programs are valid for both; their mutants: {tally:#?}");
    assert!(tally.get("valid").is_none_or(|&valid| valid < count), "no mutant was invalid");
}

/// Takes the phis and all values but pads out of use, so that no dominance fault hides a pad's.
fn keep_only_control(function: &mut Function) {
    let is_data = |op: &Op, ty: &Type| !matches!(op, Op::Alloca { .. }) && *ty != Type::Token;
    let values = function.values.clone();
    edit::replace_all_uses(function, |value| {
        let inst = &values[value];
        is_data(&inst.op, &inst.ty).then(|| Operand::Poison(inst.ty.clone()))
    });
    edit::remove_insts(function, |_, op| op.is_phi());
}

/// Gives one unwind edge, parent or bundle another pad.
fn rewire(function: &mut Function, rng: &mut impl Rng) -> Option<()> {
    let pads: Vec<_> = function.insts().filter(|it| function[it.1].op.is_pad()).collect();
    let &(block, pad) = pads.choose(rng)?;
    let is_wired = |op: &Op| op.is_pad() || op.edges().iter().any(|it| it.1 == EdgeKind::Unwind);
    let (_, user) = function.insts().filter(|it| is_wired(&function[it.1].op)).choose(rng)?;
    let moves_edge = rng.random_bool(0.7);
    match &mut function[user].op {
        Op::Invoke { unwind, .. } if moves_edge => *unwind = block,
        Op::CatchSwitch { unwind, .. } | Op::CleanupRet { unwind, .. } if moves_edge => {
            *unwind = rng.random_bool(0.8).then_some(block);
        }
        Op::CatchSwitch { parent, .. } | Op::CleanupPad { parent, .. } => {
            *parent = parent.xor(Some(pad));
        }
        Op::Invoke { call, .. } => call.funclet = call.funclet.xor(Some(pad)),
        op => *op.pad_use_mut()? = pad,
    }
    Some(())
}

#[test]
fn llvm_agrees_on_rewired_pads() {
    let mut config = Config::default();
    config.forms = vec![Form::Funclet];
    let mut tally = BTreeMap::<_, usize>::new();
    let cases = (0..).filter_map(|seed| {
        let (mut module, mut rng) =
            (from_seed(seed, &config).module, ChaCha8Rng::seed_from_u64(seed));
        let with_pads = module.functions.values_mut().filter(|it| it.personality.is_some());
        let function = with_pads.choose(&mut rng)?;
        keep_only_control(function);
        rewire(function, &mut rng)?;
        Some((seed, module))
    });
    for (seed, module) in cases.take(count()) {
        *tally.entry(verdict(&module, &format!("seed {seed}"))).or_default() += 1;
    }
    println!("rewired pads: {tally:#?}");
    assert!(tally.len() > 1, "every mutant had the same verdict");
}
