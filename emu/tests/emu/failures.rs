//! Whatever guest code does, the run ends with a named result and its place.

use ehfuzz_emu::{Access, Cause, Emulator, Options, Outcome};

use crate::support::*;

#[test]
fn bad_instructions_and_accesses_are_named() {
    let cases = [
        ("ud2", "trap"),
        ("int3", "trap"),
        ("int 0x80", "trap"),
        ("hlt", "invalid-instruction"),
        ("sysenter", "invalid-instruction"),
        ("rdtsc", "invalid-instruction"),
        ("in eax, dx", "invalid-instruction"),
        ("mov fs, ax", "invalid-instruction"),
        ("vpaddd ymm0, ymm1, ymm2", "invalid-instruction"),
        // `lock btr cx, sp`, which aborts unicorn if it is translated.
        (".byte 0x66, 0xf0, 0x0f, 0xb3, 0xe1", "invalid-instruction"),
        ("1: jmp 1b", "instruction-limit"),
        ("1: call 1b", "stack-overflow"),
        ("1: call 2f; 2: .byte 0x58; jmp 1b", "stack-overflow"),
        ("call absent", "missing-import"),
        ("mov eax, 0x700000; mov [eax], eax", "wild-access"),
    ];
    let mut options = Options::default();
    options.instruction_limit = 1_000_000;
    for (triple, main) in [(X64, "main"), (X86, "_main")] {
        for (code, kind) in cases {
            let image =
                link(&[&assemble(triple, &format!(".globl {main}\n{main}: nop; {code}; ret"))]);
            let run = exec_with(&image, &options).1;
            let (cause, symbol) = failure(&run);
            assert_eq!((cause.kind(), symbol), (kind, "main"), "{triple}: {code}");
        }
    }
}

#[test]
fn a_wild_access_has_its_exact_address_and_instruction() {
    let source = ".globl main\nmain: mov eax, 0x700000; mov ecx, [rax + 0x123]; ret";
    let (_, run) = exec(&[&assemble(X64, source)]);
    assert_eq!(run.outcome.to_string(), "wild read of address 0x700123, at main+0x5");
}

#[test]
fn memory_is_protected() {
    let cases = [
        ("const int fixed = 1; int main() { *(volatile int *)&fixed = 2; }", Access::Write),
        ("int main() { *(volatile char *)main = 0; }", Access::Write),
        ("char code[] = {0xc3}; int main() { ((void (*)(void))code)(); }", Access::Execution),
        ("int main() { printf((char *)0x700000); }", Access::Read),
        (
            "char small[8]; volatile int size = 1 << 20; int main() { __builtin_memset(small, 0, size); }",
            Access::Write,
        ),
    ];
    for (source, expected) in cases {
        let (_, run) = exec(&[&program(X64, "c", &[], source)]);
        assert!(
            matches!(failure(&run), (Cause::WildAccess { access, .. }, "main") if *access == expected),
            "{run:?}"
        );
    }
}

#[test]
fn a_missing_global_is_named_when_it_is_used() {
    for triple in [X64, X86] {
        let source =
            "extern int unused, absent; int *keep = &unused; int main() { see(1); return absent; }";
        let (output, run) = exec(&[&program(triple, "c", &[], source)]);
        assert_eq!(
            (&*output, failure(&run)),
            ("1 ", (&Cause::MissingImport("absent".into()), "main"))
        );
    }
}

#[test]
fn limits_give_no_verdict() {
    let cases = [
        ("void f() { try { throw 1; } catch (...) { f(); } } int main() { f(); }", "nesting-limit"),
        ("int main() { for (;;) *new char[1 << 20] = 1; }", "heap-limit"),
        ("int main() { for (;;) try { throw 1; } catch (...) {} }", "instruction-limit"),
        ("int main() { for (;;) see(1); }", "instruction-limit"),
    ];
    for (source, kind) in cases {
        let run = exec_with(&link(&[&program(X64, "c++", &[], source)]), &Options::default()).1;
        assert_eq!(failure(&run).0.kind(), kind);
        assert!(failure(&run).0.is_inconclusive());
    }
}

#[test]
fn a_smashed_stack_cookie_stops_the_program() {
    let source = "volatile int size;
        NOINLINE int f() { char text[8]; __builtin_memset(text, 1, size); return text[0]; }
        int main() { size = 8; see(f()); size = 12; see(f()); }";
    for triple in [X64, X86] {
        let (output, run) = exec(&[&program(triple, "c", &["-fstack-protector-all"], source)]);
        assert_eq!((&*output, failure(&run)), ("1 ", (&Cause::SmashedCookie, "f")));
    }
}

#[test]
fn a_double_free_is_refused() {
    let (_, run) =
        exec(&[&program(X64, "c++", &[], "int main() { int *p = new int; delete p; delete p; }")]);
    assert_eq!(failure(&run).0.kind(), "bad-runtime-call");
}

#[test]
fn an_emulator_is_sound_after_a_failure() {
    let mut emulator = Emulator::new();
    let mut outcome = |code: &str| {
        let image = link(&[&assemble(X64, &format!(".globl main\nmain: {code}; ret"))]);
        emulator.exec(&image, &Options::default(), &mut std::io::sink()).unwrap().outcome
    };
    for bad in
        [".byte 0xf0, 0x0f, 0xb3, 0xe1", "std; xor ecx, ecx; div ecx", "mov esp, 1; ret", "int3"]
    {
        assert!(matches!(outcome(bad), Outcome::Failed(_) | Outcome::Escaped(_)), "{bad}");
        assert_eq!(outcome("mov eax, 7"), Outcome::Returned(7), "{bad}");
    }
}
