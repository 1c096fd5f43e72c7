//! Runs one version symbolically, from a state to its next event calls or ends.
//!
//! Control is concrete, data is symbolic. A branch on an unknown forks the state; forks wait in a
//! queue in the order of their progress, and those with equal control are merged. Calls of defined
//! functions push a frame. Undefined behaviour and what is not modelled do not fork: the condition
//! under which they happen is noted, and the run goes on as if they did not.

mod access;
mod arithmetic;
mod attributes;
mod builtin;
mod call;
mod comparison;
mod constant;
mod data;
mod event;
mod execute;
mod float;
mod frames;
mod handlers;
mod intrinsic;
mod object;
mod pointer;
mod program;
mod promises;
mod reaction;
mod rtti;
mod search;
mod stack;
mod state;
mod types;
mod undefined;
mod uninterpreted;
mod unwind;

use std::collections::BTreeMap;

use ehfuzz_ir::{FuncId, Function};

pub(super) use data::Data;
pub(super) use event::{Event, Reaction, Seen, Throw};
pub(super) use object::{Contents, Object, Storage, pieces};
pub(super) use program::{Program, is_replaceable};
pub(super) use promises::Promises;
pub(super) use state::{Control, State};

use super::guard::{self, Guard};
use super::value::{Scalar, Value};
use super::world::World;
use super::{Problem, Unknown, Unmodelled};
use crate::smt::term::{FALSE, Side, TRUE, Term, Terms};
use state::{Frame, Purpose};

/// What a fork costs at least, in steps.
const FORK_COST: usize = 16;
/// Copying so many values, objects or conditions counts as a step. The limit on steps then bounds
/// time and memory where a large state forks often.
const COPIES_PER_STEP: usize = 16;

fn fork_cost(guard: &Guard, state: &State) -> usize {
    FORK_COST.max((guard.len() + state.size()) / COPIES_PER_STEP)
}

/// A place at which a version has stopped.
pub(super) struct Halt {
    /// When it gets there, from where it started.
    pub(super) guard: Guard,
    pub(super) state: State,
    pub(super) seen: Seen,
}

/// All that may happen from where a version started. The conditions count from there.
pub(super) struct Segment {
    pub(super) halts: Vec<Halt>,
    pub(super) undefined: Vec<Term>,
    /// What is not modelled, and when it is reached.
    pub(super) gaps: Vec<(Unknown, Term)>,
    /// When the first version goes past the bound.
    pub(super) cut: Term,
}

/// Why a path goes no further.
#[derive(Clone, Copy, Debug)]
enum Stuck {
    Undefined,
    Unmodelled(Unmodelled),
    Bound,
    /// Its forks go on in its place, it cannot be taken, or the fuel is spent.
    Gone,
}

impl From<Unmodelled> for Stuck {
    fn from(what: Unmodelled) -> Stuck {
        Stuck::Unmodelled(what)
    }
}

type OrStuck<T = ()> = Result<T, Stuck>;

/// The paths that wait, by their progress and their control.
type Queue = BTreeMap<(Vec<u32>, Control), Vec<(Guard, Data)>>;

/// What follows a step.
enum Flow {
    Next,
    /// Other paths may come here too.
    Meet,
    Halt(Seen),
}

pub(super) struct Machine<'a> {
    problem: &'a Problem<'a>,
    program: &'a Program<'a>,
    t: &'a mut Terms,
    world: &'a mut World,
    /// The path up to the start of the segment.
    path: &'a Guard,
    /// The path from there to `state`.
    guard: Guard,
    state: State,
    queue: Queue,
    segment: Segment,
    /// Whether each path halts as soon as no exception is on its way.
    pauses: bool,
}

