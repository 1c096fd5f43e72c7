//! What a function or a call promises as a whole.

use super::split;
use crate::{AttrFlags, Attrs, Function};

bitflags::bitflags! {
    /// What may be done to some memory.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Permission: u8 {
        /// It may be read.
        const READ = 1;
        /// It may be written.
        const WRITE = 2;
    }
}

/// The `memory` attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryEffects {
    /// Through pointers that are based on an argument.
    pub arguments: Permission,
    /// What the module cannot reach: the state of the world, and of the target.
    pub inaccessible: Permission,
    /// `errno`, which a pointer may reach too.
    pub errno: Permission,
    /// All the rest.
    pub other: Permission,
}

impl MemoryEffects {
    /// No promise.
    pub const ANY: MemoryEffects = MemoryEffects::everywhere(Permission::all());
    /// `memory(none)`.
    pub const NONE: MemoryEffects = MemoryEffects::everywhere(Permission::empty());

    const fn everywhere(all: Permission) -> MemoryEffects {
        MemoryEffects { arguments: all, inaccessible: all, errno: all, other: all }
    }

    /// What is allowed in at least one place.
    pub fn anywhere(self) -> Permission {
        self.arguments | self.inaccessible | self.errno | self.other
    }

    /// What both allow.
    pub fn intersection(self, with: MemoryEffects) -> MemoryEffects {
        MemoryEffects {
            arguments: self.arguments & with.arguments,
            inaccessible: self.inaccessible & with.inaccessible,
            errno: self.errno & with.errno,
            other: self.other & with.other,
        }
    }

    fn parse(text: &str) -> Option<MemoryEffects> {
        let mut effects = MemoryEffects::NONE;
        for part in text.split(',') {
            let (location, access) = part.split_once(':').unwrap_or(("", part));
            let permission = match access.trim() {
                "none" => Permission::empty(),
                "read" => Permission::READ,
                "write" => Permission::WRITE,
                "readwrite" => Permission::all(),
                _ => return None,
            };
            match location.trim() {
                "" => effects = MemoryEffects::everywhere(permission),
                "argmem" => effects.arguments = permission,
                "inaccessiblemem" => effects.inaccessible = permission,
                "errnomem" => effects.errno = permission,
                // Only a target's own intrinsics touch it, and none of them is modelled.
                location if location.starts_with("target_mem") => {}
                _ => return None,
            }
        }
        Some(effects)
    }
}

/// The modelled attributes of a function, or of a call together with its callee.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallPromises {
    /// No C++ exception leaves it.
    pub nounwind: bool,
    /// It does not return.
    pub noreturn: bool,
    /// It returns or throws.
    pub willreturn: bool,
    /// It is never on the stack twice.
    pub norecurse: bool,
    /// What it may read and write.
    pub memory: MemoryEffects,
}

impl Default for CallPromises {
    fn default() -> CallPromises {
        CallPromises {
            nounwind: false,
            noreturn: false,
            willreturn: false,
            norecurse: false,
            memory: MemoryEffects::ANY,
        }
    }
}

impl CallPromises {
    /// Those of `function`.
    pub fn of_function(function: &Function) -> CallPromises {
        CallPromises::default().with(&function.attrs)
    }

    /// These and those of `attrs`.
    pub fn with(mut self, attrs: &Attrs) -> CallPromises {
        self.nounwind |= attrs.has(AttrFlags::NOUNWIND);
        self.noreturn |= attrs.has(AttrFlags::NORETURN);
        attrs.other.iter().for_each(|text| _ = self.add(text));
        self
    }

    /// None if the attribute's arguments cannot be read.
    pub(super) fn add(&mut self, attribute: &str) -> Option<()> {
        let effects = match split(attribute) {
            ("memory", effects) => effects,
            ("readnone", _) => "none",
            ("readonly", _) => "read",
            ("writeonly", _) => "write",
            ("argmemonly", _) => "argmem: readwrite",
            ("inaccessiblememonly", _) => "inaccessiblemem: readwrite",
            ("inaccessiblemem_or_argmemonly", _) => "argmem: readwrite, inaccessiblemem: readwrite",
            (name, _) => {
                self.willreturn |= name == "willreturn";
                self.norecurse |= name == "norecurse";
                return Some(());
            }
        };
        self.memory = self.memory.intersection(MemoryEffects::parse(effects)?);
        Some(())
    }
}
