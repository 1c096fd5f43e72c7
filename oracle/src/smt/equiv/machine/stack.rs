//! The lives of local objects.

use std::sync::Arc;

use ehfuzz_ir::{Type, ValueId};

use super::object::{Contents, Storage};
use super::{Machine, Object, OrStuck, Scalar};
use crate::smt::equiv::Unmodelled;
use crate::smt::equiv::memory::{Location, Origin, Source};
use crate::smt::term::{FALSE, Kind, TRUE, Term, Wrap};

impl Machine<'_> {
    /// Makes an object. No run is at the same point twice, so the point names it.
    pub(super) fn allocate(&mut self, object: Object, number: u32) -> Scalar {
        let mut key = self.state.control.progress(self.program);
        key.push(number);
        let id = self.world.memory.id(Origin::Allocated(self.program.side, key));
        let info = self.world.memory.info_mut(id);
        (info.size, info.align) = (Some(object.size), object.align.max(1));
        self.state.data.objects.insert(id, Arc::new(object));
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
        let (each, usual) =
            layout.size_of(ty).zip(layout.preferred_align_of(ty)).ok_or(Unmodelled::Type)?;
        let mut size = self.t.constant(64, each);
        if let Some(count) = count {
            let count = self.defined(count);
            let count = self.t.resize(count, 64);
            let wraps = self.t.binary(Kind::Wraps(Wrap::UMul), count, size);
            self.unmodelled_if(wraps, Unmodelled::Range);
            size = self.t.binary(Kind::Mul, count, size);
        }
        let storage = Storage::Stack(self.depth());
        let mut object = Object::new(size, if align == 0 { usual } else { align.into() }, storage);
        if self.program.shape(self.frame().function).starts_dead.contains(inst) {
            object.alive = FALSE;
        }
        // Those of the entry block that have a constant size are part of the frame.
        if self.frame().block != self.function().entry() || self.t.value(size).is_none() {
            let is_mark = |it: &Object| it.storage == storage && it.align == 0;
            let marks = self.state.data.objects.iter().filter(|it| is_mark(it.1));
            object.marks.extend(marks.map(|it| it.0));
        }
        Ok(self.allocate(object, 0))
    }

    /// A mark is an empty object without an alignment.
    pub(super) fn stack_save(&mut self) -> Scalar {
        let size = self.t.constant(64, 0);
        self.allocate(Object::new(size, 0, Storage::Stack(self.depth())), 0)
    }

    pub(super) fn stack_restore(&mut self, pointer: Scalar) -> OrStuck {
        for (Location { object: mark, .. }, when) in pointer.targets(self.t) {
            if self.object(mark)?.is_none_or(|mark| mark.align != 0) {
                self.unmodelled_if(when, Unmodelled::Frame);
            }
            self.state.data.objects.retain(|_, object| {
                if object.marks.contains(&mark) {
                    Arc::make_mut(object).alive = self.t.and_not(object.alive, when);
                }
                when != TRUE || !object.marks.contains(&mark)
            });
        }
        Ok(())
    }

    /// Both markers leave the contents undefined.
    pub(super) fn lifetime(&mut self, pointer: Scalar, alive: Term) -> OrStuck {
        for (at, when) in pointer.targets(self.t) {
            let when = self.t.and_not(when, pointer.poison);
            let Some(old) = self.object(at.object)?.filter(|_| when != FALSE) else { continue };
            if !matches!(old.storage, Storage::Stack(_)) {
                self.unmodelled_if(when, Unmodelled::Pointer);
                continue;
            }
            let inside = self.t.is_not(at.offset, 0);
            let inside = self.t.and(when, inside);
            self.unmodelled_if(inside, Unmodelled::Pointer);
            let mut new =
                Object { alive: self.t.ite(when, alive, old.alive), ..Object::clone(&old) };
            if when == TRUE && !old.is_shared() {
                new.contents = Contents::Cells(Default::default());
            } else if alive == TRUE {
                let length = self.t.resize(old.size, self.program.pointer_width());
                let source = Source::Fill(Scalar::undefined(self.t, 64));
                self.write_range(at, when, length, source)?;
                new.contents = self.state.data.objects[&at.object].contents.clone();
            }
            self.state.data.objects.insert(at.object, Arc::new(new));
        }
        Ok(())
    }
}
