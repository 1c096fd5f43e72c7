//! One attempt at one function.

use std::collections::BTreeSet;

use ehfuzz_ir::{FuncId, Function, GlobalKind};

use super::machine::{Program, is_replaceable};
use super::memory::{Memory, ObjectId, Origin};
use super::symbols::References;
use super::{Refutation, Unknown};
use crate::Schedule;
use crate::rtti::is_type_information;

/// How much of the program an attempt looks into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Strategy {
    /// A call of the exception runtime, or of a function that both versions define and call, is an
    /// event. Such a function needs a proof of its own.
    Modular,
    /// All of those are followed.
    Whole,
    /// The same, with an outside that does so little that it can only refute.
    Plain,
}

/// The two versions of one function, and how they are compared.
pub(super) struct Problem<'m> {
    pub(super) before: &'m Program<'m>,
    pub(super) after: &'m Program<'m>,
    pub(super) entries: [FuncId; 2],
    pub(super) strategy: Strategy,
    /// The defined functions whose calls are events.
    pub(super) opaque: BTreeSet<&'m str>,
    pub(super) bound: u32,
    pub(super) rlimit: u32,
    /// Replays a schedule of the function of this name.
    pub(super) confirm: &'m (dyn Fn(&str, Schedule) -> Result<Refutation, Unknown> + Sync),
}

impl Problem<'_> {
    pub(super) fn name(&self) -> &str {
        self.before.module.functions[self.entries[0]].name()
    }

    pub(super) fn is_opaque(&self, function: &Function) -> bool {
        self.opaque.contains(function.name())
            || is_replaceable(&function.symbol) && self.strategy != Strategy::Plain
    }

    /// Whether both entries call the function of this name equally often.
    pub(super) fn calls_alike(&self, name: &str) -> bool {
        let [ours, theirs] = [(self.before, 0), (self.after, 1)].map(|(program, side)| {
            program.shape(self.entries[side]).calls.get(&program.names.function(name)?).copied()
        });
        ours == theirs
    }

    pub(super) fn is_constant(&self, memory: &Memory, id: ObjectId) -> bool {
        let Some(Origin::Symbol(name)) = memory.origin(id) else { return false };
        self.before
            .names
            .global(name)
            .is_none_or(|id| self.before.module.globals[id].kind == GlobalKind::Constant)
    }

    pub(super) fn size_of_variable(&self, name: &str) -> u64 {
        let global = self.before.names.global(name).map(|id| &self.before.module.globals[id]);
        global.and_then(|global| self.before.layout.size_of(&global.ty)).unwrap_or(0)
    }

    /// The writable variables that a run of either version can name.
    pub(super) fn variables(&self) -> Vec<String> {
        let mut names = BTreeSet::new();
        for (program, entry) in [self.before, self.after].into_iter().zip(self.entries) {
            let (mut reached, mut stack) = (BTreeSet::from([entry]), vec![entry]);
            while let Some(id) = stack.pop() {
                let references = References::of(program.module, [id]);
                stack.extend(references.functions().filter(|&id| reached.insert(id)));
                let globals = references.globals.iter().map(|&id| &program.module.globals[id]);
                let writable = globals
                    .filter(|it| matches!(it.kind, GlobalKind::Variable | GlobalKind::ThreadLocal));
                names.extend(
                    writable
                        .map(|it| it.symbol.name.clone())
                        .filter(|name| !is_type_information(name)),
                );
            }
        }
        Vec::from_iter(names)
    }
}
