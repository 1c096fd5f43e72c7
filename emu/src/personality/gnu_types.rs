//! C++'s rules for whether a handler's type matches an exception, on Itanium `type_info` objects.

use crate::runtime::Thread;
use crate::tables::{PointerType, TypeInfo};
use crate::{Cause, TableError};

/// More base-class subobjects than a real class has; a longer walk must be a cycle.
const MAX_SUBOBJECTS: usize = 4096;
/// More levels than a real pointer type has.
const MAX_LEVELS: usize = 256;
const VOID: &[u8] = b"v";
const NULLPTR: &[u8] = b"Dn";

/// One part of an object, as a walk of its bases meets it.
#[derive(Clone, Copy)]
struct Subobject {
    class: TypeInfo,
    /// 0 in a null object.
    address: u64,
    /// The last virtual base on the path, if any, and the offset from that. Unlike the address, this
    /// also tells the parts of a null object apart.
    holder: Option<TypeInfo>,
    offset: i64,
    is_public: bool,
}

impl Thread<'_> {
    /// Whether a handler of this type, or of any type, takes the exception. If so, it records what
    /// the handler gets.
    pub(super) fn catches_gnu(
        &mut self,
        header: u64,
        handler: Option<TypeInfo>,
    ) -> Result<bool, Cause> {
        let object = self.gnu.get(header)?.object;
        let adjusted = self.seen_as(object, handler)?;
        if let Some(adjusted) = adjusted {
            self.gnu.get(header)?.adjusted = adjusted;
        }
        Ok(adjusted.is_some())
    }

    /// Whether an exception specification allows an object. It records nothing: a filter clause is
    /// also tried during the unwind, when an outer handler's pointer is recorded.
    pub(super) fn is_one_of(
        &mut self,
        object: u64,
        types: &[Option<TypeInfo>],
    ) -> Result<bool, Cause> {
        for &ty in types {
            if self.seen_as(object, ty)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// What a handler of this type, or of any type, gets: a pointer itself, and else an address.
    fn seen_as(&mut self, object: u64, ty: Option<TypeInfo>) -> Result<Option<u64>, Cause> {
        let (handler, thrown) = match (ty, self.gnu.object(object)?.type_info) {
            (None, _) => return Ok(Some(object)),
            (Some(_), None) => return Ok(None),
            (Some(handler), Some(thrown)) => (handler, thrown),
        };
        let view = self.image.view();
        match (thrown.as_pointer(self.image)?, handler.as_pointer(self.image)?) {
            (None, Some(to)) if thrown.name(view) == NULLPTR => self.null_of(to).map(Some),
            (Some(from @ PointerType { class: None, .. }), Some(to)) => {
                self.convert_pointer(from, to, self.memory().word(object)?)
            }
            (Some(from), Some(to)) => {
                let converts = self.adds_qualifiers(from, to)?
                    && same_member_function(
                        thrown.name(view),
                        handler.name(view),
                        to.pointee.is_function(self.image),
                    );
                Ok(converts.then_some(object))
            }
            _ => self.find_base(thrown, handler, object),
        }
    }

    /// A null pointer to a data member is -1, and one to a member function is two zeros.
    fn null_of(&mut self, ty: PointerType) -> Result<u64, Cause> {
        let byte = match ty.class {
            None => return Ok(0),
            Some(_) if ty.pointee.is_function(self.image) => 0,
            Some(_) => u8::MAX,
        };
        self.new_buffer(&[byte; 2 * size_of::<u64>()])
    }

    fn convert_pointer(
        &self,
        from: PointerType,
        to: PointerType,
        pointer: u64,
    ) -> Result<Option<u64>, Cause> {
        if self.adds_qualifiers(from, to)? {
            return Ok(Some(pointer));
        }
        let is_function = from.pointee.is_function(self.image);
        if to.class.is_some() || is_function || from.qualifiers() & !to.qualifiers() != 0 {
            Ok(None)
        } else if to.pointee.name(self.image.view()) == VOID {
            Ok(Some(pointer))
        } else {
            self.find_base(from.pointee, to.pointee, pointer)
        }
    }

    /// Whether `to` is `from` with more qualifiers, each below levels that are all `const`. The first
    /// level may also lose `noexcept`.
    fn adds_qualifiers(&self, mut from: PointerType, mut to: PointerType) -> Result<bool, Cause> {
        let (view, mut may_add) = (self.image.view(), true);
        for level in 0..MAX_LEVELS {
            let (had, has) = (from.qualifiers(), to.qualifiers());
            let keeps_noexcept = from.points_to_noexcept() == to.points_to_noexcept();
            let fits = had & !has == 0
                && (may_add || had == has)
                && (keeps_noexcept || level == 0 && from.points_to_noexcept())
                && self.same_or_none(from.class, to.class);
            if !fits {
                return Ok(false);
            }
            may_add &= to.points_to_const();
            (from, to) =
                match (from.pointee.as_pointer(self.image)?, to.pointee.as_pointer(self.image)?) {
                    (Some(from), Some(to)) => (from, to),
                    _ => return Ok(from.pointee.same_type(to.pointee, view)),
                };
        }
        Err(TableError::EndlessList.into())
    }

    fn same_or_none(&self, a: Option<TypeInfo>, b: Option<TypeInfo>) -> bool {
        a.zip(b).map_or(a == b, |(a, b)| a.same_type(b, self.image.view()))
    }

    /// The address of the `wanted` part of an object, if that is the object or one public base of it.
    fn find_base(
        &self,
        class: TypeInfo,
        wanted: TypeInfo,
        object: u64,
    ) -> Result<Option<u64>, Cause> {
        let mut found: Option<Subobject> = None;
        let mut pending =
            vec![Subobject { class, address: object, holder: None, offset: 0, is_public: true }];
        for _ in 0..MAX_SUBOBJECTS {
            let Some(part) = pending.pop() else {
                return Ok(found.filter(|found| found.is_public).map(|found| found.address));
            };
            if part.class.same_type(wanted, self.image.view()) {
                let first = found.get_or_insert(part);
                if first.offset != part.offset || !self.same_or_none(first.holder, part.holder) {
                    return Ok(None);
                }
                first.is_public |= part.is_public;
            }
            for base in part.class.bases(self.image)? {
                let distance = match base.is_virtual {
                    _ if object == 0 => 0,
                    true => self
                        .memory()
                        .word(self.memory().word(part.address)?.wrapping_add_signed(base.offset))?,
                    false => base.offset as u64,
                };
                let (holder, offset) = match base.is_virtual {
                    true => (Some(base.class), 0),
                    false => (part.holder, part.offset.wrapping_add(base.offset)),
                };
                let (address, is_public) =
                    (part.address.wrapping_add(distance), part.is_public && base.is_public);
                pending.push(Subobject { class: base.class, address, holder, offset, is_public });
            }
        }
        Err(TableError::EndlessList.into())
    }
}

/// g++ leaves a member function's own qualifiers and its `noexcept` out of the pointee and the
/// flags, so only the mangled names tell: they must be equal, but for a `Do` that is dropped.
fn same_member_function(thrown: &[u8], handler: &[u8], is_function: bool) -> bool {
    let shared = thrown.iter().zip(handler).take_while(|(a, b)| a == b).count();
    !is_function
        || thrown == handler
        || thrown[shared..].strip_prefix(b"Do") == Some(&handler[shared..])
}
