//! The symbolic part of a state, and how two are merged.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ehfuzz_ir::ValueId;

use super::object::Contents;
use super::state::Payload;
use super::{Object, Scalar, Value};
use crate::smt::equiv::memory::{Entry, Log, Memory, ObjectId};
use crate::smt::term::{FALSE, Term, Terms};

#[derive(Clone, Default)]
pub(in crate::smt::equiv) struct Data {
    /// The values of each frame.
    pub(super) values: Vec<BTreeMap<ValueId, Value>>,
    /// The locals, and the roots that are or were isolated.
    pub objects: BTreeMap<ObjectId, Arc<Object>>,
    /// The memory that others can reach.
    pub shared: Log,
    /// The number of the last event, and of the last that may have freed something.
    pub events: Term,
    pub epoch: Term,
    /// A digest of the volatile accesses since the last event.
    pub volatile: Term,
    /// What the event or the end at which the version stands gets.
    pub shown: Vec<Scalar>,
    /// The exceptions, by slot.
    pub(super) payloads: BTreeMap<u8, Payload>,
    /// What the entry has returned.
    pub(super) result: Option<Value>,
    /// The bytes that the entry has promised to write, and may not have yet.
    pub(super) uninitialised: BTreeSet<(ObjectId, i64)>,
}

impl Data {
    pub(in crate::smt::equiv) fn new(t: &mut Terms) -> Data {
        let zero = t.constant(64, 0);
        Data { events: zero, epoch: zero, volatile: zero, ..Data::default() }
    }

    /// Moves an object into the shared memory.
    pub(in crate::smt::equiv) fn share(
        &mut self,
        t: &mut Terms,
        memory: &mut Memory,
        id: ObjectId,
        writable: bool,
    ) {
        let Some(object) = self.objects.get_mut(&id) else { return };
        memory.capture(id);
        let was_writable = object.contents == Contents::Shared { writable: true };
        if let Some(own) = object.log(t, memory, id) {
            self.shared = memory.append(Entry::Splice {
                earlier: self.shared,
                object: id,
                own,
                is_new: true,
            });
        }
        Arc::make_mut(object).contents = Contents::Shared { writable: writable || was_writable };
    }

    /// Lets an object that is not shared hold whatever the outside has left in `epoch`.
    pub(in crate::smt::equiv) fn overwrite(
        &mut self,
        memory: &mut Memory,
        id: ObjectId,
        epoch: u32,
    ) {
        if let Some(object) = self.objects.get_mut(&id) {
            Arc::make_mut(object).contents = Contents::Own(memory.append(Entry::Unknown(epoch)));
        }
    }

    /// The same for the shared memory, but for the objects that are `kept`.
    pub(in crate::smt::equiv) fn overwrite_shared(
        &mut self,
        memory: &mut Memory,
        epoch: u32,
        kept: &[ObjectId],
    ) {
        let old = std::mem::replace(&mut self.shared, memory.append(Entry::Unknown(epoch)));
        for &object in kept {
            self.shared = memory.append(Entry::Splice {
                earlier: self.shared,
                object,
                own: old,
                is_new: false,
            });
        }
    }

    /// Keeps this data if `selector`, and else takes `other`.
    pub(in crate::smt::equiv) fn blend(
        &mut self,
        t: &mut Terms,
        memory: &mut Memory,
        selector: Term,
        mut other: Data,
    ) {
        for (ours, theirs) in self.values.iter_mut().zip(&other.values) {
            // A value that only one path has defined cannot be used after they meet.
            ours.retain(|id, ours| {
                theirs.get(id).map(|theirs| *ours = ours.choose(t, selector, theirs)).is_some()
            });
        }
        for (ours, theirs) in self.payloads.values_mut().zip(other.payloads.values()) {
            *ours = Payload {
                object: ours.object.choose(t, selector, theirs.object),
                header: ours.header.choose(t, selector, theirs.header),
                identity: t.ite(selector, ours.identity, theirs.identity),
            };
        }
        for (ours, theirs) in self.shown.iter_mut().zip(&other.shown) {
            *ours = ours.choose(t, selector, *theirs);
        }
        self.result =
            self.result.as_ref().zip(other.result.as_ref()).map(|(a, b)| a.choose(t, selector, b));
        self.events = t.ite(selector, self.events, other.events);
        self.epoch = t.ite(selector, self.epoch, other.epoch);
        self.volatile = t.ite(selector, self.volatile, other.volatile);
        self.uninitialised.append(&mut other.uninitialised);

        // What is captured on one path counts as captured on both.
        self.take_on(t, memory, &other);
        other.take_on(t, memory, self);
        for ((&id, ours), theirs) in self.objects.iter_mut().zip(other.objects.values()) {
            Object::blend((id, ours), t, memory, selector, theirs);
        }
        self.shared = memory.append(Entry::Choice { selector, arms: [self.shared, other.shared] });
    }

    /// Gives this path the objects of the other, and shares those that it shares.
    fn take_on(&mut self, t: &mut Terms, memory: &mut Memory, other: &Data) {
        for (&id, theirs) in &other.objects {
            match (self.objects.get(&id), &theirs.contents) {
                (None, _) => {
                    self.objects
                        .insert(id, Arc::new(Object { alive: FALSE, ..Object::clone(theirs) }));
                }
                (Some(ours), &Contents::Shared { writable }) if !ours.is_shared() => {
                    self.share(t, memory, id, writable);
                }
                _ => {}
            }
        }
    }
}
