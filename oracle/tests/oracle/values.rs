//! Arithmetic agrees with LLVM's constant folder, and addresses show only their alignment.

use std::fmt::Write;

use ehfuzz_ir::{Op, Operand};
use ehfuzz_oracle::{Cause, Outcome, Schedule, Undefined, Value};

use crate::{X64, X86, interpreter, module, parse, run, summary, tool};

const OPERATORS: [&str; 13] = [
    "add", "sub", "mul", "shl", "udiv", "sdiv", "lshr", "ashr", "or", "urem", "srem", "and", "xor",
];
const PREDICATES: [&str; 10] = ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];
const BINARY: [&str; 8] =
    ["smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"];

/// Instructions that give `%r` of type `ty` from `a` and `b`.
fn operations(ty: &str, a: i64, b: i64) -> Vec<String> {
    let (one, two) = (format!("{ty} {a}"), format!("{ty} {a}, {ty} {b}"));
    let call = |name: &str, args: &str| format!("%r = call {ty} @llvm.{name}.{ty}({args})");
    let widened = |from: &str, op: String| format!("%n = {op}\n%r = sext {from} %n to {ty}");
    let mut all = Vec::new();
    all.extend(OPERATORS.map(|op| format!("%r = {op} {one}, {b}")));
    all.extend(PREDICATES.map(|it| widened("i1", format!("icmp {it} {one}, {b}"))));
    all.extend(BINARY.map(|name| call(name, &two)));
    all.extend(["fshl", "fshr"].map(|name| call(name, &format!("{two}, {ty} 21"))));
    all.extend(["ctpop", "bswap", "bitreverse"].map(|name| call(name, &one)));
    all.extend(["abs", "ctlz", "cttz"].map(|name| call(name, &format!("{one}, i1 {}", b > 0))));
    for name in ["scmp", "ucmp"] {
        all.push(widened("i8", format!("call i8 @llvm.{name}.i8.{ty}({two})")));
    }
    for name in ["sadd", "uadd", "ssub", "usub", "smul", "umul"] {
        let pair = format!("%p = call {{{ty}, i1}} @llvm.{name}.with.overflow.{ty}({two})\n");
        all.push(format!("{pair}%r = extractvalue {{{ty}, i1}} %p, 0"));
        all.push(pair + &widened("i1", format!("extractvalue {{{ty}, i1}} %p, 1")));
    }
    for (to, from) in [("sitofp", "fptoui"), ("uitofp", "fptosi")] {
        all.push(format!("%d = {to} {one} to double\n%r = {from} double %d to {ty}"));
    }
    all
}

#[test]
fn integers_agree_with_the_constant_folder() {
    let mut text = format!("target triple = \"{X64}\"\n");
    let mut count = 0;
    for width in [16, 64] {
        let (ty, least) = (format!("i{width}"), i64::MIN >> (64 - width));
        let edges = [0, 1, 13, -1, least, !least];
        let pairs = edges.into_iter().flat_map(|a| edges.map(|b| (a, b)));
        for body in pairs.flat_map(|(a, b)| operations(&ty, a, b)) {
            writeln!(text, "define {ty} @f{count}() {{\n{body}\nret {ty} %r\n}}").unwrap();
            count += 1;
        }
    }
    // LLVM declares the intrinsics that the text only calls.
    let before = parse(&tool("opt-22", &["-S"], &text));
    let folded = parse(&tool("opt-22", &["-S", "-passes=instsimplify"], &text));
    let interpreter = interpreter(&before);
    for (_, function) in folded.definitions() {
        let result = interpreter.run(function.name(), &Schedule::default()).result;
        let last = function.terminator(function.entry()).unwrap();
        match (&function[last].op, result) {
            (Op::Ret(Some(Operand::Int { bits, value })), Ok(trace)) => {
                let expected = Value::Int { width: *bits, bits: *value };
                assert_eq!(trace.outcome, Outcome::Returned(Some(expected)), "{}", function.name());
            }
            (Op::Ret(Some(Operand::Poison(_))), Err(stop)) => {
                assert!(matches!(stop.cause, Cause::Undefined(_)), "{stop}");
            }
            (op, result) => panic!("{} folds to {op:?}, but gives {result:?}", function.name()),
        }
    }
    assert_eq!(folded.definitions().count(), count);
}

#[test]
fn each_flag_makes_poison_only_when_it_is_broken() {
    for (instruction, keeps, breaks) in [
        ("add nuw i8 X, 1", "127", "255"),
        ("add nsw i8 X, 1", "255", "127"),
        ("sub nuw i8 X, 1", "128", "0"),
        ("sub nsw i8 X, 1", "0", "128"),
        ("mul nuw i8 X, 2", "127", "128"),
        ("mul nsw i8 X, 2", "-64", "64"),
        ("shl nuw i8 X, 1", "127", "128"),
        ("shl nsw i8 X, 1", "-64", "64"),
        ("udiv exact i8 X, 3", "255", "4"),
        ("sdiv exact i8 X, 3", "-3", "-1"),
        ("lshr exact i8 X, 1", "2", "3"),
        ("ashr exact i8 X, 1", "-2", "-1"),
        ("or disjoint i8 X, 1", "2", "3"),
        ("trunc nuw i16 X to i8", "255", "256"),
        ("trunc nsw i16 X to i8", "-128", "128"),
        ("zext nneg i4 X to i8", "7", "8"),
        ("icmp samesign ult i8 X, 1", "127", "128"),
    ] {
        let ty = if instruction.starts_with("icmp") { "i1" } else { "i8" };
        for (operand, expected) in [(keeps, None), (breaks, Some(Undefined::Poison.into()))] {
            let body = instruction.replace('X', operand);
            let module = module(X64, &format!("define {ty} @f() {{ %r = {body}\n ret {ty} %r }}"));
            let stop = run(&module, &Schedule::default()).result.err();
            assert_eq!(stop.map(|it| it.cause), expected, "{body}");
        }
    }
}

#[test]
fn an_address_shows_its_alignment_and_no_more() {
    let text = "define void @f() {
          %p = alloca [128 x i8], align 64
          %q = getelementptr i8, ptr %p, i32 70
          %start = ptrtoint ptr %p to i64
          %address = ptrtoint ptr %q to i64
          %low = and i64 %address, 63
          call void @see(i64 %low)
          %rest = urem i64 %address, 4
          call void @see(i64 %rest)
          %distance = sub i64 %address, %start
          call void @see(i64 %distance)
          %high = and i64 %address, 64
          call void @see(i64 %high)
          %moved = add i64 %start, 70
          %same = inttoptr i64 %moved to ptr
          store i8 9, ptr %same
          %byte = load i8, ptr %q
          %wide = zext i8 %byte to i64
          call void @see(i64 %wide)
          ret void
        }";
    for triple in [X64, X86] {
        let trace = run(&module(triple, text), &Schedule::default()).result.unwrap();
        assert_eq!(summary(&trace), "6 2 70 9; returns");
        assert_eq!(trace.events[3].args[0], Value::Any);
    }
}
