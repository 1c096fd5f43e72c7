//! The life of a Microsoft C++ exception object: thrown, matched, copied, rethrown, destroyed.
//!
//! The object stays in the thrower's frame, which lives until the catch returns. It is destroyed
//! when the last catch that holds it ends, unless that catch ends because it is being rethrown.

use std::rc::Rc;

use smallvec::smallvec;

use super::msvc_cxx::SAVED_SP;
use crate::abi::{IncomingCall, OutgoingCall};
use crate::runtime::{CallPurpose, Flow, Routine, Thread};
use crate::tables::{
    BasePosition, CatchableType, HandlerType, ThrowInfo, TryBlock, descriptors_match,
};
use crate::unwind::{Exception, WalkPosition};
use crate::{Cause, Convention, Image, UnwindAction, ValueType};

pub(crate) struct MsvcException {
    pub(crate) object: u64,
    /// 0 if the host threw it.
    pub(crate) info_address: u64,
    info: ThrowInfo,
    /// The name that the host gave the type, which the image need not have.
    host_symbol: Option<String>,
}

impl MsvcException {
    /// The symbol of its type, and the address and size of the object.
    pub(crate) fn summary<'a>(&'a self, image: &'a Image) -> (Option<&'a str>, u64, u64) {
        let own = self.info.catchable.first().copied().unwrap_or_default();
        let symbol = self.host_symbol.as_deref().or_else(|| image.symbol_at(own.descriptor?));
        (symbol, self.object, own.size.into())
    }
}

/// A catch funclet that has been called.
#[derive(Clone)]
pub(crate) struct ActiveCatch {
    pub(crate) funclet: u64,
    pub(crate) block: TryBlock,
    /// The address and the personality data of the frame that owns the `try`.
    pub(crate) frame: u64,
    pub(crate) data: u64,
    /// On x86, the node's saved `esp` from before the funclet stored its own there.
    pub(super) saved_sp: Option<u64>,
    /// The exception that it holds, until it ends.
    pub(super) thrown: Option<Rc<MsvcException>>,
}

impl ActiveCatch {
    pub(crate) fn holds_exception(&self) -> bool {
        self.thrown.is_some()
    }
}

/// How an exception becomes a handler's parameter.
#[derive(Clone, Copy)]
pub(super) enum Conversion {
    /// `catch (...)`.
    Nothing,
    From {
        object: u64,
        as_type: CatchableType,
    },
}

