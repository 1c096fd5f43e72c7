//! How types lie in memory. A struct is measured once for each size of pointer, so that neither many
//! fields nor shared parts make a question costly.

use std::sync::OnceLock;

use crate::{StructType, Target, Type};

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

/// Sizes, alignments and offsets, in bytes. An opaque type has none, nor has one that overflows.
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
        ty.int_bits().map(|bits| bits.div_ceil(8).into()).or_else(|| self.size_of(ty))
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
            Type::Int(_) | Type::Void | Type::Token | Type::Opaque(_) => None,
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
