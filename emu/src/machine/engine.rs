//! One unicorn engine, set up for an architecture and reused for many images.
//!
//! Guest code runs until it reaches a stub, which is a `hlt`, or faults. No hook calls the runtime,
//! so the runtime is ordinary Rust that starts the engine again when it is ready.

use std::ops::RangeInclusive;

use iced_x86::{Instruction, InstructionInfoFactory, Mnemonic, Register};
use unicorn_engine::{Context, MemType, Mode, RegisterX86, TlbEntry, TlbType, Unicorn, uc_error};

use super::ffi::Arena;
use super::hazards::hazards;
use super::monitor::Interruption;
use super::{Gpr, Group, Memory, Monitor, Registers, decode, disassemble};
use crate::layout::{self, PAGE};
use crate::runtime::Routine;
use crate::{Access, Arch, Cause, Image};

/// Unicorn would reserve 1 GB for translated code, and in time fill it. But code that does not fit
/// is translated again in every run, so the buffer is sized for the image, within these bounds.
const TRANSLATION_BUFFER: RangeInclusive<u64> = 8 << 20..=512 << 20;
/// How many times its size guest code takes there.
const TRANSLATION_GROWTH: u64 = 64;

/// Unicorn keeps a note of each hooked block for ever, so an engine is replaced after this many loads.
const MAX_LOADS: u32 = 1024;

const HLT: u8 = 0xf4;
/// `fld qword [address]` and `fstp qword [address]`, less the address.
const FLD: [u8; 2] = [0xdd, 0x05];
const FSTP: [u8; 2] = [0xdd, 0x1d];

const DIVIDE_ERROR: u32 = 0;

/// Windows masks all floating-point exceptions, and rounds x87 results to 53 bits.
const X87_CONTROL: u64 = 0x27f;
const X87_ALL_EMPTY: u64 = 0xffff;
const SSE_CONTROL: u64 = 0x1f80;

/// A present, accessed, writable 32-bit data segment of 4 GB at address 0.
const FLAT_SEGMENT: u64 = 0x00cf_9300_0000_ffff;
const FLAT_SELECTOR: u64 = 8;
const THREAD_SELECTOR: u64 = 16;

/// Why the engine stopped.
pub(crate) enum Stop {
    /// The stub at this address was reached.
    Stub(u64),
    DivisionFault(Box<Registers>),
    NullAccess {
        registers: Box<Registers>,
        access: Access,
        address: u64,
    },
    Failed {
        cause: Cause,
        address: u64,
    },
}

pub(crate) struct Engine {
    /// The processor before anything ran. Restoring it also forgets earlier faults, without which
    /// a second division fault would arrive as a double fault.
    pristine: Context,
    unicorn: Unicorn<'static, Monitor>,
    loads: u32,
    translation_buffer: u32,
}

fn translation_buffer_for(image: &Image) -> u32 {
    let wanted = ((image.code_end - image.start()) * TRANSLATION_GROWTH).next_power_of_two();
    wanted.clamp(*TRANSLATION_BUFFER.start(), *TRANSLATION_BUFFER.end()) as u32
}

fn interrupt(unicorn: &mut Unicorn<'_, Monitor>, why: Interruption) {
    unicorn.get_data_mut().interruption.get_or_insert(why);
    // Stopping only sets a flag; it cannot fail.
    let _ = unicorn.emu_stop();
}

fn fill_tlb(unicorn: &mut Unicorn<'_, Monitor>, page: u64, kind: MemType) -> Option<TlbEntry> {
    let access = match kind {
        MemType::WRITE => Access::Write,
        MemType::FETCH => Access::Execution,
        _ => Access::Read,
    };
    let monitor = unicorn.get_data_mut();
    match monitor.memory.protection(page, access) {
        Ok(perms) => Some(TlbEntry { paddr: page, perms }),
        Err(cause) => {
            monitor.interruption.get_or_insert(Interruption::Failed(cause));
            None
        }
    }
}

