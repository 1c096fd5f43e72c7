//! How IR values and constants become machine words.

use std::ops::Range;

use ehfuzz_ir::{Constant, FuncId, GlobalKind, Linkage, Operand, Symbol, Type};
use iced_x86::Code;
use regalloc2::{RegClass, VReg};
use smallvec::{SmallVec, smallvec};

use super::Selector;
use super::builder::{Memory, Use};
use crate::backend::abi::Width;
use crate::backend::mir::{Base, MachineOp, SlotId};
use crate::backend::object::{Address, SymbolId};
use crate::backend::types::{Scalar, leaves, scalar};
use crate::error::{ErrorKind, Result, unsupported};

/// An address that can be made again anywhere in a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Anchor {
    Slot(SlotId),
    /// The unit's own frame, as the runtime knows it.
    Frame,
    /// The frame that the runtime passed to an outlined handler.
    ParentFrame,
    /// An escaped local of [`Anchor::ParentFrame`], which is a frame of this function.
    Escaped(FuncId, u32),
    Symbol(SymbolId),
}

/// What one register can hold. A double is always a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Word {
    Register(VReg),
    Constant(u64),
    Address(Anchor, i32),
}

/// The words of a value's scalars, in order.
#[derive(Clone, Default)]
pub(super) struct Value(SmallVec<[Word; 2]>);

impl Value {
    pub(super) fn new() -> Value {
        Value::default()
    }
}

