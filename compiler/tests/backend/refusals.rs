//! What cannot be compiled gets an error of the right kind, with its place.

use ehfuzz_compiler::{ErrorKind, Options, compile};
use ehfuzz_ir::Target;

use crate::STRATEGIES;

/// Compiles `@f`, whose second line is the first of `body`.
fn expect(personality: &str, body: &str, kind: ErrorKind, line: u32, cause: &str) {
    let text = format!(
        "define void @f(i32 %n) personality ptr @{personality} {{\n{body}\n}}\ndeclare void @step()\ndeclare i32 @{personality}(...)"
    );
    for strategy in STRATEGIES {
        let error =
            compile(&ehfuzz_ir::parse(&text).unwrap(), &Options::new(Target::X64Msvc, strategy))
                .unwrap_err();
        assert_eq!(
            (error.kind, error.symbol.as_deref(), error.line),
            (kind, Some("f"), line),
            "{error}"
        );
        assert!(error.cause.contains(cause), "{error}");
    }
}

fn cleanup(inside: &str) -> String {
    format!(
        "invoke void @step() to label %done unwind label %cleanup\ncleanup:\n%pad = cleanuppad within none []\n{inside}
cleanupret from %pad unwind to caller\ndone:\nret void"
    )
}

#[test]
fn a_dynamic_alloca_in_a_handler_is_refused() {
    expect(
        "__CxxFrameHandler3",
        &cleanup("%a = alloca i8, i32 %n"),
        ErrorKind::Refused,
        5,
        "alloca",
    );
}

#[test]
fn a_personality_of_another_architecture_is_refused() {
    expect("_except_handler3", &cleanup(""), ErrorKind::Refused, 1, "_except_handler3");
}

#[test]
fn a_wide_integer_is_unsupported() {
    expect(
        "__CxxFrameHandler3",
        "%w = zext i32 %n to i128\nret void",
        ErrorKind::Unsupported,
        2,
        "i128",
    );
}

#[test]
fn a_huge_frame_is_past_the_limit() {
    expect(
        "__CxxFrameHandler3",
        "%a = alloca [9000000000 x i64]\nret void",
        ErrorKind::Limit,
        1,
        "frame",
    );
}
