//! Loops, calls, limits, and each kind of answer.

use super::{MSVC, Original, module, verdict_with};
use crate::smt::{EquivOptions, Equivalence, Solver, Unknown, Unmodelled};

const LOOP: &str = "define i32 @f(i32 %n) {
    entry:
      br label %test
    test:
      %i = phi i32 [ 0, %entry ], [ %next, %body ]
      %more = icmp ult i32 %i, %n
      br i1 %more, label %body, label %done
    body:
      call void @step(i32 %i)
      %next = add i32 %i, 1
      br label %test
    done:
      ret i32 %i
    }";

#[test]
fn a_loop_is_proved_up_to_the_bound() {
    let original = Original::new(MSVC, LOOP);
    let verdict = original.against(&[("ret i32 %i", "ret i32 %n")]);
    assert_eq!(verdict.to_string(), "proved up to 4 iterations");
    let wrong_at = |lap: u32| {
        format!(
            "%odd = icmp eq i32 %i, {lap}\n%shown = select i1 %odd, i32 0, i32 %i\ncall void @step(i32 %shown)"
        )
    };
    original.forbids(&[("call void @step(i32 %i)", &wrong_at(3))]);
    let late = LOOP.replace("call void @step(i32 %i)", &wrong_at(6));
    assert_eq!(
        verdict_with(MSVC, LOOP, &late, EquivOptions::default()),
        Equivalence::ProvedUpTo(4)
    );
    let further = EquivOptions { bound: 8, ..EquivOptions::default() };
    let verdict = verdict_with(MSVC, LOOP, &late, further);
    assert!(matches!(verdict, Equivalence::Refuted(_)), "{verdict}");
}

#[test]
fn a_short_or_counted_loop_is_proved_in_full() {
    let counted = Original::new(MSVC, &LOOP.replace("%i, %n", "%i, 10"));
    counted.allows(&[("ret i32 %i", "ret i32 10")]).forbids(&[("ret i32 %i", "ret i32 9")]);
    let short = LOOP.replace(
        "%more = icmp ult i32 %i, %n",
        "%few = urem i32 %n, 3\n%more = icmp ult i32 %i, %few",
    );
    Original(MSVC, short).allows(&[("ret i32 %i", "ret i32 %few")]);
}

#[test]
fn a_new_endless_loop_is_no_refinement() {
    let endless = "define i32 @f(i32 %n) {\nbr label %again\nagain:\nbr label %again\n}";
    let verdict = verdict_with(
        MSVC,
        "define i32 @f(i32 %n) {\nret i32 0\n}",
        endless,
        EquivOptions::default(),
    );
    assert!(matches!(
        verdict,
        Equivalence::Unknown(Unknown::Unmodelled { what: Unmodelled::LongerLoop, .. })
    ));
}

#[test]
fn calls_are_followed_into_the_module() {
    let original = Original::new(
        MSVC,
        "define internal i32 @twice(i32 %x) {
          call void @step(i32 %x)
          %r = shl i32 %x, 1
          ret i32 %r
        }
        define internal i32 @same(i32 %x) {
          ret i32 %x
        }
        define i32 @f(i32 %x) {
          %odd = trunc i32 %x to i1
          %callee = select i1 %odd, ptr @twice, ptr @same
          %a = call i32 %callee(i32 %x)
          %b = call i32 @twice(i32 %a)
          ret i32 %b
        }",
    );
    original.allows(&[(
        "%b = call i32 @twice(i32 %a)",
        "call void @step(i32 %a)\n%b = add i32 %a, %a",
    )]);
    original.forbids(&[("%b = call i32 @twice(i32 %a)", "%b = add i32 %a, %a")]);
    original.forbids(&[("%callee(", "@twice(")]).forbids(&[("shl i32 %x, 1", "shl i32 %x, 2")]);
}

#[test]
fn a_recursive_call_is_like_any_other() {
    let recursive = "define void @f(i32 %n) {
          %stop = icmp eq i32 %n, 0
          br i1 %stop, label %done, label %again
        again:
          %less = sub i32 %n, 1
          call void @f(i32 %less)
          call void @step(i32 %n)
          br label %done
        done:
          ret void
        }";
    let original = Original::new(MSVC, recursive);
    assert_eq!(original.against(&[("sub i32 %n, 1", "add i32 %n, -1")]), Equivalence::Proved);
    original.forbids(&[("@step(i32 %n)", "@step(i32 1)")]);
}

