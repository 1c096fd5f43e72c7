//! What passes between the versions and the outside at an event and at the end: what the outside can
//! read must agree, and what it can write is then unknown, and the same in both.

use std::collections::BTreeMap;
use std::sync::Arc;

use ehfuzz_ir::meaning::{Permission, ValuePromises};

use super::machine::{Contents, Event, Storage};
use super::memory::{Entry, Isolation, ObjectId, Source};
use super::observe::Observer;
use super::value::Scalar;
use crate::smt::term::{FALSE, TRUE, Term};

/// What a call gets through its arguments.
#[derive(Default)]
struct Lent {
    /// What it may do to each object.
    objects: BTreeMap<ObjectId, Permission>,
    /// The objects that it is the first to capture.
    captured: Vec<ObjectId>,
}

impl Observer<'_> {
    fn shown(&mut self) -> Vec<Scalar> {
        let [before, after] = self.data.each_ref().map(|data| data.shown.clone());
        before.iter().zip(after).for_each(|(&before, after)| self.scalars(TRUE, before, after));
        let other = self.t.ne(self.data[0].volatile, self.data[1].volatile);
        self.differs_if(TRUE, other);
        let none = self.t.constant(64, 0);
        self.data.iter_mut().for_each(|data| data.volatile = none);
        before
    }

    /// Compares the versions at an event. If it `writes`, gives the epoch of what it has written.
    pub(super) fn event(&mut self, event: &Event, writes: bool) -> Option<u32> {
        let (lent, effects) = (self.lend(event), event.promises.memory);
        let elsewhere = effects.other | effects.errno;
        let is_shared = |it: &Self, id| !it.data[0].objects.contains_key(&id) || it.is_shared(id);
        for (&id, _) in lent.objects.iter().filter(|it| !it.1.is_empty()) {
            if !is_shared(self, id) {
                self.own(id);
            }
        }
        let is_constant = |id| self.problem.is_constant(self.memory, id);
        let reaches = |(&id, access): (&ObjectId, &Permission)| {
            !access.is_empty() && is_shared(self, id) && !is_constant(id)
        };
        if !elsewhere.is_empty() || lent.objects.iter().any(reaches) {
            self.shared();
        }
        if !writes || !(effects.arguments | elsewhere).contains(Permission::WRITE) {
            return None;
        }
        let epoch = self.memory.new_epoch();
        let may_write =
            |id: &ObjectId| lent.objects.get(id).is_some_and(|it| it.contains(Permission::WRITE));
        if elsewhere.contains(Permission::WRITE) {
            let mut kept = self.shared_objects();
            let is_writable = |id: &ObjectId| {
                self.data[0].objects[id].contents == Contents::Shared { writable: true }
            };
            kept.retain(|id| {
                !may_write(id)
                    && (!is_writable(id) || lent.captured.contains(id) && !self.stored.contains(id))
            });
            for side in 0..2 {
                let kept: Vec<_> = kept.iter().map(|&id| self.names(id)[side]).collect();
                self.data[side].overwrite_shared(self.memory, epoch, &kept);
            }
        }
        for id in lent.objects.keys().copied().filter(may_write) {
            let (shared, is_frozen) =
                (is_shared(self, id), self.memory.info(id).isolation == Some(Isolation::Frozen));
            for (side, object) in self.names(id).into_iter().enumerate().filter(|_| !is_frozen) {
                let data = &mut *self.data[side];
                if !shared {
                    data.overwrite(self.memory, object, epoch);
                } else if !elsewhere.contains(Permission::WRITE)
                    && !self.problem.is_constant(self.memory, id)
                {
                    data.shared =
                        self.memory.append(Entry::Clobber { earlier: data.shared, object, epoch });
                }
            }
        }
        Some(epoch)
    }

    fn lend(&mut self, event: &Event) -> Lent {
        let (shown, mut lent) = (self.shown(), Lent::default());
        for (&scalar, used) in shown.iter().zip(&event.uses) {
            self.forget_initialized(event, &shown, scalar, &used.initializes);
        }
        for (&scalar, used) in shown.iter().zip(&event.uses) {
            for id in
                scalar.objects(self.t).into_iter().filter(|&id| self.memory.partner(id).is_some())
            {
                let access = lent.objects.entry(id).or_insert(Permission::empty());
                *access |= event.promises.memory.arguments & used.access;
            }
            for id in self.isolated(scalar) {
                let was_shared = self.is_shared(id);
                if was_shared || !used.keeps.is_empty() {
                    self.capture(id, used.keeps.contains(Permission::WRITE));
                    lent.captured.extend((!was_shared).then_some(id));
                }
            }
        }
        lent
    }

    /// Nobody sees the bytes that a callee writes first, unless it throws before it has.
    fn forget_initialized(
        &mut self,
        event: &Event,
        shown: &[Scalar],
        pointer: Scalar,
        ranges: &[std::ops::Range<i64>],
    ) {
        let [(at, TRUE)] = pointer.targets(self.t)[..] else { return };
        let Some(object) = self.data[0].objects.get(&at.object).filter(|_| !ranges.is_empty())
        else {
            return;
        };
        let dies = event.unwinds_out && matches!(object.storage, Storage::Stack(_));
        let uses = shown.iter().filter(|it| it.objects(self.t).contains(&at.object)).count();
        let Some(mut log) = object.log(self.t, self.memory, at.object) else { return };
        if uses > 1 || !event.promises.nounwind && !dies {
            return;
        }
        for range in ranges {
            let (at, length) = (
                at.plus(self.t, range.start as u64),
                self.t.like(at.offset, range.end.abs_diff(range.start)),
            );
            let source = Source::Fill(Scalar { poison: TRUE, ..Scalar::constant(self.t, 64, 0) });
            log = self.memory.append(Entry::Range { earlier: log, when: TRUE, at, length, source });
        }
        self.data[0]
            .objects
            .entry(at.object)
            .and_modify(|it| Arc::make_mut(it).contents = Contents::Own(log));
    }

    /// When the second version has a local that a `tail` call could reach.
    pub(super) fn reaches_local(&mut self, event: &Event) -> Term {
        let (effects, data) = (event.promises.memory, &*self.data[1]);
        let lent = data
            .shown
            .iter()
            .zip(&event.uses)
            .filter(|it| !(effects.arguments & it.1.access).is_empty());
        let lent: Vec<_> = lent.flat_map(|it| it.0.objects(self.t)).collect();
        let reached = data.objects.iter().filter(|(id, object)| {
            object.storage == Storage::Stack(event.depth)
                && (lent.contains(id) || object.is_shared() && !effects.other.is_empty())
        });
        reached.fold(FALSE, |any, (_, object)| self.t.or(any, object.alive))
    }

    /// Compares the versions where they have ended: by a return, by a throw, or else for good.
    pub(super) fn end(
        &mut self,
        parameters: &[(ObjectId, &ValuePromises)],
        returns: bool,
        throws: bool,
    ) {
        let objects = self.data[0].objects.iter();
        self.ignored
            .extend(objects.filter(|it| matches!(it.1.storage, Storage::Stack(_))).map(|it| it.0));
        let is_dead = |it: &ValuePromises| {
            it.byval.is_some() || it.dead_on_return == u64::MAX || throws && it.dead_on_unwind
        };
        self.ignored.extend(parameters.iter().filter(|it| is_dead(it.1)).map(|it| it.0));
        for scalar in self.shown() {
            self.isolated(scalar).into_iter().for_each(|id| self.capture(id, true));
        }
        for &(id, _) in parameters.iter().filter(|_| returns || throws) {
            if self.data[0].objects.contains_key(&id) && !self.is_shared(id) {
                self.own(id);
            }
        }
        self.shared();
    }
}
