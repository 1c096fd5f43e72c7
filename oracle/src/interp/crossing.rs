//! Values as they cross the boundary, in both directions.

use ehfuzz_ir::{Linkage, Type};

use super::data::Data;
use super::machine::Machine;
use super::memory::Identity;
use super::pages::Byte;
use super::value::{Taint, Val};
use super::{Cause, Undefined, Unsupported};
use crate::boundary::{BUFFER_ALIGN, MAX_BUFFER_ALIGN};
use crate::{Address, Base, Datum, Input, Value, Write, types};

/// The size and the alignment of a [`Base::Buffer`].
const SCRIPT_BUFFER_BYTES: u64 = 4096;

impl Machine<'_, '_> {
    /// A value as the world sees it. A compiler may choose an arbitrary one, so that matches anything.
    pub(super) fn show(&mut self, ty: &Type, value: Val) -> Result<Value, Cause> {
        if self.data.width(ty).is_err() {
            return self.show_fields(ty, value);
        }
        let bits = match value.observe() {
            Err(Cause::Unspecified(_)) => return Ok(Value::Any),
            Err(_) if self.world.is_scripted() => {
                return Ok(if value.taint.is_poison() { Value::Poison } else { Value::Undef });
            }
            other => other?,
        };
        if value.object.is_none() {
            return Ok(self.recorder.value(ty, bits, |_| None));
        }
        let module = self.data.module;
        let symbol = match self.data.memory.identity(value) {
            Some(Identity::Global(id)) => Some(&module.globals[id].symbol),
            Some(Identity::Function(id)) => Some(&module.functions[id].symbol),
            _ => None,
        };
        // A linker may merge it with another, or place it just past one that has a name. A run that is
        // compared must still show some pointer: a pass may have made a constant of a local.
        let is_unnamed = symbol.is_some_and(|it| {
            it.linkage != Linkage::External
                || self.program.interface.named(&it.name).is_none_or(|(_, size)| bits >= size)
        });
        if is_unnamed && self.world.guide.is_none() {
            return Ok(Value::Any);
        }
        let next = self.shown.len() as u64 + 1;
        let address = *self.shown.entry(Val { loan: None, ..value }).or_insert(next);
        Ok(self.recorder.value(ty, address, |_| Some((symbol?.name.as_str(), bits))))
    }

    /// A value that the world finds in memory.
    pub(super) fn show_stored(&mut self, ty: &Type, value: Val) -> Result<Value, Cause> {
        if self.world.is_scripted() && self.promises.forbids_capture(value, 0..usize::MAX, false) {
            return Err(Undefined::Captured.into());
        }
        self.show(ty, value)
    }

    /// A type without arithmetic, such as `float`, is shown byte by byte.
    fn show_fields(&mut self, ty: &Type, value: Val) -> Result<Value, Cause> {
        let members = match types::members(ty, self.data.layout) {
            Some(members) => members,
            None if matches!(ty, Type::Array(_) | Type::Struct(_)) => {
                return Err(Unsupported::Type.into());
            }
            None => (0..self.data.store_size(ty)?).map(|at| (at, &Type::I8)).collect(),
        };
        let fields = members.into_iter().map(|(offset, member)| {
            let field = self.data.load(value.offset(offset), member, 1)?;
            self.show(member, field)
        });
        Ok(Value::Fields(fields.collect::<Result<_, _>>()?))
    }

    /// What the world hands over as a value of type `ty`. A pointer is promised to have `align`.
    pub(super) fn receive(&mut self, ty: &Type, input: Input, align: u64) -> Result<Val, Cause> {
        let bits = match input {
            Input::Bits(bits) => bits,
            Input::Buffer(bytes) => {
                return self
                    .data
                    .memory
                    .world_buffer(&bytes, align.clamp(BUFFER_ALIGN, MAX_BUFFER_ALIGN));
            }
        };
        if *ty == Type::Void {
            return Ok(Val::default());
        } else if let Ok(width) = self.data.width(ty) {
            return Ok(Val::known(bits).fit(width));
        }
        let whole = self.data.aggregate(ty)?;
        self.data.memory.fill(whole, self.data.size(ty)?, Byte::known(0))?;
        for (offset, scalar) in types::scalars(ty, self.data.layout).ok_or(Unsupported::Type)? {
            if self.data.width(scalar).is_ok() {
                let field = self.receive(scalar, Input::plain(scalar, bits), 1)?;
                self.data.store(whole.offset(offset), scalar, 1, field)?;
            }
        }
        Ok(whole)
    }

    /// A script's value, as one of type `ty`.
    pub(super) fn datum(&mut self, ty: &Type, datum: &Datum) -> Result<Val, Cause> {
        match (datum, self.data.width(ty)) {
            _ if *ty == Type::Void => Ok(Val::default()),
            (Datum::Poison, _) => self.data.tainted(ty, Taint::Poison),
            (Datum::Bits(bits), Ok(width)) => Ok(Val::known(*bits).fit(width)),
            (Datum::Bits(bits), Err(_)) => {
                let (whole, bytes) = (self.data.aggregate(ty)?, bits.to_le_bytes());
                let byte = |at: usize| Byte::known(bytes.get(at).copied().unwrap_or(0));
                self.data.memory.fill_with(whole, self.data.size(ty)?, 1, byte).map(|()| whole)
            }
            (Datum::Pointer(address), Ok(width)) => {
                let pointer = self.resolve(address)?.ok_or(Unsupported::Script)?;
                Ok(if *ty == Type::Ptr {
                    pointer
                } else {
                    self.data.memory.to_integer(pointer).fit(width)
                })
            }
            (Datum::Fields(fields), Err(_)) => {
                let whole = self.data.aggregate(ty)?;
                let members = types::members(ty, self.data.layout).ok_or(Unsupported::Script)?;
                for ((offset, member), field) in members.into_iter().zip(fields) {
                    let field = self.datum(member, field)?;
                    self.data.store(whole.offset(offset), member, 1, field)?;
                }
                Ok(whole)
            }
            _ => Err(Unsupported::Script.into()),
        }
    }

    /// Stores the value of `write` at `to`, and says whether there was room.
    pub(super) fn store_datum(&mut self, to: Val, write: &Write) -> Result<bool, Cause> {
        let is_pointer = matches!(write.value, Datum::Pointer(_));
        let ty = match u32::from(write.size) {
            size if is_pointer && size == self.data.layout.pointer_bytes => Type::Ptr,
            size @ 1..=8 if !is_pointer => Type::Int(8 * size),
            _ => return Err(Unsupported::Script.into()),
        };
        let value = self.datum(&ty, &write.value)?;
        Ok(self.data.store(to, &ty, 1, value).is_ok())
    }

    /// None if this run has no such pointer.
    pub(super) fn resolve(
        &mut self,
        Address { base, offset }: &Address,
    ) -> Result<Option<Val>, Cause> {
        let names = &self.program.names;
        let pointer = match base {
            Base::Global(name) => (names.global(name).map(Data::global))
                .or_else(|| names.function(name).map(|id| self.data.function(id))),
            Base::Buffer(_) if !self.world.bases.contains_key(base) => {
                let zeros = [0; SCRIPT_BUFFER_BYTES as usize];
                let buffer = self.data.memory.world_buffer(&zeros, SCRIPT_BUFFER_BYTES)?;
                self.keep(base.clone(), buffer);
                Some(buffer)
            }
            _ => self.world.bases.get(base).copied(),
        };
        Ok(pointer.map(|pointer| pointer.offset(*offset as u64)))
    }
}
