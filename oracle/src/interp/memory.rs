//! Memory: separate objects of bytes, each with its bounds and its lifetime.

use cranelift_entity::PrimaryMap;
use ehfuzz_ir::{FuncId, GlobalId};

use super::exception::ExceptionId;
use super::pages::{Byte, Pages};
use super::value::{ObjectId, Taint, Val};
use super::{Cause, Limit, Undefined, Unsupported};

const MAX_LIVE_BYTES: u64 = 4 << 20;
const MAX_STEPS: u64 = 1_000_000;
/// Filling this many bytes counts as a step, so that the step limit bounds the time.
const BYTES_PER_STEP: u64 = 64;

/// What an object stands for, besides holding bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Identity {
    Plain,
    Global(GlobalId),
    Function(FuncId),
    /// The frame at this depth, as `llvm.localaddress` gives it.
    Frame(usize),
    /// A result of `llvm.stacksave`: how many allocas its frame had then.
    StackMark(usize),
    /// The exception pointer of a landingpad.
    Header(ExceptionId),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Object {
    pub identity: Identity,
    pub align: u64,
    /// 0 once it is freed.
    pub size: u64,
    /// The position of its bytes in the pages.
    start: usize,
    pub live: bool,
    pub read_only: bool,
    /// A thrown object outlives the frame that holds it.
    pub pinned: bool,
    /// Whether it was freed while it was pinned.
    orphaned: bool,
    /// Whether the world handed it to the program.
    pub from_world: bool,
    /// How often a lifetime has started or ended.
    pub life: u32,
    /// A constant whose address means nothing, so that a linker may give it another's.
    pub mergeable: bool,
    /// A variable whose contents or behaviour are not modelled.
    pub unmodelled: bool,
}

