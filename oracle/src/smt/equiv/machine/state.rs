//! The state of one version: concrete control, and symbolic data.

use std::collections::BTreeMap;

use ehfuzz_ir::{BlockId, FuncId, Function, GlobalId, ValueId};
use smallvec::SmallVec;

use super::{Data, Program, Scalar};
use crate::smt::term::Term;

#[derive(Clone, Default)]
pub(in crate::smt::equiv) struct State {
    pub(in crate::smt::equiv) control: Control,
    pub(in crate::smt::equiv) data: Data,
}

/// States can be merged if this is equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::smt::equiv) struct Control {
    /// Empty once the run has ended.
    pub(super) stack: Vec<Frame>,
    /// The handlers that are running, from the outside in.
    pub(super) scopes: Vec<Scope>,
    pub(super) pending: Option<Pending>,
    /// Whether a landingpad has kept an exception for which the search found no handler.
    pub(super) has_swallowed: bool,
    pub(super) ending: Option<EndKind>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Frame {
    pub(super) function: FuncId,
    pub(super) block: BlockId,
    pub(super) position: usize,
    /// One for each loop around the block.
    pub(super) laps: SmallVec<[Lap; 2]>,
    /// The exception that is arriving at this pad, or leaving through this instruction.
    pub(super) unwinding: Option<Unwinding>,
    pub(super) purpose: Purpose,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Lap {
    pub(super) number: u32,
    /// Whether a constant has kept this iteration from leaving, as a counter does.
    pub(super) counted: bool,
}

/// The event that must happen before the top frame goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pending {
    /// Its call, which has no callee if it is indirect.
    Call(Option<FuncId>),
    Atomic,
    /// The end of an exception from outside; `by_call` in `__cxa_end_catch`, which may throw.
    Destroy {
        exception: Exception,
        by_call: bool,
    },
    /// The copy of one into the parameter of the handler that the search has found.
    Copy(Unwinding),
}

/// Who called a frame, and so what follows its return.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purpose {
    Call,
    /// The search, which stands at this catchswitch.
    Filter {
        exception: Exception,
        resumable: bool,
        at: Handler,
    },
    /// The search, to make the parameter of the handler that it has found.
    Copy(Unwinding),
    Destroy(Exception),
}

/// What kind of exception it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::smt::equiv) enum Class {
    /// A C++ exception from an event, of any type.
    Scheduled,
    /// One from `_CxxThrowException`, with its ThrowInfo.
    Msvc(GlobalId),
    /// One from `__cxa_throw`, with its `type_info` and its destructor.
    Gnu(GlobalId, Option<FuncId>),
    Structured,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::smt::equiv) struct Exception {
    /// Its index in [`Data::payloads`].
    pub(super) slot: u8,
    pub(super) class: Class,
}

/// A block of the frame at some depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Handler {
    pub(super) depth: usize,
    pub(super) block: BlockId,
}

/// An exception on its way to the handler that the search has found; none if it escapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Unwinding {
    pub(super) exception: Exception,
    pub(super) to: Option<Handler>,
    /// If that is a landingpad, the clause that takes it.
    pub(super) clause: u32,
    /// Whether it is rethrown, and goes only out of its catch for now. The search goes on from there.
    pub(super) leaves_catch: bool,
    /// Whether it has run a cleanup, where that matters.
    pub(super) has_cleaned: bool,
}

impl Unwinding {
    pub(super) fn new(exception: Exception, to: Option<Handler>) -> Unwinding {
        Unwinding { exception, to, clause: 0, leaves_catch: false, has_cleaned: false }
    }
}

