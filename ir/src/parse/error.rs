//! Why a text is not a module, and where.

use std::ops::Range;

use thiserror::Error;

use super::{MAX_NESTING, MAX_TYPE_PARTS};
use crate::Type;

/// The first place where a text stops being LLVM IR.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[error("line {line}, column {column}: {cause}")]
pub struct ParseError {
    /// The line, from 1.
    pub line: u32,
    /// The column in characters, from 1.
    pub column: u32,
    /// The bytes of the text at fault.
    pub span: Range<usize>,
    /// What is wrong there.
    pub cause: ParseCause,
}

/// What a [`ParseError`] complains of. Names carry their sigil.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant stands beside its message")]
pub enum ParseCause {
    #[error("expected {wanted}, found {found}")]
    Expected { wanted: String, found: String },
    #[error("{0} is never defined")]
    Undefined(String),
    #[error("{0} is defined twice")]
    Redefined(String),
    #[error("{name} has type {actual}, but is used as {used}")]
    WrongType { name: String, actual: Type, used: Type },
    #[error("this constant is not of type {0}")]
    WrongConstant(Type),
    #[error("the arguments do not fit the function type that the call states")]
    WrongArguments,
    #[error("this number is out of range")]
    OutOfRange,
    #[error("{0} has no member with these indices")]
    NoSuchMember(Type),
    #[error("an instruction without a result cannot have a name")]
    NamedVoid,
    #[error("the type {0} contains itself")]
    RecursiveType(String),
    #[error(
        "this is a typed pointer, which LLVM has replaced by `ptr`; \
         convert the file with `opt -S` of LLVM 16 or later"
    )]
    TypedPointer,
    #[error("types and constants may nest {MAX_NESTING} deep at most")]
    TooDeep,
    #[error("a type may have {MAX_TYPE_PARTS} parts at most, with its named types written out")]
    TypeTooLarge,
}

impl ParseCause {
    /// Whether the text may well be valid, but is past a limit of the parser.
    pub fn is_limit(&self) -> bool {
        matches!(self, ParseCause::TooDeep | ParseCause::TypeTooLarge)
    }
}
