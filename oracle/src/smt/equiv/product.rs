//! Runs the two versions in lock step, and collects the ways in which they could part.
//!
//! A point of the product is a pair of concrete controls. From a point, each version runs by itself
//! up to its next event calls. Each pair of those that could be the same call is a new point; every
//! other pair must be impossible. Points are taken in the order of their progress, so that all paths
//! to one are merged before it is left.

use std::collections::BTreeMap;

use ehfuzz_ir::{AttrFlags, Type};

use super::guard::{self, Guard};
use super::machine::{
    Class, Control, Data, Gap, Halt, Machine, Reaction, Scalar, Seen, State, Value,
};
use super::observe::Observer;
use super::world::{Origin, ScheduledType, Start, World};
use super::{Problem, Unknown, Unmodelled};
use crate::smt::term::{FALSE, Hint, Side, TRUE, Term, Terms};

/// How many of z3's units of work a step or a term counts for.
const UNITS_PER_STEP: u32 = 20;
/// Looking at so many pairs of halts counts as a step.
const PAIRS_PER_STEP: usize = 64;

/// Something that must never be true where its premise is.
pub(super) struct Obligation {
    /// The path to it, on which the first version has been defined so far.
    pub(super) premise: Term,
    pub(super) bad: Term,
    /// What is not modelled if it is true; none if the versions then differ.
    pub(super) gap: Option<Gap>,
}

/// The unknowns of one event call.
pub(super) struct Event {
    pub(super) path: Term,
    /// 0, or the number of one of `classes`.
    pub(super) choice: Term,
    pub(super) classes: Vec<Class>,
    pub(super) result: Option<Term>,
    /// The first word of a C++ object, or the code of a structured exception.
    pub(super) payload: Term,
}

/// All that is left to decide.
pub(super) struct Formula {
    pub(super) terms: Terms,
    pub(super) types: Vec<ScheduledType>,
    pub(super) starts: Vec<Start>,
    pub(super) args: Vec<Term>,
    /// In the order of every path.
    pub(super) events: Vec<Event>,
    pub(super) obligations: Vec<Obligation>,
    /// When the first version has undefined behaviour.
    pub(super) undefined: Term,
    /// When it goes past the bound.
    pub(super) cut: Term,
    /// When it makes a choice that the interpreter may make in another way.
    pub(super) chooses: Term,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Point {
    progress: [Vec<u32>; 2],
    /// Whether the versions stand at a call that has been compared.
    at_event: bool,
    controls: [Control; 2],
}

struct Product<'m> {
    problem: &'m Problem<'m>,
    world: World,
    formula: Formula,
    observer: Observer,
    queue: BTreeMap<Point, Vec<(Guard, [Data; 2])>>,
}

pub(super) fn build(problem: &Problem<'_>) -> Result<Formula, Unknown> {
    let world = World::new(problem, (problem.options.rlimit / UNITS_PER_STEP) as usize);
    let (args, events, obligations, types, starts) = Default::default();
    let formula = Formula {
        terms: Terms::new(),
        types,
        starts,
        args,
        events,
        obligations,
        undefined: FALSE,
        cut: FALSE,
        chooses: FALSE,
    };
    let mut product =
        Product { problem, world, formula, observer: Observer::default(), queue: BTreeMap::new() };
    product.start()?;
    while let Some((point, paths)) = product.queue.pop_first() {
        let Some((path, [first, second])) = guard::merge(&mut product.formula.terms, paths, blend)
        else {
            continue;
        };
        let [before, after] = point.controls;
        let states =
            [State { control: before, data: first }, State { control: after, data: second }];
        if point.at_event {
            product.react(&path, &states)?;
        } else {
            product.advance(&path, states)?;
        }
    }
    let World { types, starts, chooses, .. } = product.world;
    Ok(Formula { types, starts, chooses, ..product.formula })
}

/// A selector made of many conditions is sealed: both versions choose by it alike, and it is so
/// rarely true on samples that all choices by it would look equal.
fn blend(t: &mut Terms, ours: &mut [Data; 2], theirs: [Data; 2], (selector, single): (Term, bool)) {
    let selector = if single { selector } else { t.seal(selector) };
    for ((ours, theirs), side) in ours.iter_mut().zip(theirs).zip([Side::Before, Side::After]) {
        t.side = side;
        ours.blend(t, selector, &theirs);
    }
    t.side = Side::Both;
}

