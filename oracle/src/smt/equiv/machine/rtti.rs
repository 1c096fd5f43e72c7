//! The type of an exception, and the handlers that take it.

use ehfuzz_ir::{FuncId, Operand};

use super::state::{Class, Exception};
use super::{Machine, OrStuck, Scalar};
use crate::rtti::{Catchable, RttiError, ThrownType};
use crate::smt::equiv::Unmodelled;
use crate::smt::term::{FALSE, TRUE, Term};

impl From<RttiError> for Unmodelled {
    fn from(_: RttiError) -> Unmodelled {
        Unmodelled::ThrownType
    }
}

impl<'a> Machine<'a> {
    /// What the program's own throw has named: the type, and the destructor.
    pub(super) fn thrown_type(
        &self,
        class: Class,
    ) -> Result<(ThrownType, Option<FuncId>), Unmodelled> {
        let module = self.program.module;
        Ok(match class {
            Class::Structured | Class::Scheduled => Default::default(),
            Class::Msvc(info) => ThrownType::microsoft(module, info)?,
            Class::Gnu(info, destructor) => (ThrownType::gnu(module, info), destructor),
        })
    }

    pub(super) fn type_name(&self, wanted: &Operand) -> Result<&'a str, Unmodelled> {
        match wanted {
            Operand::Null => Ok("..."),
            Operand::Global(id) => Ok(&self.program.module.globals[*id].symbol.name),
            _ => Err(Unmodelled::ThrownType),
        }
    }

    /// When a handler for `wanted` with these flags takes the exception.
    pub(super) fn matches(
        &mut self,
        exception: Exception,
        wanted: &Operand,
        flags: u64,
    ) -> OrStuck<Term> {
        Ok(match exception.class {
            _ if *wanted == Operand::Null => TRUE,
            Class::Scheduled => {
                let (identity, name) = (self.payload(exception)?.identity, self.type_name(wanted)?);
                self.world.matches(self.t, identity, name, flags)
            }
            class if self.caught_as(class, wanted, flags)?.is_some() => TRUE,
            _ => FALSE,
        })
    }

    /// How a handler for `wanted` sees what the program has thrown; none if it does not take it.
    pub(super) fn caught_as(
        &self,
        class: Class,
        wanted: &Operand,
        flags: u64,
    ) -> Result<Option<Catchable>, Unmodelled> {
        let Operand::Global(id) = wanted else { return Ok(None) };
        let (ty, _) = self.thrown_type(class)?;
        match ty.caught_as(self.program.module, *id, flags)? {
            Some(found) if found.is_indirect() => Err(Unmodelled::ThrownType),
            found => Ok(found),
        }
    }

    /// The address of some part of the exception from outside that has this number.
    pub(super) fn part_of(&mut self, identity: Term, part: &str) -> OrStuck<Scalar> {
        let (function, width) = (self.world.function(part), self.program.pointer_width());
        let address =
            self.t.apply(function, width, crate::smt::term::Hint::Address, [identity, FALSE]);
        let address = Scalar::plain(self.t, address);
        Ok(self.world.memory.pointer(self.t, address))
    }

    /// The part of the object that a handler for `wanted`, which takes it, gets.
    pub(super) fn caught_part(
        &mut self,
        exception: Exception,
        wanted: &Operand,
        flags: u64,
    ) -> OrStuck<Scalar> {
        let payload = self.payload(exception)?;
        if exception.class == Class::Scheduled && self.world.is_open {
            return self
                .part_of(payload.identity, &format!("the part {}", self.type_name(wanted)?));
        }
        let offset =
            self.caught_as(exception.class, wanted, flags)?.map_or(0, |found| found.offset);
        Ok(payload.object.offset(self.t, offset))
    }
}
