//! Tests of the two strategies and the back end, on small programs that run in the emulator.

mod arithmetic;
mod linking;
mod pads;
mod refusals;
mod strategies;

use ehfuzz_compiler::{Compilation, Options, Strategy};
use ehfuzz_emu::{
    Argument, Emulator, Externals, HostCall, Image, Import, Object, Outcome, Reply, Signature,
    ValueType,
};
use ehfuzz_ir::{Module, Target};

const MSVC: [Target; 2] = [Target::X64Msvc, Target::X86Msvc];
const STRATEGIES: [Strategy; 2] = [Strategy::Outlined, Strategy::InFrame];

fn parse(text: &str) -> Module {
    let module = ehfuzz_ir::parse(text).unwrap_or_else(|error| panic!("{error}"));
    assert_valid("input", &module);
    module
}

fn assert_valid(stage: &str, module: &Module) {
    let violations = ehfuzz_ir::verify(module);
    assert!(violations.is_empty(), "{stage}: {violations:?}\n{module}");
}

/// Compiles, and verifies the module after each stage.
fn build(module: &Module, options: &Options) -> Vec<u8> {
    Compilation::new(module)
        .object(options, &mut assert_valid)
        .unwrap_or_else(|error| panic!("{error}"))
}

/// Links objects that may call `void step(i32)`.
fn link(objects: &[&[u8]]) -> Image {
    let step = Import {
        name: "step".into(),
        signature: Signature { params: vec![ValueType::I32], ..Signature::default() },
    };
    let objects: Vec<_> = objects.iter().map(|bytes| Object { name: "test", bytes }).collect();
    Image::link(&objects, &Externals { imports: vec![step], ..Externals::default() }).unwrap()
}

/// Calls `i32 f(i32)` under the audit. `reply` answers each call of `step`, given its index and its
/// argument. Returns the result and the arguments of `step`.
fn run(
    image: &Image,
    argument: u64,
    mut reply: impl FnMut(usize, u32) -> Option<Reply>,
) -> (u32, Vec<u32>) {
    let mut options = ehfuzz_emu::Options::default();
    options.audit = true;
    let mut steps = Vec::new();
    let mut host = |call: HostCall<'_>| {
        steps.push(call.args[0] as u32);
        reply(steps.len() - 1, call.args[0] as u32).unwrap_or(Reply::Return(0))
    };
    let signature = Signature {
        params: vec![ValueType::I32],
        result: Some(ValueType::I32),
        ..Signature::default()
    };
    let mut emulator = Emulator::new();
    let run = emulator
        .load(image, &options)
        .unwrap()
        .call("f", &signature, &[Argument::Bits(argument)], &mut host)
        .unwrap();
    assert!(run.violations.is_empty(), "{:?}", run.violations);
    match run.outcome {
        Outcome::Returned(result) => (result as u32, steps),
        other => panic!("{other}"),
    }
}

/// A C++ exception that only `catch (...)` takes.
fn throw() -> Reply {
    Reply::ThrowMsvc { type_symbol: None, object: vec![0; 4], copy_size: 4 }
}
