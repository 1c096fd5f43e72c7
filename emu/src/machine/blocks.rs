//! What the monitor needs to know of each basic block, worked out once when it first runs.

use iced_x86::{
    Decoder, DecoderOptions, FlowControl, Formatter, Instruction, IntelFormatter, Mnemonic, OpKind,
    Register,
};

use crate::layout::PAGE;
use crate::tables::View;

/// The instructions from an address on.
pub(crate) fn decode(view: View<'_>, address: u64) -> Decoder<'_> {
    let bytes = view.tail(address).unwrap_or_default();
    Decoder::with_ip(view.arch.bitness(), bytes, address, DecoderOptions::NONE)
}

pub(crate) fn disassemble(instruction: &Instruction) -> String {
    let mut text = String::new();
    IntelFormatter::new().format(instruction, &mut text);
    text
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Exit {
    #[default]
    Other,
    Call,
    Return {
        pops: u16,
    },
}

/// The stack at a call site's last visit.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Visit {
    pub(super) epoch: u64,
    pub(super) catches: u64,
    pub(super) sp: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Block {
    size: u32,
    pub(super) instructions: u32,
    /// The address of the last instruction.
    pub(super) last: u64,
    pub(super) exit: Exit,
    /// Whether it may hold an alloca: it takes the stack pointer's value, or lowers it by a variable.
    pub(super) may_allocate: bool,
    /// A constant of more than a page that it subtracts from the stack pointer.
    pub(super) large_allocation: Option<u64>,
    /// The address of an instruction that no program may run.
    pub(super) forbidden: Option<u64>,
    pub(super) visit: Visit,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct BlockId(u32);

#[derive(Default)]
pub(super) struct Blocks {
    start: u64,
    /// For each byte of code, one more than the index of the block that starts there, or 0.
    by_offset: Vec<u32>,
    blocks: Vec<Block>,
}

impl Blocks {
    pub(super) fn clear(&mut self, code: std::ops::Range<u64>) {
        self.start = code.start;
        self.by_offset.clear();
        self.by_offset.resize((code.end - code.start) as usize, 0);
        self.blocks.clear();
    }

    /// The block at an address, or `None` outside the image's code.
    pub(super) fn find(&mut self, view: View<'_>, address: u64, size: u32) -> Option<BlockId> {
        let slot = self.by_offset.get_mut(address.wrapping_sub(self.start) as usize)?;
        if *slot == 0 {
            self.blocks.push(Block::default());
            *slot = self.blocks.len() as u32;
        }
        let block = &mut self.blocks[*slot as usize - 1];
        if block.size != size || block.instructions == 0 {
            *block = summarize(view, address, size);
        }
        Some(BlockId(*slot - 1))
    }

    pub(super) fn get(&mut self, id: BlockId) -> &mut Block {
        &mut self.blocks[id.0 as usize]
    }
}

fn summarize(view: View<'_>, address: u64, size: u32) -> Block {
    let mut block = Block { size, ..Block::default() };
    let mut decoder = decode(view, address);
    let mut instruction = Instruction::default();
    loop {
        decoder.decode_out(&mut instruction);
        block.instructions += 1;
        block.last = instruction.ip();
        if is_forbidden(&instruction) {
            block.forbidden = Some(instruction.ip());
            return block;
        }
        block.note_stack_use(&instruction);
        if instruction.next_ip() >= address + u64::from(size) {
            break;
        }
    }
    block.exit = match instruction.flow_control() {
        FlowControl::Call | FlowControl::IndirectCall => Exit::Call,
        FlowControl::Return if instruction.op_count() == 0 => Exit::Return { pops: 0 },
        FlowControl::Return => Exit::Return { pops: instruction.immediate16() },
        _ => Exit::Other,
    };
    block
}

/// Unicorn runs everything in ring 0 and reads the host's clock, so the monitor draws the line.
fn is_forbidden(instruction: &Instruction) -> bool {
    use Mnemonic::*;
    let writes_segment =
        instruction.op0_register().is_segment_register() && instruction.mnemonic() != Push;
    instruction.is_invalid()
        || instruction.is_privileged()
        || writes_segment
        || instruction.is_call_far()
        || instruction.is_call_far_indirect()
        || instruction.is_jmp_far()
        || instruction.is_jmp_far_indirect()
        || matches!(
            instruction.mnemonic(),
            Syscall
                | Sysenter
                | Rdtsc
                | Rdtscp
                | Rdpmc
                | Rdrand
                | Rdseed
                | Retf
                | Iret
                | Iretd
                | Iretq
                | Monitor
                | Mwait
        )
}

fn is_sp(register: Register) -> bool {
    matches!(register, Register::RSP | Register::ESP)
}

impl Block {
    fn note_stack_use(&mut self, instruction: &Instruction) {
        let first_is_sp = is_sp(instruction.op0_register());
        self.may_allocate |= is_sp(instruction.op1_register());
        match (instruction.mnemonic(), instruction.op1_kind()) {
            (Mnemonic::Lea, _) => {
                self.may_allocate |= !first_is_sp && is_sp(instruction.memory_base())
            }
            (Mnemonic::Push, _) | (Mnemonic::Sub, OpKind::Register | OpKind::Memory) => {
                self.may_allocate |= first_is_sp;
            }
            (Mnemonic::Sub, OpKind::Immediate32 | OpKind::Immediate32to64) if first_is_sp => {
                let size = u64::try_from(instruction.immediate32() as i32).ok();
                self.large_allocation = size.filter(|&size| size > PAGE).or(self.large_allocation);
            }
            _ => {}
        }
    }
}
