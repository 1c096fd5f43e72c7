//! The contents of one object.
//!
//! Memory holds whole scalars at concrete offsets, and splits one only when an access cuts it. So a
//! value that goes through memory, or through a merge of memories, is the term that it would be in a
//! register, and a pass that promotes it changes nothing that z3 has to look at.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::Scalar;
use crate::smt::equiv::world::ObjectId;
use crate::smt::term::{FALSE, Kind, TRUE, Term, Terms};

/// The size of the widest scalar.
const WORD: u64 = 8;

#[derive(Clone)]
pub(in crate::smt::equiv) struct Object {
    /// In 64 bits.
    pub(super) size: Term,
    pub(super) alive: Term,
    pub(super) align: u64,
    pub(super) storage: Storage,
    /// What it was before the call, if it is older than that.
    pub(super) original: Option<Rc<Object>>,
    /// The `stacksave`s whose `stackrestore` frees it.
    pub(super) marks: Vec<ObjectId>,
    /// By offset. Each is a whole number of bytes wide, and none overlap.
    pub(super) cells: BTreeMap<u64, Scalar>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Storage {
    /// It dies with the frame at this depth.
    Stack(usize),
    Heap,
    Variable,
    Constant,
    /// It belongs to the outside or to the runtime, and may be larger than what is modelled.
    Foreign,
}

fn bytes(t: &Terms, value: Scalar) -> u64 {
    (t[value.bits].width / 8).into()
}

impl Object {
    pub(super) fn new(size: Term, align: u64, storage: Storage) -> Object {
        Object {
            size,
            alive: TRUE,
            align,
            storage,
            original: None,
            marks: Vec::new(),
            cells: BTreeMap::new(),
        }
    }

    pub(in crate::smt::equiv) fn foreign(t: &mut Terms, size: u64) -> Object {
        Object::new(t.constant(64, size), WORD, Storage::Foreign)
    }

    /// The cells that share a byte with `range`.
    fn overlapping(&self, t: &Terms, range: Range<u64>) -> Vec<(u64, Scalar)> {
        let near = self.cells.range(range.start.saturating_sub(WORD - 1)..range.end);
        near.map(|(&at, &cell)| (at, cell))
            .filter(|&(at, cell)| at + bytes(t, cell) > range.start)
            .collect()
    }

    /// Cuts `range` at the edges of the cells of `objects`, into pieces of a word at most.
    pub(super) fn pieces(t: &Terms, objects: &[&Object], range: Range<u64>) -> Vec<Range<u64>> {
        let cells = objects.iter().flat_map(|object| object.overlapping(t, range.clone()));
        let mut edges: Vec<_> = cells.flat_map(|(at, cell)| [at, at + bytes(t, cell)]).collect();
        edges.retain(|edge| range.contains(edge));
        edges.extend([range.start, range.end]);
        edges.sort_unstable();
        let words = |edge: &[u64]| {
            let end = edge[1];
            (edge[0]..end).step_by(WORD as usize).map(move |start| start..end.min(start + WORD))
        };
        edges.windows(2).flat_map(words).collect()
    }

    /// Up to a word. With it comes the condition that it is pieced together from an address and
    /// something else.
    pub(super) fn read(&self, t: &mut Terms, range: Range<u64>) -> (Scalar, Term) {
        let width = (range.end - range.start) as u32 * 8;
        if let Some(&cell) = self.cells.get(&range.start).filter(|cell| t[cell.bits].width == width)
        {
            return (cell, FALSE);
        }
        let (mut whole, mut mixed) = (Scalar::constant(t, width, 0), FALSE);
        for piece in Object::pieces(t, &[self], range.clone()) {
            let shift = (piece.start - range.start) * 8;
            let part = self
                .piece(t, piece)
                .resized(t, width)
                .moved(t, |t, bits| t.with(Kind::Shl, bits, shift));
            let object = if shift == 0 { part.object } else { whole.object };
            let foreign = t.ne(object, part.object);
            mixed = t.or(mixed, foreign);
            whole = Scalar {
                bits: t.binary(Kind::Or, whole.bits, part.bits),
                undef: t.binary(Kind::Or, whole.undef, part.undef),
                poison: t.or(whole.poison, part.poison),
                object,
            };
        }
        (whole, mixed)
    }

    /// A range that lies in one cell, or between cells.
    fn piece(&self, t: &mut Terms, range: Range<u64>) -> Scalar {
        let width = (range.end - range.start) as u32 * 8;
        match self.overlapping(t, range.clone()).first() {
            Some(&(at, cell)) => cell
                .moved(t, |t, bits| t.with(Kind::LShr, bits, (range.start - at) * 8))
                .resized(t, width),
            None if matches!(self.storage, Storage::Variable | Storage::Constant) => {
                Scalar::constant(t, width, 0)
            }
            None => Scalar::undefined(t, width),
        }
    }

    pub(in crate::smt::equiv) fn write(&mut self, t: &mut Terms, offset: u64, value: Scalar) {
        let end = offset + bytes(t, value);
        for (at, cell) in self.overlapping(t, offset..end) {
            let rest =
                [at..offset, end..at + bytes(t, cell)].into_iter().filter(|rest| !rest.is_empty());
            let rest: Vec<_> = rest.map(|rest| (rest.start, self.piece(t, rest))).collect();
            self.cells.remove(&at);
            self.cells.extend(rest);
        }
        self.cells.insert(offset, value);
    }

    /// Writes `value` if `condition`.
    pub(super) fn write_if(&mut self, t: &mut Terms, condition: Term, offset: u64, value: Scalar) {
        if condition == TRUE {
            return self.write(t, offset, value);
        }
        let changed = Object {
            cells: BTreeMap::from([(offset, value)]),
            ..Object::new(self.size, 1, self.storage)
        };
        for piece in Object::pieces(t, &[self], offset..offset + bytes(t, value)) {
            let (new, old) = (changed.piece(t, piece.clone()), self.piece(t, piece.clone()));
            let chosen = new.choose(t, condition, old);
            self.write(t, piece.start, chosen);
        }
    }

    /// Keeps `ours` if `selector`, and else takes `theirs`.
    pub(super) fn blend(ours: &mut Rc<Object>, t: &mut Terms, selector: Term, theirs: &Rc<Object>) {
        if Rc::ptr_eq(ours, theirs) {
            return;
        }
        let mut cells = BTreeMap::new();
        if ours.cells == theirs.cells {
            cells.clone_from(&ours.cells);
        } else {
            let mut done = 0;
            let spans = ours
                .cells
                .iter()
                .chain(&theirs.cells)
                .map(|(&at, &cell)| (at, at + bytes(t, cell)));
            let mut spans: Vec<_> = spans.collect();
            spans.sort_unstable();
            for (start, end) in spans {
                for piece in Object::pieces(t, &[ours, theirs], start.max(done)..end.max(done)) {
                    let (a, b) = (ours.piece(t, piece.clone()), theirs.piece(t, piece.clone()));
                    cells.insert(piece.start, a.choose(t, selector, b));
                }
                done = done.max(end);
            }
        }
        let (size, alive) =
            (t.ite(selector, ours.size, theirs.size), t.ite(selector, ours.alive, theirs.alive));
        let mut marks = [&ours.marks[..], &theirs.marks].concat();
        marks.sort_unstable();
        marks.dedup();
        let original = ours.original.clone().or_else(|| theirs.original.clone());
        *ours = Rc::new(Object {
            size,
            alive,
            align: ours.align,
            storage: ours.storage,
            original,
            marks,
            cells,
        });
    }
}
