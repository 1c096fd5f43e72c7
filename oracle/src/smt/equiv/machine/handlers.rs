//! A C++ catchpad in the search: whether it takes an exception, and its parameter.

use super::state::{Exception, Handler, Pending, Purpose, Unwinding};
use super::{Flow, Machine, OrStuck, Scalar};
use crate::rtti::{Catchable, is_class};
use crate::smt::equiv::Unmodelled;
use crate::smt::term::TRUE;
use ehfuzz_ir::abi::binds_reference;
use ehfuzz_ir::{Builtin, Operand};

impl<'a> Machine<'a> {
    /// Ends the search at this C++ catchpad on the paths where it takes the exception.
    pub(super) fn try_handler(&mut self, exception: Exception, handler: Handler) -> OrStuck {
        let [wanted, Operand::Int { value: flags, .. }, parameter] = self.catchpad_args(handler)?
        else {
            return Err(Unmodelled::Personality.into());
        };
        let (takes, unwinding) =
            (self.matches(exception, wanted, *flags)?, Unwinding::new(exception, Some(handler)));
        self.fork(takes, |machine| match *wanted == Operand::Null || *parameter == Operand::Null {
            true => Ok(machine.launch(unwinding)),
            false => machine.bind(unwinding, wanted, *flags),
        })
    }

    /// The type and the parameter of the catchpad that an exception goes to.
    pub(super) fn catch_parameter(&mut self, unwinding: Unwinding) -> OrStuck<(&'a str, Scalar)> {
        let handler = unwinding.to.ok_or(Unmodelled::Personality)?;
        let [wanted, _, parameter] = self.catchpad_args(handler)? else {
            return Err(Unmodelled::Personality.into());
        };
        Ok((self.type_name(wanted)?, self.scalar_at(handler.depth, parameter)?))
    }

    /// Makes the parameter of a catch, and starts the second phase.
    fn bind(&mut self, unwinding: Unwinding, wanted: &Operand, flags: u64) -> OrStuck<Flow> {
        let (exception, (name, parameter)) =
            (unwinding.exception, self.catch_parameter(unwinding)?);
        let object = self.caught_part(exception, wanted, flags)?;
        let id = self.t.value(parameter.object).ok_or(Unmodelled::Pointer)? as u32;
        let room = self.state.data.objects.get_mut(&id).ok_or(Unmodelled::Pointer)?;
        std::sync::Arc::make_mut(room).alive = TRUE;
        let room = self.t.resize(room.size, self.program.pointer_width());
        match self.caught_as(exception.class, wanted, flags)? {
            _ if binds_reference(flags) => self.write(parameter, object, 1)?,
            Some(Catchable { copy_constructor: Some(copy), .. }) => {
                return self.push_frame(
                    copy,
                    vec![parameter.into(), object.into()],
                    Purpose::Copy(unwinding),
                );
            }
            Some(ty) => {
                let size = Scalar::constant(self.t, 64, ty.size);
                self.transfer(Builtin::Memmove, [parameter, object, size])?;
            }
            None if self.world.is_open && is_class(name) => {
                self.state.control.pending = Some(Pending::Copy(unwinding));
                return Ok(Flow::Meet);
            }
            None => self.copy(parameter, object, room)?,
        }
        Ok(self.launch(unwinding))
    }
}
