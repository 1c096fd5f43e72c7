//! Each machine check fires on code with its fault, and not on the same code without it.

use ehfuzz_emu::{Cause, Check, Options, Outcome, Run};

use crate::support::*;

/// Assembles `good`, then `good` with one piece replaced. Gives the run of the second.
#[track_caller]
fn plant(triple: &str, good: &str, (piece, fault): (&str, &str), options: &Options) -> Run {
    let run = |source: &str| exec_with(&link(&[&assemble(triple, source)]), options).1;
    let clean = run(good);
    assert_eq!((clean.outcome, clean.violations), (Outcome::Returned(7), vec![]));
    assert!(good.contains(piece));
    run(&good.replace(piece, fault))
}

#[track_caller]
fn fires(triple: &str, good: &str, change: (&str, &str), kind: &str) {
    let run = plant(triple, good, change, &Options::default());
    assert_eq!(violations(&run).first(), Some(&kind), "{run:?}");
}

const CALL_X64: &str = "
    .globl main
    main: sub rsp, 40; call f; add rsp, 40; mov eax, 7; ret
    f: nop; ret";

const CALL_X86: &str = "
    .globl _main
    _main: push ebp; mov ebp, esp; call f; mov eax, 7; leave; ret
    f: nop; ret";

#[test]
fn a_return_is_checked() {
    fires(X64, CALL_X64, ("nop", "inc r15"), "callee-saved");
    fires(X64, CALL_X64, ("nop", "xorps xmm15, xmm15"), "callee-saved");
    fires(X86, CALL_X86, ("nop", "inc esi"), "callee-saved");
    fires(X86, CALL_X86, ("nop", "push dword ptr [esp]"), "stack-pointer");
    fires(X86, CALL_X86, ("nop", "add dword ptr [esp], 5"), "return-address");
    fires(X86, CALL_X86, ("nop", "mov fs:[0], esp"), "chain-not-restored");
    fires(X64, CALL_X64, ("nop; ret", "inc rbx; jmp fflush"), "callee-saved");
}

#[test]
fn a_call_must_be_aligned() {
    fires(X64, CALL_X64, ("40", "32"), "misaligned-call");
    fires(X86, CALL_X86, ("call f", "dec esp; call f"), "misaligned-call");
}

#[test]
fn a_large_frame_needs_a_probe() {
    let good = ".globl main
        main: mov eax, SIZE; call __chkstk; sub rsp, SIZE; mov [rsp], eax; add rsp, SIZE; mov eax, 7; ret";
    fires(X64, &good.replace("SIZE", "4200"), ("call __chkstk", "nop"), "missing-probe");
    let run =
        plant(X64, &good.replace("SIZE", "20000"), ("call __chkstk", "nop"), &Options::default());
    assert_eq!(failure(&run), (&Cause::SkippedGuardPage, "main"));
}

#[test]
fn the_runtime_leaves_junk_in_what_it_may_use() {
    for place in ["r10d", "dword ptr [rsp - 64]", "dword ptr [rsp + 8]"] {
        let good = ".globl main
            main: sub rsp, 56; mov dword ptr [rsp + 40], 7; call fflush; mov eax, dword ptr [rsp + 40]; add rsp, 56; ret";
        let run = plant(X64, good, ("dword ptr [rsp + 40]", place), &Options::default());
        assert_ne!(run.outcome, Outcome::Returned(7), "{place}");
    }
}

/// `main` catches what `thrower` throws, and returns the 7 that it keeps in rbx.
const CATCH_X64: &str = r#"
    .globl main
    .seh_proc main
    main: .seh_handler __CxxFrameHandler3, @unwind, @except
        push rbp; .seh_pushreg rbp
        push rbx; .seh_pushreg rbx
        sub rsp, 56; .seh_stackalloc 56
        lea rbp, [rsp + 48]; .seh_setframe rbp, 48
        .seh_endprologue
        mov qword ptr [rbp], -2
        mov ebx, 7
    try: call thrower
        nop
    after: mov eax, ebx
        lea rsp, [rbp + 8]; pop rbx; pop rbp; ret
        .seh_handlerdata; .long info@IMGREL; .text
    .seh_endproc

    .seh_proc handler
    handler: .seh_handler __CxxFrameHandler3, @unwind, @except
        mov [rsp + 16], rdx
        push rbp; .seh_pushreg rbp
        sub rsp, 32; .seh_stackalloc 32
        .seh_endprologue
        lea rbp, [rdx + 48]
        lea rax, [rip + after]
        add rsp, 32; pop rbp; ret
        .seh_handlerdata; .long info@IMGREL; .text
    .seh_endproc

    .seh_proc thrower
    thrower: push rbx; .seh_pushreg rbx
        sub rsp, 32; .seh_stackalloc 32
        .seh_endprologue
        mov ebx, 1; mov rcx, rsp; lea rdx, [rip + throw_info]
        call _CxxThrowException
        int3
    .seh_endproc

    .section .xdata, "dr"
    info: .long 0x19930522, 2, states@IMGREL, 1, tries@IMGREL, 4, ips@IMGREL, 48, 0, 1
    states: .long -1, 0, -1, 0
    tries: .long 0, 0, 1, 1, catches@IMGREL
    catches: .long 0x40, 0, 0, handler@IMGREL, 56
    ips: .long main@IMGREL, -1, try@IMGREL, 0, after@IMGREL, -1, handler@IMGREL, 1
    throw_info: .long 0, 0, 0, no_types@IMGREL
    no_types: .long 0"#;

