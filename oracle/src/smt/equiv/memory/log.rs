//! Histories of memory. Each is shared, so that equal histories have equal numbers.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Memory, ObjectId, digest};
use crate::smt::equiv::value::Scalar;
use crate::smt::term::{Term, Terms};

/// The state of some memory, as the last entry of its history.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::smt::equiv) struct Log(u32);
entity_impl!(Log, "log");

impl Log {
    /// What the outside has left at the time of the call.
    pub(in crate::smt::equiv) const INITIAL: Log = Log(0);
    pub(in crate::smt::equiv) const UNDEFINED: Log = Log(1);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::smt::equiv) struct Location {
    pub object: ObjectId,
    /// As wide as a pointer.
    pub offset: Term,
}

impl Location {
    pub(in crate::smt::equiv) fn new(object: ObjectId, offset: Term) -> Location {
        Location { object, offset }
    }

    pub(in crate::smt::equiv) fn plus(self, t: &mut Terms, bytes: u64) -> Location {
        let bytes = t.like(self.offset, bytes);
        Location { offset: t.sum(self.offset, bytes), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::smt::equiv) enum Source {
    /// A word whose bytes are all alike.
    Fill(Scalar),
    Copy(Log, Location),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::smt::equiv) enum Entry {
    Undefined,
    /// Whatever the outside has left in this epoch.
    Unknown(u32),
    /// `aligned` says that the address is a multiple of the size.
    Write {
        earlier: Log,
        when: Term,
        at: Location,
        value: Scalar,
        aligned: bool,
    },
    Range {
        earlier: Log,
        when: Term,
        at: Location,
        length: Term,
        source: Source,
    },
    /// One object, and all that may overlap it, become unknown.
    Clobber {
        earlier: Log,
        object: ObjectId,
        epoch: u32,
    },
    /// One object has a history of its own. Unless that `is_new`, the versions have been compared on it.
    Splice {
        earlier: Log,
        object: ObjectId,
        own: Log,
        is_new: bool,
    },
    Choice {
        selector: Term,
        arms: [Log; 2],
    },
}

pub(super) struct Logs {
    /// Each with the length of its longest history.
    entries: PrimaryMap<Log, (Entry, u32)>,
    ids: FxHashMap<Entry, Log>,
    digests: FxHashMap<Log, Term>,
    epochs: u32,
}

impl Logs {
    pub(super) fn new() -> Logs {
        let entries = [Entry::Unknown(0), Entry::Undefined].map(|entry| (entry, 0));
        let (ids, digests) = Default::default();
        Logs { entries: entries.into_iter().collect(), ids, digests, epochs: 0 }
    }
}

impl Entry {
    fn earlier(&self) -> &[Log] {
        match self {
            Entry::Undefined | Entry::Unknown(_) => &[],
            Entry::Write { earlier, .. }
            | Entry::Range { earlier, .. }
            | Entry::Splice { earlier, .. }
            | Entry::Clobber { earlier, .. } => std::slice::from_ref(earlier),
            Entry::Choice { arms, .. } => arms,
        }
    }
}

impl Memory {
    pub(in crate::smt::equiv) fn entry(&self, log: Log) -> Entry {
        self.logs.entries[log].0
    }

    /// How deep a read of `log` may have to look.
    pub(in crate::smt::equiv) fn depth(&self, log: Log) -> u32 {
        self.logs.entries[log].1
    }

    pub(in crate::smt::equiv) fn append(&mut self, entry: Entry) -> Log {
        let mut depth = entry.earlier().iter().map(|&log| self.depth(log)).max().unwrap_or(0);
        match entry {
            Entry::Choice { arms: [a, b], .. } if a == b => return a,
            Entry::Range { source: Source::Copy(from, _), .. }
            | Entry::Splice { own: from, .. } => depth = depth.max(self.depth(from)),
            _ => {}
        }
        let Logs { entries, ids, .. } = &mut self.logs;
        *ids.entry(entry).or_insert_with(|| entries.push((entry, depth + 1)))
    }

    /// A time at which the outside may have changed anything.
    pub(in crate::smt::equiv) fn new_epoch(&mut self) -> u32 {
        self.logs.epochs += 1;
        self.logs.epochs
    }

    /// The entries of `log` on all its paths, oldest first.
    pub(in crate::smt::equiv) fn history(&self, log: Log) -> Vec<Log> {
        let (mut seen, mut stack) = (FxHashSet::default(), vec![log]);
        while let Some(log) = stack.pop() {
            if seen.insert(log) {
                stack.extend(self.entry(log).earlier());
                if let Entry::Splice { own, is_new: true, .. } = self.entry(log) {
                    stack.push(own);
                }
            }
        }
        let mut history = Vec::from_iter(seen);
        history.sort_unstable();
        history
    }

    /// A word that is the same only for the same contents.
    pub(in crate::smt::equiv) fn digest(&mut self, t: &mut Terms, log: Log) -> Term {
        if let Some(&known) = self.logs.digests.get(&log) {
            return known;
        }
        let mut parts = Vec::new();
        let kind = match self.entry(log) {
            Entry::Undefined | Entry::Unknown(_) => return t.constant(64, log.as_u32().into()),
            Entry::Choice { selector, arms } => {
                let [a, b] = arms.map(|arm| self.digest(t, arm));
                return *self.logs.digests.entry(log).or_insert(t.ite(selector, a, b));
            }
            Entry::Write { earlier, when, at, value, .. } => {
                parts.extend([self.digest(t, earlier), when, self.address_of(t, at)]);
                parts.extend([self.address(t, value), value.poison, value.undef]);
                value.bytes(t)
            }
            Entry::Range { earlier, when, at, length, source } => {
                parts.extend([self.digest(t, earlier), when, self.address_of(t, at), length]);
                match source {
                    Source::Fill(word) => parts.extend([word.bits, word.poison, word.undef]),
                    Source::Copy(from, at) => {
                        parts.extend([self.digest(t, from), self.address_of(t, at)]);
                    }
                }
                0
            }
            Entry::Splice { earlier, object, own, .. } => {
                parts.extend([self.digest(t, earlier), self.base(t, object), self.digest(t, own)]);
                0
            }
            Entry::Clobber { earlier, epoch, .. } => {
                parts.extend([self.digest(t, earlier), t.constant(64, epoch.into())]);
                0
            }
        };
        let kind = t.constant(64, kind);
        *self.logs.digests.entry(log).or_insert(digest(t, kind, parts))
    }
}
