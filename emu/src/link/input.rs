//! Reads one COFF object into checked sections and symbols.

use object::LittleEndian as Le;
use object::pe::{self, ImageRelocation};
use object::read::coff::{CoffHeader, ImageSymbol, SymbolTable};
use object::read::{StringTable, SymbolIndex};

use super::ObjectProblem;
use crate::Arch;

/// The part of the image that a section joins; the parts are laid out in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Segment {
    Code,
    Constants,
    Data,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Comdat {
    No,
    /// A second definition is an error, as for a plain section.
    Unique,
    /// The first definition is kept.
    Any,
    /// Kept only with the section of this index.
    With(usize),
}

pub(super) struct Section<'a> {
    pub(super) name: &'a str,
    /// `None` for debug data and linker directives.
    pub(super) segment: Option<Segment>,
    /// Empty for uninitialised data.
    pub(super) data: &'a [u8],
    pub(super) size: u64,
    pub(super) align: u64,
    pub(super) relocations: &'a [ImageRelocation],
    pub(super) comdat: Comdat,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Definition {
    InSection {
        section: usize,
        offset: u64,
    },
    Absolute(u64),
    Common {
        size: u64,
    },
    /// Undefined, with the index of the symbol to fall back on.
    Weak {
        default: usize,
    },
    Undefined,
}

/// Of several symbols at one address, the last in this order names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scope {
    Section,
    Local,
    External,
}

#[derive(Clone, Copy)]
pub(super) struct Symbol<'a> {
    pub(super) name: &'a str,
    pub(super) definition: Definition,
    pub(super) scope: Scope,
}

pub(super) struct Input<'a> {
    pub(super) arch: Arch,
    pub(super) sections: Vec<Section<'a>>,
    /// By COFF index; auxiliary and debug records are `None`.
    pub(super) symbols: Vec<Option<Symbol<'a>>>,
}

const COMPILE: &str = "compile it for a Windows target first, for example with `llc -filetype=obj`";
const RETARGET: &str = "compile for a Windows target such as x86_64-pc-windows-msvc";

/// Files that get mistaken for objects: their first bytes, what they are, and the way out.
const OTHER_FORMATS: [(&[u8], &str, &str); 9] = [
    (b"\x7fELF", "an ELF file", RETARGET),
    (b"\xcf\xfa\xed\xfe", "a Mach-O file", RETARGET),
    (b"BC\xc0\xde", "LLVM bitcode", COMPILE),
    (b"\xde\xc0\x17\x0b", "LLVM bitcode", COMPILE),
    (b"; ", "LLVM IR text", COMPILE),
    (b"target ", "LLVM IR text", COMPILE),
    (b"define ", "LLVM IR text", COMPILE),
    (b"!<arch>", "an archive", "extract its objects with `llvm-ar x`"),
    (b"MZ", "a linked executable", "pass the objects that it was linked from"),
];

const BIG_OBJECT_MAGIC: &[u8] = b"\0\0\xff\xff";

impl<'a> Input<'a> {
    pub(super) fn parse(bytes: &'a [u8]) -> Result<Self, ObjectProblem> {
        if bytes.is_empty() {
            return Err(ObjectProblem::Empty);
        }
        if let Some(&(_, format, advice)) = OTHER_FORMATS.iter().find(|f| bytes.starts_with(f.0)) {
            return Err(ObjectProblem::OtherFormat { format, advice });
        }
        if bytes.starts_with(BIG_OBJECT_MAGIC) {
            Self::parse_with::<pe::AnonObjectHeaderBigobj>(bytes)
        } else {
            Self::parse_with::<pe::ImageFileHeader>(bytes)
        }
    }

    fn parse_with<H: CoffHeader>(bytes: &'a [u8]) -> Result<Self, ObjectProblem> {
        let mut offset = 0;
        let header = H::parse(bytes, &mut offset)?;
        let arch = match header.machine() {
            pe::IMAGE_FILE_MACHINE_AMD64 => Arch::X64,
            pe::IMAGE_FILE_MACHINE_I386 => Arch::X86,
            other => return Err(ObjectProblem::Machine(other)),
        };
        let table = header.symbols(bytes)?;
        let sections = header.sections(bytes, offset)?;
        let sections = sections.iter().map(|section| read_section(section, table.strings(), bytes));
        let mut input = Input {
            arch,
            sections: sections.collect::<Result<_, _>>()?,
            symbols: vec![None; table.len()],
        };
        // Sections may share a range of the file, which would make a small file a long job.
        let relocations: usize = input.sections.iter().map(|s| size_of_val(s.relocations)).sum();
        if relocations > bytes.len() {
            return Err(damaged("its relocation tables overlap"));
        }
        for (index, symbol) in table.iter() {
            input.symbols[index.0] = input.read_symbol(&table, index, symbol)?;
        }
        input.associate_by_name();
        Ok(input)
    }

