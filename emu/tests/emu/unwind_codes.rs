//! Unwind info that clang rarely or never emits. The audit unwinds from every instruction, and an
//! exception then passes through the same frame.

use ehfuzz_emu::{Cause, Outcome, Run, TableError};

use crate::support::*;

/// Calls `f` twice. `f` calls `step`, which raises the second time.
const DRIVER: &str = "
    void f(void);
    int calls;
    void step(void) { if (calls++) raise(1); }
    int main() { f(); __try { f(); } __except (1) { return 7; } }";

fn run(assembly: &str) -> Run {
    exec(&[&assemble(X64, &format!(".globl f\n{assembly}")), &program(X64, "c", &[], DRIVER)]).1
}

#[track_caller]
fn unwinds(assembly: &str) -> Run {
    let run = run(assembly);
    assert_eq!((&run.outcome, &run.violations), (&Outcome::Returned(7), &vec![]));
    run
}

#[test]
fn near_and_far_saves_in_large_frames() {
    for (size, near_or_far) in [(0x1008, 0x800), (0x90008, 0x88000)] {
        unwinds(&format!(
            ".seh_proc f
            f: mov eax, {size}; call __chkstk; sub rsp, rax; .seh_stackalloc {size}
               mov [rsp + {near_or_far}], r12; .seh_savereg r12, {near_or_far}
               movaps [rsp + 48], xmm9; .seh_savexmm xmm9, 48
               .seh_endprologue
               not r12; xorps xmm9, xmm9
               call step
               mov r12, [rsp + {near_or_far}]; movaps xmm9, [rsp + 48]
               add rsp, {size}; ret
            .seh_endproc"
        ));
    }
}

/// A function with the given body, whose unwind info is given as bytes.
fn with_info(body: &str, info: &str) -> String {
    format!(
        r#"f: {body}
        end:
        .section .pdata, "dr"; .long f@IMGREL, end@IMGREL, info@IMGREL
        .section .xdata, "dr"
        info: {info}"#
    )
}

#[test]
fn a_far_xmm_save_and_an_epilog_code() {
    unwinds(&with_info(
        "sub rsp, 56; movaps [rsp + 32], xmm6; xorps xmm6, xmm6; call step; movaps xmm6, [rsp + 32]; add rsp, 56; ret",
        ".byte 2, 9, 6, 0,  1, 0x16,  0, 0x06,  9, 0x69; .long 32; .byte 4, 0x62",
    ));
}

#[test]
fn saves_count_from_the_frame_register_when_rsp_moves() {
    unwinds(
        ".seh_proc f
        f: push r13; .seh_pushreg r13
           sub rsp, 64; .seh_stackalloc 64
           lea r13, [rsp + 32]; .seh_setframe r13, 32
           mov [rsp + 56], rdi; .seh_savereg rdi, 56
           .seh_endprologue
           not rdi; sub rsp, 160
           call step
           mov rdi, [r13 + 24]
           lea rsp, [r13 + 32]; pop r13; ret
        .seh_endproc",
    );
}

#[test]
fn a_machine_frame_gives_the_caller() {
    // The stub builds the frame that an interrupt would, and has no unwind info to audit.
    for (error_code, push, drop) in [("", "sub rsp, 0", 32), ("@code", "push 0", 48)] {
        let size = if error_code.is_empty() { 32 } else { 40 };
        let source = format!(
            "f: lea rax, [rsp + 8]; push 0; push rax; push 0; push 0; push [rax - 8]; {push}; jmp handler
            .seh_proc handler
            handler: .seh_pushframe {error_code}
               sub rsp, {size}; .seh_stackalloc {size}
               .seh_endprologue
               call step
               jmp .Lnext
            .Lnext: lea rax, [rip + back]; jmp rax
            .seh_endproc
            back: add rsp, {drop} + 40; ret"
        );
        unwinds(&source);
    }
}

#[test]
fn chained_info_undoes_both_prologs_and_finds_the_primary_handler() {
    let run = unwinds(
        r#"
        f: push rbx; sub rsp, 48
           not rbx
           jmp fragment
        back: add rsp, 48; pop rbx; ret
        fragment: mov [rsp + 40], rsi
           not rsi
           call step
           mov rsi, [rsp + 40]
           jmp back
        end:
        finally: ret
        .section .pdata, "dr"
           .long f@IMGREL, fragment@IMGREL, primary@IMGREL
           .long fragment@IMGREL, end@IMGREL, chained@IMGREL
        .section .xdata, "dr"
        primary: .byte 0x19, 5, 2, 0,  5, 0x52,  1, 0x30
           .long __C_specific_handler@IMGREL, 1, fragment@IMGREL, end@IMGREL, finally@IMGREL, 0
        chained: .byte 0x21, 5, 2, 0,  5, 0x64,  5, 0
           .long f@IMGREL, fragment@IMGREL, primary@IMGREL"#,
    );
    assert!(run.steps.iter().any(|step| action_name(step) == "Finally"));
}

