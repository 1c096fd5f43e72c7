//! A lane that drives the recorder with raw bits gets the interpreter's trace, and each class of
//! difference shows.

use ehfuzz_ir::Type;
use ehfuzz_oracle::{
    Answer, DifferenceClass, Ending, Recorder, Refinement, Schedule, Thrown, compare,
};

use crate::{X64, interpreter, module, run, throwing, unnamed};

const ORIGINAL: &str = "@total = global { i8, i32 } zeroinitializer
    declare void @show(ptr, ptr, ptr)
    define i32 @f() {
      %a = alloca i32
      %b = alloca i32
      store i8 5, ptr @total
      call void @show(ptr %a, ptr %b, ptr %a)
      call void @step(i32 1)
      ret i32 7
    }";

fn refinement(from: &str, to: &str) -> Refinement {
    assert!(ORIGINAL.contains(from));
    let (before, after) = (module(X64, ORIGINAL), module(X64, &ORIGINAL.replace(from, to)));
    let (original, schedule) = (interpreter(&before), Schedule::default());
    let expected = original.run("f", &schedule).result.unwrap();
    original.transformed(&after).refines("f", &schedule, &expected)
}

#[test]
fn each_class_of_difference() {
    use DifferenceClass::*;
    let last = "call void @step(i32 1)";
    for (class, from, to) in [
        (Callee, last, "call void @see(i64 1)"),
        (Argument, last, "call void @step(i32 2)"),
        (Argument, "ptr %b, ptr %a)", "ptr %b, ptr %b)"),
        (Argument, "ptr %b,", "ptr null,"),
        (MissingCall, last, ""),
        (ExtraCall, "ret i32 7", "call void @step(i32 1)\n ret i32 7"),
        (
            Outcome,
            "ret i32 7\n    }",
            "call void @llvm.trap()\n unreachable }\n declare void @llvm.trap()",
        ),
        (Result, "ret i32 7", "ret i32 8"),
        (Global, "store i8 5", "store i8 6"),
        (Global, "store i8 5", "store i8 poison"),
    ] {
        let Refinement::Differs(found) = refinement(from, to) else { panic!("{to} is allowed") };
        assert_eq!(found.0.class(), class, "{to}");
    }
    let module = module(X64, ORIGINAL);
    let escaping = |thrown| run(&module, &throwing(&[(1, thrown)])).result.unwrap();
    let other = Thrown::Cxx { ty: None, value: 8 };
    for (a, b) in [(unnamed(), other), (Thrown::Seh { code: 1 }, Thrown::Seh { code: 2 })] {
        assert_eq!(compare(&escaping(a), &escaping(b)).unwrap().class(), Exception);
    }
}

#[test]
fn what_a_transformation_may_and_may_not_do() {
    assert_eq!(refinement("ptr %b,", "ptr %a,"), Refinement::Holds);
    assert!(matches!(refinement("ret i32 7", "ret i32 poison"), Refinement::Undefined(_)));
    let endless = "br label %again\n again:\n br label %again";
    assert!(matches!(refinement("ret i32 7", endless), Refinement::Unknown(_)));
}

#[test]
fn a_difference_reads_as_a_report() {
    let Refinement::Differs(found) = refinement("step(i32 1)", "step(i32 -2)") else { panic!() };
    let expected = "call 1 has a wrong argument
  after:    show(ptr #0, ptr #1, ptr #0)
  expected: step(i32 1)
  actual:   step(i32 -2)";
    assert_eq!(found.0.to_string(), expected);
}

#[test]
fn raw_bits_give_the_interpreters_trace() {
    let (module, schedule) = (module(X64, ORIGINAL), Schedule::default());
    let interpreter = interpreter(&module);
    let interface = interpreter.interface();
    let event = |name| interface.events.iter().position(|it| &*it.name == name).unwrap();
    let mut recorder = Recorder::new(interface, &schedule);
    recorder.call(event("show"), &[0x7000, 0x7004, 0x7000], |_| None);
    assert_eq!(recorder.call(event("step"), &[0xdead_0000_0001], |_| None), Answer::Return(0));
    let ending = Ending::Returned { ty: &Type::I32, bits: 0xbeef_0000_0007 };
    let junk_in_padding = vec![5, 0xcc, 0xcc, 0xcc, 0, 0, 0, 0];
    let trace = recorder.finish(ending, |_, _| Some(junk_in_padding.clone()), |_| None);
    assert_eq!(interpreter.run("f", &schedule).result.unwrap(), trace);
}

#[test]
fn a_schedule_shrinks_to_what_matters() {
    let raise = Thrown::Seh { code: 1 };
    let mut schedule = throwing(&[(2, unnamed()), (5, raise.clone()), (9, unnamed())]);
    (schedule.args, schedule.seed) = (vec![0x1234, 77], 9);
    let small = schedule.shrink(|it| it.args[1] > 0 && it.throws.values().any(|it| *it == raise));
    assert_eq!(small.to_string(), "arguments (0, 1); call 0 raises 0x00000001");
}