impl Thread<'_> {
    fn held_exceptions(&self) -> impl Iterator<Item = &Rc<MsvcException>> {
        self.activations.iter().rev().filter_map(|activation| match &activation.purpose {
            CallPurpose::Catch(catch) => catch.thrown.as_ref(),
            _ => None,
        })
    }

    pub(crate) fn cxx_throw_exception(&mut self, call: &mut IncomingCall) -> Flow<u64> {
        let [object, info_address] = call.words(self)?;
        let thrown = match info_address {
            0 => self.held_exceptions().next().cloned(),
            _ => {
                let info = ThrowInfo::read(self.memory().view(), info_address)?;
                Some(Rc::new(MsvcException { object, info_address, info, host_symbol: None }))
            }
        };
        let thrown = thrown
            .ok_or_else(|| self.terminate(call.return_address, "there is nothing to rethrow"))?;
        let mut exception = Exception::msvc(self.system, thrown, self.caller_of(call));
        exception.is_rethrow = info_address == 0;
        self.raise_from_call(call, exception, None)
    }

    pub(crate) fn throw_msvc_for_host(
        &mut self,
        call: &IncomingCall,
        host_symbol: Option<String>,
        bytes: &[u8],
        size: u32,
    ) -> Flow<u64> {
        let room = (bytes.len() as u64).max(size.into());
        let object = self.reserve(room)?;
        self.memory_mut().bytes_mut(object, room)?.fill(0);
        self.memory_mut().write(object, bytes)?;
        let descriptor = host_symbol.as_deref().and_then(|symbol| self.image.address_of(symbol));
        let catchable = smallvec![CatchableType { descriptor, size, ..CatchableType::default() }];
        let info = ThrowInfo { attributes: 0, destructor: None, catchable };
        let thrown = Rc::new(MsvcException { object, info_address: 0, info, host_symbol });
        self.raise_from_call(call, Exception::msvc(self.system, thrown, self.caller_of(call)), None)
    }

    /// Throws an exception of Microsoft's library. `classes` are its class in `std`, and that one's bases.
    pub(crate) fn throw_msvc_library_exception(
        &mut self,
        call: &IncomingCall,
        classes: &[&str],
        text: &str,
    ) -> Flow<u64> {
        // `std::exception` is a virtual table (the destructor, `what`), a text, and whether it owns that.
        let word = self.system.word();
        let text = self.new_buffer(format!("{text}\0").as_bytes())?;
        let object = self.reserve(5 * word)?;
        let [destructor, what] =
            [Routine::Nothing, Routine::What].map(|it| it.address(self.system));
        for (index, value) in (0..).zip([object + 3 * word, text, 0, destructor, what]) {
            self.memory_mut().set_word(object + index * word, value)?;
        }
        let symbols = || classes.iter().map(|class| format!("??_R0?AV{class}@std@@@8"));
        let catchable = symbols().map(|symbol| CatchableType {
            descriptor: self.image.address_of(&symbol),
            size: 3 * word as u32,
            ..CatchableType::default()
        });
        let info = ThrowInfo { attributes: 0, destructor: None, catchable: catchable.collect() };
        let thrown =
            Rc::new(MsvcException { object, info_address: 0, info, host_symbol: symbols().next() });
        self.dispatch(Exception::msvc(self.system, thrown, self.caller_of(call)))?;
        Err(self.terminate(call.return_address, "a filter resumed a throw"))
    }

    pub(crate) fn exception_text(&self, call: &mut IncomingCall) -> Result<u64, Cause> {
        self.memory().word(call.next(self, ValueType::Ptr)?.wrapping_add(self.system.word()))
    }

    pub(super) fn match_handler(
        &self,
        exception: &Exception,
        handler: HandlerType,
    ) -> Option<Conversion> {
        let Some(wanted) = handler.descriptor else {
            let takes =
                exception.thrown().is_some() || handler.adjectives & HandlerType::ONLY_CXX == 0;
            return takes.then_some(Conversion::Nothing);
        };
        let thrown = exception.thrown()?;
        if thrown.info.attributes & HandlerType::QUALIFIERS & !handler.adjectives != 0 {
            return None;
        }
        let by_reference = handler.adjectives & HandlerType::REFERENCE != 0;
        let as_type = *thrown.info.catchable.iter().find(|candidate| {
            candidate
                .descriptor
                .is_some_and(|own| descriptors_match(self.memory().view(), own, wanted))
                && (by_reference || candidate.properties & CatchableType::ONLY_BY_REFERENCE == 0)
        })?;
        Some(Conversion::From { object: thrown.object, as_type })
    }

    /// Initialises the handler's parameter in the root frame.
    pub(super) fn bind_parameter(
        &mut self,
        conversion: Conversion,
        handler: HandlerType,
        root: u64,
        origin: &WalkPosition,
    ) -> Flow<()> {
        let Conversion::From { object, as_type } = conversion else { return Ok(()) };
        if handler.object_offset == 0 {
            return Ok(());
        }
        let (parameter, size) =
            (root.wrapping_add_signed(handler.object_offset.into()), as_type.size.into());
        if handler.adjectives & HandlerType::REFERENCE != 0 {
            let base = self.base_address(object, as_type.position)?;
            self.memory_mut().set_word(parameter, base)?;
        } else if as_type.properties & CatchableType::SCALAR != 0 {
            self.memory_mut().copy(parameter, object, size)?;
            // A pointer is converted to the base that it is caught as; for other scalars that adds 0.
            if size == self.system.word()
                && let pointer @ 1.. = self.memory().word(parameter)?
            {
                let base = self.base_address(pointer, as_type.position)?;
                self.memory_mut().set_word(parameter, base)?;
            }
        } else if let Some(constructor) = as_type.copy_constructor {
            let is_most_derived = 1;
            let arguments =
                [parameter, self.base_address(object, as_type.position)?, is_most_derived];
            let count =
                if as_type.properties & CatchableType::HAS_VIRTUAL_BASES != 0 { 3 } else { 2 };
            let call = &mut OutgoingCall::with_words(
                self.system,
                constructor,
                Convention::Thiscall,
                &arguments[..count],
            );
            self.call(
                call,
                CallPurpose::Sealed {
                    reason: "an exception would leave a catch parameter's constructor",
                    unwinding: true,
                },
                Some(origin),
            )?;
        } else {
            let base = self.base_address(object, as_type.position)?;
            self.memory_mut().copy(parameter, base, size)?;
        }
        Ok(())
    }

    pub(crate) fn base_address(&self, object: u64, position: BasePosition) -> Result<u64, Cause> {
        let add = |address: u64, offset: i32| address.wrapping_add_signed(offset.into());
        let holder = match position.virtual_base {
            None => object,
            Some((pointer, entry)) => {
                let table = self.memory().word(add(object, pointer))?;
                add(add(object, pointer), self.memory().int(add(table, entry))?)
            }
        };
        Ok(add(holder, position.offset))
    }

    /// An exception unwinds through the catch of an activation.
    pub(crate) fn leave_catch(
        &mut self,
        level: usize,
        exception: &Exception,
        beyond: &WalkPosition,
    ) -> Flow<()> {
        let CallPurpose::Catch(active) = &mut self.activations[level].purpose else {
            return Ok(());
        };
        let catch = ActiveCatch { thrown: active.thrown.take(), ..*active };
        self.end_catch(catch, exception.thrown(), beyond)
    }

    /// The catch must no longer be among the activations, or no longer hold its exception there.
    pub(super) fn end_catch(
        &mut self,
        catch: ActiveCatch,
        in_flight: Option<&Rc<MsvcException>>,
        beyond: &WalkPosition,
    ) -> Flow<()> {
        if let Some(sp) = catch.saved_sp {
            self.memory_mut().set_word(catch.frame.wrapping_add_signed(SAVED_SP), sp)?;
        }
        let Some(thrown) = catch.thrown else { return Ok(()) };
        let still_used =
            self.held_exceptions().chain(in_flight).any(|other| Rc::ptr_eq(other, &thrown));
        if let Some(destructor) = thrown.info.destructor.filter(|_| !still_used) {
            self.log(catch.funclet, |thread| UnwindAction::Destroy {
                destructor: thread.image.place(destructor),
            });
            let call = &mut OutgoingCall::with_words(
                self.system,
                destructor,
                Convention::Thiscall,
                &[thrown.object],
            );
            self.call(
                call,
                CallPurpose::Sealed {
                    reason: "an exception would leave an exception object's destructor",
                    unwinding: in_flight.is_some(),
                },
                Some(beyond),
            )?;
        }
        Ok(())
    }
}
