//! Proves a function from the proofs of those that it calls.
//!
//! A call to a function that both versions define is first taken as an event. The caller's proof then
//! needs the callee's, which is made once for all callers; a cycle is sound, as a shortest run that
//! differed would hold a shorter one. A callee that is not proved is followed instead.

use std::collections::{BTreeMap, BTreeSet};

use ehfuzz_ir::{FuncId, Function, Module, Target};

use super::machine::{Program, is_replaceable};
use super::replay::Replay;
use super::symbols::{References, Versions};
use super::{
    EquivOptions, Equivalence, Problem, Strategy, Unknown, Unmodelled, assumptions, conclude,
    product,
};
use crate::smt::term::Side;

/// An attempt after the first, and one at a callee, gets this part of the work, but no less than so much.
const LATER_SHARE: u32 = 12;
const LEAST_WORK: u32 = 1_000_000;

/// The answer for one function, if those that it needs are proved.
struct Partial {
    verdict: Equivalence,
    assumptions: BTreeSet<String>,
    /// The functions whose calls were events, and those whose addresses may reach the outside.
    called: BTreeSet<FuncId>,
    taken: BTreeSet<FuncId>,
}

impl From<Equivalence> for Partial {
    fn from(verdict: Equivalence) -> Partial {
        let (assumptions, called, taken) = Default::default();
        Partial { verdict, assumptions, called, taken }
    }
}

/// Functions have the first module's numbers.
pub(super) struct Prover<'m> {
    programs: [Program<'m>; 2],
    replay: Replay<'m>,
    options: EquivOptions,
    partial: BTreeMap<FuncId, Partial>,
    /// The functions that are not proved, and so are followed.
    followed: BTreeSet<FuncId>,
    /// Those that have been looked into because a function that they refer to is not proved.
    reopened: BTreeSet<FuncId>,
    /// Those that have had only a part of the work, as another's callee.
    hurried: BTreeSet<FuncId>,
}

impl<'m> Prover<'m> {
    pub(super) fn new(
        modules @ [before, after]: [&'m Module; 2],
        target: Target,
        options: &EquivOptions,
    ) -> Prover<'m> {
        let programs =
            [Program::new(before, target, Side::Before), Program::new(after, target, Side::After)];
        let (partial, followed, reopened, hurried) = Default::default();
        Prover {
            programs,
            replay: Replay::new(modules, target),
            options: options.clone(),
            partial,
            followed,
            reopened,
            hurried,
        }
    }

