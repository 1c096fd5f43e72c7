//! Finds the personality behind a node's handler.

use crate::abi::{IncomingCall, OutgoingCall};
use crate::isa::x86::AX;
use crate::personality::Personality;
use crate::runtime::{CallPurpose, Flow, Routine, Thread};
use crate::{Cause, Convention};

/// Where the handlers that are guest code lead.
#[derive(Default)]
pub(crate) struct Thunks {
    /// The personality that the running thunk has reached, and what it had in `eax`.
    reached: Option<(Personality, u64)>,
    known: rustc_hash::FxHashMap<u64, (Personality, u64)>,
}

impl Thunks {
    pub(crate) fn unknown_handler() -> Cause {
        Cause::Unsupported(
            "a handler on the fs:0 chain that leads to no known personality".to_owned(),
        )
    }
}

impl Thread<'_> {
    /// Finds a node's personality and its data. A C++ frame registers a thunk that loads its
    /// `FuncInfo` into `eax` and jumps to the personality, so the thunk is run to see.
    pub(super) fn follow_thunk(&mut self, handler: u64) -> Flow<(Personality, u64)> {
        /// The record, the node, the context and the dispatcher's context, which a thunk only passes on.
        const ARGUMENTS: [u64; 4] = [0; 4];
        if !self.image.is_code(handler) {
            return Ok((self.personality_at(handler)?, 0));
        }
        if let Some(&known) = self.thunks.known.get(&handler) {
            return Ok(known);
        }
        self.call(
            &mut OutgoingCall::with_words(self.system, handler, Convention::Cdecl, &ARGUMENTS),
            CallPurpose::Thunk,
            None,
        )?;
        let reached = self.thunks.reached.take().ok_or_else(Thunks::unknown_handler)?;
        self.thunks.known.insert(handler, reached);
        Ok(reached)
    }

    pub(crate) fn personality_called(
        &mut self,
        routine: Routine,
        call: &IncomingCall,
    ) -> Flow<u64> {
        if !matches!(
            self.activations.last().map(|activation| &activation.purpose),
            Some(CallPurpose::Thunk)
        ) {
            return Err(Cause::BadRuntimeCall("the program calls a personality").into());
        }
        let personality = self.personality_at(routine.address(self.system))?;
        self.thunks.reached = Some((personality, self.monitor().cpu.get(AX)));
        self.finish(call, None)
    }
}
