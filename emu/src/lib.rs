//! Runs Windows COFF objects under unicorn with a simulated unwinder.
#![allow(dead_code, unused_variables)]

mod arch;
mod host;
mod report;
#[path = "link/error.rs"]
mod error;

pub use arch::Arch;
pub use error::{LinkError, ObjectProblem};
pub use host::{Argument, Convention, Host, HostCall, Import, ImportId, Kind, Reply, Signature};
pub use report::{
    Access, Action, Cause, Check, Escaped, Failure, Outcome, Place, Run, Step, TableError,
    Violation,
};

/// The bytes of a COFF object, and the name by which errors call it.
#[derive(Clone, Copy, Debug)]
pub struct Object<'a> {
    /// A name for messages.
    pub name: &'a str,
    /// The file.
    pub bytes: &'a [u8],
}

/// What the caller supplies for symbols that no object defines. It wins over the runtime.
#[derive(Clone, Debug, Default)]
pub struct Externals {
    /// Functions that the [`Host`] implements.
    pub imports: Vec<Import>,
    /// Writable, zeroed globals: the name in the IR, and the size in bytes.
    pub data: Vec<(String, u64)>,
}

/// Linked objects.
#[derive(Debug)]
pub struct Image;

impl Image {
    /// Links objects.
    pub fn link(objects: &[Object<'_>], externals: &Externals) -> Result<Image, LinkError> {
        Err(LinkError::NoObjects)
    }
    /// The instruction set.
    pub fn arch(&self) -> Arch {
        Arch::X64
    }
    /// The address of a function or global, by its name in the IR.
    pub fn address_of(&self, name: &str) -> Option<u64> {
        None
    }
    /// The nearest symbol at or before an address in the image, and the distance from it.
    pub fn locate(&self, address: u64) -> Option<(&str, u64)> {
        None
    }
}

/// Whether the emulator's runtime defines this function or global, by its name in the IR.
pub fn is_runtime_symbol(name: &str) -> bool {
    false
}

/// How to run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Unwind virtually from every executed instruction.
    pub audit: bool,
    /// Fill [`Run::steps`].
    pub record_steps: bool,
    /// The most instructions that one call may run.
    pub instruction_limit: u64,
}

/// Why a run could not start.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The image has no such function.
    #[error("no object defines `{0}`")]
    NoSuchFunction(String),
}

/// Keep one for each worker thread.
#[derive(Default)]
pub struct Emulator {}

impl Emulator {
    /// Makes an emulator. Engines are made on first use.
    pub fn new() -> Self {
        Self {}
    }
    /// Loads an image, in place of the last one.
    pub fn load<'a>(&'a mut self, image: &'a Image, options: &Options) -> Result<Process<'a>, Error> {
        Ok(Process(image))
    }
    /// Runs static constructors, `main` and `atexit` functions, and streams what they print.
    pub fn exec(&mut self, image: &Image, options: &Options, output: &mut dyn std::io::Write) -> Result<Run, Error> {
        Err(Error::NoSuchFunction("main".into()))
    }
}

/// A loaded image.
pub struct Process<'a>(&'a Image);

impl Process<'_> {
    /// Resets writable data, then calls a function under a frame that catches everything.
    pub fn call(&mut self, entry: &str, signature: &Signature, args: &[Argument<'_>], host: &mut dyn Host) -> Result<Run, Error> {
        Err(Error::NoSuchFunction(entry.into()))
    }
    /// The first `size` bytes of a global, as the last call left them.
    pub fn global(&self, name: &str, size: usize) -> Option<&[u8]> {
        None
    }
}

/// The disassembly and decoded tables of a function and its funclets, or of every function.
pub fn inspect(image: &Image, function: Option<&str>) -> Result<String, Error> {
    Ok(String::new())
}
