//! Prologs and epilogs on x86-64, in the only forms that the unwinder can follow.
//!
//! The runtime gives every handler the establisher frame in rdx: the function's stack pointer after
//! its prolog. A handler keeps it in rdx's home slot, where `__CxxFrameHandler3` looks for it too.

use iced_x86::{Code, Register};

use super::asm::{Operand, at};
use super::{Convention, Emitter, PrologStep};
use crate::backend::frame::StackPlace;
use crate::faults::BackendFault;

/// The offset of rdx's home slot from the stack pointer at entry.
const RDX_HOME: i32 = 16;
/// Tells the runtime that no unwind has touched the frame.
const UNWIND_HELP_FRESH: i32 = -2;

pub(super) struct X64;

impl Convention for X64 {
    fn thunks(&self, _: &mut Emitter) {}

    fn prolog(&self, emitter: &mut Emitter) {
        let (frame, stack) = (emitter.frame(), emitter.region.stack);
        let in_frame = emitter.is_in_frame(emitter.region_id);
        if !emitter.is_function() {
            emitter.asm.store(at(Register::RSP, RDX_HOME), Register::RDX);
        }
        for &reg in &stack.pushes {
            emitter.asm.op(Code::Push_r64, &[Operand::Reg(emitter.abi.full(reg))]);
            note(emitter, PrologStep::Push(reg));
        }
        if stack.size > 0 {
            emitter.allocate_stack(stack.size);
            note(emitter, PrologStep::Allocate(stack.size));
        }
        if let (Some(bias), false) = (frame.frame_pointer, in_frame) {
            emitter.asm.lea(Register::RBP, at(Register::RSP, bias));
            note(emitter, PrologStep::SetFramePointer(bias));
        }
        for &(reg, offset) in &stack.saved_xmm {
            emitter.asm.op(
                Code::Movaps_xmmm128_xmm,
                &[at(Register::RSP, offset), Operand::Reg(emitter.abi.full(reg))],
            );
            note(emitter, PrologStep::SaveXmm(reg, offset));
        }

        if in_frame {
            return adopt_parent_frame(emitter);
        }
        emitter.align_base_pointer();
        if let Some(offset) = frame
            .unwind_help
            .filter(|_| !emitter.faults.has(BackendFault::UnwindHelpNotInitialised))
        {
            emitter
                .asm
                .store_constant(emitter.place(StackPlace::Fixed(offset), 0), UNWIND_HELP_FRESH);
        }
    }

    fn epilog(&self, emitter: &mut Emitter) {
        let place = if emitter.is_in_frame(emitter.region_id) {
            StackPlace::Own
        } else {
            StackPlace::Fixed
        };
        for &(reg, offset) in &emitter.region.stack.saved_xmm {
            let operands = [Operand::Reg(emitter.abi.full(reg)), emitter.place(place(offset), 0)];
            emitter.asm.op(Code::Movaps_xmm_xmmm128, &operands);
        }
        emitter.release_stack();
        emitter.pop_all();
    }

    /// The unwinder has restored the stack pointer and every callee-saved register.
    fn resume(&self, _: &mut Emitter) {}

    fn grow_stack(&self, emitter: &mut Emitter) {
        emitter.call_stack_probe();
        emitter
            .asm
            .op(Code::Sub_r64_rm64, &[Operand::Reg(Register::RSP), Operand::Reg(Register::RAX)]);
    }

    fn stack_moved(&self, _: &mut Emitter) {}
}

fn note(emitter: &mut Emitter, step: PrologStep) {
    emitter.region.prolog.push((emitter.asm.offset(), step));
}

/// The special prologue of an in-frame handler. The stack pointer stays below the unwinder's frames.
fn adopt_parent_frame(emitter: &mut Emitter) {
    if !emitter.faults.has(BackendFault::RbpNotReset) {
        emitter
            .asm
            .lea(Register::RBP, at(Register::RDX, emitter.frame().frame_pointer.unwrap_or(0)));
    }
    if !emitter.faults.has(BackendFault::RbxNotReset) {
        emitter.align_base_pointer();
    }
    if emitter.faults.has(BackendFault::HandlerResetsRsp) {
        emitter.asm.load(Register::RSP, Operand::Reg(Register::RDX));
    }
}
