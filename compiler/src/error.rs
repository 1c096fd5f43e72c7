//! Why a module was not compiled.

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

impl CompileError {
    /// Whether this is a fault of the compiler, and not just a lack of a verdict.
    pub fn is_internal(&self) -> bool {
        self.kind == ErrorKind::Internal
    }
}
