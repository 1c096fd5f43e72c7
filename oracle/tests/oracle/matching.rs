//! Which handler takes a thrown type, by C++'s rules.

use ehfuzz_ir::Target;
use ehfuzz_oracle::{Cause, Interpreter, Schedule};

use crate::{GNU, X64, X86, clang, run};

const TYPES: &str = "
struct Root { int root = 1; };
struct Left : Root { int left = 2; };
struct Right : Root { int right = 3; };
struct Both : Left, Right {};
struct Hidden : private Root {};
struct Up : virtual Root { int up = 4; };
struct Down : private virtual Root { int down = 5; };
struct Diamond : Down, Up { Diamond() { Up::root = 6; } };
struct Unknown { virtual ~Unknown(); };
void plain();
void quiet() noexcept;
Both both;
int number, *pointer = &number;
";

/// What `value` is in a handler for `parameter`, if that takes `thrown`; else 0.
fn caught(triple: &str, cases: &[(&str, &str, &str, i32)]) {
    let case = |(thrown, parameter, value, _): &(_, _, _, _)| {
        format!(
            "try {{ throw {thrown}; }} catch ({parameter}) {{ see({value}); }} catch (...) {{ see(0); }}\n"
        )
    };
    let body: String = cases.iter().map(case).collect();
    let source =
        format!("{TYPES} extern \"C\" {{ void see(int) noexcept; void f() {{ {body} }} }}");
    let trace =
        run(&clang(triple, "c++", &["-std=c++17"], &source), &Schedule::default()).result.unwrap();
    assert_eq!(trace.events.len(), cases.len());
    for (event, case) in trace.events.iter().zip(cases) {
        assert_eq!(event.args[0].to_string(), format!("i32 {}", case.3), "{triple}: {case:?}");
    }
}

#[test]
fn a_base_must_be_public_and_unambiguous() {
    let cases = [
        ("Both()", "Right &it", "it.right", 3),
        ("Both()", "Root &", "9", 0),
        ("Hidden()", "Root &", "9", 0),
        ("Up()", "Root &it", "it.root", 1),
        ("&both", "Root *", "9", 0),
        ("(Both *)0", "Root *", "9", 0),
        ("(Both *)0", "Right *it", "it ? 8 : 9", 9),
    ];
    [GNU, X64, X86].into_iter().for_each(|triple| caught(triple, &cases));
    caught(
        GNU,
        &[
            ("Diamond()", "Root &it", "it.root", 6),
            ("Down()", "Root &", "9", 0),
            ("&both", "const Right *it", "it == &both", 1),
        ],
    );
}

#[test]
fn a_gnu_pointer_converts_as_the_language_says() {
    caught(
        GNU,
        &[
            ("&number", "const int *it", "it == &number", 1),
            ("(const int *)0", "int *", "9", 0),
            ("&number", "void *", "9", 9),
            ("\"text\"", "void *", "9", 0),
            ("&plain", "void *", "9", 0),
            ("&quiet", "void (*)()", "9", 9),
            ("&plain", "void (*)() noexcept", "9", 0),
            ("&pointer", "const int **", "9", 0),
            ("&pointer", "const int *const *", "9", 9),
            ("(Left **)0", "Root *const *", "9", 0),
            ("nullptr", "Root *it", "it ? 8 : 9", 9),
            ("nullptr", "int Root::*it", "it ? 8 : 9", 9),
            ("&Root::root", "const int Root::*", "9", 9),
            ("&Root::root", "int Left::*", "9", 0),
            ("&Root::root", "void *", "9", 0),
        ],
    );
}

#[test]
fn a_class_whose_bases_are_not_in_the_module_has_no_verdict() {
    let source = format!(
        "{TYPES} extern \"C\" void f() {{ try {{ throw Unknown(); }} catch (Root &) {{}} }}"
    );
    let module = clang("x86_64-unknown-linux-gnu", "c++", &[], &source);
    let stop = Interpreter::new(&module, Target::X64Gnu)
        .run("f", &Schedule::default())
        .result
        .unwrap_err();
    assert!(matches!(stop.cause, Cause::Unsupported(_)), "{stop}");
}
