//! Runs the two versions in lock step, and collects the ways in which they could part.
//!
//! A point of the product is a pair of concrete controls. From a point, each version runs by itself
//! up to its next events. Each pair of those that could be the same call is a new point; every
//! other pair must be impossible. Points are taken in the order of their progress, so that all paths
//! to one are merged before it is left.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::formula::{Call, Formula, Moment, Obligation};
use super::guard::{self, Guard};
use super::machine::{Control, Data, Event, Halt, Machine, Object, Reaction, Seen, State, Throw};
use super::observe::{Observer, Probes};
use super::value::{Scalar, Value};
use super::world::World;
use super::{Problem, Unknown, Unmodelled};
use crate::boundary::OBJECT_BYTES;
use crate::smt::term::{FALSE, Hint, Side, TRUE, Term, Terms};

/// How many of z3's units of work a step or a term counts for.
const UNITS_PER_STEP: u32 = 20;
/// Looking at so many pairs of halts counts as a step.
const PAIRS_PER_STEP: usize = 64;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Point {
    progress: [Vec<u32>; 2],
    /// Whether the versions stand at the same call.
    at_event: bool,
    controls: [Control; 2],
}

/// The paths that have come to a point, and the events at which they stand there.
type Arrivals = (Vec<(Guard, [Data; 2])>, Option<[Arc<Event>; 2]>);

struct Product<'m> {
    problem: &'m Problem<'m>,
    formula: Formula,
    probes: Probes,
    queue: BTreeMap<Point, Arrivals>,
}

/// Gives the formula as far as it has got, and why it is not complete if it is not.
pub(super) fn build(problem: &Problem<'_>) -> (Formula, Result<(), Unknown>) {
    let world = World::new(problem, (problem.rlimit / UNITS_PER_STEP) as usize);
    let (calls, moments, obligations) = Default::default();
    let formula = Formula {
        terms: Terms::new(),
        world,
        calls,
        moments,
        obligations,
        undefined: FALSE,
        cut: FALSE,
    };
    let mut product =
        Product { problem, formula, probes: Probes::default(), queue: BTreeMap::new() };
    let result = product.run();
    (product.formula, result)
}