#[test]
fn what_is_not_modelled_is_unknown_unless_it_is_unchanged() {
    let function = |body| {
        Original(MSVC, format!("define void @f(i32 %x, ptr %p) {{\n{body}\n; here\nret void\n}}"))
    };
    let harmless = [("; here", "%unused = add i32 %x, 1")];
    let verdict = function("%v = va_arg ptr %p, i32").allows(&[]).against(&harmless);
    assert!(matches!(
        verdict,
        Equivalence::Unknown(Unknown::Unmodelled { what: Unmodelled::Instruction, .. })
    ));
    let verdict = function("call void @step(i32 %x) strictfp").allows(&[]).against(&harmless);
    assert_eq!(verdict.to_string(), "unknown: the attribute `strictfp` is not supported, in @f");
    for (body, wrong) in [
        (
            "%v = insertelement <2 x i32> zeroinitializer, i32 %x, i32 0\nstore <2 x i32> %v, ptr %p",
            ("%x, i32 0", "%x, i32 1"),
        ),
        (
            "%w = zext i32 %x to i128\n%v = mul i128 %w, 3\nstore i128 %v, ptr %p",
            ("%w, 3", "%w, 5"),
        ),
        ("%w = sitofp i32 %x to float\nstore float %w, ptr %p", ("sitofp", "uitofp")),
        ("%old = atomicrmw add ptr %p, i32 %x seq_cst", ("seq_cst", "monotonic")),
        (
            "%a = alloca i32\n%n = ptrtoint ptr %a to i32\ncall void @see(i32 %n)",
            ("(i32 %n)", "(i32 0)"),
        ),
    ] {
        assert_ne!(
            function(body).allows(&harmless).against(&[wrong]),
            Equivalence::Proved,
            "{body}"
        );
    }
}

#[test]
fn limits_give_unknown() {
    let limited = |rlimit| EquivOptions { rlimit, ..EquivOptions::default() };
    assert_eq!(
        verdict_with(MSVC, LOOP, &LOOP.replace("ret i32 %i", "ret i32 %n"), limited(1_000)),
        Equivalence::Unknown(Unknown::TooLarge)
    );
    let function =
        |body: &str| format!("define i64 @f(i64 %x, i64 %y, i64 %z) {{\n{body}\nret i64 %r\n}}");
    let before = function("%s = add i64 %x, %y\n%r = mul i64 %s, %z");
    let after = function("%a = mul i64 %x, %z\n%b = mul i64 %y, %z\n%r = add i64 %a, %b");
    assert_eq!(
        verdict_with(MSVC, &before, &after, limited(20_000)),
        Equivalence::Unknown(Unknown::SolverLimit)
    );
}

#[test]
fn each_external_function_gets_an_answer() {
    let define = |head: &str| format!("define {head} {{\nret void\n}}\n");
    let before =
        ["void @same()", "void @gone()", "void @changed()", "internal void @local()"].map(define);
    let after = ["void @same()", "void @changed(i32)"].map(define);
    let (before, mut after) = (module(MSVC, &before.concat()), module(MSVC, &after.concat()));
    let verdicts = |after: &_| {
        Solver::new()
            .equiv(&before, after, &EquivOptions::default())
            .into_iter()
            .map(|it| it.verdict)
    };
    assert!(verdicts(&after).eq([
        Equivalence::Proved,
        Equivalence::Unknown(Unknown::Missing),
        Equivalence::Unknown(Unknown::Signature)
    ]));
    let function = after.functions.values_mut().next().unwrap();
    function.add_block();
    assert!(verdicts(&after).all(|verdict| verdict == Equivalence::Unknown(Unknown::Invalid)));
    after.triple = Some(super::X86.to_owned());
    assert!(verdicts(&after).all(|verdict| verdict == Equivalence::Unknown(Unknown::Target)));
}
