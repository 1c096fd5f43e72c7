//! The `__cxa_*` functions and `_Unwind_Resume`: the life of a GNU exception object on the heap.

use rustc_hash::FxHashMap;

use crate::abi::{IncomingCall, OutgoingCall};
use crate::isa::RegisterGroup;
use crate::runtime::{CallPurpose, Flow, Thread};
use crate::tables::TypeInfo;
use crate::unwind::{Exception, UnwindTarget};
use crate::{Cause, Convention, Image, UnwindAction};

/// The `_Unwind_Exception` before each object. Landing pads get its address.
const HEADER_SIZE: u64 = 64;

pub(super) struct GnuException {
    pub(super) object: u64,
    size: u64,
    pub(super) type_info: Option<TypeInfo>,
    /// The name that the host gave the type, which the image need not have.
    host_symbol: Option<String>,
    destructor: Option<u64>,
    /// What the handler that matched last gets: the base that it names, or a converted pointer.
    pub(super) adjusted: u64,
    /// How many throws of it have not been caught yet.
    in_flight: u32,
    /// Where each unwind that has stopped at a cleanup is going.
    pub(super) targets: Vec<UnwindTarget>,
}

#[derive(Default)]
pub(crate) struct GnuState {
    /// The exceptions that have been thrown and not destroyed, by their headers.
    exceptions: FxHashMap<u64, GnuException>,
    /// One header for each catch that has begun and not ended.
    caught: Vec<u64>,
}

impl GnuState {
    pub(super) fn get(&mut self, header: u64) -> Result<&mut GnuException, Cause> {
        self.exceptions
            .get_mut(&header)
            .ok_or(Cause::BadRuntimeCall("a pointer that is not a live exception"))
    }

    /// The symbol of an exception's type, and the address and size of its object.
    pub(crate) fn summary<'a>(
        &'a self,
        header: u64,
        image: &'a Image,
    ) -> Option<(Option<&'a str>, u64, u64)> {
        let exception = self.exceptions.get(&header)?;
        let symbol =
            exception.host_symbol.as_deref().or_else(|| image.symbol_at(exception.type_info?.0));
        Some((symbol, exception.object, exception.size))
    }
}

impl Thread<'_> {
    pub(crate) fn cxa_allocate_exception(&mut self, call: &mut IncomingCall) -> Flow<u64> {
        let [size] = call.words(self)?;
        Ok(self.allocate(size.saturating_add(HEADER_SIZE))? + HEADER_SIZE)
    }

    pub(crate) fn cxa_free_exception(&mut self, call: &mut IncomingCall) -> Flow<u64> {
        let [object] = call.words(self)?;
        self.release(object.wrapping_sub(HEADER_SIZE))?;
        self.finish(call, None)
    }

    pub(crate) fn cxa_throw(&mut self, call: &mut IncomingCall) -> Flow<u64> {
        let [object, type_info, destructor] = call.words(self)?;
        let header = self.register(object, Some(TypeInfo(type_info)), None)?;
        self.gnu.get(header)?.destructor = (destructor != 0).then_some(destructor);
        self.throw_gnu(call, header)
    }

    pub(crate) fn throw_gnu_for_host(
        &mut self,
        call: &IncomingCall,
        host_symbol: Option<String>,
        bytes: &[u8],
    ) -> Flow<u64> {
        let object = self.allocate(HEADER_SIZE + bytes.len() as u64)? + HEADER_SIZE;
        self.memory_mut().write(object, bytes)?;
        let type_info = host_symbol.as_deref().and_then(|symbol| self.image.address_of(symbol));
        let header = self.register(object, type_info.map(TypeInfo), host_symbol)?;
        self.throw_gnu(call, header)
    }

    fn register(
        &mut self,
        object: u64,
        type_info: Option<TypeInfo>,
        host_symbol: Option<String>,
    ) -> Result<u64, Cause> {
        let header = object.wrapping_sub(HEADER_SIZE);
        let size = self.allocated_size(header)?.saturating_sub(HEADER_SIZE);
        let (destructor, targets) = (None, Vec::new());
        let exception = GnuException {
            object,
            size,
            type_info,
            host_symbol,
            destructor,
            adjusted: object,
            in_flight: 0,
            targets,
        };
        self.gnu.exceptions.insert(header, exception);
        Ok(header)
    }

    fn throw_gnu(&mut self, call: &IncomingCall, header: u64) -> Flow<u64> {
        self.gnu.get(header)?.in_flight += 1;
        self.search_again(call, header)
    }

    fn search_again(&mut self, call: &IncomingCall, header: u64) -> Flow<u64> {
        self.dispatch(Exception::gnu(header, self.caller_of(call)))?;
        Err(self.terminate(call.return_address, "a filter resumed a throw"))
    }

    pub(crate) fn cxa_rethrow(&mut self, call: &IncomingCall) -> Flow<u64> {
        match self.gnu.caught.last() {
            Some(&header) => self.throw_gnu(call, header),
            None => Err(self.terminate(call.return_address, "there is nothing to rethrow")),
        }
    }

    pub(crate) fn unwind_resume(&mut self, call: &mut IncomingCall) -> Flow<u64> {
        let [header] = call.words(self)?;
        match self.gnu.get(header)?.targets.pop() {
            Some(target) => Err(self.unwind(&Exception::gnu(header, self.caller_of(call)), target)),
            // The pad that the search chose has declined the exception.
            None => self.search_again(call, header),
        }
    }

    pub(crate) fn cxa_get_exception_ptr(&mut self, call: &mut IncomingCall) -> Flow<u64> {
        let [header] = call.words(self)?;
        Ok(self.gnu.get(header)?.adjusted)
    }

    pub(crate) fn cxa_begin_catch(&mut self, call: &mut IncomingCall) -> Flow<u64> {
        let [header] = call.words(self)?;
        self.gnu.caught.push(header);
        let exception = self.gnu.get(header)?;
        exception.in_flight = exception.in_flight.saturating_sub(1);
        // A cleanup pad may catch what it was only meant to pass on.
        exception.targets.truncate(exception.in_flight as usize);
        Ok(exception.adjusted)
    }

    pub(crate) fn cxa_end_catch(&mut self, call: &IncomingCall) -> Flow<u64> {
        let header = self
            .gnu
            .caught
            .pop()
            .ok_or(Cause::BadRuntimeCall("__cxa_end_catch outside a catch"))?;
        let &mut GnuException { object, destructor, in_flight, .. } = self.gnu.get(header)?;
        if in_flight == 0 && !self.gnu.caught.contains(&header) {
            self.gnu.exceptions.remove(&header);
            if let Some(destructor) = destructor {
                self.log(call.return_address, |thread| UnwindAction::Destroy {
                    destructor: thread.image.place(destructor),
                });
                let caller = self.caller_of(call);
                let destroy = &mut OutgoingCall::with_words(
                    self.system,
                    destructor,
                    Convention::Cdecl,
                    &[object],
                );
                self.call(destroy, CallPurpose::Open, Some(&caller))?;
                self.monitor().cpu.write(RegisterGroup::CalleeSaved, &caller.registers);
            }
            self.release(header)?;
        }
        self.finish(call, None)
    }
}
