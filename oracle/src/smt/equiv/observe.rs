//! When what the second version shows is not allowed by what the first shows.
//!
//! Two histories of memory that start alike can differ only where one of them has written. So each
//! written piece is read from both. The bytes of a longer range are compared at one unknown offset.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::Problem;
use super::machine::{Data, Storage, pieces};
use super::memory::{Entry, Isolation, LOCAL, Location, Log, Memory, ObjectId, Origin};
use super::value::{Scalar, branches};
use crate::smt::term::{FALSE, Hint, Kind, Side, TRUE, Term, Terms};

const SIDES: [Side; 2] = [Side::Before, Side::After];
/// Constant offsets count from the middle of the numbers, so that none is negative.
const MIDDLE: u64 = 1 << 63;

/// The unknown offset at which each range is compared. One serves every event.
pub(super) type Probes = FxHashMap<(Location, Term), Term>;

/// The comparison of two versions at one event or end. Objects have the first version's names.
pub(super) struct Observer<'a> {
    pub(super) problem: &'a Problem<'a>,
    pub(super) t: &'a mut Terms,
    pub(super) memory: &'a mut Memory,
    pub(super) probes: &'a mut Probes,
    pub(super) data: [&'a mut Data; 2],
    /// Each way in which they may differ.
    pub(super) differences: Vec<Term>,
    /// The objects that no longer count, such as the locals of a run that has ended.
    pub(super) ignored: BTreeSet<ObjectId>,
    /// The objects to which memory holds a pointer.
    pub(super) stored: BTreeSet<ObjectId>,
}

/// The constant offsets at which a write starts and ends, and whether it is aligned.
type Span = (u64, u64, bool);

/// Where one of two histories has written.
#[derive(Default)]
struct Written {
    /// By object and the variable part of the offset.
    scalars: BTreeMap<(ObjectId, Option<Term>), Vec<Span>>,
    /// Without a length for a whole object.
    ranges: BTreeSet<(Location, Option<Term>)>,
}

