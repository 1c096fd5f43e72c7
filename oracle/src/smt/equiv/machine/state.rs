//! The state of one version: concrete control, and symbolic data.

use std::collections::BTreeMap;
use std::rc::Rc;

use ehfuzz_ir::{BlockId, Call, FuncId, Function, GlobalId, ValueId};
use smallvec::SmallVec;

use super::{Object, Program, Scalar, Value};
use crate::smt::equiv::world::ObjectId;
use crate::smt::term::{FALSE, Term, Terms};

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
    /// The callee, while the top frame stands at an event call.
    pub(super) event: Option<FuncId>,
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
    /// A C++ exception from an event call: of one of the world's types, or of one that none names.
    Scheduled(Option<u32>),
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
    /// After a landingpad, with the offset of the base class that its clause took.
    Landed(Unwinding, u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::smt::equiv) enum EndKind {
    Returned,
    Escaped(Exception),
    Terminated,
    Trapped,
    /// By a `noreturn` event call.
    Ended,
}

#[derive(Clone, Default)]
pub(in crate::smt::equiv) struct Data {
    /// The values of each frame.
    pub(super) values: Vec<BTreeMap<ValueId, Value>>,
    /// The objects that have been made or changed since the call.
    pub(super) objects: BTreeMap<ObjectId, Rc<Object>>,
    /// By slot, the address of a C++ object or the code of a structured exception.
    pub(super) payloads: BTreeMap<u8, Scalar>,
    /// What the entry has returned.
    pub(super) result: Option<Value>,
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
        key
    }

    /// The callee and the call of the event that the top frame stands at.
    pub(in crate::smt::equiv) fn event<'m>(
        &self,
        program: &Program<'m>,
    ) -> (&'m Function, &'m Call) {
        let (functions, frame) = (&program.module.functions, &self.stack[self.stack.len() - 1]);
        let function = &functions[frame.function];
        let found = self.event.zip(function[frame.inst(function)].op.call());
        let (callee, call) = found.expect("only a halt at an event call is answered");
        (&functions[callee], call)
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
        let escaped = if let Some(EndKind::Escaped(exception)) = self.ending {
            Some(exception)
        } else {
            None
        };
        scopes.chain(callers).chain(unwinding).chain(escaped)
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

impl Data {
    /// Keeps this data if `selector`, and else takes `other`.
    pub(in crate::smt::equiv) fn blend(&mut self, t: &mut Terms, selector: Term, other: &Data) {
        for (ours, theirs) in self.values.iter_mut().zip(&other.values) {
            // A value that only one path has defined cannot be used after they meet.
            ours.retain(|id, ours| {
                theirs.get(id).map(|theirs| *ours = ours.choose(t, selector, theirs)).is_some()
            });
        }
        for (ours, theirs) in self.payloads.values_mut().zip(other.payloads.values()) {
            *ours = ours.choose(t, selector, *theirs);
        }
        self.result =
            self.result.as_ref().zip(other.result.as_ref()).map(|(a, b)| a.choose(t, selector, b));

        let ids: Vec<_> =
            other.objects.keys().filter(|id| !self.objects.contains_key(id)).copied().collect();
        for (id, ours) in &mut self.objects {
            let theirs = other.objects.get(id).cloned().unwrap_or_else(|| absent(ours));
            Object::blend(ours, t, selector, &theirs);
        }
        for id in ids {
            let mut ours = absent(&other.objects[&id]);
            Object::blend(&mut ours, t, selector, &other.objects[&id]);
            self.objects.insert(id, ours);
        }
    }
}

/// What `object` is on a path that has not touched it.
fn absent(object: &Rc<Object>) -> Rc<Object> {
    object
        .original
        .clone()
        .unwrap_or_else(|| Rc::new(Object { alive: FALSE, ..Object::clone(object) }))
}
