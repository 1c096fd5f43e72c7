//! The helpers that compilers call on their own: stack probes, cookies, guards, 64-bit arithmetic.

use super::{Flow, Incoming, SECURITY_COOKIE, Thread};
use crate::machine::Gpr;
use crate::unwind::Exception;
use crate::{Cause, Kind};

impl Thread<'_> {
    pub(super) fn probe(&mut self, call: &Incoming, allocate: bool) -> Flow<u64> {
        let bottom = call.sp_after().saturating_sub(self.monitor().cpu.get(Gpr::AX));
        self.memory_mut().commit_stack(bottom.min(call.sp))?;
        Ok(self.return_to_caller(call, if allocate { bottom } else { call.sp_after() }))
    }

    pub(crate) fn security_cookie(&self) -> Result<u64, Cause> {
        let missing = || Cause::MissingImport(SECURITY_COOKIE.to_owned());
        self.memory().word(self.image.address_of(SECURITY_COOKIE).ok_or_else(missing)?)
    }

    /// It is called with the function's result in place, so it keeps every register.
    pub(super) fn check_cookie(&mut self, call: &Incoming) -> Flow<u64> {
        if self.monitor().cpu.get(Gpr::CX) != self.security_cookie()? {
            return Err(Cause::SmashedCookie.into());
        }
        Ok(self.return_to_caller(call, call.sp_after()))
    }

    /// Records the state of a local static's initialisation.
    pub(super) fn set_guard(&mut self, call: &mut Incoming, state: u32) -> Flow<u64> {
        let [guard] = call.words(self)?;
        self.memory_mut().set_int(guard, state as i32)?;
        self.finish(call, None)
    }

    /// The operation gives `None` for a division by zero, which faults as the real helper does.
    pub(super) fn long_arithmetic(
        &mut self,
        call: &mut Incoming,
        operation: fn(i64, i64) -> Option<i64>,
    ) -> Flow<u64> {
        let (a, b) = (call.next(self, Kind::I64)?, call.next(self, Kind::I64)?);
        match operation(a as i64, b as i64) {
            Some(value) => self.finish(call, Some((Kind::I64, value as u64))),
            None => {
                self.raise_from_call(call, Exception::division_by_zero(self.caller_of(call)), None)
            }
        }
    }

    /// The value is in `edx:eax`, and the count in `cl`.
    pub(super) fn long_shift(&self, shift: fn(u64, u32) -> u64) -> u64 {
        let cpu = self.monitor().cpu;
        shift(cpu.get(Gpr::DX) << u32::BITS | cpu.get(Gpr::AX), (cpu.get(Gpr::CX) as u8).into())
    }
}
