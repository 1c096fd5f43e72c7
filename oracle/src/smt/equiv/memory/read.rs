//! Reads a history, from its newest write back to the one that answers.
//!
//! Where the distance between a read and a write is a constant, the result is the very term that was
//! written, so a pass that forwards a store changes nothing that z3 has to look at.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Entry, Location, Log, Memory, Outside, Source};
use crate::smt::equiv::value::Scalar;
use crate::smt::term::{FALSE, Kind, Side, TRUE, Term, Terms};

/// Bytes that the outside has left, and that a version has read.
#[derive(Clone, Copy)]
pub(in crate::smt::equiv) struct Cell {
    pub epoch: u32,
    pub at: Location,
    pub value: Scalar,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Read {
    at: Location,
    size: u64,
    aligned: bool,
    /// Whether single writes are passed over, as if they were elsewhere.
    skips_writes: bool,
}

/// Gives as many bytes as are read, from some way into a write.
type Part<'a> = &'a dyn Fn(&mut Memory, &mut Terms, u64) -> Scalar;

#[derive(Default)]
pub(super) struct Reads {
    known: FxHashMap<(Side, Log, Read), Scalar>,
    /// For an epoch and the variable part of an address, the size of the cell at each constant part.
    /// The first read of some bytes makes their cell, and later ones use it in whole or in part.
    sizes: FxHashMap<(u32, Option<Term>), BTreeMap<i64, u64>>,
    cells: Vec<Cell>,
    /// The poison of the cells that the first version has copied without loading them.
    copied: FxHashSet<Term>,
    splits_cells: bool,
    /// How many entries have been looked at.
    work: usize,
}

impl Memory {
    /// Up to a word. `aligned` says that the address is a multiple of the size.
    pub(in crate::smt::equiv) fn read(
        &mut self,
        t: &mut Terms,
        log: Log,
        (at, size): (Location, u64),
        aligned: bool,
    ) -> Scalar {
        self.look_up(t, log, Read { at, size, aligned, skips_writes: false })
    }

    /// A byte that no single write has touched.
    pub(in crate::smt::equiv) fn read_unwritten(
        &mut self,
        t: &mut Terms,
        log: Log,
        at: Location,
    ) -> Scalar {
        self.look_up(t, log, Read { at, size: 1, aligned: true, skips_writes: true })
    }

    pub(in crate::smt::equiv) fn cells(&self) -> &[Cell] {
        &self.reads.cells
    }

    pub(in crate::smt::equiv) fn work(&self) -> usize {
        self.reads.work
    }

    /// Whether it has mattered that a cell is poison as a whole or not at all.
    pub(in crate::smt::equiv) fn splits_cells(&self) -> bool {
        self.reads.splits_cells
    }

    pub(super) fn note_split(&mut self, t: &Terms, value: Scalar) {
        self.reads.splits_cells |= is_cell(t, value);
    }

    /// A copy keeps poison byte by byte, and a load does not.
    pub(in crate::smt::equiv) fn note_move(&mut self, t: &Terms, value: Scalar, is_load: bool) {
        match (t.side, is_load) {
            (Side::Before, false) if is_cell(t, value) => {
                _ = self.reads.copied.insert(value.poison)
            }
            (Side::Before, true) => _ = self.reads.copied.remove(&value.poison),
            (_, true) => self.reads.splits_cells |= self.reads.copied.contains(&value.poison),
            _ => {}
        }
    }

    fn look_up(&mut self, t: &mut Terms, log: Log, read: Read) -> Scalar {
        let log = self.first_relevant(t, log, read);
        if let Some(&known) = self.reads.known.get(&(t.side, log, read)) {
            return known;
        }
        let value = match self.entry(log) {
            Entry::Undefined => Scalar::undefined(t, read.size as u32 * 8),
            Entry::Unknown(epoch) | Entry::Clobber { epoch, .. } => self.unknown(t, epoch, read),
            Entry::Choice { selector, arms } => {
                let [a, b] = arms.map(|arm| self.look_up(t, arm, read));
                a.choose(t, selector, b)
            }
            Entry::Splice { object, own, .. } if object == read.at.object => {
                self.look_up(t, own, read)
            }
            Entry::Splice { earlier, object, own, .. } => {
                let start = Location::new(object, t.like(read.at.offset, 0));
                let at = Location::new(object, self.distance(t, start, read.at));
                let (inner, outer) =
                    (self.look_up(t, own, Read { at, ..read }), self.look_up(t, earlier, read));
                let [root, object] = [read.at.object, object].map(|id| self.base(t, id));
                let of = [self.provenance(t, root), object];
                let within = Outside::Within.apply(t, 1, of);
                inner.choose(t, within, outer)
            }
            Entry::Write { earlier, when, at, value, aligned } => {
                let distance = self.distance(t, read.at, at);
                match t.split_sum(distance) {
                    (None, distance) => self.near(
                        t,
                        [log, earlier],
                        read,
                        when,
                        distance,
                        (value.bytes(t), &|memory, t, start| {
                            memory.slice(t, value, start, read.size)
                        }),
                    ),
                    _ => {
                        let old = self.look_up(t, earlier, read);
                        let new = self.overlay(t, old, value, distance, aligned && read.aligned);
                        new.choose(t, when, old)
                    }
                }
            }
            Entry::Range { earlier, when, at, length, source } => {
                let distance = self.distance(t, read.at, at);
                match (t.split_sum(distance), t.value(length)) {
                    ((None, distance), Some(length)) => self.near(
                        t,
                        [log, earlier],
                        read,
                        when,
                        distance,
                        (length, &|memory, t, start| {
                            let start = t.like(at.offset, start);
                            memory.source(t, source, start, read.size)
                        }),
                    ),
                    _ => {
                        let (old, start) = (self.look_up(t, earlier, read), t.negate(distance));
                        let new = self.source(t, source, start, read.size);
                        self.overlay_range(t, old, new, start, length).choose(t, when, old)
                    }
                }
            }
        };
        self.reads.known.insert((t.side, log, read), value);
        value
    }

