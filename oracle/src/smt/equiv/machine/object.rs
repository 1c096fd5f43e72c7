//! One object, and its contents while no other pointer reaches it.
//!
//! Such an object mostly holds whole scalars at concrete offsets, and splits one only when an access
//! cuts it. So a value that goes through it, or through a merge, is the term that it would be in a
//! register, and a pass that promotes it changes nothing that z3 has to look at.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use crate::smt::equiv::memory::{Entry, Location, Log, Memory, ObjectId};
use crate::smt::equiv::value::Scalar;
use crate::smt::term::{TRUE, Term, Terms};

/// The size of the widest scalar.
pub(in crate::smt::equiv) const WORD: u64 = 8;

#[derive(Clone)]
pub(in crate::smt::equiv) struct Object {
    /// In 64 bits. A root has its bounds elsewhere.
    pub size: Term,
    pub alive: Term,
    pub align: u64,
    pub storage: Storage,
    /// The `stacksave`s whose `stackrestore` frees it.
    pub marks: Vec<ObjectId>,
    pub contents: Contents,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::smt::equiv) enum Storage {
    /// It dies with the frame at this depth.
    Stack(usize),
    Heap,
    /// One that is only declared may be larger than its type.
    Global {
        constant: bool,
        declared: bool,
    },
    /// It belongs to the runtime, and may be larger than what is modelled.
    Runtime,
    Root,
}

#[derive(Clone, PartialEq, Eq)]
pub(in crate::smt::equiv) enum Contents {
    Cells(Cells),
    Own(Log),
    /// It is captured, and part of the shared memory. Those who have captured it may only read it
    /// unless it is `writable`.
    Shared {
        writable: bool,
    },
}

/// Scalars by offset. Each is a whole number of bytes wide, none overlap, and the rest is undefined.
#[derive(Clone, Default, PartialEq, Eq)]
pub(in crate::smt::equiv) struct Cells(BTreeMap<u64, Scalar>);

impl Object {
    pub(in crate::smt::equiv) fn new(size: Term, align: u64, storage: Storage) -> Object {
        let contents = Contents::Cells(Cells::default());
        Object { size, alive: TRUE, align, storage, marks: Vec::new(), contents }
    }

    pub(in crate::smt::equiv) fn root(t: &mut Terms, contents: Contents) -> Object {
        Object { contents, ..Object::new(t.constant(64, 0), 1, Storage::Root) }
    }

    /// An object of the runtime that starts with `words`.
    pub(in crate::smt::equiv) fn of_runtime(t: &mut Terms, words: &[Scalar]) -> Object {
        let (mut cells, mut size) = (BTreeMap::new(), 0);
        for &word in words {
            cells.insert(size, word);
            size += word.bytes(t);
        }
        let contents = Contents::Cells(Cells(cells));
        Object { contents, ..Object::new(t.constant(64, size), WORD, Storage::Runtime) }
    }

    pub(in crate::smt::equiv) fn is_shared(&self) -> bool {
        matches!(self.contents, Contents::Shared { .. })
    }

    /// The contents of the object with this number as a history; none if it is shared.
    pub(in crate::smt::equiv) fn log(
        &self,
        t: &mut Terms,
        memory: &mut Memory,
        id: ObjectId,
    ) -> Option<Log> {
        match &self.contents {
            Contents::Cells(cells) => Some(cells.written_on(t, memory, id, Log::UNDEFINED)),
            Contents::Own(log) => Some(*log),
            Contents::Shared { .. } => None,
        }
    }

    /// Keeps `ours` if `selector`, and else takes `theirs`. Both are shared, or neither is.
    pub(super) fn blend(
        (id, ours): (ObjectId, &mut Arc<Object>),
        t: &mut Terms,
        memory: &mut Memory,
        selector: Term,
        theirs: &Arc<Object>,
    ) {
        if Arc::ptr_eq(ours, theirs) {
            return;
        }
        let contents = match (&ours.contents, &theirs.contents) {
            (Contents::Cells(a), Contents::Cells(b)) => {
                Contents::Cells(a.choose(t, memory, selector, b))
            }
            (Contents::Shared { writable: a }, Contents::Shared { writable: b }) => {
                Contents::Shared { writable: a | b }
            }
            _ => {
                let arms = [&*ours, theirs].map(|it| it.log(t, memory, id));
                let arms =
                    arms.map(|log| log.expect("an object is shared on both paths or on none"));
                Contents::Own(memory.append(Entry::Choice { selector, arms }))
            }
        };
        let (size, alive) =
            (t.ite(selector, ours.size, theirs.size), t.ite(selector, ours.alive, theirs.alive));
        let mut marks = [&ours.marks[..], &theirs.marks].concat();
        marks.sort_unstable();
        marks.dedup();
        *ours = Arc::new(Object { size, alive, marks, contents, ..**ours });
    }
}

