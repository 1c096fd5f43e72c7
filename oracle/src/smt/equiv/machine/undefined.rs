//! Notes undefined behaviour, one plain condition at a time. Most of the second version's is then
//! the very condition that the first has had on the way, or a weaker bound, and needs no proof.

use super::Machine;
use crate::bits::signed;
use crate::smt::equiv::world::Excluded;
use crate::smt::term::{FALSE, Kind, Node, Side, TRUE, Term, Terms};

/// Into how many ways a condition is taken apart, and how many earlier places of each are looked at.
const MAX_SPLITS: usize = 32;
const MAX_PLACES: usize = 32;

/// A condition as a term that is below a bound, or else not below it. Any other is its own term.
fn as_bound(t: &Terms, condition: Term) -> ((Term, bool), i64) {
    let is_below = t[condition].kind != Kind::Not;
    let Node { kind, args: [term, bound, _], .. } =
        t[if is_below { condition } else { t[condition].args[0] }];
    match t.value(bound).filter(|_| kind == Kind::Slt).map(|it| signed(it, t[bound].width)) {
        // The larger the number, the more the condition excludes.
        Some(bound) if t[term].width > 1 => {
            ((term, is_below), if is_below { bound } else { !bound })
        }
        _ => ((condition, true), 0),
    }
}

impl Machine<'_> {
    pub(super) fn undefined_if(&mut self, condition: Term) {
        self.undefined_where(TRUE, condition);
    }

    /// Notes each way in which `condition` may hold `when` it counts.
    pub(super) fn undefined_where(&mut self, when: Term, condition: Term) {
        if when == FALSE || condition == FALSE {
            return;
        }
        let (mut ways, mut splits) = (vec![condition], 0..MAX_SPLITS);
        while let Some(way) = ways.pop() {
            let node = self.t[way];
            let inner = self.t[node.args[0]];
            match (node.kind, inner.kind) {
                (Kind::Or, _) if splits.next().is_some() => ways.extend(node.operands()),
                (Kind::Not, Kind::And) if splits.next().is_some() => {
                    ways.extend(inner.operands().iter().map(|&operand| self.t.not(operand)));
                }
                _ => self.note_undefined(when, way),
            }
        }
    }

    fn note_undefined(&mut self, when: Term, way: Term) {
        let (key, strength) = as_bound(self.t, way);
        let mut earlier =
            self.world.excluded.get(&key).into_iter().flatten().rev().take(MAX_PLACES);
        let covers = |it: &Excluded| {
            it.strength >= strength
                && (it.when == TRUE || it.when == when)
                && self.path.passes(it.path)
                && (self.guard.passes(it.guard) || self.path.has(it.guard))
        };
        if earlier.any(covers) {
            return;
        }
        let (path, guard) = (self.path.term(), self.guard.term());
        if self.program.side == Side::Before {
            self.world.excluded.entry(key).or_default().push(Excluded {
                strength,
                path,
                guard,
                when,
            });
        }
        let counts = self.t.and(when, way);
        let here = self.t.and(guard, counts);
        if here != FALSE && !self.segment.undefined.contains(&here) {
            self.segment.undefined.push(here);
        }
    }
}
