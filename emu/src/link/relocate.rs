//! Applies relocations. COFF keeps each addend in the field that is patched.

use object::LittleEndian as Le;
use object::pe::{self, ImageRelocation};

use super::input::{Definition, Scope, Section, Symbol, damaged};
use super::{LinkError, Linker, ObjectProblem, Unit};
use crate::Arch;

/// What a relocation stores.
#[derive(Clone, Copy)]
enum Field {
    Nothing,
    Address64,
    Address32,
    ImageRelative,
    /// The distance from the end of the instruction, which has this many bytes after the field.
    Relative {
        trailing: u16,
    },
}

impl Field {
    fn of(arch: Arch, kind: u16) -> Option<Field> {
        Some(match (arch, kind) {
            (Arch::X64, pe::IMAGE_REL_AMD64_ABSOLUTE)
            | (Arch::X86, pe::IMAGE_REL_I386_ABSOLUTE) => Field::Nothing,
            (Arch::X64, pe::IMAGE_REL_AMD64_ADDR64) => Field::Address64,
            (Arch::X64, pe::IMAGE_REL_AMD64_ADDR32) | (Arch::X86, pe::IMAGE_REL_I386_DIR32) => {
                Field::Address32
            }
            (Arch::X64, pe::IMAGE_REL_AMD64_ADDR32NB) | (Arch::X86, pe::IMAGE_REL_I386_DIR32NB) => {
                Field::ImageRelative
            }
            (Arch::X64, pe::IMAGE_REL_AMD64_REL32..=pe::IMAGE_REL_AMD64_REL32_5) => {
                Field::Relative { trailing: kind - pe::IMAGE_REL_AMD64_REL32 }
            }
            // Code uses these for thread-local variables, and the one thread's block is the image.
            (Arch::X64, pe::IMAGE_REL_AMD64_SECREL) | (Arch::X86, pe::IMAGE_REL_I386_SECREL) => {
                Field::ImageRelative
            }
            (Arch::X86, pe::IMAGE_REL_I386_REL32) => Field::Relative { trailing: 0 },
            _ => return None,
        })
    }

    fn size(self) -> u64 {
        match self {
            Field::Nothing => 0,
            Field::Address64 => 8,
            _ => 4,
        }
    }

    /// Adds `target` to the field at `site`, or says that the sum does not fit.
    fn patch(self, arch: Arch, bytes: &mut [u8], site: u64, target: u64) -> bool {
        let origin = match self {
            Field::Nothing => return true,
            Field::Address64 | Field::Address32 => 0,
            Field::ImageRelative => arch.image_base(),
            Field::Relative { trailing } => site + self.size() + u64::from(trailing),
        };
        let value = target.wrapping_sub(origin);
        let sum = crate::machine::little_endian(bytes).wrapping_add(value);
        bytes.copy_from_slice(&sum.to_le_bytes()[..bytes.len()]);
        match self {
            Field::Address64 => true,
            // A call to a weak function that is null: it is guarded, and never made.
            Field::Relative { .. } => target == 0 || i32::try_from(value as i64).is_ok(),
            _ => u32::try_from(value).is_ok(),
        }
    }
}

impl<'a> Linker<'a> {
    pub(super) fn relocate(&mut self, unit: &Unit<'a>) -> Result<(), LinkError> {
        for (section, start) in unit.input.sections.iter().zip(&unit.addresses) {
            let Some(start) = *start else { continue };
            for relocation in section.relocations {
                self.apply(unit, section, start, relocation)?;
            }
        }
        Ok(())
    }

    fn apply(
        &mut self,
        unit: &Unit<'a>,
        section: &Section<'a>,
        start: u64,
        relocation: &ImageRelocation,
    ) -> Result<(), LinkError> {
        let (arch, kind) = (self.image.arch, relocation.typ.get(Le));
        let section_name = || section.name.to_owned();
        let field = Field::of(arch, kind).ok_or_else(|| {
            unit.error(ObjectProblem::RelocationType { section: section_name(), kind })
        })?;
        let bad = |how| unit.error(damaged(&format!("a relocation of {} {how}", section.name)));
        let offset = u64::from(relocation.virtual_address.get(Le));
        if offset + field.size() > section.size {
            return Err(bad("lies outside it"));
        }
        let symbol = unit.input.symbols.get(relocation.symbol().0).copied().flatten();
        let symbol = symbol.ok_or_else(|| bad("names no symbol"))?;
        let target = self.resolve(unit, symbol)?.ok_or_else(|| {
            let symbol = symbol.name.to_owned();
            unit.error(ObjectProblem::Discarded { section: section_name(), symbol })
        })?;
        let site = start + offset;
        if field.patch(arch, self.image.bytes_mut(site, field.size()), site, target) {
            return Ok(());
        }
        let symbol = symbol.name.to_owned();
        Err(unit.error(ObjectProblem::RelocationRange { section: section_name(), symbol }))
    }

    fn resolve(&mut self, unit: &Unit<'a>, symbol: Symbol<'a>) -> Result<Option<u64>, LinkError> {
        if let Some(address) = unit.address_of(symbol.definition) {
            return Ok(Some(address));
        }
        match (symbol.scope, symbol.definition) {
            (Scope::Local | Scope::Section, Definition::InSection { .. }) => Ok(None),
            _ => self.global(symbol.name).map(Some),
        }
    }
}
