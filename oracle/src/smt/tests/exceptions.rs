//! The three forms of exception handling, and the runtimes behind them.

use super::{GNU, MSVC, Original, X86, verdict_with};
use crate::smt::{EquivOptions, Equivalence};
use crate::{Outcome, Thrown};

const MSVC_TYPES: &str = r#"
    @"??_7type_info@@6B@" = external constant ptr
    @"??_R0H@8" = global { ptr, ptr, [3 x i8] } { ptr @"??_7type_info@@6B@", ptr null, [3 x i8] c".H\00" }
    @"??_R0I@8" = global { ptr, ptr, [3 x i8] } { ptr @"??_7type_info@@6B@", ptr null, [3 x i8] c".I\00" }
    declare void @_CxxThrowException(ptr, ptr)
"#;

const FUNCLETS: &str = r#"
    define i32 @f(i32 %x) personality ptr @__CxxFrameHandler3 {
    entry:
      %object = alloca i32
      %reference = alloca ptr
      invoke void @step(i32 %x) to label %second unwind label %cleanup
    second:
      %result = invoke i32 @next() to label %done unwind label %cleanup
    done:
      ret i32 %result
    cleanup:
      %from = phi i32 [ 1, %entry ], [ 2, %second ]
      %pad = cleanuppad within none []
      call void @see(i32 %from) [ "funclet"(token %pad) ]
      cleanupret from %pad unwind label %dispatch
    dispatch:
      %switch = catchswitch within none [label %by_value, label %by_reference] unwind to caller
    by_value:
      %first = catchpad within %switch [ptr @"??_R0H@8", i32 0, ptr %object]
      %value = load i32, ptr %object
      catchret from %first to label %caught
    caught:
      ret i32 %value
    by_reference:
      %other = catchpad within %switch [ptr @"??_R0I@8", i32 8, ptr %reference]
      %address = load ptr, ptr %reference
      store i32 7, ptr %address
      call void @_CxxThrowException(ptr null, ptr null) [ "funclet"(token %other) ]
      unreachable
    }"#;

#[test]
fn funclets_catch_objects_and_rethrow() {
    for triple in [MSVC, X86] {
        let original = Original::new(triple, &format!("{MSVC_TYPES}{FUNCLETS}"));
        original.allows(&[("%by_value, label %by_reference", "%by_reference, label %by_value")]);
        original.forbids(&[("[ 2, %second ]", "[ 1, %second ]")]);
        original.forbids(&[("ret i32 %value", "ret i32 0")]);
        original.forbids(&[("store i32 7, ptr %address", "")]);
        original
            .forbids(&[("ptr @\"??_R0H@8\", i32 0, ptr %object", "ptr null, i32 64, ptr null")]);
        // An exception that would leave a cleanup terminates.
        original.forbids(&[("@see(i32 %from)", "@step(i32 %from)")]);
    }
}

#[test]
fn a_refutation_has_the_schedule_and_both_traces() {
    let original = Original::new(MSVC, &format!("{MSVC_TYPES}{FUNCLETS}"));
    let verdict = original.against(&[("[ 2, %second ]", "[ 3, %second ]")]);
    let Equivalence::Refuted(found) = &verdict else { panic!("{verdict}") };
    assert!(matches!(
        found.schedule.throws.iter().collect::<Vec<_>>()[..],
        [(1, Thrown::Cxx { .. })]
    ));
    let text = verdict.to_string();
    assert!(
        text.contains("see(i32 2)")
            && text.contains("see(i32 3)")
            && text.contains("call 1 throws"),
        "{text}"
    );
}

