//! The lowerings on small programs, and their refusals.

use ehfuzz_ir::Target;

use super::{module, transformed};
use crate::{Faults, Refusal, lower};

fn lowered(text: &str) -> String {
    transformed(text, |module| assert_eq!(lower(module, Target::X64Msvc, Faults::NONE), Ok(true)))
}

#[test]
fn an_unwinding_block_gets_invokes_and_tests_for_zero() {
    let text = lowered(
        "define i32 @f(i32 %x) {
         entry: unwinds to %recover
           call void @see(i32 0)
           %got = call i32 @next()
           %parts = sub i32 %x, 1
           %share = udiv i32 %got, %parts
           ret i32 %share
         recover:
           %last = phi i32 [ %x, %entry ]
           ret i32 %last
         }",
    );
    assert!(!text.contains("unwinds to") && text.contains("icmp eq i32 %parts, 0"), "{text}");
    assert_eq!(text.matches("invoke").count(), 1, "{text}");
}

/// `try { Guard g; try { step(0); } catch (int) { step(1); } catch (char) {} } catch (int) {}`, as
/// clang prints it: the pads name `int` once, and the selector travels through memory.
const NESTED: &str = "
define i32 @f() CXX {
entry:
  %pair = alloca { ptr, i32 }
  invoke void @step(i32 0) to label %done unwind label %inner.pad
inner.pad:
  %first = landingpad { ptr, i32 } cleanup catch ptr @int catch ptr @char
  store { ptr, i32 } %first, ptr %pair
  %exception = extractvalue { ptr, i32 } %first, 0
  %selector = extractvalue { ptr, i32 } %first, 1
  %int = call i32 @llvm.eh.typeid.for.p0(ptr @int)
  %is.int = icmp eq i32 %selector, %int
  br i1 %is.int, label %inner.int, label %test.char
inner.int:
  %object = call ptr @__cxa_begin_catch(ptr %exception)
  %value = load i32, ptr %object
  invoke void @step(i32 %value) to label %end unwind label %catch.pad
test.char:
  %char = call i32 @llvm.eh.typeid.for.p0(ptr @char)
  %is.char = icmp eq i32 %selector, %char
  br i1 %is.char, label %inner.char, label %guard
inner.char:
  call ptr @__cxa_begin_catch(ptr %exception)
  br label %end
end:
  call void @__cxa_end_catch()
  ret i32 1
catch.pad:
  %second = landingpad { ptr, i32 } cleanup catch ptr @int
  store { ptr, i32 } %second, ptr %pair
  call void @__cxa_end_catch() ; leaving
  br label %guard
guard:
  call void @see(i32 9)
  %latest = load { ptr, i32 }, ptr %pair
  %outer.selector = extractvalue { ptr, i32 } %latest, 1
  %outer.id = call i32 @llvm.eh.typeid.for.p0(ptr @int)
  %is.outer = icmp eq i32 %outer.selector, %outer.id
  br i1 %is.outer, label %outer.int, label %resume
outer.int:
  %outer.exception = extractvalue { ptr, i32 } %latest, 0
  call ptr @__cxa_begin_catch(ptr %outer.exception)
  call void @__cxa_end_catch()
  ret i32 2
resume:
  resume { ptr, i32 } %latest
done:
  ret i32 0
}";

#[test]
fn handlers_are_grouped_by_their_try_though_a_type_is_hidden() {
    let text = lowered(NESTED);
    assert!(!text.contains("landingpad") && !text.contains("__cxa"), "{text}");
    assert_eq!(text.matches("catchswitch").count(), 2, "{text}");
    assert_eq!(text.matches("catchpad").count(), 3, "{text}");
}

#[test]
fn ambiguous_input_is_refused_with_its_cause_and_left_alone() {
    let cases = [
        ("@see(i32 9)", "@step(i32 9)", Refusal::ThrowInCleanup),
        ("@step(i32 %value)", "@step(i32 %selector)", Refusal::ExceptionEscapes),
        ("store { ptr, i32 } %second, ptr %pair", "", Refusal::StaleException),
        ("call void @__cxa_end_catch() ; leaving", "", Refusal::CatchNotEnded),
        ("cleanup catch ptr @int\n", "catch ptr @int\n", Refusal::CatchNotEnded),
        ("label %inner.char, label", "label %done, label", Refusal::ClauseNotCaught),
        ("resume { ptr, i32 } %latest", "ret i32 3", Refusal::CleanupCatches),
        ("catch ptr @char", "filter [1 x ptr] [ptr @char]", Refusal::FilterClause),
    ];
    for (old, new, cause) in cases {
        let mut module = module(&NESTED.replace(old, new));
        let before = module.to_string();
        let error = lower(&mut module, Target::X64Msvc, Faults::NONE).unwrap_err();
        assert_eq!((error.cause, &*error.function), (cause, "f"), "{error}");
        assert!(error.line > 0 && module.to_string() == before, "{error}");
    }
}
