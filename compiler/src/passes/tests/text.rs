//! What each pass does, and declines to do, on small programs.

use super::{module, transformed};
use crate::{Faults, Pass};

fn after(pass: Pass, text: &str) -> String {
    transformed(text, |module| assert!(pass.run(module, Faults::NONE), "{pass} changed nothing"))
}

fn assert_declines(pass: Pass, text: &str) {
    assert!(!pass.run(&mut module(text), Faults::NONE), "{pass} changed {text}");
}

const CATCH: &str = "
dispatch:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]";

#[test]
fn a_nounwind_invoke_becomes_a_call_unless_faults_are_caught() {
    let text = format!(
        "define void @f() CXX {{
           invoke void @see(i32 0) to label %done unwind label %dispatch
           {CATCH}
           catchret from %pad to label %done
         done:
           ret void
         }}"
    );
    let simple = after(Pass::SimplifyCfg, &text);
    assert!(!simple.contains("invoke") && !simple.contains("personality"), "{simple}");
    let seh = text.replace("CXX", "SEH").replace(", i32 64, ptr null", "");
    assert_declines(Pass::SimplifyCfg, &seh);
}

#[test]
fn blocks_merge_only_if_they_unwind_alike() {
    let text = |second| {
        format!(
            "define i32 @f() {{
             entry:
               call void @step(i32 0)
               br label %a
             a: unwinds to %recover
               call void @step(i32 1)
               br label %b
             b: unwinds to %recover
               call void @step(i32 2)
               ret i32 0
             recover:
               %from = phi i32 [ 1, %a ], [ {second}, %b ]
               ret i32 %from
             }}"
        )
    };
    assert_declines(Pass::SimplifyCfg, &text(2));
    assert_eq!(after(Pass::SimplifyCfg, &text(1)).matches("unwinds to").count(), 1);
}

fn empty_cleanup(first_pad: &str, outer_use: &str) -> String {
    format!(
        "define void @f() CXX {{
         entry:
           %cell = alloca i32
           store i32 7, ptr %cell
           invoke void @step(i32 0) to label %second unwind label {first_pad}
         second:
           invoke void @step(i32 1) to label %done unwind label %empty
         done:
           ret void
         empty:
           %which = phi ptr [ %cell, %second ] {}
           %inner = cleanuppad within none []
           call void @llvm.lifetime.end.p0(ptr %which)
           cleanupret from %inner unwind label %outer
         outer:
           %pad = cleanuppad within none []
           %null = icmp eq ptr {outer_use}, null
           %seen = zext i1 %null to i32
           call void @see(i32 %seen) [ \"funclet\"(token %pad) ]
           cleanupret from %pad unwind to caller
         }}",
        if first_pad == "%empty" { ", [ %cell, %entry ]" } else { "" }
    )
}

#[test]
fn an_empty_cleanups_phi_sinks_only_if_it_is_used_outside() {
    for (first_pad, outer_use, phis) in [("%outer", "%cell", 0), ("%empty", "%which", 1)] {
        let text = after(Pass::RemoveEmptyCleanups, &empty_cleanup(first_pad, outer_use));
        assert_eq!(text.matches("cleanuppad").count(), 1, "{text}");
        assert_eq!(text.matches("phi").count(), phis, "{text}");
    }
}

#[test]
fn a_phi_in_a_catchswitch_block_is_demoted_and_promoted() {
    let text = "define i32 @f() CXX {
        entry:
          %got = invoke i32 @next() to label %second unwind label %dispatch
        second:
          invoke void @step(i32 1) to label %done unwind label %dispatch
        dispatch:
          %last = phi i32 [ 7, %entry ], [ %got, %second ]
          %switch = catchswitch within none [label %handler] unwind label %outer
        handler:
          %pad = catchpad within %switch [ptr @int, i32 0, ptr null]
          catchret from %pad to label %done
        outer:
          %passed = phi i32 [ %last, %dispatch ]
          %cleanup = cleanuppad within none []
          call void @see(i32 %passed) [ \"funclet\"(token %cleanup) ]
          cleanupret from %cleanup unwind to caller
        done:
          %result = phi i32 [ 0, %second ], [ %last, %handler ]
          ret i32 %result
        }";
    assert!(!after(Pass::Demote, text).contains("phi"));
    let back = transformed(text, |module| {
        assert!(Pass::Demote.run(module, Faults::NONE) && Pass::Promote.run(module, Faults::NONE));
    });
    assert!(!back.contains("alloca"), "{back}");
}

