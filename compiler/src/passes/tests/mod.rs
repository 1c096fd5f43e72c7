//! The passes and the lowerings, judged by the verifier and the interpreter.

mod generated;
mod lowering;
mod text;

use ehfuzz_ir::{Module, Target, parse, verify, windows_shapes};
use ehfuzz_oracle::{DEFAULT_SCHEDULES, Interpreter, Refinement, Trial};

/// What every text case starts with.
const PRELUDE: &str = r#"
target triple = "x86_64-pc-windows-msvc"
@int = external global i8
@char = external global i8
declare void @step(i32)
declare i32 @next()
declare void @see(i32) nounwind
declare i32 @__CxxFrameHandler3(...)
declare i32 @__C_specific_handler(...)
declare i32 @llvm.eh.typeid.for.p0(ptr)
declare ptr @__cxa_begin_catch(ptr) nounwind
declare void @__cxa_end_catch()
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare void @llvm.localescape(...)
"#;

/// A valid module of `text`, in which `CXX` and `SEH` stand for a personality.
fn module(text: &str) -> Module {
    let text = (PRELUDE.to_owned() + text)
        .replace("@int", "@\"??_R0H@8\"")
        .replace("@char", "@\"??_R0D@8\"")
        .replace("CXX", "personality ptr @__CxxFrameHandler3")
        .replace("SEH", "personality ptr @__C_specific_handler");
    let module = parse(&text).unwrap();
    assert_eq!(verify(&module), []);
    module
}

/// A program with the traces that each transformed form of it must give.
struct Reference<'m> {
    interpreter: Interpreter<'m>,
    entry: &'m str,
    trials: Vec<Trial>,
}

impl<'m> Reference<'m> {
    fn new(module: &'m Module, entry: &'m str) -> Reference<'m> {
        let interpreter = Interpreter::new(module, target(module));
        let trials = interpreter.explore_memory(entry, 0, DEFAULT_SCHEDULES).trials;
        assert!(!trials.is_empty(), "no run is defined:\n{module}");
        Reference { interpreter, entry, trials }
    }

    /// What is wrong with `after`, if anything.
    fn complaint(&self, after: &Module) -> Option<String> {
        if let Some(violation) = verify(after).into_iter().chain(windows_shapes(after)).next() {
            return Some(format!("invalid: {violation}"));
        }
        let interpreter = self.interpreter.transformed(after);
        self.trials.iter().find_map(|Trial { schedule, trace, .. }| {
            match interpreter.refines(self.entry, schedule, trace) {
                Refinement::Holds => None,
                Refinement::Differs(difference) => Some(format!("{}: {schedule:?}", difference.0)),
                Refinement::Undefined(stop) | Refinement::Unknown(stop) => {
                    Some(format!("{stop}: {schedule:?}"))
                }
            }
        })
    }
}

fn target(module: &Module) -> Target {
    module.target().unwrap()
}

/// Transforms the module of `text`, checks that `@f` behaves as before, and gives its new text.
fn transformed(text: &str, transform: impl FnOnce(&mut Module)) -> String {
    let before = module(text);
    let mut after = before.clone();
    transform(&mut after);
    assert_eq!(Reference::new(&before, "f").complaint(&after), None, "{after}");
    let printed = after.to_string();
    let start = printed.find("@f(").unwrap();
    printed[start..][..printed[start..].find("\n}").unwrap()].to_owned()
}
