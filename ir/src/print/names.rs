//! The names of values and blocks in text.

use std::fmt::{self, Display, Write};

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::{BlockId, Function, Type, ValueId};

/// Whether `byte` may stand in a name without quotes.
pub(crate) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_')
}

fn is_number(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_digit())
}

/// A name as it follows its sigil, in quotes if it needs them.
pub(crate) struct Quoted<'a>(pub(crate) &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let starts_well = self.0.bytes().next().is_some_and(|first| !first.is_ascii_digit());
        if starts_well && self.0.bytes().all(is_name_byte) {
            out.write_str(self.0)
        } else {
            Escaped(self.0.as_bytes()).fmt(out)
        }
    }
}

/// Bytes as a string in quotes.
pub(crate) struct Escaped<'a>(pub(crate) &'a [u8]);

impl Display for Escaped<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_char('"')?;
        for &byte in self.0 {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => out.write_char(byte.into())?,
                _ => write!(out, "\\{byte:02X}")?,
            }
        }
        out.write_char('"')
    }
}

/// What a function's values and blocks are called. One without a name is called after its id.
#[derive(Clone, Debug, Default)]
pub struct Names {
    values: SecondaryMap<ValueId, Option<Box<str>>>,
    blocks: SecondaryMap<BlockId, Option<Box<str>>>,
}

impl Names {
    /// The names for messages: those of the source if it was parsed, else those that the printer gives.
    pub fn new(function: &Function) -> Names {
        Names::assign(function, true)
    }

    /// The names in printed text. LLVM wants numbers in sequence, so `%5` becomes `%v5`.
    pub(super) fn printed(function: &Function) -> Names {
        Names::assign(function, false)
    }

    fn assign(function: &Function, keep_numbers: bool) -> Names {
        let mut names = Names::default();
        if function.values.values().all(|inst| inst.name.is_none())
            && function.blocks.values().all(|block| block.name.is_none())
        {
            return names;
        }
        let blocks =
            || function.layout.iter().filter_map(|&id| Some((id, function.blocks.get(id)?)));
        let values = function.params.iter().chain(blocks().flat_map(|(_, block)| &block.insts));
        let mut taken = TakenNames { names: FxHashSet::default(), keep_numbers, suffix: 0 };
        // Given names go first, so that an invented one never displaces them.
        for given in [true, false] {
            for (id, block) in blocks().filter(|(_, block)| block.name.is_some() == given) {
                names.blocks[id] = Some(taken.claim(block.name.as_deref(), 'b', id.as_u32()));
            }
            for (id, inst) in values.clone().filter_map(|&id| Some((id, function.values.get(id)?)))
            {
                if inst.name.is_some() == given && inst.ty != Type::Void {
                    names.values[id] = Some(taken.claim(inst.name.as_deref(), 'v', id.as_u32()));
                }
            }
        }
        names
    }

    /// The name of `value`, with its `%`.
    pub fn value(&self, value: ValueId) -> String {
        let mut text = String::from("%");
        self.write_value(&mut text, value);
        text
    }

    /// The name of `block`, with its `%`.
    pub fn block(&self, block: BlockId) -> String {
        let mut text = String::from("%");
        self.write_block(&mut text, block);
        text
    }

    /// The blocks of a path, with arrows between them.
    pub fn path(&self, path: &[BlockId]) -> String {
        path.iter().map(|&block| self.block(block)).collect::<Vec<_>>().join(" -> ")
    }

    pub(super) fn write_value(&self, out: &mut String, value: ValueId) {
        write_name(out, self.values[value].as_deref(), value);
    }

    pub(super) fn write_block(&self, out: &mut String, block: BlockId) {
        write_name(out, self.blocks[block].as_deref(), block);
    }
}

fn write_name(out: &mut String, name: Option<&str>, id: impl Display) {
    match name {
        Some(name) => out.push_str(name),
        None => super::append(out, id),
    }
}

struct TakenNames {
    names: FxHashSet<Box<str>>,
    keep_numbers: bool,
    suffix: u32,
}

impl TakenNames {
    /// A name like `wanted` that nothing else has, quoted if it must be.
    fn claim(&mut self, wanted: Option<&str>, prefix: char, id: u32) -> Box<str> {
        let stem = match wanted.filter(|name| !name.is_empty()) {
            None => format!("{prefix}{id}"),
            Some(name) if is_number(name) && !self.keep_numbers => format!("{prefix}{name}"),
            Some(name) => name.to_owned(),
        };
        let mut name = stem.clone();
        while !self.names.insert(name.as_str().into()) {
            self.suffix += 1;
            name = format!("{stem}.{}", self.suffix);
        }
        if is_number(&name) { name.into() } else { Quoted(&name).to_string().into() }
    }
}
