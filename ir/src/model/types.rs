//! Types. They own their parts, so one means the same in every module.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::layout::StructLayouts;

/// The type of a value or of memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// No value.
    Void,
    /// An integer of this many bits. Only widths up to 64 can run.
    Int(u32),
    /// A 64-bit float.
    Double,
    /// A pointer in the default address space.
    Ptr,
    /// The result of a pad.
    Token,
    /// `[N x T]`.
    Array(Arc<ArrayType>),
    /// A named or literal struct.
    Struct(Arc<StructType>),
    /// Any other type, as its text. It can be checked but not run.
    Opaque(Arc<str>),
}

/// The parts of [`Type::Array`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ArrayType {
    /// The number of elements.
    pub len: u64,
    /// The type of each.
    pub element: Type,
}

/// The parts of [`Type::Struct`].
#[derive(Debug)]
pub struct StructType {
    /// The name without its `%`; none for a literal struct.
    pub name: Option<String>,
    /// The fields in order.
    pub fields: Vec<Type>,
    /// Whether the fields follow each other without padding.
    pub packed: bool,
    pub(crate) layouts: StructLayouts,
}

impl Eq for StructType {}

impl PartialEq for StructType {
    fn eq(&self, other: &StructType) -> bool {
        (&self.name, self.packed, &self.fields) == (&other.name, other.packed, &other.fields)
    }
}

impl Hash for StructType {
    /// Named structs share their parts, so the expanded form can be far larger than the source.
    fn hash<H: Hasher>(&self, state: &mut H) {
        match &self.name {
            Some(name) => name.hash(state),
            None => self.fields.hash(state),
        }
    }
}

impl Type {
    /// `i1`.
    pub const I1: Type = Type::Int(1);
    /// `i8`.
    pub const I8: Type = Type::Int(8);
    /// `i16`.
    pub const I16: Type = Type::Int(16);
    /// `i32`.
    pub const I32: Type = Type::Int(32);
    /// `i64`.
    pub const I64: Type = Type::Int(64);

    /// `[len x element]`.
    pub fn array(len: u64, element: Type) -> Type {
        Type::Array(Arc::new(ArrayType { len, element }))
    }

    /// A literal struct that is not packed.
    pub fn literal_struct(fields: Vec<Type>) -> Type {
        Type::new_struct(None, fields, false)
    }

    pub(crate) fn new_struct(name: Option<String>, fields: Vec<Type>, packed: bool) -> Type {
        let layouts = StructLayouts::default();
        Type::Struct(Arc::new(StructType { name, fields, packed, layouts }))
    }

    /// `{ ptr, i32 }`: the exception pointer and the selector of a landingpad.
    pub fn exception_pair() -> Type {
        Type::literal_struct(vec![Type::Ptr, Type::I32])
    }

    /// The width, if this is an integer.
    pub fn int_bits(&self) -> Option<u32> {
        match self {
            Type::Int(bits) => Some(*bits),
            _ => None,
        }
    }

    /// The member that `extractvalue` finds at these indices; none if one is out of range.
    pub(crate) fn member_at(&self, indices: &[u32]) -> Option<&Type> {
        indices.iter().try_fold(self, |ty, &index| match ty {
            Type::Array(array) if u64::from(index) >= array.len => None,
            _ => ty.member(index.into()),
        })
    }

    /// The text of the length and of the element type, if this is a vector.
    pub fn vector_parts(&self) -> Option<(&str, &str)> {
        let Type::Opaque(text) = self else { return None };
        text.strip_prefix('<')?.strip_suffix('>')?.rsplit_once(" x ")
    }

    /// The type of a struct's field or of an array's element.
    pub fn member(&self, index: u64) -> Option<&Type> {
        match self {
            Type::Array(array) => Some(&array.element),
            Type::Struct(of) => of.fields.get(usize::try_from(index).ok()?),
            _ => None,
        }
    }
}
