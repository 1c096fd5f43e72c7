//! The stages from a module to an object: lowering, preparation, a strategy, the back end.

use ehfuzz_ir::{FuncId, Module};

use crate::error::{CompileError, ErrorKind};
use crate::prepare::{Settings, prepare};
use crate::strategy::{Placement, largest_direct_align, outline, pull_back_filters};
use crate::{Options, backend, lower};

/// Compiles a valid module to a COFF object.
pub fn compile(module: &Module, options: &Options) -> Result<Vec<u8>, CompileError> {
    compile_observed(module, options, &mut |_, _| {})
}

/// Like [`compile`], and shows `observe` the module after each stage that changed the IR: `lower`,
/// `prepare` and `outline`. Each of those modules is valid, and behaves as the first does.
pub fn compile_observed(
    module: &Module,
    options: &Options,
    observe: &mut dyn FnMut(&'static str, &Module),
) -> Result<Vec<u8>, CompileError> {
    let Options { target, strategy, faults } = *options;
    let mut module = module.clone();
    let lowered = lower(&mut module, target, faults).map_err(|error| CompileError {
        symbol: Some(error.function),
        ..ErrorKind::Refused.because(error.cause.to_string()).at_line(error.line)
    })?;
    if lowered {
        observe("lower", &module);
    }

    let (outlined, in_frame): (Vec<FuncId>, Vec<FuncId>) = module
        .definitions()
        .map(|(id, _)| id)
        .partition(|&id| strategy.outlines(&module.functions[id]));
    let mut prepared = false;
    for &id in outlined.iter().chain(&in_frame) {
        let function = &module.functions[id];
        let largest_direct_align = if strategy.outlines(function) {
            largest_direct_align(function, target)
        } else {
            u32::MAX
        };
        prepared |= prepare(
            &mut module,
            id,
            Settings { layout: target.layout(), largest_direct_align, faults },
        )
        .map_err(|error| error.inside(&module.functions[id].symbol))?;
    }
    if prepared {
        observe("prepare", &module);
    }

    let mut placement = Placement::default();
    if outline(&mut module, &outlined, target, faults, &mut placement)? {
        observe("outline", &module);
    }
    pull_back_filters(&module, &in_frame, target, &mut placement);
    backend::generate(&module, &placement, options)
}