impl Observer<'_> {
    pub(super) fn differs_if(&mut self, when: Term, condition: Term) {
        let difference = self.t.and(when, condition);
        if difference != FALSE && !self.differences.contains(&difference) {
            self.differences.push(difference);
        }
    }

    /// Makes partners of the locals that two pointers may point into.
    fn pair(&mut self, before: Scalar, after: Scalar) {
        if self.t.facts(before.object).may & u64::from(LOCAL) == 0 {
            return;
        }
        let is_local = |it: &(Location, Term)| it.0.object & LOCAL != 0;
        let [ours, theirs] = [before, after]
            .map(|it| it.targets(self.t).into_iter().filter(is_local).collect::<Vec<_>>());
        for (index, &(at, when)) in ours.iter().enumerate() {
            let twin = theirs.iter().find(|it| it.1 == when).or(theirs.get(index));
            let Some(&(Location { object: other, .. }, _)) = twin else { continue };
            let is_taken = self.name_before(other).is_some_and(|it| self.alive(0, it) != FALSE);
            let is_object = |id| {
                matches!(self.memory.origin(id), Some(Origin::Allocated(..) | Origin::Thrown(_)))
            };
            let fits = self.memory.info(at.object).align <= self.memory.info(other).align;
            if self.memory.partner(at.object).is_none()
                && !is_taken
                && fits
                && is_object(at.object)
                && is_object(other)
            {
                self.memory.pair(self.t, at.object, other);
            }
        }
    }

    /// The first version's name for an object of the second.
    fn name_before(&self, id: ObjectId) -> Option<ObjectId> {
        if id & LOCAL == 0 {
            return Some(id);
        }
        let partners =
            self.data[0].objects.iter().filter(|it| self.memory.partner(*it.0) == Some(id));
        partners.max_by_key(|it| it.1.alive != FALSE).map(|it| *it.0)
    }

    fn alive(&self, side: usize, id: ObjectId) -> Term {
        self.data[side]
            .objects
            .get(&id)
            .map_or(if id & LOCAL == 0 { TRUE } else { FALSE }, |it| it.alive)
    }

    /// The object of `pointer` by the second version's names, and when it has none.
    fn renamed(
        &mut self,
        pointer: Scalar,
        done: &mut FxHashMap<Term, (Term, Term)>,
    ) -> (Term, Term) {
        if self.t.facts(pointer.object).may & u64::from(LOCAL) == 0 {
            return (pointer.object, FALSE);
        } else if let Some(&known) = done.get(&pointer.object) {
            return known;
        }
        let renamed = match branches(self.t, (pointer.object, pointer.bits)) {
            Some((condition, arms)) => {
                let [a, b] =
                    arms.map(|(object, _)| self.renamed(Scalar { object, ..pointer }, done));
                (self.t.ite(condition, a.0, b.0), self.t.ite(condition, a.1, b.1))
            }
            None => {
                match self.memory.partner(self.t.value(pointer.object).unwrap_or(0) as ObjectId) {
                    Some(partner) => (self.t.like(pointer.object, partner.into()), FALSE),
                    None => (pointer.object, TRUE),
                }
            }
        };
        *done.entry(pointer.object).or_insert(renamed)
    }

    /// Requires `after` to refine `before` `when` they count. Poison allows anything, and so does
    /// each undefined bit.
    pub(super) fn scalars(&mut self, when: Term, before: Scalar, after: Scalar) {
        self.pair(before, after);
        let (object, unpaired) = self.renamed(before, &mut FxHashMap::default());
        if (Scalar { object, ..before }) == after && unpaired == FALSE {
            return;
        }
        let t = &mut *self.t;
        let fixed = t.not(before.undef);
        let matters = t.is_not(fixed, 0);
        let matters = t.and_not(matters, before.poison);
        let matters = t.and(when, matters);
        if matters == FALSE {
            return;
        }
        let unsure = t.binary(Kind::And, after.undef, fixed);
        let unsure = if before.undef == after.undef { FALSE } else { t.is_not(unsure, 0) };
        let poison = if before.poison == after.poison { FALSE } else { after.poison };
        let (mut bits, mut foreign) = ([before.bits, after.bits], FALSE);
        if object != after.object {
            bits = [before, after].map(|it| self.memory.address(self.t, it));
            let [(ours, is_root), (theirs, is_root_too)] =
                [before, after].map(|it| self.provenance(it));
            let all = [is_root, is_root_too, self.t.ne(ours, theirs), self.t.is_not(bits[0], 0)];
            foreign = self.t.all(all);
        }
        let [ours, theirs] = bits.map(|bits| self.t.binary(Kind::And, bits, fixed));
        let other = self.t.ne(ours, theirs);
        [unsure, poison, other, foreign, unpaired]
            .into_iter()
            .for_each(|it| self.differs_if(matters, it));
    }

    /// The provenance of a pointer, and when that is a root's.
    fn provenance(&mut self, pointer: Scalar) -> (Term, Term) {
        let (mut provenance, mut is_root) = (self.t.constant(64, 0), FALSE);
        for (at, when) in pointer.targets(self.t).into_iter().rev() {
            if let Some(&Origin::Root(address)) = self.memory.origin(at.object) {
                let own = self.memory.provenance(self.t, address);
                provenance = if is_root == FALSE { own } else { self.t.ite(when, own, provenance) };
                is_root = self.t.or(is_root, when);
            }
        }
        (provenance, is_root)
    }

    /// The isolated objects that `pointer` may point into, and that both versions have.
    pub(super) fn isolated(&self, pointer: Scalar) -> Vec<ObjectId> {
        let mut ids = pointer.objects(self.t);
        ids.retain(|&id| {
            self.data[0].objects.contains_key(&id) && self.memory.partner(id).is_some()
        });
        ids
    }

    pub(super) fn names(&self, id: ObjectId) -> [ObjectId; 2] {
        [id, self.memory.partner(id).unwrap_or(id)]
    }

    /// Whether either version has this object in its shared memory.
    pub(super) fn is_shared(&self, id: ObjectId) -> bool {
        let mut objects =
            self.data.iter().zip(self.names(id)).filter_map(|(data, id)| data.objects.get(&id));
        objects.any(|object| object.is_shared())
    }

    /// Moves an object into the shared memory of both versions.
    pub(super) fn capture(&mut self, id: ObjectId, writable: bool) {
        if self.memory.info(id).isolation == Some(Isolation::Frozen) {
            return;
        }
        for (side, name) in self.names(id).into_iter().enumerate() {
            self.t.side = SIDES[side];
            self.data[side].share(self.t, self.memory, name, writable);
        }
        self.t.side = Side::Both;
    }

    /// Requires an object to be there in the second version whenever it is in the first.
    pub(super) fn exists(&mut self, id: ObjectId) {
        let names = self.names(id);
        let [ours, theirs] = [0, 1].map(|side| self.data[side].objects.get(&names[side]).cloned());
        let Some(ours) =
            ours.filter(|it| it.storage != Storage::Root && !self.ignored.contains(&id))
        else {
            return;
        };
        let Some(theirs) = theirs else { return self.differs_if(ours.alive, TRUE) };
        let (dead, smaller) =
            (self.t.not(theirs.alive), self.t.binary(Kind::Ult, theirs.size, ours.size));
        self.differs_if(ours.alive, dead);
        self.differs_if(ours.alive, smaller);
        let shares_address =
            |it: &ObjectId| *it != id && self.memory.partner(*it) == Some(names[1]);
        let others: Vec<_> = self.data[0].objects.keys().copied().filter(shares_address).collect();
        others.into_iter().for_each(|other| self.differs_if(ours.alive, self.alive(0, other)));
    }

    /// Compares an object that is not shared. Whoever reads it captures what it points to.
    pub(super) fn own(&mut self, id: ObjectId) {
        self.exists(id);
        let (names, mut logs) = (self.names(id), Vec::new());
        for (data, name) in self.data.iter().zip(names) {
            let object = data.objects.get(&name);
            logs.extend(object.and_then(|it| it.log(self.t, self.memory, name)));
        }
        let Ok(logs) = <[Log; 2]>::try_from(logs) else { return };
        let mut written = self.written(logs);
        written
            .ranges
            .insert((Location::new(id, self.t.constant(self.memory.pointer_width(), 0)), None));
        self.histories(logs, written);
    }

    /// Compares the shared memory, with all that it points to.
    pub(super) fn shared(&mut self) {
        loop {
            for id in self.memory.exposed().clone() {
                if self.data[0].objects.contains_key(&id) && self.memory.partner(id).is_some() {
                    self.capture(id, true);
                    self.stored.insert(id);
                }
            }
            let (logs, exposed) =
                (self.data.each_ref().map(|data| data.shared), self.memory.exposed().len());
            let written = self.written(logs);
            self.histories(logs, written);
            if (logs, exposed)
                == (self.data.each_ref().map(|data| data.shared), self.memory.exposed().len())
            {
                break;
            }
        }
        self.shared_objects().into_iter().for_each(|id| self.exists(id));
    }

    pub(super) fn shared_objects(&self) -> Vec<ObjectId> {
        self.data[0].objects.iter().filter(|it| it.1.is_shared()).map(|it| *it.0).collect()
    }

    fn written(&mut self, logs: [Log; 2]) -> Written {
        let mut written = Written::default();
        for (side, log) in logs.into_iter().enumerate() {
            for log in self.memory.history(log) {
                let start = self.t.constant(self.memory.pointer_width(), 0);
                let (at, length, scalar) = match self.memory.entry(log) {
                    Entry::Write { at, value, aligned, .. } => {
                        (at, None, Some((value.bytes(self.t), aligned)))
                    }
                    Entry::Range { at, length, .. } => (at, Some(length), None),
                    Entry::Splice { object, is_new: true, .. } => {
                        (Location::new(object, start), None, None)
                    }
                    _ => continue,
                };
                let object = if side == 0 { Some(at.object) } else { self.name_before(at.object) };
                let Some(object) = object.filter(|&id| self.counts(id)) else { continue };
                let Some((size, aligned)) = scalar else {
                    written.ranges.insert((Location { object, ..at }, length));
                    continue;
                };
                let (variable, start) = self.t.split_sum(at.offset);
                let start = MIDDLE.wrapping_add_signed(start).min(u64::MAX - size);
                written.scalars.entry((object, variable)).or_default().push((
                    start,
                    start + size,
                    aligned,
                ));
            }
        }
        written
    }

    /// Nothing reads a variable of the module's own that the second version has dropped.
    fn counts(&self, id: ObjectId) -> bool {
        let (before, after) = (self.problem.before, self.problem.after);
        let is_dropped = |name: &String| {
            let is_own = |id| before.module.globals[id].symbol.linkage.is_local();
            after.names.global(name).is_none() && before.names.global(name).is_some_and(is_own)
        };
        self.alive(0, id) != FALSE
            && !self.ignored.contains(&id)
            && !matches!(self.memory.origin(id), Some(Origin::Symbol(name)) if is_dropped(name))
    }

    fn histories(&mut self, logs: [Log; 2], written: Written) {
        let width = self.memory.pointer_width();
        for (&(object, variable), spans) in &written.scalars {
            let edges: BTreeSet<_> = spans.iter().flat_map(|span| [span.0, span.1]).collect();
            let cut = |span: &Span| pieces(edges.range(span.0..span.1).copied(), span.0..span.1);
            let cuts: BTreeSet<_> =
                spans.iter().flat_map(cut).map(|it| (it.start, it.end)).collect();
            for (start, end) in cuts {
                let offset = self.t.constant(width, start.wrapping_sub(MIDDLE));
                let offset = variable.map_or(offset, |variable| self.t.sum(variable, offset));
                let aligned = spans.contains(&(start, end, true));
                let [before, after] = self
                    .read(Location::new(object, offset), |memory, t, side, at| {
                        memory.read(t, logs[side], (at, end - start), aligned)
                    });
                let counts = self.counts_at(Location::new(object, offset));
                self.scalars(counts, before, after);
                for id in self.isolated(before) {
                    self.capture(id, true);
                    self.stored.insert(id);
                }
            }
        }
        for &(start, length) in &written.ranges {
            let key = (start, length.unwrap_or(FALSE));
            let probe =
                *self.probes.entry(key).or_insert_with(|| self.t.variable(width, Hint::Any));
            let at = Location { offset: self.t.sum(start.offset, probe), ..start };
            let [before, after] =
                self.read(at, |memory, t, side, at| memory.read_unwritten(t, logs[side], at));
            if before == after
                || before.is_unsure(self.t) == TRUE && self.t.value(before.undef) == Some(0xff)
            {
                continue;
            }
            let mut counts = self.counts_at(at);
            if let Some(length) = length {
                let inside = self.t.binary(Kind::Ult, probe, length);
                counts = self.t.and(counts, inside);
            }
            for (&(_, variable), spans) in written.scalars.iter().filter(|it| it.0.0 == at.object) {
                for &(start, end, _) in spans {
                    let from = self.t.constant(width, start.wrapping_sub(MIDDLE));
                    let from = variable.map_or(from, |variable| self.t.sum(variable, from));
                    let distance = self.t.difference(at.offset, from);
                    let is_written = self.t.with(Kind::Ult, distance, end - start);
                    counts = self.t.and_not(counts, is_written);
                }
            }
            self.scalars(counts, before, after);
        }
    }

    /// When the first version has a byte there that anyone could read.
    fn counts_at(&mut self, at: Location) -> Term {
        let Some(object) = self.data[0].objects.get(&at.object) else { return TRUE };
        if object.storage == Storage::Root {
            return object.alive;
        }
        let offset = self.t.resize(at.offset, 64);
        let inside = self.t.binary(Kind::Ult, offset, object.size);
        self.t.and(object.alive, inside)
    }

    /// What each version has at a place.
    fn read(
        &mut self,
        at: Location,
        read: impl Fn(&mut Memory, &mut Terms, usize, Location) -> Scalar,
    ) -> [Scalar; 2] {
        let names = self.names(at.object);
        let values = [0, 1].map(|side| {
            self.t.side = SIDES[side];
            read(self.memory, self.t, side, Location { object: names[side], ..at })
        });
        self.t.side = Side::Both;
        values
    }
}
