//! Allocas, globals, pointer arguments and lifetimes.

use super::{MSVC, Original, X86};
use crate::Base;
use crate::smt::Equivalence;

#[test]
fn locals_are_bytes() {
    for triple in [MSVC, X86] {
        let halves = Original::new(
            triple,
            "define i16 @f(i32 %x) {
              %cell = alloca i32
              store i32 %x, ptr %cell
              %high = getelementptr inbounds i8, ptr %cell, i32 2
              %r = load i16, ptr %high
              ret i16 %r
            }",
        );
        halves.allows(&[(
            "%r = load i16, ptr %high",
            "%s = lshr i32 %x, 16\n%r = trunc i32 %s to i16",
        )]);
        halves.forbids(&[("i32 2", "i32 0")]).forbids(&[("i32 2", "i32 4")]);
        halves.forbids(&[("store i32 %x, ptr %cell", "")]);
    }
}

#[test]
fn indices_copies_and_fills() {
    let table = Original::new(
        MSVC,
        "@squares = constant [4 x i32] [i32 0, i32 1, i32 4, i32 9]
        declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
        declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
        define i32 @f(i32 %x) {
          %copy = alloca [4 x i32]
          call void @llvm.memset.p0.i64(ptr %copy, i8 1, i64 16, i1 false)
          call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @squares, i64 16, i1 false)
          %i = and i32 %x, 3
          %at = getelementptr [4 x i32], ptr %copy, i32 0, i32 %i
          %r = load i32, ptr %at
          ret i32 %r
        }",
    );
    table.allows(&[("load i32, ptr %at", "mul i32 %i, %i")]).allows(&[("i8 1,", "i8 2,")]);
    table.forbids(&[("@squares, i64 16", "@squares, i64 12")]).forbids(&[("i32 9", "i32 8")]);
    table.forbids(&[("%r = load", "store i32 1, ptr %copy\n%r = load")]);
}

const COUNTER: &str = "@count = global i32 0
    define i32 @f(i32 %x) {
      %old = load i32, ptr @count
      store i32 %x, ptr @count
      call void @step(i32 0)
      store i32 2, ptr @count
      ret i32 %old
    }";

#[test]
fn a_callee_reads_a_global_unless_it_promises_not_to() {
    let dropped = [("store i32 %x, ptr @count", "")];
    Original::new(MSVC, COUNTER).forbids(&dropped);
    Original::new(MSVC, &COUNTER.replace("@step", "@see")).forbids(&dropped);
    let blind = COUNTER.replace("@step(i32 0)", "@step(i32 0) memory(inaccessiblemem: readwrite)");
    Original::new(MSVC, &blind).forbids(&dropped);
    Original::new(MSVC, &blind.replace("@step", "@see")).allows(&dropped);
}

#[test]
fn a_global_may_have_changed_before_the_call() {
    let verdict = Original::new(MSVC, COUNTER).against(&[("ret i32 %old", "ret i32 0")]);
    let Equivalence::Refuted(found) = verdict else { panic!("{verdict}") };
    assert_eq!(found.schedule.script.unwrap().initial[0].to.base, Base::Global("count".into()));
}

#[test]
fn pointer_arguments_may_alias() {
    let text = "define i32 @f(ptr %p, ptr %q) {
          store i32 1, ptr %p
          store i32 2, ptr %q
          %r = load i32, ptr %p
          ret i32 %r
        }";
    let forward = [("ret i32 %r", "ret i32 1")];
    Original::new(MSVC, text).forbids(&forward);
    Original::new(X86, &text.replace("store i32 2", "store i8 2")).forbids(&forward);
    let apart = Original::new(MSVC, &text.replace("(ptr %p", "(ptr noalias %p"));
    apart.allows(&forward).forbids(&[("store i32 1", "store i32 3")]);
    apart.forbids(&[("store i32 2", "store i32 3")]);
}

#[test]
fn a_local_is_shared_from_the_call_that_captures_it() {
    let text = "declare void @take(ptr)
        declare ptr @give()
        define i32 @f() {
          %cell = alloca i32
          call void @take(ptr %cell)
          store i32 1, ptr %cell
          ; here
          %r = load i32, ptr %cell
          ret i32 %r
        }";
    let (forward, call) =
        ([("ret i32 %r", "ret i32 1")], text.replace("; here", "call void @step(i32 0)"));
    Original::new(MSVC, text).allows(&forward);
    Original::new(MSVC, &call).forbids(&forward).forbids(&[("store i32 1", "store i32 2")]);
    for kept in ["none", "address, read_provenance"] {
        Original::new(MSVC, &call.replace("@take(ptr)", &format!("@take(ptr captures({kept}))")))
            .allows(&forward);
    }
    let given = text.replace("store i32 1", "%p = call ptr @give()\nstore i32 1");
    Original::new(MSVC, &given.replace("; here", "store i32 2, ptr %p")).forbids(&forward);
}

#[test]
fn a_copy_may_have_any_length() {
    let copy = Original::new(
        MSVC,
        "declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
        define void @f(ptr noundef %to, ptr noundef %from, i64 noundef %n) {
          %less = and i64 %n, 62
          call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %n, i1 false)
          call void @step(i32 0)
          ret void
        }",
    );
    copy.allows(&[("%less = and i64 %n, 62", "")]).forbids(&[("i64 %n, i1", "i64 %less, i1")]);
}

#[test]
fn lifetimes_and_stack_marks() {
    let scoped = Original::new(
        MSVC,
        "declare void @llvm.lifetime.start.p0(ptr)
        declare void @llvm.lifetime.end.p0(ptr)
        declare ptr @llvm.stacksave.p0()
        declare void @llvm.stackrestore.p0(ptr)
        define i32 @f(i32 %x) {
          %cell = alloca i32
          call void @llvm.lifetime.start.p0(ptr %cell)
          %mark = call ptr @llvm.stacksave.p0()
          %low = and i32 %x, 3
          %count = add i32 %low, 1
          %array = alloca i32, i32 %count
          %last = getelementptr i32, ptr %array, i32 %low
          store i32 %x, ptr %last
          store i32 5, ptr %cell
          ; here
          %a = load i32, ptr %last
          %b = load i32, ptr %cell
          call void @llvm.stackrestore.p0(ptr %mark)
          call void @llvm.lifetime.end.p0(ptr %cell)
          %r = add i32 %a, %b
          ret i32 %r
        }",
    );
    scoped.allows(&[("%a, %b", "%x, 5"), ("call void @llvm.lifetime.end.p0(ptr %cell)", "")]);
    scoped.forbids(&[("; here", "call void @llvm.lifetime.end.p0(ptr %cell)")]);
    scoped.forbids(&[("; here", "call void @llvm.stackrestore.p0(ptr %mark)")]);
    scoped.forbids(&[("add i32 %low, 1", "add i32 1, 2")]);
}

#[test]
fn live_locals_neither_share_an_address_nor_split() {
    let shown = Original::new(
        MSVC,
        "define void @f() {
          %a = alloca i32
          %b = alloca i32
          call void @see_pointer(ptr %a) ; first
          call void @see_pointer(ptr %b)
          call void @see_pointer(ptr %a)
          ret void
        }",
    );
    assert_ne!(shown.against(&[("(ptr %b)", "(ptr %a)")]), Equivalence::Proved);
    shown.forbids(&[("(ptr %a) ; first", "(ptr %b)")]);
    shown.forbids(&[("(ptr %b)", "(ptr null)")]);
}
