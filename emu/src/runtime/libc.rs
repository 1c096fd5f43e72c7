//! A small C library. Its only way to the outside is the output writer.

use super::{CallPurpose, Flow, Jump, Thread};
use crate::abi::{IncomingCall, OutgoingCall};
use crate::{Cause, Convention, Outcome, ValueType};

/// Output is slow next to an instruction, and an endless loop that prints must reach the limit too.
const COST_PER_OUTPUT_BYTE: u64 = 8;

impl Thread<'_> {
    pub(super) fn print(&mut self, bytes: &[u8]) -> Flow<()> {
        self.monitor_mut().charge(bytes.len() as u64 * COST_PER_OUTPUT_BYTE)?;
        self.output.write_all(bytes).map_err(|_| Jump::end(Outcome::HostEnded))
    }

    pub(super) fn text_argument(&mut self, call: &mut IncomingCall) -> Result<Vec<u8>, Cause> {
        let text = self.memory().text(call.next(self, ValueType::Ptr)?, u64::MAX)?.to_vec();
        self.charge_bytes(text.len() as u64)?;
        Ok(text)
    }

    pub(super) fn puts(&mut self, call: &mut IncomingCall) -> Flow<u64> {
        let mut line = self.text_argument(call)?;
        line.push(b'\n');
        self.print(&line).map(|()| 0)
    }

    pub(super) fn putchar(&mut self, call: &mut IncomingCall) -> Flow<u64> {
        let byte = call.next(self, ValueType::I32)? as u8;
        self.print(&[byte]).map(|()| byte.into())
    }

    pub(super) fn atexit(&mut self, call: &mut IncomingCall) -> Flow<u64> {
        let [function] = call.words(self)?;
        self.exit_functions.push(function);
        Ok(0)
    }

    pub(super) fn exit(&mut self, call: &mut IncomingCall) -> Flow<u64> {
        let code = call.next(self, ValueType::I32)? as i32;
        self.run_exit_functions()?;
        Err(Jump::end(Outcome::Exited(code)))
    }

    pub(crate) fn run_exit_functions(&mut self) -> Flow<()> {
        while let Some(function) = self.exit_functions.pop() {
            let call = &mut OutgoingCall::new(self.system, function, Convention::Cdecl);
            self.call(
                call,
                CallPurpose::Sealed("an exception would leave an atexit function"),
                None,
            )?;
        }
        Ok(())
    }

    pub(super) fn memmove(&mut self, call: &mut IncomingCall) -> Flow<u64> {
        let [to, from, size] = call.words(self)?;
        self.memory_mut().copy(to, from, size)?;
        self.charge_bytes(size)?;
        Ok(to)
    }

    pub(super) fn memset(&mut self, call: &mut IncomingCall) -> Flow<u64> {
        let [to, byte, size] = call.words(self)?;
        self.memory_mut().bytes_mut(to, size)?.fill(byte as u8);
        self.charge_bytes(size)?;
        Ok(to)
    }

    pub(super) fn memcmp(&mut self, call: &mut IncomingCall) -> Flow<u64> {
        let [a, b, size] = call.words(self)?;
        let order = self.memory().bytes(a, size)?.cmp(self.memory().bytes(b, size)?);
        self.charge_bytes(size)?;
        Ok(order as u64)
    }

    pub(super) fn fmod(&mut self, call: &mut IncomingCall) -> Flow<u64> {
        let mut next = || call.next(self, ValueType::F64).map(f64::from_bits);
        Ok((next()? % next()?).to_bits())
    }

    pub(super) fn malloc(&mut self, call: &mut IncomingCall) -> Flow<u64> {
        let [size] = call.words(self)?;
        Ok(self.allocate(size)?)
    }

    pub(super) fn calloc(&mut self, call: &mut IncomingCall) -> Flow<u64> {
        let [count, size] = call.words(self)?;
        let size = count.saturating_mul(size);
        let address = self.allocate(size)?;
        self.memory_mut().bytes_mut(address, size)?.fill(0);
        Ok(address)
    }

    pub(super) fn free(&mut self, call: &mut IncomingCall) -> Flow<u64> {
        let [address] = call.words(self)?;
        if address != 0 {
            self.release(address)?;
        }
        self.finish(call, None)
    }
}