#[test]
fn an_unwind_is_checked_against_the_real_callers() {
    let change = ("thrower: push rbx; .seh_pushreg rbx", "thrower: push rbx; .seh_stackalloc 8");
    let run = plant(X64, CATCH_X64, change, &Options::default());
    assert_eq!(run.outcome, Outcome::Returned(1));
    assert_eq!(
        run.violations[0].check,
        Check::WrongUnwind { register: "rbx", expected: 7, actual: 1 }
    );
    assert_eq!(run.violations[0].place.symbol.as_deref(), Some("thrower"));
}

#[test]
fn unwind_help_must_be_initialised() {
    fires(X64, CATCH_X64, ("mov qword ptr [rbp], -2", "nop"), "unwind-help");
}

#[test]
fn a_handler_may_not_use_its_parents_stack() {
    let change =
        ("lea rbp, [rdx + 48]", "mov rbp, rsp; mov rsp, rdx; sub rsp, 96; push rax; mov rsp, rbp");
    fires(X64, CATCH_X64, change, "unwinder-stack");
}

#[test]
fn a_handler_must_return_to_the_unwinder() {
    let change = ("lea rax, [rip + after]", "mov rsp, rdx; jmp after");
    let run = plant(X64, CATCH_X64, change, &Options::default());
    assert_eq!(violations(&run), ["stack-pointer"]);
    assert!(matches!(run.outcome, Outcome::Returned(junk) if junk != 7));
}

#[test]
fn a_continuation_gets_junk_in_volatile_registers_and_dead_stack() {
    for (store, load) in [("mov r11d, 7", "r11d"), ("mov dword ptr [rsp - 512], 7", "[rsp - 512]")]
    {
        let good = CATCH_X64.replace("mov ebx, 7", &format!("mov ebx, 7; {store}"));
        let run =
            plant(X64, &good, ("mov eax, ebx", &format!("mov eax, {load}")), &Options::default());
        assert!(matches!(run.outcome, Outcome::Returned(junk) if junk != 7), "{load}");
    }
}

#[test]
fn a_handler_gets_none_of_its_parents_registers() {
    let good = CATCH_X64.replace("lea rbp, [rdx + 48]", "mov eax, 7; mov [rdx + 40], eax");
    let good = good.replace("mov eax, ebx", "mov eax, [rsp + 40]");
    let run = plant(X64, &good, ("mov eax, 7", "mov eax, ebx"), &Options::default());
    assert!(matches!(run.outcome, Outcome::Returned(junk) if junk != 7));
}

#[test]
fn the_audit_sees_unwind_info_that_no_exception_uses() {
    let good = ".globl main
        .seh_proc main
        main: push rsi; .seh_pushreg rsi
            sub rsp, 32; .seh_stackalloc 32
            .seh_endprologue
            mov esi, 7; mov eax, esi
            add rsp, 32; pop rsi; ret
        .seh_endproc";
    let faults = [
        (("push rsi; .seh_pushreg rsi", ".seh_pushreg rsi; push rsi"), "wrong-unwind"),
        (("pop rsi; ret", "pop rsi; nop; ret"), "wrong-unwind"),
        ((".seh_stackalloc 32", ".seh_stackalloc 0x100000"), "unusable-unwind"),
    ];
    for (change, kind) in faults {
        assert_eq!(violations(&plant(X64, good, change, &audited())), [kind]);
        assert_eq!(violations(&plant(X64, good, change, &Options::default())), [""; 0]);
    }
}

/// An `_except_handler4` frame, laid out as Microsoft's compiler does.
const EXCEPT_X86: &str = r#"
    .globl _main
    _main: push ebp; mov ebp, esp
        push -2
        mov eax, [___security_cookie]; xor eax, offset table; push eax
        mov eax, offset __except_handler4; push eax
        push dword ptr fs:[0]
        sub esp, 8
        mov eax, [___security_cookie]; xor eax, ebp; push eax
        push ebx; push esi; push edi
        mov [ebp - 24], esp
        lea eax, [ebp - 16]; mov fs:[0], eax
        mov dword ptr [ebp - 4], 0
        push 0; push 0; push 0; push 1; call _RaiseException
    body: mov esp, [ebp - 24]
        mov eax, [ebp - 16]; mov fs:[0], eax
        mov eax, 7; pop edi; pop esi; pop ebx; leave; ret
    filter: mov eax, 1; ret
    .section .rdata, "dr"
    table: .long -2, 0, -28, 0
        .long -2, filter, body"#;

#[test]
fn the_cookies_of_except_handler4_are_checked() {
    fires(X86, EXCEPT_X86, ("xor eax, ebp", "nop"), "frame-cookie");
    fires(X86, EXCEPT_X86, (".long -2, 0, -28, 0", ".long -32, 0, -28, 0"), "frame-cookie");
    let run = plant(
        X86,
        EXCEPT_X86,
        ("xor eax, offset table", "mov eax, offset table"),
        &Options::default(),
    );
    assert_eq!(failure(&run).0.kind(), "bad-unwind-table");
}

#[test]
fn an_except_body_must_reload_esp_itself() {
    fires(X86, EXCEPT_X86, ("body: mov esp, [ebp - 24]", "body:"), "callee-saved");
}

#[test]
fn the_audit_sees_a_node_that_is_popped_while_linked() {
    let change = (
        "mov eax, [ebp - 16]; mov fs:[0], eax",
        "mov esp, ebp; sub esp, 40; mov eax, [ebp - 16]; mov fs:[0], eax",
    );
    assert_eq!(violations(&plant(X86, EXCEPT_X86, change, &audited())), ["broken-chain"]);
}
