//! Loads, stores, copies and fills.

use std::sync::Arc;

use ehfuzz_ir::meaning::Permission;
use ehfuzz_ir::{Builtin, Type};

use super::object::{Contents, Storage, pieces};
use super::{Machine, Object, OrStuck, Scalar, Value};
use crate::smt::equiv::Unmodelled;
use crate::smt::equiv::memory::{Entry, Location, Log, ObjectId, Source};
use crate::smt::term::{FALSE, Kind, TRUE, Term};

/// An access that may have more offsets than this turns its object's cells into a history.
const MAX_OFFSETS: usize = 64;
/// A fill or a copy of more bytes than this is one entry of a history, and not a write of each word.
const MAX_BYTES: u64 = 256;
/// The longest history that is read. A read recurses through it.
const MAX_HISTORY: u32 = 600;

impl Machine<'_> {
    /// The offsets that an allowed access to the cells of `object` may have, unless they are many.
    fn offsets(&mut self, object: &Object, offset: Term, size: u64) -> Option<Vec<(u64, Term)>> {
        let known = self.t.facts(offset);
        let free = known.may & !known.must;
        let Some(last) = self.t.facts(object.size).may.checked_sub(size) else {
            return Some(Vec::new());
        };
        // Counts up through the subsets of the free bits.
        let subsets = std::iter::successors(Some(0u64), |&bits| {
            Some(bits.wrapping_sub(free) & free).filter(|&next| next != 0)
        });
        let offsets = subsets.map(|bits| bits | known.must).take_while(|&at| at <= last);
        let offsets: Vec<_> = offsets.take(MAX_OFFSETS + 1).collect();
        let offsets = (offsets.len() <= MAX_OFFSETS).then_some(offsets)?;
        Some(offsets.into_iter().map(|at| (at, self.t.is(offset, at))).collect())
    }

    /// The history that holds the contents of an object.
    pub(super) fn log(&mut self, id: ObjectId, object: &Object) -> OrStuck<Log> {
        let memory = &mut self.world.memory;
        let log = object.log(self.t, memory, id).unwrap_or(self.state.data.shared);
        Ok((memory.depth(log) <= MAX_HISTORY).then_some(log).ok_or(Unmodelled::Range)?)
    }

    /// Adds to the history that holds the contents of an object.
    fn append(&mut self, id: ObjectId, entry: impl FnOnce(Log) -> Entry) -> OrStuck {
        let Some(object) = self.changeable(id)? else { return Ok(()) };
        let earlier = self.log(id, &object)?;
        let log = self.world.memory.append(entry(earlier));
        if object.is_shared() {
            self.state.data.shared = log;
        } else {
            let changed =
                Object { contents: Contents::Own(log), marks: object.marks.clone(), ..*object };
            self.state.data.objects.insert(id, Arc::new(changed));
        }
        Ok(())
    }

    /// None for an object that no defined run writes.
    fn changeable(&mut self, id: ObjectId) -> OrStuck<Option<Arc<Object>>> {
        let is_constant =
            |it: &Arc<Object>| matches!(it.storage, Storage::Global { constant: true, .. });
        Ok(self.object(id)?.filter(|object| !is_constant(object)))
    }

    /// Reads up to a word, without a check. What is read from a dead local is poison.
    pub(super) fn read(&mut self, pointer: Scalar, size: u64, align: u64) -> OrStuck<Scalar> {
        let mut found: Option<Scalar> = None;
        for (at, chosen) in pointer.targets(self.t).into_iter().rev() {
            let Some(object) = self.object(at.object)? else { continue };
            let mut value = self.read_at(&object, at, size, align)?;
            if let Storage::Stack(_) = object.storage {
                let dead = self.t.not(object.alive);
                value = value.poisoned_if(self.t, dead);
            }
            found = Some(found.map_or(value, |other| value.choose(self.t, chosen, other)));
        }
        Ok(found.unwrap_or_else(|| Scalar::undefined(self.t, size as u32 * 8)))
    }

    fn read_at(&mut self, object: &Object, at: Location, size: u64, align: u64) -> OrStuck<Scalar> {
        if let Contents::Cells(cells) = &object.contents
            && let Some(offsets) = self.offsets(object, at.offset, size)
        {
            let mut found: Option<Scalar> = None;
            for (offset, here) in offsets {
                let value = cells.read(self.t, &mut self.world.memory, offset..offset + size);
                found = Some(found.map_or(value, |other| value.choose(self.t, here, other)));
            }
            return Ok(found.unwrap_or_else(|| Scalar::undefined(self.t, size as u32 * 8)));
        }
        let log = self.log(at.object, object)?;
        Ok(self.world.memory.read(self.t, log, (at, size), align.is_multiple_of(size)))
    }

    /// Writes a scalar, without a check.
    pub(super) fn write(&mut self, pointer: Scalar, value: Scalar, align: u64) -> OrStuck {
        let value = self.stored(value);
        let size = value.bytes(self.t);
        for (at, when) in pointer.targets(self.t) {
            let Some(object) = self.changeable(at.object)? else { continue };
            let has_cells = matches!(object.contents, Contents::Cells(_));
            let Some(offsets) = has_cells.then(|| self.offsets(&object, at.offset, size)).flatten()
            else {
                let aligned = align.is_multiple_of(size);
                self.append(at.object, |earlier| Entry::Write {
                    earlier,
                    when,
                    at,
                    value,
                    aligned,
                })?;
                continue;
            };
            drop(object);
            if let Some(Contents::Cells(cells)) = self
                .state
                .data
                .objects
                .get_mut(&at.object)
                .map(|it| &mut Arc::make_mut(it).contents)
            {
                for (offset, here) in offsets {
                    let when = self.t.and(when, here);
                    cells.write_if(self.t, &mut self.world.memory, when, (offset, value));
                }
            }
        }
        Ok(())
    }

    pub(super) fn write_range(
        &mut self,
        at: Location,
        when: Term,
        length: Term,
        source: Source,
    ) -> OrStuck {
        self.append(at.object, |earlier| Entry::Range { earlier, when, at, length, source })
    }

    /// `value` in whole bytes.
    pub(super) fn stored(&mut self, value: Scalar) -> Scalar {
        value.resized(self.t, self.t[value.bits].width.next_multiple_of(8))
    }

    /// Checks an access of this type, and gives the alignment that it claims.
    pub(super) fn check_typed(
        &mut self,
        pointer: Scalar,
        ty: &Type,
        align: u32,
        access: Permission,
    ) -> OrStuck<u64> {
        let layout = self.program.layout;
        let (size, natural) =
            layout.store_size_of(ty).zip(layout.align_of(ty)).ok_or(Unmodelled::Type)?;
        let align = if align == 0 { natural } else { align.into() };
        let size = self.t.like(pointer.bits, size);
        self.check(pointer, size, align, access).map(|()| align)
    }

    pub(super) fn load(&mut self, pointer: Scalar, ty: &Type, align: u64) -> OrStuck<Value> {
        let mut scalars = Vec::new();
        for (offset, ty) in self.program.scalars(ty)? {
            let (from, width) = (pointer.offset(self.t, offset), self.program.width(&ty)?);
            let value = self.read(from, width.div_ceil(8).into(), align_at(align, offset))?;
            self.world.memory.note_move(self.t, value, true);
            scalars.push(match ty {
                Type::Ptr => self.pointer(value),
                _ => self.number(value).resized(self.t, width),
            });
        }
        Ok(self.program.assemble(ty, &mut scalars.into_iter()))
    }

    pub(super) fn store(
        &mut self,
        pointer: Scalar,
        ty: &Type,
        value: &Value,
        align: u64,
    ) -> OrStuck {
        for ((offset, _), scalar) in self.program.scalars(ty)?.into_iter().zip(value.scalars()) {
            self.keep_capture_promises(scalar);
            let to = pointer.offset(self.t, offset);
            self.write(to, scalar, align_at(align, offset))?;
        }
        Ok(())
    }

    /// `memset`, for which `from` is the byte, `memcpy` or `memmove`.
    pub(super) fn transfer(
        &mut self,
        builtin: Builtin,
        [to, from, length]: [Scalar; 3],
    ) -> OrStuck {
        let length = self.defined(length);
        let length = self.t.resize(length, self.program.pointer_width());
        self.check(to, length, 1, Permission::WRITE)?;
        if builtin == Builtin::Memset {
            return self.fill(to, from, length);
        }
        self.check(from, length, 1, Permission::READ)?;
        if builtin == Builtin::Memcpy {
            let overlap = self.overlap(to, from, length);
            self.undefined_if(overlap);
        }
        self.copy(to, from, length)
    }

    fn fill(&mut self, to: Scalar, byte: Scalar, length: Term) -> OrStuck {
        let word = byte.resized(self.t, 8).resized(self.t, 64);
        let word = word.moved(self.t, |t, byte| t.with(Kind::Mul, byte, u64::MAX / 0xff));
        let Some(length) = self.t.value(length).filter(|&length| length <= MAX_BYTES) else {
            let mut targets = to.targets(self.t).into_iter();
            return targets
                .try_for_each(|(at, when)| self.write_range(at, when, length, Source::Fill(word)));
        };
        for piece in pieces([], 0..length) {
            let value = word.resized(self.t, (piece.end - piece.start) as u32 * 8);
            let to = to.offset(self.t, piece.start);
            self.write(to, value, 1)?;
        }
        Ok(())
    }

    /// Copies cell by cell, so that poison does not spread and a pointer stays whole.
    pub(super) fn copy(&mut self, to: Scalar, from: Scalar, length: Term) -> OrStuck {
        let Some(length) = self.t.value(length).filter(|&length| length <= MAX_BYTES) else {
            return self.copy_range(to, from, length);
        };
        let mut edges = Vec::new();
        for (at, _) in from.targets(self.t) {
            edges.extend(self.edges(at, length)?);
        }
        let mut values = Vec::new();
        for piece in pieces(edges, 0..length) {
            let from = from.offset(self.t, piece.start);
            let value = self.read(from, piece.end - piece.start, 1)?;
            self.world.memory.note_move(self.t, value, false);
            values.push((to.offset(self.t, piece.start), value));
        }
        values.into_iter().try_for_each(|(to, value)| self.write(to, value, 1))
    }

    /// How far from `at` the scalars that were written there start and end.
    fn edges(&mut self, at: Location, length: u64) -> OrStuck<Vec<u64>> {
        let Some(object) = self.object(at.object)? else { return Ok(Vec::new()) };
        let (variable, start) = self.t.split_sum(at.offset);
        let start = start as u64;
        if let Contents::Cells(cells) = &object.contents {
            return Ok(match (variable, start.checked_add(length)) {
                (None, Some(end)) => cells
                    .edges(self.t, start..end)
                    .iter()
                    .map(|it| it.wrapping_sub(start))
                    .collect(),
                _ => (0..length).collect(),
            });
        }
        let (log, mut edges) = (self.log(at.object, &object)?, Vec::new());
        for log in self.world.memory.history(log) {
            if let Entry::Write { at: written, value, .. } = self.world.memory.entry(log)
                && let (part, offset) = self.t.split_sum(written.offset)
                && (written.object, part) == (at.object, variable)
            {
                let edge = (offset as u64).wrapping_sub(start);
                edges.extend([edge, edge.wrapping_add(value.bytes(self.t))]);
            }
        }
        Ok(edges)
    }

    fn copy_range(&mut self, to: Scalar, from: Scalar, length: Term) -> OrStuck {
        let mut sources = Vec::new();
        for (at, when) in from.targets(self.t) {
            let Some(object) = self.object(at.object)? else { continue };
            let log = self.log(at.object, &object)?;
            // A read of the copy may put a pointer together from its bytes.
            for log in self.world.memory.history(log) {
                if let Entry::Write { at: written, value, .. } = self.world.memory.entry(log)
                    && self.world.memory.may_overlap(written.object, at.object)
                {
                    self.number(value);
                }
            }
            let dead = if let Storage::Stack(_) = object.storage {
                self.t.not(object.alive)
            } else {
                FALSE
            };
            let poison = Scalar { poison: TRUE, ..Scalar::constant(self.t, 64, 0) };
            sources.push((Source::Copy(log, at), self.t.and_not(when, dead)));
            sources.push((Source::Fill(poison), self.t.and(when, dead)));
        }
        for (at, chosen) in to.targets(self.t) {
            for &(source, when) in &sources {
                let when = self.t.and(chosen, when);
                if when != FALSE {
                    self.write_range(at, when, length, source)?;
                }
            }
        }
        Ok(())
    }
}

/// The alignment of what lies `offset` bytes after an address with this one.
fn align_at(align: u64, offset: u64) -> u64 {
    1 << (align | offset).trailing_zeros().min(63)
}
