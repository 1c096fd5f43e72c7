//! Windows on x86: arguments on the stack, and a double returned on the x87 stack.

use super::{Abi, ArgumentLayout, ArgumentSlot, OutgoingCall, SpecialRegisters, put};
use crate::isa::x86::{AX, BP, BX, CX, DI, DX, SI};
use crate::isa::{RegisterSet, Registers};
use crate::machine::Callee;
use crate::runtime::{Routine, Thread};
use crate::{Cause, Convention, ValueType, layout};

pub(super) struct Win32;

impl Abi for Win32 {
    fn callee_saved(&self) -> RegisterSet {
        const { RegisterSet::new(&[BX, BP, SI, DI], 0..0) }
    }

    fn stack_alignment(&self) -> u64 {
        4
    }

    fn assign(&self, layout: &mut ArgumentLayout, ty: ValueType) -> ArgumentSlot {
        let wants_this = layout.convention == Convention::Thiscall && layout.gprs == 0;
        if wants_this && matches!(ty, ValueType::I32 | ValueType::Ptr) {
            layout.gprs += 1;
            return ArgumentSlot::Gpr(CX);
        }
        ArgumentSlot::Stack(layout.take_stack(ty))
    }

    fn stack_area(&self, layout: &ArgumentLayout) -> u64 {
        layout.stack
    }

    fn callee_pops(&self, layout: &ArgumentLayout) -> u64 {
        if layout.convention == Convention::Cdecl { 0 } else { layout.stack }
    }

    fn read_result(&self, thread: &mut Thread<'_>, ty: ValueType) -> Result<u64, Cause> {
        let cpu = &thread.monitor().cpu;
        match ty {
            ValueType::F64 => {
                thread.engine.run(Routine::PopFloat.address(thread.system));
                let memory = thread.memory();
                memory.integer(memory.address(layout::FLOAT_SLOT), ty.size(thread.system))
            }
            ValueType::I64 => Ok(cpu.get(DX) << u32::BITS | cpu.get(AX)),
            ValueType::I32 | ValueType::Ptr => Ok(cpu.get(AX)),
        }
    }

    fn write_result(
        &self,
        thread: &mut Thread<'_>,
        registers: &mut Registers,
        ty: ValueType,
        value: u64,
    ) -> Result<(), Cause> {
        match ty {
            ValueType::F64 => {
                let slot = thread.memory().address(layout::FLOAT_SLOT);
                thread.memory_mut().write(slot, &value.to_le_bytes())?;
                thread.engine.run(Routine::PushFloat.address(thread.system));
            }
            ValueType::I64 => (registers[AX], registers[DX]) = (value, value >> u32::BITS),
            ValueType::I32 | ValueType::Ptr => {
                put(&mut registers[AX], value, ty.mask(thread.system))
            }
        }
        Ok(())
    }

    /// The frame is in `ebp`, where a filter also finds what x64 passes as an argument.
    fn pass_to_funclet(&self, call: &mut OutgoingCall, _: Option<u64>, frame: u64) {
        (call.callee, call.registers[BP]) = (Callee::Funclet, frame);
    }

    fn special_registers(&self) -> SpecialRegisters {
        SpecialRegisters { exception: AX, selector: DX, probe_size: AX, cookie: CX }
    }
}

impl Thread<'_> {
    /// Serves a helper that shifts `edx:eax` by `cl`.
    pub(crate) fn long_shift(&self, shift: fn(u64, u32) -> u64) -> u64 {
        let cpu = &self.monitor().cpu;
        shift(cpu.get(DX) << u32::BITS | cpu.get(AX), (cpu.get(CX) as u8).into())
    }
}
