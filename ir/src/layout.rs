//! How types lie in memory. A struct is measured once for each size of pointer, so that neither many
//! fields nor shared parts make a question costly.

use std::sync::OnceLock;

use crate::{Global, Linkage, StructType, Target, Type};

/// What a struct remembers of its layout, for pointers of 4 bytes and of 8.
#[derive(Debug, Default)]
pub(crate) struct StructLayouts([OnceLock<StructLayout>; 2]);

#[derive(Debug)]
struct StructLayout {
    /// Where each field starts, up to the first that has no size.
    offsets: Vec<u64>,
    /// The size and the alignment.
    measure: Option<(u64, u64)>,
}

/// Sizes, alignments and offsets, in bytes. An opaque struct has none, nor has a type that overflows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataLayout {
    /// The size of a pointer: 4 or 8.
    pub pointer_bytes: u32,
}

impl DataLayout {
    /// The layout of a target.
    pub const fn of(target: Target) -> DataLayout {
        DataLayout { pointer_bytes: target.arch().pointer_bytes() }
    }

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
        self.bits_of(ty).map(|bits| bits.div_ceil(8)).or_else(|| self.size_of(ty))
    }

    /// The width of an integer, a floating-point number, a pointer or a vector of fixed length.
    pub fn bits_of(self, ty: &Type) -> Option<u64> {
        let scalar = |name: &str| match name {
            "half" | "bfloat" => Some(16),
            "float" => Some(32),
            "double" => Some(64),
            "x86_fp80" => Some(80),
            "fp128" => Some(128),
            "ptr" => Some(u64::from(self.pointer_bytes) * 8),
            _ => name.strip_prefix('i')?.parse().ok(),
        };
        match (ty, ty.vector_parts()) {
            (Type::Int(bits), _) => Some((*bits).into()),
            (Type::Double, _) => scalar("double"),
            (Type::Ptr, _) => scalar("ptr"),
            (_, Some((lanes, element))) => scalar(element)?.checked_mul(lanes.parse().ok()?),
            (Type::Opaque(name), None) => scalar(name),
            _ => None,
        }
    }

    /// The alignment of an alloca of this type that names none.
    pub fn preferred_align_of(self, ty: &Type) -> Option<u64> {
        match ty {
            Type::Array(array) => self.preferred_align_of(&array.element),
            Type::Struct(_) => Some(self.align_of(ty)?.max(self.pointer_bytes.into())),
            _ => self.align_of(ty),
        }
    }

    /// The alignment that a variable is sure to have. A definition that names none, and that no other
    /// can replace, gets the preferred one.
    pub fn align_of_global(self, global: &Global) -> u64 {
        const LARGE: u64 = 16;
        let (ty, linkage) = (&global.ty, global.symbol.linkage);
        let is_final =
            global.init.is_some() && (linkage.is_local() || linkage == Linkage::External);
        let least = match self.size_of(ty) {
            _ if global.symbol.align != 0 => return global.symbol.align.into(),
            _ if !is_final => return self.align_of(ty).unwrap_or(1),
            Some(size) if size > LARGE => LARGE,
            _ => 1,
        };
        self.preferred_align_of(ty).unwrap_or(1).max(least)
    }

    /// Where a struct's field starts.
    pub fn field_offset(self, of: &StructType, field: usize) -> Option<u64> {
        self.of_struct(of).offsets.get(field).copied()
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
            Type::Struct(of) => self.of_struct(of).measure,
            Type::Opaque(_) => {
                let bytes = self.bits_of(ty)?.div_ceil(8).checked_next_power_of_two()?;
                Some((bytes, bytes))
            }
            Type::Int(_) | Type::Void | Type::Token => None,
        }
    }

    fn of_struct(self, of: &StructType) -> &StructLayout {
        of.layouts.0[usize::from(self.pointer_bytes == 8)].get_or_init(|| {
            let mut offsets = Vec::with_capacity(of.fields.len());
            let filled = of.fields.iter().try_fold((0u64, 1), |(end, largest), field| {
                let (size, align) = self.measure(field)?;
                let align = if of.packed { 1 } else { align };
                let start = end.checked_next_multiple_of(align)?;
                offsets.push(start);
                Some((start.checked_add(size)?, align.max(largest)))
            });
            let measure =
                filled.and_then(|(end, align)| Some((end.checked_next_multiple_of(align)?, align)));
            StructLayout { offsets, measure }
        })
    }
}
