//! A thrown C++ object's type, and what ends its life.

use ehfuzz_ir::{GlobalId, Type};

use super::data::Data;
use super::memory::Identity;
use super::value::Val;
use super::{Cause, Undefined, Unsupported};
use crate::bits::signed;
use crate::rtti::{Binding, Catchable, RttiError, ThrownType};

#[derive(Clone, Debug, Default)]
pub(super) struct ExceptionType {
    /// The symbol of the type itself.
    pub symbol: Option<String>,
    pub rtti: ThrownType,
    /// Null if it has none.
    pub destructor: Val,
    /// Whether the runtime owns the object's memory.
    pub on_heap: bool,
}

impl From<RttiError> for Cause {
    fn from(error: RttiError) -> Cause {
        match error {
            RttiError::Malformed => Undefined::BadException.into(),
            RttiError::Unsupported => Unsupported::Type.into(),
        }
    }
}

impl ExceptionType {
    /// The type of an object that a schedule throws.
    pub(super) fn scheduled(data: &Data<'_>, symbol: Option<String>, size: u64) -> ExceptionType {
        let descriptor = symbol.as_deref().and_then(|name| data.module.global_named(name));
        let rtti = descriptor.map(|id| ThrownType::scheduled(data.module, id, size));
        let rtti = rtti.unwrap_or_default();
        ExceptionType { symbol, rtti, destructor: Val::default(), on_heap: true }
    }

    /// The type that a `ThrowInfo` describes.
    pub(super) fn microsoft(data: &Data<'_>, info: Val) -> Result<ExceptionType, Cause> {
        let (rtti, destructor) = ThrownType::microsoft(data.module, descriptor(data, info)?)?;
        let destructor = destructor.map_or(Val::default(), |id| data.function(id));
        let symbol = rtti.symbol(data.module).map(str::to_owned);
        Ok(ExceptionType { symbol, rtti, destructor, on_heap: false })
    }

    /// The type that a `type_info` describes.
    pub(super) fn gnu(data: &Data<'_>, info: Val, destructor: Val) -> Result<ExceptionType, Cause> {
        let rtti = ThrownType::gnu(data.module, descriptor(data, info)?);
        let symbol = rtti.symbol(data.module).map(str::to_owned);
        Ok(ExceptionType { symbol, rtti, destructor, on_heap: true })
    }
}

/// What the runtime hands to a handler that takes `object` in this way.
pub(super) fn bound(data: &mut Data<'_>, object: Val, caught: &Catchable) -> Result<Val, Cause> {
    let word = data.layout.pointer_bytes;
    let mut part = match caught.binding {
        Binding::Object => object,
        Binding::Pointer => data.load(object, &Type::Ptr, 1)?,
        Binding::Null => Val::default(),
        Binding::NullMember { is_function } => {
            let null =
                if is_function { vec![0; 2 * word as usize] } else { vec![0xff; word as usize] };
            return data.memory.buffer(&null, word.into());
        }
    };
    if part.is_null() {
        return Ok(part);
    }
    for base in &caught.virtual_bases {
        let (start, width) =
            (part.offset(base.table_at), if base.is_narrow { 32 } else { word * 8 });
        let table = data.load(start, &Type::Ptr, 1)?;
        let distance =
            data.load(table.offset(base.slot as u64), &Type::Int(width), 1)?.observe()?;
        part = start.offset(signed(distance, width) as u64);
    }
    Ok(part.offset(caught.offset))
}

pub(super) fn descriptor(data: &Data<'_>, pointer: Val) -> Result<GlobalId, Cause> {
    match data.memory.identity(pointer) {
        Some(Identity::Global(id)) => Ok(id),
        _ => Err(Undefined::BadException.into()),
    }
}
