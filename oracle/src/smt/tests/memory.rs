//! Allocas, globals, pointer arguments and lifetimes.

use super::{MSVC, Original, X86};
use crate::smt::{Equivalence, Unknown};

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
fn a_global_is_seen_when_an_exception_escapes() {
    Original::new(MSVC, COUNTER).forbids(&[("store i32 %x, ptr @count", "")]);
    Original::new(MSVC, &COUNTER.replace("@step", "@see"))
        .allows(&[("store i32 %x, ptr @count", "")]);
}

#[test]
fn a_global_may_have_changed_before_the_call() {
    let verdict = Original::new(MSVC, COUNTER).against(&[("ret i32 %old", "ret i32 0")]);
    let Equivalence::Refuted(found) = verdict else { panic!("{verdict}") };
    assert_eq!(found.initial[0].global, "count");
    assert_ne!(found.initial[0].bits, 0);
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
    // The interpreter gives each pointer a buffer of its own, so it cannot confirm this.
    assert!(matches!(
        Original::new(MSVC, text).against(&forward),
        Equivalence::Unknown(Unknown::Unconfirmed(_))
    ));
    let apart = Original::new(MSVC, &text.replace("(ptr %p", "(ptr noalias %p"));
    apart.allows(&forward).forbids(&[("store i32 1", "store i32 3")]);
    assert_ne!(apart.against(&[("store i32 2", "store i32 3")]), Equivalence::Proved);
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
fn locals_may_share_an_address_but_not_split() {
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
    shown.allows(&[("(ptr %b)", "(ptr %a)")]).forbids(&[("(ptr %a) ; first", "(ptr %b)")]);
    shown.forbids(&[("(ptr %b)", "(ptr null)")]);
}
