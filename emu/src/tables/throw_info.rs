//! `ThrowInfo`: what Microsoft's C++ runtime knows of a thrown type.

use smallvec::SmallVec;

use super::{BasePosition, FIELD_SIZE, ImageView, Result};

#[derive(Clone, Debug)]
pub(crate) struct ThrowInfo {
    /// The qualifiers of a thrown pointer's pointee.
    pub(crate) attributes: u32,
    pub(crate) destructor: Option<u64>,
    /// The type itself, then the types that it converts to.
    pub(crate) catchable: SmallVec<[CatchableType; 2]>,
}

/// One type as which an object can be caught.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct CatchableType {
    pub(crate) properties: u32,
    pub(crate) descriptor: Option<u64>,
    pub(crate) position: BasePosition,
    pub(crate) size: u32,
    pub(crate) copy_constructor: Option<u64>,
}

impl CatchableType {
    pub(crate) const SCALAR: u32 = 1;
    pub(crate) const ONLY_BY_REFERENCE: u32 = 2;
    pub(crate) const HAS_VIRTUAL_BASES: u32 = 4;

    fn read(view: ImageView<'_>, address: u64) -> Result<Self> {
        let mut record = view.record(address, 7)?;
        Ok(CatchableType {
            properties: record.unsigned(),
            descriptor: record.optional_address(),
            position: BasePosition::read(&mut record),
            size: record.unsigned(),
            copy_constructor: record.optional_address(),
        })
    }
}

impl ThrowInfo {
    pub(crate) fn read(view: ImageView<'_>, address: u64) -> Result<Self> {
        let mut record = view.record(address, 4)?;
        let (attributes, destructor) = (record.unsigned(), record.optional_address());
        let (_forward_compatibility, types) = (record.unsigned(), record.address());
        let count = view.record(types, 1)?.unsigned();
        let entries = view.array(types + FIELD_SIZE, count, 1)?.iter();
        let catchable = entries.map(|mut entry| CatchableType::read(view, entry.address()));
        Ok(ThrowInfo { attributes, destructor, catchable: catchable.collect::<Result<_>>()? })
    }
}

/// Two type descriptors are one type if they have one address, or one name that is not empty.
pub(crate) fn descriptors_match(view: ImageView<'_>, a: u64, b: u64) -> bool {
    let name = |descriptor: u64| view.text(descriptor + 2 * view.system.word());
    a == b || (!name(a).is_empty() && name(a) == name(b))
}
