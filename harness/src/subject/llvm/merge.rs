//! Many programs as one module, and each program's view of the one object that comes of it.
//!
//! Every symbol of a program, even a declared one, gets a tag at the end of its name, so that programs
//! share only the runtime and no pass can learn of one from another. A program then runs from a copy
//! of the object in which its own tag is taken out again.

use std::collections::BTreeMap;

use ehfuzz_emu::is_runtime_symbol;
use ehfuzz_ir::{Module, Personality, Symbol};
use object::LittleEndian as Le;
use object::pe::{IMAGE_SIZEOF_SYMBOL, ImageFileHeader};
use object::read::coff::{CoffHeader, ImageSymbol};

const TAG_START: &str = ".ehfuzz";
const FUNCTION_END: &str = "\n}\n";

/// The end of the names of the program at `index`. It is longer than the eight bytes that a COFF
/// symbol has room for, so such a name is always in the string table.
pub(super) fn tag(index: usize) -> String {
    format!("{TAG_START}{index}_")
}

/// Adds `tag` to every name that is not the runtime's.
pub(super) fn add_tag(module: &mut Module, tag: &str) {
    let rename = |symbol: &mut Symbol, defined: bool| {
        let name = &symbol.name;
        let is_runtime = name.starts_with("llvm.")
            || is_runtime_symbol(name)
            || Personality::from_name(name) != Personality::Unknown;
        if defined || !is_runtime {
            symbol.name += tag;
        }
        symbol.comdat.iter_mut().for_each(|comdat| *comdat += tag);
    };
    for global in module.globals.values_mut() {
        rename(&mut global.symbol, global.init.is_some());
    }
    for function in module.functions.values_mut().filter(|it| it.builtin.is_none()) {
        let defined = !function.is_declaration();
        rename(&mut function.symbol, defined);
    }
}

/// The text of several programs.
#[derive(Default)]
pub(super) struct Merged<'a> {
    lines: Vec<&'a str>,
    shared: BTreeMap<&'a str, &'a str>,
}

impl<'a> Merged<'a> {
    /// Adds a tagged program, unless it defines a type or declares a part of the runtime otherwise.
    pub(super) fn add(&mut self, text: &'a str) -> bool {
        let fits = |line: &str| {
            key(line).and_then(|key| self.shared.get(key)).is_none_or(|&known| known == line)
        };
        if !text.lines().all(fits) {
            return false;
        }
        for line in text.lines() {
            if key(line).is_none_or(|key| self.shared.insert(key, line).is_none()) {
                self.lines.push(line);
            }
        }
        true
    }

    pub(super) fn text(&self) -> String {
        self.lines.iter().flat_map(|&line| [line, "\n"]).collect()
    }
}

/// What a line outside functions defines or declares.
fn key(line: &str) -> Option<&str> {
    if line.starts_with("declare ") {
        line[line.find('@')?..].split('(').next()
    } else if line.starts_with(['%', '@']) || line.starts_with("target ") {
        Some(line.split_once(" = ")?.0)
    } else {
        None
    }
}

/// The functions and other lines of a merged module, each with the place of its program if it has one.
pub(super) struct Pieces<'a>(Vec<(Option<usize>, &'a str)>);

impl<'a> Pieces<'a> {
    pub(super) fn of(mut text: &'a str) -> Pieces<'a> {
        let owner = |line: &str| line.split_once(TAG_START)?.1.split_once('_')?.0.parse().ok();
        let mut pieces = Vec::new();
        while let Some(line) = text.split_inclusive('\n').next() {
            let end = match line.starts_with("define ") {
                true => text.find(FUNCTION_END).map_or(text.len(), |at| at + FUNCTION_END.len()),
                false => line.len(),
            };
            pieces.push((owner(line), &text[..end]));
            text = &text[end..];
        }
        Pieces(pieces)
    }

    /// The module of only the programs at `places`.
    pub(super) fn select(&self, places: &[usize]) -> String {
        let kept = self.0.iter().filter(|(owner, _)| owner.is_none_or(|it| places.contains(&it)));
        kept.map(|&(_, piece)| piece).collect()
    }

    /// The module of the program at `place`, without its tag.
    pub(super) fn extract(&self, place: usize) -> String {
        self.select(&[place]).replace(&tag(place), "")
    }
}

/// A copy of `object` in which no symbol has the tag of `place`; none if it is not plain COFF.
pub(super) fn remove_tag(object: &[u8], place: usize) -> Option<Vec<u8>> {
    /// A long name is a zero word and then its place in the string table, which starts with its size.
    const WORD: usize = size_of::<u32>();
    let tag = &tag(place);
    let header = ImageFileHeader::parse(object, &mut 0).ok()?;
    let table = header.symbols(object).ok()?;
    let symbols = header.pointer_to_symbol_table.get(Le) as usize;
    let strings = symbols + table.len() * IMAGE_SIZEOF_SYMBOL;
    let mut copy = object.to_vec();
    let put = |copy: &mut Vec<u8>, at: usize| {
        let end = u32::try_from(copy.len().checked_sub(strings)?).ok()?;
        copy.get_mut(at..at + WORD)?.copy_from_slice(&end.to_le_bytes());
        Some(())
    };
    for (index, symbol) in table.iter() {
        let name = str::from_utf8(symbol.name(table.strings()).ok()?).ok()?;
        if name.contains(tag) {
            put(&mut copy, symbols + index.0 * IMAGE_SIZEOF_SYMBOL + WORD)?;
            copy.extend(name.replace(tag, "").bytes().chain([0]));
        }
    }
    put(&mut copy, strings)?;
    Some(copy)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_runtime_is_declared_once_and_in_one_way() {
        let mut merged = Merged::default();
        assert!(merged.add("declare void @f(i32)\n@a = global i8 0"));
        assert!(merged.add("declare void @f(i32)\n@b = global i8 0"));
        assert!(!merged.add("@c = global i8 0\ndeclare void @f(i64)"));
        assert_eq!(merged.text(), "declare void @f(i32)\n@a = global i8 0\n@b = global i8 0\n");
    }
}
