//! The order of filters, copies, cleanups and destructors, in what clang makes of small programs.

use ehfuzz_oracle::{Behaviour, Run, Schedule, Thrown, Unspecified};

use crate::{GNU, X64, X86, clang, module, run, summary, throwing, unnamed};

const PRELUDE: &str = r#"
extern "C" { void see(int) noexcept; void step(int); void f(); }
extern "C" void __stdcall RaiseException(unsigned, unsigned, unsigned, const void *);
struct Guard { int id; ~Guard() { see(id); } };
struct Tracked {
  int id;
  Tracked(int i) : id(i) {}
  Tracked(const Tracked &other) : id(other.id + 1) { step(id); }
  ~Tracked() { see(-id); }
};
"#;
const RAISE: Thrown = Thrown::Seh { code: 0xe000_0001 };

fn compiled(triple: &str, source: &str, schedule: &Schedule) -> Run {
    run(&clang(triple, "c++", &["-std=c++14"], &format!("{PRELUDE}{source}")), schedule)
}

#[track_caller]
fn expect(run: Run, expected: &str, behaviour: Behaviour) {
    assert_eq!(summary(&run.result.unwrap()), expected);
    assert!(run.behaviours.contains(behaviour), "no {behaviour}");
}

#[test]
fn microsoft_copies_before_the_cleanups_and_gnu_after() {
    let source =
        "void f() { try { Guard g{1}; throw Tracked(10); } catch (Tracked t) { see(2); } }";
    let run = |triple| compiled(triple, source, &Schedule::default());
    expect(run(X64), "11 1 2 -11 -10; returns", Behaviour::CatchByCopyConstructor);
    expect(run(X86), "11 1 2 -11 -10; returns", Behaviour::CatchByCopyConstructor);
    expect(run(GNU), "1 11 2 -11 -10; returns", Behaviour::ExceptionDestructor);
    expect(
        compiled(X64, source, &throwing(&[(0, unnamed())])),
        "11; terminates",
        Behaviour::Terminate,
    );
    let raised = compiled(X64, source, &throwing(&[(0, RAISE)])).result.unwrap_err();
    assert_eq!(raised.cause, Unspecified::SehLeavesCxxCallback.into());
}

#[test]
fn a_new_throw_destroys_the_old_object_before_the_enclosing_cleanups() {
    let source = "void f() {
        Guard outer{1};
        try { throw Tracked(10); } catch (Tracked &) { Guard inner{2}; throw 5; } }";
    for (triple, order, ty) in
        [(X64, "2 -10", "??_R0H@8"), (X86, "-10 2", "??_R0H@8"), (GNU, "2 -10", "_ZTIi")]
    {
        let summary = summary(&compiled(triple, source, &Schedule::default()).result.unwrap());
        let expected = format!("{order} 1; an exception of {ty} escapes, with bytes 05 00 00 00");
        assert!(summary.starts_with(&expected), "{summary}");
    }
}

#[test]
fn an_object_rethrown_inside_its_catch_dies_once() {
    let source = "void f() {
        try { throw Tracked(10); } catch (...) { try { throw; } catch (Tracked &t) { see(t.id); } see(1); } }";
    for triple in [X64, X86, GNU] {
        expect(
            compiled(triple, source, &Schedule::default()),
            "10 1 -10; returns",
            Behaviour::Rethrow,
        );
    }
}

#[test]
fn a_second_base_is_found_at_its_offset() {
    let source = "struct A { int a; }; struct B { int b; }; struct C : A, B {};
        void f() { C c; c.a = 1; c.b = 2; try { throw c; } catch (B &b) { see(b.b); } }";
    for triple in [X64, X86, GNU] {
        expect(compiled(triple, source, &Schedule::default()), "2; returns", Behaviour::CatchBase);
    }
}

#[test]
fn a_thrown_pointer_is_moved_to_the_base() {
    let source = "struct A { int a; }; struct B { int b; }; struct C : A, B {};
        void f() { C c; c.a = 1; c.b = 2; try { throw &c; } catch (const B *b) { see(b->b); } }";
    for triple in [X64, X86] {
        expect(
            compiled(triple, source, &Schedule::default()),
            "2; returns",
            Behaviour::CatchByValue,
        );
    }
}

#[test]
fn the_ways_to_terminate() {
    let noexcept = "void g() { Guard g{1}; step(0); } void h() noexcept { g(); } void f() { h(); }";
    for triple in [X64, X86, GNU] {
        let schedule = throwing(&[(0, unnamed())]);
        expect(compiled(triple, noexcept, &schedule), "0 1; terminates", Behaviour::Terminate);
        expect(
            compiled(triple, "void f() { throw; }", &schedule),
            "; terminates",
            Behaviour::Terminate,
        );
    }
    let filter = "void g() throw(int) { step(0); } void f() { g(); }";
    let run = compiled(GNU, filter, &throwing(&[(0, unnamed())]));
    expect(run, "0; terminates", Behaviour::FilterClauseViolated);
}

