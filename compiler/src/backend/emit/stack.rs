//! Addresses in a frame, and the pieces of prologs and epilogs that both architectures have.

use ehfuzz_ir::FuncId;
use iced_x86::{Code, Register};

use super::Emitter;
use super::asm::{Operand, at};
use crate::backend::abi::{BP, PAGE, SP};
use crate::backend::frame::StackPlace;
use crate::backend::object::Address;
use crate::error::{ErrorKind, Result};
use crate::faults::BackendFault;

impl Emitter<'_, '_, '_> {
    pub(super) fn call_stack_probe(&mut self) {
        let probe = self.symbols.runtime(self.abi.stack_probe);
        self.asm.call(Address::Symbol(probe, 0));
    }

    /// Lowers the stack pointer in a prolog.
    pub(super) fn allocate_stack(&mut self, size: i32) {
        if size >= PAGE {
            self.asm
                .op(Code::Mov_r32_imm32, &[Operand::Reg(Register::EAX), Operand::Imm(size.into())]);
            self.convention.grow_stack(self);
        } else if size > 0 {
            self.asm.sub(self.abi.full(SP), size);
        }
    }

    /// Derives the base pointer of a realigned frame from the frame pointer.
    pub(super) fn align_base_pointer(&mut self) {
        if let Some(realignment) = self.frame().realignment {
            let base = self.abi.full(self.abi.base_pointer);
            self.asm.lea(base, self.place(StackPlace::Fixed(realignment.from), 0));
            self.asm.round_down(base, realignment.align);
        }
    }

    pub(super) fn pop_all(&mut self) {
        for &reg in self.region.stack.pushes.iter().rev() {
            self.asm.word_op(Code::Pop_r32, Code::Pop_r64, &[Operand::Reg(self.abi.full(reg))]);
        }
    }

    /// Points the stack pointer at the pushed registers.
    pub(super) fn release_stack(&mut self) {
        let (sp, size) = (self.abi.full(SP), self.region.stack.size);
        if self.frame().frame_pointer.is_some() && !self.is_in_frame(self.region_id) {
            self.asm.lea(sp, self.place(StackPlace::Fixed(size), 0));
        } else if size > 0 {
            self.asm.add(sp, size);
        }
    }

    pub(super) fn place(&self, place: StackPlace, offset: i32) -> Operand {
        let (base, bias) = match (place, self.frame().frame_pointer) {
            (StackPlace::Fixed(_), Some(bias)) => (BP, bias),
            (StackPlace::Aligned(_), _) => (self.abi.base_pointer, 0),
            _ => (SP, 0),
        };
        at(self.abi.full(base), (place.offset() - bias).wrapping_add(offset))
    }

    /// Finds an escaped local of `owner` from what the runtime knows that function's frame by.
    pub(super) fn recover(
        &mut self,
        to: Register,
        anchor: Register,
        owner: FuncId,
        index: u32,
    ) -> Result<()> {
        let found = self
            .roots
            .get(&owner)
            .and_then(|unit| Some((&unit.frame, *unit.code.escaped.get(index as usize)?)));
        let Some((frame, slot)) = found else {
            let name = self.allocated.family.module.functions[owner].name();
            return Err(ErrorKind::Refused.because(format!("@{name} has no escaped local {index}")));
        };
        let is_capture_block = self.allocated.family.placement.has_capture_block(owner);
        let unaware = is_capture_block && self.faults.has(BackendFault::CaptureFromWrongPointer);
        match (frame.anchor, frame.slots[slot], frame.realignment) {
            (StackPlace::Fixed(start), StackPlace::Aligned(offset), Some(realignment))
                if !unaware =>
            {
                self.asm.lea(to, at(anchor, realignment.from - start));
                self.asm.round_down(to, realignment.align);
                self.asm.lea(to, at(to, offset));
            }
            (start, local, _) => self.asm.lea(to, at(anchor, local.offset() - start.offset())),
        }
        Ok(())
    }
}
