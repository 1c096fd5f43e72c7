//! Microsoft's run-time type information: the class of a polymorphic object, and all its bases.

use super::{FIELD_SIZE, ImageView, Result};

/// What the word before a virtual table points to.
pub(crate) struct ObjectLocator {
    /// Where the table's pointer lies in the complete object.
    pub(crate) offset: u32,
    /// How far below that pointer a constructor has stored a further displacement, or 0.
    pub(crate) displacement_offset: u32,
    pub(crate) descriptor: u64,
    hierarchy: u64,
}

/// The class or one of its bases. A virtual base is listed once for each path to it.
pub(crate) struct BaseDescriptor {
    pub(crate) descriptor: u64,
    /// How many of the entries after it are its own bases.
    pub(crate) contained: usize,
    pub(crate) position: BasePosition,
    /// Whether the class that names it as a base does so in public.
    pub(crate) is_public: bool,
}

/// Where a base lies in an object.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct BasePosition {
    /// Its offset in the object, or in the virtual base that holds it.
    pub(crate) offset: i32,
    /// For a virtual base: the offset of the pointer to the base table, and of the entry in it.
    pub(crate) virtual_base: Option<(i32, i32)>,
}

impl BasePosition {
    pub(super) fn read(fields: &mut super::FieldReader<'_>) -> BasePosition {
        let offset = fields.signed();
        let virtual_base =
            Some((fields.signed(), fields.signed())).filter(|&(table, _)| table >= 0);
        BasePosition { offset, virtual_base }
    }
}

const NOT_PUBLIC: u32 = 4;

impl ObjectLocator {
    pub(crate) fn read(view: ImageView<'_>, address: u64) -> Result<Self> {
        let mut fields = view.record(address, 5)?;
        let _signature = fields.unsigned();
        Ok(ObjectLocator {
            offset: fields.unsigned(),
            displacement_offset: fields.unsigned(),
            descriptor: fields.address(),
            hierarchy: fields.address(),
        })
    }

    /// The class, and then its bases, each before its own.
    pub(crate) fn bases(&self, view: ImageView<'_>) -> Result<Vec<BaseDescriptor>> {
        let mut hierarchy = view.record(self.hierarchy + 2 * FIELD_SIZE, 2)?;
        let count = hierarchy.unsigned();
        let entries = view.array(hierarchy.address(), count, 1)?.iter();
        let bases = entries.map(|mut entry| {
            let mut fields = view.record(entry.address(), 6)?;
            Ok(BaseDescriptor {
                descriptor: fields.address(),
                contained: fields.unsigned() as usize,
                position: BasePosition::read(&mut fields),
                is_public: fields.unsigned() & NOT_PUBLIC == 0,
            })
        });
        bases.collect()
    }
}
