//! x64 `.pdata` and `.xdata`: `RUNTIME_FUNCTION`, `UNWIND_INFO` and the unwind codes.

use super::{FIELD_SIZE, Result, View};
use crate::TableError;
use crate::machine::{Gpr, little_endian};

/// A range of code and its unwind info.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RuntimeFunction {
    pub(crate) begin: u64,
    pub(crate) end: u64,
    pub(crate) unwind_info: u64,
}

impl RuntimeFunction {
    const FIELDS: u64 = 3;
    pub(crate) const SIZE: u64 = Self::FIELDS * FIELD_SIZE;

    pub(crate) fn read(view: View<'_>, address: u64) -> Result<Self> {
        let mut record = view.record(address, Self::FIELDS)?;
        Ok(Self { begin: record.address(), end: record.address(), unwind_info: record.address() })
    }

    /// The entry that holds an address, in a table sorted by address.
    pub(crate) fn find(table: &[Self], address: u64) -> Option<Self> {
        let after = table.partition_point(|function| function.begin <= address);
        table[..after].last().copied().filter(|function| address < function.end)
    }
}

/// A personality and its table.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LanguageHandler {
    pub(crate) routine: u64,
    pub(crate) data: u64,
    /// Whether it is asked during the search.
    pub(crate) searches: bool,
    /// Whether it is asked during the unwind.
    pub(crate) unwinds: bool,
}

/// What follows the unwind codes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Trailer {
    Nothing,
    Handler(LanguageHandler),
    Chain(RuntimeFunction),
}

/// One step of a prolog. Offsets count from the establisher frame.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Operation {
    Push(Gpr),
    Allocate(u64),
    SetFrame,
    Save {
        register: Gpr,
        offset: u64,
    },
    SaveXmm {
        register: u8,
        offset: u64,
    },
    MachineFrame {
        error_code: bool,
    },
    /// Version 2's note of where an epilog is; nothing to undo.
    Epilog,
}

pub(crate) struct UnwindInfo<'a> {
    pub(crate) version: u8,
    pub(crate) prolog_size: u8,
    /// The frame register, and how far above the establisher frame it points.
    pub(crate) frame: Option<(Gpr, u64)>,
    pub(crate) trailer: Trailer,
    codes: &'a [u8],
}

const UNW_FLAG_EHANDLER: u8 = 1;
const UNW_FLAG_UHANDLER: u8 = 2;
const UNW_FLAG_CHAININFO: u8 = 4;

const UWOP_PUSH_NONVOL: u8 = 0;
const UWOP_ALLOC_LARGE: u8 = 1;
const UWOP_ALLOC_SMALL: u8 = 2;
const UWOP_SET_FPREG: u8 = 3;
const UWOP_SAVE_NONVOL: u8 = 4;
const UWOP_SAVE_NONVOL_FAR: u8 = 5;
const UWOP_EPILOG: u8 = 6;
const UWOP_SAVE_XMM128: u8 = 8;
const UWOP_SAVE_XMM128_FAR: u8 = 9;
const UWOP_PUSH_MACHFRAME: u8 = 10;

const HEADER_SIZE: u64 = 4;
const SLOT_SIZE: u64 = 2;
const GPR_SCALE: u64 = 8;
const XMM_SCALE: u64 = 16;

/// Splits a byte into its low `bits` and the rest.
fn split(byte: u8, bits: u32) -> (u8, u8) {
    (byte & ((1 << bits) - 1), byte >> bits)
}

impl<'a> UnwindInfo<'a> {
    pub(crate) fn read(view: View<'a>, address: u64) -> Result<Self> {
        let header = view.bytes(address, HEADER_SIZE)?;
        let (version, flags) = split(header[0], 3);
        if !matches!(version, 1 | 2) {
            return Err(TableError::UnwindVersion(version));
        }
        let slots = u64::from(header[2]);
        let (register, scaled_offset) = split(header[3], 4);
        let after_codes = address + HEADER_SIZE + slots.next_multiple_of(2) * SLOT_SIZE;
        let trailer = if flags & UNW_FLAG_CHAININFO != 0 {
            Trailer::Chain(RuntimeFunction::read(view, after_codes)?)
        } else if flags & (UNW_FLAG_EHANDLER | UNW_FLAG_UHANDLER) != 0 {
            Trailer::Handler(LanguageHandler {
                routine: view.record(after_codes, 1)?.address(),
                data: after_codes + FIELD_SIZE,
                searches: flags & UNW_FLAG_EHANDLER != 0,
                unwinds: flags & UNW_FLAG_UHANDLER != 0,
            })
        } else {
            Trailer::Nothing
        };
        Ok(UnwindInfo {
            version,
            prolog_size: header[1],
            frame: (register != 0).then(|| (Gpr(register), u64::from(scaled_offset) * XMM_SCALE)),
            trailer,
            codes: view.bytes(address + HEADER_SIZE, slots * SLOT_SIZE)?,
        })
    }

    /// The prolog's steps, last first, each with the offset of the instruction after it.
    pub(crate) fn operations(&self) -> impl Iterator<Item = Result<(u8, Operation)>> + use<'a> {
        let (mut codes, version) = (self.codes, self.version);
        std::iter::from_fn(move || {
            let (&[offset, code], rest) = codes.split_first_chunk()?;
            codes = rest;
            Some(decode(code, version, &mut codes).map(|operation| (offset, operation)))
        })
    }
}

fn decode(code: u8, version: u8, rest: &mut &[u8]) -> Result<Operation> {
    let mut slots = |count: u64| {
        let operand = rest.split_off(..(count * SLOT_SIZE) as usize);
        operand.map(little_endian).ok_or(TableError::TruncatedUnwindCode)
    };
    Ok(match split(code, 4) {
        (UWOP_PUSH_NONVOL, register) => Operation::Push(Gpr(register)),
        (UWOP_ALLOC_LARGE, 0) => Operation::Allocate(slots(1)? * GPR_SCALE),
        (UWOP_ALLOC_LARGE, 1) => Operation::Allocate(slots(2)?),
        (UWOP_ALLOC_SMALL, size) => Operation::Allocate((u64::from(size) + 1) * GPR_SCALE),
        (UWOP_SET_FPREG, _) => Operation::SetFrame,
        (UWOP_SAVE_NONVOL, r) => {
            Operation::Save { register: Gpr(r), offset: slots(1)? * GPR_SCALE }
        }
        (UWOP_SAVE_NONVOL_FAR, r) => Operation::Save { register: Gpr(r), offset: slots(2)? },
        (UWOP_EPILOG, _) if version == 2 => Operation::Epilog,
        (UWOP_SAVE_XMM128, register) => {
            Operation::SaveXmm { register, offset: slots(1)? * XMM_SCALE }
        }
        (UWOP_SAVE_XMM128_FAR, register) => Operation::SaveXmm { register, offset: slots(2)? },
        (UWOP_PUSH_MACHFRAME, info @ (0 | 1)) => Operation::MachineFrame { error_code: info == 1 },
        (operation, _) => return Err(TableError::UnwindOperation(operation)),
    })
}
