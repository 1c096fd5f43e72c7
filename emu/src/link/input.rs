//! An object file of any format, as checked sections, symbols and relocations.

use ehfuzz_platform::ObjectFormat;

use super::ObjectProblem;
use super::coff::Coff;
use super::relocate::Relocation;
use crate::System;

impl System {
    pub(super) fn format(self) -> &'static dyn ObjectReader {
        match self.0.object_format {
            ObjectFormat::Coff => &Coff,
        }
    }

    /// The source-level name of a symbol.
    pub(super) fn undecorate(self, symbol: &str) -> &str {
        self.format().undecorate(self, symbol)
    }

    /// The source-level name of an IR global, where a leading `\01` marks a finished symbol.
    pub(super) fn plain_name(self, name: &str) -> &str {
        name.strip_prefix('\u{1}').map_or(name, |symbol| self.undecorate(symbol))
    }
}

/// One object format.
pub(super) trait ObjectReader {
    fn read<'a>(&self, bytes: &'a [u8]) -> Result<ObjectFile<'a>, ObjectProblem>;

    /// A symbol without what the format adds to a name in the source.
    fn undecorate<'a>(&self, system: System, symbol: &'a str) -> &'a str;

    /// If a symbol asks the linker for a pointer to another, that other.
    fn pointer_target<'a>(&self, symbol: &'a str) -> Option<&'a str>;
}

/// What the linker reads from a section once it is relocated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SectionRole {
    Plain,
    FunctionTable,
    /// Pointers to functions that run before `main`, first to last.
    Constructors,
    /// The same, last to first, and after the others.
    ReversedConstructors,
}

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
    pub(super) relocations: Vec<Relocation>,
    pub(super) role: SectionRole,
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
pub(super) enum Visibility {
    Section,
    Local,
    External,
}

#[derive(Clone, Copy)]
pub(super) struct Symbol<'a> {
    pub(super) name: &'a str,
    pub(super) definition: Definition,
    pub(super) visibility: Visibility,
    /// Whether another object may define it too.
    pub(super) may_repeat: bool,
    /// Whether reports may name an address by it.
    pub(super) names_address: bool,
}

pub(super) struct ObjectFile<'a> {
    pub(super) system: System,
    pub(super) sections: Vec<Section<'a>>,
    /// By the index in the file; auxiliary and debug records are `None`.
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
    (b"!<system>", "an archive", "extract its objects with `llvm-ar x`"),
    (b"MZ", "a linked executable", "pass the objects that it was linked from"),
];

impl<'a> ObjectFile<'a> {
    pub(super) fn parse(bytes: &'a [u8]) -> Result<Self, ObjectProblem> {
        if bytes.is_empty() {
            return Err(ObjectProblem::Empty);
        }
        if let Some(&(_, format, advice)) = OTHER_FORMATS.iter().find(|f| bytes.starts_with(f.0)) {
            return Err(ObjectProblem::OtherFormat { format, advice });
        }
        // COFF alone has no magic number.
        Coff.read(bytes)
    }
}

pub(super) fn damaged(how: &str) -> ObjectProblem {
    ObjectProblem::Damaged(how.to_owned())
}
