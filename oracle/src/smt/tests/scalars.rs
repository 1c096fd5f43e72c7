//! Integers, poison, undef, doubles and attributes.

use super::{MSVC, verdict_with};
use crate::smt::{EquivOptions, Equivalence};

const INTRINSICS: &str = "
declare i8 @llvm.abs.i8(i8, i1)
declare i8 @llvm.smin.i8(i8, i8)
declare i8 @llvm.umax.i8(i8, i8)
declare i8 @llvm.scmp.i8.i8(i8, i8)
declare i8 @llvm.fshl.i8(i8, i8, i8)
declare i8 @llvm.fshr.i8(i8, i8, i8)
declare i8 @llvm.ctpop.i8(i8)
declare i8 @llvm.ctlz.i8(i8, i1)
declare i8 @llvm.cttz.i8(i8, i1)
declare i8 @llvm.bitreverse.i8(i8)
declare i16 @llvm.bswap.i16(i16)
declare i8 @llvm.uadd.sat.i8(i8, i8)
declare i8 @llvm.ssub.sat.i8(i8, i8)
declare { i8, i1 } @llvm.umul.with.overflow.i8(i8, i8)
declare void @llvm.assume(i1)
declare double @llvm.fabs.f64(double)
";

/// Compares two bodies that compute `%r` from `%x` and `%y`. A `;` separates instructions.
fn compare(ty: &str, before: &str, after: &str) -> Equivalence {
    let function = |body: &str| {
        format!(
            "define {ty} @f({ty} noundef %x, {ty} noundef %y) {{\n{}\nret {ty} %r\n}}\n{INTRINSICS}",
            body.replace(';', "\n")
        )
    };
    verdict_with(MSVC, &function(before), &function(after), EquivOptions::default())
}

#[track_caller]
fn refines(ty: &str, before: &str, after: &str) {
    assert_eq!(compare(ty, before, after), Equivalence::Proved, "{before} => {after}");
}

#[track_caller]
fn differs(ty: &str, before: &str, after: &str) {
    let verdict = compare(ty, before, after);
    assert!(matches!(verdict, Equivalence::Refuted(_)), "{before} => {after}: {verdict}");
}

#[test]
fn a_flag_may_be_dropped_but_not_added() {
    for (body, flag) in [
        ("%r = add nsw i8 %x, %y", "nsw"),
        ("%r = add nuw i8 %x, %y", "nuw"),
        ("%r = sub nsw i8 %x, %y", "nsw"),
        ("%r = sub nuw i8 %x, %y", "nuw"),
        ("%r = mul nsw i8 %x, %y", "nsw"),
        ("%r = mul nuw i8 %x, %y", "nuw"),
        ("%r = shl nsw i8 %x, 2", "nsw"),
        ("%r = shl nuw i8 %x, 2", "nuw"),
        ("%r = lshr exact i8 %x, 2", "exact"),
        ("%r = ashr exact i8 %x, 2", "exact"),
        ("%r = udiv exact i8 %x, 3", "exact"),
        ("%r = sdiv exact i8 %x, 3", "exact"),
        ("%r = or disjoint i8 %x, %y", "disjoint"),
        ("%w = zext nneg i8 %x to i16; %r = trunc i16 %w to i8", "nneg"),
        ("%n = trunc nuw i8 %x to i4; %r = zext i4 %n to i8", "nuw"),
        ("%n = trunc nsw i8 %x to i4; %r = zext i4 %n to i8", "nsw"),
        ("%c = icmp samesign ult i8 %x, %y; %r = zext i1 %c to i8", "samesign"),
    ] {
        refines("i8", body, &body.replace(flag, ""));
        differs("i8", &body.replace(flag, ""), body);
    }
}