#[test]
fn own_throws_copy_and_destroy_their_objects() {
    let original = Original::new(
        X86,
        &(MSVC_TYPES.to_owned()
            + r#"
        @type = constant { i32, ptr, i32, i32, i32, i32, ptr } { i32 0, ptr @"??_R0H@8", i32 0, i32 -1, i32 0, i32 4, ptr @copy }
        @types = constant { i32, [1 x ptr] } { i32 1, [1 x ptr] [ptr @type] }
        @info = constant { i32, ptr, ptr, ptr } { i32 0, ptr @destroy, ptr null, ptr @types }
        define internal x86_thiscallcc ptr @copy(ptr %to, ptr %from) {
          %value = load i32, ptr %from
          %more = add i32 %value, 100
          store i32 %more, ptr %to
          ret ptr %to
        }
        define internal x86_thiscallcc void @destroy(ptr %this) {
          %value = load i32, ptr %this
          call void @see(i32 %value)
          ret void
        }
        define i32 @f(i32 %x) personality ptr @__CxxFrameHandler3 {
          %thrown = alloca i32
          %object = alloca i32
          store i32 %x, ptr %thrown
          invoke void @_CxxThrowException(ptr %thrown, ptr @info) to label %never unwind label %dispatch
        never:
          unreachable
        dispatch:
          %switch = catchswitch within none [label %catch] unwind to caller
        catch:
          %pad = catchpad within %switch [ptr @"??_R0H@8", i32 0, ptr %object]
          catchret from %pad to label %caught
        caught:
          %r = load i32, ptr %object
          ret i32 %r
        }"#),
    );
    let plain =
        "define i32 @f(i32 %x) {\ncall void @see(i32 %x)\n%r = add i32 %x, 100\nret i32 %r\n}";
    assert_eq!(verdict_with(X86, &original.1, plain, EquivOptions::default()), Equivalence::Proved);
    original
        .forbids(&[("i32 0, ptr @destroy", "i32 0, ptr null")])
        .forbids(&[("i32 4, ptr @copy", "i32 4, ptr null")]);
}

const LANDINGPADS: &str = r#"
    declare i32 @llvm.eh.typeid.for.p0(ptr)
    declare ptr @__cxa_begin_catch(ptr)
    declare void @__cxa_end_catch()
    define i32 @f(i32 %x) personality ptr @PERSONALITY {
      invoke void @step(i32 %x) to label %done unwind label %pad
    done:
      ret i32 0
    pad:
      %pair = landingpad { ptr, i32 } cleanup catch ptr @TYPE
      call void @see(i32 1)
      %selector = extractvalue { ptr, i32 } %pair, 1
      %id = call i32 @llvm.eh.typeid.for.p0(ptr @TYPE)
      %matches = icmp eq i32 %selector, %id
      br i1 %matches, label %catch, label %on
    catch:
      %header = extractvalue { ptr, i32 } %pair, 0
      %object = call ptr @__cxa_begin_catch(ptr %header)
      %r = load i32, ptr %object
      call void @__cxa_end_catch()
      ret i32 %r
    on:
      resume { ptr, i32 } %pair
    }"#;

#[test]
fn landingpads_under_both_runtimes() {
    let gnu = LANDINGPADS.replace("PERSONALITY", "__gxx_personality_seh0").replace("TYPE", "_ZTIi");
    let msvc =
        LANDINGPADS.replace("PERSONALITY", "__CxxFrameHandler3").replace("TYPE", "\"??_R0H@8\"");
    for original in
        [Original(GNU, gnu + "\n@_ZTIi = external constant ptr"), Original(MSVC, msvc + MSVC_TYPES)]
    {
        original.allows(&[("icmp eq", "icmp ne"), ("%catch, label %on", "%on, label %catch")]);
        original.forbids(&[("cleanup catch", "catch")]).forbids(&[("ret i32 %r", "ret i32 1")]);
        original.forbids(&[("resume { ptr, i32 } %pair", "unreachable")]);
    }
}

const UNWINDS_TO: &str = "
    define i32 @f(i32 %x) {
    entry:
      br label %first
    first: unwinds to %recover
      call void @step(i32 0)
      br label %second
    second: unwinds to %recover
      %share = udiv i32 100, %x
      ret i32 %share
    recover:
      %from = phi i32 [ -1, %first ], [ -2, %second ]
      ret i32 %from
    }";

#[test]
fn unwinds_to_catches_calls_and_divisions() {
    for triple in [MSVC, GNU] {
        let original = Original::new(triple, UNWINDS_TO);
        let tested = "second:\n%zero = icmp eq i32 %x, 0\nbr i1 %zero, label %recover, label %divide\ndivide:";
        original.allows(&[("second: unwinds to %recover", tested)]);
        original.forbids(&[("second: unwinds to %recover", "second:"), (", [ -2, %second ]", "")]);
        let verdict =
            original.against(&[("first: unwinds to %recover", "first:"), ("[ -1, %first ], ", "")]);
        let Equivalence::Refuted(found) = verdict else { panic!("{verdict}") };
        assert!(matches!(found.after.unwrap().0.outcome, Outcome::Threw { .. }));
    }
}

const SEH: &str = r#"
    declare void @llvm.localescape(...)
    declare ptr @llvm.localrecover(ptr, ptr, i32)
    declare ptr @llvm.eh.recoverfp(ptr, ptr)
    declare ptr @llvm.frameaddress.p0(i32)
    define internal i32 @filter(FILTER_START
      %frame = call ptr @llvm.eh.recoverfp(ptr @f, ptr %incoming)
      %local = call ptr @llvm.localrecover(ptr @f, ptr %frame, i32 0)
      %seen = load i32, ptr %local
      call void @see(i32 %seen)
      %record = load ptr, ptr %pointers
      %code = load i32, ptr %record
      %choice = urem i32 %code, 3
      %result = sub i32 %choice, 1
      ret i32 %result
    }
    define i32 @f(i32 %x) personality ptr @PERSONALITY {
      %cell = alloca i32
      call void (...) @llvm.localescape(ptr %cell)
      store i32 %x, ptr %cell
      %r = invoke i32 @next() to label %done unwind label %finally
    done:
      ret i32 %r
    finally:
      %cleanup = cleanuppad within none []
      store i32 9, ptr %cell
      cleanupret from %cleanup unwind label %dispatch
    dispatch:
      %switch = catchswitch within none [label %except] unwind to caller
    except:
      %pad = catchpad within %switch [ptr @filter]
      catchret from %pad to label %handled
    handled:
      %last = load i32, ptr %cell
      ret i32 %last
    }"#;

#[test]
fn a_fault_in_a_callee_reaches_an_except() {
    let original = Original::new(
        MSVC,
        "define internal i32 @divide(i32 %x) noinline {
          %cell = alloca i32
          store volatile i32 %x, ptr %cell
          %divisor = load volatile i32, ptr %cell
          %r = udiv i32 100, %divisor
          ret i32 %r
        }
        define i32 @f(i32 %x) personality ptr @__C_specific_handler {
          %r = invoke i32 @divide(i32 %x) to label %done unwind label %dispatch
        done:
          ret i32 %r
        dispatch:
          %switch = catchswitch within none [label %except] unwind to caller
        except:
          %pad = catchpad within %switch [ptr null]
          catchret from %pad to label %handled
        handled:
          %code = call i32 @llvm.eh.exceptioncode(token %pad)
          ret i32 %code
        }
        declare i32 @llvm.eh.exceptioncode(token)",
    );
    original
        .allows(&[("ret i32 %code", "ret i32 -1073741676")])
        .forbids(&[("ret i32 %code", "ret i32 0")]);
}

#[test]
fn filters_run_before_finally_blocks() {
    let x86 = ") {\n%incoming = call ptr @llvm.frameaddress.p0(i32 1)\n%slot = getelementptr i8, ptr %incoming, i32 -20\n%pointers = load ptr, ptr %slot";
    for (triple, personality, start) in [
        (MSVC, "__C_specific_handler", "ptr %pointers, ptr %incoming) {"),
        (X86, "_except_handler3", x86),
    ] {
        // A C++ exception's code leaves 1, which declines; resuming one would be unspecified.
        let original = Original(
            triple,
            SEH.replace("PERSONALITY", personality).replace("FILTER_START", start),
        );
        original.allows(&[("ret i32 %last", "ret i32 9")]);
        original
            .forbids(&[("@see(i32 %seen)", "@see(i32 9)")])
            .forbids(&[("store i32 9, ptr %cell", "")]);
        let never_resumes = "%is = icmp eq i32 %choice, 2\n%result = zext i1 %is to i32";
        original.forbids(&[("%result = sub i32 %choice, 1", never_resumes)]);
    }
}
