//! `ehfuzz faults`.

use ehfuzz_compiler::Fault;
use ehfuzz_harness::error::Error;
use ehfuzz_platform::Arch;

use super::{Status, output};

pub(super) fn run() -> Result<Status, Error> {
    let width = Fault::all().map(|fault| fault.name().len()).max().unwrap_or(0);
    for fault in Fault::all() {
        let targets = fault.only_on().map_or("all", Arch::name);
        output::line(format_args!("{fault:width$}  {targets}  {}", fault.summary()))?;
    }
    Ok(Status::Clean)
}
