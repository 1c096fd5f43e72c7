//! Values, which know which of their bits the program determines.

use std::num::NonZeroU32;

use cranelift_entity::EntityRef;

use super::{Cause, Undefined, Unspecified};
use crate::bits::{cut, ones};

/// Declares an id whose `Option` is no larger than itself, since every byte of memory holds two.
macro_rules! small_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(super) struct $name(NonZeroU32);

        impl EntityRef for $name {
            fn new(index: usize) -> $name {
                $name(NonZeroU32::MIN.saturating_add(index as u32))
            }

            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }
    };
}

small_id! {
    /// A piece of memory in one run.
    ObjectId
}
small_id! {
    /// A pointer argument of one call; see [`loans`](super::loans).
    LoanId
}

/// Why some bits are not determined. Where two meet, the greater wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Taint {
    #[default]
    None,
    /// A landingpad's selector. Compilers choose the numbers, so only comparisons are known.
    Selector,
    /// They have one value in a run, which compilers may choose: an address, or a frozen value.
    Arbitrary,
    Undef,
    Poison,
    /// The poison that a load outside its object's lifetime gives. Optimisers may hoist such a load.
    Dead,
}

impl Taint {
    pub(super) fn is_poison(self) -> bool {
        self >= Taint::Poison
    }
}

/// A scalar. A pointer is an offset into its `object`, so no address exists; the integer made of a
/// pointer keeps the object, and has its bits above the object's alignment unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Val {
    pub bits: u64,
    pub unknown: u64,
    pub object: Option<ObjectId>,
    /// The argument that a pointer is based on, if a promise depends on that.
    pub loan: Option<LoanId>,
    pub taint: Taint,
}

impl Val {
    pub(super) fn known(bits: u64) -> Val {
        Val { bits, ..Val::default() }
    }

    pub(super) fn tainted(taint: Taint) -> Val {
        Val { unknown: u64::MAX, taint, ..Val::default() }
    }

    pub(super) fn pointer(object: ObjectId, offset: u64) -> Val {
        Val { bits: offset, object: Some(object), ..Val::default() }
    }

    /// A selector. That of a cleanup is 0, and only that of a filter clause is negative.
    pub(super) fn selector(number: i32) -> Val {
        let (bits, unknown) = (u64::from(number as u32), i32::MAX as u64);
        Val { bits, unknown, taint: Taint::Selector, ..Val::default() }
    }

    pub(super) fn is_known(self) -> bool {
        self.unknown == 0
    }

    pub(super) fn is_null(self) -> bool {
        self == Val::default()
    }

    /// Whether they are equal, whatever they are based on.
    pub(super) fn is_same(self, other: Val) -> bool {
        Val { loan: other.loan, ..self } == other
    }

    pub(super) fn offset(self, by: u64) -> Val {
        Val { bits: self.bits.wrapping_add(by), ..self }
    }

    /// The value as an integer of this width. Poison has no known bit.
    pub(super) fn fit(self, width: u32) -> Val {
        let unknown = if self.taint.is_poison() { ones(width) } else { cut(self.unknown, width) };
        match unknown {
            0 => Val::known(cut(self.bits, width)),
            _ => Val { bits: cut(self.bits, width), unknown, ..self },
        }
    }

    /// The bits, for a use that lets the world see them.
    pub(super) fn observe(self) -> Result<u64, Cause> {
        match self.taint {
            _ if self.is_known() => Ok(self.bits),
            Taint::Poison => Err(Undefined::Poison.into()),
            Taint::Undef => Err(Undefined::Uninitialised.into()),
            Taint::Dead => Err(Undefined::DeadObject.into()),
            _ => Err(Unspecified::ArbitraryValue.into()),
        }
    }

    /// What an operation gives if one of its operands is not wholly known.
    pub(super) fn spoiled(operands: &[Val]) -> Option<Val> {
        let unknown = operands.iter().filter(|operand| !operand.is_known());
        unknown.map(|operand| operand.taint.max(Taint::Arbitrary)).max().map(Val::tainted)
    }
}
