//! x86-64 and 32-bit x86. A stub is a `hlt`, and a call pushes its return address.

mod decode;
mod hazards;
mod registers;
mod set_up;

use std::ops::Range;

use unicorn_engine::{Mode, Unicorn, uc_error};

pub(crate) use decode::decode;
pub(crate) use registers::*;

use super::{BlockSummary, Disassembled, Gpr, Isa, RegisterFile, Registers};
use crate::machine::{Memory, Monitor};
use crate::tables::ImageView;
use crate::{Cause, Image};

const INT3: u8 = 0xcc;
const DIVIDE_ERROR: u32 = 0;

/// One of the processor's two modes.
pub(super) struct X86Mode {
    mode: Mode,
    word: u64,
    registers: &'static RegisterFile,
    set_up: fn(&mut Unicorn<'static, Monitor>) -> Result<(), uc_error>,
}

pub(super) static X64: X86Mode =
    X86Mode { mode: Mode::MODE_64, word: 8, registers: &X64_REGISTERS, set_up: set_up::set_up_x64 };
pub(super) static X86: X86Mode =
    X86Mode { mode: Mode::MODE_32, word: 4, registers: &X86_REGISTERS, set_up: set_up::set_up_x86 };

impl Isa for X86Mode {
    fn registers(&self) -> &'static RegisterFile {
        self.registers
    }

    fn processor(&self) -> (unicorn_engine::Arch, Mode) {
        (unicorn_engine::Arch::X86, self.mode)
    }

    fn set_up(&self, unicorn: &mut Unicorn<'static, Monitor>) -> Result<(), uc_error> {
        (self.set_up)(unicorn)
    }

    fn stub_before(&self, pc: u64) -> u64 {
        pc.wrapping_sub(1)
    }

    fn is_division_fault(&self, interrupt: u32) -> bool {
        interrupt == DIVIDE_ERROR
    }

    fn padding(&self) -> u8 {
        INT3
    }

    fn pushed_by_call(&self) -> u64 {
        self.word
    }

    fn return_address(&self, monitor: &Monitor, sp: u64) -> Result<u64, Cause> {
        monitor.memory.word(sp)
    }

    fn simulate_call(
        &self,
        registers: &mut Registers,
        memory: &mut Memory,
        address: u64,
    ) -> Result<(), Cause> {
        registers[Gpr::SP] -= self.word;
        memory.commit_stack(registers.sp())?;
        memory.set_word(registers.sp(), address)
    }

    fn summarize(&self, view: ImageView<'_>, block: Range<u64>) -> BlockSummary {
        decode::summarize(view, block)
    }

    fn refusal(&self, view: ImageView<'_>, address: u64) -> Cause {
        decode::refusal(view, address)
    }

    fn accessed_address(
        &self,
        view: ImageView<'_>,
        registers: &Registers,
        page: u64,
    ) -> Option<u64> {
        decode::accessed_address(view, registers, page)
    }

    fn hazards(&self, image: &Image) -> Vec<u64> {
        hazards::hazards(image)
    }

    fn disassemble(&self, view: ImageView<'_>, code: Range<u64>) -> Vec<Disassembled> {
        decode::disassemble(view, code)
    }
}
