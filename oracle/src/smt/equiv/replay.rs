//! Has the interpreter confirm a difference. It runs every function that the modules define, so a
//! refutation rests on nothing that the solver has taken for granted.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use ehfuzz_ir::meaning::{Gap, is_library_function};
use ehfuzz_ir::{FuncId, Function, Module, Target};

use super::{Refutation, Unknown};
use crate::{Base, DEFAULT_SCHEDULES, Datum, Interpreter, Limit, Refinement, Schedule, Stop};

/// After so many runs that reach the limit on steps, a function gets no more.
const MAX_LONG_RUNS: u32 = 2;

pub(super) struct Replay<'m> {
    modules: [&'m Module; 2],
    target: Target,
    interpreters: OnceLock<[Interpreter<'m>; 2]>,
    /// How many runs of the current function have reached the limit on steps. Each takes long.
    long_runs: AtomicU32,
}

impl<'m> Replay<'m> {
    pub(super) fn new(modules: [&'m Module; 2], target: Target) -> Replay<'m> {
        Replay { modules, target, interpreters: OnceLock::new(), long_runs: AtomicU32::new(0) }
    }

    pub(super) fn start_function(&self) {
        self.long_runs.store(0, Ordering::Relaxed);
    }

    fn stopped(&self, version: &str, stop: &Stop) -> String {
        self.long_runs.fetch_add(u32::from(stop.cause == Limit::Steps.into()), Ordering::Relaxed);
        format!("the {version} version stops: {stop}")
    }

    fn is_spent(&self) -> bool {
        self.long_runs.load(Ordering::Relaxed) >= MAX_LONG_RUNS
    }

    fn interpreters(&self) -> &[Interpreter<'m>; 2] {
        self.interpreters.get_or_init(|| {
            let before = Interpreter::new(self.modules[0], self.target);
            let after = before.transformed(self.modules[1]);
            [before, after]
        })
    }

    /// The difference under `schedule`, and the functions that the first version has run.
    fn run(
        &self,
        entry: &str,
        schedule: &Schedule,
    ) -> Result<(Refutation, BTreeSet<FuncId>), String> {
        let [before, after] = self.interpreters();
        let run = before.run(entry, schedule);
        let trace = run.result.map_err(|stop| self.stopped("first", &stop))?;
        let after = match after.refines(entry, schedule, &trace) {
            Refinement::Holds => return Err("the traces are the same".to_owned()),
            Refinement::Unknown(stop) => return Err(self.stopped("second", &stop)),
            Refinement::Differs(found) => Ok((found.1, found.0)),
            Refinement::Undefined(stop) => Err(stop),
        };
        let refutation = Refutation { schedule: schedule.clone(), before: trace, after };
        Ok((refutation, run.blocks.iter().map(|block| block.0).collect()))
    }

    /// The simplest form of `schedule` under which the versions differ.
    pub(super) fn confirm(&self, entry: &str, schedule: Schedule) -> Result<Refutation, Unknown> {
        if self.is_spent() {
            return Err(Unknown::Unconfirmed("the runs are too long".to_owned()));
        }
        self.run(entry, &schedule).map_err(Unknown::Unconfirmed)?;
        let schedule =
            schedule.shrink(|simpler| !self.is_spent() && self.run(entry, simpler).is_ok());
        let (refutation, functions) = self.run(entry, &schedule).map_err(Unknown::Unconfirmed)?;
        let excuse = functions
            .into_iter()
            .find_map(|id| self.excuse(&self.modules[0].functions[id], &schedule));
        excuse.map_or(Ok(refutation), |excuse| Err(Unknown::Excused(excuse)))
    }

    /// Tries the schedules that a campaign would.
    pub(super) fn search(&self, entry: &str) -> Option<Refutation> {
        let trials = self.interpreters()[0].explore_memory(entry, 0, DEFAULT_SCHEDULES).trials;
        trials.into_iter().find_map(|trial| self.confirm(entry, trial.schedule).ok())
    }

    /// Something in a function of the first version that the interpreter does not check, and that an
    /// optimiser may have used to make the difference.
    fn excuse(&self, function: &Function, schedule: &Schedule) -> Option<String> {
        let module = self.modules[0];
        let mut gaps = Gap::of_function(module, function);
        for (_, inst) in function.insts() {
            gaps.extend(Gap::of_inst(module, function, inst));
            let callee = function[inst]
                .op
                .call()
                .and_then(|call| call.direct())
                .map(|id| &module.functions[id]);
            if let Some(callee) =
                callee.filter(|it| is_elidable(it) && !self.is_used_alike(it.name()))
            {
                return Some(format!("what the library's @{} does", callee.name()));
            }
        }
        let script = schedule.script.as_deref();
        let writes = schedule.memory.is_some_and(|seed| seed != 0)
            || script.is_some_and(|it| !it.writes.is_empty());
        let explains = |gap: &Gap| match gap.assumed {
            _ if gap.what.contains("!tbaa") => has_aliases(schedule),
            _ if gap.what.contains('!') => has_aliases(schedule) || writes,
            Some(promise) => promise.contains("inexact") || gap.what.starts_with("the assumption"),
            None => false,
        };
        gaps.into_iter().find(explains).map(|gap| gap.what)
    }

    /// Whether both modules declare the function of this name alike, and call it alike and as often.
    fn is_used_alike(&self, name: &str) -> bool {
        let [ours, theirs] = self.modules.map(|module| {
            let id = module.function_named(name)?;
            let calls = module
                .definitions()
                .flat_map(|(_, it)| it.insts().filter_map(move |(_, inst)| it[inst].op.call()));
            let calls = calls.filter(|call| call.direct() == Some(id));
            let attributes: Vec<_> = calls.map(|call| (&call.ret_attrs, &call.arg_attrs)).collect();
            let declared = &module.functions[id];
            Some((attributes, &declared.attrs, &declared.ret_attrs, &declared.param_attrs))
        });
        ours == theirs
    }
}

/// Whether an optimiser knows more of a function than its attributes say.
pub(super) fn is_elidable(function: &Function) -> bool {
    let is_allocator =
        function.attrs.other.iter().any(|attribute| attribute.starts_with("allockind"));
    is_allocator || function.is_declaration() && is_library_function(function.name())
}

/// Whether the outside hands over two pointers to one object.
fn has_aliases(schedule: &Schedule) -> bool {
    let Some(script) = &schedule.script else { return false };
    let written =
        script.initial.iter().chain(script.writes.values().flatten()).map(|write| &write.value);
    let (mut data, mut uses): (Vec<_>, BTreeMap<u32, u32>) = (
        script.args.values().chain(script.results.values()).chain(written).collect(),
        BTreeMap::new(),
    );
    while let Some(datum) = data.pop() {
        match datum {
            Datum::Fields(fields) => data.extend(fields),
            Datum::Pointer(address) => match address.base {
                Base::Buffer(number) => *uses.entry(number).or_default() += 1,
                _ => return true,
            },
            Datum::Bits(_) | Datum::Poison => {}
        }
    }
    uses.values().any(|&count| count > 1)
}
