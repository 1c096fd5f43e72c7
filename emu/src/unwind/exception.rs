//! An exception in flight, and the `EXCEPTION_POINTERS` through which a filter sees it.

use std::rc::Rc;

use smallvec::{SmallVec, smallvec};

use super::Position;
use crate::machine::{Gpr, Registers};
use crate::personality::Thrown;
use crate::runtime::Thread;
use crate::{Access, Arch, Cause, Escaped};

const STATUS_ACCESS_VIOLATION: u32 = 0xc000_0005;
const STATUS_NONCONTINUABLE_EXCEPTION: u32 = 0xc000_0025;
const STATUS_INTEGER_DIVIDE_BY_ZERO: u32 = 0xc000_0094;
const MSVC_CXX_CODE: u32 = 0xe06d_7363;
const MSVC_CXX_MAGIC: u64 = 0x1993_0520;
const GNU_CXX_CODE: u32 = 0x2047_4343;

pub(super) const EXCEPTION_NONCONTINUABLE: u32 = 1;
const EXCEPTION_NESTED_CALL: u32 = 0x10;
pub(super) const EXCEPTION_MAXIMUM_PARAMETERS: u64 = 15;

/// `EXCEPTION_RECORD` has the code and the flags, then words: a link, the address, a count, the parameters.
const RECORD_FLAGS: u64 = 4;
const RECORD_WORDS: u64 = 8;
const RECORD_FIXED_WORDS: u64 = 3;

/// How much of an escaped object is reported.
const REPORTED_BYTES: u64 = 64;

#[derive(Clone)]
pub(crate) enum Payload {
    None,
    Msvc(Rc<Thrown>),
    /// The address of its `_Unwind_Exception`.
    Gnu(u64),
}

pub(crate) struct Exception {
    pub(crate) code: u32,
    pub(crate) payload: Payload,
    /// The frame that raised it.
    pub(crate) origin: Position,
    pub(super) flags: u32,
    pub(super) parameters: SmallVec<[u64; 4]>,
    /// If it was raised inside filters, the outermost frame that owns one and is not yet passed.
    nested_until: Option<u64>,
    /// Its record and context on the guest's stack, once a filter has needed them.
    pointers: Option<Pointers>,
}

#[derive(Clone, Copy)]
struct Pointers {
    address: u64,
    record: u64,
    context: u64,
}

/// The size of `CONTEXT`, and where it has the pc and each general-purpose register.
struct ContextLayout {
    size: u64,
    pc: u64,
    gprs: &'static [u64],
}

impl ContextLayout {
    fn of(arch: Arch) -> ContextLayout {
        match arch {
            Arch::X64 => ContextLayout {
                size: 0x4d0,
                pc: 0xf8,
                gprs: &[
                    0x78, 0x80, 0x88, 0x90, 0x98, 0xa0, 0xa8, 0xb0, 0xb8, 0xc0, 0xc8, 0xd0, 0xd8,
                    0xe0, 0xe8, 0xf0,
                ],
            },
            Arch::X86 => ContextLayout {
                size: 0x2cc,
                pc: 0xb8,
                gprs: &[0xb0, 0xac, 0xa8, 0xa4, 0xc4, 0xb4, 0xa0, 0x9c],
            },
        }
    }

    fn gprs(&self) -> impl Iterator<Item = (Gpr, u64)> {
        (0..).map(Gpr).zip(self.gprs.iter().copied())
    }
}

impl Exception {
    pub(crate) fn structured(code: u32, origin: Position) -> Exception {
        let parameters = SmallVec::new();
        Exception {
            code,
            payload: Payload::None,
            origin,
            flags: 0,
            parameters,
            nested_until: None,
            pointers: None,
        }
    }

    pub(crate) fn division_by_zero(origin: Position) -> Exception {
        Exception::structured(STATUS_INTEGER_DIVIDE_BY_ZERO, origin)
    }

    pub(super) fn access_violation(origin: Position, access: Access, address: u64) -> Exception {
        let kind = match access {
            Access::Read => 0,
            Access::Write => 1,
            Access::Execution => 8,
        };
        Exception {
            parameters: smallvec![kind, address],
            ..Exception::structured(STATUS_ACCESS_VIOLATION, origin)
        }
    }

    pub(super) fn not_continuable(origin: Position) -> Exception {
        Exception {
            flags: EXCEPTION_NONCONTINUABLE,
            ..Exception::structured(STATUS_NONCONTINUABLE_EXCEPTION, origin)
        }
    }

