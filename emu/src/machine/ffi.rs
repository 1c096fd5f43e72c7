//! The edge to unicorn's C interface, for what its Rust wrapper lacks or does slowly.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::mem::offset_of;
use std::ptr;
use std::sync::LazyLock;

use memmap2::MmapMut;
use strum::{EnumCount, VariantArray};
use unicorn_engine::RegisterX86::{self, *};
use unicorn_engine::{
    ControlType, Prot, Unicorn, uc_ctl, uc_engine, uc_error, uc_reg_read, uc_reg_read_batch,
    uc_reg_write, uc_reg_write_batch, uc_x86_mmr,
};

use super::registers::RegisterSet;
use super::{Gpr, Group, Registers};
use crate::Arch;

const GPRS_64: [RegisterX86; 16] =
    [RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15];
const GPRS_32: [RegisterX86; 8] = [EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI];
const MAX_BATCH: usize = 32;

/// The registers of a [`Group`]: unicorn's id of each, and where [`Registers`] keeps it.
struct Batch {
    ids: [c_int; MAX_BATCH],
    offsets: [usize; MAX_BATCH],
    count: usize,
}

impl Batch {
    fn new(gprs: &[RegisterX86], set: RegisterSet) -> Batch {
        let mut batch = Batch { ids: [0; MAX_BATCH], offsets: [0; MAX_BATCH], count: 0 };
        let gprs = set.gprs().map(|Gpr(index)| usize::from(index)).map(|index| {
            (gprs[index] as c_int, offset_of!(Registers, gprs) + index * size_of::<u64>())
        });
        let xmms = (set.xmms())
            .map(|index| (xmm(index), offset_of!(Registers, xmms) + index * size_of::<u128>()));
        for (id, offset) in gprs.chain(xmms) {
            (batch.ids[batch.count], batch.offsets[batch.count]) = (id, offset);
            batch.count += 1;
        }
        batch
    }

    fn pointers(&self, registers: *mut Registers) -> [*mut c_void; MAX_BATCH] {
        std::array::from_fn(|at| registers.wrapping_byte_add(self.offsets[at]).cast())
    }
}

fn xmm(index: usize) -> c_int {
    XMM0 as c_int + index as c_int
}

/// One architecture's registers. Groups move at every call, so their batches are made once.
struct RegisterFile {
    gprs: &'static [RegisterX86],
    pc: RegisterX86,
    batches: [Batch; Group::COUNT],
}

impl RegisterFile {
    fn new(arch: Arch, gprs: &'static [RegisterX86], pc: RegisterX86) -> RegisterFile {
        let batches = std::array::from_fn(|at| Batch::new(gprs, Group::VARIANTS[at].set(arch)));
        RegisterFile { gprs, pc, batches }
    }
}

static X64: LazyLock<RegisterFile> = LazyLock::new(|| RegisterFile::new(Arch::X64, &GPRS_64, RIP));
static X86: LazyLock<RegisterFile> = LazyLock::new(|| RegisterFile::new(Arch::X86, &GPRS_32, EIP));

/// Access to the registers that allocates nothing. It must not outlive its engine, so it is kept
/// only in that engine's own data.
#[derive(Clone, Copy)]
pub(crate) struct Cpu {
    handle: *mut uc_engine,
    file: &'static RegisterFile,
}

impl Cpu {
    /// A placeholder for the time before the engine exists; it must be attached before any use.
    pub(super) fn detached(arch: Arch) -> Cpu {
        let file: &RegisterFile = match arch {
            Arch::X64 => &X64,
            Arch::X86 => &X86,
        };
        Cpu { handle: ptr::null_mut(), file }
    }

    pub(super) fn attach(&mut self, handle: *mut uc_engine) {
        self.handle = handle;
    }

    /// Only for registers of at most 64 bits.
    fn load(self, register: RegisterX86) -> u64 {
        let mut value = 0u64;
        // SAFETY: the engine is alive, and the register is no wider than `value`.
        unsafe { uc_reg_read(self.handle, register as c_int, (&raw mut value).cast()) };
        value
    }

    fn store(self, register: RegisterX86, value: u64) {
        // SAFETY: as in `load`.
        unsafe { uc_reg_write(self.handle, register as c_int, (&raw const value).cast()) };
    }

