//! The Itanium ABI's `std::type_info` objects, as the GNU runtime matches them.

use strum::IntoEnumIterator;

use super::{ImageView, Result};
use crate::{Image, System};

/// The classes of `type_info` objects, by the symbols of their virtual tables.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr, strum::EnumIter,
)]
pub(crate) enum TypeInfoClass {
    #[strum(serialize = "_ZTVN10__cxxabiv123__fundamental_type_infoE")]
    Fundamental,
    #[strum(serialize = "_ZTVN10__cxxabiv116__enum_type_infoE")]
    Enum,
    #[strum(serialize = "_ZTVN10__cxxabiv120__function_type_infoE")]
    Function,
    #[strum(serialize = "_ZTVN10__cxxabiv119__pointer_type_infoE")]
    Pointer,
    #[strum(serialize = "_ZTVN10__cxxabiv117__class_type_infoE")]
    Class,
    #[strum(serialize = "_ZTVN10__cxxabiv120__si_class_type_infoE")]
    SingleBase,
    #[strum(serialize = "_ZTVN10__cxxabiv121__vmi_class_type_infoE")]
    ManyBases,
}

impl TypeInfoClass {
    pub(crate) fn of_vtable(symbol: &str) -> Option<Self> {
        symbol.parse().ok()
    }

    pub(crate) fn vtable(self) -> &'static str {
        self.into()
    }

    /// How far into its virtual table an object points.
    pub(crate) fn address_point(system: System) -> u64 {
        2 * system.word()
    }
}

/// A direct base of a class.
#[derive(Clone, Copy)]
pub(crate) struct BaseClass {
    pub(crate) class: TypeInfo,
    /// Its offset in the object; for a virtual base, where the virtual table holds that offset.
    pub(crate) offset: i64,
    pub(crate) is_virtual: bool,
    pub(crate) is_public: bool,
}

/// The address of a `type_info`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TypeInfo(pub(crate) u64);

const BASE_VIRTUAL: u64 = 1;
const BASE_PUBLIC: u64 = 2;
const BASE_OFFSET_SHIFT: u32 = 8;

impl TypeInfo {
    fn field(self, view: ImageView<'_>, index: u64) -> Result<u64> {
        view.pointer(self.0.wrapping_add(index * view.system.word()))
    }

    /// The mangled name, or nothing.
    pub(crate) fn name(self, view: ImageView<'_>) -> &[u8] {
        view.text(self.field(view, 1).unwrap_or_default())
    }

    /// A name that starts with `*` belongs to a local type, which only its address identifies.
    pub(crate) fn same_type(self, other: TypeInfo, view: ImageView<'_>) -> bool {
        let name = self.name(view);
        self == other || (!matches!(name, [] | [b'*', ..]) && name == other.name(view))
    }

    fn class(self, image: &Image) -> Option<TypeInfoClass> {
        let pointer = self.field(image.view(), 0).ok()?;
        let vtable = pointer.wrapping_sub(TypeInfoClass::address_point(image.system));
        TypeInfoClass::iter().find(|class| image.address_of(class.vtable()) == Some(vtable))
    }

    /// For a pointer type: the qualifiers of its pointee, and the pointee.
    pub(crate) fn pointee(self, image: &Image) -> Result<Option<(u32, TypeInfo)>> {
        if self.class(image) != Some(TypeInfoClass::Pointer) {
            return Ok(None);
        }
        Ok(Some((self.field(image.view(), 2)? as u32, TypeInfo(self.field(image.view(), 3)?))))
    }

    pub(crate) fn bases(self, image: &Image) -> Result<Vec<BaseClass>> {
        let field = |index| self.field(image.view(), index);
        let base = |class, flags: u64| BaseClass {
            class: TypeInfo(class),
            offset: flags as i64 >> BASE_OFFSET_SHIFT,
            is_virtual: flags & BASE_VIRTUAL != 0,
            is_public: flags & BASE_PUBLIC != 0,
        };
        match self.class(image) {
            Some(TypeInfoClass::SingleBase) => Ok(vec![base(field(2)?, BASE_PUBLIC)]),
            Some(TypeInfoClass::ManyBases) => {
                let count = field(2)? >> u32::BITS;
                (0..count).map(|i| Ok(base(field(3 + 2 * i)?, field(4 + 2 * i)?))).collect()
            }
            _ => Ok(Vec::new()),
        }
    }
}
