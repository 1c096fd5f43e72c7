//! Each operation means to the solver what it means to the interpreter.

use ehfuzz_ir::{BinaryOp, FloatPredicate, IntPredicate, Target};
use strum::VariantArray;

use super::{MSVC, module};
use crate::smt::{EquivOptions, Equivalence, Solver};
use crate::{Cause, Interpreter, Outcome, Schedule, Value};

const INTEGERS: [&str; 7] = ["0", "1", "5", "-1", "-3", "32767", "-32768"];
const DOUBLES: [&str; 8] = [
    "0.0",
    "-0.0",
    "1.5",
    "-1.0",
    "32768.0",
    "-32768.5",
    "0x7FF0000000000000",
    "0x7FF8000000000000",
];

/// Runs `inst`, with each pair of `values` for `A` and `B`. The solver must call it equal to the
/// interpreter's result, and must allow any result where the interpreter finds none.
fn agree(ty: &str, inst: &str, values: &[&str], declaration: &str) {
    let function =
        |body: &str| module(MSVC, &format!("define {ty} @f() {{\n{body}\n}}\n{declaration}"));
    let proves = |a: &_, b: &_| {
        Solver::new().equiv(a, b, &EquivOptions::default())[0].verdict == Equivalence::Proved
    };
    let seconds = if inst.contains('B') { values } else { &values[..1] };
    for (a, b) in values.iter().flat_map(|a| seconds.iter().map(move |b| (a, b))) {
        let inst = inst.replace('A', a).replace('B', b);
        let computed = function(&format!("%r = {inst}\nret {ty} %r"));
        let run = Interpreter::new(&computed, Target::X64Msvc).run("f", &Schedule::default());
        let result = match run.result.map(|trace| trace.outcome) {
            Ok(Outcome::Returned(Some(Value::Int { bits, .. }))) => bits.to_string(),
            Ok(Outcome::Returned(Some(Value::Double(bits)))) => format!("{bits:#018X}"),
            Err(stop) if !matches!(stop.cause, Cause::Undefined(_)) => panic!("{inst}: {stop}"),
            _ => "poison".to_owned(),
        };
        let folded = function(&format!("ret {ty} {result}"));
        assert!(proves(&computed, &folded), "{inst} is {result}");
        assert!(result == "poison" || proves(&folded, &computed), "{inst} is {result}");
    }
}

#[test]
fn arithmetic_and_comparisons() {
    for &op in BinaryOp::VARIANTS {
        let name: &str = op.into();
        let flags: &[&str] = match name {
            "add" | "sub" | "mul" | "shl" => &["", "nsw", "nuw"],
            "udiv" | "sdiv" | "lshr" | "ashr" => &["", "exact"],
            "or" => &["", "disjoint"],
            _ => &[""],
        };
        let (ty, values) =
            if name.starts_with('f') { ("double", &DOUBLES[..]) } else { ("i16", &INTEGERS[..]) };
        flags.iter().for_each(|flag| agree(ty, &format!("{name} {flag} {ty} A, B"), values, ""));
    }
    for name in IntPredicate::VARIANTS.iter().map(<&str>::from) {
        agree("i1", &format!("icmp {name} i16 A, B"), &INTEGERS, "");
    }
    for name in FloatPredicate::VARIANTS.iter().map(<&str>::from) {
        agree("i1", &format!("fcmp {name} double A, B"), &DOUBLES, "");
    }
}

#[test]
fn conversions() {
    for (cast, to) in [
        ("trunc", "i8"),
        ("trunc nsw", "i8"),
        ("trunc nuw", "i8"),
        ("zext", "i64"),
        ("zext nneg", "i64"),
        ("sext", "i64"),
        ("sitofp", "double"),
        ("uitofp", "double"),
    ] {
        agree(to, &format!("{cast} i16 A to {to}"), &INTEGERS, "");
    }
    for (cast, to) in [("fptosi", "i16"), ("fptoui", "i16"), ("fptosi", "i64"), ("fptoui", "i64")] {
        agree(to, &format!("{cast} double A to {to}"), &DOUBLES, "");
    }
}

#[test]
fn intrinsics() {
    let call = |name: &str, params: &str, args: &str| {
        agree(
            "i16",
            &format!("call i16 @llvm.{name}.i16({args})"),
            &INTEGERS,
            &format!("declare i16 @llvm.{name}.i16({params})"),
        );
    };
    for name in [
        "smin", "smax", "umin", "umax", "scmp.i16", "ucmp.i16", "sadd.sat", "uadd.sat", "ssub.sat",
        "usub.sat",
    ] {
        call(name, "i16, i16", "i16 A, i16 B");
    }
    for name in ["abs", "ctlz", "cttz"] {
        call(name, "i16, i1", "i16 A, i1 false");
        call(name, "i16, i1", "i16 A, i1 true");
    }
    ["ctpop", "bswap", "bitreverse"].iter().for_each(|name| call(name, "i16", "i16 A"));
    ["fshl", "fshr"].iter().for_each(|name| call(name, "i16, i16, i16", "i16 A, i16 77, i16 B"));
}