impl Product<'_> {
    fn run(&mut self) -> Result<(), Unknown> {
        self.start()?;
        while let Some((point, (paths, events))) = self.queue.pop_first() {
            let Formula { terms, world, .. } = &mut self.formula;
            // A selector made of many conditions is sealed: both versions choose by it alike, and it
            // is so rarely true on samples that all choices by it would look equal.
            let blend = |t: &mut Terms,
                         ours: &mut [Data; 2],
                         theirs: [Data; 2],
                         (selector, single): (Term, bool)| {
                let selector = if single { selector } else { t.seal(selector) };
                for ((ours, theirs), side) in
                    ours.iter_mut().zip(theirs).zip([Side::Before, Side::After])
                {
                    t.side = side;
                    ours.blend(t, &mut world.memory, selector, theirs);
                }
                t.side = Side::Both;
            };
            let Some((path, [first, second])) = guard::merge(terms, paths, blend) else { continue };
            let [before, after] = point.controls;
            let states =
                [State { control: before, data: first }, State { control: after, data: second }];
            match events {
                Some(events) => self.react(&path, states, &events)?,
                None => self.advance(&path, states, |machine, _| machine.run())?,
            }
        }
        Ok(())
    }

    fn unmodelled(&self, what: Unmodelled) -> Unknown {
        Unknown::Unmodelled { what, function: self.problem.name().to_owned() }
    }

    fn start(&mut self) -> Result<(), Unknown> {
        let problem = self.problem;
        let Formula { terms: t, world, .. } = &mut self.formula;
        let [mut first, mut second] = [(); 2].map(|()| Data::new(t));
        let types = &problem.before.module.functions[problem.entries[0]].signature.params;
        for parameter in types.iter().zip(&world.promises[0].parameters.clone()) {
            match world.input(t, problem.before, parameter, ([&mut first, &mut second], None)) {
                Ok(value) => world.arguments.push(value),
                Err(what) => return Err(self.unmodelled(what)),
            }
        }
        let initialised = if world.is_open { Vec::new() } else { problem.variables() };
        let states = [first, second].map(|data| State { control: Control::default(), data });
        self.advance(&Guard::default(), states, |machine, side| {
            machine.start(problem.entries[side], &initialised)
        })
    }

    /// Lets `act` drive each version from its state, and notes what may go wrong on the way.
    fn both(
        &mut self,
        path: &Guard,
        states: [State; 2],
        act: impl Fn(&mut Machine<'_>, usize),
    ) -> Result<[Vec<Halt>; 2], Unknown> {
        let Formula { terms, world, .. } = &mut self.formula;
        let mut side = 0;
        let [before, after] = states.map(|state| {
            let mut machine = Machine::new(self.problem, side, terms, world, path, state);
            act(&mut machine, side);
            side += 1;
            machine.finish()
        });
        self.check_fuel()?;

        for (gap, when) in before.gaps {
            self.require(path, when, Some(gap));
        }
        let Formula { terms: t, undefined, cut, moments, .. } = &mut self.formula;
        let wrong = t.any(before.undefined.iter().copied());
        let (wrong_here, cut_here) = (t.and(path.term(), wrong), t.and(path.term(), before.cut));
        *undefined = t.or(*undefined, wrong_here);
        *cut = t.or(*cut, cut_here);
        moments.extend((wrong_here != FALSE).then_some(Moment::Undefined(wrong_here)));
        let excused = t.or(wrong, before.cut);
        let new = after.undefined.into_iter().filter(|when| !before.undefined.contains(when));
        let gaps = after.gaps.into_iter().map(|(gap, when)| (Some(gap), when));
        for (gap, when) in gaps.chain(new.map(|when| (None, when))) {
            let bad = self.formula.terms.and_not(when, excused);
            self.require(path, bad, gap);
        }
        Ok([before.halts, after.halts])
    }

    fn check_fuel(&self) -> Result<(), Unknown> {
        if self.formula.world.is_spent(&self.formula.terms) {
            Err(Unknown::TooLarge)
        } else {
            Ok(())
        }
    }

    fn require(&mut self, path: &Guard, bad: Term, gap: Option<Unknown>) {
        let Formula { terms, obligations, undefined, moments, .. } = &mut self.formula;
        if bad != FALSE {
            let premise = terms.and_not(path.term(), *undefined);
            obligations.push(Obligation { premise, bad, gap, moment: moments.len() });
        }
    }

    fn enqueue(&mut self, path: Guard, [before, after]: [&Halt; 2]) {
        let programs = [self.problem.before, self.problem.after];
        let events = match (&before.seen, &after.seen) {
            (Seen::Event(ours), Seen::Event(theirs)) => Some([ours.clone(), theirs.clone()]),
            _ => None,
        };
        let [mut before, mut after] = [before, after].map(|halt| halt.state.clone());
        before.forget_dead(programs[0]);
        after.forget_dead(programs[1]);
        let progress = [before.control.progress(programs[0]), after.control.progress(programs[1])];
        let point = Point {
            progress,
            at_event: events.is_some(),
            controls: [before.control, after.control],
        };
        self.queue
            .entry(point)
            .or_insert((Vec::new(), events))
            .0
            .push((path, [before.data, after.data]));
    }

    /// Lets `act` drive both versions to their next halts, and pairs those up.
    fn advance(
        &mut self,
        path: &Guard,
        states: [State; 2],
        act: impl Fn(&mut Machine<'_>, usize),
    ) -> Result<(), Unknown> {
        let [ours, theirs] = self.both(path, states, act)?;
        self.formula.world.spend(ours.len() * theirs.len() / PAIRS_PER_STEP);
        for before in &ours {
            self.check_fuel()?;
            // The halts of one version exclude each other, so a twin leaves no other partner.
            let is_twin = |halt: &Halt, other: &Halt| halt.guard.term() == other.guard.term();
            let twin = theirs.iter().find(|after| is_twin(before, after));
            let mut partners = Vec::new();
            for after in twin.map_or(&theirs[..], std::slice::from_ref) {
                let taken = twin.is_none() && ours.iter().any(|other| is_twin(other, after));
                if !taken && self.go_on_together(path, before, after) {
                    partners.push(after);
                }
            }
            for &after in &partners {
                // With one partner, any other way for the second version is an obligation already.
                let mut path = path.clone();
                path.extend(&mut self.formula.terms, &before.guard);
                if partners.len() > 1 {
                    path.extend(&mut self.formula.terms, &after.guard);
                }
                self.enqueue(path, [before, after]);
            }
        }
        Ok(())
    }

    /// Whether two halts may be reached together, and both go on. Where they cannot be the same, it
    /// requires that they are not reached together.
    fn go_on_together(&mut self, path: &Guard, before: &Halt, after: &Halt) -> bool {
        let t = &mut self.formula.terms;
        if before.guard.term() != after.guard.term() && before.guard.excludes(t, &after.guard) {
            return false;
        }
        let (both, shown) = (
            t.and(before.guard.term(), after.guard.term()),
            [before, after].map(|it| &it.state.data.shown),
        );
        let memory = &self.formula.world.memory;
        let is_apart = |(ours, theirs): (&Scalar, &Scalar)| {
            let is_sure = ours.poison == FALSE && t.value(ours.undef) == Some(0);
            let differ = |a, b| t.value(a).zip(t.value(b)).is_some_and(|(a, b)| a != b);
            let partner = t.value(ours.object).and_then(|id| memory.partner(id as u32));
            let objects = partner.zip(t.value(theirs.object).map(|id| id as u32));
            let apart = match objects {
                Some((a, b)) if a == b => differ(ours.bits, theirs.bits),
                Some((a, b)) => !memory.is_root(a) && !memory.is_root(b) && a != 0 && b != 0,
                None => false,
            };
            t[ours.bits].width != t[theirs.bits].width || is_sure && apart
        };
        let same = shown[0].len() == shown[1].len() && !shown[0].iter().zip(shown[1]).any(is_apart);
        let [was_needed, is_needed] =
            [before, after].map(|it| it.state.control.needs_outer_handler());
        let same = same && (was_needed || !is_needed);
        match (&before.seen, &after.seen) {
            _ if both == FALSE => {}
            (Seen::Nothing, Seen::Nothing) => return true,
            (Seen::Event(ours), Seen::Event(theirs)) if same && ours.callee == theirs.callee => {
                return true;
            }
            (Seen::End(ours), Seen::End(theirs)) if same && ours == theirs => {
                let world = &self.formula.world;
                let root =
                    |value: &Value| value.scalars().first().and_then(|it| it.objects(t).pop());
                let (roots, promises): (Vec<_>, _) =
                    (world.arguments.iter().map(root).collect(), world.promises[0].clone());
                let parameters = roots
                    .into_iter()
                    .zip(&promises.parameters)
                    .filter_map(|(id, it)| Some((id?, it)));
                let [mut first, mut second] = [before, after].map(|it| it.state.data.clone());
                let mut observer = self.observer([&mut first, &mut second]);
                observer.end(&parameters.collect::<Vec<_>>(), ours.returns, ours.throws);
                for difference in observer.differences {
                    let bad = self.formula.terms.and(both, difference);
                    self.require(path, bad, None);
                }
            }
            _ => self.require(path, both, None),
        }
        false
    }

    fn observer<'a>(&'a mut self, data: [&'a mut Data; 2]) -> Observer<'a> {
        let Formula { terms: t, world, .. } = &mut self.formula;
        let (problem, memory, probes) = (self.problem, &mut world.memory, &mut self.probes);
        Observer {
            problem,
            t,
            memory,
            probes,
            data,
            differences: Vec::new(),
            ignored: BTreeSet::new(),
            stored: BTreeSet::new(),
        }
    }

    /// Compares the versions at an event, and gives the epoch of what it writes.
    fn exchange(
        &mut self,
        path: &Guard,
        [before, after]: &mut [State; 2],
        [ours, theirs]: &[Arc<Event>; 2],
    ) -> Option<u32> {
        let is_open = self.formula.world.is_open;
        let other_catch = is_open && before.control.catches() != after.control.catches();
        let mut observer = self.observer([&mut before.data, &mut after.data]);
        let mut promises_more =
            if theirs.is_tail && !ours.is_tail { observer.reaches_local(theirs) } else { FALSE };
        if !theirs.follows_from(ours) {
            promises_more = TRUE;
        }
        let epoch = observer.event(ours, is_open);
        for difference in observer.differences.into_iter().chain(other_catch.then_some(TRUE)) {
            self.require(path, difference, None);
        }
        if promises_more != FALSE {
            self.require(path, promises_more, Some(self.unmodelled(Unmodelled::Promise)));
        }
        epoch
    }

    /// Forks over all that the event may do.
    fn react(
        &mut self,
        path: &Guard,
        mut states: [State; 2],
        events: &[Arc<Event>; 2],
    ) -> Result<(), Unknown> {
        let (event, epoch) = (&*events[0], self.exchange(path, &mut states, events));
        let Formula { terms: t, world, calls, moments, .. } = &mut self.formula;
        moments.extend((!event.promises.willreturn).then_some(Moment::MayStop(path.term())));
        world.may_free |= epoch.is_some();
        let [before, after] = &mut states;
        let number = t.constant(64, calls.len() as u64 + 1);
        for data in [&mut before.data, &mut after.data] {
            (data.events, data.epoch) = (number, if epoch.is_some() { number } else { data.epoch });
        }
        let arguments: Vec<_> = event
            .uses
            .iter()
            .map(|it| it.argument)
            .zip(before.data.shown.iter().copied())
            .collect();
        let returned = event.uses.iter().position(|it| it.returned);
        let epoch = epoch.or_else(|| event.result.noalias.then(|| world.memory.new_epoch()));
        let atomic_result = events.iter().find_map(|it| it.atomic_result.as_ref());
        let results = match (event.callee.result.as_ref().or(atomic_result), returned) {
            (None | Some(ehfuzz_ir::Type::Void), _) => [None, None],
            (Some(ty), Some(at)) if self.problem.before.width(ty).is_ok() => {
                [&before, &after].map(|it| Some(it.data.shown[at].into()))
            }
            (Some(ty), _) => {
                let data = ([&mut before.data, &mut after.data], epoch);
                match world.input(t, self.problem.before, (ty, &event.result), data) {
                    Ok(value) => [Some(value.clone()), Some(value)],
                    Err(what) => return Err(self.unmodelled(what)),
                }
            }
        };

        let (payload, identity) =
            (t.variable(64, Hint::Any), t.constant(32, calls.len() as u64 + 1));
        let may = [!event.promises.nounwind, world.raises && event.may_raise];
        let [first, second] = [Hint::Rarely(1), Hint::Distinct].map(|hint| t.variable(1, hint));
        let (any, is_structured) = match may {
            [false, false] => (FALSE, FALSE),
            [true, false] => (first, FALSE),
            [false, true] => (first, TRUE),
            [true, true] => (first, second),
        };
        calls.push(Call {
            path: path.term(),
            name: event.callee.name.clone(),
            numbered: event.numbered,
            arguments,
            result: results[0].clone().filter(|_| returned.is_none()),
            epoch,
            throws: [t.and_not(any, is_structured), t.and(any, is_structured)],
            identity,
            payload,
        });
        let object = (may[0] && !world.is_open).then(|| {
            let word = Scalar::plain(t, payload);
            Arc::new(Object::of_runtime(t, &[word; OBJECT_BYTES / size_of::<u64>()]))
        });
        let (is_cxx, returns, code) = (t.not(is_structured), t.not(any), t.resize(payload, 32));
        let ways = [
            ([any, is_cxx], Some(Throw::Cxx(identity, object))),
            ([any, is_structured], Some(Throw::Structured(code))),
            ([returns, TRUE], None),
        ];
        for (conditions, throws) in ways.into_iter().filter(|way| !way.0.contains(&FALSE)) {
            let mut path = path.clone();
            conditions
                .into_iter()
                .for_each(|condition| path.push(&mut self.formula.terms, condition));
            // A callee that does not return has seen all that it can.
            if throws.is_some() || !event.promises.noreturn {
                let reaction = Reaction {
                    results: results.clone(),
                    resumable: !event.promises.noreturn,
                    throws,
                };
                self.advance(&path, states.clone(), |machine, _| machine.react(&reaction))?;
            }
        }
        Ok(())
    }
}