    fn function(&self, id: FuncId) -> &'m Function {
        &self.programs[0].module.functions[id]
    }

    /// The second module's function of the same name, defined or not.
    fn namesake(&self, id: FuncId) -> Option<(FuncId, &'m Function)> {
        let after = &self.programs[1];
        after.names.function(self.function(id).name()).map(|id| (id, &after.module.functions[id]))
    }

    fn is_defined_twice(&self, id: FuncId) -> bool {
        !self.function(id).is_declaration()
            && self.namesake(id).is_some_and(|it| !it.1.is_declaration())
    }

    pub(super) fn decide(&mut self, name: &str) -> (Equivalence, Vec<String>) {
        let Some(id) = self.programs[0].names.function(name) else {
            return (Equivalence::Unknown(Unknown::Missing), Vec::new());
        };
        let ran_out = |it: &Partial| {
            matches!(it.verdict, Equivalence::Unknown(Unknown::TooLarge | Unknown::SolverLimit))
        };
        if self.hurried.remove(&id)
            && self.later_work() < self.options.rlimit
            && self.partial.get(&id).is_some_and(ran_out)
        {
            self.partial.remove(&id);
        }
        loop {
            match self.gather(id) {
                Ok(answer) => return answer,
                Err((user, needed)) => self.give_up_on(user, needed),
            }
        }
    }

    /// Puts together the answers that `root` needs, or names a function and one that has failed it.
    fn gather(&mut self, root: FuncId) -> Result<(Equivalence, Vec<String>), (FuncId, FuncId)> {
        let (mut verdict, mut assumptions) = (Equivalence::Proved, BTreeSet::new());
        let (mut seen, mut stack) = (BTreeSet::from([root]), vec![(root, root)]);
        while let Some((user, id)) = stack.pop() {
            if !self.partial.contains_key(&id) {
                self.partial.insert(
                    id,
                    self.compare(
                        id,
                        if id == root { self.options.rlimit } else { self.later_work() },
                    ),
                );
                self.hurried.extend((id != root).then_some(id));
            }
            let (partial, function) = (&self.partial[&id], self.function(id));
            match &partial.verdict {
                Equivalence::Proved => {}
                bounded @ Equivalence::ProvedUpTo(_) => verdict = bounded.clone(),
                other if id == root => return Ok((other.clone(), Vec::new())),
                // Other modules can call it, so it has an answer of its own.
                Equivalence::Unknown(reason)
                    if !reason.is_difference()
                        && !function.symbol.linkage.is_local()
                        && self.is_alike(id) =>
                {
                    assumptions.insert(format!(
                        "@{} refines its first version, which is unknown",
                        function.name()
                    ));
                }
                _ => return Err((user, id)),
            }
            assumptions.extend(partial.assumptions.iter().cloned());
            stack.extend(
                partial
                    .called
                    .union(&partial.taken)
                    .filter(|&&it| seen.insert(it))
                    .map(|&it| (id, it)),
            );
        }
        Ok((verdict, Vec::from_iter(assumptions)))
    }

    fn give_up_on(&mut self, user: FuncId, needed: FuncId) {
        let is_new = self.followed.insert(needed);
        let was_called = self.partial[&user].called.contains(&needed);
        if was_called && is_new {
            self.partial.retain(|_, partial| !partial.called.contains(&needed));
        } else if self.reopened.insert(user) {
            self.partial.remove(&user);
        } else {
            let reason = Unknown::Referred(self.function(needed).name().to_owned());
            let found = self.replay.search(self.function(user).name()).map(Box::new);
            self.partial.insert(
                user,
                found.map_or(Equivalence::Unknown(reason), Equivalence::Refuted).into(),
            );
        }
    }

    /// Whether both versions have a function of this name and type. A local one may change its convention.
    fn is_alike(&self, id: FuncId) -> bool {
        let before = self.function(id);
        self.namesake(id).is_some_and(|(_, after)| {
            let (ours, theirs) = (&before.signature, &after.signature);
            (&ours.ret, &ours.params, ours.variadic)
                == (&theirs.ret, &theirs.params, theirs.variadic)
                && (ours.conv == theirs.conv || before.symbol.linkage.is_local())
        })
    }

    /// The references of a function that is the same in both versions, with the declarations and
    /// the variables that it names.
    fn unchanged(&self, id: FuncId) -> Option<References> {
        let (versions, before) = (Versions(self.programs.each_ref()), self.function(id));
        let same =
            self.namesake(id).is_some_and(|(_, after)| versions.is_same_function(before, after));
        let references = same.then(|| References::of(self.programs[0].module, [id]))?;
        let is_same = |id| {
            self.is_defined_twice(id)
                || self
                    .namesake(id)
                    .is_some_and(|it| versions.is_same_function(self.function(id), it.1))
        };
        let same = references.functions().all(is_same)
            && versions.changed_variable([&references, &References::default()]).is_none();
        same.then_some(references)
    }

    /// Whether nothing has changed that a run of this function can reach.
    fn is_wholly_unchanged(&self, id: FuncId) -> bool {
        let (mut seen, mut stack) = (BTreeSet::from([id]), vec![id]);
        while let Some(id) = stack.pop() {
            let Some(references) = self.unchanged(id) else { return false };
            stack.extend(
                references.functions().filter(|&id| self.is_defined_twice(id) && seen.insert(id)),
            );
        }
        true
    }

    fn later_work(&self) -> u32 {
        self.options.rlimit.min(LEAST_WORK.max(self.options.rlimit / LATER_SHARE))
    }

    fn compare(&self, id: FuncId, rlimit: u32) -> Partial {
        let Some((later, _)) = self.namesake(id).filter(|_| self.is_defined_twice(id)) else {
            return Equivalence::Unknown(Unknown::Missing).into();
        };
        if !self.is_alike(id) {
            return Equivalence::Unknown(Unknown::Signature).into();
        }
        self.replay.start_function();
        // A filter runs before the cleanups of a callee, which an event has none of.
        let is_modular = !self.programs[0].interface.raises && !self.reopened.contains(&id);
        if !is_modular && self.is_wholly_unchanged(id) {
            return Equivalence::Proved.into();
        }
        if let Some(references) = is_modular.then(|| self.unchanged(id)).flatten()
            && references.called.is_disjoint(&self.followed)
        {
            let defined = |ids: BTreeSet<_>| {
                ids.into_iter().filter(|&id| self.is_defined_twice(id)).collect()
            };
            return Partial {
                called: defined(references.called),
                taken: defined(references.taken),
                ..Equivalence::Proved.into()
            };
        }
        let later_work = self.later_work();
        let strategy = if is_modular { Strategy::Modular } else { Strategy::Whole };
        let (mut first, has_abstracted) = self.attempt([id, later], strategy, rlimit);
        let Equivalence::Unknown(reason) = &first.verdict else { return first };
        let mut is_difference = reason.is_difference();
        if has_abstracted
            && is_modular
            && !matches!(reason, Unknown::TooLarge | Unknown::SolverLimit)
        {
            let (whole, _) = self.attempt([id, later], Strategy::Whole, later_work);
            let Equivalence::Unknown(reason) = &whole.verdict else { return whole };
            is_difference |= reason.is_difference();
        }
        // No run shows that a loop never ends.
        if is_difference
            && !matches!(reason, Unknown::Unmodelled { what: Unmodelled::LongerLoop, .. })
        {
            first.verdict = match self.attempt([id, later], Strategy::Plain, later_work).0.verdict {
                refuted @ Equivalence::Refuted(_) => refuted,
                _ => self
                    .replay
                    .search(self.function(id).name())
                    .map(Box::new)
                    .map_or(first.verdict, Equivalence::Refuted),
            };
        }
        first
    }

    /// The functions that the second version calls, where it is followed, and that need not be.
    fn opaque(&self, entry: FuncId) -> BTreeSet<&'m str> {
        let ([before, after], mut opaque) = (&self.programs, BTreeSet::new());
        let (mut seen, mut stack) = (BTreeSet::new(), vec![entry]);
        while let Some(id) = stack.pop() {
            for callee in
                References::of(after.module, [id]).called.into_iter().filter(|&it| seen.insert(it))
            {
                let name = after.module.functions[callee].name();
                match before.names.function(name) {
                    Some(earlier)
                        if self.is_alike(earlier) && !self.followed.contains(&earlier) =>
                    {
                        _ = opaque.insert(name)
                    }
                    _ => stack.push(callee),
                }
            }
        }
        opaque
    }

    /// Also tells whether an event stood for something that another strategy follows.
    fn attempt(&self, entries: [FuncId; 2], strategy: Strategy, rlimit: u32) -> (Partial, bool) {
        let [before, after] = &self.programs;
        let opaque =
            if strategy == Strategy::Modular { self.opaque(entries[1]) } else { BTreeSet::new() };
        let confirm = &|name: &str, schedule| self.replay.confirm(name, schedule);
        let problem = Problem {
            before,
            after,
            entries,
            strategy,
            opaque,
            bound: self.options.bound,
            rlimit,
            confirm,
        };
        let (mut formula, built) = product::build(&problem);
        let verdict = match built {
            Ok(()) => conclude::verdict(&problem, &mut formula),
            Err(reason) => {
                conclude::refutation(&problem, &mut formula).unwrap_or(Equivalence::Unknown(reason))
            }
        };
        let world = &formula.world;
        if !matches!(verdict, Equivalence::Proved | Equivalence::ProvedUpTo(_)) {
            return (verdict.into(), world.has_abstracted);
        }
        let references = [0, 1].map(|side| {
            References::of(self.programs[side].module, world.entered[side].iter().copied())
        });
        if let Some(name) = Versions([before, after]).changed_variable(references.each_ref()) {
            return (Equivalence::Unknown(Unknown::Variable(name)).into(), false);
        }
        let called = world.callees.iter().filter_map(|name| before.names.function(name));
        let (weak, called): (Vec<_>, Vec<_>) =
            called.partition(|&id| is_replaceable(&self.function(id).symbol));
        let defined =
            |ids: Vec<FuncId>| ids.into_iter().filter(|&id| self.is_defined_twice(id)).collect();
        let partial = Partial {
            verdict,
            assumptions: assumptions::of(&problem, world, references.each_ref()),
            called: defined(called),
            taken: defined(references[0].taken.iter().copied().chain(weak).collect()),
        };
        (partial, world.has_abstracted)
    }
}