#[test]
fn integer_rewrites() {
    refines(
        "i64",
        "%a = and i64 %x, %y; %o = or i64 %x, %y; %r = add i64 %a, %o",
        "%r = add i64 %x, %y",
    );
    refines(
        "i32",
        "%s = add nsw i32 %x, 1; %c = icmp sgt i32 %s, %x; %r = zext i1 %c to i32",
        "%r = add i32 0, 1",
    );
    differs(
        "i32",
        "%s = add i32 %x, 1; %c = icmp sgt i32 %s, %x; %r = zext i1 %c to i32",
        "%r = add i32 0, 1",
    );
    differs("i32", "%r = sdiv i32 %x, 4", "%r = ashr i32 %x, 2");
    differs("i32", "%m = and i32 %y, 31; %r = shl i32 %x, %m", "%r = shl i32 %x, %y");
}

#[test]
fn z3_finds_the_one_input_that_differs() {
    let rare = "%m = mul i32 %x, 1234567; %c = icmp eq i32 %m, 987654321; %r = select i1 %c, i32 7, i32 %x";
    let Equivalence::Refuted(found) = compare("i32", "%r = add i32 %x, 0", rare) else { panic!() };
    assert_eq!((found.schedule.args[0] as u32).wrapping_mul(1_234_567), 987_654_321);
}

#[test]
fn undefined_behaviour_may_go_but_not_come() {
    for unused in [
        "%u = udiv i8 %x, %y",
        "%d = or i8 %y, 1; %u = srem i8 %x, %d",
        "%c = icmp ne i8 %x, 77; call void @llvm.assume(i1 %c)",
    ] {
        let with = format!("{unused}; %r = add i8 %x, 1");
        refines("i8", &with, "%r = add i8 %x, 1");
        differs("i8", "%r = add i8 %x, 1", &with);
    }
}

#[test]
fn poison_undef_and_freeze() {
    let guarded = "%p = shl i8 1, %y; %c = icmp ult i8 %y, 8; %r = select i1 %c, i8 %p, i8 0";
    let masked =
        "%p = shl i8 1, %y; %c = icmp ult i8 %y, 8; %m = sext i1 %c to i8; %r = and i8 %p, %m";
    differs("i8", guarded, masked);
    refines(
        "i8",
        guarded,
        &masked.replace("%p = shl i8 1, %y", "%q = shl i8 1, %y; %p = freeze i8 %q"),
    );
    refines("i8", "%r = add i8 %x, undef", "%r = add i8 0, 5");
    refines("i8", "%r = add i8 %x, poison", "%r = add i8 0, 5");
    differs("i8", "%r = add i8 0, 5", "%r = add i8 %x, undef");
    refines("i8", "%r = and i8 undef, 1", "%r = add i8 0, 1");
    assert_ne!(compare("i8", "%r = and i8 undef, 1", "%r = add i8 0, 2"), Equivalence::Proved);
    let frozen = "%p = add nsw i8 %x, %y; %r = freeze i8 %p";
    refines("i8", frozen, frozen);
    // The source may pick the wrapped sum, so one run of the interpreter shows no fault.
    assert!(!matches!(compare("i8", frozen, "%r = add i8 %x, %y"), Equivalence::Refuted(_)));
    assert_ne!(compare("i8", frozen, "%r = add nsw i8 %x, %y"), Equivalence::Proved);
}

