//! The built-in compiler of ehfuzz: EH passes, two handler strategies and an x86 back end.

mod error;
mod faults;
mod lower;
mod options;
mod passes;

use ehfuzz_ir::Module;

pub use error::{CompileError, ErrorKind};
pub use faults::{Fault, Faults, Stage, UnknownFault};
pub use lower::*;
pub use options::{Options, Strategy};
pub use passes::*;

/// Compiles a valid module to a COFF object.
pub fn compile(module: &Module, options: &Options) -> Result<Vec<u8>, CompileError> {
    compile_observed(module, options, &mut |_, _| {})
}

/// Like [`compile`], and shows `observe` the stage's name and the module after each stage that
/// changed the IR. Each of those modules is valid.
pub fn compile_observed(
    _module: &Module,
    _options: &Options,
    _observe: &mut dyn FnMut(&'static str, &Module),
) -> Result<Vec<u8>, CompileError> {
    let cause = "the back end is not written yet".to_owned();
    Err(CompileError { kind: ErrorKind::Unsupported, symbol: None, line: 0, cause })
}