    /// Passes the entries that plainly leave the bytes alone.
    fn first_relevant(&mut self, t: &mut Terms, mut log: Log, read: Read) -> Log {
        loop {
            self.reads.work += 1;
            let (earlier, at, length) = match self.entry(log) {
                Entry::Write { earlier, .. } if read.skips_writes => (earlier, None, None),
                Entry::Write { earlier, at, value, .. } => {
                    (earlier, Some(at), Some(value.bytes(t)))
                }
                Entry::Range { earlier, at, length, .. } => (earlier, Some(at), t.value(length)),
                Entry::Clobber { earlier, object, .. } | Entry::Splice { earlier, object, .. }
                    if !self.may_overlap(object, read.at.object) =>
                {
                    (earlier, None, None)
                }
                _ => return log,
            };
            if let Some(at) = at.filter(|at| self.may_overlap(at.object, read.at.object)) {
                let distance = self.distance(t, read.at, at);
                let ((None, distance), Some(length)) = (t.split_sum(distance), length) else {
                    return log;
                };
                let distance = i128::from(distance);
                if distance < read.size.into() && distance + i128::from(length) > 0 {
                    return log;
                }
            }
            log = earlier;
        }
    }

    /// How far `to` lies after `from`.
    pub(in crate::smt::equiv) fn distance(
        &mut self,
        t: &mut Terms,
        from: Location,
        to: Location,
    ) -> Term {
        let [from, to] = match from.object == to.object {
            true => [from.offset, to.offset],
            false => [from, to].map(|at| self.address_of(t, at)),
        };
        t.difference(to, from)
    }

