//! Microsoft's `ThrowInfo` and `CatchableType`.

use ehfuzz_ir::{FuncId, GlobalId, Module};

use super::{Catchable, RttiError, ThrownType, fields, function, global, number};

/// The bits of a handler's flags and of `ThrowInfo`'s attributes for `const` and `volatile`.
const QUALIFIERS: u64 = 0b11;

impl ThrownType {
    /// Reads a `ThrowInfo`, which also names the object's destructor.
    pub(crate) fn microsoft(
        module: &Module,
        info: GlobalId,
    ) -> Result<(ThrownType, Option<FuncId>), RttiError> {
        let [attributes, destructor, _, array] = &fields(module, info)[..] else {
            return Err(RttiError::Malformed);
        };
        let array = fields(module, global(array)?);
        let (count, entries) = array.split_first().ok_or(RttiError::Malformed)?;
        let entries = entries.get(..number(count)? as usize).ok_or(RttiError::Malformed)?;
        let catchable = entries.iter().map(|entry| catchable(module, global(entry)?));
        let ty = ThrownType {
            catchable: catchable.collect::<Result<_, _>>()?,
            qualifiers: number(attributes)? as u64 & QUALIFIERS,
        };
        Ok((ty, function(module, destructor)?))
    }
}

fn catchable(module: &Module, entry: GlobalId) -> Result<Catchable, RttiError> {
    let [_, descriptor, offset, base_table, _, size, copy] = &fields(module, entry)[..] else {
        return Err(RttiError::Malformed);
    };
    if number(base_table)? >= 0 {
        return Err(RttiError::Unsupported);
    }
    let (offset, size) = (number(offset)? as u64, number(size)? as u64);
    Ok(Catchable {
        copy_constructor: function(module, copy)?,
        ..Catchable::plain(module, global(descriptor)?, offset, size)
    })
}