#[test]
fn promotion_keeps_the_stores_that_an_unwinding_block_made() {
    let text = after(
        Pass::Promote,
        "define i32 @f() {
         entry:
           %cell = alloca i32
           store i32 0, ptr %cell
           br label %body
         body: unwinds to %recover
           call void @step(i32 0)
           store i32 1, ptr %cell
           call void @step(i32 1)
           store i32 2, ptr %cell
           br label %recover
         recover:
           %last = load i32, ptr %cell
           ret i32 %last
         }",
    );
    assert!(!text.contains("alloca"), "{text}");
}

/// A caller that calls `@callee` in a funclet which `pad` starts and `exit` ends.
fn call_in_funclet(pad: &str, exit: &str, callee: &str) -> String {
    format!(
        "define void @callee() {callee}
         define void @f() CXX {{
           invoke void @step(i32 0) to label %done unwind label %dispatch
           {pad}
           call void @callee() [ \"funclet\"(token %pad) ]
           {exit}
         done:
           ret void
         }}"
    )
}

#[test]
fn inlining_into_funclets_keeps_to_what_windows_can_express() {
    let in_catch = |callee| call_in_funclet(CATCH, "catchret from %pad to label %done", callee);
    let in_cleanup = |callee| {
        let pad = "dispatch:\n %pad = cleanuppad within none []";
        call_in_funclet(pad, "cleanupret from %pad unwind to caller", callee)
    };
    let plain = "{\n call void @step(i32 1)\n ret void\n }";
    let with_pad = format!(
        "CXX {{
           invoke void @step(i32 1) to label %done unwind label %dispatch
           {CATCH}
           catchret from %pad to label %done
         done:
           ret void
         }}"
    );
    for text in [in_catch(plain), in_catch(&with_pad), in_cleanup(plain)] {
        assert!(!after(Pass::Inline, &text).contains("@callee"));
    }
    let other_personality = with_pad.replace("CXX", "SEH").replace(", i32 64, ptr null", "");
    let dynamic = "{\n br label %late\n late:\n %cell = alloca i32\n ret void\n }";
    let captures =
        "{\n %cell = alloca i32\n call void (...) @llvm.localescape(ptr %cell)\n ret void\n }";
    assert_declines(Pass::Inline, &in_cleanup(&with_pad));
    for callee in [&other_personality, dynamic, captures, &format!("noinline {plain}")] {
        assert_declines(Pass::Inline, &in_catch(callee));
    }
}

#[test]
fn under_seh_even_a_nounwind_call_is_inlined_as_an_invoke() {
    let text = format!(
        "define void @callee() nounwind {{
           call void @step(i32 1) nounwind
           ret void
         }}
         define void @f() SEH {{
           invoke void @callee() to label %done unwind label %dispatch
           {CATCH}
           catchret from %pad to label %done
         done:
           ret void
         }}"
    );
    let text = after(Pass::Inline, &text.replace(", i32 64, ptr null", ""));
    assert!(text.contains("invoke void @step"), "{text}");
}

#[test]
fn slots_are_shared_unless_a_cleanup_still_needs_one() {
    let text = |early_end: &str, late_end: &str| {
        format!(
            "define void @f() CXX {{
               %a = alloca i32
               %b = alloca i64
               call void @llvm.lifetime.start.p0(ptr %a)
               store i32 1, ptr %a
               invoke void @step(i32 0) to label %done unwind label %cleanup
             cleanup:
               %pad = cleanuppad within none []
               {early_end}
               call void @llvm.lifetime.start.p0(ptr %b)
               store i64 2, ptr %b
               {late_end}
               cleanupret from %pad unwind to caller
             done:
               ret void
             }}"
        )
    };
    let end = "%v = load i32, ptr %a
               call void @see(i32 %v) [ \"funclet\"(token %pad) ]
               call void @llvm.lifetime.end.p0(ptr %a)";
    assert_eq!(after(Pass::ColourStack, &text(end, "")).matches("alloca").count(), 1);
    assert_declines(Pass::ColourStack, &text("", end));
}
