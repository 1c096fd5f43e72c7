//! The text that goes into bug reports: listings and the unwinder's steps.

use ehfuzz_emu::inspect;

use crate::support::*;

const CXX: &str = r#"
    NOINLINE void thrower() { throw 1; }
    extern "C" void unrelated() {}
    int main() { try { Guard g{1}; thrower(); } catch (int &n) { see(n); } }"#;

const SEH: &str = "
    void first(void) { __try { __try { raise(1); } __finally { see(1); } } __except (see(2), 1) {} }
    int main() { __try { first(); } __finally { see(3); } }";

#[track_caller]
fn shows(triple: &str, language: &str, source: &str, function: &str, pieces: &[&str]) -> String {
    let text =
        inspect(&link(&[&program(triple, language, &["-O1"], source)]), Some(function)).unwrap();
    for piece in pieces {
        assert!(text.contains(piece), "no `{piece}` in:\n{text}");
    }
    assert!(!text.contains("unrelated") && !text.contains("unreadable"), "{text}");
    text
}

#[test]
fn a_listing_has_the_function_its_funclets_and_their_tables() {
    let func_info = [
        "FuncInfo: synchronous",
        "state 1 unwinds to 0 by the cleanup ?dtor$",
        "catch (??_R0H@8 &)",
        "\n?catch$",
    ];
    shows(X86, "c++", CXX, "main", &func_info);
    shows(
        X64,
        "c++",
        CXX,
        "main",
        &[&func_info[..], &["; ?thrower@@YAXXZ", "push rbp", "from main: state -1"]].concat(),
    );
    shows(
        GNU,
        "c++",
        CXX,
        "main",
        &["personality __gxx_personality_seh0", "selector 1: catch (_ZTIi)"],
    );
    shows(
        X64,
        "c",
        SEH,
        "first",
        &["scope 0, first+", "__finally ?dtor$", "__except (?filt$0@0@first@@) first+"],
    );
    let text = shows(
        X86,
        "c",
        SEH,
        "first",
        &["state 0, inside -1: __except", "state 1, inside 0: __finally"],
    );
    assert!(!text.contains("state 2"), "{text}");
}

#[test]
fn steps_name_the_frame_the_state_and_the_handler() {
    for triple in [X64, X86] {
        let (_, run) = exec(&[&program(triple, "c++", &["-O1"], CXX)]);
        let kinds: Vec<_> = run.steps.iter().map(action_name).collect();
        assert_eq!(kinds, ["Raise", "SearchState", "Match", "Cleanup", "Catch", "Continue"]);
        assert!(run.steps[0].to_string().ends_with(" raises a C++ exception of type ??_R0H@8"));
        let cleanup = run.steps[3].to_string();
        assert!(
            cleanup.starts_with("main")
                && cleanup.contains(" leaves state 1 by the cleanup ?dtor$"),
            "{cleanup}"
        );
    }
}
