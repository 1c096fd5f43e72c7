//! Tests of the interpreter, the schedules and the comparison of traces.

mod compare;
mod corpus;
mod equiv;
mod exceptions;
mod explore;
mod matching;
mod memory;
mod promises;
mod stops;
mod values;

use std::io::Write;
use std::process::{Command, Stdio};

use ehfuzz_ir::Module;
use ehfuzz_oracle::{Interpreter, Run, Schedule, Thrown, Trace};

const X64: &str = "x86_64-pc-windows-msvc";
const X86: &str = "i686-pc-windows-msvc";
const GNU: &str = "x86_64-w64-windows-gnu";

/// What an LLVM tool prints for this input.
fn tool(name: &str, args: &[&str], input: &str) -> String {
    let mut command = Command::new(name);
    command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|_| panic!("no {name}: run `make setup`"));
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Compiles `source`, whose language is `c` or `c++`.
fn clang(triple: &str, language: &str, flags: &[&str], source: &str) -> Module {
    let fixed = ["-target", triple, "-x", language, "-w", "-S", "-emit-llvm", "-o", "-", "-"];
    parse(&tool("clang-22", &[flags, &fixed].concat(), source))
}

fn parse(text: &str) -> Module {
    let module = ehfuzz_ir::parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    if let Some(violation) = ehfuzz_ir::verify(&module).first() {
        panic!("{violation}\n{text}");
    }
    module
}

/// A module in which `step` may throw and `see` may not.
fn module(triple: &str, text: &str) -> Module {
    let events = "declare void @step(i32)\ndeclare void @see(i64) nounwind";
    parse(&format!("target triple = \"{triple}\"\n{events}\n{text}"))
}

fn interpreter(module: &Module) -> Interpreter<'_> {
    Interpreter::new(module, module.target().unwrap())
}

fn run(module: &Module, schedule: &Schedule) -> Run {
    interpreter(module).run("f", schedule)
}

fn throwing(throws: &[(u32, Thrown)]) -> Schedule {
    Schedule { throws: throws.iter().cloned().collect(), ..Schedule::default() }
}

fn unnamed() -> Thrown {
    Thrown::Cxx { ty: None, value: 7 }
}

/// The integer arguments of the calls, and then the outcome.
fn summary(trace: &Trace) -> String {
    let args = trace.events.iter().flat_map(|event| &event.args).map(ToString::to_string);
    let numbers: Vec<_> = args.filter_map(|arg| Some(arg.split_once(' ')?.1.to_owned())).collect();
    format!("{}; {}", numbers.join(" "), trace.outcome)
}