/// The data of an exception.
#[derive(Clone, Copy)]
pub(super) struct Payload {
    /// The address of a C++ object, or the code of a structured exception.
    pub(super) object: Scalar,
    /// What a landingpad gets as its pointer.
    pub(super) header: Scalar,
    /// The number of the event that threw it, which decides its type; 0 for the program's own.
    pub(super) identity: Term,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Scope {
    pub(super) depth: usize,
    /// None for landingpad code.
    pub(super) pad: Option<ValueId>,
    pub(super) role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Catch(Exception),
    Cleanup(Unwinding),
    /// After this landingpad.
    Landed(Unwinding, BlockId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::smt::equiv) enum EndKind {
    Returned,
    Escaped(Exception),
    Terminated,
    Trapped,
}

impl Frame {
    pub(super) fn inst(&self, function: &Function) -> ValueId {
        function[self.block].insts[self.position]
    }
}

impl Control {
    /// A key that grows along every path, near enough, and that is different in each iteration.
    pub(in crate::smt::equiv) fn progress(&self, program: &Program<'_>) -> Vec<u32> {
        let mut key = vec![u32::from(self.stack.is_empty())];
        for frame in &self.stack {
            match frame.purpose {
                Purpose::Call => key.push(0),
                Purpose::Filter { at, .. } => {
                    let rank = program.shape(self.stack[at.depth].function).rank[at.block];
                    key.extend([1, !(at.depth as u32), rank]);
                }
                Purpose::Copy(_) => key.push(2),
                Purpose::Destroy(exception) => key.extend([3, !u32::from(exception.slot)]),
            }
            let shape = program.shape(frame.function);
            key.push(frame.function.as_u32());
            for (&first, lap) in shape.loops[frame.block].iter().zip(&frame.laps) {
                key.extend([first, lap.number]);
            }
            key.extend([
                shape.rank[frame.block],
                frame.position as u32,
                frame.unwinding.is_some().into(),
            ]);
        }
        // A callback of the runtime comes before the instruction that follows it.
        key.push(
            match self.pending {
                Some(Pending::Destroy { exception, by_call: false }) => {
                    (u8::MAX - 1).saturating_sub(exception.slot)
                }
                _ => u8::MAX,
            }
            .into(),
        );
        key
    }

    /// Whether the run has come here by an exception that no handler of its own takes. Unless a
    /// caller has one, the runtime terminates instead.
    pub(in crate::smt::equiv) fn needs_outer_handler(&self) -> bool {
        let escapes = |scope: &Scope| match scope.role {
            Role::Cleanup(it) | Role::Landed(it, _) => it.to.is_none() && !it.leaves_catch,
            Role::Catch(_) => false,
        };
        self.has_swallowed || self.scopes.iter().any(escapes)
    }

    /// How many catches are running. A callee can rethrow the exception of the innermost.
    pub(in crate::smt::equiv) fn catches(&self) -> usize {
        self.scopes.iter().filter(|scope| matches!(scope.role, Role::Catch(_))).count()
    }

    pub(super) fn is_unwinding(&self) -> bool {
        self.stack.last().is_some_and(|frame| frame.unwinding.is_some())
    }

    /// Every exception that is in flight or being handled.
    pub(super) fn exceptions(&self) -> impl Iterator<Item = Exception> {
        let scopes = self.scopes.iter().map(|scope| match scope.role {
            Role::Catch(exception) => exception,
            Role::Cleanup(unwinding) | Role::Landed(unwinding, _) => unwinding.exception,
        });
        let callers = self.stack.iter().filter_map(|frame| match frame.purpose {
            Purpose::Call => None,
            Purpose::Copy(unwinding) => Some(unwinding.exception),
            Purpose::Filter { exception, .. } | Purpose::Destroy(exception) => Some(exception),
        });
        let unwinding = self.stack.iter().filter_map(|frame| Some(frame.unwinding?.exception));
        let pending = self.pending.and_then(|pending| match pending {
            Pending::Destroy { exception, .. } => Some(exception),
            Pending::Copy(unwinding) => Some(unwinding.exception),
            Pending::Call(_) | Pending::Atomic => None,
        });
        let escaped = if let Some(EndKind::Escaped(exception)) = self.ending {
            Some(exception)
        } else {
            None
        };
        scopes.chain(callers).chain(unwinding).chain(pending).chain(escaped)
    }
}

impl State {
    /// How many things a copy of it copies.
    pub(super) fn size(&self) -> usize {
        let values: usize = self.data.values.iter().map(BTreeMap::len).sum();
        values + self.data.objects.len() + self.control.scopes.len()
    }

    /// Drops what no later step reads, so that a merge spends nothing on it.
    pub(in crate::smt::equiv) fn forget_dead(&mut self, program: &Program<'_>) {
        if let (Some(frame), Some(values)) =
            (self.control.stack.last(), self.data.values.last_mut())
        {
            let shape = program.shape(frame.function);
            values.retain(|&value, _| shape.last_use[value] >= shape.rank[frame.block]);
        }
        self.data.payloads.retain(|&slot, _| self.control.exceptions().any(|it| it.slot == slot));
    }
}
