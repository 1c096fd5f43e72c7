//! The C and C++ library functions that the host serves. To add one, add a row to a table.

mod dynamic_cast;
mod printf;
mod stdio;
mod stdlib;
mod strings;
mod system;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{CallPurpose, Flow, Routine, Thread, program};
use crate::abi::{IncomingCall, OutgoingCall};
use crate::isa::RegisterGroup;
use crate::{Convention, ValueType, personality, unwind};

const TABLES: [&[LibraryFunction]; 9] = [
    program::FUNCTIONS,
    stdio::FUNCTIONS,
    stdlib::FUNCTIONS,
    strings::FUNCTIONS,
    system::FUNCTIONS,
    dynamic_cast::FUNCTIONS,
    personality::EXCEPTION_PTR_FUNCTIONS,
    personality::TERMINATE_FUNCTIONS,
    unwind::LONGJMP_FUNCTIONS,
];

/// Reads the arguments, and gives the result.
type Serve = fn(&mut Thread<'_>, &mut IncomingCall) -> Flow<u64>;

#[derive(Clone, Copy, Debug)]
pub(crate) struct LibraryFunction {
    /// Without x86 decoration, and with spaces between them.
    names: &'static str,
    serve: Serve,
    result: Option<ValueType>,
    convention: Convention,
    is_reserved: bool,
}

/// A `cdecl` function with no result, which an archive may replace.
pub(crate) const fn function(names: &'static str, serve: Serve) -> LibraryFunction {
    LibraryFunction {
        names,
        serve,
        result: None,
        convention: Convention::Cdecl,
        is_reserved: false,
    }
}

impl LibraryFunction {
    pub(crate) const fn returning(self, ty: ValueType) -> Self {
        LibraryFunction { result: Some(ty), ..self }
    }

    pub(crate) const fn int(self) -> Self {
        self.returning(ValueType::I32)
    }

    /// It returns a pointer or a size.
    pub(crate) const fn word(self) -> Self {
        self.returning(ValueType::Ptr)
    }

    const fn stdcall(self) -> Self {
        LibraryFunction { convention: Convention::Stdcall, ..self }
    }

    /// No archive replaces it.
    pub(crate) const fn reserved(self) -> Self {
        LibraryFunction { is_reserved: true, ..self }
    }

    pub(crate) fn named(name: &str) -> Option<&'static LibraryFunction> {
        static BY_NAME: LazyLock<FxHashMap<&str, &LibraryFunction>> = LazyLock::new(|| {
            let all = TABLES.into_iter().flatten();
            all.flat_map(|function| {
                function.names.split_whitespace().map(move |name| (name, function))
            })
            .collect()
        });
        BY_NAME.get(name).copied()
    }
}

/// Whether the runtime's own function of this name is used even if an archive has one.
pub(crate) fn is_reserved(name: &str) -> bool {
    name.parse::<Routine>().is_ok() || LibraryFunction::named(name).is_some_and(|it| it.is_reserved)
}

impl Thread<'_> {
    pub(super) fn serve_library(&mut self, function: &LibraryFunction) -> Flow<u64> {
        let call = &mut IncomingCall::new(self, function.convention)?;
        let value = (function.serve)(self, call)?;
        self.finish(call, function.result.map(|ty| (ty, value)))
    }

    /// Calls the guest on behalf of a call that it has made. An exception may leave both.
    pub(crate) fn call_back(
        &mut self,
        call: &IncomingCall,
        function: u64,
        arguments: &[u64],
    ) -> Flow<()> {
        let caller = self.caller_of(call);
        let callback =
            &mut OutgoingCall::with_words(self.system, function, Convention::Cdecl, arguments);
        self.call(callback, CallPurpose::Open, Some(&caller))?;
        self.monitor().cpu.write(RegisterGroup::CalleeSaved, &caller.registers);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_is_served_twice() {
        let mut seen = rustc_hash::FxHashSet::default();
        for name in TABLES.into_iter().flatten().flat_map(|it| it.names.split_whitespace()) {
            assert!(seen.insert(name) && name.parse::<Routine>().is_err(), "{name}");
        }
    }
}
