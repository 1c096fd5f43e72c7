//! Addresses, loads and stores.

use ehfuzz_ir::{BinaryOp, Operand, Type};
use iced_x86::Code;
use regalloc2::{RegClass, VReg};

use super::Selector;
use super::builder::{Memory, Use};
use super::value::{Anchor, Int, Value, Word};
use crate::backend::abi::Width;
use crate::backend::mir::Base;
use crate::backend::types::{Scalar, gep_offset, leaves};
use crate::error::Result;

/// A constant offset up to this size is folded into an address. Sums of such cannot overflow.
const MAX_FOLDED: i64 = 1 << 29;

/// Splits the bytes of one word into the powers of two that the machine can move, each with its offset.
fn pieces(bytes: u32) -> impl Iterator<Item = (Width, i32)> {
    let sizes = [(8, Width::Qword), (4, Width::Dword), (2, Width::Half), (1, Width::Byte)];
    let present = sizes.into_iter().filter(move |(size, _)| bytes & size != 0);
    present.map(move |(size, width)| (width, (bytes & !(2 * size - 1)) as i32))
}

impl Selector<'_, '_> {
    pub(super) fn pointer(&mut self, operand: &Operand) -> Result<Memory> {
        let word = self.word(operand)?;
        Ok(self.memory(word))
    }

    /// The memory that a pointer points at.
    pub(super) fn memory(&mut self, pointer: Word) -> Memory {
        match pointer {
            Word::Address(Anchor::Slot(slot), offset) => Memory(Base::Slot(slot), offset),
            Word::Address(Anchor::Frame, offset) => Memory(Base::Frame, offset),
            Word::Address(anchor @ (Anchor::ParentFrame | Anchor::Escaped(..)), offset) => {
                Memory(Base::Register(self.reach(anchor)), offset)
            }
            _ => Memory(Base::Register(self.register(pointer)), 0),
        }
    }

    pub(super) fn gep(
        &mut self,
        source: &Type,
        base: &Operand,
        indices: &[Operand],
    ) -> Result<Word> {
        let (offset, scaled) = gep_offset(self.abi.layout, source, indices)?;
        let small = |offset: i64| (-MAX_FOLDED..MAX_FOLDED).contains(&offset);
        let mut address = match self.word(base)? {
            Word::Address(anchor, known) if small(offset) && small(known.into()) => {
                Word::Address(anchor, known + offset as i32)
            }
            base if offset == 0 => base,
            base => self.binary_with(BinaryOp::Add, self.intptr(base), offset as u64).low,
        };
        for (index, stride) in scaled {
            let index = self.int(index)?;
            let index = self.resize_signed(index, self.abi.word_bits());
            let bytes = self.scale(index, stride);
            address = self.binary(BinaryOp::Add, self.intptr(address), bytes).low;
        }
        Ok(address)
    }

    pub(super) fn scale(&mut self, count: Int, stride: u64) -> Int {
        match stride {
            1 => count,
            _ if stride.is_power_of_two() => {
                self.binary_with(BinaryOp::Shl, count, stride.ilog2().into())
            }
            _ => self.binary_with(BinaryOp::Mul, count, stride),
        }
    }

    pub(super) fn load(&mut self, from: Memory, ty: &Type) -> Result<Value> {
        let mut words = Value::new();
        for (scalar, offset) in leaves(self.abi.layout, ty)? {
            match scalar {
                Scalar::Int(bits) => {
                    words.extend_from_slice(&Value::from(self.load_int(from.plus(offset), bits)))
                }
                Scalar::Double => words.push(Word::Register(self.load_double(from.plus(offset)))),
            }
        }
        Ok(words)
    }

    pub(super) fn store(&mut self, to: Memory, ty: &Type, mut words: &[Word]) -> Result<()> {
        for (scalar, offset) in leaves(self.abi.layout, ty)? {
            let own;
            (own, words) = words.split_at(self.word_count(scalar));
            match scalar {
                Scalar::Int(bits) => self.store_int(
                    to.plus(offset),
                    Int { bits, low: own[0], high: own.get(1).copied() },
                ),
                Scalar::Double => {
                    let double = self.register(own[0]);
                    self.store_double(to.plus(offset), double);
                }
            }
        }
        Ok(())
    }

