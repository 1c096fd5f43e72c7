//! The registers, and which of them each ABI has a callee preserve.

use std::ops::{Index, IndexMut};

use crate::Arch;

/// A general-purpose register, by its number in the instruction encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Gpr(pub(crate) u8);

const COUNT: usize = 16;

const NAMES_64: [&str; COUNT] = [
    "rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13",
    "r14", "r15",
];
const NAMES_32: [&str; 8] = ["eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi"];
const NAMES_XMM: [&str; COUNT] = [
    "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",
    "xmm11", "xmm12", "xmm13", "xmm14", "xmm15",
];

impl Gpr {
    pub(crate) const AX: Gpr = Gpr(0);
    pub(crate) const CX: Gpr = Gpr(1);
    pub(crate) const DX: Gpr = Gpr(2);
    pub(crate) const SP: Gpr = Gpr(4);
    pub(crate) const BP: Gpr = Gpr(5);
    pub(crate) const R8: Gpr = Gpr(8);
    pub(crate) const R9: Gpr = Gpr(9);

    pub(crate) fn name(self, arch: Arch) -> &'static str {
        match arch {
            Arch::X64 => NAMES_64[usize::from(self.0)],
            Arch::X86 => NAMES_32[usize::from(self.0)],
        }
    }
}

/// Registers that are read or written together.
#[derive(Clone, Copy, Debug, strum::EnumCount, strum::VariantArray)]
pub(crate) enum Group {
    All,
    /// On x64 rbx, rbp, rsi, rdi, r12 to r15 and xmm6 to xmm15; on x86 the first four.
    CalleeSaved,
    /// What a caller still has after a call: the callee-saved registers and the stack pointer.
    Preserved,
    Volatile,
}

impl Group {
    pub(super) fn set(self, arch: Arch) -> RegisterSet {
        let (all, saved_gprs, saved_xmms) = match arch {
            Arch::X64 => (0xffff, 0xf0e8, 0xffc0),
            Arch::X86 => (0xff, 0xe8, 0),
        };
        let preserved_gprs = saved_gprs | 1 << Gpr::SP.0;
        let (gprs, xmms) = match self {
            Group::All => (all, all),
            Group::CalleeSaved => (saved_gprs, saved_xmms),
            Group::Preserved => (preserved_gprs, saved_xmms),
            Group::Volatile => (all & !preserved_gprs, all & !saved_xmms),
        };
        RegisterSet { gprs, xmms }
    }
}

/// Some registers, one bit for each.
#[derive(Clone, Copy, Debug)]
pub(super) struct RegisterSet {
    gprs: u16,
    xmms: u16,
}

impl RegisterSet {
    pub(super) fn gprs(self) -> impl Iterator<Item = Gpr> {
        bits(self.gprs).map(|index| Gpr(index as u8))
    }

    pub(super) fn xmms(self) -> impl Iterator<Item = usize> {
        bits(self.xmms)
    }
}

fn bits(mut mask: u16) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(index)
    })
}

/// The state of the processor at one point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Registers {
    pub(crate) pc: u64,
    pub(crate) gprs: [u64; COUNT],
    pub(crate) xmms: [u128; COUNT],
}

/// Junk is no address in either mode, and its low byte tells which register it came from.
const JUNK: u64 = 0x0000_7bad_badb_ad80;

impl Registers {
    pub(crate) const ZERO: Registers = Registers { pc: 0, gprs: [0; COUNT], xmms: [0; COUNT] };

    /// A different meaningless value in every register.
    pub(crate) const JUNK: Registers = {
        let mut registers = Registers::ZERO;
        let mut index = 0;
        while index < COUNT {
            registers.gprs[index] = JUNK + index as u64;
            let half = (JUNK + (COUNT + index) as u64).swap_bytes() as u128;
            registers.xmms[index] = half << u64::BITS | half;
            index += 1;
        }
        registers
    };

    pub(crate) fn sp(&self) -> u64 {
        self[Gpr::SP]
    }

    /// These registers after a call: the volatile ones hold junk.
    pub(crate) fn after_call(&self, arch: Arch) -> Registers {
        let mut after = Registers { pc: self.pc, ..Registers::JUNK };
        let kept = Group::Preserved.set(arch);
        kept.gprs().for_each(|gpr| after[gpr] = self[gpr]);
        kept.xmms().for_each(|index| after.xmms[index] = self.xmms[index]);
        after
    }

    /// The first callee-saved register that differs: its name, and its value here and there.
    pub(crate) fn first_change(
        &self,
        other: &Registers,
        arch: Arch,
    ) -> Option<(&'static str, u128, u128)> {
        let saved = Group::CalleeSaved.set(arch);
        if let Some(gpr) = saved.gprs().find(|&gpr| self[gpr] != other[gpr]) {
            return Some((gpr.name(arch), self[gpr].into(), other[gpr].into()));
        }
        let index = saved.xmms().find(|&index| self.xmms[index] != other.xmms[index])?;
        Some((NAMES_XMM[index], self.xmms[index], other.xmms[index]))
    }
}

impl Index<Gpr> for Registers {
    type Output = u64;

    fn index(&self, gpr: Gpr) -> &u64 {
        &self.gprs[usize::from(gpr.0)]
    }
}

impl IndexMut<Gpr> for Registers {
    fn index_mut(&mut self, gpr: Gpr) -> &mut u64 {
        &mut self.gprs[usize::from(gpr.0)]
    }
}
