//! Every public item of the library, used as a program written against a release uses it.

use std::fmt::Debug;
use std::path::PathBuf;

use arbitrary::{Arbitrary, Unstructured};
use ehfuzz::fuzz::{self, Input};
use ehfuzz::{Error, Found, Kind, Tested, Tester};

use crate::common::corpus;
use crate::common::llvm::LLVM;

/// The handler reads a local, which it cannot find unless rbp is reset.
const READS_A_LOCAL: &str = r#"
target triple = "x86_64-pc-windows-msvc"
declare void @step(i32)
declare i32 @__CxxFrameHandler3(...)
define void @f(i32 %x) personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @step(i32 1) to label %done unwind label %switch
switch:
  %s = catchswitch within none [label %handler] unwind to caller
handler:
  %p = catchpad within %s [ptr null, i32 64, ptr null]
  call void @step(i32 %x) [ "funclet"(token %p) ]
  catchret from %p to label %done
done:
  ret void
}"#;

fn passes(Tested { findings, inconclusive, .. }: Tested) -> bool {
    let (findings, inconclusive): (Vec<Found>, Vec<String>) = (findings, inconclusive);
    findings.is_empty() && inconclusive.is_empty()
}

#[test]
fn a_tester_passes_right_code() {
    for subject in ["builtin", &format!("llvm-{LLVM}")] {
        let mut tester = Tester::new(subject).unwrap();
        assert!(passes(tester.test_ir(READS_A_LOCAL).unwrap().clone()), "{subject}");
    }
    assert!(passes(Tester::new("builtin").unwrap().test_generated(7u64, 0u64)));
}

#[test]
fn a_tester_finds_a_planted_fault() {
    let tested = Tester::with_faults(&["rbp-not-reset"]).unwrap().test_ir(READS_A_LOCAL).unwrap();
    let Found { kind, signature, description, program, .. } = tested.findings[0].clone();
    assert_eq!(kind, Kind::Mismatch);
    assert_eq!(signature, "mismatch: builtin, back end (x64 in-frame): wrong run");
    assert!(description.contains("expected:"), "{description}");
    assert!(program.contains("define void @f("), "{program}");
}

#[test]
fn a_tester_gives_no_pass_to_what_it_cannot_run() {
    let text = "define void @f() {\n  fence seq_cst\n  ret void\n}";
    let tested = Tester::new("builtin").unwrap().test_ir(text).unwrap();
    assert!(tested.findings.is_empty() && tested.inconclusive[0].starts_with("unsupported"));
}

#[test]
fn each_error_has_its_variant() {
    assert!(matches!(Tester::new("no-such-compiler"), Err(Error::Usage(_))));
    assert!(matches!(Tester::with_faults(&["no-such-fault"]), Err(Error::Usage(_))));
    assert!(matches!(Tester::new("llvm:/no/such/folder"), Err(Error::Tool(_))));
    let mut tester = Tester::new("builtin").unwrap();
    let Err(Error::BadInput { place, cause }) = tester.test_ir("define") else { panic!() };
    assert!(place.ends_with(":1:7") && cause.starts_with("expected"), "{place}: {cause}");
    let foreign = tester.test_ir("target triple = \"wasm32-unknown-unknown\"");
    assert!(matches!(foreign, Err(Error::NoVerdict(_))));
    let io = Error::Io {
        action: "read",
        path: PathBuf::from("a.ll"),
        source: std::io::Error::other("gone"),
    };
    let boxed: Box<dyn std::error::Error + Send + Sync> = Box::new(io);
    assert_eq!(boxed.to_string(), "cannot read a.ll: gone");
}

#[test]
fn kinds_keep_their_names_and_their_order() {
    use Kind::*;
    let kinds = [Mismatch, MachineCheck, InvalidIr, Refuted, CompilerCrash, CompilerHang];
    let names = "mismatch machine-check invalid-ir refuted compiler-crash compiler-hang";
    assert!(kinds.is_sorted());
    for (kind, name) in kinds.into_iter().zip(names.split(' ')) {
        assert_eq!((kind.to_string(), serde_json::json!(kind)), (name.to_owned(), name.into()));
        assert_eq!(serde_json::from_value::<Kind>(name.into()).unwrap(), kind);
    }
}

#[test]
fn the_fuzz_targets_keep_their_types() {
    let bytes = b"any bytes make a program";
    let input = Input::arbitrary(&mut Unstructured::new(bytes)).unwrap();
    let text = |input: &dyn Debug| format!("{input:?}");
    assert_eq!(text(&input), text(&Input::new(bytes)));
    let on_programs: [fn(&Input); 4] =
        [fuzz::differential, fuzz::equivalence, fuzz::invariants, fuzz::roundtrip];
    on_programs.iter().for_each(|target| target(&input));
    let on_bytes: [fn(&[u8]); 2] = [fuzz::parser, fuzz::objects];
    let file = std::fs::read(corpus("ir/valid-empty-cleanup.ll")).unwrap();
    on_bytes.iter().for_each(|target| target(&file));
    let _: fn() -> std::process::ExitCode = ehfuzz::main;
}