#[test]
fn intrinsics_equal_their_expansions() {
    let reversed =
        "%v = call i8 @llvm.bitreverse.i8(i8 %x); %r = call i8 @llvm.ctlz.i8(i8 %v, i1 false)";
    let counted = "%n = xor i8 %x, -1; %d = add i8 %x, -1; %l = and i8 %n, %d; %r = call i8 @llvm.ctpop.i8(i8 %l)";
    for (call, expansion) in [
        (
            "@llvm.abs.i8(i8 %x, i1 false)",
            "%n = sub i8 0, %x; %c = icmp sgt i8 %x, 0; %r = select i1 %c, i8 %x, i8 %n",
        ),
        ("@llvm.smin.i8(i8 %x, i8 %y)", "%c = icmp sgt i8 %x, %y; %r = select i1 %c, i8 %y, i8 %x"),
        ("@llvm.umax.i8(i8 %x, i8 %y)", "%c = icmp ugt i8 %x, %y; %r = select i1 %c, i8 %x, i8 %y"),
        (
            "@llvm.scmp.i8.i8(i8 %x, i8 0)",
            "%s = ashr i8 %x, 7; %c = icmp ne i8 %x, 0; %z = zext i1 %c to i8; %r = or i8 %s, %z",
        ),
        (
            "@llvm.fshl.i8(i8 %x, i8 %y, i8 11)",
            "%h = shl i8 %x, 3; %l = lshr i8 %y, 5; %r = or i8 %h, %l",
        ),
        ("@llvm.fshr.i8(i8 %x, i8 %y, i8 8)", "%r = add i8 %y, 0"),
        ("@llvm.cttz.i8(i8 %x, i1 false)", reversed),
        ("@llvm.cttz.i8(i8 %x, i1 false)", counted),
        (
            "@llvm.uadd.sat.i8(i8 %x, i8 %y)",
            "%s = add i8 %x, %y; %c = icmp ult i8 %s, %x; %r = select i1 %c, i8 -1, i8 %s",
        ),
        (
            "@llvm.ssub.sat.i8(i8 %x, i8 1)",
            "%s = add i8 %x, -1; %c = icmp eq i8 %x, -128; %r = select i1 %c, i8 %x, i8 %s",
        ),
    ] {
        refines("i8", &format!("%r = call i8 {call}"), expansion);
        refines("i8", expansion, &format!("%r = call i8 {call}"));
    }
    refines(
        "i16",
        "%r = call i16 @llvm.bswap.i16(i16 %x)",
        "%h = shl i16 %x, 8; %l = lshr i16 %x, 8; %r = or i16 %h, %l",
    );
    let wraps = "%p = call { i8, i1 } @llvm.umul.with.overflow.i8(i8 %x, i8 3); %c = extractvalue { i8, i1 } %p, 1; %r = zext i1 %c to i8";
    refines("i8", wraps, "%c = icmp ugt i8 %x, 85; %r = zext i1 %c to i8");
    differs("i8", wraps, "%c = icmp ugt i8 %x, 84; %r = zext i1 %c to i8");
    differs(
        "i8",
        "%r = call i8 @llvm.abs.i8(i8 %x, i1 false)",
        "%r = call i8 @llvm.abs.i8(i8 %x, i1 true)",
    );
}

#[test]
fn doubles() {
    refines("double", "%r = fadd double %x, %y", "%r = fadd double %y, %x");
    refines("double", "%r = fsub double %x, 2.0", "%r = fadd double %x, -2.0");
    refines("double", "%r = fdiv double %x, 4.0", "%r = fmul double %x, 0.25");
    differs("double", "%r = fsub double %x, %y", "%r = fsub double %y, %x");
    let pick = |test: &str| format!("%c = fcmp {test}; %r = select i1 %c, double 1.0, double 2.0");
    refines("double", &pick("olt double %x, %y"), &pick("ogt double %y, %x"));
    differs("double", &pick("olt double %x, %y"), &pick("ult double %x, %y"));
    let absolute = "%n = fneg double %x; %c = fcmp olt double %x, 0.0; %r = select i1 %c, double %n, double %x";
    differs("double", absolute, "%r = call double @llvm.fabs.f64(double %x)");
    refines(
        "i32",
        "%d = sitofp i32 %x to double; %r = fptosi double %d to i32",
        "%r = add i32 %x, 0",
    );
}

#[test]
fn inferred_attributes_must_be_true() {
    let masked = super::Original::new(
        MSVC,
        "@g = global i32 0
        define i32 @f(i32 noundef %x) {
          %r = and i32 %x, 7
          store i32 %x, ptr @g
          call void @step(i32 %r)
          ret i32 %r
        }",
    );
    masked.allows(&[("define i32", "define noundef range(i32 0, 8) i32")]);
    masked.forbids(&[("%x) {", "%x) nounwind {")]);
    for lie in [
        ("define i32", "define range(i32 0, 7) i32"),
        ("%x) {", "%x) memory(read) {"),
        ("%x) {", "%x) noreturn {"),
    ] {
        assert_ne!(masked.against(&[lie]), Equivalence::Proved);
    }
}
