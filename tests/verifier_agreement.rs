//! The verifier and `opt -passes=verify` give one verdict, on generated programs and on their mutants.
//!
//! `EHFUZZ_AGREEMENT_PROGRAMS` sets how many of each; `-- --nocapture` shows the tally.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Command, Stdio};

use ehfuzz_gen::{Config, Form, from_seed, mutate};
use ehfuzz_ir::{Module, parse, verify};

const DEFAULT_PROGRAMS: usize = 40;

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
    let count = std::env::var("EHFUZZ_AGREEMENT_PROGRAMS")
        .map_or(DEFAULT_PROGRAMS, |count| count.parse().expect("a number of programs"));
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
