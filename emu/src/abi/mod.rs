//! The calling conventions: where arguments and results travel, and which registers a callee keeps.

mod calls;
mod win32;
mod win64;

use ehfuzz_platform::CallingConvention;

pub(crate) use calls::{IncomingCall, OutgoingCall, SCRATCH_STACK};

use crate::isa::{Gpr, RegisterSet, Registers};
use crate::runtime::Thread;
use crate::{Cause, Convention, System, ValueType};

impl System {
    pub(crate) fn abi(self) -> &'static dyn Abi {
        match self.0.calling_convention {
            CallingConvention::Win64 => &win64::Win64,
            CallingConvention::Win32 => &win32::Win32,
        }
    }
}

pub(crate) trait Abi {
    fn callee_saved(&self) -> RegisterSet;

    /// What the stack pointer is a multiple of before a call.
    fn stack_alignment(&self) -> u64;

    /// Assigns the next argument its place.
    fn assign(&self, layout: &mut ArgumentLayout, ty: ValueType) -> ArgumentSlot;

    /// The caller's stack that belongs to the callee.
    fn stack_area(&self, layout: &ArgumentLayout) -> u64;

    fn callee_pops(&self, layout: &ArgumentLayout) -> u64;

    /// The result of the guest function that has just returned.
    fn read_result(&self, thread: &mut Thread<'_>, ty: ValueType) -> Result<u64, Cause>;

    /// Prepares a result for a return with these registers.
    fn write_result(
        &self,
        thread: &mut Thread<'_>,
        registers: &mut Registers,
        ty: ValueType,
        value: u64,
    ) -> Result<(), Cause>;

    /// Gives a funclet or a filter its argument, if it has one, and its parent's frame.
    fn pass_to_funclet(&self, call: &mut OutgoingCall, argument: Option<u64>, frame: u64);

    fn special_registers(&self) -> SpecialRegisters;
}

/// The registers that have a meaning outside ordinary calls.
pub(crate) struct SpecialRegisters {
    /// What a landing pad gets the exception in, and an `__except` block its code.
    pub(crate) exception: Gpr,
    pub(crate) selector: Gpr,
    /// What a stack probe gets its size in.
    pub(crate) probe_size: Gpr,
    /// What the check of a stack cookie gets the cookie in.
    pub(crate) cookie: Gpr,
}

pub(crate) enum ArgumentSlot {
    Gpr(Gpr),
    Vector(usize),
    /// At this offset from the caller's stack pointer.
    Stack(u64),
}

/// What the arguments of one call have taken so far.
#[derive(Clone, Copy)]
pub(crate) struct ArgumentLayout {
    system: System,
    convention: Convention,
    gprs: usize,
    stack: u64,
}

impl ArgumentLayout {
    fn new(system: System, convention: Convention) -> ArgumentLayout {
        ArgumentLayout { system, convention, gprs: 0, stack: 0 }
    }

    fn next(&mut self, ty: ValueType) -> ArgumentSlot {
        self.system.abi().assign(self, ty)
    }

    /// Takes whole words of stack for a value, and gives their offset.
    fn take_stack(&mut self, ty: ValueType) -> u64 {
        let offset = self.stack;
        self.stack += ty.size(self.system).max(self.system.word());
        offset
    }

    fn stack_area(&self) -> u64 {
        self.system.abi().stack_area(self)
    }

    fn callee_pops(&self) -> u64 {
        self.system.abi().callee_pops(self)
    }
}

impl ValueType {
    fn size(self, system: System) -> u64 {
        match self {
            ValueType::I32 => size_of::<u32>() as u64,
            ValueType::I64 | ValueType::F64 => size_of::<u64>() as u64,
            ValueType::Ptr => system.word(),
        }
    }

    fn mask(self, system: System) -> u64 {
        u64::MAX >> (u64::BITS - self.size(system) as u32 * u8::BITS)
    }
}

/// Puts a value in the low bits of a register, and keeps the junk above it.
fn put(register: &mut u64, value: u64, mask: u64) {
    *register = *register & !mask | value & mask;
}

fn put_double(register: &mut u128, bits: u64) {
    *register = *register >> u64::BITS << u64::BITS | u128::from(bits);
}
