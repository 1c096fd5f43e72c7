//! Microsoft's `ThrowInfo` and `CatchableType`.

use ehfuzz_ir::abi::BY_REFERENCE;
use ehfuzz_ir::{FuncId, GlobalId, Module};

use super::{
    Catchable, RttiError, Rules, ThrownType, VirtualBase, fields, function, global, number,
};

/// The bits of a handler's flags and of `ThrowInfo`'s attributes for `const`, `volatile` and `__unaligned`.
pub(super) const QUALIFIERS: u64 = 0b111;
/// The bit of a `CatchableType`'s properties for one that only a reference can bind.
const REFERENCE_ONLY: i64 = 2;

impl ThrownType {
    /// Reads a `ThrowInfo`, which also names the object's destructor.
    pub(crate) fn microsoft(
        module: &Module,
        info: GlobalId,
    ) -> Result<(ThrownType, Option<FuncId>), RttiError> {
        let [attributes, destructor, _, array] = &fields(module, info)[..] else {
            return Err(RttiError::Malformed);
        };
        let (array, qualifiers) =
            (fields(module, global(array)?), number(attributes)? as u64 & QUALIFIERS);
        let (count, entries) = array.split_first().ok_or(RttiError::Malformed)?;
        let entries = entries.get(..number(count)? as usize).ok_or(RttiError::Malformed)?;
        let catchable = entries.iter().map(|entry| catchable(module, global(entry)?, qualifiers));
        let ty =
            ThrownType { catchable: catchable.collect::<Result<_, _>>()?, rules: Rules::Listed };
        Ok((ty, function(module, destructor)?))
    }
}

fn catchable(module: &Module, entry: GlobalId, qualifiers: u64) -> Result<Catchable, RttiError> {
    let [properties, descriptor, offset, table_at, slot, size, copy] = &fields(module, entry)[..]
    else {
        return Err(RttiError::Malformed);
    };
    let plain = Catchable::plain(module, global(descriptor)?, number(size)? as u64);
    let (table_at, slot) = (u64::try_from(number(table_at)?).ok(), number(slot)?);
    let virtual_base = table_at.map(|table_at| VirtualBase { table_at, slot, is_narrow: true });
    let copy_constructor = function(module, copy)?;
    // Such a pointer needs a step of its own, and such a constructor one more argument.
    if virtual_base.is_some() && (plain.is_pointer || copy_constructor.is_some()) {
        return Err(RttiError::Unsupported);
    }
    let by_reference =
        if number(properties)? & REFERENCE_ONLY != 0 { BY_REFERENCE as u64 } else { 0 };
    Ok(Catchable {
        virtual_bases: Vec::from_iter(virtual_base),
        offset: number(offset)? as u64,
        copy_constructor,
        needs: qualifiers | by_reference,
        ..plain
    })
}
