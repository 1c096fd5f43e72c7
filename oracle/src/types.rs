//! How the interpreter and the solver read a type: its width, its members, and where those lie.

use ehfuzz_ir::{Constant, DataLayout, Operand, Type};

/// The most scalars of one value or variable that are told apart.
pub(crate) const MAX_SCALARS: usize = 4096;

/// The width of a scalar type that can run.
pub(crate) fn width(ty: &Type, layout: DataLayout) -> Option<u32> {
    match *ty {
        Type::Int(width @ 1..=64) => Some(width),
        Type::Double => Some(64),
        Type::Ptr => Some(layout.pointer_bytes * 8),
        _ => None,
    }
}

/// The offset and the type of a field or an element. An element may lie outside its array.
pub(crate) fn member(ty: &Type, index: u64, layout: DataLayout) -> Option<(u64, &Type)> {
    let member = ty.member(index)?;
    let offset = match ty {
        Type::Struct(of) => layout.field_offset(of, index as usize)?,
        _ => layout.size_of(member)?.wrapping_mul(index),
    };
    Some((offset, member))
}

/// The offset and the type of each member of an aggregate that is not too large.
pub(crate) fn members(ty: &Type, layout: DataLayout) -> Option<Vec<(u64, &Type)>> {
    let count = match ty {
        Type::Array(array) => layout.size_of(ty).and(Some(array.len))?,
        Type::Struct(of) => of.fields.len() as u64,
        _ => return None,
    };
    (count <= MAX_SCALARS as u64).then(|| (0..count).map(|at| member(ty, at, layout)).collect())?
}

/// The offset and the type of each scalar in `ty`; none if it is too large.
pub(crate) fn scalars(ty: &Type, layout: DataLayout) -> Option<Vec<(u64, &Type)>> {
    let (mut scalars, mut stack, mut visited) = (Vec::new(), vec![(0, ty)], 0);
    while let Some((offset, ty)) = stack.pop() {
        if let Type::Array(_) | Type::Struct(_) = ty {
            let members = members(ty, layout)?;
            visited += members.len();
            stack.extend(members.into_iter().rev().map(|(at, ty)| (at.saturating_add(offset), ty)));
        } else {
            scalars.push((offset, ty));
        }
        if visited > MAX_SCALARS {
            return None;
        }
    }
    Some(scalars)
}

/// A member of a constant aggregate, which has type `ty`.
pub(crate) fn constant_member(aggregate: &Operand, at: usize, ty: &Type) -> Operand {
    let found = match aggregate {
        Operand::Undef(_) => Some(Operand::Undef(ty.clone())),
        Operand::Poison(_) => Some(Operand::Poison(ty.clone())),
        Operand::Const(constant) => match &**constant {
            Constant::Zero(_) => Some(Operand::zero(ty)),
            Constant::Bytes(bytes) => bytes.get(at).map(|&byte| Operand::int(8, byte.into())),
            Constant::Aggregate(_, members) => members.get(at).cloned(),
            Constant::Expr(..) | Constant::Opaque(..) => None,
        },
        _ => None,
    };
    found.unwrap_or_else(|| Constant::Opaque(ty.clone(), String::new()).into())
}
