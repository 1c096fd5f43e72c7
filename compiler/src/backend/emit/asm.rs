//! A thin assembler over iced's encoder. Every branch has 32 bits, so an offset is final at once.

use cranelift_entity::SecondaryMap;
use iced_x86::{Code, ConditionCode, Encoder, IcedError, Instruction, MemoryOperand, Register};

use crate::backend::abi::Abi;
use crate::backend::mir::Label;
use crate::backend::object::{Address, Form, Section};
use crate::error::{ErrorKind, Result};

/// An operand of a machine instruction.
#[derive(Clone, Copy, Debug)]
pub(super) enum Operand {
    Reg(Register),
    Imm(i64),
    Mem(MemoryOperand),
}

/// `[base + offset]`.
pub(super) fn at(base: Register, offset: i32) -> Operand {
    Operand::Mem(MemoryOperand::with_base_displ(base, offset.into()))
}

/// What the last four bytes of an instruction refer to.
#[derive(Clone, Copy)]
pub(super) enum Reference {
    Label(Label),
    Linked(Address),
}

pub(super) struct Assembler<'a> {
    abi: &'a Abi,
    text: &'a mut Section,
    encoder: Encoder,
    /// The offset in the section where this assembler started.
    origin: u32,
    offset: u32,
    labels: SecondaryMap<Label, u32>,
    fixups: Vec<(u32, Label, Form)>,
    error: Option<String>,
}

