//! Operands and constants.

use super::lexer::{Token, TokenKind};
use super::number::is_number;
use super::{ParseCause, Parser, Result};
use crate::{BinaryOp, CastOp, Constant, Op, Operand, Type};

const LITERALS: [&str; 9] =
    ["true", "false", "null", "none", "undef", "poison", "zeroinitializer", "c", "asm"];

/// The constants that start with a word and are kept as text.
const OPAQUE_EXPRESSIONS: [&str; 15] = [
    "addrspacecast",
    "blockaddress",
    "dso_local_equivalent",
    "extractelement",
    "fcmp",
    "fpext",
    "fptrunc",
    "icmp",
    "insertelement",
    "no_cfi",
    "ptrauth",
    "ptrtoaddr",
    "select",
    "shufflevector",
    "splat",
];

/// Whether `word` starts a constant.
pub(super) fn is_constant_word(word: &str) -> bool {
    LITERALS.contains(&word)
        || OPAQUE_EXPRESSIONS.contains(&word)
        || word == "getelementptr"
        || word.parse::<CastOp>().is_ok()
        || word.parse::<BinaryOp>().is_ok()
        || is_number(word)
}

fn fits(ty: &Type, members: &[Operand]) -> bool {
    let len = match ty {
        Type::Array(array) => array.len,
        Type::Struct(of) => of.fields.len() as u64,
        _ => return false,
    };
    let has_type = |(index, it): (u64, &Operand)| it.constant_type().as_ref() == ty.member(index);
    len == members.len() as u64 && (0..).zip(members).all(has_type)
}

impl<'s> Parser<'s> {
    pub(super) fn typed_operand(&mut self) -> Result<Operand> {
        let ty = self.ty()?;
        self.operand(&ty)
    }

    pub(super) fn operand(&mut self, ty: &Type) -> Result<Operand> {
        match self.token.kind {
            TokenKind::Local => {
                let name = self.advance();
                Ok(self.value_named(name, Some(ty))?.into())
            }
            _ => self.constant(ty),
        }
    }

    pub(super) fn typed_constant(&mut self) -> Result<Operand> {
        let ty = self.ty()?;
        self.constant(&ty)
    }

    pub(super) fn constant(&mut self, ty: &Type) -> Result<Operand> {
        let first = self.token;
        let constant = match first.kind {
            TokenKind::Global if *ty == Type::Ptr => {
                self.advance();
                Some(self.symbol_operand(first)?)
            }
            TokenKind::Global if matches!(ty, Type::Opaque(_)) => Some(self.opaque_constant(ty)?),
            TokenKind::Global => None,
            TokenKind::Word if is_number(first.text) => self.literal_number(ty)?,
            TokenKind::Word if LITERALS.contains(&first.text) => Some(self.literal(ty)?),
            TokenKind::Word => Some(self.nested(|parser| parser.expression(ty))?),
            _ => self.nested(|parser| parser.aggregate(ty))?,
        };
        (constant.filter(|it| *ty != Type::Void && it.constant_type().as_ref() == Some(ty)))
            .ok_or_else(|| self.error(first, ParseCause::WrongConstant(ty.clone())))
    }

    pub(super) fn symbol_operand(&self, name: Token<'s>) -> Result<Operand> {
        self.symbols.get(&name.name()).cloned().ok_or_else(|| self.undefined(name))
    }

    fn literal(&mut self, ty: &Type) -> Result<Operand> {
        let mark = self.mark();
        Ok(match self.advance().text {
            word @ ("true" | "false") => Operand::bool(word == "true"),
            word @ ("null" | "none") if matches!(ty, Type::Opaque(_)) => {
                Constant::Opaque(ty.clone(), word.to_owned()).into()
            }
            "null" => Operand::Null,
            "none" => Operand::NoToken,
            "undef" => Operand::Undef(ty.clone()),
            "poison" => Operand::Poison(ty.clone()),
            "c" => Constant::Bytes(self.take(TokenKind::String, "a string")?.bytes().into_owned())
                .into(),
            "asm" => {
                while self.token.kind == TokenKind::Word {
                    self.advance();
                }
                self.take(TokenKind::String, "the text of the assembly")?;
                self.expect(",")?;
                self.take(TokenKind::String, "the constraints of the assembly")?;
                Constant::Opaque(Type::Ptr, self.text_since(mark)?).into()
            }
            _ => Operand::zero(ty),
        })
    }

    /// None if the members do not fit `ty`.
    fn aggregate(&mut self, ty: &Type) -> Result<Option<Operand>> {
        let packed = self.eat_pair("<", "{");
        let close = match () {
            _ if packed || self.eat("{") => "}",
            _ if self.eat("[") => "]",
            _ if self.at("<") && matches!(ty, Type::Opaque(_)) => {
                return self.opaque_constant(ty).map(Some);
            }
            _ => {
                self.refuse_function_pointer()?;
                return Err(self.expected("a value"));
            }
        };
        let members = self.list(close, Self::typed_constant)?;
        if packed {
            self.expect(">")?;
        }
        Ok(fits(ty, &members).then(|| Constant::Aggregate(ty.clone(), members).into()))
    }

    /// Keeps as text any words and then a symbol or a bracket.
    fn opaque_constant(&mut self, ty: &Type) -> Result<Operand> {
        let mark = self.mark();
        while self.token.kind == TokenKind::Word {
            self.advance();
        }
        self.skip_group()?;
        Ok(Constant::Opaque(ty.clone(), self.text_since(mark)?).into())
    }

    fn expression(&mut self, ty: &Type) -> Result<Operand> {
        let (result, op) = if let Some(op) = self.eat_keyword() {
            let flags = self.op_flags();
            self.expect("(")?;
            let value = self.typed_constant()?;
            self.expect("to")?;
            (self.ty()?, Op::Cast { op, flags, value })
        } else if let Some(op) = self.eat_keyword() {
            let flags = self.op_flags();
            self.expect("(")?;
            let result = self.ty()?;
            let lhs = self.constant(&result)?;
            self.expect(",")?;
            (result, Op::Binary { op, flags, lhs, rhs: self.typed_constant()? })
        } else if self.eat("getelementptr") {
            (ty.clone(), self.constant_gep()?)
        } else if OPAQUE_EXPRESSIONS.contains(&self.token.text) || self.peek().text == "(" {
            return self.opaque_constant(ty);
        } else {
            return Err(self.expected("a value"));
        };
        self.expect(")")?;
        Ok(Constant::Expr(result, op).into())
    }

    /// `inrange` is dropped, which only makes a program more defined.
    fn constant_gep(&mut self) -> Result<Op> {
        let flags = self.op_flags();
        if self.at("inrange") {
            self.skip_word()?;
        }
        self.expect("(")?;
        let source = self.ty()?;
        self.expect(",")?;
        let (base, mut indices) = (self.typed_constant()?, Vec::new());
        while self.eat(",") {
            self.eat("inrange");
            indices.push(self.typed_constant()?);
        }
        Ok(Op::Gep { source, flags, base, indices })
    }
}
