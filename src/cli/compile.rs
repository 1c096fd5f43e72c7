//! `ehfuzz compile`.

use std::path::PathBuf;

use ehfuzz_compiler::{Options, Strategy, compile};
use ehfuzz_harness::error::{Error, IoContext};
use ehfuzz_harness::subject::parse_faults;

use super::{Status, check, output};
use crate::input::IrFile;
use crate::target_name::TargetName;

/// Compile a program to a COFF object with the built-in compiler
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ehfuzz compile case.ll --strategy in-frame -o case.obj")]
pub(super) struct Args {
    /// A program in LLVM's text form, or - for standard input
    file: PathBuf,
    /// Where handlers live
    #[arg(long, value_enum, default_value_t = StrategyName::Outlined)]
    strategy: StrategyName,
    /// Compile for this target [default: the file's triple]
    #[arg(long)]
    target: Option<TargetName>,
    /// Plant a fault; `ehfuzz faults` lists them. May be repeated
    #[arg(long, value_name = "FAULT", value_delimiter = ',')]
    inject: Vec<String>,
    /// The object to write, or - for standard output
    #[arg(short, long, value_name = "OBJECT")]
    output: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum StrategyName {
    /// Each handler is a function, which reaches its parent through a capture block
    Outlined,
    /// Each handler is a region of its parent, and runs on the parent's frame
    InFrame,
}

impl Args {
    pub(super) fn run(self) -> Result<Status, Error> {
        let faults = parse_faults(&self.inject)?;
        let source = IrFile::read(&self.file)?;
        if let Some(status) = check::refuse_invalid(&source) {
            return Ok(status);
        }
        let strategy = match self.strategy {
            StrategyName::Outlined => Strategy::Outlined,
            StrategyName::InFrame => Strategy::InFrame,
        };
        let options = Options::new(source.target(self.target)?, strategy).with_faults(faults);
        let object = compile(&source.module, &options)
            .map_err(|error| Error::NoVerdict(format!("{}: {error}", source.place(error.line))))?;
        if self.output.as_os_str() == "-" {
            output::bytes(&object)?;
        } else {
            std::fs::write(&self.output, object).doing("write", &self.output)?;
        }
        Ok(Status::Clean)
    }
}