impl<'a> Assembler<'a> {
    pub(super) fn new(abi: &'a Abi, text: &'a mut Section) -> Assembler<'a> {
        const FUNCTION_ALIGNMENT: u32 = 16;
        let origin = text.align(FUNCTION_ALIGNMENT);
        let encoder = Encoder::new(abi.word_bits());
        Assembler {
            abi,
            text,
            encoder,
            origin,
            offset: origin,
            labels: SecondaryMap::new(),
            fixups: vec![],
            error: None,
        }
    }

    /// The offset of the next instruction in the section.
    pub(super) fn offset(&self) -> u32 {
        self.offset
    }

    pub(super) fn address(&self) -> Address {
        self.text.address(self.offset)
    }

    pub(super) fn bind(&mut self, label: Label) {
        self.labels[label] = self.offset;
    }

    pub(super) fn op(&mut self, code: Code, operands: &[Operand]) {
        use Operand::{Imm, Mem, Reg};
        let instruction = match *operands {
            [] => Ok(Instruction::with(code)),
            [Reg(a)] => Instruction::with1(code, a),
            [Imm(a)] => Instruction::with1(code, a as i32),
            [Mem(a)] => Instruction::with1(code, a),
            [Reg(a), Reg(b)] => Instruction::with2(code, a, b),
            [Reg(a), Imm(b)] => Instruction::with2(code, a, b),
            [Reg(a), Mem(b)] => Instruction::with2(code, a, b),
            [Mem(a), Reg(b)] => Instruction::with2(code, a, b),
            [Mem(a), Imm(b)] => Instruction::with2(code, a, b as i32),
            [Reg(a), Reg(b), Reg(c)] => Instruction::with3(code, a, b, c),
            _ => Ok(Instruction::default()),
        };
        self.encode(code, instruction);
    }

    /// The pointer-sized one of two encodings.
    pub(super) fn word_op(&mut self, dword: Code, qword: Code, operands: &[Operand]) {
        self.op(self.abi.width.pick(dword, qword), operands);
    }

    pub(super) fn load(&mut self, to: Register, from: Operand) {
        self.word_op(Code::Mov_r32_rm32, Code::Mov_r64_rm64, &[Operand::Reg(to), from]);
    }

    pub(super) fn store(&mut self, to: Operand, from: Register) {
        self.word_op(Code::Mov_rm32_r32, Code::Mov_rm64_r64, &[to, Operand::Reg(from)]);
    }

    pub(super) fn store_constant(&mut self, to: Operand, value: i32) {
        self.word_op(Code::Mov_rm32_imm32, Code::Mov_rm64_imm32, &[to, Operand::Imm(value.into())]);
    }

    pub(super) fn lea(&mut self, to: Register, address: Operand) {
        self.word_op(Code::Lea_r32_m, Code::Lea_r64_m, &[Operand::Reg(to), address]);
    }

    pub(super) fn add(&mut self, to: Register, value: i32) {
        self.word_op(
            Code::Add_rm32_imm32,
            Code::Add_rm64_imm32,
            &[Operand::Reg(to), Operand::Imm(value.into())],
        );
    }

    pub(super) fn sub(&mut self, from: Register, value: i32) {
        self.word_op(
            Code::Sub_rm32_imm32,
            Code::Sub_rm64_imm32,
            &[Operand::Reg(from), Operand::Imm(value.into())],
        );
    }

    pub(super) fn round_down(&mut self, reg: Register, align: i32) {
        self.word_op(
            Code::And_rm32_imm32,
            Code::And_rm64_imm32,
            &[Operand::Reg(reg), Operand::Imm((-align).into())],
        );
    }

    /// Puts an address in a register, without touching the flags.
    pub(super) fn load_address(&mut self, to: Register, of: Reference) {
        if to.is_gpr64() {
            self.lea(to, Operand::Mem(MemoryOperand::with_base_displ(Register::RIP, 0)));
            self.refer(of, Form::Relative);
        } else {
            self.op(Code::Mov_r32_imm32, &[Operand::Reg(to), Operand::Imm(0)]);
            self.refer(of, Form::Absolute);
        }
    }

    pub(super) fn call(&mut self, to: Address) {
        self.transfer(
            self.abi.width.pick(Code::Call_rel32_32, Code::Call_rel32_64),
            Reference::Linked(to),
        );
    }

    pub(super) fn jump(&mut self, to: Reference) {
        self.transfer(self.abi.width.pick(Code::Jmp_rel32_32, Code::Jmp_rel32_64), to);
    }

    pub(super) fn jump_if(&mut self, condition: ConditionCode, to: Label) {
        self.transfer(self.conditional_jump(condition), Reference::Label(to));
    }

    /// Skips the next `distance` bytes if the condition holds.
    pub(super) fn hop_if(&mut self, condition: ConditionCode, distance: i32) {
        const SHORT_JUMP_BYTES: i32 = 2;
        let code = self.conditional_jump(condition).as_short_branch();
        let target = ENCODING_IP.wrapping_add_signed((distance + SHORT_JUMP_BYTES).into());
        self.encode(code, Instruction::with_branch(code, target));
    }

    fn conditional_jump(&self, condition: ConditionCode) -> Code {
        crate::backend::mir::conditional(
            self.abi.width.pick(Code::Jo_rel32_32, Code::Jo_rel32_64),
            3,
            condition,
        )
    }

    fn transfer(&mut self, code: Code, to: Reference) {
        self.encode(code, Instruction::with_branch(code, ENCODING_IP));
        self.refer(to, Form::Relative);
    }

    /// Makes the last four bytes written refer to `to`.
    pub(super) fn refer(&mut self, to: Reference, form: Form) {
        let mut bytes = self.encoder.take_buffer();
        let field = bytes.len().saturating_sub(4);
        bytes[field..].fill(0);
        self.encoder.set_buffer(bytes);
        match to {
            Reference::Label(label) => self.fixups.push((self.origin + field as u32, label, form)),
            Reference::Linked(address) => {
                self.text.relocate(self.origin + field as u32, address, form)
            }
        }
    }

    fn encode(&mut self, code: Code, instruction: std::result::Result<Instruction, IcedError>) {
        match instruction.and_then(|instruction| self.encoder.encode(&instruction, ENCODING_IP)) {
            Ok(length) => self.offset += length as u32,
            Err(error) => _ = self.error.get_or_insert(format!("cannot encode {code:?}: {error}")),
        }
    }

    /// Appends the code to the section, and returns each label's offset there.
    pub(super) fn finish(mut self) -> Result<SecondaryMap<Label, u32>> {
        if let Some(cause) = self.error {
            return Err(ErrorKind::Internal.because(cause));
        }
        self.text.bytes.extend(self.encoder.take_buffer());
        for (field, label, form) in self.fixups {
            let target = self.labels[label];
            if form == Form::Relative {
                self.text.bytes[field as usize..][..4]
                    .copy_from_slice(&target.wrapping_sub(field + 4).to_le_bytes());
            } else {
                self.text.relocate(field, self.text.address(target), form);
            }
        }
        Ok(self.labels)
    }
}

/// Where the encoder thinks that each instruction is. Real targets are patched in afterwards.
const ENCODING_IP: u64 = 0x1000;
