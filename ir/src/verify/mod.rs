//! The verifier. [`Rule`] lists what it checks, and it reports every breach, not just the first.
//!
//! It first makes sure that every id in a function refers to something. A function that passes can be
//! indexed freely, and the other checks assume nothing more of it.

mod calls;
mod dominance;
mod lifetimes;
mod pads;
mod runtime;
mod shapes;
mod structure;
mod symbols;
mod types;
mod unwinding;
mod violation;

use std::cell::{OnceCell, RefCell};

pub use violation::{Rule, RuleClass, UsePath, Violation};

use crate::{BlockId, Cfg, FuncId, Function, Module, Names, Op, Personality, ValueId};

/// How many violations of a function get a path. Each costs a search of the function.
const MAX_WITNESSES: usize = 100;

/// Every breach of LLVM's rules and of the stricter ones, in the order of the source.
pub fn verify(module: &Module) -> Vec<Violation> {
    let mut violations = symbols::check(module);
    violations.extend(each_function(module, |checker, cfg| {
        checker.check_blocks(cfg);
        checker.check_types();
        checker.check_calls();
        checker.check_dominance(cfg);
        if checker.check_pads(cfg) {
            checker.check_unwinding();
            checker.check_runtime_needs(cfg);
        }
    }));
    violations.sort_by_key(|violation| violation.line);
    violations
}

/// What is legal in a valid module but worth a look: lifetimes that are left open.
pub fn lint(module: &Module) -> Vec<Violation> {
    each_function(module, |checker, cfg| checker.check_lifetimes(cfg))
}

/// The shapes in a valid module that Windows cannot express.
pub fn windows_shapes(module: &Module) -> Vec<Violation> {
    each_function(module, |checker, cfg| checker.check_shapes(cfg))
}

fn each_function(module: &Module, check: impl Fn(&Checker<'_>, &Cfg)) -> Vec<Violation> {
    let mut violations = Vec::new();
    for (id, function) in module.definitions() {
        let checker = Checker {
            module,
            id,
            function,
            names: OnceCell::new(),
            static_allocas: OnceCell::new(),
            found: RefCell::default(),
        };
        if checker.check_ids() {
            check(&checker, &Cfg::new(function));
        }
        violations.extend(checker.found.into_inner());
    }
    violations
}

/// An instruction with its block.
type InstAt = (BlockId, ValueId);

/// The checks of one function.
struct Checker<'m> {
    module: &'m Module,
    id: FuncId,
    function: &'m Function,
    /// Made only when there is something to report.
    names: OnceCell<Names>,
    static_allocas: OnceCell<Vec<ValueId>>,
    found: RefCell<Vec<Violation>>,
}

impl<'m> Checker<'m> {
    fn op(&self, value: ValueId) -> &'m Op {
        &self.function[value].op
    }

    /// Every instruction, in layout order.
    fn ops(&self) -> impl Iterator<Item = (InstAt, &'m Op)> + use<'m> {
        let function = self.function;
        function.insts().map(move |site| (site, &function[site.1].op))
    }

    fn personality(&self) -> Option<Personality> {
        self.module.personality_of(self.function)
    }

    fn names(&self) -> &Names {
        self.names.get_or_init(|| Names::new(self.function))
    }

    fn value(&self, value: ValueId) -> String {
        self.names().value(value)
    }

    fn block(&self, block: BlockId) -> String {
        self.names().block(block)
    }

    #[cold]
    fn report(&self, rule: Rule, (block, inst): InstAt, cause: impl Into<String>) {
        self.report_at(rule, Some(block), Some(inst), cause.into());
    }

    #[cold]
    fn report_at(&self, rule: Rule, block: Option<BlockId>, inst: Option<ValueId>, cause: String) {
        let function = self.function;
        let lines = [
            inst.and_then(|inst| function.values.get(inst)).map(|inst| inst.line),
            block.and_then(|block| function.blocks.get(block)).map(|block| block.line),
        ];
        let line = lines.into_iter().flatten().find(|&line| line != 0);
        self.found.borrow_mut().push(Violation {
            rule,
            symbol: function.name().to_owned(),
            function: Some(self.id),
            block,
            inst,
            line: line.unwrap_or(function.symbol.line),
            cause,
            witness: None,
        });
    }

    /// Adds a path to the latest violation.
    fn show(&self, value: ValueId, find: impl FnOnce() -> Option<Vec<BlockId>>) {
        let mut found = self.found.borrow_mut();
        if found.len() <= MAX_WITNESSES
            && let Some((violation, path)) = found.last_mut().zip(find())
        {
            violation.witness = Some(UsePath { value, text: self.names().path(&path), path });
        }
    }
}