impl<'a> Machine<'a> {
    /// `side` is 0 for the first version.
    pub(super) fn new(
        problem: &'a Problem<'a>,
        side: usize,
        t: &'a mut Terms,
        world: &'a mut World,
        path: &'a Guard,
        state: State,
    ) -> Machine<'a> {
        let program = [problem.before, problem.after][side];
        t.side = program.side;
        if side == 0 {
            world.cuts.clear();
        }
        world.spend(fork_cost(path, &state));
        let (guard, queue, halts, undefined, gaps) = Default::default();
        let segment = Segment { halts, undefined, gaps, cut: FALSE };
        Machine { problem, program, t, world, path, guard, state, queue, segment, pauses: false }
    }

    pub(super) fn finish(self) -> Segment {
        self.t.side = Side::Both;
        self.segment
    }

    /// Calls the entry, and halts at its first instruction.
    pub(super) fn start(&mut self, entry: FuncId, initialised: &[String]) {
        self.initialise(initialised);
        let flow = self.push_frame(entry, self.world.arguments.clone(), Purpose::Call);
        self.pause(flow);
    }

    /// Lets the event do its part, and halts where other paths may come too.
    pub(super) fn react(&mut self, reaction: &Reaction) {
        let flow = self.answer(reaction);
        self.pause(flow);
    }

    fn pause(&mut self, flow: OrStuck<Flow>) {
        self.pauses = true;
        if self.follow(flow) || self.resume_next() {
            self.run();
        }
    }

    /// Runs every path to an event call or to the end.
    pub(super) fn run(&mut self) {
        loop {
            let flow = self.step();
            if self.world.is_spent(self.t) || !self.follow(flow) && !self.resume_next() {
                return;
            }
        }
    }

    /// Whether the current path goes on at once.
    fn follow(&mut self, flow: OrStuck<Flow>) -> bool {
        self.world.spend(1);
        match flow {
            Ok(Flow::Next) => return true,
            Ok(Flow::Meet) if self.queue.is_empty() => return true,
            Ok(Flow::Meet) => self.enqueue(),
            Ok(Flow::Halt(seen)) => {
                let (guard, state) =
                    (std::mem::take(&mut self.guard), std::mem::take(&mut self.state));
                self.segment.halts.push(Halt { guard, state, seen });
            }
            Err(Stuck::Undefined) => self.undefined_if(TRUE),
            Err(Stuck::Unmodelled(what)) => self.unmodelled_if(TRUE, what),
            Err(Stuck::Bound) if self.program.side == Side::After => {
                self.unmodelled_if(TRUE, Unmodelled::LongerLoop);
            }
            Err(Stuck::Bound) => {
                self.world.cuts.push(self.guard.term());
                self.segment.cut = self.t.or(self.segment.cut, self.guard.term());
            }
            Err(Stuck::Gone) => {}
        }
        false
    }

    fn enqueue(&mut self) {
        self.state.forget_dead(self.program);
        let State { control, data } = std::mem::take(&mut self.state);
        let key = (control.progress(self.program), control);
        self.queue.entry(key).or_default().push((std::mem::take(&mut self.guard), data));
    }

    fn resume_next(&mut self) -> bool {
        let Some(((_, control), paths)) = self.queue.pop_first() else { return false };
        let blend = |t: &mut Terms, ours: &mut Data, theirs, (selector, _)| {
            ours.blend(t, &mut self.world.memory, selector, theirs)
        };
        let Some((guard, data)) = guard::merge(self.t, paths, blend) else { return false };
        (self.guard, self.state) = (guard, State { control, data });
        true
    }

    /// `condition`, or a constant if the path has passed it or its opposite.
    fn known(&mut self, condition: Term) -> Term {
        let opposite = self.t.not(condition);
        let passed = |condition| self.guard.has(condition) || self.path.has(condition);
        match condition {
            TRUE | FALSE => condition,
            _ if passed(condition) => TRUE,
            _ if passed(opposite) => FALSE,
            _ => condition,
        }
    }

    /// Does `act` on a fork for the case that `condition` holds, and goes on for the case that it
    /// does not.
    fn fork(&mut self, condition: Term, act: impl FnOnce(&mut Self) -> OrStuck<Flow>) -> OrStuck {
        let condition = self.known(condition);
        if condition == FALSE {
            return Ok(());
        }
        if self.world.is_spent(self.t) {
            return Err(Stuck::Gone);
        }
        let rest = (condition != TRUE).then(|| (self.guard.clone(), self.state.clone()));
        self.guard.push(self.t, condition);
        let flow = act(self);
        if self.follow(flow) {
            self.enqueue();
        }
        (self.guard, self.state) = rest.ok_or(Stuck::Gone)?;
        self.world.spend(fork_cost(&self.guard, &self.state));
        let opposite = self.t.not(condition);
        self.guard.push(self.t, opposite);
        Ok(())
    }

    /// For a use that takes neither poison nor an undefined bit.
    fn undefined_if_unsure(&mut self, value: Scalar) {
        let unsure = value.is_unsure(self.t);
        self.undefined_if(unsure);
    }

    fn unmodelled_if(&mut self, condition: Term, what: Unmodelled) {
        self.unknown_if(condition, |function| Unknown::Unmodelled { what, function });
    }

    /// Ends the path if it has come to something that the table calls unsupported.
    fn refuse(&mut self, unsupported: Option<&str>) -> OrStuck {
        let Some(what) = unsupported else { return Ok(()) };
        self.unknown_if(TRUE, |function| Unknown::Unsupported { what: what.to_owned(), function });
        Err(Stuck::Gone)
    }

    fn unknown_if(&mut self, condition: Term, reason: impl FnOnce(String) -> Unknown) {
        if condition != FALSE {
            let when = self.t.and(self.guard.term(), condition);
            let undefined = self.t.any(self.segment.undefined.iter().copied());
            let top = self.state.control.stack.last().map(|_| self.function());
            let reason = reason(top.unwrap_or(self.entry()).name().to_owned());
            self.segment.gaps.push((reason, self.t.and_not(when, undefined)));
        }
    }

    /// Notes that the first version makes a free choice if `condition`.
    fn chooses_if(&mut self, condition: Term) {
        if self.program.side == Side::Before {
            let when = self.t.all([condition, self.guard.term(), self.path.term()]);
            self.world.chooses = self.t.or(self.world.chooses, when);
        }
    }

    fn depth(&self) -> usize {
        self.state.control.stack.len() - 1
    }

    fn frame(&self) -> &Frame {
        &self.state.control.stack[self.depth()]
    }

    fn frame_mut(&mut self) -> &mut Frame {
        let depth = self.depth();
        &mut self.state.control.stack[depth]
    }

    fn function_at(&self, depth: usize) -> &'a Function {
        &self.program.module.functions[self.state.control.stack[depth].function]
    }

    fn entry(&self) -> &'a Function {
        let side = usize::from(self.program.side == Side::After);
        &self.program.module.functions[self.problem.entries[side]]
    }

    fn function(&self) -> &'a Function {
        self.function_at(self.depth())
    }
}
