//! C++'s rules for whether a handler's type matches an exception, on Itanium `type_info` objects.

use crate::runtime::Thread;
use crate::tables::TypeInfo;
use crate::{Cause, TableError};

/// More base-class subobjects than a real class has; a longer walk must be a cycle.
const MAX_SUBOBJECTS: usize = 4096;
/// `const`, `volatile` and `restrict` in `__pointer_type_info`'s flags.
const QUALIFIERS: u32 = 7;
const VOID: &[u8] = b"v";
const NULLPTR: &[u8] = b"Dn";

impl Thread<'_> {
    /// Whether a handler of this type, or of any type, takes the exception. If so, it records what
    /// the handler gets.
    pub(super) fn catches_gnu(
        &mut self,
        header: u64,
        handler: Option<TypeInfo>,
    ) -> Result<bool, Cause> {
        let adjusted = self.seen_as(header, handler)?;
        if let Some(adjusted) = adjusted {
            self.gnu.get(header)?.adjusted = adjusted;
        }
        Ok(adjusted.is_some())
    }

    /// The exception as an object of this type, or of any type, if it is one. A filter clause asks
    /// only this: it is also tried during the unwind, when an outer handler's pointer is recorded.
    pub(super) fn seen_as(
        &mut self,
        header: u64,
        ty: Option<TypeInfo>,
    ) -> Result<Option<u64>, Cause> {
        let exception = self.gnu.get(header)?;
        match (ty, exception.type_info, exception.object) {
            (None, _, object) => Ok(Some(object)),
            (Some(ty), Some(thrown), object) => self.convert_object(thrown, ty, object),
            (Some(_), None, _) => Ok(None),
        }
    }

    fn convert_object(
        &self,
        thrown: TypeInfo,
        handler: TypeInfo,
        object: u64,
    ) -> Result<Option<u64>, Cause> {
        let view = self.image.view();
        match (thrown.pointee(self.image)?, handler.pointee(self.image)?) {
            (Some((had, from)), Some((has, to))) => {
                let pointer = self.memory().word(object)?;
                if had & QUALIFIERS & !has != 0 {
                    Ok(None)
                } else if to.name(view) == VOID {
                    Ok(Some(pointer))
                } else {
                    self.find_base(from, to, pointer)
                }
            }
            (None, Some(_)) if thrown.name(view) == NULLPTR => Ok(Some(0)),
            _ => self.find_base(thrown, handler, object),
        }
    }

    /// The address of the `wanted` part of an object, if that is the object or one public base of it.
    fn find_base(
        &self,
        class: TypeInfo,
        wanted: TypeInfo,
        object: u64,
    ) -> Result<Option<u64>, Cause> {
        let mut found: Option<(u64, bool)> = None;
        let mut pending = vec![(class, object, true)];
        for _ in 0..MAX_SUBOBJECTS {
            let Some((class, address, is_public)) = pending.pop() else {
                return Ok(found.filter(|&(_, is_public)| is_public).map(|(address, _)| address));
            };
            if class.same_type(wanted, self.image.view()) {
                match &mut found {
                    Some((other, _)) if *other != address => return Ok(None),
                    Some((_, reachable)) => *reachable |= is_public,
                    None => found = Some((address, is_public)),
                }
            }
            for base in class.bases(self.image)? {
                let offset = match base.is_virtual {
                    _ if object == 0 => 0,
                    true => self
                        .memory()
                        .word(self.memory().word(address)?.wrapping_add_signed(base.offset))?,
                    false => base.offset as u64,
                };
                pending.push((
                    base.class,
                    address.wrapping_add(offset),
                    is_public && base.is_public,
                ));
            }
        }
        Err(TableError::EndlessList.into())
    }
}
