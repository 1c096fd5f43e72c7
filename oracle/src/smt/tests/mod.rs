//! Tests of the z3 checks, through their public interface but for those of the terms.

mod dominance;
mod exceptions;
mod generated;
mod memory;
mod operations;
mod scalars;
mod terms;
mod verdicts;

use ehfuzz_ir::Module;

use super::{EquivOptions, Equivalence, Solver};

const MSVC: &str = "x86_64-pc-windows-msvc";
const X86: &str = "i686-pc-windows-msvc";
const GNU: &str = "x86_64-w64-windows-gnu";

const DECLARATIONS: &str = "
declare void @step(i32)
declare i32 @next()
declare void @see(i32) nounwind
declare void @see_pointer(ptr) nounwind
declare i32 @__CxxFrameHandler3(...)
declare i32 @__C_specific_handler(...)
declare i32 @_except_handler3(...)
declare i32 @__gxx_personality_seh0(...)
";

fn module(triple: &str, text: &str) -> Module {
    let text = format!("target triple = \"{triple}\"\n{text}\n{DECLARATIONS}");
    let module = ehfuzz_ir::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert_eq!(ehfuzz_ir::verify(&module), [], "{text}");
    module
}

fn verdict_with(triple: &str, before: &str, after: &str, options: EquivOptions) -> Equivalence {
    let options = EquivOptions { function: Some("f".to_owned()), ..options };
    Solver::new().equiv(&module(triple, before), &module(triple, after), &options).remove(0).verdict
}

/// A program, to be compared with edited copies of itself.
struct Original(&'static str, String);

impl Original {
    fn new(triple: &'static str, text: &str) -> Original {
        Original(triple, text.to_owned())
    }

    /// Each edit replaces every occurrence of a piece of text.
    #[track_caller]
    fn against(&self, edits: &[(&str, &str)]) -> Equivalence {
        let mut after = self.1.clone();
        for (old, new) in edits {
            assert!(after.contains(old), "no {old:?} in {after}");
            after = after.replace(old, new);
        }
        verdict_with(self.0, &self.1, &after, EquivOptions::default())
    }

    #[track_caller]
    fn allows(&self, edits: &[(&str, &str)]) -> &Original {
        assert_eq!(self.against(edits), Equivalence::Proved);
        self
    }

    #[track_caller]
    fn forbids(&self, edits: &[(&str, &str)]) -> &Original {
        let verdict = self.against(edits);
        assert!(matches!(verdict, Equivalence::Refuted(_)), "{verdict}");
        self
    }
}