impl std::ops::Deref for Value {
    type Target = SmallVec<[Word; 2]>;
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl std::ops::DerefMut for Value {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl FromIterator<Word> for Value {
    fn from_iter<I: IntoIterator<Item = Word>>(words: I) -> Value {
        Value(words.into_iter().collect())
    }
}

impl From<Word> for Value {
    fn from(word: Word) -> Value {
        Value(smallvec![word])
    }
}

impl From<Int> for Value {
    fn from(int: Int) -> Value {
        std::iter::once(int.low).chain(int.high).collect()
    }
}

/// An integer whose bits above `bits` are zero. It has a high word if it is wider than a register.
#[derive(Clone, Copy, Debug)]
pub(super) struct Int {
    pub(super) bits: u32,
    pub(super) low: Word,
    pub(super) high: Option<Word>,
}

impl Int {
    /// The width of the instructions that work on it.
    pub(super) fn width(self) -> Width {
        if self.bits > 32 && self.high.is_none() { Width::Qword } else { Width::Dword }
    }

    /// The bits of the registers that hold it.
    pub(super) fn container(self) -> u32 {
        self.bits.next_multiple_of(32)
    }
}

/// The lowest `bits` bits.
pub(super) fn low_mask(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

impl Selector<'_, '_> {
    pub(super) fn constant(&self, bits: u32, value: u64) -> Int {
        let value = value & low_mask(bits);
        if bits > self.abi.word_bits() {
            Int {
                bits,
                low: Word::Constant(value & low_mask(32)),
                high: Some(Word::Constant(value >> 32)),
            }
        } else {
            Int { bits, low: Word::Constant(value), high: None }
        }
    }

    /// A pointer as an integer.
    pub(super) fn intptr(&self, word: Word) -> Int {
        Int { bits: self.abi.word_bits(), low: word, high: None }
    }

    pub(super) fn word_count(&self, scalar: Scalar) -> usize {
        match scalar {
            Scalar::Int(bits) if bits > self.abi.word_bits() => 2,
            _ => 1,
        }
    }

    pub(super) fn value(&mut self, operand: &Operand) -> Result<Value> {
        match operand {
            Operand::Value(value) => (self.source.values[*value].clone()).ok_or_else(|| {
                ErrorKind::Internal.because("a value is used where it is not defined")
            }),
            Operand::Int { bits, value } => Ok(self.constant(*bits, *value).into()),
            Operand::Double(bits) => Ok(Word::Register(self.double_constant(*bits)).into()),
            Operand::Null => Ok(Word::Constant(0).into()),
            Operand::NoToken => Ok(Value::new()),
            Operand::Function(id) => self.symbol_value(operand, &self.module.functions[*id].symbol),
            Operand::Global(id) => match &self.module.globals[*id] {
                global if global.kind == GlobalKind::ThreadLocal => {
                    unsupported("a thread-local variable")
                }
                global => self.symbol_value(operand, &global.symbol),
            },
            Operand::Undef(ty) | Operand::Poison(ty) => self.zero(ty),
            Operand::Const(constant) => match &**constant {
                Constant::Zero(ty) => self.zero(ty),
                Constant::Bytes(bytes) => {
                    Ok(bytes.iter().map(|&byte| Word::Constant(byte.into())).collect())
                }
                Constant::Aggregate(_, members) => {
                    members.iter().try_fold(Value::new(), |mut words, member| {
                        words.extend_from_slice(&self.value(member)?);
                        Ok(words)
                    })
                }
                Constant::Expr(ty, op) => self.compute(op, ty),
                Constant::Opaque(_, text) => unsupported(format!("the constant `{text}`")),
            },
        }
    }

    fn symbol_value(&mut self, operand: &Operand, symbol: &Symbol) -> Result<Value> {
        let address = self.symbols.address_of(operand)?;
        let (Some(Address::Symbol(id, offset)), false) =
            (address, symbol.linkage == Linkage::ExternWeak)
        else {
            return unsupported(format!("@{}, whose address may be null", symbol.name));
        };
        if !symbol.dllimport {
            return Ok(Word::Address(Anchor::Symbol(id), offset).into());
        }
        let pointer = Anchor::Symbol(self.symbols.import_pointer(id));
        let pointer = self.memory(Word::Address(pointer, 0));
        Ok(Word::Register(self.load_word(pointer)).into())
    }

    fn zero(&mut self, ty: &Type) -> Result<Value> {
        let mut words = Value::new();
        for (scalar, _) in leaves(self.abi.layout, ty)? {
            match scalar {
                Scalar::Int(bits) => words.extend_from_slice(&Value::from(self.constant(bits, 0))),
                Scalar::Double => words.push(Word::Register(self.double_constant(0))),
            }
        }
        Ok(words)
    }

    /// An integer or a pointer. It holds no address, so that using it does not touch the flags.
    pub(super) fn int(&mut self, operand: &Operand) -> Result<Int> {
        let bits = self.bits_of(&self.source.function.type_of(operand))?;
        let words = self.value(operand)?;
        let low = match words[0] {
            address @ Word::Address(..) => Word::Register(self.register(address)),
            other => other,
        };
        Ok(Int { bits, low, high: words.get(1).copied() })
    }

    pub(super) fn bits_of(&self, ty: &Type) -> Result<u32> {
        match scalar(self.abi.layout, ty)? {
            Scalar::Int(bits) => Ok(bits),
            Scalar::Double => unsupported("a double in place of an integer"),
        }
    }

    pub(super) fn double(&mut self, operand: &Operand) -> Result<VReg> {
        match self.value(operand)?[..] {
            [Word::Register(reg)] if reg.class() == RegClass::Float => Ok(reg),
            _ => unsupported("a floating-point type other than double"),
        }
    }

    /// The one word of a pointer.
    pub(super) fn word(&mut self, operand: &Operand) -> Result<Word> {
        match self.value(operand)?[..] {
            [word] => Ok(word),
            _ => unsupported("an aggregate in place of a pointer"),
        }
    }

    pub(super) fn registers(&mut self, operand: &Operand) -> Result<SmallVec<[VReg; 2]>> {
        Ok(self.value(operand)?.iter().map(|&word| self.register(word)).collect())
    }

    pub(super) fn fresh_registers(&mut self, ty: &Type) -> Result<SmallVec<[VReg; 2]>> {
        let mut registers = SmallVec::new();
        for (scalar, _) in leaves(self.abi.layout, ty)? {
            let class = if scalar == Scalar::Double { RegClass::Float } else { RegClass::Int };
            registers.extend((0..self.word_count(scalar)).map(|_| self.new_register(class)));
        }
        Ok(registers)
    }

    /// Puts a word in a register. For a constant, this leaves the flags alone.
    pub(super) fn register(&mut self, word: Word) -> VReg {
        let (code, width, source) = match word {
            Word::Register(reg) => return reg,
            Word::Constant(value) if value >> 32 == 0 => {
                (Code::Mov_r32_imm32, Width::Dword, Use::Immediate(value as i64))
            }
            Word::Constant(value) => {
                (Code::Mov_r64_imm64, Width::Qword, Use::Immediate(value as i64))
            }
            Word::Address(Anchor::Symbol(symbol), offset) => {
                let result = self.new_register(RegClass::Int);
                self.push(
                    MachineOp::SymbolAddress(symbol, offset),
                    &[regalloc2::Operand::reg_def(result)],
                );
                return result;
            }
            Word::Address(..) => match self.memory(word) {
                Memory(Base::Register(reg), 0) => return reg,
                memory => (
                    self.abi.width.pick(Code::Lea_r32_m, Code::Lea_r64_m),
                    self.abi.width,
                    Use::At(memory),
                ),
            },
        };
        self.produce(code, RegClass::Int, width, source)
    }

    /// The words of `aggregate` that make up the member at `indices`.
    pub(super) fn member_words(
        &self,
        aggregate: &Operand,
        indices: &[u32],
    ) -> Result<Range<usize>> {
        let count = |ty: &Type| -> Result<usize> {
            Ok(leaves(self.abi.layout, ty)?
                .iter()
                .map(|&(scalar, _)| self.word_count(scalar))
                .sum())
        };
        let whole = self.source.function.type_of(aggregate);
        count(&whole)?;
        let (mut ty, mut start) = (&whole, 0);
        for &index in indices {
            let member = |index: u32| {
                ty.member(index.into())
                    .ok_or_else(|| ErrorKind::Internal.because("an aggregate has no such member"))
            };
            for earlier in 0..index {
                start += count(member(earlier)?)?;
            }
            ty = member(index)?;
        }
        Ok(start..start + count(ty)?)
    }
}
