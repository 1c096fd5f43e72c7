//! Sizes and offsets of IR types, and the scalars that a value is made of.

use ehfuzz_ir::{DataLayout, Operand, Type};
use smallvec::SmallVec;

use crate::error::{ErrorKind, Result, unsupported};

/// The most scalars in an aggregate that is a value, and not in memory.
const MAX_LEAVES: usize = 32;

/// A value that needs no further splitting. A pointer is an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scalar {
    Int(u32),
    Double,
}

/// The scalars of a type in order, each with its offset in memory.
pub(super) type Leaves = SmallVec<[(Scalar, i32); 2]>;

pub(super) fn leaves(layout: DataLayout, ty: &Type) -> Result<Leaves> {
    if matches!(ty, Type::Int(_) | Type::Ptr | Type::Double) {
        return Ok(smallvec::smallvec![(scalar(layout, ty)?, 0)]);
    }
    let mut found = Leaves::new();
    let mut work: SmallVec<[(&Type, u64); 4]> = smallvec::smallvec![(ty, 0)];
    while let Some((ty, offset)) = work.pop() {
        let members = match ty {
            Type::Void | Type::Token => 0,
            Type::Struct(of) => of.fields.len() as u64,
            Type::Array(array) => array.len,
            _ => {
                found.push((scalar(layout, ty)?, offset as i32));
                0
            }
        };
        if members.saturating_add(found.len() as u64) > MAX_LEAVES as u64 {
            return Err(
                ErrorKind::Limit.because(format!("a value of more than {MAX_LEAVES} scalars"))
            );
        }
        for index in (0..members).rev() {
            let offset = offset.saturating_add(member_offset(layout, ty, index)?);
            work.extend(ty.member(index).map(|member| (member, offset)));
        }
    }
    Ok(found)
}

pub(super) fn scalar(layout: DataLayout, ty: &Type) -> Result<Scalar> {
    match ty {
        Type::Int(bits @ 1..=64) => Ok(Scalar::Int(*bits)),
        Type::Ptr => Ok(Scalar::Int(layout.pointer_bytes * 8)),
        Type::Double => Ok(Scalar::Double),
        _ => unsupported(format!("a value of type {ty}")),
    }
}

/// The size of `count` elements, and their alignment; an `align` of 0 is the type's own.
pub(crate) fn size_and_align(
    layout: DataLayout,
    ty: &Type,
    count: u64,
    align: u32,
) -> Result<(u64, u64)> {
    match (layout.size_of(ty), layout.preferred_align_of(ty)) {
        (Some(size), Some(own)) => {
            Ok((size.saturating_mul(count), if align == 0 { own } else { align.into() }))
        }
        _ => unsupported(format!("memory of type {ty}")),
    }
}

pub(super) fn member_offset(layout: DataLayout, ty: &Type, index: u64) -> Result<u64> {
    let offset = match ty {
        Type::Struct(of) => layout.field_offset(of, index as usize),
        Type::Array(array) => layout.size_of(&array.element).map(|size| size.wrapping_mul(index)),
        _ => None,
    };
    offset.map_or_else(|| unsupported(format!("member {index} of {ty}")), Ok)
}

/// The indices of a `getelementptr` that are not constants, each with its stride.
pub(super) type Scaled<'a> = SmallVec<[(&'a Operand, u64); 2]>;

/// The constant part of a `getelementptr`, and the rest.
pub(super) fn gep_offset<'a>(
    layout: DataLayout,
    source: &Type,
    indices: &'a [Operand],
) -> Result<(i64, Scaled<'a>)> {
    let (mut ty, mut offset, mut scaled) = (source, 0u64, Scaled::new());
    for (position, index) in indices.iter().enumerate() {
        let constant = index.as_signed().map(|index| index as u64);
        if position > 0 {
            let Some(member) = ty.member(constant.unwrap_or(0)) else {
                return unsupported(format!("an index into {ty}"));
            };
            let outer = std::mem::replace(&mut ty, member);
            if let Type::Struct(_) = outer {
                offset = offset.wrapping_add(member_offset(layout, outer, constant.unwrap_or(0))?);
                continue;
            }
        }
        let (stride, _) = size_and_align(layout, ty, 1, 0)?;
        match constant {
            Some(index) => offset = offset.wrapping_add(index.wrapping_mul(stride)),
            None => scaled.push((index, stride)),
        }
    }
    Ok((offset as i64, scaled))
}