    /// A read that shares bytes with the newest write, which starts `distance` bytes after it.
    fn near(
        &mut self,
        t: &mut Terms,
        [log, earlier]: [Log; 2],
        read: Read,
        when: Term,
        distance: i64,
        (length, part): (u64, Part<'_>),
    ) -> Scalar {
        let left = length.wrapping_add_signed(distance);
        if distance > 0 || left < read.size {
            let edge = if distance > 0 { distance as u64 } else { left };
            let low = Read { size: edge, aligned: false, ..read };
            let high = Read { at: read.at.plus(t, edge), size: read.size - edge, ..low };
            let [low, high] = [low, high].map(|part| self.look_up(t, log, part));
            return self.join(t, low, high);
        }
        let new = part(self, t, distance.unsigned_abs());
        if when == TRUE {
            return new;
        }
        let old = self.look_up(t, earlier, read);
        new.choose(t, when, old)
    }

    fn source(&mut self, t: &mut Terms, source: Source, start: Term, size: u64) -> Scalar {
        match source {
            Source::Fill(word) => word.resized(t, size as u32 * 8),
            Source::Copy(log, from) => {
                let at = Location { offset: t.sum(from.offset, start), ..from };
                self.read(t, log, (at, size), false)
            }
        }
    }

    /// `old` after `new` is written `distance` bytes on from it.
    fn overlay(
        &mut self,
        t: &mut Terms,
        old: Scalar,
        new: Scalar,
        distance: Term,
        aligned: bool,
    ) -> Scalar {
        let (size, written) = (old.bytes(t), new.bytes(t));
        let same = t.is(distance, 0);
        if aligned && size == written {
            return new.choose(t, same, old);
        }
        let reach = t.with(Kind::Add, distance, written - 1);
        let touches = t.with(Kind::Ult, reach, size + written - 1);
        // Eight bytes make each shift positive, and the distance then fits in four bits.
        let biased = t.with(Kind::Add, distance, 8);
        let biased = t.resize(biased, 4);
        let biased = t.resize(biased, 64);
        let biased = t.with(Kind::Shl, biased, 3);
        let (up, whole) = (t.with(Kind::Sub, biased, 64), t.constant(64, 64));
        let down = t.binary(Kind::Sub, whole, biased);
        let moved = |t: &mut Terms, bits: Term| {
            let bits = t.resize(bits, 64);
            let (up, down) = (t.binary(Kind::Shl, bits, up), t.binary(Kind::LShr, bits, down));
            let bits = t.binary(Kind::Or, up, down);
            t.resize(bits, size as u32 * 8)
        };
        let mask = t.like(new.bits, u64::MAX);
        let mask = moved(t, mask);
        let number = Scalar { bits: self.address(t, new), ..new }.moved(t, moved);
        let mixed = self.masked(t, old, number, mask).choose(t, touches, old);
        if size == written { new.choose(t, same, mixed) } else { mixed }
    }

    /// `old`, which starts `start` bytes into a range, with the bytes inside it taken from `new`.
    fn overlay_range(
        &mut self,
        t: &mut Terms,
        old: Scalar,
        new: Scalar,
        start: Term,
        length: Term,
    ) -> Scalar {
        let (mut mask, mut inside) = (t.like(old.bits, 0), Vec::new());
        for byte in 0..old.bytes(t) {
            let at = t.with(Kind::Add, start, byte);
            let is_inside = t.binary(Kind::Ult, at, length);
            let (set, clear) = (t.like(mask, 0xff << (8 * byte)), t.like(mask, 0));
            let bits = t.ite(is_inside, set, clear);
            mask = t.binary(Kind::Or, mask, bits);
            inside.push(is_inside);
        }
        let (all, any) = (t.all(inside.iter().copied()), t.any(inside));
        if all == any {
            return new.choose(t, all, old);
        }
        let number = Scalar { bits: self.address(t, new), ..new };
        let mixed = self.masked(t, old, number, mask).choose(t, any, old);
        new.choose(t, all, mixed)
    }

    /// `old` with the bits under `mask`, which is not 0, taken from the number `new`.
    fn masked(&mut self, t: &mut Terms, old: Scalar, new: Scalar, mask: Term) -> Scalar {
        let mix = |t: &mut Terms, old: Term, new: Term| {
            let (old, new) = (t.and_not(old, mask), t.binary(Kind::And, new, mask));
            t.binary(Kind::Or, old, new)
        };
        let (old_bits, keeps_some) = (self.address(t, old), t.is_not(mask, u64::MAX));
        let old_poison = t.and(keeps_some, old.poison);
        Scalar {
            bits: mix(t, old_bits, new.bits),
            undef: mix(t, old.undef, new.undef),
            poison: t.or(old_poison, new.poison),
            object: t.like(old.object, 0),
        }
    }

    /// What the outside has left.
    fn unknown(&mut self, t: &mut Terms, epoch: u32, read: Read) -> Scalar {
        let address = self.address_of(t, read.at);
        let (variable, start) = t.split_sum(address);
        let (mut done, mut whole) = (0, None);
        while done < read.size {
            let (at, left) = (start.wrapping_add_unsigned(done), read.size - done);
            let sizes = self.reads.sizes.entry((epoch, variable)).or_default();
            let holder =
                sizes.range(..=at).next_back().map(|(from, &size)| (at.abs_diff(*from), size));
            let holder = holder.filter(|(skipped, size)| skipped < size);
            let (skipped, size) = holder.unwrap_or_else(|| {
                let room = sizes.range(at..).next().map_or(left, |next| next.0.abs_diff(at));
                (0, *sizes.entry(at).or_insert(left.min(room)))
            });
            let from = read.at.plus(t, done.wrapping_sub(skipped));
            let of = [t.constant(64, u64::from(epoch) << 4 | size), self.address_of(t, from)];
            let bits = Outside::Bytes.apply(t, size as u32 * 8, of);
            let poison = if self.has_poison { Outside::Poison.apply(t, 1, of) } else { FALSE };
            let value = Scalar { poison, ..Scalar::plain(t, bits) };
            self.reads.cells.extend(holder.is_none().then_some(Cell { epoch, at: from, value }));
            let taken = left.min(size - skipped);
            let part = self.slice(t, value, skipped, taken);
            whole = Some(whole.map_or(part, |low| self.join(t, low, part)));
            done += taken;
        }
        whole.expect("a read has at least one byte")
    }
}

fn is_cell(t: &Terms, value: Scalar) -> bool {
    matches!(t[value.poison].kind, Kind::Apply(function, _) if function == Outside::Poison as u32)
}
