//! An exception in flight, and the `EXCEPTION_POINTERS` through which a filter sees it.

use std::rc::Rc;

use smallvec::{SmallVec, smallvec};

use super::WalkPosition;
use crate::isa::Registers;
use crate::personality::MsvcException;
use crate::runtime::Thread;
use crate::tables::MsvcForm;
use crate::{Access, Cause, Escaped, System};

pub(super) const STATUS_LONGJUMP: u32 = 0x8000_0026;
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
    Msvc(Rc<MsvcException>),
    /// The address of its `_Unwind_Exception`.
    Gnu(u64),
}

pub(crate) struct Exception {
    pub(crate) code: u32,
    pub(crate) payload: Payload,
    /// The frame that raised it.
    pub(crate) origin: WalkPosition,
    /// Whether it comes from Microsoft's `throw;`, and has not yet left the catch that holds it.
    pub(crate) is_rethrow: bool,
    pub(super) flags: u32,
    pub(super) parameters: SmallVec<[u64; 4]>,
    /// If it was raised inside filters, the outermost frame that owns one and is not yet passed.
    nested_until: Option<u64>,
    /// Its record and context on the guest's stack, once a filter has needed them.
    pointers: Option<ExceptionPointers>,
}

#[derive(Clone, Copy)]
struct ExceptionPointers {
    address: u64,
    record: u64,
    context: u64,
}

impl Exception {
    pub(crate) fn structured(code: u32, origin: WalkPosition) -> Exception {
        let parameters = SmallVec::new();
        Exception {
            code,
            payload: Payload::None,
            origin,
            is_rethrow: false,
            flags: 0,
            parameters,
            nested_until: None,
            pointers: None,
        }
    }

    pub(crate) fn division_by_zero(origin: WalkPosition) -> Exception {
        Exception::structured(STATUS_INTEGER_DIVIDE_BY_ZERO, origin)
    }

    pub(super) fn access_violation(
        origin: WalkPosition,
        access: Access,
        address: u64,
    ) -> Exception {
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

    pub(super) fn not_continuable(origin: WalkPosition) -> Exception {
        Exception {
            flags: EXCEPTION_NONCONTINUABLE,
            ..Exception::structured(STATUS_NONCONTINUABLE_EXCEPTION, origin)
        }
    }

    pub(crate) fn msvc(
        system: System,
        thrown: Rc<MsvcException>,
        origin: WalkPosition,
    ) -> Exception {
        let mut parameters = smallvec![MSVC_CXX_MAGIC, thrown.object, thrown.info_address];
        match system.msvc_form() {
            MsvcForm::ByPc => parameters.push(system.image_base()),
            MsvcForm::ByNode => {}
        }
        let (flags, payload) = (EXCEPTION_NONCONTINUABLE, Payload::Msvc(thrown));
        Exception { flags, payload, parameters, ..Exception::structured(MSVC_CXX_CODE, origin) }
    }

    pub(crate) fn gnu(header: u64, origin: WalkPosition) -> Exception {
        Exception {
            payload: Payload::Gnu(header),
            parameters: smallvec![header],
            ..Exception::structured(GNU_CXX_CODE, origin)
        }
    }

    pub(crate) fn thrown(&self) -> Option<&Rc<MsvcException>> {
        match &self.payload {
            Payload::Msvc(thrown) => Some(thrown),
            _ => None,
        }
    }

    pub(crate) fn gnu_header(&self) -> Option<u64> {
        match self.payload {
            Payload::Gnu(header) => Some(header),
            _ => None,
        }
    }

    pub(crate) fn is_longjmp(&self) -> bool {
        self.code == STATUS_LONGJUMP
    }

    pub(crate) fn is_cxx(&self) -> bool {
        matches!(self.code, MSVC_CXX_CODE | GNU_CXX_CODE)
    }

    /// It is raised anew, so the next filter gets a new record.
    pub(super) fn forget_pointers(&mut self) {
        self.pointers = None;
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

    fn write_pointers(&mut self, exception: &Exception) -> Result<ExceptionPointers, Cause> {
        let (word, layout, registers) = (
            self.system.word(),
            &self.system.isa().registers().context,
            &exception.origin.registers,
        );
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
        Ok(ExceptionPointers { address, record, context })
    }

    /// The registers at the raise, with the changes that filters made to the context.
    pub(super) fn resumed_registers(&self, exception: &Exception) -> Result<Registers, Cause> {
        let mut registers = exception.origin.registers;
        if let Some(ExceptionPointers { context, .. }) = exception.pointers {
            let layout = &self.system.isa().registers().context;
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