#[test]
fn leaving_a_cleanup_terminates_before_any_other_cleanup_runs() {
    let source = "struct Bad { ~Bad() noexcept(false) { Guard g{9}; step(1); } };
        void f() { Bad bad; step(0); }";
    let run = compiled(X64, source, &throwing(&[(0, unnamed()), (1, unnamed())]));
    expect(run, "0 1; terminates", Behaviour::ThrowInHandler);
}

#[test]
fn structured_exceptions_pass_cxx_frames_and_cxx_exceptions_meet_filters() {
    let source = "void g() { Guard g{1}; try { throw Tracked(10); } catch (...) { Guard g{2}; step(0); throw; } }
        void f() { __try { __try { g(); } __finally { see(3); } } __except (see(_exception_code() & 255), 1) { see(4); } }";
    for triple in [X64, X86] {
        let raised = compiled(triple, source, &throwing(&[(0, RAISE)]));
        expect(raised, "0 1 -10 3 4; returns", Behaviour::CrossedPersonalities);
        let swallowed = compiled(triple, source, &Schedule::default());
        expect(swallowed, "0 2 99 1 3 4; returns", Behaviour::CxxSwallowedByExcept);
    }
}

#[test]
fn a_filter_that_raises_is_called_again() {
    let source = "void f() { __try { step(0); } __except (step(1), 1) { see(2); } }";
    for triple in [X64, X86] {
        let run = compiled(triple, source, &throwing(&[(0, RAISE), (1, RAISE)]));
        expect(run, "0 1 1 2; returns", Behaviour::RaiseInFilter);
    }
}

#[test]
fn a_rethrow_that_a_raising_filter_abandons_has_left_its_catch_and_never_dies() {
    let source = "void g() { try { throw Tracked(10); } catch (...) { throw; } }
        void f() { __try { g(); } __except (step(1), 1) { see(2); } }";
    let run = compiled(X64, source, &throwing(&[(0, RAISE)]));
    expect(run, "1 1 2; returns", Behaviour::RaiseInFilter);
}

#[test]
fn resuming_what_is_not_continuable_raises_again() {
    let source = "void f() { __try { RaiseException(1, 1, 0, 0); }
        __except (see(_exception_code() & 255), _exception_code() == 1 ? -1 : 1) { see(2); } }";
    for triple in [X64, X86] {
        expect(
            compiled(triple, source, &Schedule::default()),
            "1 37 2; returns",
            Behaviour::FilterResumes,
        );
    }
}

#[test]
fn filters_that_runtimes_disagree_on() {
    for (result, thrown, cause) in
        [(2, RAISE, Unspecified::FilterResult), (-1, unnamed(), Unspecified::BadResume)]
    {
        let source = format!("void f() {{ __try {{ step(0); }} __except ({result}) {{}} }}");
        let stop = compiled(X64, &source, &throwing(&[(0, thrown)])).result.unwrap_err();
        assert_eq!(stop.cause, cause.into());
    }
}

#[test]
fn an_unwinds_to_block_takes_throws_and_its_own_traps() {
    let module = module(
        X64,
        "define i32 @f(i32 %divisor) {
          br label %calls
        calls: unwinds to %recover
          call void @step(i32 0)
          br label %divides
        divides: unwinds to %recover
          %quotient = udiv i32 60, %divisor
          ret i32 %quotient
        recover:
          %from = phi i32 [ -1, %calls ], [ -2, %divides ]
          ret i32 %from
        }",
    );
    expect(
        run(&module, &throwing(&[(0, unnamed())])),
        "0; returns i32 -1",
        Behaviour::CaughtByUnwindsTo,
    );
    expect(run(&module, &Schedule::default()), "0; returns i32 -2", Behaviour::TrapInUnwindsTo);
}

#[test]
fn a_rethrow_unwinds_its_catch_before_the_next_parameter_is_copied() {
    let source = "void again() { Guard g{1}; throw; }
        void f() { try { Guard g{3}; try { throw Tracked(10); } catch (Tracked t) { Guard g{2}; again(); } } catch (Tracked t) { see(4); } }";
    for triple in [X64, X86] {
        let run = compiled(triple, source, &Schedule::default());
        expect(run, "11 1 2 -11 11 3 4 -11 -10; returns", Behaviour::Rethrow);
    }
}

#[test]
fn an_order_that_inlining_changes_on_x86_is_unspecified() {
    let source = "void fail() { Guard g{1}; throw 5; }
        void f() { try { try { throw Tracked(10); } catch (Tracked &) { fail(); } } catch (int) {} }";
    expect(
        compiled(X64, source, &Schedule::default()),
        "1 -10; returns",
        Behaviour::UnwindFromCatch,
    );
    let stop = compiled(X86, source, &Schedule::default()).result.unwrap_err();
    assert_eq!(stop.cause, Unspecified::DestructionOrder.into());
}

#[test]
fn a_structured_exception_may_leave_a_cleanup() {
    let source = "struct Bad { ~Bad() noexcept(false) { step(1); } };
        void g() { try { Guard g{9}; Bad bad; throw Tracked(10); } catch (...) { see(9); } }
        void f() { __try { g(); } __except (1) { see(2); } }";
    for triple in [X64, X86] {
        expect(
            compiled(triple, source, &throwing(&[(0, RAISE)])),
            "1 2; returns",
            Behaviour::ThrowInHandler,
        );
    }
}
