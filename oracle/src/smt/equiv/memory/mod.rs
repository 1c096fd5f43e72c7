//! The memory that the two versions share with the outside.
//!
//! A pointer is an object and an offset. One that comes from outside is an object of its own, a
//! *root*, whose address, bounds and life are unknown; two roots may overlap in any way. What others
//! can reach is one history of writes ([`log`]) over unknown contents, which a call replaces. A
//! local, or a `noalias` pointer, has a history of its own until it is captured. When both versions
//! show a local in the same place the two become *partners*, and have one address ([`objects`]).

mod address;
mod log;
mod objects;
mod read;

use rustc_hash::FxHashMap;

pub(super) use log::{Entry, Location, Log, Source};
pub(super) use objects::{Isolation, LOCAL, ObjectId, Origin};
pub(super) use read::Cell;

use crate::smt::term::{Hint, Term, Terms};

/// The uninterpreted functions that describe the outside. The rest are numbered by their names.
#[derive(Clone, Copy)]
pub(super) enum Outside {
    /// Of an epoch with a size, and an address.
    Bytes,
    Poison,
    Provenance,
    /// Of a provenance: the offsets at which its object starts and ends.
    Start,
    End,
    Writable,
    /// Of a provenance and an epoch.
    Alive,
    /// Of a provenance and the address of a captured object: whether it is that object's.
    Within,
    /// Of the address in a pointer that was made from a number.
    Wildcard,
    /// Folds a sequence into one word.
    Digest,
    FirstNamed,
}

impl Outside {
    pub(super) fn apply(self, t: &mut Terms, width: u32, of: [Term; 2]) -> Term {
        /// How far a root usually is from both ends of its object.
        const ROOM: u64 = 1024;
        let hint = match self {
            Outside::Poison | Outside::Within => Hint::Usually(0),
            Outside::Start => Hint::Usually(ROOM.wrapping_neg() & crate::bits::ones(width)),
            Outside::End => Hint::Usually(ROOM),
            Outside::Writable | Outside::Alive => Hint::Usually(1),
            Outside::Provenance | Outside::Wildcard | Outside::Digest => Hint::Distinct,
            _ => Hint::Any,
        };
        t.apply(self as u32, width, hint, of)
    }
}

/// One word that is the same for the same sequence.
pub(super) fn digest(t: &mut Terms, first: Term, rest: impl IntoIterator<Item = Term>) -> Term {
    rest.into_iter().fold(first, |digest, term| Outside::Digest.apply(t, 64, [digest, term]))
}

pub(super) struct Memory {
    pointer_width: u32,
    objects: objects::Objects,
    logs: log::Logs,
    reads: read::Reads,
    provenances: FxHashMap<Term, Term>,
    /// Whether what the outside has written may be poison.
    has_poison: bool,
}

impl Memory {
    pub(super) fn new(pointer_width: u32, has_poison: bool) -> Memory {
        let (objects, reads, provenances) = Default::default();
        Memory { pointer_width, objects, logs: log::Logs::new(), reads, provenances, has_poison }
    }

    pub(super) fn pointer_width(&self) -> u32 {
        self.pointer_width
    }
}
