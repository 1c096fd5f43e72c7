//! Loads, stores and the lives of objects.

use std::rc::Rc;

use ehfuzz_ir::{Type, ValueId};

use super::constant::leaves;
use super::object::Storage;
use super::{Machine, Object, OrStuck, Scalar, Value};
use crate::smt::equiv::Unmodelled;
use crate::smt::equiv::world::{ObjectId, Origin};
use crate::smt::term::{FALSE, Kind, TRUE, Term, Wrap};
use crate::types::members;

/// The most offsets that one access may have.
const MAX_OFFSETS: usize = 2048;
/// The most bytes that one intrinsic may fill or copy.
const MAX_BYTES: u64 = 1 << 14;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
}

/// Where an access may land, and when.
struct AccessTarget {
    object: ObjectId,
    offset: u64,
    when: Term,
}

impl Machine<'_> {
    /// Makes an object. No run is at the same point twice, so the point names it.
    pub(super) fn allocate(&mut self, object: Object) -> Scalar {
        let key = self.state.control.progress(self.program);
        let id = self.world.id(Origin::Allocated(self.program.side, key));
        self.state.data.objects.insert(id, Rc::new(object));
        Scalar::pointer(self.t, self.program.pointer_width(), id, 0)
    }

    pub(super) fn alloca(
        &mut self,
        inst: ValueId,
        ty: &Type,
        count: Option<Scalar>,
        align: u32,
    ) -> OrStuck<Scalar> {
        let layout = self.program.layout;
        let (each, natural) =
            layout.size_of(ty).zip(layout.align_of(ty)).ok_or(Unmodelled::Type)?;
        let mut size = self.t.constant(64, each);
        if let Some(count) = count {
            let count = self.defined(count);
            let count = self.t.resize(count, 64);
            let wraps = self.t.binary(Kind::Wraps(Wrap::UMul), count, size);
            self.unmodelled_if(wraps, Unmodelled::Range);
            size = self.t.binary(Kind::Mul, count, size);
        }
        let storage = Storage::Stack(self.depth());
        let mut object =
            Object::new(size, if align == 0 { natural } else { align.into() }, storage);
        if self.program.shape(self.frame().function).starts_dead.contains(inst) {
            object.alive = FALSE;
        }
        // Those of the entry block that have a constant size are part of the frame.
        if self.frame().block != self.function().entry() || self.t.value(size).is_none() {
            let is_mark = |it: &Object| it.storage == storage && it.align == 0;
            object
                .marks
                .extend(self.state.data.objects.iter().filter(|it| is_mark(it.1)).map(|it| it.0));
        }
        Ok(self.allocate(object))
    }

    /// A mark is an empty object without an alignment.
    pub(super) fn stack_save(&mut self) -> Scalar {
        let size = self.t.constant(64, 0);
        self.allocate(Object::new(size, 0, Storage::Stack(self.depth())))
    }

    pub(super) fn stack_restore(&mut self, pointer: Scalar) -> OrStuck {
        for (mark, when) in pointer.targets(self.t) {
            if self.object(mark)?.is_none_or(|mark| mark.align != 0) {
                self.unmodelled_if(when, Unmodelled::Frame);
            }
            self.state.data.objects.retain(|_, object| {
                if object.marks.contains(&mark) {
                    Rc::make_mut(object).alive = self.t.and_not(object.alive, when);
                }
                when != TRUE || !object.marks.contains(&mark)
            });
        }
        Ok(())
    }

    /// Both markers leave the contents undefined.
    pub(super) fn lifetime(&mut self, pointer: Scalar, alive: Term) -> OrStuck {
        for (id, when) in pointer.targets(self.t) {
            let when = self.t.and_not(when, pointer.poison);
            let Some(old) = self.object(id)?.filter(|_| when != FALSE) else { continue };
            let inside = self.t.is_not(pointer.bits, 0);
            let odd = if matches!(old.storage, Storage::Stack(_)) {
                self.t.and(when, inside)
            } else {
                when
            };
            self.unmodelled_if(odd, Unmodelled::Pointer);
            let mut new = Rc::new(Object {
                alive,
                marks: old.marks.clone(),
                ..Object::new(old.size, old.align, old.storage)
            });
            if when != TRUE {
                Object::blend(&mut new, self.t, when, &old);
            }
            self.state.data.objects.insert(id, new);
        }
        Ok(())
    }

    /// Notes when an access of `size` bytes is not allowed.
    pub(super) fn check(
        &mut self,
        pointer: Scalar,
        size: u64,
        align: u64,
        access: Access,
    ) -> OrStuck {
        self.undefined_if_unsure(pointer);
        let offset = self.t.resize(pointer.bits, 64);
        for (id, when) in pointer.targets(self.t) {
            let Some(object) = self.object(id)? else {
                let null = self.t.is(offset, 0);
                let wrong = if id == 0 { self.t.and(when, null) } else { when };
                self.undefined_if(wrong);
                let unknown = self.t.and_not(when, wrong);
                self.unmodelled_if(unknown, Unmodelled::Pointer);
                continue;
            };
            self.keep_memory_promises(&object, access, when);
            let t = &mut *self.t;
            let room = t.with(Kind::Sub, object.size, size);
            let skew = t.with(Kind::And, offset, align - 1);
            let outside = [
                t.with(Kind::Ult, object.size, size),
                t.binary(Kind::Ult, room, offset),
                if align > object.align { TRUE } else { t.is_not(skew, 0) },
            ];
            let outside = t.any(outside);
            let forbidden = access == Access::Write && object.storage == Storage::Constant;
            let dead = if forbidden { TRUE } else { t.not(object.alive) };
            let (dead, outside) = (t.and(when, dead), t.and(when, outside));
            self.undefined_if(dead);
            match object.storage {
                Storage::Foreign => self.unmodelled_if(outside, Unmodelled::Pointer),
                _ => self.undefined_if(outside),
            }
        }
        Ok(())
    }

    /// Every place that an allowed access may have.
    fn spots(&mut self, pointer: Scalar, size: u64) -> OrStuck<Vec<AccessTarget>> {
        let facts = self.t.facts(pointer.bits);
        let free = facts.may & !facts.must;
        let mut spots = Vec::new();
        for (id, chosen) in pointer.targets(self.t) {
            let Some(object) = self.object(id)? else { continue };
            let Some(last) = self.t.facts(object.size).may.checked_sub(size) else { continue };
            // Counts up through the subsets of the free bits.
            let subsets = std::iter::successors(Some(0u64), |&bits| {
                Some(bits.wrapping_sub(free) & free).filter(|&next| next != 0)
            });
            for offset in subsets.map(|bits| bits | facts.must).take_while(|&offset| offset <= last)
            {
                let here = self.t.is(pointer.bits, offset);
                spots.push(AccessTarget { object: id, offset, when: self.t.and(chosen, here) });
                if spots.len() > MAX_OFFSETS {
                    return Err(Unmodelled::Range.into());
                }
            }
        }
        spots.retain(|spot| spot.when != FALSE);
        Ok(spots)
    }

    /// Reads up to a word, without a check.
    pub(super) fn read(&mut self, pointer: Scalar, size: u64) -> OrStuck<Scalar> {
        let mut found: Option<Scalar> = None;
        for AccessTarget { object, offset, when } in self.spots(pointer, size)? {
            let Some(object) = self.object(object)? else { continue };
            let (value, mixed) = object.read(self.t, offset..offset + size);
            let mixed = self.t.and(when, mixed);
            self.unmodelled_if(mixed, Unmodelled::Address);
            found = Some(found.map_or(value, |other| value.choose(self.t, when, other)));
        }
        Ok(found.unwrap_or_else(|| Scalar::undefined(self.t, size as u32 * 8)))
    }

    /// Writes a scalar, without a check.
    pub(super) fn write(&mut self, pointer: Scalar, value: Scalar) -> OrStuck {
        let value = self.stored(value);
        for AccessTarget { object, offset, when } in
            self.spots(pointer, (self.t[value.bits].width / 8).into())?
        {
            self.change(object, |object, t| object.write_if(t, when, offset, value))?;
        }
        Ok(())
    }

    /// `value` in whole bytes.
    pub(super) fn stored(&mut self, value: Scalar) -> Scalar {
        value.resized(self.t, self.t[value.bits].width.next_multiple_of(8))
    }

    pub(super) fn check_typed(
        &mut self,
        pointer: Scalar,
        ty: &Type,
        align: u32,
        access: Access,
    ) -> OrStuck {
        let layout = self.program.layout;
        let (size, natural) =
            layout.store_size_of(ty).zip(layout.align_of(ty)).ok_or(Unmodelled::Type)?;
        leaves(ty, layout)?;
        self.check(pointer, size, if align == 0 { natural } else { align.into() }, access)
    }

    pub(super) fn load(&mut self, pointer: Scalar, ty: &Type) -> OrStuck<Value> {
        let Some(members) = members(ty, self.program.layout) else {
            let width = self.program.width(ty)?;
            return Ok(self.read(pointer, width.div_ceil(8).into())?.resized(self.t, width).into());
        };
        let values = members.into_iter().map(|(offset, ty)| {
            let pointer = pointer.offset(self.t, offset);
            self.load(pointer, ty)
        });
        values.collect::<OrStuck<_>>().map(Value::Aggregate)
    }

    pub(super) fn store(&mut self, pointer: Scalar, ty: &Type, value: &Value) -> OrStuck {
        for ((offset, _), scalar) in
            leaves(ty, self.program.layout)?.into_iter().zip(value.scalars())
        {
            let pointer = pointer.offset(self.t, offset);
            self.write(pointer, scalar)?;
        }
        Ok(())
    }

    /// The length of a memory intrinsic.
    pub(super) fn length(&mut self, length: Scalar) -> OrStuck<u64> {
        let length = self.defined(length);
        Ok(self.t.value(length).filter(|&length| length <= MAX_BYTES).ok_or(Unmodelled::Range)?)
    }

    pub(super) fn fill(&mut self, to: Scalar, byte: Scalar, length: u64) -> OrStuck {
        let word = byte
            .resized(self.t, 64)
            .moved(self.t, |t, byte| t.with(Kind::Mul, byte, u64::MAX / 0xff));
        for piece in Object::pieces(self.t, &[], 0..length) {
            let (to, value) = (
                to.offset(self.t, piece.start),
                word.resized(self.t, (piece.end - piece.start) as u32 * 8),
            );
            self.write(to, value)?;
        }
        Ok(())
    }

    /// Copies cell by cell, so that poison does not spread and a pointer stays whole.
    pub(super) fn copy(&mut self, to: Scalar, from: Scalar, length: u64) -> OrStuck {
        let mut sources = Vec::new();
        for (id, _) in from.targets(self.t) {
            sources.extend(self.object(id)?);
        }
        let pieces: Vec<_> = match self
            .t
            .value(from.bits)
            .filter(|start| start.checked_add(2 * MAX_BYTES).is_some())
        {
            Some(start) => {
                let sources: Vec<_> = sources.iter().map(|object| &**object).collect();
                let pieces = Object::pieces(self.t, &sources, start..start + length).into_iter();
                pieces.map(|piece| (piece.start - start, piece.end - piece.start)).collect()
            }
            None => (0..length).map(|at| (at, 1)).collect(),
        };
        let mut values = Vec::new();
        for (at, size) in pieces {
            let from = from.offset(self.t, at);
            values.push((to.offset(self.t, at), self.read(from, size)?));
        }
        values.into_iter().try_for_each(|(to, value)| self.write(to, value))
    }

    /// Whether two ranges of this length overlap without being the same.
    pub(super) fn overlap(&mut self, a: Scalar, b: Scalar, length: u64) -> Term {
        let t = &mut *self.t;
        let near = [(a, b), (b, a)].map(|(a, b)| {
            let distance = t.binary(Kind::Sub, a.bits, b.bits);
            t.with(Kind::Ult, distance, length)
        });
        let all = [t.eq(a.object, b.object), t.any(near), t.ne(a.bits, b.bits)];
        t.all(all)
    }

    /// Whether `pointer` may lie outside its object, or `margin` bytes before its end or nearer.
    pub(super) fn strays(&mut self, pointer: Scalar, margin: u64) -> Term {
        let offset = self.t.resize(pointer.bits, 64);
        let mut strays = FALSE;
        for (id, when) in pointer.targets(self.t) {
            let known =
                self.object(id).ok().flatten().filter(|object| object.storage != Storage::Foreign);
            let Some(object) = known else { continue };
            let t = &mut *self.t;
            let last = t.with(Kind::Sub, object.size, margin);
            let outside =
                [t.with(Kind::Ult, object.size, margin), t.binary(Kind::Ult, last, offset)];
            let outside = t.any(outside);
            let outside = t.and(when, outside);
            strays = t.or(strays, outside);
        }
        strays
    }
}
