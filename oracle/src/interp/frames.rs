//! How SEH filters and `__finally` bodies reach their parent's frame.

use ehfuzz_ir::FuncId;
use ehfuzz_ir::abi::NONCONTINUABLE;

use super::exception::ExceptionId;
use super::machine::{Caller, Exit, Machine};
use super::memory::Identity;
use super::pages::Byte;
use super::value::{Taint, Val};
use super::{Cause, Undefined};

/// On x86 a filter finds the exception pointers this far below the frame address that it is given.
const POINTERS_BELOW_FRAME: u64 = 20;
/// Only the code and the flags are modelled; the rest of the record is arbitrary.
const RECORD_BYTES: u64 = 80;

impl Machine<'_, '_> {
    /// A pointer that stands for the frame at `depth`.
    pub(super) fn frame_address(&mut self, depth: usize) -> Result<Val, Cause> {
        if let Some(address) = self.frames[depth].address {
            return Ok(address);
        }
        let object = self.data.memory.allocate(Identity::Frame(depth), POINTERS_BELOW_FRAME, 4)?;
        Ok(*self.frames[depth].address.insert(Val::pointer(object, POINTERS_BELOW_FRAME)))
    }

    /// `llvm.frameaddress`. Only a filter's view of its parent is more than some address.
    pub(super) fn caller_address(&mut self, levels_up: u64) -> Result<Val, Cause> {
        match (levels_up, self.frame().caller) {
            (1, Caller::Filter(parent)) => self.frame_address(parent),
            _ => Ok(Val::tainted(Taint::Arbitrary)),
        }
    }

    /// `llvm.localrecover`.
    pub(super) fn recover(&self, function: Val, address: Val, index: Val) -> Result<Val, Cause> {
        let Some(Identity::Frame(depth)) = self.data.memory.identity(address) else {
            return Err(Undefined::BadFrame.into());
        };
        let (function, index) = (self.callee(function)?, index.observe()? as usize);
        let frame = self
            .frames
            .get(depth)
            .filter(|it| it.id == function && it.address.is_some_and(|own| own.is_same(address)));
        frame.and_then(|frame| frame.escaped.get(index)).copied().ok_or(Undefined::BadFrame.into())
    }

    /// Calls a filter of the frame at `depth`. On x64 it takes both arguments, and on x86 none.
    pub(super) fn call_filter(
        &mut self,
        filter: FuncId,
        depth: usize,
        exception: ExceptionId,
    ) -> Result<i32, Exit> {
        let word = u64::from(self.data.layout.pointer_bytes);
        let address = self.frame_address(depth)?;
        let exception = &self.exceptions[exception];
        let flags = if exception.continuable { 0 } else { NONCONTINUABLE };
        let memory = &mut self.data.memory;
        let record = Val::pointer(memory.allocate(Identity::Plain, RECORD_BYTES, word)?, 0);
        // Whether an exception is nested shows in the other flags.
        let flags = Val {
            bits: flags,
            unknown: !NONCONTINUABLE,
            taint: Taint::Arbitrary,
            ..Val::default()
        };
        memory.fill(record, RECORD_BYTES, Byte::of(Val::tainted(Taint::Arbitrary), 0))?;
        memory.write(record, 4, 1, Val::known(exception.code.into()))?;
        memory.write(record.offset(4), 4, 1, flags)?;
        let pointers = Val::pointer(memory.allocate(Identity::Plain, 2 * word, word)?, 0);
        memory.write(pointers, word, 1, record)?;
        memory.write(address.offset(POINTERS_BELOW_FRAME.wrapping_neg()), word, 1, pointers)?;
        Ok(self.enter(filter, &[pointers, address], Caller::Filter(depth))?.observe()? as i32)
    }
}