    pub(crate) fn msvc(arch: Arch, thrown: Rc<Thrown>, origin: Position) -> Exception {
        let mut parameters = smallvec![MSVC_CXX_MAGIC, thrown.object, thrown.info_address];
        if arch == Arch::X64 {
            parameters.push(arch.image_base());
        }
        let (flags, payload) = (EXCEPTION_NONCONTINUABLE, Payload::Msvc(thrown));
        Exception { flags, payload, parameters, ..Exception::structured(MSVC_CXX_CODE, origin) }
    }

    pub(crate) fn gnu(header: u64, origin: Position) -> Exception {
        Exception {
            payload: Payload::Gnu(header),
            parameters: smallvec![header],
            ..Exception::structured(GNU_CXX_CODE, origin)
        }
    }

    pub(crate) fn thrown(&self) -> Option<&Rc<Thrown>> {
        match &self.payload {
            Payload::Msvc(thrown) => Some(thrown),
            _ => None,
        }
    }

    pub(super) fn is_continuable(&self) -> bool {
        self.flags & EXCEPTION_NONCONTINUABLE == 0
    }

    pub(super) fn left_filter_of(&mut self, frame: u64) {
        self.nested_until = self.nested_until.max(Some(frame));
    }

    pub(super) fn passed(&mut self, frame: u64) {
        self.nested_until.take_if(|until| *until == frame);
    }
}

impl Thread<'_> {
    /// The address of the exception's `EXCEPTION_POINTERS`, with the flags that hold at this frame.
    pub(crate) fn exception_pointers(&mut self, exception: &mut Exception) -> Result<u64, Cause> {
        let pointers = match exception.pointers {
            Some(pointers) => pointers,
            None => *exception.pointers.insert(self.write_pointers(exception)?),
        };
        let nested = if exception.nested_until.is_some() { EXCEPTION_NESTED_CALL } else { 0 };
        self.memory_mut()
            .set_int(pointers.record + RECORD_FLAGS, (exception.flags | nested) as i32)?;
        Ok(pointers.address)
    }

    fn write_pointers(&mut self, exception: &Exception) -> Result<Pointers, Cause> {
        let (word, layout, registers) =
            (self.arch.word(), ContextLayout::of(self.arch), &exception.origin.registers);
        let context = self.reserve(layout.size)?;
        let record = self
            .reserve(RECORD_WORDS + (RECORD_FIXED_WORDS + EXCEPTION_MAXIMUM_PARAMETERS) * word)?;
        let address = self.reserve(2 * word)?;
        let memory = self.memory_mut();
        memory.bytes_mut(context, layout.size)?.fill(0);
        memory.set_word(context + layout.pc, registers.pc)?;
        for (gpr, offset) in layout.gprs() {
            memory.set_word(context + offset, registers[gpr])?;
        }
        memory.set_int(record, exception.code as i32)?;
        let fixed = [0, registers.pc, exception.parameters.len() as u64];
        for (index, &value) in (0..).zip(fixed.iter().chain(&exception.parameters)) {
            memory.set_word(record + RECORD_WORDS + index * word, value)?;
        }
        memory.set_word(address, record)?;
        memory.set_word(address + word, context)?;
        Ok(Pointers { address, record, context })
    }

    /// The registers at the raise, with the changes that filters made to the context.
    pub(super) fn resumed_registers(&self, exception: &Exception) -> Result<Registers, Cause> {
        let mut registers = exception.origin.registers;
        if let Some(Pointers { context, .. }) = exception.pointers {
            let layout = ContextLayout::of(self.arch);
            registers.pc = self.memory().word(context + layout.pc)?;
            for (gpr, offset) in layout.gprs() {
                registers[gpr] = self.memory().word(context + offset)?;
            }
        }
        Ok(registers)
    }

    pub(super) fn describe(&self, exception: &Exception) -> Escaped {
        let object = match &exception.payload {
            Payload::None => None,
            Payload::Msvc(thrown) => Some(thrown.summary(self.image)),
            Payload::Gnu(header) => self.gnu.summary(*header, self.image),
        };
        let Some((type_symbol, address, size)) = object else {
            return Escaped::Seh { code: exception.code };
        };
        let object = self.memory().readable(address, size.min(REPORTED_BYTES)).unwrap_or_default();
        Escaped::Cxx { type_symbol: type_symbol.map(str::to_owned), object: object.to_vec() }
    }
}
