//! Microsoft's `dynamic_cast` and `typeid`. GNU's are guest code from `libstdc++.a`.

use super::{LibraryFunction, function};
use crate::abi::IncomingCall;
use crate::runtime::{Flow, Thread};
use crate::tables::{BaseDescriptor, ObjectLocator, descriptors_match};
use crate::{Cause, ValueType};

pub(super) const FUNCTIONS: &[LibraryFunction] = &[
    function("__RTDynamicCast", |thread, call| thread.dynamic_cast(call)).word(),
    function("__RTCastToVoid", |thread, call| match call.words(thread)? {
        [0] => Ok(0),
        [pointer] => Ok(thread.complete_object(pointer)?.0),
    })
    .word(),
    function("__RTtypeid", |thread, call| match call.words(thread)? {
        [0] => {
            thread.throw_msvc_library_exception(call, &["bad_typeid", "exception"], "bad typeid")
        }
        [pointer] => Ok(thread.complete_object(pointer)?.1.descriptor),
    })
    .word(),
];

/// One part of a complete object, by one path.
struct Subobject {
    base: BaseDescriptor,
    address: u64,
}

/// The bases of `parts[at]`, and itself, each with whether the path to it is public.
fn parts_of(parts: &[Subobject], at: usize) -> impl Iterator<Item = (&Subobject, bool)> {
    let mut hidden_until = 0;
    parts[at..].iter().take(parts[at].base.contained + 1).enumerate().map(move |(index, part)| {
        if index > 0 && !part.base.is_public {
            hidden_until = hidden_until.max(index + part.base.contained + 1);
        }
        (part, index >= hidden_until)
    })
}

/// The address that all have, if some path to it is public.
fn unambiguous(found: &[(u64, bool)]) -> Option<u64> {
    let &(address, _) = found.iter().find(|it| it.1)?;
    found.iter().all(|it| it.0 == address).then_some(address)
}

impl Thread<'_> {
    /// The address and the class of the object in which `pointer` points to a virtual table's pointer.
    fn complete_object(&self, pointer: u64) -> Result<(u64, ObjectLocator), Cause> {
        let memory = self.memory();
        let locator = memory.word(memory.word(pointer)?.wrapping_sub(self.system.word()))?;
        let locator = ObjectLocator::read(self.image.view(), locator)?;
        let displacement = match locator.displacement_offset {
            0 => 0,
            offset => memory.int(pointer.wrapping_sub(offset.into()))?,
        };
        let start = pointer.wrapping_sub(locator.offset.into());
        Ok((start.wrapping_add_signed(-i64::from(displacement)), locator))
    }

    fn dynamic_cast(&mut self, call: &mut IncomingCall) -> Flow<u64> {
        let ([pointer], table_offset) =
            (call.words(self)?, call.next(self, ValueType::I32)? as i32);
        let ([from, to], is_reference) = (call.words(self)?, call.next(self, ValueType::I32)? != 0);
        if pointer == 0 {
            return Ok(0);
        }
        let (view, (object, locator)) = (self.image.view(), self.complete_object(pointer)?);
        let bases = locator.bases(view)?.into_iter();
        let parts = bases
            .map(|base| Ok(Subobject { address: self.base_address(object, base.position)?, base }));
        let parts = parts.collect::<Result<Vec<_>, Cause>>()?;
        self.charge_bytes((parts.len() as u64).pow(2))?;

        let source = pointer.wrapping_add_signed(-i64::from(table_offset));
        let is_target = |part: &Subobject| descriptors_match(view, part.base.descriptor, to);
        let paths_to_source = |at| {
            let is_source = |part: &Subobject| {
                part.address == source && descriptors_match(view, part.base.descriptor, from)
            };
            parts_of(&parts, at).filter(move |it| is_source(it.0)).map(|it| it.1)
        };
        let targets = parts.iter().enumerate().filter(|it| is_target(it.1));
        let down: Vec<_> = targets
            .flat_map(|(at, part)| paths_to_source(at).map(|is_public| (part.address, is_public)))
            .collect();
        let across = || {
            let is_visible = !parts.is_empty() && paths_to_source(0).any(|is_public| is_public);
            let all = is_visible.then(|| parts_of(&parts, 0))?.filter(|it| is_target(it.0));
            unambiguous(&all.map(|(part, is_public)| (part.address, is_public)).collect::<Vec<_>>())
        };
        match unambiguous(&down).or_else(across) {
            None if is_reference => {
                self.throw_msvc_library_exception(call, &["bad_cast", "exception"], "bad cast")
            }
            found => Ok(found.unwrap_or(0)),
        }
    }
}
