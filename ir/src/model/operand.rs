//! Operands and constants.

use std::sync::Arc;

use super::{FuncId, GlobalId, Op, Type, ValueId};

/// What an instruction reads. Cloning is cheap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A parameter or an instruction's result.
    Value(ValueId),
    /// An integer of at most 64 bits.
    Int {
        /// Its width.
        bits: u32,
        /// Its value, zero-extended.
        value: u64,
    },
    /// A double, as its bits.
    Double(u64),
    /// The null pointer.
    Null,
    /// The token `none`.
    NoToken,
    /// A variable's address.
    Global(GlobalId),
    /// A function's address.
    Function(FuncId),
    /// `undef`.
    Undef(Type),
    /// `poison`.
    Poison(Type),
    /// Any other constant.
    Const(Arc<Constant>),
}

/// A constant that is not a plain scalar.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// `zeroinitializer` of an aggregate or opaque type.
    Zero(Type),
    /// `c"..."`, an array of `i8`.
    Bytes(Vec<u8>),
    /// A struct or an array, member by member.
    Aggregate(Type, Vec<Operand>),
    /// A constant expression of this type: a cast, a binary operation or a `getelementptr`.
    Expr(Type, Op),
    /// Anything else, as its text without the type.
    Opaque(Type, String),
}

impl Operand {
    /// An integer constant; `value` is cut to `bits`.
    pub fn int(bits: u32, value: u64) -> Operand {
        Operand::Int { bits, value: value & u64::MAX.checked_shr(64 - bits.min(64)).unwrap_or(0) }
    }

    /// An `i32` constant.
    pub fn i32(value: i32) -> Operand {
        Operand::int(32, value as u64)
    }

    /// An `i1` constant.
    pub fn bool(value: bool) -> Operand {
        Operand::int(1, value.into())
    }

    /// The constant of type `ty` whose bits are all zero.
    pub fn zero(ty: &Type) -> Operand {
        match ty {
            Type::Int(bits @ ..=64) => Operand::int(*bits, 0),
            Type::Double => Operand::Double(0),
            Type::Ptr => Operand::Null,
            Type::Token => Operand::NoToken,
            _ => Constant::Zero(ty.clone()).into(),
        }
    }

    /// The value, unless this is a constant.
    pub fn as_value(&self) -> Option<ValueId> {
        match self {
            Operand::Value(value) => Some(*value),
            _ => None,
        }
    }

    /// The zero-extended value of an integer constant.
    pub fn as_int(&self) -> Option<u64> {
        match self {
            Operand::Int { value, .. } => Some(*value),
            _ => None,
        }
    }

    /// The sign-extended value of an integer constant.
    pub fn as_signed(&self) -> Option<i64> {
        match *self {
            Operand::Int { bits: bits @ 1..=64, value } => {
                Some((value as i64) << (64 - bits) >> (64 - bits))
            }
            _ => None,
        }
    }

    /// The value of an integer constant of up to 128 bits. Only the bits of its width count.
    pub fn as_wide(&self) -> Option<i128> {
        let Operand::Const(constant) = self else { return self.as_int().map(i128::from) };
        match &**constant {
            Constant::Zero(Type::Int(..=128)) => Some(0),
            Constant::Opaque(Type::Int(..=128), text) => {
                text.parse().ok().or(text.parse::<u128>().ok().map(|it| it as i128))
            }
            _ => None,
        }
    }

    /// The type, if this is a constant. [`Function::type_of`](super::Function::type_of) takes any operand.
    #[inline]
    pub fn constant_type(&self) -> Option<Type> {
        Some(match self {
            Operand::Value(_) => return None,
            Operand::Int { bits, .. } => Type::Int(*bits),
            Operand::Double(_) => Type::Double,
            Operand::Null | Operand::Global(_) | Operand::Function(_) => Type::Ptr,
            Operand::NoToken => Type::Token,
            Operand::Undef(ty) | Operand::Poison(ty) => ty.clone(),
            Operand::Const(constant) => match &**constant {
                Constant::Bytes(bytes) => Type::array(bytes.len() as u64, Type::I8),
                Constant::Zero(ty)
                | Constant::Aggregate(ty, _)
                | Constant::Expr(ty, _)
                | Constant::Opaque(ty, _) => ty.clone(),
            },
        })
    }
}

impl From<ValueId> for Operand {
    fn from(value: ValueId) -> Operand {
        Operand::Value(value)
    }
}

impl From<Constant> for Operand {
    fn from(constant: Constant) -> Operand {
        Operand::Const(Arc::new(constant))
    }
}
