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
    #[strum(serialize = "_ZTVN10__cxxabiv129__pointer_to_member_type_infoE")]
    MemberPointer,
    #[strum(serialize = "_ZTVN10__cxxabiv117__array_type_infoE")]
    Array,
    #[strum(serialize = "_ZTVN10__cxxabiv117__class_type_infoE")]
    Class,
    #[strum(serialize = "_ZTVN10__cxxabiv120__si_class_type_infoE")]
    SingleBase,
    #[strum(serialize = "_ZTVN10__cxxabiv121__vmi_class_type_infoE")]
    ManyBases,
    /// libstdc++'s own class for what its streams throw. It has the layout of `SingleBase`.
    #[strum(serialize = "_ZTVSt19__iosfail_type_info")]
    StreamFailure,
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

/// A pointer, or a pointer to a member.
#[derive(Clone, Copy)]
pub(crate) struct PointerType {
    flags: u32,
    pub(crate) pointee: TypeInfo,
    /// The class whose member it points to.
    pub(crate) class: Option<TypeInfo>,
}

impl PointerType {
    const CONST: u32 = 1;
    /// `const`, `volatile` and `restrict`.
    const QUALIFIERS: u32 = 7;
    const NOEXCEPT: u32 = 0x40;

    /// Those of the pointee.
    pub(crate) fn qualifiers(self) -> u32 {
        self.flags & Self::QUALIFIERS
    }

    pub(crate) fn points_to_const(self) -> bool {
        self.flags & Self::CONST != 0
    }

    pub(crate) fn points_to_noexcept(self) -> bool {
        self.flags & Self::NOEXCEPT != 0
    }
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

    pub(crate) fn is_function(self, image: &Image) -> bool {
        self.class(image) == Some(TypeInfoClass::Function)
    }

    pub(crate) fn as_pointer(self, image: &Image) -> Result<Option<PointerType>> {
        let field = |index| self.field(image.view(), index);
        let class = match self.class(image) {
            Some(TypeInfoClass::Pointer) => None,
            Some(TypeInfoClass::MemberPointer) => Some(TypeInfo(field(4)?)),
            _ => return Ok(None),
        };
        Ok(Some(PointerType { flags: field(2)? as u32, pointee: TypeInfo(field(3)?), class }))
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
            Some(TypeInfoClass::SingleBase | TypeInfoClass::StreamFailure) => {
                Ok(vec![base(field(2)?, BASE_PUBLIC)])
            }
            Some(TypeInfoClass::ManyBases) => {
                let count = field(2)? >> u32::BITS;
                (0..count).map(|i| Ok(base(field(3 + 2 * i)?, field(4 + 2 * i)?))).collect()
            }
            _ => Ok(Vec::new()),
        }
    }
}
