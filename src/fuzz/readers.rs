//! The targets that test ehfuzz's own readers and checkers.

use ehfuzz_emu::{Externals, Image, Object, Options, inspect};
use ehfuzz_ir::{Module, decode, lint, parse, verify};

use super::{HARNESS, Input};

/// How many broken variants of each program the checkers must agree on.
const MUTANTS: u64 = 4;
/// Enough for the seeds' exceptions, and little enough to keep an endless loop cheap.
const INSTRUCTION_LIMIT: u64 = 20_000;

/// The program must be valid, and the verifier and z3 must agree on it and on mutants of it.
pub fn invariants(input: &Input) {
    let module = input.program().module;
    let violations = verify(&module);
    assert!(
        violations.is_empty(),
        "\n{module}\nthe generator's output is invalid: {}",
        violations[0]
    );
    let mutants =
        (0..MUTANTS).filter_map(|n| ehfuzz_gen::mutate(&module, input.seed().wrapping_add(n)));
    for module in mutants.map(|mutant| mutant.module).chain([module.clone()]) {
        if let Err(disagreement) =
            HARNESS.with_borrow_mut(|harness| harness.solver.cross_check(&module))
        {
            panic!("\n{module}\n{disagreement}");
        }
    }
}

/// The program's text must parse to a valid module that prints the same.
pub fn roundtrip(input: &Input) {
    let module = input.program().module;
    let parsed = reparse(&module);
    assert_eq!(parsed.to_string(), module.to_string());
    assert_eq!(parsed.instruction_count(), module.instruction_count(), "\n{module}");
    assert!(verify(&parsed).is_empty(), "\n{module}\nis invalid once it is parsed");
}

/// Any bytes must give an error or a module, and what is printed of a valid one must parse.
pub fn parser(bytes: &[u8]) {
    let Some(module) = decode(bytes).ok().and_then(|text| parse(&text).ok()) else { return };
    if verify(&module).is_empty() {
        lint(&module);
        reparse(&module);
    }
}

/// Any bytes must give an error, or an image whose tables can be decoded and whose `main` ends.
pub fn objects(bytes: &[u8]) {
    let Ok(image) = Image::link(&[Object { name: "input", bytes }], &Externals::default()) else {
        return;
    };
    let mut options = Options::for_exec();
    options.instruction_limit = INSTRUCTION_LIMIT;
    // Errors are right answers here.
    let _ = inspect(&image, None);
    let _ = HARNESS
        .with_borrow_mut(|harness| harness.emulator.exec(&image, &options, &mut std::io::sink()));
}

fn reparse(module: &Module) -> Module {
    parse(&module.to_string()).unwrap_or_else(|error| panic!("\n{module}\ndoes not parse: {error}"))
}
