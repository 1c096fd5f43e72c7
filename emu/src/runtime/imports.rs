//! Calls to the caller's imports.

use smallvec::SmallVec;

use super::{Flow, Jump, Thread};
use crate::abi::IncomingCall;
use crate::link::Stub;
use crate::unwind::Exception;
use crate::{Access, Cause, Convention, HostCall, Outcome, Reply};

impl Thread<'_> {
    pub(super) fn serve_import(&mut self, address: u64) -> Flow<u64> {
        let image = self.image;
        let Some(Stub::Import(import, signature)) = image.stub_at(address) else {
            IncomingCall::new(self, Convention::Cdecl)?;
            return Err(Cause::WildAccess { access: Access::Execution, address }.into());
        };
        let mut call = IncomingCall::new(self, signature.convention)?;
        let mut args = SmallVec::<[u64; 16]>::new();
        for &kind in &signature.params {
            args.push(call.next(self, kind)?);
        }
        let value = match self.host.call(HostCall { import: *import, args: &args, image }) {
            Reply::Return(value) => value,
            Reply::ReturnBuffer(bytes) => self.new_buffer(&bytes)?,
            Reply::ThrowMsvc { type_symbol, object, copy_size } => {
                return self.throw_msvc_for_host(&call, type_symbol, &object, copy_size);
            }
            Reply::ThrowGnu { type_symbol, object } => {
                return self.throw_gnu_for_host(&call, type_symbol, &object);
            }
            Reply::Raise { code, resumed } => {
                let exception = Exception::structured(code, self.caller_of(&call));
                return self.raise_from_call(
                    &call,
                    exception,
                    signature.result.map(|kind| (kind, resumed)),
                );
            }
            Reply::End => return Err(Jump::end(Outcome::HostEnded)),
        };
        self.finish(&call, signature.result.map(|kind| (kind, value)))
    }
}
