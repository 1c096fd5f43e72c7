//! No right rewrite is refuted: `opt`'s passes over C++ and Rust.

use ehfuzz_ir::{Function, Module, Op, Operand};
use ehfuzz_oracle::smt::Equivalence;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::sources::{builds, opt};
use super::{Tally, corpus, keep, size};
use crate::{GNU, X64, X86, parse, tool};

const COMBINE: &str = "instcombine<no-verify-fixpoint>";

/// A name, what makes the first version, and what makes the second of that.
const PIPELINES: [(&str, &str, &str); 8] = [
    ("sroa", "verify", "sroa"),
    ("instcombine", "sroa", COMBINE),
    ("simplifycfg", "sroa", "simplifycfg"),
    ("gvn", "verify", "gvn"),
    ("four", "verify", "sroa,instcombine<no-verify-fixpoint>,simplifycfg,gvn"),
    ("memory", "sroa", "early-cse<memssa>,memcpyopt,dse,loop-mssa(licm),jump-threading"),
    ("inline", "sroa", "cgscc(inline)"),
    ("O2", "verify", "default<O2>"),
];

/// The kind of each instruction, and how many of its operands are values.
fn outline(function: &Function) -> Vec<(std::mem::Discriminant<Op>, usize)> {
    let described = function.insts().map(|(_, inst)| {
        let mut values = 0;
        function[inst]
            .op
            .for_each_operand(|it| values += usize::from(matches!(it, Operand::Value(_))));
        (std::mem::discriminant(&function[inst].op), values)
    });
    described.collect()
}

/// The functions with an invoke whose instructions a pass has changed.
fn changed<'m>(before: &'m Module, after: &Module) -> Vec<&'m str> {
    let is_changed = |function: &&Function| {
        let later = after.function_named(function.name()).map(|id| &after.functions[id]);
        function.insts().any(|(_, inst)| matches!(function[inst].op, Op::Invoke { .. }))
            && later
                .is_some_and(|later| !later.is_declaration() && outline(later) != outline(function))
    };
    before.functions.values().filter(is_changed).map(Function::name).collect()
}

#[test]
fn most_are_proved_and_none_is_refuted() {
    let (mut tally, mut refuted, mut random) =
        (Tally::default(), Vec::new(), ChaCha8Rng::seed_from_u64(0));
    let builds = builds();
    // Rust has few builds, so each counts three times.
    let weight = |is_rust: bool| if is_rust { 3 } else { 1 };
    let share = size(28).div_ceil(builds.iter().map(|it| weight(it.is_rust())).sum());
    for (number, build) in builds.iter().enumerate() {
        let (text, mut left) = (build.text(), share * weight(build.is_rust()));
        for turn in 0..PIPELINES.len() {
            let (pipeline, first, second) = PIPELINES[(number * 3 + turn) % PIPELINES.len()];
            let wanted = left.div_ceil(PIPELINES.len() - turn);
            if wanted == 0 {
                break;
            }
            let first = opt(&text, first);
            let second = opt(&first, second);
            let (before, after, label) =
                (parse(&first), parse(&second), format!("{}-{pipeline}", build.label()));
            let mut names = changed(&before, &after);
            names.shuffle(&mut random);
            for name in names.into_iter().take(wanted) {
                left -= 1;
                let verdict = tally.compare(build.kind(), [&before, &after], name);
                let time = tally.times[tally.times.len() - 1];
                if matches!(verdict, Equivalence::Refuted(_) | Equivalence::Unknown(_))
                    || time.as_secs() >= 3
                {
                    println!("{label} @{name} in {time:.1?}: {verdict}");
                    keep(&label, || [first.clone(), second.clone()]);
                }
                refuted.extend(
                    matches!(verdict, Equivalence::Refuted(_)).then(|| format!("{label} @{name}")),
                );
            }
        }
    }
    tally.print();
    assert_eq!(refuted, [""; 0]);
    assert!(tally.count("unknown") * 10 <= tally.times.len() * 3, "fewer than 70% are decided");
}

#[test]
fn plain_try_and_catch_is_proved_across_each_pass() {
    for (file, triple) in ["phi_in_pad", "try_in_catch"]
        .into_iter()
        .flat_map(|it| [X64, X86, GNU].map(|triple| (it, triple)))
    {
        let file = corpus(&format!("cxx/{file}.cpp")).display().to_string();
        let flags = [
            "-O0",
            "-Xclang",
            "-disable-O0-optnone",
            "-S",
            "-emit-llvm",
            "-target",
            triple,
            "-o",
            "-",
            &file,
        ];
        let mut text = tool("clang-22", &flags, "");
        for pass in ["sroa", COMBINE, "simplifycfg", "gvn"] {
            let before = parse(&text);
            text = opt(&text, pass);
            for answer in
                ehfuzz_oracle::smt::Comparison::new(&before, &parse(&text), &Default::default())
            {
                let is_proved =
                    matches!(answer.verdict, Equivalence::Proved | Equivalence::ProvedUpTo(_));
                assert!(
                    is_proved,
                    "{file} for {triple}, {pass}, @{}: {}",
                    answer.name, answer.verdict
                );
            }
        }
    }
}
