//! Calls to the caller's imports.

use smallvec::SmallVec;

use super::{Flow, Jump, Thread};
use crate::abi::IncomingCall;
use crate::link::Stub;
use crate::unwind::Exception;
use crate::{Access, Cause, Convention, GuestMemory, HostCall, Outcome, Reply};

impl Thread<'_> {
    pub(super) fn serve_import(&mut self, address: u64) -> Flow<u64> {
        let image = self.image;
        let (import, signature) = match image.stub_at(address) {
            Some(Stub::Import(import, signature)) => (import, signature),
            Some(Stub::Library(function)) => return self.serve_library(function),
            Some(Stub::Missing) | None => {
                IncomingCall::new(self, Convention::Cdecl)?;
                return Err(Cause::WildAccess { access: Access::Execution, address }.into());
            }
        };
        let mut call = IncomingCall::with_signature(self, signature)?;
        let (mut args, mut struct_result) = (SmallVec::<[u64; 16]>::new(), None);
        for (ty, attributes) in signature.parameters() {
            let value = call.next_with(self, ty, attributes)?;
            struct_result = struct_result.or(attributes.struct_return.then_some((ty, value)));
            args.push(value);
        }
        let result = |value| signature.result.map(|ty| (ty, value)).or(struct_result);
        let memory =
            GuestMemory { memory: &mut self.engine.monitor_mut().memory, heap: &mut self.heap };
        let entry_args = &self.entry_args;
        let (value, second) = match self.host.call(HostCall {
            import: *import,
            args: &args,
            image,
            entry_args,
            memory,
        }) {
            Reply::Return(value) => (value, 0),
            Reply::ReturnPair(first, second) => (first, second),
            Reply::ReturnBuffer(bytes) => (self.new_buffer(&bytes)?, 0),
            Reply::ThrowMsvc { type_symbol, object, copy_size } => {
                return self.throw_msvc_for_host(&call, type_symbol, &object, copy_size);
            }
            Reply::ThrowGnu { type_symbol, object } => {
                return self.throw_gnu_for_host(&call, type_symbol, &object);
            }
            Reply::Raise { code, resumed } => {
                let exception = Exception::structured(code, self.caller_of(&call));
                return self.raise_from_call(&call, exception, result(resumed));
            }
            Reply::End => return Err(Jump::end(Outcome::HostEnded)),
        };
        self.finish_with_pair(&call, result(value), signature.second_result.map(|ty| (ty, second)))
    }
}
