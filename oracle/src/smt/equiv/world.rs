//! What the two versions share: the unknowns that come from outside, and what is learned on the way.

use std::collections::BTreeSet;
use std::sync::Arc;

use ehfuzz_ir::FuncId;
use rustc_hash::FxHashMap;

use super::machine::{Object, Promises};
use super::memory::{Memory, ObjectId, Outside};
use super::value::Value;
use super::{Problem, Strategy};
use crate::rtti;
use crate::smt::term::{FALSE, Hint, Side, Term, Terms};

/// Looking at so many entries of a history counts as a step.
const ENTRIES_PER_STEP: usize = 4;
/// Samples tell this many types apart that no handler for another type takes.
const SAMPLED_TYPES: u8 = 4;

/// When an exception matches a handler's type.
pub(super) struct Match {
    pub(super) identity: Term,
    pub(super) symbol: String,
    pub(super) when: Term,
}

/// A place at which a condition makes the first version undefined.
pub(super) struct Excluded {
    /// Grows with the values that a bound excludes.
    pub(super) strength: i64,
    pub(super) path: Term,
    pub(super) guard: Term,
    pub(super) when: Term,
}

pub(super) struct World {
    pub(super) memory: Memory,
    /// Whether the outside does all that it may. Else it writes nothing, hands over no poison and
    /// throws plain bytes, which proves nothing but makes for the plainest counterexample.
    pub(super) is_open: bool,
    /// Whether calls raise structured exceptions.
    pub(super) raises: bool,
    /// What each version of the entry promises, and whether the second's promises restrict its body.
    pub(super) promises: [Promises; 2],
    pub(super) checks_promises: bool,
    pub(super) arguments: Vec<Value>,
    /// The steps and terms that may still be spent.
    fuel: usize,
    /// When the first version makes a choice that the interpreter may make in another way.
    pub(super) chooses: Term,
    /// For each condition, or side of a term's bounds, where it makes the first version undefined.
    pub(super) excluded: FxHashMap<(Term, bool), Vec<Excluded>>,
    /// The guards at which the first version has gone past the bound, in the current segment.
    pub(super) cuts: Vec<Term>,
    /// The objects that exist before the call, as each version sees them.
    pub(super) initial: FxHashMap<(Side, ObjectId), Arc<Object>>,
    /// The functions that each version has followed.
    pub(super) entered: [BTreeSet<FuncId>; 2],
    /// The defined functions whose calls were events.
    pub(super) callees: BTreeSet<String>,
    /// The library's functions whose new attributes were passed over.
    pub(super) library: BTreeSet<String>,
    /// Whether an event stood for such a function, or for one of the runtime.
    pub(super) has_abstracted: bool,
    /// Whether an event may have freed something.
    pub(super) may_free: bool,
    pub(super) matches: Vec<Match>,
    /// What the first call of each function that was no event gave.
    pub(super) silent: Vec<(String, Value)>,
    functions: FxHashMap<String, u32>,
    /// The types that are no classes and no pointers, in the order in which handlers named them.
    exact_types: Vec<String>,
    /// What each freeze of a term picks, and how many times each version has frozen it.
    picks: FxHashMap<(Term, u64), Term>,
    freezes: FxHashMap<(Side, Term), u64>,
}

impl World {
    pub(super) fn new(problem: &Problem<'_>, fuel: usize) -> World {
        let is_open = problem.strategy != Strategy::Plain;
        let promises = [0, 1].map(|side| {
            let module = [problem.before, problem.after][side].module;
            Promises::of(module, &module.functions[problem.entries[side]])
        });
        World {
            memory: Memory::new(problem.before.pointer_width(), is_open),
            is_open,
            raises: problem.before.interface.raises,
            checks_promises: promises[1].restricts_body(),
            promises,
            arguments: Vec::new(),
            fuel,
            chooses: FALSE,
            excluded: FxHashMap::default(),
            cuts: Vec::new(),
            initial: FxHashMap::default(),
            entered: Default::default(),
            callees: BTreeSet::new(),
            library: BTreeSet::new(),
            has_abstracted: false,
            may_free: false,
            matches: Vec::new(),
            silent: Vec::new(),
            functions: FxHashMap::default(),
            exact_types: Vec::new(),
            picks: FxHashMap::default(),
            freezes: FxHashMap::default(),
        }
    }

    pub(super) fn spend(&mut self, steps: usize) {
        self.fuel = self.fuel.saturating_sub(steps);
    }

    /// Each term counts as a step.
    pub(super) fn is_spent(&self, t: &Terms) -> bool {
        self.fuel <= t.len() + self.memory.work() / ENTRIES_PER_STEP
    }

    /// The number of the uninterpreted function of this name.
    pub(super) fn function(&mut self, name: &str) -> u32 {
        let next = Outside::FirstNamed as u32 + self.functions.len() as u32;
        self.functions
            .get(name)
            .copied()
            .unwrap_or_else(|| *self.functions.entry(name.to_owned()).or_insert(next))
    }

    /// What a freeze picks. Each of the second version's is free. The first version may pick
    /// anything, so it is given what the second picks for the same term.
    pub(super) fn frozen(&mut self, t: &mut Terms, side: Side, bits: Term) -> Term {
        let count = self.freezes.entry((side, bits)).or_default();
        *count += 1;
        *self
            .picks
            .entry((bits, *count))
            .or_insert_with(|| t.variable(t[bits].width, Hint::Usually(0)))
    }

    /// When a handler for the type of this symbol takes the exception with this number.
    ///
    /// A class may derive from any set of others, and an ambiguous base does not match though a class
    /// derived from it does. So any set of classes and pointers may match. Any other type matches alone.
    pub(super) fn matches(
        &mut self,
        t: &mut Terms,
        identity: Term,
        symbol: &str,
        flags: u64,
    ) -> Term {
        let kind = self.function("the kind of type");
        let kind = t.apply(kind, 16, Hint::Rarely(SAMPLED_TYPES), [identity, FALSE]);
        let when = if rtti::is_fundamental(symbol) {
            let known = self.exact_types.iter().position(|it| it == symbol);
            self.exact_types.extend(known.is_none().then(|| symbol.to_owned()));
            t.is(kind, known.unwrap_or(self.exact_types.len() - 1) as u64 + 1)
        } else {
            let function =
                self.function(&format!("is {symbol} with {}", rtti::qualifiers(symbol, flags)));
            let both = [t.is(kind, 0), t.apply(function, 1, Hint::Distinct, [identity, FALSE])];
            t.all(both)
        };
        self.matches.push(Match { identity, symbol: symbol.to_owned(), when });
        when
    }

    pub(super) fn note_silent(&mut self, name: &str, result: &Value) {
        if self.silent.iter().all(|it| it.0 != name) {
            self.silent.push((name.to_owned(), result.clone()));
        }
    }
}