impl Engine {
    /// With `audit`, the engine also stops at every instruction, which makes it many times slower.
    pub(crate) fn new(first: &Image, audit: bool) -> Result<Engine, uc_error> {
        let (arch, translation_buffer) = (first.arch, translation_buffer_for(first));
        let mode = match arch {
            Arch::X64 => Mode::MODE_64,
            Arch::X86 => Mode::MODE_32,
        };
        let monitor = Monitor::new(Memory::new(arch)?);
        let mut unicorn = Unicorn::new_with_data(unicorn_engine::Arch::X86, mode, monitor)?;
        let handle = unicorn.get_handle();
        unicorn.get_data_mut().cpu.attach(handle);
        unicorn.get_data().cpu.set_translation_buffer_size(translation_buffer)?;
        unicorn.ctl_set_tlb_type(TlbType::VIRTUAL)?;
        Arena::map(&mut unicorn, |monitor| &mut monitor.memory.arena, arch.image_base())?;
        add_hooks(&mut unicorn, audit)?;
        unicorn.get_data_mut().memory.raw(layout::STUBS).fill(HLT);
        unicorn.reg_write(RegisterX86::FPCW, X87_CONTROL)?;
        unicorn.reg_write(RegisterX86::FPTAG, X87_ALL_EMPTY)?;
        unicorn.reg_write(RegisterX86::MXCSR, SSE_CONTROL)?;
        match arch {
            Arch::X64 => {
                unicorn.reg_write(RegisterX86::GS_BASE, arch.image_base() + layout::THREAD_BLOCK)?
            }
            Arch::X86 => {
                set_up_segments(&mut unicorn)?;
                write_float_moves(unicorn.get_data_mut());
            }
        }
        Ok(Engine { pristine: unicorn.context_init()?, unicorn, loads: 0, translation_buffer })
    }

    /// False if `image` needs a new engine.
    pub(crate) fn can_take(&self, image: &Image) -> bool {
        self.loads < MAX_LOADS && translation_buffer_for(image) <= self.translation_buffer
    }

    pub(crate) fn monitor(&self) -> &Monitor {
        self.unicorn.get_data()
    }

    pub(crate) fn monitor_mut(&mut self) -> &mut Monitor {
        self.unicorn.get_data_mut()
    }

    pub(crate) fn load(&mut self, image: &Image) -> Result<(), uc_error> {
        // Unicorn does not see the host's writes, and would go on running the last image's code.
        let old = self.monitor().memory.code();
        if !old.is_empty() {
            self.unicorn.ctl_remove_cache(old.start, old.end)?;
        }
        self.loads += 1;
        // Unicorn stops at an exit without translating what is there.
        match &hazards(image)[..] {
            [] => self.unicorn.ctl_exits_disable()?,
            exits => {
                self.unicorn.ctl_exits_enable()?;
                self.unicorn.ctl_set_exits(exits)?;
            }
        }
        let monitor = self.monitor_mut();
        monitor.load(image);
        monitor.memory.reset(image);
        self.unicorn.ctl_flush_tlb()
    }

    /// Puts the machine in the state that every run starts from.
    pub(crate) fn reset(&mut self, image: &Image, instruction_limit: u64) -> Result<(), uc_error> {
        let monitor = self.monitor_mut();
        monitor.reset(instruction_limit);
        if monitor.memory.reset(image) {
            self.unicorn.ctl_flush_tlb()?;
        }
        self.unicorn.context_restore(&self.pristine)
    }

    pub(crate) fn run(&mut self, pc: u64) -> Stop {
        self.monitor_mut().interruption = None;
        let result = self.unicorn.emu_start(pc, 0, 0, 0);
        let pc = self.monitor().cpu.pc();
        match self.monitor_mut().interruption.take() {
            None if result.is_ok() && pc < self.monitor().memory.code().start => {
                Stop::Stub(pc.wrapping_sub(1))
            }
            None => self.bad_instruction(pc),
            Some(Interruption::Forbidden(address)) => self.bad_instruction(address),
            Some(Interruption::Vector(DIVIDE_ERROR)) => Stop::DivisionFault(self.recover(pc)),
            // A software interrupt ends its block, and leaves the pc after it.
            Some(Interruption::Vector(_)) => self.bad_instruction(pc.min(self.monitor().last_site)),
            Some(Interruption::Failed(Cause::WildAccess { access, address })) => {
                self.bad_access(pc, access, address)
            }
            Some(Interruption::Failed(cause)) => Stop::Failed { cause, address: pc },
        }
    }

    fn instruction_at(&self, address: u64) -> Instruction {
        decode(self.monitor().memory.view(), address).decode()
    }

    fn bad_instruction(&self, address: u64) -> Stop {
        let instruction = self.instruction_at(address);
        let text = disassemble(&instruction);
        let cause = match instruction.mnemonic() {
            Mnemonic::Ud0 | Mnemonic::Ud1 | Mnemonic::Ud2 | Mnemonic::Int3 | Mnemonic::Int => {
                Cause::Trap(text)
            }
            _ => Cause::InvalidInstruction(text),
        };
        Stop::Failed { cause, address }
    }

    fn bad_access(&mut self, pc: u64, access: Access, page: u64) -> Stop {
        let site = if access == Access::Execution {
            self.monitor_mut().arrive(pc);
            self.monitor().last_site
        } else {
            pc
        };
        let registers = self.recover(pc);
        let address = match access {
            Access::Execution => pc,
            _ => self.accessed_address(&registers, page).unwrap_or(page),
        };
        if address < layout::NULL_REGION_END {
            return Stop::NullAccess { registers, access, address };
        }
        Stop::Failed { cause: Cause::WildAccess { access, address }, address: site }
    }

