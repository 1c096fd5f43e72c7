//! `ehfuzz faults`.

use ehfuzz_compiler::Fault;
use ehfuzz_ir::Arch;

use super::{Status, output};
use crate::error::Error;

pub(super) fn run() -> Result<Status, Error> {
    let width = Fault::all().map(|fault| fault.name().len()).max().unwrap_or(0);
    for fault in Fault::all() {
        let targets = match fault.only_on() {
            Some(Arch::X64) => "x64",
            Some(Arch::X86) => "x86",
            None => "all",
        };
        output::line(format_args!("{fault:width$}  {targets}  {}", fault.summary()))?;
    }
    Ok(Status::Clean)
}
