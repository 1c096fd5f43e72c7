//! The parser of LLVM's text form.
//!
//! A first pass over the tokens finds the symbols, named types and attribute groups, which may all be
//! used before they are defined. A second builds the module. What the model lacks is kept as text,
//! with the values that it uses; metadata and debug records are dropped. The parser checks only what
//! the model cannot hold, such as a use whose written type is wrong. The rest is the verifier's.

mod attrs;
mod body;
mod call;
mod constant;
mod cursor;
mod decode;
mod error;
mod inst;
mod lexer;
mod module;
mod types;
mod verbatim;

use std::borrow::Cow;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

pub use decode::{DecodeError, MAX_FILE_BYTES, decode};
pub use error::{ParseCause, ParseError};

use crate::{Attrs, Function, Module, Operand, Type};
use lexer::{Lexer, Token};

/// How deep types and constants may nest, through named types too.
pub const MAX_NESTING: u32 = 256;

/// How many parts a type may have once its named types are written out. An array has one element.
const MAX_TYPE_PARTS: u64 = 1 << 20;

/// Reads a module. It may be invalid: see [`verify`](crate::verify).
pub fn parse(source: &str) -> std::result::Result<Module, ParseError> {
    Parser::new(source).module().map_err(|error| *error)
}

/// The error is boxed to keep the frames of recursive calls small.
type Result<T> = std::result::Result<T, Box<ParseError>>;

type ByName<'s, T> = FxHashMap<Cow<'s, str>, T>;

struct Parser<'s> {
    source: &'s str,
    /// Just past `token`.
    lexer: Lexer<'s>,
    token: Token<'s>,
    depth: u32,
    module: Module,
    symbols: ByName<'s, Operand>,
    /// How many functions the text declares or defines.
    function_count: usize,
    /// The intrinsics that are called without a declaration. They follow the other functions.
    undeclared: Vec<Function>,
    types: ByName<'s, types::Named<'s>>,
    /// The named types in text that is kept verbatim.
    mentioned: BTreeMap<String, Type>,
    groups: FxHashMap<&'s str, Attrs>,
    body: body::Body<'s>,
}

impl<'s> Parser<'s> {
    fn new(source: &'s str) -> Parser<'s> {
        let mut lexer = Lexer::new(source);
        Parser {
            source,
            token: lexer.next(),
            lexer,
            depth: 0,
            module: Module::default(),
            symbols: ByName::default(),
            function_count: 0,
            undeclared: Vec::new(),
            types: ByName::default(),
            mentioned: BTreeMap::new(),
            groups: FxHashMap::default(),
            body: body::Body::default(),
        }
    }
}