    fn read_symbol<H: CoffHeader>(
        &mut self,
        table: &SymbolTable<'a, &'a [u8], H>,
        index: SymbolIndex,
        symbol: &'a H::ImageSymbol,
    ) -> Result<Option<Symbol<'a>>, ObjectProblem> {
        let value = u64::from(symbol.value());
        let mut scope = match symbol.storage_class() {
            pe::IMAGE_SYM_CLASS_EXTERNAL | pe::IMAGE_SYM_CLASS_WEAK_EXTERNAL => Scope::External,
            _ => Scope::Local,
        };
        let definition = match symbol.section_number() {
            pe::IMAGE_SYM_ABSOLUTE => Definition::Absolute(value),
            pe::IMAGE_SYM_UNDEFINED if symbol.has_aux_weak_external() => {
                Definition::Weak { default: table.aux_weak_external(index)?.default_symbol().0 }
            }
            pe::IMAGE_SYM_UNDEFINED if value > 0 => Definition::Common { size: value },
            pe::IMAGE_SYM_UNDEFINED => Definition::Undefined,
            ..0 => return Ok(None),
            number => {
                let section = self.section_index(number as usize)?;
                if symbol.has_aux_section() && value == 0 {
                    scope = Scope::Section;
                    self.read_comdat(section, table.aux_section(index)?, H::is_type_bigobj())?;
                }
                Definition::InSection { section, offset: value }
            }
        };
        Ok(Some(Symbol { name: text(symbol.name(table.strings())?)?, definition, scope }))
    }

    fn section_index(&self, number: usize) -> Result<usize, ObjectProblem> {
        let index = number.checked_sub(1).filter(|&index| index < self.sections.len());
        index.ok_or_else(|| damaged(&format!("it refers to section {number}, which it lacks")))
    }

    fn read_comdat(
        &mut self,
        section: usize,
        aux: &pe::ImageAuxSymbolSection,
        big: bool,
    ) -> Result<(), ObjectProblem> {
        if self.sections[section].comdat == Comdat::No {
            return Ok(());
        }
        self.sections[section].comdat = match aux.selection {
            pe::IMAGE_COMDAT_SELECT_NODUPLICATES => Comdat::Unique,
            pe::IMAGE_COMDAT_SELECT_ASSOCIATIVE => {
                let high = if big { usize::from(aux.high_number.get(Le)) } else { 0 };
                let number = high << u16::BITS | usize::from(aux.number.get(Le));
                Comdat::With(self.section_index(number)?)
            }
            _ => Comdat::Any,
        };
        Ok(())
    }

    /// MinGW ties `.pdata$f` and `.xdata$f` to `.text$f` by their names alone.
    fn associate_by_name(&mut self) {
        let sections = self.sections.iter().enumerate();
        let code: rustc_hash::FxHashMap<&str, usize> =
            sections.filter_map(|(i, s)| Some((s.name.strip_prefix(".text$")?, i))).collect();
        for section in self.sections.iter_mut().filter(|s| s.comdat == Comdat::Any) {
            let owner = [".pdata$", ".xdata$"].iter().find_map(|p| section.name.strip_prefix(p));
            if let Some(&index) = owner.and_then(|owner| code.get(owner)) {
                section.comdat = Comdat::With(index);
            }
        }
    }
}

fn read_section<'a>(
    header: &'a pe::ImageSectionHeader,
    strings: StringTable<'a>,
    bytes: &'a [u8],
) -> Result<Section<'a>, ObjectProblem> {
    let name = text(header.name(strings)?)?;
    let has = |flags: u32| header.characteristics.get(Le) & flags != 0;
    let dropped = pe::IMAGE_SCN_LNK_REMOVE | pe::IMAGE_SCN_LNK_INFO | pe::IMAGE_SCN_MEM_DISCARDABLE;
    let segment = if has(dropped) || name.starts_with(".debug") {
        None
    } else if has(pe::IMAGE_SCN_MEM_EXECUTE | pe::IMAGE_SCN_CNT_CODE) {
        Some(Segment::Code)
    } else if has(pe::IMAGE_SCN_MEM_WRITE) {
        Some(Segment::Data)
    } else {
        Some(Segment::Constants)
    };
    let outside = |()| damaged(&format!("section {name} lies outside the file"));
    let data = header.coff_data(bytes).map_err(outside)?;
    let size = header.size_of_raw_data.get(Le).into();
    // A few bytes of header could otherwise ask for millions of instructions to be decoded.
    if segment == Some(Segment::Code) && data.len() as u64 != size {
        return Err(damaged(&format!("the code section {name} has a size but no contents")));
    }
    Ok(Section {
        name,
        segment,
        data,
        size,
        align: header.coff_alignment(),
        relocations: header.coff_relocations(bytes)?,
        comdat: if has(pe::IMAGE_SCN_LNK_COMDAT) { Comdat::Any } else { Comdat::No },
    })
}

fn text(name: &[u8]) -> Result<&str, ObjectProblem> {
    str::from_utf8(name).map_err(|_| damaged("a name is not UTF-8"))
}

pub(super) fn damaged(how: &str) -> ObjectProblem {
    ObjectProblem::Damaged(how.to_owned())
}
