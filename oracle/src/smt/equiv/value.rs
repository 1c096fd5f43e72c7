//! Symbolic values.

use std::sync::Arc;

use super::memory::{Location, ObjectId};
use crate::smt::term::{FALSE, Kind, Node, TRUE, Term, Terms, ones};

/// A pointer with more alternatives is taken apart by its objects alone.
const MAX_ALTERNATIVES: usize = 24;

/// An integer, the bits of a double, or a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Scalar {
    /// For a pointer, its offset.
    pub(super) bits: Term,
    pub(super) poison: Term,
    /// The bits that are undefined. Where that cannot be exact, the first version gets too few and
    /// the second too many, so that a proof still holds.
    pub(super) undef: Term,
    /// For a pointer, its object: always a choice among constants. 0 for null and for a number.
    pub(super) object: Term,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Value {
    Scalar(Scalar),
    Aggregate(Arc<[Value]>),
}

/// If an object and an offset are a choice between objects: its condition, and each arm.
pub(super) fn branches(
    t: &Terms,
    (object, bits): (Term, Term),
) -> Option<(Term, [(Term, Term); 2])> {
    let Node { kind: Kind::Ite, args: [condition, a, b], .. } = t[object] else { return None };
    let (x, y) = match t[bits] {
        Node { kind: Kind::Ite, args: [same, x, y], .. } if same == condition => (x, y),
        _ => (bits, bits),
    };
    Some((condition, [(a, x), (b, y)]))
}

impl Scalar {
    pub(super) fn bytes(self, t: &Terms) -> u64 {
        (t[self.bits].width / 8).into()
    }

    pub(super) fn plain(t: &mut Terms, bits: Term) -> Scalar {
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

    pub(super) fn pointer(t: &mut Terms, width: u32, object: ObjectId, offset: u64) -> Scalar {
        Scalar {
            object: t.constant(ObjectId::BITS, object.into()),
            ..Scalar::constant(t, width, offset)
        }
    }

    pub(super) fn offset(self, t: &mut Terms, by: u64) -> Scalar {
        let by = t.like(self.bits, by);
        Scalar { bits: t.sum(self.bits, by), ..self }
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

    /// Whether it is 0, or the constant null. A root may be null too.
    pub(super) fn is_zero(self, t: &mut Terms) -> Term {
        let zeros = [t.is(self.object, 0), t.is(self.bits, 0)];
        t.all(zeros)
    }

    /// The objects that this may point into.
    pub(super) fn objects(self, t: &Terms) -> Vec<ObjectId> {
        let cone = match t.value(self.object) {
            Some(_) => vec![self.object],
            None => t.cone(&[self.object], |term| t[term].width != ObjectId::BITS),
        };
        let ids = cone.into_iter().filter_map(|term| t.value(term));
        ids.map(|id| id as ObjectId).filter(|&id| id != 0).collect()
    }

    /// Each place that this may point to, with the condition. The object of null is 0.
    pub(super) fn targets(self, t: &mut Terms) -> Vec<(Location, Term)> {
        let (mut found, mut stack) = (Vec::new(), vec![((self.object, self.bits), TRUE)]);
        while let Some((pair, when)) = stack.pop() {
            if let Some((condition, [a, b])) = branches(t, pair) {
                stack.extend([(b, t.and_not(when, condition)), (a, t.and(when, condition))]);
            } else if found.len() == MAX_ALTERNATIVES {
                let ids = self.objects(t).into_iter().chain([0]);
                let target = |id| (Location::new(id, self.bits), t.is(self.object, id.into()));
                return ids.map(target).collect();
            } else {
                found.push((Location::new(t.value(pair.0).unwrap_or(0) as ObjectId, pair.1), when));
            }
        }
        found.retain(|target| target.1 != FALSE);
        found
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
