//! The x86 handler chain: nodes on the stack, linked from `fs:0`.

use crate::machine::{Gpr, Memory};
use crate::personality::Personality;
use crate::runtime::{Flow, Incoming, Outgoing, Purpose, Routine, Thread};
use crate::{Cause, Convention};

/// The part of a registration node that all personalities share.
pub(crate) struct Node {
    pub(crate) next: u64,
    pub(crate) handler: u64,
}

impl Node {
    pub(crate) const SIZE: u64 = 8;
    const HANDLER: u64 = 4;

    /// Reads a node that must lie in the stack at or above `floor`.
    pub(crate) fn read(memory: &Memory, address: u64, floor: u64) -> Result<Node, &'static str> {
        const OUTSIDE: &str = "a node is not in the live stack";
        if address < floor || !memory.stack().contains(&address) {
            return Err(OUTSIDE);
        }
        let field = |offset| memory.word(address + offset).map_err(|_| OUTSIDE);
        Ok(Node { next: field(0)?, handler: field(Self::HANDLER)? })
    }

    pub(crate) fn write(&self, memory: &mut Memory, address: u64) -> Result<(), Cause> {
        memory.set_word(address, self.next)?;
        memory.set_word(address + Self::HANDLER, self.handler)
    }
}

/// Where the handlers that are guest code lead.
#[derive(Default)]
pub(crate) struct Thunks {
    /// The personality that the running thunk has reached, and what it had in `eax`.
    reached: Option<(Personality, u64)>,
    known: rustc_hash::FxHashMap<u64, (Personality, u64)>,
}

impl Thunks {
    pub(super) fn unknown_handler() -> Cause {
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
            &mut Outgoing::with_words(self.arch, handler, Convention::Cdecl, &ARGUMENTS),
            Purpose::Thunk,
            None,
        )?;
        let reached = self.thunks.reached.take().ok_or_else(Thunks::unknown_handler)?;
        self.thunks.known.insert(handler, reached);
        Ok(reached)
    }

    pub(crate) fn personality_called(&mut self, routine: Routine, call: &Incoming) -> Flow<u64> {
        if !matches!(
            self.activations.last().map(|activation| &activation.purpose),
            Some(Purpose::Thunk)
        ) {
            return Err(Cause::BadRuntimeCall("the program calls a personality").into());
        }
        let personality = self.personality_at(routine.address(self.arch))?;
        self.thunks.reached = Some((personality, self.monitor().cpu.get(Gpr::AX)));
        self.finish(call, None)
    }
}
