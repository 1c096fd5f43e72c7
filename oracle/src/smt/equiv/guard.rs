//! The condition of a path, and how paths that meet are merged.

use crate::smt::term::{FALSE, TRUE, Term, Terms};

/// How far into two guards a merge looks for one condition that tells them apart.
const LOOKAHEAD: usize = 4;

/// The conditions that a path has passed, in order, each with the conjunction up to it.
#[derive(Clone, Debug, Default)]
pub(super) struct Guard(Vec<(Term, Term)>);

impl Guard {
    pub(super) fn term(&self) -> Term {
        self.0.last().map_or(TRUE, |last| last.1)
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn has(&self, condition: Term) -> bool {
        self.0.iter().any(|passed| passed.0 == condition)
    }

    /// Whether `earlier` is the term that this guard had at some time.
    pub(super) fn passes(&self, earlier: Term) -> bool {
        earlier == TRUE || self.0.iter().any(|passed| passed.1 == earlier)
    }

    pub(super) fn push(&mut self, t: &mut Terms, condition: Term) {
        if condition != TRUE {
            self.0.push((condition, t.and(self.term(), condition)));
        }
    }

    pub(super) fn extend(&mut self, t: &mut Terms, other: &Guard) {
        for condition in other.after(0) {
            if !self.has(condition) {
                self.push(t, condition);
            }
        }
    }

    /// Whether some condition of this path plainly excludes one of the other's.
    pub(super) fn excludes(&self, t: &mut Terms, other: &Guard) -> bool {
        self.after(0).any(|ours| other.after(0).any(|theirs| t.and(ours, theirs) == FALSE))
    }

    fn after(&self, common: usize) -> impl Iterator<Item = Term> + Clone {
        self.0[common..].iter().map(|passed| passed.0)
    }

    fn common(&self, other: &Guard) -> usize {
        self.after(0).zip(other.after(0)).take_while(|(ours, theirs)| ours == theirs).count()
    }

    /// Widens this guard by `other`, which excludes it. Returns a condition that holds on this path
    /// and not on the other, and whether it is a single one.
    fn join(&mut self, t: &mut Terms, other: &Guard) -> (Term, bool) {
        let common = self.common(other);
        let (ours, theirs) = (t.all(self.after(common)), t.all(other.after(common)));
        let separates =
            |&near: &Term| other.after(common).take(LOOKAHEAD).any(|far| t.and(near, far) == FALSE);
        let single = self.after(common).take(LOOKAHEAD).find(separates);
        self.0.truncate(common);
        let either = t.or(ours, theirs);
        self.push(t, either);
        (single.unwrap_or(ours), single.is_some())
    }
}

/// Merges paths into one, those that parted last first, so that a condition meets its opposite.
/// `blend(a, b, selector, single)` makes `a` hold its own data if `selector`, and else that of `b`.
pub(super) fn merge<T>(
    t: &mut Terms,
    mut paths: Vec<(Guard, T)>,
    mut blend: impl FnMut(&mut Terms, &mut T, T, (Term, bool)),
) -> Option<(Guard, T)> {
    paths.sort_by(|a, b| a.0.after(0).cmp(b.0.after(0)));
    // What is merged so far, from the right, each with what it has in common with the path before.
    let mut waiting: Vec<((Guard, T), usize)> = Vec::new();
    while let Some(mut path) = paths.pop() {
        let before = paths.last().map_or(0, |previous| previous.0.common(&path.0));
        while let Some(((guard, data), _)) = waiting.pop_if(|next| next.1 >= before) {
            let selector = path.0.join(t, &guard);
            blend(t, &mut path.1, data, selector);
        }
        waiting.push((path, before));
    }
    waiting.pop().map(|(path, _)| path)
}
