//! Files and outside programs for the tests.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use ehfuzz_ir::{BlockId, Function, Module, ValueId, parse};

/// The files of a folder of the corpus that have this extension, sorted.
pub(crate) fn corpus(folder: &str, extension: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpus").join(folder);
    let mut files: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|it| it == extension));
    files.sort();
    assert!(!files.is_empty(), "no files in {}", folder.display());
    files
}

/// Runs a command, given as words, on `input`. The command must read it all before it writes.
pub(crate) fn run(command: &str, file: Option<&Path>, input: &str) -> Output {
    let mut words = command.split_whitespace();
    let mut child = (Command::new(words.next().unwrap()).args(words).args(file))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap_or_else(|error| panic!("cannot run `{command}`: {error}; try `make setup`"));
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

/// What a command prints, which must succeed.
pub(crate) fn output(command: &str, file: Option<&Path>, input: &str) -> String {
    let output = run(command, file, input);
    assert!(output.status.success(), "`{command}`: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Parses `text`, and checks that printing it is a fixed point.
pub(crate) fn round_trip(text: &str) -> Module {
    let module = parse(text).unwrap_or_else(|error| panic!("{error}"));
    let printed = module.to_string();
    let again = parse(&printed).unwrap_or_else(|error| panic!("{error} in\n{printed}"));
    assert_eq!(again.to_string(), printed);
    module
}

/// The first definition.
pub(crate) fn function(module: &mut Module) -> &mut Function {
    module.functions.values_mut().find(|function| !function.is_declaration()).unwrap()
}

pub(crate) fn block(function: &Function, name: &str) -> BlockId {
    function.blocks.iter().find(|(_, block)| block.name.as_deref() == Some(name)).unwrap().0
}

pub(crate) fn value(function: &Function, name: &str) -> ValueId {
    function.values.iter().find(|(_, inst)| inst.name.as_deref() == Some(name)).unwrap().0
}

/// The module in a file of `corpus/ir`.
pub(crate) fn case(name: &str) -> Module {
    let file = format!("{}/../corpus/ir/{name}.ll", env!("CARGO_MANIFEST_DIR"));
    parse(&std::fs::read_to_string(file).unwrap()).unwrap()
}

/// A seeded source of small numbers.
pub(crate) struct Dice(pub(crate) u64);

impl Dice {
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}