    pub(super) fn load_int(&mut self, from: Memory, bits: u32) -> Int {
        let (bytes, word) = (bits.div_ceil(8), self.abi.word as u32);
        let low = self.load_bytes(from, bytes.min(word));
        let high = (bytes > word).then(|| self.load_bytes(from.plus(self.abi.word), bytes - word));
        let int = Int { bits, low, high };
        if bits == bytes * 8 { int } else { self.canonical(int) }
    }

    pub(super) fn store_int(&mut self, to: Memory, int: Int) {
        let (bytes, word) = (int.bits.div_ceil(8), self.abi.word as u32);
        self.store_bytes(to, int.low, bytes.min(word));
        if let Some(high) = int.high {
            self.store_bytes(to.plus(self.abi.word), high, bytes - word);
        }
    }

    fn load_bytes(&mut self, from: Memory, bytes: u32) -> Word {
        let mut whole = None;
        for (width, offset) in pieces(bytes) {
            let code = match width {
                Width::Byte => Code::Movzx_r32_rm8,
                Width::Half => Code::Movzx_r32_rm16,
                Width::Dword => Code::Mov_r32_rm32,
                Width::Qword => Code::Mov_r64_rm64,
            };
            let result = width.pick(Width::Dword, Width::Qword);
            let piece = self.produce(code, RegClass::Int, result, Use::At(from.plus(offset)));
            let piece = self.intptr(Word::Register(piece));
            whole = Some(whole.map_or(piece, |lower| {
                let raised = self.binary_with(BinaryOp::Shl, piece, offset as u64 * 8);
                self.binary(BinaryOp::Or, raised, lower)
            }));
        }
        whole.map_or(Word::Constant(0), |whole| whole.low)
    }

    pub(super) fn store_bytes(&mut self, to: Memory, word: Word, bytes: u32) {
        for (width, offset) in pieces(bytes) {
            let piece = match offset {
                0 => word,
                _ => self.binary_with(BinaryOp::LShr, self.intptr(word), offset as u64 * 8).low,
            };
            let (code, source) = match (piece, width) {
                (Word::Constant(value), Width::Byte) => {
                    (Code::Mov_rm8_imm8, Use::Immediate((value as i8).into()))
                }
                (Word::Constant(value), Width::Dword) => {
                    (Code::Mov_rm32_imm32, Use::Immediate((value as i32).into()))
                }
                (Word::Constant(value), Width::Qword) if i32::try_from(value as i64).is_ok() => {
                    (Code::Mov_rm64_imm32, Use::Immediate(value as i64))
                }
                (_, Width::Byte) => {
                    let source = regalloc2::Operand::reg_use(self.register(piece));
                    (Code::Mov_rm8_r8, self.byte_operand(source))
                }
                (_, Width::Half) => (Code::Mov_rm16_r16, Use::Read(self.register(piece), width)),
                _ => (
                    width.pick(Code::Mov_rm32_r32, Code::Mov_rm64_r64),
                    Use::Read(self.register(piece), width),
                ),
            };
            self.emit(code, &[Use::At(to.plus(offset)), source]);
        }
    }

    pub(super) fn load_word(&mut self, from: Memory) -> VReg {
        let word = self.load_bytes(from, self.abi.word as u32);
        self.register(word)
    }

    pub(super) fn load_double(&mut self, from: Memory) -> VReg {
        self.produce(Code::Movsd_xmm_xmmm64, RegClass::Float, Width::Qword, Use::At(from))
    }

    pub(super) fn store_double(&mut self, to: Memory, double: VReg) {
        self.emit(Code::Movsd_xmmm64_xmm, &[Use::At(to), Use::Read(double, Width::Qword)]);
    }
}
