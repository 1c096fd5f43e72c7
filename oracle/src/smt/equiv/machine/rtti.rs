//! The type of an exception, and the handlers that take it.

use ehfuzz_ir::{FuncId, Operand};

use super::Machine;
use super::state::Class;
use crate::rtti::{Catchable, RttiError, ThrownType};
use crate::smt::equiv::Unmodelled;

impl From<RttiError> for Unmodelled {
    fn from(_: RttiError) -> Unmodelled {
        Unmodelled::ThrownType
    }
}

impl Machine<'_> {
    /// The type of an exception of this class, and its destructor.
    pub(super) fn thrown_type(
        &self,
        class: Class,
    ) -> Result<(ThrownType, Option<FuncId>), Unmodelled> {
        let module = self.program.module;
        Ok(match class {
            Class::Structured | Class::Scheduled(None) => Default::default(),
            Class::Scheduled(Some(index)) => {
                let ty = &self.world.types[index as usize];
                if ty.symbol.starts_with("_ZTIP") {
                    return Err(Unmodelled::ThrownType);
                }
                let descriptor = self.program.names.global(&ty.symbol);
                let found = descriptor.map(|id| ThrownType::without_bases(module, id, ty.size));
                (found.unwrap_or_default(), None)
            }
            Class::Msvc(info) => ThrownType::microsoft(module, info)?,
            Class::Gnu(info, destructor) => (ThrownType::gnu(module, info)?, destructor),
        })
    }

    /// How a handler for `wanted`, which is not null, sees the exception; none if it does not take it.
    pub(super) fn caught_as(
        &self,
        class: Class,
        wanted: &Operand,
        flags: u64,
    ) -> Result<Option<Catchable>, Unmodelled> {
        let Operand::Global(id) = wanted else { return Err(Unmodelled::ThrownType) };
        match self.thrown_type(class)?.0.caught_as(*id, flags) {
            Some(ty) if ty.is_pointer && ty.offset != 0 => Err(Unmodelled::ThrownType),
            found => Ok(found),
        }
    }
}
