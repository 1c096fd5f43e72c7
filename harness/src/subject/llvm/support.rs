//! Which passes and flags a build has. Its tools are asked by trying them on an empty module, which
//! also settles what no list of names would: parameters, levels, and flags that go together.

use std::cell::OnceCell;
use std::path::Path;

use ehfuzz_ir::{Module, Target};

use super::{Llvm, driver, flags, pipelines};
use crate::Pipeline;
use crate::tools::Exit;

/// The levels that LLVM 23 has lost, each with the attribute that now asks `default<O2>` for it.
const SIZE_LEVELS: [(&str, &str); 2] = [("default<Os>", "optsize"), ("default<Oz>", "minsize")];

/// What a build lacks, of all that a random pipeline may have. Each tool is asked when first needed.
#[derive(Default)]
pub(super) struct Missing {
    passes: OnceCell<Vec<String>>,
    flags: [OnceCell<Vec<String>>; Target::ALL.len()],
}

impl Llvm {
    /// Takes out of `pipeline` what the build lacks and the user has not pinned, and gives that.
    pub(super) fn leave_out_missing(&self, pipeline: &mut Pipeline, target: Target) -> Vec<String> {
        let mut left_out = Vec::new();
        if self.options.passes.is_none() {
            let is_missing = |it: &mut String| self.lacks_pass(it) && size_attribute(it).is_none();
            left_out.extend(pipeline.passes.extract_if(.., is_missing));
        }
        if self.options.llc_flags.is_none() {
            left_out.extend(pipeline.flags.extract_if(.., |it| self.lacks_flag(it, target)));
        }
        left_out
    }

    /// The arguments of `opt` for `passes`, with a level that the build lacks in its newer form.
    pub(super) fn opt_args(&self, passes: &[String]) -> Vec<String> {
        let mut forced = Vec::new();
        let spell = |pass: &String| match size_attribute(pass).filter(|_| self.lacks_pass(pass)) {
            Some(attribute) => {
                forced.push(format!("-force-attribute={attribute}"));
                "forceattrs,default<O2>".to_owned()
            }
            None => pass.clone(),
        };
        let mut passes: Vec<_> = passes.iter().map(spell).collect();
        for part in passes.iter_mut().rev().skip(1).filter(|it| pipelines::often_breaks_ir(it)) {
            *part += ",verify";
        }
        [driver::opt_args(&passes), forced].concat()
    }

    pub(super) fn lacks_pass(&self, pass: &str) -> bool {
        let takes = |passes: &[String]| {
            let args = driver::opt_args(&[passes, &["verify".into()]].concat());
            self.takes(&self.tools.opt, &args, Target::DEFAULT)
        };
        is_missing(&self.missing.passes, pass, pipelines::all_passes(self.tools.major), &takes)
    }

    fn lacks_flag(&self, flag: &str, target: Target) -> bool {
        let takes =
            |flags: &[String]| self.takes(&self.tools.llc, &self.llc_args(flags, target), target);
        let all = flags::all(target).map(String::from).collect();
        is_missing(&self.missing.flags[target as usize], flag, all, &takes)
    }

    /// None if the tool could not answer.
    fn takes(&self, program: &Path, args: &[String], target: Target) -> Option<bool> {
        let done = self.start(program, args, &Module::new(target).to_string()).ok()?;
        match done.exit {
            Exit::Killed(_) => None,
            // A hang is for a program to report.
            exit => Some(done.succeeded() || exit == Exit::TimedOut),
        }
    }
}

fn size_attribute(pass: &str) -> Option<&'static str> {
    SIZE_LEVELS.into_iter().find(|(level, _)| *level == pass).map(|(_, attribute)| attribute)
}

type Takes<'a> = &'a dyn Fn(&[String]) -> Option<bool>;

/// Whether `item` is one of `all` and the tool refuses it. A tool that cannot answer is asked again.
fn is_missing(
    known: &OnceCell<Vec<String>>,
    item: &str,
    all: Vec<String>,
    takes: Takes<'_>,
) -> bool {
    let ask = || {
        // A tool that fails whatever it is given lacks nothing: it is broken, and that is a finding.
        let is_choosy = !takes(&all)? && takes(&[])?;
        let missing = if is_choosy { refused(&all, takes)? } else { Vec::new() };
        Some(known.get_or_init(|| missing))
    };
    let is_among = |items: &Vec<String>| items.iter().any(|it| it == item);
    is_among(&all) && known.get().or_else(ask).is_some_and(is_among)
}

/// Those of `items` that the tool refuses, given that it refuses them together.
fn refused(items: &[String], takes: Takes<'_>) -> Option<Vec<String>> {
    if items.len() == 1 {
        return Some(items.to_vec());
    }
    let mut found = Vec::new();
    for half in items.chunks(items.len().div_ceil(2)) {
        if !takes(half)? {
            found.extend(refused(half, takes)?);
        }
    }
    Some(found)
}
