//! Readers for the exception tables. They decode bytes and decide nothing, so the unwinder and
//! `inspect` see the same tables. Every read is checked: damage gives a [`TableError`].

mod func_info;
mod lsda;
mod scope_table;
mod throw_info;
mod type_info;
mod unwind_info;

pub(crate) use func_info::{FuncInfo, HandlerType, TryBlock};
pub(crate) use lsda::Lsda;
pub(crate) use scope_table::{Cookie, Filter, Scope, ScopeRange, ScopeTable, X86ScopeTable};
pub(crate) use throw_info::{CatchableType, ThrowInfo, descriptors_match};
pub(crate) use type_info::{TypeInfo, TypeInfoClass};
pub(crate) use unwind_info::{LanguageHandler, Operation, RuntimeFunction, Trailer, UnwindInfo};

use crate::machine::little_endian;
use crate::{Arch, TableError, layout};

type Result<T> = std::result::Result<T, TableError>;

/// The sections of an image, addressed as the guest sees them.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub(crate) arch: Arch,
    bytes: &'a [u8],
}

impl<'a> View<'a> {
    pub(crate) fn new(arch: Arch, bytes: &'a [u8]) -> Self {
        View { arch, bytes }
    }

    /// Everything from an address to the end of the image.
    pub(crate) fn tail(self, address: u64) -> Result<&'a [u8]> {
        let offset = address.wrapping_sub(self.arch.image_base() + layout::SECTIONS.start);
        self.bytes.get(offset as usize..).ok_or(TableError::OutsideImage(address))
    }

    pub(crate) fn bytes(self, address: u64, size: u64) -> Result<&'a [u8]> {
        self.tail(address)?.get(..size as usize).ok_or(TableError::OutsideImage(address))
    }

    pub(crate) fn pointer(self, address: u64) -> Result<u64> {
        self.bytes(address, self.arch.word()).map(little_endian)
    }

    /// The text up to a zero byte; empty if the address is outside the image.
    fn text(self, address: u64) -> &'a [u8] {
        self.tail(address).unwrap_or_default().split(|&byte| byte == 0).next().unwrap_or_default()
    }

    /// A structure of 32-bit fields.
    fn record(self, address: u64, fields: u64) -> Result<Record<'a>> {
        Ok(Record { arch: self.arch, bytes: self.bytes(address, fields * FIELD_SIZE)? })
    }

    /// An array of structures of 32-bit fields. An empty one may be at any address.
    fn array(self, address: u64, count: u32, fields: u64) -> Result<Array<'a>> {
        let stride = fields * FIELD_SIZE;
        let bytes = if count == 0 { &[] } else { self.bytes(address, u64::from(count) * stride)? };
        Ok(Array { arch: self.arch, bytes, stride: stride as usize })
    }
}

const FIELD_SIZE: u64 = 4;

/// Reads the 32-bit fields of one structure in order.
struct Record<'a> {
    arch: Arch,
    bytes: &'a [u8],
}

impl Record<'_> {
    /// The next field, or 0 if this target's form of the structure has no more.
    fn unsigned(&mut self) -> u32 {
        let Some((field, rest)) = self.bytes.split_first_chunk() else { return 0 };
        self.bytes = rest;
        u32::from_le_bytes(*field)
    }

    fn signed(&mut self) -> i32 {
        self.unsigned() as i32
    }

    /// A reference: relative to the image base on x64, absolute on x86.
    fn address(&mut self) -> u64 {
        self.optional_address().unwrap_or_default()
    }

    fn optional_address(&mut self) -> Option<u64> {
        let base = match self.arch {
            Arch::X64 => self.arch.image_base(),
            Arch::X86 => 0,
        };
        Some(u64::from(self.unsigned())).filter(|&field| field != 0).map(|field| base + field)
    }
}

#[derive(Clone, Copy)]
struct Array<'a> {
    arch: Arch,
    bytes: &'a [u8],
    stride: usize,
}

impl<'a> Array<'a> {
    fn iter(self) -> impl DoubleEndedIterator<Item = Record<'a>> + ExactSizeIterator {
        self.bytes.chunks_exact(self.stride).map(move |bytes| Record { arch: self.arch, bytes })
    }

    fn get(self, index: usize) -> Option<Record<'a>> {
        let bytes = self.bytes.chunks_exact(self.stride).nth(index)?;
        Some(Record { arch: self.arch, bytes })
    }
}
