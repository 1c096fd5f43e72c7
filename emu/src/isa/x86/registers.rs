//! The registers of x64 and x86, numbered as instructions encode them.

use std::ffi::c_int;

use unicorn_engine::RegisterX86::{EFLAGS, EIP, RIP};

use crate::isa::registers::ContextLayout;
use crate::isa::{Gpr, RegisterFile};

pub(crate) const AX: Gpr = Gpr(0);
pub(crate) const CX: Gpr = Gpr(1);
pub(crate) const DX: Gpr = Gpr(2);
pub(crate) const BX: Gpr = Gpr(3);
pub(crate) const BP: Gpr = Gpr(5);
pub(crate) const SI: Gpr = Gpr(6);
pub(crate) const DI: Gpr = Gpr(7);
pub(crate) const R8: Gpr = Gpr(8);
pub(crate) const R9: Gpr = Gpr(9);
pub(crate) const R12: Gpr = Gpr(12);
pub(crate) const R13: Gpr = Gpr(13);
pub(crate) const R14: Gpr = Gpr(14);
pub(crate) const R15: Gpr = Gpr(15);

macro_rules! named {
    ($($name:literal $id:ident)*) => {
        &[$(($name, unicorn_engine::RegisterX86::$id as c_int)),*]
    };
}

#[rustfmt::skip]
const XMM: &[(&str, c_int)] = named! {
    "xmm0" XMM0 "xmm1" XMM1 "xmm2" XMM2 "xmm3" XMM3 "xmm4" XMM4 "xmm5" XMM5 "xmm6" XMM6 "xmm7" XMM7
    "xmm8" XMM8 "xmm9" XMM9 "xmm10" XMM10 "xmm11" XMM11 "xmm12" XMM12 "xmm13" XMM13 "xmm14" XMM14
    "xmm15" XMM15
};

pub(crate) static X64_REGISTERS: RegisterFile = RegisterFile {
    gprs: named! {
        "rax" RAX "rcx" RCX "rdx" RDX "rbx" RBX "rsp" RSP "rbp" RBP "rsi" RSI "rdi" RDI
        "r8" R8 "r9" R9 "r10" R10 "r11" R11 "r12" R12 "r13" R13 "r14" R14 "r15" R15
    },
    vectors: XMM,
    pc: ("rip", RIP as c_int),
    flags: EFLAGS as c_int,
    context: ContextLayout {
        size: 0x4d0,
        pc: 0xf8,
        gprs: &[
            0x78, 0x80, 0x88, 0x90, 0x98, 0xa0, 0xa8, 0xb0, 0xb8, 0xc0, 0xc8, 0xd0, 0xd8, 0xe0,
            0xe8, 0xf0,
        ],
    },
};

pub(super) static X86_REGISTERS: RegisterFile = RegisterFile {
    gprs: named! { "eax" EAX "ecx" ECX "edx" EDX "ebx" EBX "esp" ESP "ebp" EBP "esi" ESI "edi" EDI },
    vectors: XMM.split_at(8).0,
    pc: ("eip", EIP as c_int),
    flags: EFLAGS as c_int,
    context: ContextLayout {
        size: 0x2cc,
        pc: 0xb8,
        gprs: &[0xb0, 0xac, 0xa8, 0xa4, 0xc4, 0xb4, 0xa0, 0x9c],
    },
};
