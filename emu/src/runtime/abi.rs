//! The calling conventions, in both directions. Whatever they leave undefined is filled with junk,
//! so that code which relies on it fails at once.

use smallvec::SmallVec;

use super::{Flow, Routine, Thread};
use crate::layout;
use crate::machine::{Callee, Gpr, Group, Registers};
use crate::{Arch, Cause, Convention, Kind};

const X64_ARGUMENTS: [Gpr; 4] = [Gpr::CX, Gpr::DX, Gpr::R8, Gpr::R9];
/// The callee's space for the register arguments.
const HOME_AREA: u64 = 32;
/// How much stack a function of the runtime is taken to use.
pub(super) const SCRATCH_STACK: u64 = 256;

enum Slot {
    Gpr(Gpr),
    Xmm(usize),
    /// At this offset above the return address.
    Stack(u64),
}

/// Assigns arguments to their places, first to last.
#[derive(Clone, Copy)]
struct Slots {
    arch: Arch,
    convention: Convention,
    used: u64,
    this_assigned: bool,
}

impl Slots {
    fn new(arch: Arch, convention: Convention) -> Slots {
        Slots { arch, convention, used: 0, this_assigned: false }
    }

    fn next(&mut self, kind: Kind) -> Slot {
        let wants_this = self.convention == Convention::Thiscall && !self.this_assigned;
        if self.arch == Arch::X86 && wants_this && matches!(kind, Kind::I32 | Kind::Ptr) {
            self.this_assigned = true;
            return Slot::Gpr(Gpr::CX);
        }
        let offset = self.used;
        self.used += size(self.arch, kind).max(self.arch.word());
        let index = (offset / self.arch.word()) as usize;
        match X64_ARGUMENTS.get(index).filter(|_| self.arch == Arch::X64) {
            Some(_) if kind == Kind::F64 => Slot::Xmm(index),
            Some(&gpr) => Slot::Gpr(gpr),
            None => Slot::Stack(offset),
        }
    }

    /// The stack above the return address that belongs to the callee.
    fn area(&self) -> u64 {
        match self.arch {
            Arch::X64 => self.used.max(HOME_AREA),
            Arch::X86 => self.used,
        }
    }

    fn callee_pops(&self) -> u64 {
        if self.arch == Arch::X86 && self.convention != Convention::Cdecl { self.used } else { 0 }
    }
}

fn size(arch: Arch, kind: Kind) -> u64 {
    match kind {
        Kind::I32 => size_of::<u32>() as u64,
        Kind::I64 | Kind::F64 => size_of::<u64>() as u64,
        Kind::Ptr => arch.word(),
    }
}

fn mask(arch: Arch, kind: Kind) -> u64 {
    u64::MAX >> (u64::BITS - size(arch, kind) as u32 * u8::BITS)
}

/// Puts a value in the low bits of a register, and keeps the junk above it.
fn put(register: &mut u64, value: u64, mask: u64) {
    *register = *register & !mask | value & mask;
}

fn put_double(register: &mut u128, bits: u64) {
    *register = *register >> u64::BITS << u64::BITS | u128::from(bits);
}

/// A call from the guest to the host.
pub(crate) struct Incoming {
    slots: Slots,
    /// The stack pointer at entry, where the return address is.
    pub(crate) sp: u64,
    pub(crate) return_address: u64,
}

impl Incoming {
    pub(super) fn new(thread: &mut Thread<'_>, convention: Convention) -> Result<Incoming, Cause> {
        let sp = thread.monitor().cpu.get(Gpr::SP);
        let return_address = thread.memory().word(sp)?;
        (thread.floor, thread.site) = (sp, return_address);
        Ok(Incoming { slots: Slots::new(thread.arch, convention), sp, return_address })
    }

    /// Reads the next argument.
    pub(crate) fn next(&mut self, thread: &Thread<'_>, kind: Kind) -> Result<u64, Cause> {
        let (arch, cpu) = (thread.arch, thread.monitor().cpu);
        match self.slots.next(kind) {
            Slot::Gpr(gpr) => Ok(cpu.get(gpr) & mask(arch, kind)),
            Slot::Xmm(index) => Ok(cpu.double(index)),
            Slot::Stack(offset) => {
                thread.memory().integer(self.sp + arch.word() + offset, size(arch, kind))
            }
        }
    }

    /// Reads the next few arguments, which are pointers or sizes.
    pub(crate) fn words<const N: usize>(&mut self, thread: &Thread<'_>) -> Result<[u64; N], Cause> {
        let mut words = [0; N];
        for word in &mut words {
            *word = self.next(thread, Kind::Ptr)?;
        }
        Ok(words)
    }

    /// The caller's stack pointer after the return, once all arguments are read.
    pub(crate) fn sp_after(&self) -> u64 {
        self.sp + self.slots.arch.word() + self.slots.callee_pops()
    }
}

/// A call from the host to the guest.
pub(crate) struct Outgoing {
    pub(super) function: u64,
    pub(super) callee: Callee,
    pub(super) registers: Registers,
    slots: Slots,
    /// The offset, the size and the value of each stack argument.
    stack: SmallVec<[(u64, u64, u64); 4]>,
}

