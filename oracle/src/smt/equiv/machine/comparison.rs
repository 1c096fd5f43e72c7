//! How two pointers compare.

use super::{Machine, Scalar};
use crate::smt::equiv::memory::{LOCAL, Location};
use crate::smt::term::{FALSE, Kind, TRUE, Term};

/// Two pointers with more pairs of targets are compared by their addresses alone.
const MAX_PAIRS: usize = 64;

impl Machine<'_> {
    /// Whether `holds` of the places that two pointers point to; none if those are too many.
    fn of_targets(
        &mut self,
        pointers: [Scalar; 2],
        mut holds: impl FnMut(&mut Self, [Location; 2]) -> Term,
    ) -> Option<Term> {
        let [ours, theirs] = pointers.map(|it| it.targets(self.t));
        let mut any = (ours.len() * theirs.len() <= MAX_PAIRS).then_some(FALSE)?;
        for (&(a, first), &(b, second)) in
            ours.iter().flat_map(|a| theirs.iter().map(move |b| (a, b)))
        {
            let holds = holds(self, [a, b]);
            let holds = self.t.all([first, second, holds]);
            any = self.t.or(any, holds);
        }
        Some(any)
    }

    /// `kind` is `Eq`, `Ult` or `Slt`.
    pub(super) fn compare_pointers(&mut self, kind: Kind, a: Scalar, b: Scalar) -> Term {
        let by_targets = self.of_targets([a, b], |machine, places| match kind {
            Kind::Eq => machine.same_place(places),
            _ => machine.lies_before(kind, places),
        });
        by_targets.unwrap_or_else(|| {
            let [a, b] = [a, b].map(|it| self.world.memory.address(self.t, it));
            self.t.binary(kind, a, b)
        })
    }

    /// Whether at least `size` bytes of a live object are at `at`.
    fn holds_bytes(&mut self, at: Location, size: u64) -> Term {
        let (object, size) = (self.object(at.object).ok().flatten(), self.t.like(at.offset, size));
        object.map_or(FALSE, |object| {
            let inside = self.inside(&object, at, size);
            self.t.and(inside, object.alive)
        })
    }

    /// Objects never share a byte, and nobody guesses the address of a local that is not captured.
    fn same_place(&mut self, [a, b]: [Location; 2]) -> Term {
        if a.object == b.object {
            return self.t.eq(a.offset, b.offset);
        }
        for (null, other) in [(a, b), (b, a)] {
            if null.object == 0 && self.t.value(null.offset) == Some(0) {
                let object = self.object(other.object).ok().flatten();
                return self.is_null_at(object.as_deref(), other);
            }
        }
        let memory = &self.world.memory;
        let placed: Vec<_> = [a, b].into_iter().filter(|it| !memory.is_root(it.object)).collect();
        let hidden = (a.object | b.object) & LOCAL != 0 && !memory.may_overlap(a.object, b.object);
        let mut apart = self.t.constant(1, (hidden || placed.len() == 2).into());
        for at in placed {
            // The address of a function is that of no other thing.
            let is_function = self.symbol_function(at.object).is_some();
            let inside =
                if is_function { self.t.is(at.offset, 0) } else { self.holds_bytes(at, 1) };
            apart = self.t.and(apart, inside);
        }
        if apart == TRUE {
            return FALSE;
        }
        let distance = self.world.memory.distance(self.t, a.min(b), a.max(b));
        let same = self.t.is(distance, 0);
        self.t.and_not(same, apart)
    }

    /// No object wraps around the end of memory.
    fn lies_before(&mut self, kind: Kind, [a, b]: [Location; 2]) -> Term {
        let mut inside = FALSE;
        if a.object == b.object && kind == Kind::Ult {
            let both = [a, b].map(|at| self.holds_bytes(at, 0));
            inside = self.t.all(both);
        }
        let by_offsets = self.t.binary(Kind::Slt, a.offset, b.offset);
        if inside == TRUE {
            return by_offsets;
        }
        let [a, b] = [a, b].map(|at| self.world.memory.address_of(self.t, at));
        let by_addresses = self.t.binary(kind, a, b);
        self.t.ite(inside, by_offsets, by_addresses)
    }

    /// Whether two ranges of this length overlap without being the same.
    pub(super) fn overlap(&mut self, a: Scalar, b: Scalar, length: Term) -> Term {
        let near = |machine: &mut Self, distance: Term| {
            let t = &mut *machine.t;
            let near = [distance, t.negate(distance)].map(|it| t.binary(Kind::Ult, it, length));
            let (near, same) = (t.any(near), t.is(distance, 0));
            t.and_not(near, same)
        };
        let by_targets = self.of_targets([a, b], |machine, [a, b]| {
            if !machine.world.memory.may_overlap(a.object, b.object) {
                return FALSE;
            }
            let distance = machine.world.memory.distance(machine.t, a, b);
            near(machine, distance)
        });
        by_targets.unwrap_or_else(|| {
            let [a, b] = [a, b].map(|it| self.world.memory.address(self.t, it));
            let distance = self.t.difference(b, a);
            near(self, distance)
        })
    }
}
