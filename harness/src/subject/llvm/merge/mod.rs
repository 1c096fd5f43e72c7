//! Many programs as one module, and each program's view of the one object that comes of it.
//!
//! Every symbol of a program, even a declared one, gets a tag at the end of its name, so that programs
//! share only the runtime and no pass can learn of one from another. A program then runs from a copy
//! of the object in which its own tag is taken out again.

mod symbols;

use std::borrow::Cow;
use std::collections::BTreeMap;

use ehfuzz_emu::is_runtime_symbol;
use ehfuzz_ir::{Module, Personality, Symbol};

pub(super) use symbols::remove_tag;

const TAG_START: &str = ".ehfuzz";
const FUNCTION_END: &str = "\n}\n";
const SYMBOL_OPERAND: &str = "ptr @";
const MODULE_FLAGS: &str = "!llvm.module.flags";
/// The flags that come with debug information, which changes only the functions that have it.
const DEBUG_FLAGS: [&str; 2] = ["Debug Info Version", "CodeView"];
/// How many nodes of metadata each program may number.
const NODES: u32 = 1 << 20;

/// The end of the names of the program at `index`. It is longer than the eight bytes that a COFF
/// symbol has room for, so such a name is always in the string table.
pub(super) fn tag(index: usize) -> String {
    format!("{TAG_START}{index}_")
}

/// The first number of the metadata that only the program at `index` has.
pub(super) fn first_node(index: usize) -> u32 {
    (index as u32 + 1) * NODES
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
    /// The lines of the module's flags, once it has a program.
    flags: Option<Vec<&'a str>>,
}

impl<'a> Merged<'a> {
    /// Adds a tagged program, unless it has other module flags, or defines a type or declares a part
    /// of the runtime otherwise.
    pub(super) fn add(&mut self, text: &'a str) -> bool {
        let fits = |line: &str| {
            key(line).and_then(|key| self.shared.get(key)).is_none_or(|&known| known == line)
        };
        let flags: Vec<_> = text.lines().filter(|line| is_flag(line)).collect();
        if *self.flags.get_or_insert_with(|| flags.clone()) != flags || !text.lines().all(fits) {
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

fn is_flag(line: &str) -> bool {
    line.starts_with('!')
        && line.contains(" = !{i32 ")
        && !DEBUG_FLAGS.iter().any(|name| line.contains(name))
}

/// What a line outside functions defines or declares.
fn key(line: &str) -> Option<&str> {
    if line.starts_with("declare ") {
        line[line.find('@')?..].split('(').next()
    } else if line.starts_with(MODULE_FLAGS) {
        // LLVM joins the lists.
        Some(line)
    } else if line.starts_with(['%', '@', '!']) || line.starts_with("target ") {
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
            // Nodes of metadata refer to one another, so all stay. LLVM drops those that nothing uses.
            let is_shared = line.starts_with('!') && !line.contains(SYMBOL_OPERAND);
            pieces.push((owner(line).filter(|_| !is_shared), &text[..end]));
            text = &text[end..];
        }
        Pieces(pieces)
    }

    /// The module of only the programs at `places`.
    pub(super) fn select(&self, places: &[usize]) -> String {
        let kept = |&(owner, piece): &(Option<usize>, &'a str)| match owner {
            Some(owner) if !places.contains(&owner) => without_symbols(piece).map(Cow::Owned),
            _ => Some(Cow::Borrowed(piece)),
        };
        self.0.iter().filter_map(kept).collect()
    }

    /// The module of the program at `place`, without its tag.
    pub(super) fn extract(&self, place: usize) -> String {
        self.select(&[place]).replace(&tag(place), "")
    }

    /// The same without the nodes of debug information, which ehfuzz's parser would only skip.
    pub(super) fn extract_code(&self, place: usize) -> String {
        let is_debug = |piece: &str| piece.starts_with('!') && piece.contains(" !DI");
        Pieces(self.0.iter().copied().filter(|it| !is_debug(it.1)).collect()).extract(place)
    }
}

/// A node of metadata with `null` for each symbol, as LLVM leaves it when the symbol goes. The call
/// graph's profile is made of such nodes. None for any other piece.
fn without_symbols(piece: &str) -> Option<String> {
    let (name, operands) =
        piece.strip_prefix('!')?.trim_end().strip_suffix('}')?.split_once('{')?;
    let null = |operand: &'_ str| {
        if operand.starts_with(SYMBOL_OPERAND) { "null" } else { operand }.to_owned()
    };
    Some(format!("!{name}{{{}}}\n", operands.split(", ").map(null).collect::<Vec<_>>().join(", ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn programs_share_a_module_only_if_they_have_the_same_flags() {
        let mut merged = Merged::default();
        assert!(merged.add("@a = global i8 0"));
        assert!(
            merged.add("!llvm.module.flags = !{!4}\n!4 = !{i32 2, !\"Debug Info Version\", i32 3}")
        );
        assert!(!merged.add("!llvm.module.flags = !{!6}\n!6 = !{i32 2, !\"eh-asynch\", i32 1}"));
    }

    #[test]
    fn metadata_names_no_symbol_of_a_program_that_is_left_out() {
        let text = "declare void @f.ehfuzz0_()\ndeclare void @f.ehfuzz1_()\n!0 = !{!1, !2}\n\
                    !1 = !{ptr @f.ehfuzz0_, i64 1}\n!2 = !{ptr @f.ehfuzz1_, i64 2}\n";
        assert_eq!(
            Pieces::of(text).extract(1),
            "declare void @f()\n!0 = !{!1, !2}\n!1 = !{null, i64 1}\n!2 = !{ptr @f, i64 2}\n"
        );
    }

    #[test]
    fn the_runtime_is_declared_once_and_in_one_way() {
        let mut merged = Merged::default();
        assert!(merged.add("declare void @f(i32)\n@a = global i8 0"));
        assert!(merged.add("declare void @f(i32)\n@b = global i8 0"));
        assert!(!merged.add("@c = global i8 0\ndeclare void @f(i64)"));
        assert_eq!(merged.text(), "declare void @f(i32)\n@a = global i8 0\n@b = global i8 0\n");
    }
}