impl Outgoing {
    pub(crate) fn new(arch: Arch, function: u64, convention: Convention) -> Outgoing {
        let (registers, stack) = (Registers::JUNK, SmallVec::new());
        Outgoing {
            function,
            callee: Callee::Function,
            registers,
            slots: Slots::new(arch, convention),
            stack,
        }
    }

    /// A call whose arguments are all pointers or sizes.
    pub(crate) fn with_words(
        arch: Arch,
        function: u64,
        convention: Convention,
        words: &[u64],
    ) -> Outgoing {
        let mut call = Outgoing::new(arch, function, convention);
        words.iter().for_each(|&word| call.push(Kind::Ptr, word));
        call
    }

    /// A call to a funclet or filter, which gets its parent's frame in `rdx` on x64 and in `ebp` on x86.
    pub(crate) fn funclet(
        arch: Arch,
        function: u64,
        first_argument: Option<u64>,
        frame: u64,
    ) -> Outgoing {
        let mut call = Outgoing::new(arch, function, Convention::Cdecl);
        match arch {
            Arch::X64 => {
                call.push(Kind::Ptr, first_argument.unwrap_or(Registers::JUNK[Gpr::CX]));
                call.push(Kind::Ptr, frame);
            }
            Arch::X86 => (call.callee, call.registers[Gpr::BP]) = (Callee::Funclet, frame),
        }
        call
    }

    pub(crate) fn push(&mut self, kind: Kind, value: u64) {
        let arch = self.slots.arch;
        match self.slots.next(kind) {
            Slot::Gpr(gpr) => put(&mut self.registers[gpr], value, mask(arch, kind)),
            Slot::Xmm(index) => put_double(&mut self.registers.xmms[index], value),
            Slot::Stack(offset) => self.stack.push((offset, size(arch, kind), value)),
        }
    }
}

impl Thread<'_> {
    /// Builds a call's arguments and return address below the floor, and gives the stack pointer.
    pub(super) fn set_up(&mut self, call: &mut Outgoing) -> Result<u64, Cause> {
        let area = self.reserve(call.slots.area())?;
        for &(offset, size, value) in &call.stack {
            self.memory_mut().set_integer(area + offset, size, value)?;
        }
        let sp = area - self.arch.word();
        let return_address = Routine::Return.address(self.arch);
        self.memory_mut().commit_stack(sp)?;
        self.memory_mut().set_word(sp, return_address)?;
        call.registers[Gpr::SP] = sp;
        self.monitor().cpu.write(Group::All, &call.registers);
        Ok(sp)
    }

    /// The result of the guest function that has just returned.
    pub(crate) fn result(&mut self, kind: Kind) -> Result<u64, Cause> {
        let cpu = self.monitor().cpu;
        Ok(match (self.arch, kind) {
            (Arch::X64, Kind::F64) => cpu.double(0),
            (Arch::X86, Kind::F64) => {
                self.engine.run(Routine::PopFloat.address(self.arch));
                self.memory()
                    .integer(self.memory().address(layout::FLOAT_SLOT), size(self.arch, kind))?
            }
            (Arch::X86, Kind::I64) => cpu.get(Gpr::DX) << u32::BITS | cpu.get(Gpr::AX),
            _ => cpu.get(Gpr::AX) & mask(self.arch, kind),
        })
    }

    pub(super) fn put_result(
        &mut self,
        registers: &mut Registers,
        kind: Kind,
        value: u64,
    ) -> Result<(), Cause> {
        match (self.arch, kind) {
            (Arch::X64, Kind::F64) => put_double(&mut registers.xmms[0], value),
            (Arch::X86, Kind::F64) => {
                let slot = self.memory().address(layout::FLOAT_SLOT);
                self.memory_mut().write(slot, &value.to_le_bytes())?;
                self.engine.run(Routine::PushFloat.address(self.arch));
            }
            (Arch::X86, Kind::I64) => {
                (registers[Gpr::AX], registers[Gpr::DX]) = (value, value >> u32::BITS)
            }
            _ => put(&mut registers[Gpr::AX], value, mask(self.arch, kind)),
        }
        Ok(())
    }

    /// Returns to the guest as a real callee might: with junk in all that it was free to use.
    pub(crate) fn finish(&mut self, call: &Incoming, result: Option<(Kind, u64)>) -> Flow<u64> {
        let mut registers = Registers::JUNK;
        if let Some((kind, value)) = result {
            self.put_result(&mut registers, kind, value)?;
        }
        self.monitor().cpu.write(Group::Volatile, &registers);
        let callee_stack =
            call.sp.saturating_sub(SCRATCH_STACK)..call.sp + self.arch.word() + call.slots.area();
        self.memory_mut().kill_stack(callee_stack);
        Ok(self.return_to_caller(call, call.sp_after()))
    }

    /// Returns to the guest with no register changed but the stack pointer.
    pub(crate) fn return_to_caller(&mut self, call: &Incoming, sp: u64) -> u64 {
        self.monitor().cpu.set(Gpr::SP, sp);
        self.monitor_mut().leave_stub(call.slots.callee_pops());
        call.return_address
    }
}
