//! The targets that can run, and how they lay out memory.

use crate::{StructType, Type};

/// An instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Arch {
    /// x86-64.
    X64,
    /// 32-bit x86.
    X86,
}

/// An instruction set with a runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    /// `x86_64-pc-windows-msvc`.
    X64Msvc,
    /// `i686-pc-windows-msvc`.
    X86Msvc,
    /// `x86_64-w64-windows-gnu`.
    X64Gnu,
}

impl Target {
    /// Every target.
    pub const ALL: [Target; 3] = [Target::X64Msvc, Target::X86Msvc, Target::X64Gnu];

    /// The target of a triple, whatever its vendor and runtime version.
    pub fn from_triple(triple: &str) -> Option<Target> {
        let (arch, system) = triple.split_once('-')?;
        let gnu = system.contains("windows-gnu") || system.contains("mingw");
        let msvc = system.contains("windows-msvc") || system.ends_with("windows");
        match arch {
            "x86_64" | "amd64" if gnu => Some(Target::X64Gnu),
            "x86_64" | "amd64" if msvc => Some(Target::X64Msvc),
            "i386" | "i486" | "i586" | "i686" if msvc => Some(Target::X86Msvc),
            _ => None,
        }
    }

    /// Its usual triple.
    pub fn triple(self) -> &'static str {
        match self {
            Target::X64Msvc => "x86_64-pc-windows-msvc",
            Target::X86Msvc => "i686-pc-windows-msvc",
            Target::X64Gnu => "x86_64-w64-windows-gnu",
        }
    }

    /// Its instruction set.
    pub fn arch(self) -> Arch {
        match self {
            Target::X64Msvc | Target::X64Gnu => Arch::X64,
            Target::X86Msvc => Arch::X86,
        }
    }

    /// Its sizes and alignments.
    pub fn layout(self) -> DataLayout {
        DataLayout { pointer_bytes: if self.arch() == Arch::X64 { 8 } else { 4 } }
    }
}

/// Sizes, alignments and offsets, in bytes. An opaque type has none, nor has one that overflows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataLayout {
    /// The size of a pointer.
    pub pointer_bytes: u32,
}

impl DataLayout {
    /// The integer type as wide as a pointer.
    pub fn intptr(self) -> Type {
        Type::Int(self.pointer_bytes * 8)
    }

    /// The distance between two array elements of this type.
    pub fn size_of(self, ty: &Type) -> Option<u64> {
        Some(self.measure(ty)?.0)
    }

    /// The alignment that the ABI asks for.
    pub fn align_of(self, ty: &Type) -> Option<u64> {
        Some(self.measure(ty)?.1)
    }

    /// The bytes that a load or a store of this type touches.
    pub fn store_size_of(self, ty: &Type) -> Option<u64> {
        ty.int_bits().map(|bits| bits.div_ceil(8).into()).or_else(|| self.size_of(ty))
    }

    /// Where a struct's field starts.
    pub fn field_offset(self, of: &StructType, field: usize) -> Option<u64> {
        let (end, _) = self.measure_fields(of.fields.get(..field)?, of.packed)?;
        let align = if of.packed { 1 } else { self.align_of(of.fields.get(field)?)? };
        end.checked_next_multiple_of(align)
    }

    fn measure(self, ty: &Type) -> Option<(u64, u64)> {
        let scalar = |bytes: u32| Some((bytes.into(), bytes.into()));
        match ty {
            Type::Int(bits @ ..=128) => scalar(bits.div_ceil(8).next_power_of_two()),
            Type::Double => scalar(8),
            Type::Ptr => scalar(self.pointer_bytes),
            Type::Array(array) => {
                let (size, align) = self.measure(&array.element)?;
                Some((size.checked_mul(array.len)?, align))
            }
            Type::Struct(of) => {
                let (end, align) = self.measure_fields(&of.fields, of.packed)?;
                Some((end.checked_next_multiple_of(align)?, align))
            }
            Type::Int(_) | Type::Void | Type::Token | Type::Opaque(_) => None,
        }
    }

    /// The end of the last field, and the largest alignment.
    fn measure_fields(self, fields: &[Type], packed: bool) -> Option<(u64, u64)> {
        fields.iter().try_fold((0u64, 1), |(end, largest), field| {
            let (size, align) = self.measure(field)?;
            let align = if packed { 1 } else { align };
            Some((end.checked_next_multiple_of(align)?.checked_add(size)?, align.max(largest)))
        })
    }
}