    /// Unicorn names only the page; the instruction's operands give the address in it.
    fn accessed_address(&self, registers: &Registers, page: u64) -> Option<u64> {
        let value = |register: Register, _, _| match register {
            _ if register.is_gpr() => Some(registers[Gpr(register.full_register().number() as u8)]),
            _ => Some(0),
        };
        let mut factory = InstructionInfoFactory::new();
        let operands = factory.info(&self.instruction_at(registers.pc)).used_memory();
        let mut addresses = operands.iter().filter_map(|operand| operand.virtual_address(0, value));
        addresses.find(|address| address / PAGE * PAGE == page)
    }

    /// Makes the processor usable after a fault, and gives the registers as the fault found them.
    fn recover(&mut self, pc: u64) -> Box<Registers> {
        let monitor = self.monitor_mut();
        monitor.abandon_block();
        let cpu = monitor.cpu;
        let registers = Registers { pc, ..cpu.read(Group::All) };
        let flags = cpu.flags();
        // Restoring registers alone is a copy, which cannot fail.
        let _ = self.unicorn.context_restore(&self.pristine);
        cpu.set_flags(flags);
        cpu.write(Group::All, &registers);
        Box::new(registers)
    }
}

fn add_hooks(unicorn: &mut Unicorn<'static, Monitor>, audit: bool) -> Result<(), uc_error> {
    // A range that ends before it starts means every address.
    let (begin, end) = (1, 0);
    unicorn.add_tlb_hook(begin, end, fill_tlb)?;
    unicorn.add_intr_hook(|unicorn, vector| interrupt(unicorn, Interruption::Vector(vector)))?;
    unicorn.add_block_hook(begin, end, |unicorn, address, size| {
        if let Err(why) = unicorn.get_data_mut().enter_block(address, size) {
            interrupt(unicorn, why);
        }
    })?;
    if audit {
        let memory = &unicorn.get_data().memory;
        let (begin, end) =
            (memory.address(layout::SECTIONS.start), memory.address(layout::SECTIONS.end));
        unicorn.add_code_hook(begin, end, |unicorn, address, _| {
            unicorn.get_data_mut().audit(address)
        })?;
    }
    Ok(())
}

/// In 32-bit mode unicorn ignores a write to `FS_BASE`, so `fs` needs a real descriptor.
fn set_up_segments(unicorn: &mut Unicorn<'static, Monitor>) -> Result<(), uc_error> {
    let memory = &mut unicorn.get_data_mut().memory;
    let base = memory.address(layout::THREAD_BLOCK);
    let thread_segment = FLAT_SEGMENT | (base & 0x00ff_ffff) << 16 | (base & 0xff00_0000) << 32;
    let descriptors = [0, FLAT_SEGMENT, thread_segment].map(u64::to_le_bytes).concat();
    let size = descriptors.len() as u32;
    memory
        .raw(layout::DESCRIPTORS..layout::DESCRIPTORS + u64::from(size))
        .copy_from_slice(&descriptors);
    let table = memory.address(layout::DESCRIPTORS);
    unicorn.get_data().cpu.set_descriptor_table(table, size)?;
    for segment in [RegisterX86::SS, RegisterX86::DS, RegisterX86::ES] {
        unicorn.reg_write(segment, FLAT_SELECTOR)?;
    }
    unicorn.reg_write(RegisterX86::FS, THREAD_SELECTOR)
}

/// x86 returns doubles on the x87 stack, which is easiest to reach with real instructions.
fn write_float_moves(monitor: &mut Monitor) {
    let slot = (monitor.memory.address(layout::FLOAT_SLOT) as u32).to_le_bytes();
    for (routine, opcode) in [(Routine::PushFloat, FLD), (Routine::PopFloat, FSTP)] {
        let code = [&opcode[..], &slot].concat();
        let start = routine.address(Arch::X86) - Arch::X86.image_base();
        monitor.memory.raw(start..start + code.len() as u64).copy_from_slice(&code);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_translation_buffer_grows_with_the_code_and_is_bounded() {
        let [small, large, huge] = [PAGE, 1 << 20, 64 << 20].map(|size| {
            let mut image = Image::new(Arch::X64);
            image.code_end = image.start() + size;
            image
        });
        let engines = [&small, &large, &huge].map(|image| Engine::new(image, false).unwrap());
        let sizes = engines.each_ref().map(|it| it.monitor().cpu.translation_buffer_size() >> 20);
        assert!(sizes[0] <= 8 && sizes[1] > 32 && sizes[2] <= 512, "{sizes:?}");
        assert!(engines[1].can_take(&small) && !engines[0].can_take(&large));
    }
}