/// Cuts `range` at those of `edges` that lie in it, into pieces of a word at most.
pub(in crate::smt::equiv) fn pieces(
    edges: impl IntoIterator<Item = u64>,
    range: Range<u64>,
) -> Vec<Range<u64>> {
    let mut edges: Vec<_> = edges.into_iter().filter(|edge| range.contains(edge)).collect();
    edges.extend([range.start, range.end]);
    edges.sort_unstable();
    let words = |edge: &[u64]| {
        let end = edge[1];
        (edge[0]..end).step_by(WORD as usize).map(move |start| start..end.min(start + WORD))
    };
    edges.windows(2).flat_map(words).collect()
}

impl Cells {
    /// The cells that share a byte with `range`.
    fn overlapping(&self, t: &Terms, range: Range<u64>) -> Vec<(u64, Scalar)> {
        let near = self.0.range(range.start.saturating_sub(WORD - 1)..range.end);
        let cells = near.map(|(&at, &cell)| (at, cell));
        cells.filter(|&(at, cell)| at + cell.bytes(t) > range.start).collect()
    }

    /// Where the cells that share a byte with `range` start and end.
    pub(super) fn edges(&self, t: &Terms, range: Range<u64>) -> Vec<u64> {
        let cells = self.overlapping(t, range).into_iter();
        cells.flat_map(|(at, cell)| [at, at + cell.bytes(t)]).collect()
    }

    /// `log` after a write of each cell.
    pub(super) fn written_on(
        &self,
        t: &mut Terms,
        memory: &mut Memory,
        id: ObjectId,
        log: Log,
    ) -> Log {
        self.0.iter().fold(log, |earlier, (&offset, &value)| {
            let at = Location::new(id, t.constant(memory.pointer_width(), offset));
            let size = value.bytes(t);
            let aligned = offset % size == 0 && memory.info(id).align.max(1).is_multiple_of(size);
            memory.append(Entry::Write { earlier, when: TRUE, at, value, aligned })
        })
    }

    /// Up to a word.
    pub(super) fn read(&self, t: &mut Terms, memory: &mut Memory, range: Range<u64>) -> Scalar {
        let exact = self.0.get(&range.start).filter(|it| it.bytes(t) == range.end - range.start);
        if let Some(&cell) = exact {
            return cell;
        }
        let mut whole = None;
        for piece in pieces(self.edges(t, range.clone()), range) {
            let part = self.piece(t, memory, piece);
            whole = Some(whole.map_or(part, |low| memory.join(t, low, part)));
        }
        whole.expect("a read has at least one byte")
    }

    /// A range that lies in one cell, or between cells.
    fn piece(&self, t: &mut Terms, memory: &mut Memory, range: Range<u64>) -> Scalar {
        let size = range.end - range.start;
        match self.overlapping(t, range.clone()).first() {
            Some(&(at, cell)) => memory.slice(t, cell, range.start - at, size),
            None => Scalar::undefined(t, size as u32 * 8),
        }
    }

    pub(super) fn write(&mut self, t: &mut Terms, memory: &mut Memory, offset: u64, value: Scalar) {
        let end = offset + value.bytes(t);
        for (at, cell) in self.overlapping(t, offset..end) {
            self.0.remove(&at);
            for rest in
                [at..offset, end..at + cell.bytes(t)].into_iter().filter(|it| !it.is_empty())
            {
                let part = memory.slice(t, cell, rest.start - at, rest.end - rest.start);
                self.0.insert(rest.start, part);
            }
        }
        self.0.insert(offset, value);
    }

    /// Writes `value` if `condition`.
    pub(super) fn write_if(
        &mut self,
        t: &mut Terms,
        memory: &mut Memory,
        condition: Term,
        (offset, value): (u64, Scalar),
    ) {
        if condition == TRUE {
            return self.write(t, memory, offset, value);
        }
        let range = offset..offset + value.bytes(t);
        for piece in pieces(self.edges(t, range.clone()), range) {
            let new = memory.slice(t, value, piece.start - offset, piece.end - piece.start);
            let old = self.piece(t, memory, piece.clone());
            let chosen = new.choose(t, condition, old);
            self.write(t, memory, piece.start, chosen);
        }
    }

    fn choose(&self, t: &mut Terms, memory: &mut Memory, selector: Term, other: &Cells) -> Cells {
        if self == other {
            return self.clone();
        }
        let spans = self.0.iter().chain(&other.0).map(|(&at, cell)| (at, at + cell.bytes(t)));
        let mut spans: Vec<_> = spans.collect();
        spans.sort_unstable();
        let (mut cells, mut done) = (BTreeMap::new(), 0);
        for (start, end) in spans {
            let range = start.max(done)..end.max(done);
            done = range.end;
            let edges = [self, other].map(|it| it.edges(t, range.clone())).concat();
            for piece in pieces(edges, range) {
                let [a, b] = [self, other].map(|it| it.piece(t, memory, piece.clone()));
                cells.insert(piece.start, a.choose(t, selector, b));
            }
        }
        Cells(cells)
    }
}
