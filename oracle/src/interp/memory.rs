//! Memory: separate objects of bytes, each with its bounds and its lifetime.

use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use ehfuzz_ir::{FuncId, GlobalId};

use super::exception::ExceptionId;
use super::value::{ObjectId, Taint, Val};
use super::{Cause, Limit, Undefined};

const MAX_LIVE_BYTES: u64 = 4 << 20;

/// An eighth of a [`Val`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Byte {
    bits: u8,
    unknown: u8,
    taint: Taint,
    object: Option<ObjectId>,
}

impl Byte {
    pub(super) const UNDEF: Byte =
        Byte { bits: 0, unknown: u8::MAX, taint: Taint::Undef, object: None };

    /// The byte of `value` that lies `at` bytes from its low end.
    pub(super) fn of(value: Val, at: usize) -> Byte {
        let [bits, unknown] = [value.bits, value.unknown].map(|word| (word >> (8 * at)) as u8);
        Byte { bits, unknown, taint: value.taint, object: value.object }
    }

    pub(super) fn known(bits: u8) -> Byte {
        Byte { bits, ..Byte::default() }
    }

    /// Its bits, if the program determines them.
    pub(super) fn observed(self) -> Option<u8> {
        (self.unknown == 0 && self.object.is_none()).then_some(self.bits)
    }
}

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

#[derive(Clone, Debug)]
pub(super) struct Object {
    pub identity: Identity,
    pub align: u64,
    /// Shared with the module's initial state until it is written.
    pub bytes: Arc<Vec<Byte>>,
    pub live: bool,
    pub read_only: bool,
    /// A thrown object outlives the frame that holds it.
    pub pinned: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Memory {
    pub objects: PrimaryMap<ObjectId, Object>,
    live_bytes: u64,
    empty: Arc<Vec<Byte>>,
}

impl Memory {
    /// A pointer to new bytes that are not initialised.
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
        let bytes =
            if size == 0 { self.empty.clone() } else { vec![Byte::UNDEF; size as usize].into() };
        Ok(self.objects.push(Object {
            identity,
            align,
            bytes,
            live: true,
            read_only: false,
            pinned: false,
        }))
    }

    /// A pointer to a new copy of `bytes`.
    pub(super) fn buffer(&mut self, bytes: &[u8], align: u64) -> Result<Val, Cause> {
        let object = self.allocate(Identity::Plain, bytes.len() as u64, align)?;
        self.objects[object].bytes = Arc::new(bytes.iter().copied().map(Byte::known).collect());
        Ok(Val::pointer(object, 0))
    }

    pub(super) fn free(&mut self, object: ObjectId) {
        let object = &mut self.objects[object];
        if !object.pinned {
            self.live_bytes -= object.bytes.len() as u64;
            object.bytes = self.empty.clone();
            object.live = false;
        }
    }

    /// Starts or ends a lifetime. Either way the contents are lost.
    pub(super) fn set_live(&mut self, object: ObjectId, live: bool) {
        let object = &mut self.objects[object];
        if !object.pinned {
            Arc::make_mut(&mut object.bytes).fill(Byte::UNDEF);
            object.live = live;
        }
    }

    pub(super) fn identity(&self, pointer: Val) -> Option<Identity> {
        Some(self.objects[pointer.object?].identity)
    }

    /// The object and the range of an access, if it is allowed.
    fn locate(
        &self,
        pointer: Val,
        size: u64,
        align: u64,
    ) -> Result<(ObjectId, std::ops::Range<usize>), Cause> {
        let start = pointer.observe()?;
        let Some(id) = pointer.object else {
            return Err(
                if start == 0 { Undefined::NullAccess } else { Undefined::WildAccess }.into()
            );
        };
        let object = &self.objects[id];
        if !object.live {
            Err(Undefined::DeadObject.into())
        } else if start.checked_add(size).is_none_or(|end| end > object.bytes.len() as u64) {
            Err(Undefined::OutOfBounds.into())
        } else if align > object.align || align > 1 && start % align != 0 {
            Err(Undefined::Misaligned.into())
        } else {
            Ok((id, start as usize..(start + size) as usize))
        }
    }

    pub(super) fn bytes(&self, pointer: Val, size: u64, align: u64) -> Result<&[Byte], Cause> {
        let (object, range) = self.locate(pointer, size, align)?;
        Ok(&self.objects[object].bytes[range])
    }

    pub(super) fn bytes_mut(
        &mut self,
        pointer: Val,
        size: u64,
        align: u64,
    ) -> Result<&mut [Byte], Cause> {
        let (object, range) = self.locate(pointer, size, align)?;
        let object = &mut self.objects[object];
        if object.read_only {
            return Err(Undefined::WriteToConstant.into());
        }
        Ok(&mut Arc::make_mut(&mut object.bytes)[range])
    }

    /// A scalar of at most eight bytes, as it was stored.
    pub(super) fn read(&self, pointer: Val, size: u64, align: u64) -> Result<Val, Cause> {
        let bytes = self.bytes(pointer, size, align)?;
        let mut value =
            Val { object: bytes.first().and_then(|byte| byte.object), ..Val::default() };
        let mut torn = false;
        for byte in bytes.iter().rev() {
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
        let bytes = self.bytes_mut(pointer, size, align)?.iter_mut();
        bytes.enumerate().for_each(|(at, byte)| *byte = Byte::of(value, at));
        Ok(())
    }

    pub(super) fn copy(&mut self, to: Val, from: Val, size: u64) -> Result<(), Cause> {
        let bytes = self.bytes(from, size, 1)?.to_vec();
        self.bytes_mut(to, size, 1)?.copy_from_slice(&bytes);
        Ok(())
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
            Some(object) if value.taint <= Taint::Arbitrary => Val::pointer(object, value.bits),
            _ => value,
        }
    }
}
