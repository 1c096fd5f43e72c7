//! The `type_info` of the Itanium C++ ABI.

use ehfuzz_ir::{GlobalId, Module};

use super::{Catchable, RttiError, ThrownType, fields, global, number};

/// The bit of a base's flags for a virtual base, that for a public one, and where its offset starts.
const VIRTUAL_BASE: i64 = 1;
const PUBLIC_BASE: i64 = 2;
const BASE_OFFSET_SHIFT: u32 = 8;
/// More bases than this mean that the tables loop.
const MAX_BASES: usize = 256;

impl ThrownType {
    /// Reads a `type_info` with its public bases.
    pub(crate) fn gnu(module: &Module, info: GlobalId) -> Result<ThrownType, RttiError> {
        let mut catchable = vec![Catchable::plain(module, info, 0, 0)];
        if catchable[0].is_pointer {
            return Err(RttiError::Unsupported);
        }
        for next in 0..MAX_BASES {
            let Some(&Catchable { descriptor, offset, .. }) = catchable.get(next) else {
                return Ok(ThrownType { catchable, qualifiers: 0 });
            };
            for (base, at) in public_bases(module, descriptor)? {
                catchable.push(Catchable::plain(module, base, offset.wrapping_add(at), 0));
            }
        }
        Err(RttiError::Malformed)
    }
}

/// The direct public bases of a class, with their offsets. Its `type_info`'s vtable gives the layout.
fn public_bases(module: &Module, class: GlobalId) -> Result<Vec<(GlobalId, u64)>, RttiError> {
    let fields = fields(module, class);
    let vtable = fields.first().and_then(|vtable| global(vtable).ok());
    let is = |kind| vtable.is_some_and(|id| module.globals[id].symbol.name.contains(kind));
    match &fields[..] {
        [_, _, base] if is("__si_class_type_info") => Ok(vec![(global(base)?, 0)]),
        [_, _, _, _, bases @ ..] if is("__vmi_class_type_info") => {
            let mut public = Vec::new();
            for base in bases.chunks_exact(2) {
                let flags = number(&base[1])?;
                if flags & VIRTUAL_BASE != 0 {
                    return Err(RttiError::Unsupported);
                } else if flags & PUBLIC_BASE != 0 {
                    public.push((global(&base[0])?, (flags >> BASE_OFFSET_SHIFT) as u64));
                }
            }
            Ok(public)
        }
        _ => Ok(Vec::new()),
    }
}
