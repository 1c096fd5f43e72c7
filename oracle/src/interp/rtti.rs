//! The type of a thrown object, read from the program's own tables.

use ehfuzz_ir::GlobalId;

use super::data::Data;
use super::memory::{Identity, Memory};
use super::value::Val;
use super::{Cause, Undefined, Unsupported};

/// Each field of Microsoft's tables has this size, on both architectures.
const FIELD: u64 = 4;
/// The bits of a handler's flags and of `ThrowInfo`'s attributes for `const` and `volatile`.
const QUALIFIERS: u64 = 0b11;
/// The bit of a GNU base's flags for a virtual base, that for a public one, and where its offset starts.
const VIRTUAL_BASE: u64 = 1;
const PUBLIC_BASE: u64 = 2;
const BASE_OFFSET_SHIFT: u32 = 8;
/// More bases than this mean that the tables loop.
const MAX_BASES: usize = 256;

/// One type that an object can be caught as.
#[derive(Clone, Copy, Debug)]
pub(super) struct Catchable {
    pub descriptor: GlobalId,
    /// Where that base lies in the object.
    pub offset: u64,
    pub size: u64,
    /// Null if the bytes are copied.
    pub copy_constructor: Val,
}

#[derive(Clone, Debug, Default)]
pub(super) struct ThrownType {
    /// The symbol of the type itself.
    pub symbol: Option<String>,
    /// The type, then its bases.
    pub catchable: Vec<Catchable>,
    /// Null if it has none.
    pub destructor: Val,
    /// Whether the runtime owns the object's memory.
    pub on_heap: bool,
    qualifiers: u64,
}

impl ThrownType {
    /// The type of an object that a schedule throws. A `type_info` names its own bases, which the GNU
    /// runtime follows; Microsoft's descriptors name none.
    pub(super) fn scheduled(data: &Data<'_>, symbol: Option<String>, size: u64) -> ThrownType {
        let descriptor = symbol.as_deref().and_then(|name| data.module.global_named(name));
        if let Some(id) = descriptor
            && data.module.globals[id].symbol.name.starts_with("_ZTI")
            && let Ok(with_bases) = ThrownType::gnu(data, Data::global(id), Val::default())
        {
            return with_bases;
        }
        let catchable = descriptor.map(|descriptor| plain(descriptor, 0, size));
        ThrownType {
            symbol,
            catchable: catchable.into_iter().collect(),
            on_heap: true,
            ..ThrownType::default()
        }
    }

    /// Reads a `ThrowInfo`.
    pub(super) fn microsoft(data: &Data<'_>, info: Val) -> Result<ThrownType, Cause> {
        let field = |of: Val, index: u64| data.memory.read(of.offset(index * FIELD), FIELD, 1);
        let pointer = |of: Val, index: u64| field(of, index).map(Memory::to_pointer);
        let array = pointer(info, 3)?;
        let catchable = (0..field(array, 0)?.observe()?).map(|index| {
            let entry = pointer(array, 1 + index)?;
            let has_virtual_base = (field(entry, 3)?.observe()? as i32) >= 0;
            if has_virtual_base {
                return Err(Unsupported::Type.into());
            }
            Ok(Catchable {
                descriptor: descriptor(data, pointer(entry, 1)?)?,
                offset: field(entry, 2)?.observe()?,
                size: field(entry, 5)?.observe()?,
                copy_constructor: pointer(entry, 6)?,
            })
        });
        let catchable = catchable.collect::<Result<Vec<_>, Cause>>()?;
        Ok(ThrownType {
            symbol: catchable
                .first()
                .map(|own| data.module.globals[own.descriptor].symbol.name.clone()),
            catchable,
            destructor: pointer(info, 1)?,
            on_heap: false,
            qualifiers: field(info, 0)?.observe()? & QUALIFIERS,
        })
    }

    /// Reads a `type_info` with its public bases.
    pub(super) fn gnu(data: &Data<'_>, info: Val, destructor: Val) -> Result<ThrownType, Cause> {
        let own = descriptor(data, info)?;
        let symbol = data.module.globals[own].symbol.name.clone();
        if symbol.starts_with("_ZTIP") {
            return Err(Unsupported::Type.into());
        }
        let mut catchable = vec![plain(own, 0, 0)];
        for next in 0..MAX_BASES {
            let Some(&Catchable { descriptor, offset, .. }) = catchable.get(next) else {
                let symbol = Some(symbol);
                return Ok(ThrownType {
                    symbol,
                    catchable,
                    destructor,
                    on_heap: true,
                    qualifiers: 0,
                });
            };
            let bases = gnu_bases(data, descriptor)?;
            catchable.extend(bases.into_iter().map(|(base, at)| plain(base, offset + at, 0)));
        }
        Err(Undefined::BadException.into())
    }

    /// How a handler for `descriptor` with these flags takes the object, if it does.
    pub(super) fn caught_as(&self, descriptor: GlobalId, flags: u64) -> Option<Catchable> {
        let found = self.catchable.iter().find(|it| it.descriptor == descriptor);
        found.copied().filter(|_| self.qualifiers & !flags == 0)
    }
}

fn plain(descriptor: GlobalId, offset: u64, size: u64) -> Catchable {
    Catchable { descriptor, offset, size, copy_constructor: Val::default() }
}

pub(super) fn descriptor(data: &Data<'_>, pointer: Val) -> Result<GlobalId, Cause> {
    match data.memory.identity(pointer) {
        Some(Identity::Global(id)) => Ok(id),
        _ => Err(Undefined::BadException.into()),
    }
}

/// The direct public bases of a class, with their offsets. Its `type_info`'s vtable gives the layout.
fn gnu_bases(data: &Data<'_>, class: GlobalId) -> Result<Vec<(GlobalId, u64)>, Cause> {
    let word = u64::from(data.layout.pointer_bytes);
    let read = |index: u64| data.memory.read(Data::global(class).offset(index * word), word, 1);
    let vtable = descriptor(data, read(0)?).map(|it| data.module.globals[it].symbol.name.as_str());
    match vtable {
        Ok(name) if name.contains("__si_class_type_info") => {
            Ok(vec![(descriptor(data, read(2)?)?, 0)])
        }
        Ok(name) if name.contains("__vmi_class_type_info") => {
            let mut bases = Vec::new();
            for index in 0..read(2)?.observe()? >> 32 {
                let flags = read(4 + 2 * index)?.observe()?;
                if flags & VIRTUAL_BASE != 0 {
                    return Err(Unsupported::Type.into());
                } else if flags & PUBLIC_BASE != 0 {
                    bases.push((
                        descriptor(data, read(3 + 2 * index)?)?,
                        flags >> BASE_OFFSET_SHIFT,
                    ));
                }
            }
            Ok(bases)
        }
        _ => Ok(Vec::new()),
    }
}
