//! Between pointers and numbers.

use rustc_hash::FxHashMap;

use super::{Location, Memory, Origin, Outside};
use crate::smt::equiv::value::{Scalar, branches};
use crate::smt::term::{FALSE, Hint, Kind, Node, Term, Terms};

/// A choice of numbers becomes a choice of roots down to this depth. Each root costs every later read.
const CHOICE_DEPTH: u32 = 4;

/// What has been made of each pair of an object and an offset.
type Converted<T> = FxHashMap<(Term, Term), T>;

impl Memory {
    pub(in crate::smt::equiv) fn address_of(&mut self, t: &mut Terms, at: Location) -> Term {
        let base = self.base(t, at.object);
        t.sum(base, at.offset)
    }

    /// The address in `value`, which the program does not get to see. A number stays as it is.
    pub(in crate::smt::equiv) fn address(&mut self, t: &mut Terms, value: Scalar) -> Term {
        match t.value(value.object) {
            Some(0) => value.bits,
            _ => self.address_in(t, (value.object, value.bits), &mut Converted::default()),
        }
    }

    fn address_in(&mut self, t: &mut Terms, of: (Term, Term), done: &mut Converted<Term>) -> Term {
        let Some((condition, arms)) = branches(t, of) else {
            let object = t.value(of.0).unwrap_or(0) as u32;
            return if object == 0 {
                of.1
            } else {
                self.address_of(t, Location::new(object, of.1))
            };
        };
        if let Some(&known) = done.get(&of) {
            return known;
        }
        let [a, b] = arms.map(|arm| self.address_in(t, arm, done));
        *done.entry(of).or_insert(t.ite(condition, a, b))
    }

    /// `value` as a number, from which anyone may make a pointer again.
    pub(in crate::smt::equiv) fn number(&mut self, t: &mut Terms, value: Scalar) -> Scalar {
        if t.value(value.object) == Some(0) {
            return value;
        }
        value.objects(t).into_iter().for_each(|id| self.expose(id));
        Scalar { bits: self.address(t, value), object: t.like(value.object, 0), ..value }
    }

    /// `value` as a pointer: whatever is neither null nor in an object becomes a root.
    pub(in crate::smt::equiv) fn pointer(&mut self, t: &mut Terms, value: Scalar) -> Scalar {
        if t.facts(value.object).must != 0 {
            return value;
        }
        let of = (value.object, value.bits);
        let (object, bits) = self.pointer_in(t, of, CHOICE_DEPTH, &mut Converted::default());
        Scalar { object, bits, ..value }
    }

    fn pointer_in(
        &mut self,
        t: &mut Terms,
        of @ (object, bits): (Term, Term),
        depth: u32,
        done: &mut Converted<(Term, Term)>,
    ) -> (Term, Term) {
        if let Some(&known) = done.get(&of) {
            return known;
        }
        let (condition, arms, depth) = match (branches(t, of), t[bits]) {
            (Some((condition, arms)), _) => (condition, arms, depth),
            _ if t.value(object) != Some(0) || t.value(bits) == Some(0) => return of,
            (_, Node { kind: Kind::Ite, args: [condition, a, b], .. }) if depth > 0 => {
                (condition, [(object, a), (object, b)], depth - 1)
            }
            _ => {
                let (start, offset) = match t.split_sum(bits) {
                    (Some(start), offset) => (start, offset as u64),
                    (None, _) => (bits, 0),
                };
                let known = self.starting_at(start, t.side);
                let id = known.unwrap_or_else(|| self.id(Origin::Root(start)));
                return (t.like(object, id.into()), t.like(bits, offset));
            }
        };
        let [a, b] = arms.map(|arm| self.pointer_in(t, arm, depth, done));
        let made = match [a, b] == arms {
            true => of,
            false => (t.ite(condition, a.0, b.0), t.ite(condition, a.1, b.1)),
        };
        *done.entry(of).or_insert(made)
    }

    /// Notes that the pointer with this address may be any at all, whatever others have its address.
    pub(in crate::smt::equiv) fn give_provenance(&mut self, t: &mut Terms, address: Term) {
        self.provenances.insert(address, t.variable(64, Hint::Distinct));
    }

    /// What decides the object that the root with this address may access: where it came from.
    pub(in crate::smt::equiv) fn provenance(&mut self, t: &mut Terms, address: Term) -> Term {
        if let Some(&known) = self.provenances.get(&address) {
            t.share(known, t.side);
            return known;
        }
        let provenance = match t[address] {
            Node { kind: Kind::Apply(function, _), args: [epoch, at, _], .. }
                if function == Outside::Bytes as u32 =>
            {
                Outside::Provenance.apply(t, 64, [epoch, at])
            }
            Node { kind: Kind::Ite, args: [condition, a, b], .. } => {
                let [a, b] = [a, b].map(|arm| self.provenance(t, arm));
                t.ite(condition, a, b)
            }
            _ => Outside::Wildcard.apply(t, 64, [address, FALSE]),
        };
        *self.provenances.entry(address).or_insert(provenance)
    }

    /// `size` bytes of a scalar, from byte `start`.
    pub(in crate::smt::equiv) fn slice(
        &mut self,
        t: &mut Terms,
        value: Scalar,
        start: u64,
        size: u64,
    ) -> Scalar {
        if start == 0 && size == value.bytes(t) {
            return value;
        }
        self.note_split(t, value);
        let shifted = self.number(t, value).moved(t, |t, bits| t.with(Kind::LShr, bits, start * 8));
        shifted.resized(t, size as u32 * 8)
    }

    /// The scalar whose first bytes are `low`.
    pub(in crate::smt::equiv) fn join(
        &mut self,
        t: &mut Terms,
        low: Scalar,
        high: Scalar,
    ) -> Scalar {
        let (shift, width) = (t[low.bits].width, t[low.bits].width + t[high.bits].width);
        let [low, high] = [low, high].map(|part| self.number(t, part).resized(t, width));
        let high = high.moved(t, |t, bits| t.with(Kind::Shl, bits, shift.into()));
        Scalar {
            bits: t.binary(Kind::Or, low.bits, high.bits),
            undef: t.binary(Kind::Or, low.undef, high.undef),
            poison: t.or(low.poison, high.poison),
            object: low.object,
        }
    }
}