impl Object {
    /// Whether it holds bytes that every lane has too.
    pub(super) fn is_data(&self) -> bool {
        matches!(self.identity, Identity::Plain | Identity::Global(_)) && !self.unmodelled
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Memory {
    pub objects: PrimaryMap<ObjectId, Object>,
    live_bytes: u64,
    steps: u64,
    pages: Pages,
}

impl Memory {
    /// Counts one instruction.
    pub(super) fn step(&mut self) -> Result<(), Cause> {
        self.steps += 1;
        if self.steps > MAX_STEPS { Err(Limit::Steps.into()) } else { Ok(()) }
    }

    /// Counts the work of filling `bytes` bytes.
    pub(super) fn charge(&mut self, bytes: u64) {
        self.steps += bytes / BYTES_PER_STEP;
    }

    /// An object of new bytes that are not initialised.
    pub(super) fn allocate(
        &mut self,
        identity: Identity,
        size: u64,
        align: u64,
    ) -> Result<ObjectId, Cause> {
        self.live_bytes = self.live_bytes.saturating_add(size);
        if self.live_bytes > MAX_LIVE_BYTES {
            return Err(Limit::Memory.into());
        }
        self.charge(size);
        let start = self.pages.reserve(size as usize);
        Ok(self.objects.push(Object {
            identity,
            align,
            size,
            start,
            live: true,
            read_only: false,
            pinned: false,
            orphaned: false,
            from_world: false,
            life: 0,
            mergeable: false,
            unmodelled: false,
        }))
    }

    /// A pointer to a new copy of `bytes`.
    pub(super) fn buffer(&mut self, bytes: &[u8], align: u64) -> Result<Val, Cause> {
        let object = self.allocate(Identity::Plain, bytes.len() as u64, align)?;
        let pointer = Val::pointer(object, 0);
        self.fill_with(pointer, bytes.len() as u64, 1, |at| Byte::known(bytes[at]))
            .map(|()| pointer)
    }

    /// As [`Memory::buffer`], for memory that the program's caller or an event owns.
    pub(super) fn world_buffer(&mut self, bytes: &[u8], align: u64) -> Result<Val, Cause> {
        let pointer = self.buffer(bytes, align)?;
        pointer.object.into_iter().for_each(|object| self.objects[object].from_world = true);
        Ok(pointer)
    }

    pub(super) fn raise_alignment(&mut self, pointer: Val, align: u64) {
        if let Some(object) = pointer.object.map(|id| &mut self.objects[id]) {
            object.align = object.align.max(align);
        }
    }

    /// The byte at `pointer`, if it is part of a number whose every bit the program determines.
    pub(super) fn plain_byte(&self, pointer: Val) -> Option<u8> {
        let byte = self.pages.get(self.locate(pointer, 1, 1).ok()?.1);
        (byte.taint == Taint::None && byte.object.is_none()).then_some(byte.bits)
    }

    /// Fixes the undefined bytes of an aggregate value.
    pub(super) fn freeze(&mut self, pointer: Val, size: u64) -> Result<(), Cause> {
        let (_, start) = self.locate(pointer, size, 1)?;
        let bytes: Vec<_> = (start..start + size as usize).map(|at| self.pages.get(at)).collect();
        self.fill_with(pointer, size, 1, |at| Byte {
            taint: bytes[at].taint.min(Taint::Arbitrary),
            ..bytes[at]
        })
    }

    pub(super) fn free(&mut self, object: ObjectId) {
        let object = &mut self.objects[object];
        object.orphaned = object.pinned;
        if !object.pinned {
            self.pages.forget(object.start, object.size as usize);
            self.live_bytes -= std::mem::take(&mut object.size);
            object.live = false;
        }
    }

    /// Lets a thrown object go: at once if the runtime owns it or its frame has ended.
    pub(super) fn unpin(&mut self, object: ObjectId, on_heap: bool) {
        self.objects[object].pinned = false;
        if on_heap || self.objects[object].orphaned {
            self.free(object);
        }
    }

    /// Starts or ends a lifetime. Either way the contents are lost.
    pub(super) fn set_live(&mut self, object: ObjectId, live: bool) {
        self.charge(self.objects[object].size);
        let object = &mut self.objects[object];
        if !object.pinned {
            self.pages.forget(object.start, object.size as usize);
            object.live = live;
            object.life += 1;
        }
    }

    pub(super) fn identity(&self, pointer: Val) -> Option<Identity> {
        Some(self.objects[pointer.object?].identity)
    }

    /// Whether pointers into different objects must differ. Dead objects share their place with
    /// others, and one object may start where another ends.
    pub(super) fn are_apart(&self, a: Val, b: Val) -> bool {
        let is_inside = |pointer: Val| {
            let object = pointer.object.map(|id| &self.objects[id]);
            object.is_some_and(|it| it.live && pointer.bits < it.size.max(1))
        };
        let [first, second] = [a, b].map(|it| it.object.map(|id| &self.objects[id]));
        let may_merge = first
            .zip(second)
            .is_some_and(|(a, b)| a.read_only && b.read_only && (a.mergeable || b.mergeable));
        a.is_null() || b.is_null() || is_inside(a) && is_inside(b) && !may_merge
    }

    /// The object and the position of an access, if it is allowed.
    fn locate(&self, pointer: Val, size: u64, align: u64) -> Result<(&Object, usize), Cause> {
        let start = pointer.observe()?;
        let Some(id) = pointer.object else {
            return Err(
                if start == 0 { Undefined::NullAccess } else { Undefined::WildAccess }.into()
            );
        };
        let object = &self.objects[id];
        if object.unmodelled {
            Err(Unsupported::Constant.into())
        } else if !object.live {
            Err(Undefined::DeadObject.into())
        } else if start.checked_add(size).is_none_or(|end| end > object.size) {
            Err(if object.from_world {
                Limit::Buffer.into()
            } else {
                Undefined::OutOfBounds.into()
            })
        } else if align > object.align || align > 1 && start % align != 0 {
            Err(Undefined::Misaligned.into())
        } else {
            Ok((object, object.start + start as usize))
        }
    }

    pub(super) fn require_access(&self, pointer: Val, size: u64, align: u64) -> Result<(), Cause> {
        self.locate(pointer, size, align).map(drop)
    }

    /// Writes the `size` bytes that `byte` gives by their index.
    pub(super) fn fill_with(
        &mut self,
        pointer: Val,
        size: u64,
        align: u64,
        byte: impl Fn(usize) -> Byte,
    ) -> Result<(), Cause> {
        let (object, start) = self.locate(pointer, size, align)?;
        if object.read_only {
            return Err(Undefined::WriteToConstant.into());
        }
        self.charge(size);
        self.pages.set(start, size as usize, byte);
        Ok(())
    }

    pub(super) fn fill(&mut self, pointer: Val, size: u64, byte: Byte) -> Result<(), Cause> {
        self.fill_with(pointer, size, 1, |_| byte)
    }

    /// A scalar of one to eight bytes, as it was stored.
    pub(super) fn read(&self, pointer: Val, size: u64, align: u64) -> Result<Val, Cause> {
        let (_, start) = self.locate(pointer, size, align)?;
        let Byte { object, loan, .. } = self.pages.get(start);
        let mut value = Val { object, loan, ..Val::default() };
        let mut torn = false;
        for at in (0..size as usize).rev() {
            let byte = self.pages.get(start + at);
            value.bits = value.bits << 8 | u64::from(byte.bits);
            value.unknown = value.unknown << 8 | u64::from(byte.unknown);
            value.taint = value.taint.max(if byte.unknown == 0 { Taint::None } else { byte.taint });
            torn |= byte.object != value.object;
        }
        Ok(if torn { Val::tainted(value.taint.max(Taint::Arbitrary)) } else { value })
    }

    pub(super) fn write(
        &mut self,
        pointer: Val,
        size: u64,
        align: u64,
        value: Val,
    ) -> Result<(), Cause> {
        self.fill_with(pointer, size, align, |at| Byte::of(value, at))
    }

    pub(super) fn copy(&mut self, to: Val, from: Val, size: u64) -> Result<(), Cause> {
        let (_, start) = self.locate(from, size, 1)?;
        let bytes: Vec<_> = (start..start + size as usize).map(|at| self.pages.get(at)).collect();
        self.fill_with(to, size, 1, |at| bytes[at])
    }

    /// `ptrtoint`, before the result is cut to its width.
    pub(super) fn to_integer(&self, value: Val) -> Val {
        match value.object {
            Some(object) if value.is_known() => {
                Val { unknown: !(self.objects[object].align - 1), taint: Taint::Arbitrary, ..value }
            }
            _ => value,
        }
    }

    /// `inttoptr`.
    pub(super) fn to_pointer(value: Val) -> Val {
        match value.object {
            Some(object) if value.taint <= Taint::Arbitrary => {
                Val { loan: value.loan, ..Val::pointer(object, value.bits) }
            }
            _ => value,
        }
    }
}
