//! Why a module was not compiled.

use ehfuzz_ir::Symbol;

/// Why a module was not compiled, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{kind}: {cause}", self.symbol.as_ref().map_or(String::new(), |name| format!("in @{name}: ")))]
#[non_exhaustive]
pub struct CompileError {
    /// Whose fault it is.
    pub kind: ErrorKind,
    /// The function or variable that was being compiled.
    pub symbol: Option<String>,
    /// The line of the source, from 1; 0 if it is not known.
    pub line: u32,
    /// The cause, in words.
    pub cause: String,
}

/// The classes of [`CompileError`]. Only `Internal` is a fault of the compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is outside the executable subset.
    #[strum(to_string = "unsupported")]
    Unsupported,
    /// The input is valid, but the target's runtime cannot express it.
    #[strum(to_string = "refused")]
    Refused,
    /// The input is past a stated limit.
    #[strum(to_string = "limit exceeded")]
    Limit,
    /// The compiler broke one of its own invariants, or the input was not valid.
    #[strum(to_string = "internal error")]
    Internal,
}

pub(crate) type Result<T> = std::result::Result<T, CompileError>;

impl ErrorKind {
    /// An error of this kind that has no place yet.
    pub(crate) fn because(self, cause: impl Into<String>) -> CompileError {
        CompileError { kind: self, symbol: None, line: 0, cause: cause.into() }
    }
}

/// The error for something outside the executable subset.
pub(crate) fn unsupported<T>(what: impl Into<String>) -> Result<T> {
    Err(ErrorKind::Unsupported.because(what))
}

impl CompileError {
    /// Gives the error a line, unless it has a better one.
    pub(crate) fn at_line(mut self, line: u32) -> CompileError {
        if self.line == 0 {
            self.line = line;
        }
        self
    }

    /// Gives the error a symbol, unless it has a better one.
    pub(crate) fn inside(mut self, symbol: &Symbol) -> CompileError {
        self.symbol.get_or_insert_with(|| symbol.name.clone());
        self.at_line(symbol.line)
    }
}
