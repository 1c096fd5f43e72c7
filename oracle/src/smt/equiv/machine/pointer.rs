//! What a pointer may access, and how it moves.

use ehfuzz_ir::meaning::Permission;
use ehfuzz_ir::{BinaryOp, CastOp, OpFlags, Operand, Type};

use super::object::Storage;
use super::{Machine, Object, OrStuck, Scalar};
use crate::smt::equiv::Unmodelled;
use crate::smt::equiv::memory::{Location, Origin, Outside};
use crate::smt::term::{FALSE, Kind, TRUE, Term, Wrap};

impl Machine<'_> {
    pub(super) fn number(&mut self, value: Scalar) -> Scalar {
        self.keep_capture_promises(value);
        self.world.memory.number(self.t, value)
    }

    /// A pointer that is computed from the address of an object which is not shared could point
    /// into that object.
    pub(super) fn pointer(&mut self, value: Scalar) -> Scalar {
        let memory = &mut self.world.memory;
        let pointer = memory.pointer(self.t, value);
        if pointer == value || memory.exposed().is_empty() {
            return pointer;
        }
        let is_hidden =
            |id: &&u32| self.state.data.objects.get(id).is_some_and(|it| !it.is_shared());
        let hidden: Vec<_> = memory.exposed().iter().filter(is_hidden).copied().collect();
        let hidden: Vec<_> = hidden.into_iter().map(|id| (id, memory.base(self.t, id))).collect();
        for (at, when) in pointer.targets(self.t) {
            if let Some(&Origin::Root(address)) = self.world.memory.origin(at.object) {
                let t = &*self.t;
                let parts = t.cone(&[address], |it| {
                    t[it].width == 1 || matches!(t[it].kind, Kind::Apply(..))
                });
                if hidden.iter().any(|(id, base)| *id != at.object && parts.contains(base)) {
                    self.unmodelled_if(when, Unmodelled::Address);
                }
            }
        }
        pointer
    }

    /// Notes when an access of `size` bytes is not allowed. One of no bytes always is.
    pub(super) fn check(
        &mut self,
        pointer: Scalar,
        size: Term,
        align: u64,
        access: Permission,
    ) -> OrStuck {
        let (happens, unsure) = (self.t.is_not(size, 0), pointer.is_unsure(self.t));
        self.undefined_where(happens, unsure);
        for (at, when) in pointer.targets(self.t) {
            let when = self.t.and(when, happens);
            let Some(object) = self.object(at.object)? else {
                self.undefined_if(when);
                continue;
            };
            self.keep_access_promises(at, Some(size), access, when);
            let inside = self.inside(&object, at, size);
            let (outside, skewed) = (self.t.not(inside), self.misaligned(&object, at, align));
            let forbidden = self.forbids(&object, at, access);
            if object.storage == Storage::Runtime {
                let unknown = self.t.or(outside, skewed);
                let unknown = self.t.and(when, unknown);
                self.unmodelled_if(unknown, Unmodelled::Pointer);
            } else {
                [outside, skewed, forbidden]
                    .into_iter()
                    .for_each(|it| self.undefined_where(when, it));
            }
        }
        Ok(())
    }

    /// Whether the object is dead, or is written though it cannot be. A dead local can be read.
    pub(super) fn forbids(&mut self, object: &Object, at: Location, access: Permission) -> Term {
        let (t, memory) = (&mut *self.t, &mut self.world.memory);
        let writes = access.contains(Permission::WRITE);
        match object.storage {
            Storage::Global { constant, .. } => t.constant(1, (constant && writes).into()),
            Storage::Stack(_) if !writes && object.marks.is_empty() => FALSE,
            Storage::Stack(_) | Storage::Heap | Storage::Runtime => t.not(object.alive),
            Storage::Root => {
                let (base, info) = (memory.base(t, at.object), memory.info(at.object));
                let (lasts, writable) = (info.dereferenceable > 0, info.writable || !writes);
                let provenance = memory.provenance(t, base);
                let allowed = [
                    if lasts {
                        TRUE
                    } else {
                        Outside::Alive.apply(t, 1, [provenance, self.state.data.epoch])
                    },
                    if writable {
                        TRUE
                    } else {
                        Outside::Writable.apply(t, 1, [provenance, FALSE])
                    },
                ];
                let forbidden = allowed.map(|it| t.not(it));
                t.any(forbidden)
            }
        }
    }

    /// Whether `size` bytes at `at` lie in its object.
    pub(super) fn inside(&mut self, object: &Object, at: Location, size: Term) -> Term {
        if object.storage == Storage::Root {
            let known = self.t.constant(64, self.world.memory.info(at.object).dereferenceable);
            let surely =
                if self.t.value(known) == Some(0) { FALSE } else { self.fits(at, size, known) };
            return if surely == TRUE { TRUE } else { self.inside_unknown(at, size, surely) };
        }
        match (self.fits(at, size, object.size), object.storage) {
            (TRUE, _) => TRUE,
            (surely, Storage::Global { declared: true, .. }) => {
                self.inside_unknown(at, size, surely)
            }
            (fits, _) => fits,
        }
    }

    fn fits(&mut self, at: Location, size: Term, room: Term) -> Term {
        let t = &mut *self.t;
        let [offset, size] = [at.offset, size].map(|it| t.resize(it, 64));
        let last = t.binary(Kind::Sub, room, size);
        let outside = [t.binary(Kind::Ult, room, size), t.binary(Kind::Ult, last, offset)];
        let outside = t.any(outside);
        t.not(outside)
    }

    /// The same for an object whose bounds are unknown, but hold what is `surely` inside.
    fn inside_unknown(&mut self, at: Location, size: Term, surely: Term) -> Term {
        let null = self.is_null_base(at);
        let (t, memory) = (&mut *self.t, &mut self.world.memory);
        let (base, width) = (memory.base(t, at.object), t[size].width);
        let (of, known) =
            ([memory.provenance(t, base), FALSE], memory.info(at.object).dereferenceable);
        let [start, end] = [Outside::Start, Outside::End].map(|bound| bound.apply(t, width, of));
        let (before, negative) = (t.binary(Kind::Slt, at.offset, start), t.is_negative(at.offset));
        let before = if known > 0 { t.and(before, negative) } else { before };
        let small = |term| {
            t.value(term).filter(|&it| crate::bits::signed(it, width).unsigned_abs() < 1 << 30)
        };
        let beyond = if let Some((offset, size)) = small(at.offset).zip(small(size)) {
            t.with(Kind::Slt, end, offset.wrapping_add(size))
        } else {
            let (room, negative) = (t.binary(Kind::Sub, end, at.offset), t.is_negative(size));
            let beyond =
                [t.binary(Kind::Slt, end, at.offset), t.binary(Kind::Ult, room, size), negative];
            t.any(beyond)
        };
        let outside = t.any([null, before, beyond]);
        let inside = t.not(outside);
        t.or(surely, inside)
    }

    fn is_null_base(&mut self, at: Location) -> Term {
        let memory = &mut self.world.memory;
        if at.object != 0 && (!memory.is_root(at.object) || memory.info(at.object).nonnull) {
            return FALSE;
        }
        let base = memory.base(self.t, at.object);
        self.t.is(base, 0)
    }

    pub(super) fn misaligned(&mut self, object: &Object, at: Location, align: u64) -> Term {
        let skew = self.t.with(Kind::And, at.offset, align - 1);
        if object.storage != Storage::Root && align <= object.align || align == 1 {
            return self.t.is_not(skew, 0);
        }
        let base = self.world.memory.base(self.t, at.object);
        let (base, wanted) = (self.t.with(Kind::And, base, align - 1), self.t.negate(skew));
        let wanted = self.t.with(Kind::And, wanted, align - 1);
        self.t.ne(base, wanted)
    }

    /// Whether `holds` of the place that `pointer` points to. It gets no object for null, or for one
    /// that is gone.
    pub(super) fn of_target(
        &mut self,
        pointer: Scalar,
        mut holds: impl FnMut(&mut Self, Option<&Object>, Location) -> Term,
    ) -> Term {
        let mut any = FALSE;
        for (at, when) in pointer.targets(self.t) {
            let object = self.object(at.object).ok().flatten();
            let holds = holds(self, object.as_deref(), at);
            let holds = self.t.and(when, holds);
            any = self.t.or(any, holds);
        }
        any
    }

    /// Whether a pointer is null, or a number is 0.
    pub(super) fn is_null(&mut self, value: Scalar) -> Term {
        self.of_target(value, Self::is_null_at)
    }

    /// No object holds the address 0.
    pub(super) fn is_null_at(&mut self, object: Option<&Object>, at: Location) -> Term {
        if at.object == 0 {
            return self.t.is(at.offset, 0);
        } else if self.t.value(at.offset) == Some(0) {
            return self.is_null_base(at);
        }
        let none = self.t.like(at.offset, 0);
        match object.map_or(FALSE, |object| self.inside(object, at, none)) {
            TRUE => FALSE,
            inside => {
                let address = self.world.memory.address_of(self.t, at);
                let zero = self.t.is(address, 0);
                self.t.and_not(zero, inside)
            }
        }
    }

    /// `getelementptr`.
    pub(super) fn element(
        &mut self,
        source: &Type,
        flags: OpFlags,
        base: &Operand,
        indices: &[Operand],
    ) -> OrStuck<Scalar> {
        let (layout, width) = (self.program.layout, self.program.pointer_width());
        let mut promises = flags & OpFlags::NUW;
        promises.set(OpFlags::NSW, flags.intersects(OpFlags::INBOUNDS | OpFlags::NUSW));
        let (mut pointer, mut ty) = (self.scalar(base)?, source);
        for (at, index) in indices.iter().enumerate() {
            let step = match (ty, index.as_int()) {
                (Type::Struct(_), Some(field)) if at > 0 => {
                    let offset;
                    (offset, ty) =
                        crate::types::member(ty, field, layout).ok_or(Unmodelled::Type)?;
                    Scalar::constant(self.t, width, offset)
                }
                _ => {
                    ty = if at == 0 { ty } else { ty.member(0).ok_or(Unmodelled::Type)? };
                    let stride = layout.size_of(ty).ok_or(Unmodelled::Type)?;
                    let (stride, index) =
                        (Scalar::constant(self.t, width, stride), self.scalar(index)?);
                    let widens = self.t[index.bits].width < width;
                    let index = self.cast(
                        if widens { CastOp::SExt } else { CastOp::Trunc },
                        promises,
                        index,
                        width,
                    );
                    self.binary(BinaryOp::Mul, promises, index, stride)
                }
            };
            pointer = self.advance(pointer, step, flags);
        }
        Ok(self.pointer(pointer))
    }

    fn advance(&mut self, from: Scalar, step: Scalar, flags: OpFlags) -> Scalar {
        if self.t.value(step.bits) == Some(0) && step.is_unsure(self.t) == FALSE {
            return from;
        }
        let none = self.t.like(step.bits, 0);
        let breaks = self.of_target(from, |machine, object, at| {
            if flags.is_empty() {
                return FALSE;
            }
            let to = Location { offset: machine.t.sum(at.offset, step.bits), ..at };
            let stays = match object {
                Some(object) if object.storage != Storage::Runtime => {
                    let ends = [at, to].map(|it| machine.inside(object, it, none));
                    let wraps = machine.t.binary(Kind::Wraps(Wrap::SAdd), at.offset, step.bits);
                    let wraps = if object.storage == Storage::Root { wraps } else { FALSE };
                    let inside = machine.t.all(ends);
                    machine.t.and_not(inside, wraps)
                }
                // An object that is gone has lost its size, and the runtime's have none.
                _ => machine.t.constant(1, (at.object != 0).into()),
            };
            machine.broken_step(at, step.bits, flags, stays)
        });
        let (bits, object) = (self.t.sum(from.bits, step.bits), from.object);
        let bits = self.moved_arms(from, step.bits).unwrap_or(bits);
        Scalar { object, ..self.mixed(&[from, step], bits, breaks) }
    }

    /// Keeps the offsets of a choice of pointers a choice.
    fn moved_arms(&mut self, from: Scalar, step: Term) -> Option<Term> {
        let targets = (self.t[from.object].kind == Kind::Ite
            && self.t[from.bits].kind == Kind::Ite)
            .then(|| from.targets(self.t))?;
        let [condition, a, b] = self.t[from.bits].args;
        (targets.len() == 2 && self.t[from.object].args[0] == condition).then(|| {
            let [a, b] = [a, b].map(|arm| self.t.sum(arm, step));
            self.t.ite(condition, a, b)
        })
    }

    /// Whether a step from `at` breaks a promise. One that `stays` in its object does not wrap.
    fn broken_step(&mut self, at: Location, step: Term, flags: OpFlags, stays: Term) -> Term {
        let t = &mut *self.t;
        let (backwards, moves) = (t.is_negative(step), t.is_not(step, 0));
        let below = if flags.contains(OpFlags::NUW) { backwards } else { FALSE };
        if flags.contains(OpFlags::INBOUNDS) || stays == TRUE {
            let leaves = t.and_not(moves, stays);
            return t.or(leaves, below);
        }
        let address = self.world.memory.address_of(t, at);
        let carries = t.binary(Kind::Wraps(Wrap::UAdd), address, step);
        let wraps = [
            if flags.contains(OpFlags::NUW) { carries } else { FALSE },
            if flags.contains(OpFlags::NUSW) { t.ne(carries, backwards) } else { FALSE },
        ];
        let wraps = t.any(wraps);
        t.ite(stays, below, wraps)
    }
}