impl Product<'_> {
    fn start(&mut self) -> Result<(), Unknown> {
        let problem = self.problem;
        let args = self.arguments().ok_or_else(|| {
            let function = problem.before.module.functions[problem.entries[0]].name().to_owned();
            Unknown::Unmodelled { what: Unmodelled::Type, function }
        })?;
        let path = Guard::default();
        let states = self.both(&path, [State::default(), State::default()], |machine, side| {
            machine.start(problem.entries[side], args.clone());
        })?;
        self.proceed(&path, states);
        Ok(())
    }

    /// A pointer usually has a buffer of its own. It may also be null, or be the address of an
    /// earlier argument's buffer or of a variable.
    fn arguments(&mut self) -> Option<Vec<Value>> {
        let program = self.problem.before;
        let function = &program.module.functions[self.problem.entries[0]];
        let mut others = vec![0];
        for global in &program.interface.globals {
            others.push(self.world.id(Origin::Symbol(global.name.to_string())));
        }
        let mut values = Vec::new();
        for (at, ty) in function.signature.params.iter().enumerate() {
            let (bits, mut scalar) = self.unknown(ty)?;
            let t = &mut self.formula.terms;
            let attrs = function.param_attrs.get(at);
            let noalias =
                attrs.is_some_and(|attrs| attrs.other.iter().any(|attr| &**attr == "noalias"));
            if let Some(own) = t.value(scalar.object).filter(|&own| own != 0) {
                let alias = t.variable(32, Hint::Usually(0));
                for (number, &other) in (1..).zip(&others[..if noalias { 1 } else { others.len() }])
                {
                    let (chosen, other) =
                        (t.is(alias, number), t.like(scalar.object, other.into()));
                    scalar.object = t.ite(chosen, other, scalar.object);
                }
                others.extend((!noalias).then_some(own as u32));
            }
            self.formula.args.push(bits);
            values.push(Value::Scalar(scalar));
        }
        Some(values)
    }

    /// A value from outside, and the unknown that a schedule gives for it.
    fn unknown(&mut self, ty: &Type) -> Option<(Term, Scalar)> {
        let (t, world) = (&mut self.formula.terms, &mut self.world);
        let width = self.problem.before.width(ty).ok()?;
        if *ty != Type::Ptr {
            let bits = t.variable(width, Hint::Any);
            return Some((bits, Scalar::plain(t, bits)));
        }
        let word = t.variable(32, Hint::Any);
        let buffer = world.buffer(t, word);
        Some((word, Scalar::pointer(t, width, buffer, 0)))
    }

    /// Lets `act` drive each version from its state, and notes what may go wrong on the way.
    fn both(
        &mut self,
        path: &Guard,
        states: [State; 2],
        act: impl Fn(&mut Machine<'_>, usize),
    ) -> Result<[Vec<Halt>; 2], Unknown> {
        let (terms, world) = (&mut self.formula.terms, &mut self.world);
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
        let Formula { terms: t, undefined, cut, .. } = &mut self.formula;
        let wrong = t.any(before.undefined.iter().copied());
        let (wrong_here, cut_here) = (t.and(path.term(), wrong), t.and(path.term(), before.cut));
        *undefined = t.or(*undefined, wrong_here);
        *cut = t.or(*cut, cut_here);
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
        if self.world.is_spent(&self.formula.terms) { Err(Unknown::TooLarge) } else { Ok(()) }
    }

    fn require(&mut self, path: &Guard, bad: Term, gap: Option<Gap>) {
        let Formula { terms, obligations, undefined, .. } = &mut self.formula;
        if bad != FALSE {
            obligations.push(Obligation {
                premise: terms.and_not(path.term(), *undefined),
                bad,
                gap,
            });
        }
    }

    fn enqueue(&mut self, path: Guard, states: [State; 2], at_event: bool) {
        let programs = [self.problem.before, self.problem.after];
        let [mut before, mut after] = states;
        before.forget_dead(programs[0]);
        after.forget_dead(programs[1]);
        let progress = [before.control.progress(programs[0]), after.control.progress(programs[1])];
        let point = Point { progress, at_event, controls: [before.control, after.control] };
        self.queue.entry(point).or_default().push((path, [before.data, after.data]));
    }

    /// Goes on from a step that does not fork.
    fn proceed(&mut self, path: &Guard, [mut before, mut after]: [Vec<Halt>; 2]) {
        if let (Some(before), Some(after)) = (before.pop(), after.pop()) {
            self.enqueue(path.clone(), [before.state, after.state], false);
        }
    }

    /// Runs both versions to their next events or ends, and pairs those up.
    fn advance(&mut self, path: &Guard, states: [State; 2]) -> Result<(), Unknown> {
        let [ours, theirs] = self.both(path, states, |machine, _| machine.run())?;
        self.world.spend(ours.len() * theirs.len() / PAIRS_PER_STEP);
        self.check_fuel()?;
        for before in &ours {
            // The halts of one version exclude each other, so a twin leaves no other partner.
            let is_twin = |halt: &Halt, other: &Halt| halt.guard.term() == other.guard.term();
            let twin = theirs.iter().find(|after| is_twin(before, after));
            let mut partners = Vec::new();
            for after in twin.map_or(&theirs[..], std::slice::from_ref) {
                let taken = twin.is_none() && ours.iter().any(|other| is_twin(other, after));
                if !taken && self.compare(path, before, after) {
                    partners.push(after);
                }
            }
            for after in &partners {
                // With one partner, any other way for the second version is an obligation already.
                let mut path = path.clone();
                path.extend(&mut self.formula.terms, &before.guard);
                if partners.len() > 1 {
                    path.extend(&mut self.formula.terms, &after.guard);
                }
                self.enqueue(path, [before.state.clone(), after.state.clone()], true);
            }
        }
        Ok(())
    }

    /// Requires that the halts show the same wherever both are reached. Tells whether they may be
    /// the same call.
    fn compare(&mut self, path: &Guard, before: &Halt, after: &Halt) -> bool {
        let t = &mut self.formula.terms;
        if before.guard.term() != after.guard.term() && before.guard.excludes(t, &after.guard) {
            return false;
        }
        let both = t.and(before.guard.term(), after.guard.term());
        let here = t.and(path.term(), both);
        let differences = self.observer.differences(t, here, &before.seen, &after.seen);
        let same = both != FALSE && !differences.contains(&TRUE);
        for differs in differences {
            let bad = self.formula.terms.and(both, differs);
            self.require(path, bad, None);
        }
        same && matches!(before.seen, Seen::Call { .. })
    }

    /// Forks over all that the call may do.
    fn react(&mut self, path: &Guard, states: &[State; 2]) -> Result<(), Unknown> {
        let program = self.problem.before;
        let (callee, call) = states[0].control.event(program);
        let mut classes = Vec::new();
        if !callee.attrs.has(AttrFlags::NOUNWIND) {
            if !call.attrs.has(AttrFlags::NOUNWIND) {
                let types = 0..self.world.types.len() as u32;
                classes.extend(types.map(Some).chain([None]).map(Class::Scheduled));
            }
            classes.extend(self.world.raises.then_some(Class::Structured));
        }
        let result = self.unknown(&callee.signature.ret);
        let Formula { terms: t, events, .. } = &mut self.formula;
        let choice = t.variable(16, Hint::Rarely(classes.len().min(u8::MAX.into()) as u8));
        let payload = t.variable(64, Hint::Any);
        let object = (!classes.is_empty()).then(|| self.world.thrown(t, payload));
        let event = Event {
            path: path.term(),
            choice,
            classes: classes.clone(),
            result: result.map(|it| it.0),
            payload,
        };
        events.push(event);

        let mut rest = path.clone();
        let ends = callee.attrs.has(AttrFlags::NORETURN);
        let reaction = |throws| Reaction { result: result.map(|it| it.1), ends, throws };
        if let Some(object) = object {
            let t = &mut self.formula.terms;
            let returns = t.is(choice, 0);
            let (mut throwing, throws) = (path.clone(), t.not(returns));
            throwing.push(t, throws);
            rest.push(t, returns);
            for (number, &class) in (1..).zip(&classes) {
                // The last class takes all numbers that are left.
                let t = &mut self.formula.terms;
                let chosen =
                    if number == classes.len() { TRUE } else { t.is(choice, number as u64) };
                let (mut path, other) = (throwing.clone(), t.not(chosen));
                path.push(t, chosen);
                throwing.push(t, other);
                self.apply(&path, states, &reaction(Some((class, payload, object.clone()))))?;
            }
        }
        self.apply(&rest, states, &reaction(None))
    }

    fn apply(
        &mut self,
        path: &Guard,
        states: &[State; 2],
        reaction: &Reaction,
    ) -> Result<(), Unknown> {
        let halts = self.both(path, states.clone(), |machine, _| machine.react(reaction))?;
        self.proceed(path, halts);
        Ok(())
    }
}
