//! Symbolic values.

use std::rc::Rc;

use crate::smt::equiv::world::ObjectId;
use crate::smt::term::{FALSE, Kind, TRUE, Term, Terms, ones};

/// An integer, the bits of a double, or a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::smt::equiv) struct Scalar {
    /// For an address, its offset.
    pub(in crate::smt::equiv) bits: Term,
    pub(in crate::smt::equiv) poison: Term,
    /// The bits that are undefined. Where that cannot be exact, the first version gets too few and
    /// the second too many, so that a proof still holds.
    pub(in crate::smt::equiv) undef: Term,
    /// For an address, its object: always a choice among constants. Else 0.
    pub(in crate::smt::equiv) object: Term,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::smt::equiv) enum Value {
    Scalar(Scalar),
    Aggregate(Rc<[Value]>),
}

impl Scalar {
    pub(in crate::smt::equiv) fn plain(t: &mut Terms, bits: Term) -> Scalar {
        Scalar {
            bits,
            poison: FALSE,
            undef: t.like(bits, 0),
            object: t.constant(ObjectId::BITS, 0),
        }
    }

    pub(super) fn constant(t: &mut Terms, width: u32, value: u64) -> Scalar {
        let bits = t.constant(width, value);
        Scalar::plain(t, bits)
    }

    pub(super) fn undefined(t: &mut Terms, width: u32) -> Scalar {
        Scalar { undef: t.constant(width, u64::MAX), ..Scalar::constant(t, width, 0) }
    }

    pub(in crate::smt::equiv) fn pointer(
        t: &mut Terms,
        width: u32,
        object: ObjectId,
        offset: u64,
    ) -> Scalar {
        Scalar {
            object: t.constant(ObjectId::BITS, object.into()),
            ..Scalar::constant(t, width, offset)
        }
    }

    pub(super) fn offset(self, t: &mut Terms, by: u64) -> Scalar {
        Scalar { bits: t.with(Kind::Add, self.bits, by), ..self }
    }

    /// Applies an operation that only moves bits about.
    pub(super) fn moved(self, t: &mut Terms, op: impl Fn(&mut Terms, Term) -> Term) -> Scalar {
        Scalar { bits: op(t, self.bits), undef: op(t, self.undef), ..self }
    }

    pub(super) fn resized(self, t: &mut Terms, width: u32) -> Scalar {
        if t[self.bits].width == width {
            self
        } else {
            self.moved(t, |t, bits| t.resize(bits, width))
        }
    }

    pub(super) fn poisoned_if(self, t: &mut Terms, condition: Term) -> Scalar {
        Scalar { poison: t.or(self.poison, condition), ..self }
    }

    /// Whether it is poison or has an undefined bit.
    pub(super) fn is_unsure(self, t: &mut Terms) -> Term {
        let undefined = t.is_not(self.undef, 0);
        t.or(self.poison, undefined)
    }

    pub(super) fn is_null(self, t: &mut Terms) -> Term {
        let zeros = [t.is(self.object, 0), t.is(self.bits, 0)];
        t.all(zeros)
    }

    pub(in crate::smt::equiv) fn same_address(self, t: &mut Terms, other: Scalar) -> Term {
        let [ours, theirs] = [self, other].map(|it| t.resize(it.bits, 64));
        let same = [t.eq(self.object, other.object), t.eq(ours, theirs)];
        t.all(same)
    }

    /// Each object that this may point into, with the condition. 0 stands for none.
    pub(super) fn targets(self, t: &mut Terms) -> Vec<(ObjectId, Term)> {
        if let Some(id) = t.value(self.object) {
            return vec![(id as ObjectId, TRUE)];
        }
        let cone = t.cone(&[self.object], |term| t[term].width != ObjectId::BITS);
        let ids: Vec<_> = cone.into_iter().filter_map(|term| t.value(term)).collect();
        ids.into_iter().map(|id| (id as ObjectId, t.is(self.object, id))).collect()
    }

    /// This if `selector`, else `other`.
    pub(super) fn choose(self, t: &mut Terms, selector: Term, other: Scalar) -> Scalar {
        if self == other || selector == TRUE {
            return self;
        }
        // The bits of a value that is all poison or undefined do not count, so they need no choice.
        let is_void =
            |it: Scalar| it.poison == TRUE || t.value(it.undef) == Some(ones(t[it.bits].width));
        let ours = if is_void(self) { other } else { self };
        let theirs = if is_void(other) { ours } else { other };
        Scalar {
            bits: t.ite(selector, ours.bits, theirs.bits),
            object: t.ite(selector, ours.object, theirs.object),
            poison: t.ite(selector, self.poison, other.poison),
            undef: t.ite(selector, self.undef, other.undef),
        }
    }
}

impl Value {
    /// This if `selector`, else `other`, which has the same type.
    pub(super) fn choose(&self, t: &mut Terms, selector: Term, other: &Value) -> Value {
        match (self, other) {
            (Value::Scalar(ours), Value::Scalar(theirs)) => {
                Value::Scalar(ours.choose(t, selector, *theirs))
            }
            (Value::Aggregate(ours), Value::Aggregate(theirs)) => Value::Aggregate(
                ours.iter().zip(&**theirs).map(|(a, b)| a.choose(t, selector, b)).collect(),
            ),
            _ => self.clone(),
        }
    }

    pub(super) fn map(&self, change: &mut impl FnMut(Scalar) -> Scalar) -> Value {
        match self {
            Value::Scalar(scalar) => Value::Scalar(change(*scalar)),
            Value::Aggregate(members) => {
                Value::Aggregate(members.iter().map(|it| it.map(change)).collect())
            }
        }
    }

    pub(super) fn scalars(&self) -> Vec<Scalar> {
        match self {
            Value::Scalar(scalar) => vec![*scalar],
            Value::Aggregate(members) => members.iter().flat_map(Value::scalars).collect(),
        }
    }
}

impl From<Scalar> for Value {
    fn from(scalar: Scalar) -> Value {
        Value::Scalar(scalar)
    }
}
