//! When what the second version shows is not allowed by what the first shows.

use super::machine::{Scalar, Seen};
use super::world::LOCAL;
use crate::smt::term::{FALSE, Kind, TRUE, Term, Terms};

#[derive(Default)]
pub(super) struct Observer {
    /// The pointers to local objects shown so far: when, and by each version.
    locals: Vec<(Term, [Scalar; 2])>,
}

impl Observer {
    /// The ways in which two halts may differ, which are both reached if `here`.
    pub(super) fn differences(
        &mut self,
        t: &mut Terms,
        here: Term,
        before: &Seen,
        after: &Seen,
    ) -> Vec<Term> {
        let mut pairs: Vec<(Scalar, Scalar)> = Vec::new();
        match (before, after) {
            (Seen::Call { callee, args }, Seen::Call { callee: other, args: theirs })
                if callee == other && args.len() == theirs.len() =>
            {
                pairs.extend(args.iter().copied().zip(theirs.iter().copied()));
            }
            (
                Seen::End { how, values, globals },
                Seen::End { how: other, values: theirs, globals: visible },
            ) if how == other && values.len() == theirs.len() && globals.len() == visible.len() => {
                pairs.extend(
                    values
                        .iter()
                        .chain(globals)
                        .copied()
                        .zip(theirs.iter().chain(visible).copied()),
                );
            }
            _ => return vec![TRUE],
        }
        let mut differences = Vec::new();
        for (before, after) in pairs {
            if t[before.bits].width != t[after.bits].width {
                return vec![TRUE];
            }
            if before != after || t.facts(before.object).may & u64::from(LOCAL) != 0 {
                differences.extend(self.scalars(t, here, before, after));
            }
        }
        differences.retain(|&differs| differs != FALSE);
        if differences.contains(&TRUE) { vec![TRUE] } else { differences }
    }

    /// Poison allows anything, and so does each undefined bit.
    fn scalars(&mut self, t: &mut Terms, here: Term, before: Scalar, after: Scalar) -> [Term; 3] {
        let fixed = t.not(before.undef);
        let matters = t.is_not(fixed, 0);
        let matters = t.and_not(matters, before.poison);

        let unsure = t.binary(Kind::And, after.undef, fixed);
        let unsure = t.is_not(unsure, 0);
        let unsure = t.or(unsure, after.poison);

        let (ours, theirs) =
            (t.binary(Kind::And, before.bits, fixed), t.binary(Kind::And, after.bits, fixed));
        let other = [t.ne(ours, theirs), t.ne(before.object, after.object)];
        let other = t.any(other);
        let local = [before, after].map(|pointer| t.is_negative(pointer.object));
        let local = t.all(local);
        let other = t.and_not(other, local);

        let shown = t.and(matters, local);
        let moved =
            if shown == FALSE { FALSE } else { self.moved(t, [here, shown], [before, after]) };
        [t.and(matters, unsure), t.and(matters, other), t.and(shown, moved)]
    }

    /// Each version places its own objects, but an address shown twice must be the same twice.
    fn moved(&mut self, t: &mut Terms, when: [Term; 2], now: [Scalar; 2]) -> Term {
        let mut moved = FALSE;
        for &(then, earlier) in &self.locals {
            let [ours, theirs] = [0, 1].map(|side| earlier[side].same_address(t, now[side]));
            let split = t.and_not(ours, theirs);
            let split = t.and(then, split);
            moved = t.or(moved, split);
        }
        let when = t.all(when);
        match self.locals.iter_mut().find(|known| known.1 == now) {
            Some(known) => known.0 = t.or(known.0, when),
            None => self.locals.push((when, now)),
        }
        moved
    }
}
