//! Values of any sized type, as words. One that is wider than a word is an aggregate of them.

use ehfuzz_ir::Type;

use super::{Program, Scalar, Value};
use crate::smt::equiv::Unmodelled;
use crate::types::{MAX_SCALARS, members, scalars};

/// Whether each operation on this type is modelled exactly.
pub(super) fn is_exact(ty: &Type) -> bool {
    !matches!(ty, Type::Int(65..) | Type::Opaque(_))
}

impl Program<'_> {
    /// The width of a type that fits a word.
    pub(in crate::smt::equiv) fn width(&self, ty: &Type) -> Result<u32, Unmodelled> {
        let bits = self.layout.bits_of(ty).filter(|bits| (1..=64).contains(bits));
        bits.map(|bits| bits as u32).ok_or(Unmodelled::Type)
    }

    /// The offset and the type of each word of a type that is wider than one.
    fn words(&self, ty: &Type) -> Option<Vec<(u64, Type)>> {
        let bits =
            self.layout.bits_of(ty).filter(|bits| (65..=MAX_SCALARS as u64).contains(bits))?;
        Some(
            (0..bits)
                .step_by(64)
                .map(|at| (at / 8, Type::Int((bits - at).min(64) as u32)))
                .collect(),
        )
    }

    /// The offset and the type of each scalar that a value of type `ty` has.
    pub(in crate::smt::equiv) fn scalars(&self, ty: &Type) -> Result<Vec<(u64, Type)>, Unmodelled> {
        let mut found = Vec::new();
        for (start, ty) in scalars(ty, self.layout).ok_or(Unmodelled::Range)? {
            match self.words(ty) {
                Some(words) => found.extend(words.into_iter().map(|(at, ty)| (start + at, ty))),
                None if *ty == Type::Void => {}
                None => found.push(self.width(ty).map(|_| (start, ty.clone()))?),
            }
        }
        Ok(found)
    }

    /// The value of type `ty` that has the next of `scalars`, which [`Self::scalars`] has counted.
    pub(in crate::smt::equiv) fn assemble(
        &self,
        ty: &Type,
        scalars: &mut dyn Iterator<Item = Scalar>,
    ) -> Value {
        match (members(ty, self.layout), self.words(ty)) {
            (Some(members), _) => {
                Value::Aggregate(members.iter().map(|(_, ty)| self.assemble(ty, scalars)).collect())
            }
            (_, Some(words)) => {
                Value::Aggregate(scalars.take(words.len()).map(Value::Scalar).collect())
            }
            _ => scalars.next().map_or(Value::Aggregate([].into()), Value::Scalar),
        }
    }
}