#[test]
fn tail_calls_are_epilogs() {
    for jump in ["jmp leaf", "jmp [rip + pointer]", ".byte 0x48; jmp rax"] {
        unwinds(&format!(
            ".seh_proc f
            f: push rbx; .seh_pushreg rbx
               sub rsp, 32; .seh_stackalloc 32
               .seh_endprologue
               call step
               lea rax, [rip + leaf]
               add rsp, 32; pop rbx; {jump}
            .seh_endproc
            leaf: ret
            .data
            pointer: .quad leaf"
        ));
    }
}

/// It also has an odd number of codes, so its handler follows a slot of padding.
#[test]
fn a_frame_stopped_at_its_epilog_gets_no_handler_call() {
    for (padding, expected) in [("nop", "Finally"), ("", "SkipHandler")] {
        let info = ".byte 0x19, 4, 1, 0,  4, 0x42,  0, 0
            .long __C_specific_handler@IMGREL, 1, f@IMGREL, end@IMGREL, fflush@IMGREL, 0";
        let run = unwinds(&with_info(
            &format!("sub rsp, 40; call step; {padding}; add rsp, 40; ret"),
            info,
        ));
        let kinds = run.steps.iter().map(action_name);
        assert_eq!(
            kinds.rev().find(|kind| ["Finally", "SkipHandler"].contains(&&**kind)).as_deref(),
            Some(expected)
        );
    }
}

#[test]
fn damaged_unwind_info_is_named() {
    let cases = [
        (".byte 4, 4, 1, 0,  4, 0x42,  0, 0", TableError::UnwindVersion(4)),
        (".byte 1, 4, 1, 0,  4, 0x4b,  0, 0", TableError::UnwindOperation(11)),
        (".byte 1, 4, 1, 0,  4, 0x01,  5, 0", TableError::TruncatedUnwindCode),
        (".byte 1, 4, 1, 0,  4, 0x03,  0, 0", TableError::NoFrameRegister),
        (".byte 0x21, 0, 0, 0; .long f@IMGREL, end@IMGREL, info@IMGREL", TableError::EndlessChain),
    ];
    for (info, error) in cases {
        let run = run(&with_info("sub rsp, 40; call step; nop; add rsp, 40; ret", info));
        assert_eq!(failure(&run), (&Cause::BadUnwindTable(error), "f"));
    }
}

#[test]
fn version_2_finds_epilogs_by_its_table_alone() {
    let body = "push r12; push rsi; sub rsp, 40; not rsi; call step; cmp dword ptr [rip + calls], 1; jne 1f
        add rsp, 40; pop rsi; pop r12; ret
        1: add rsp, 40; pop rsi; pop r12; ret";
    let function = |size, distance| {
        with_info(
            body,
            &format!(
                ".byte 2, 7, 5, 0,  {size}, 0x16,  {distance}, 0x06,  7, 0x42,  3, 0x60,  2, 0xc0,  0, 0"
            ),
        )
    };
    unwinds(&function(4, 12));
    for (size, distance) in [(4, 0), (4, 11), (4, 13), (3, 12)] {
        assert_eq!(
            violations(&run(&function(size, distance))),
            ["wrong-unwind"],
            "{size} {distance}"
        );
    }
    let listing = ehfuzz_emu::inspect(&link(&[&assemble(X64, &function(4, 12))]), None).unwrap();
    assert_eq!(listing.matches("epilog from f+").count(), 2, "{listing}");
}

#[test]
fn clangs_version_2_passes_the_audit() {
    let source = "volatile double seed = 1; volatile int size = 8; void *volatile keep;
        NOINLINE int leaf(int n) { if (n == 3) throw n; return n; }
        NOINLINE int tail(int n) { double d = seed; int a = leaf(n); return a & 1 ? leaf(a + d) : a * n; }
        NOINLINE int grows(int n) { keep = __builtin_alloca(size); return tail(n) + n; }";
    // clang 22 crashes on version 2 for some functions that have handlers.
    let main = "int grows(int);
        int main() { for (int n = 0; n < 4; n++) try { Guard g{n}; grows(n); } catch (int e) { see(-e); } }";
    for level in ["-O0", "-O2"] {
        let object = program(X64, "c++", &[level, "-fwinx64-eh-unwindv2=best-effort"], source);
        assert!(ehfuzz_emu::inspect(&link(&[&object]), None).unwrap().contains("version 2"));
        let (output, run) = exec(&[&object, &program(X64, "c++", &[], main)]);
        assert_eq!((&*output, run.violations), ("0 1 2 3 -3 ", vec![]), "{level}");
    }
}

#[test]
fn version_3_gives_no_verdict() {
    let function = with_info(
        "sub rsp, 40; call step; nop; add rsp, 40; ret",
        ".byte 3, 4, 1, 0,  4, 0x42,  0, 0",
    );
    let image =
        link(&[&assemble(X64, &format!(".globl f\n{function}")), &program(X64, "c", &[], DRIVER)]);
    for options in [audited(), ehfuzz_emu::Options::default()] {
        let (_, run) = exec_with(&image, &options);
        assert_eq!((failure(&run).0.kind(), violations(&run)), ("unsupported", vec![]));
    }
}