    pub(crate) fn get(self, gpr: Gpr) -> u64 {
        self.load(self.file.gprs[usize::from(gpr.0)])
    }

    pub(crate) fn set(self, gpr: Gpr, value: u64) {
        self.store(self.file.gprs[usize::from(gpr.0)], value);
    }

    pub(crate) fn flags(self) -> u64 {
        self.load(EFLAGS)
    }

    pub(crate) fn set_flags(self, flags: u64) {
        self.store(EFLAGS, flags);
    }

    pub(super) fn pc(self) -> u64 {
        self.load(self.file.pc)
    }

    /// The bits of the double in an `xmm` register.
    pub(crate) fn double(self, index: usize) -> u64 {
        let mut value = 0u128;
        // SAFETY: the engine is alive, and the register is as wide as `value`.
        unsafe { uc_reg_read(self.handle, xmm(index), (&raw mut value).cast()) };
        value as u64
    }

    /// Reads some registers; the others, and the pc, are 0.
    pub(crate) fn read(self, group: Group) -> Registers {
        let mut registers = Registers::ZERO;
        let batch = &self.file.batches[group as usize];
        let (mut values, count) = (batch.pointers(&raw mut registers), batch.count as c_int);
        // SAFETY: the engine is alive, and each pointer is to a field at least as wide as its register.
        unsafe { uc_reg_read_batch(self.handle, batch.ids.as_ptr(), values.as_mut_ptr(), count) };
        registers
    }

    pub(crate) fn write(self, group: Group, registers: &Registers) {
        let batch = &self.file.batches[group as usize];
        let (values, count) = (batch.pointers(ptr::from_ref(registers).cast_mut()), batch.count);
        // SAFETY: as in `read`; unicorn only reads through these pointers.
        unsafe {
            uc_reg_write_batch(self.handle, batch.ids.as_ptr(), values.as_ptr(), count as c_int)
        };
    }

    pub(super) fn set_descriptor_table(self, base: u64, size: u32) -> Result<(), uc_error> {
        let table = uc_x86_mmr { selector: 0, base, limit: size - 1, flags: 0 };
        // SAFETY: the engine is alive, and GDTR takes exactly this structure.
        unsafe { uc_reg_write(self.handle, GDTR as c_int, (&raw const table).cast()) }.into()
    }

    /// Only works before the engine's first use.
    pub(super) fn set_translation_buffer_size(self, bytes: u32) -> Result<(), uc_error> {
        let control = ControlType(ControlType::TCG_BUFFER_SIZE.0 | ControlType::IO_WRITE.0);
        // SAFETY: the engine is alive, and this control takes one `uint32_t`.
        unsafe { uc_ctl(self.handle, control, bytes) }.into()
    }

    #[cfg(test)]
    pub(super) fn translation_buffer_size(self) -> u32 {
        let control = ControlType(ControlType::TCG_BUFFER_SIZE.0 | ControlType::IO_READ.0);
        let mut bytes = 0u32;
        // SAFETY: the engine is alive, and this control takes a pointer to one `uint32_t`.
        unsafe { uc_ctl(self.handle, control, &raw mut bytes) };
        bytes
    }
}

/// Host memory that backs the guest's. The system commits a page of it only when it is touched; an
/// allocator might reuse an old block, and clear it all.
///
/// Unicorn keeps a pointer into it, but uses that only while guest code runs, which takes the
/// engine by `&mut`; so no slice given out here is alive then.
pub(super) struct Arena(MmapMut);

impl Arena {
    pub(super) fn new(size: usize) -> Result<Arena, uc_error> {
        MmapMut::map_anon(size).map(Arena).map_err(|_| uc_error::NOMEM)
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub(super) fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }

    /// Maps the arena that an engine's own data holds, so that it lives as long as the mapping.
    pub(super) fn map<D>(
        engine: &mut Unicorn<'_, D>,
        arena: fn(&mut D) -> &mut Arena,
        address: u64,
    ) -> Result<(), uc_error> {
        let Arena(pages) = arena(engine.get_data_mut());
        let (start, size) = (pages.as_mut_ptr(), pages.len() as u64);
        // SAFETY: the range is allocated, and the engine is closed before its data is dropped.
        unsafe { engine.mem_map_ptr(address, size, Prot::ALL, start.cast()) }
    }
}
