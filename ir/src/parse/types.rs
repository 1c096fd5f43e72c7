//! Types, and the limits that keep every walk over one short.

use super::cursor::Mark;
use super::lexer::{Token, TokenKind};
use super::{MAX_NESTING, MAX_TYPE_PARTS, ParseCause, Parser, Result};
use crate::Type;
use crate::print::Quoted;

/// The widest integer that LLVM has.
const MAX_INT_BITS: u32 = 1 << 23;

/// The types of one word that the model keeps as text.
const OPAQUE_WORDS: [&str; 10] = [
    "half",
    "bfloat",
    "float",
    "fp128",
    "x86_fp80",
    "ppc_fp128",
    "x86_amx",
    "x86_mmx",
    "label",
    "metadata",
];

/// Whether `word` starts a type.
pub(super) fn is_type_word(word: &str) -> bool {
    let width = word.strip_prefix(['i', 'b']).filter(|width| !width.is_empty());
    matches!(word, "ptr" | "void" | "double" | "token" | "target")
        || width.is_some_and(|width| width.bytes().all(|byte| byte.is_ascii_digit()))
        || OPAQUE_WORDS.contains(&word)
}

/// The size of a type with its named types written out.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    depth: u32,
    parts: u64,
}

pub(super) const LEAF: Extent = Extent { depth: 1, parts: 1 };

impl Extent {
    fn holding(self, member: Extent) -> Extent {
        Extent { depth: self.depth.max(member.depth + 1), parts: self.parts + member.parts }
    }
}

/// A named type, which is read at its first use.
pub(super) enum Named<'s> {
    Unread(Mark<'s>),
    Reading,
    Read(Type, Extent),
}

impl<'s> Parser<'s> {
    pub(super) fn ty(&mut self) -> Result<Type> {
        Ok(self.measured_type()?.0)
    }

    fn measured_type(&mut self) -> Result<(Type, Extent)> {
        let first = self.token;
        // This comes first because a type may hold a typed pointer to itself.
        if first.kind == TokenKind::Local && self.peek().text == "*" {
            return Err(self.error(first, ParseCause::TypedPointer));
        }
        let (ty, extent) = match first.kind {
            TokenKind::Word if is_type_word(first.text) => (self.word_type()?, LEAF),
            TokenKind::Local => {
                self.advance();
                self.named_type(first)?
            }
            _ => self.nested(|parser| parser.bracketed_type(None))?,
        };
        if self.at("*") {
            return Err(self.error(self.token, ParseCause::TypedPointer));
        }
        self.within_limits(first, extent)?;
        Ok((ty, extent))
    }

    fn within_limits(&self, first: Token<'s>, extent: Extent) -> Result<()> {
        match extent {
            _ if extent.depth > MAX_NESTING => Err(self.error(first, ParseCause::TooDeep)),
            _ if extent.parts > MAX_TYPE_PARTS => Err(self.error(first, ParseCause::TypeTooLarge)),
            _ => Ok(()),
        }
    }

    /// Refuses `(...)*`, the rest of a typed pointer to a function.
    pub(super) fn refuse_function_pointer(&mut self) -> Result<()> {
        let mark = self.mark();
        if self.at("(") && self.skip_group().is_ok() && self.at("*") {
            return Err(self.error(self.token, ParseCause::TypedPointer));
        }
        self.rewind(mark);
        Ok(())
    }

    fn word_type(&mut self) -> Result<Type> {
        let mark = self.mark();
        let word = self.advance();
        Ok(match word.text {
            "void" => Type::Void,
            "double" => Type::Double,
            "token" => Type::Token,
            "ptr" if !self.at("addrspace") => Type::Ptr,
            "ptr" | "target" => {
                self.eat("addrspace");
                if !self.at("(") {
                    return Err(self.expected("`(`"));
                }
                self.skip_group()?;
                let text = self.text_since(mark)?;
                if text == "ptr addrspace(0)" { Type::Ptr } else { Type::Opaque(text.into()) }
            }
            text => match text.strip_prefix('i').map(str::parse) {
                Some(Ok(bits @ 1..=MAX_INT_BITS)) => Type::Int(bits),
                Some(_) => return Err(self.error(word, ParseCause::OutOfRange)),
                None => Type::Opaque(text.into()),
            },
        })
    }

    fn bracketed_type(&mut self, name: Option<String>) -> Result<(Type, Extent)> {
        let packed = self.eat_pair("<", "{");
        if packed || self.eat("{") {
            let mut extent = LEAF;
            let fields = self.list("}", |parser| parser.member_type(&mut extent))?;
            if packed {
                self.expect(">")?;
            }
            return Ok((Type::new_struct(name, fields, packed), extent));
        }
        let is_vector = self.eat("<");
        if !is_vector && !self.eat("[") {
            return Err(self.expected("a type"));
        }
        let scale = if is_vector && self.eat_pair("vscale", "x") { "vscale x " } else { "" };
        let (len, mut extent) = (self.number()?, LEAF);
        self.expect("x")?;
        if is_vector && self.token.kind != TokenKind::Word {
            return Err(self.expected("a scalar type"));
        }
        let element = self.member_type(&mut extent)?;
        self.expect(if is_vector { ">" } else { "]" })?;
        Ok(match is_vector {
            true => (Type::Opaque(format!("<{scale}{len} x {element}>").into()), LEAF),
            false => (Type::array(len, element), extent),
        })
    }

    fn member_type(&mut self, whole: &mut Extent) -> Result<Type> {
        let first = self.mark();
        let (ty, extent) = self.measured_type()?;
        self.refuse_function_pointer()?;
        if ty == Type::Void {
            self.rewind(first);
            return Err(self.expected("a type that has values"));
        }
        *whole = whole.holding(extent);
        Ok(ty)
    }

    pub(super) fn named_type(&mut self, token: Token<'s>) -> Result<(Type, Extent)> {
        let name = token.name();
        let definition = match self.types.get(&name) {
            Some(Named::Read(ty, extent)) => return Ok((ty.clone(), *extent)),
            Some(Named::Unread(definition)) => *definition,
            Some(Named::Reading) => {
                return Err(self.error(token, ParseCause::RecursiveType(token.text.to_owned())));
            }
            None => return Err(self.undefined(token)),
        };
        self.types.insert(name.clone(), Named::Reading);
        let here = self.mark();
        self.rewind(definition);
        let (ty, extent) = match self.token.kind {
            _ if self.at("opaque") => (Type::Opaque(format!("%{}", Quoted(&name)).into()), LEAF),
            TokenKind::Symbol => {
                self.nested(|parser| parser.bracketed_type(Some(name.to_string())))?
            }
            _ => self.nested(Self::measured_type)?,
        };
        self.within_limits(token, extent)?;
        self.rewind(here);
        self.types.insert(name, Named::Read(ty.clone(), extent));
        Ok((ty, extent))
    }
}
