//! What a function refers to, and whether the two modules define a symbol alike.

use std::collections::BTreeSet;

use ehfuzz_ir::{
    Builtin, Constant, FuncId, Function, Global, GlobalId, Module, Op, Operand, Symbol,
};

use super::machine::Program;

/// The symbols that some functions name, directly or through the initialisers of variables.
#[derive(Default)]
pub(super) struct References {
    pub(super) called: BTreeSet<FuncId>,
    /// The functions whose addresses may reach the outside.
    pub(super) taken: BTreeSet<FuncId>,
    /// Filters, and the parents that they name.
    pub(super) of_handlers: BTreeSet<FuncId>,
    pub(super) globals: BTreeSet<GlobalId>,
}

impl References {
    pub(super) fn of(module: &Module, functions: impl IntoIterator<Item = FuncId>) -> References {
        let (mut found, mut stack) = (References::default(), Vec::new());
        for function in functions.into_iter().map(|id| &module.functions[id]) {
            for op in function.insts().map(|(_, inst)| &function[inst].op) {
                let (call, first) = (op.call(), stack.len());
                match call.and_then(|call| Some((call, resolved(module, &call.callee)?))) {
                    Some((call, callee)) => {
                        found.called.insert(callee);
                        stack.extend(&call.args);
                    }
                    None => op.for_each_operand(|operand| stack.push(operand)),
                }
                let recovers = matches!(
                    call.and_then(|it| module.builtin_of(it)),
                    Some(Builtin::LocalRecover | Builtin::RecoverFp)
                );
                if let (true, Some(Operand::Function(id))) =
                    (recovers || op.is_pad(), stack.get(first))
                {
                    found.of_handlers.insert(*id);
                    stack.swap_remove(first);
                }
            }
        }
        while let Some(operand) = stack.pop() {
            match operand {
                Operand::Function(id) => _ = found.taken.insert(*id),
                Operand::Global(id) if found.globals.insert(*id) => {
                    stack.extend(&module.globals[*id].init)
                }
                Operand::Const(constant) => match &**constant {
                    Constant::Aggregate(_, members) => stack.extend(members),
                    Constant::Expr(_, op) => op.for_each_operand(|operand| stack.push(operand)),
                    _ => {}
                },
                _ => {}
            }
        }
        found
    }

    pub(super) fn functions(&self) -> impl Iterator<Item = FuncId> {
        self.called.iter().chain(&self.taken).chain(&self.of_handlers).copied()
    }
}

/// The function that an operand is, or is an alias of.
fn resolved(module: &Module, operand: &Operand) -> Option<FuncId> {
    match operand {
        Operand::Function(id) => Some(*id),
        Operand::Global(id) if module.globals[*id].kind == ehfuzz_ir::GlobalKind::Alias => {
            match module.globals[*id].init {
                Some(Operand::Function(id)) => Some(id),
                _ => None,
            }
        }
        _ => None,
    }
}

/// The two modules.
#[derive(Clone, Copy)]
pub(super) struct Versions<'a>(pub(super) [&'a Program<'a>; 2]);

impl Versions<'_> {
    /// An operand of the second module as the first would write it; none if it has no such symbol.
    fn translated(self, operand: &Operand) -> Option<Operand> {
        let [before, after] = self.0;
        Some(match operand {
            Operand::Function(id) => {
                Operand::Function(before.names.function(after.module.functions[*id].name())?)
            }
            Operand::Global(id) => {
                Operand::Global(before.names.global(&after.module.globals[*id].symbol.name)?)
            }
            Operand::Const(constant) => match &**constant {
                Constant::Aggregate(ty, members) => {
                    let members = members.iter().map(|member| self.translated(member));
                    Constant::Aggregate(ty.clone(), members.collect::<Option<_>>()?).into()
                }
                Constant::Expr(ty, op) => {
                    Constant::Expr(ty.clone(), self.translated_op(op)?).into()
                }
                _ => operand.clone(),
            },
            _ => operand.clone(),
        })
    }

    fn translated_op(self, op: &Op) -> Option<Op> {
        let (mut op, mut complete) = (op.clone(), true);
        op.for_each_operand_mut(|operand| match self.translated(operand) {
            Some(translated) => *operand = translated,
            None => complete = false,
        });
        complete.then_some(op)
    }

    /// Whether all that a caller may count on is the same. A variable may become more aligned.
    pub(super) fn is_same_variable(self, before: &Global, after: &Global) -> bool {
        let align = |global| self.0[0].layout.align_of_global(global);
        let init = after.init.as_ref().map(|init| self.translated(init));
        let is_dropped =
            before.symbol.linkage == ehfuzz_ir::Linkage::AvailableExternally && init.is_none();
        let aligned = if after.init.is_some() {
            align(before) <= align(after)
        } else {
            align(before) >= align(after)
        };
        (before.kind, &before.ty) == (after.kind, &after.ty)
            && (is_dropped || init == before.init.clone().map(Some))
            && aligned
    }

    /// Whether two functions are the same but for their bodies.
    pub(super) fn is_same_head(self, before: &Function, after: &Function) -> bool {
        let personality = |side: usize, function: &Function| {
            function.personality.map(|id| self.0[side].module.functions[id].name())
        };
        let meaning = |symbol: &Symbol| {
            (
                symbol.linkage,
                symbol
                    .annotations
                    .iter()
                    .filter(|it| !it.name.ends_with("unnamed_addr"))
                    .cloned()
                    .collect::<Vec<_>>(),
            )
        };
        (
            &before.signature,
            &before.attrs,
            &before.ret_attrs,
            &before.param_attrs,
            &before.other_personality,
        ) == (
            &after.signature,
            &after.attrs,
            &after.ret_attrs,
            &after.param_attrs,
            &after.other_personality,
        ) && (personality(0, before), meaning(&before.symbol))
            == (personality(1, after), meaning(&after.symbol))
    }

    /// Whether two functions are the same but for the names of their values and blocks.
    pub(super) fn is_same_function(self, before: &Function, after: &Function) -> bool {
        let same_inst = |&inst: &ehfuzz_ir::ValueId| {
            let (ours, theirs) = (&before[inst], &after[inst]);
            (&ours.ty, &ours.annotations) == (&theirs.ty, &theirs.annotations)
                && self.translated_op(&theirs.op).as_ref() == Some(&ours.op)
        };
        let same_block = |&block: &ehfuzz_ir::BlockId| {
            let (ours, theirs) = (&before[block], &after[block]);
            (&ours.insts, ours.unwinds_to) == (&theirs.insts, theirs.unwinds_to)
                && ours.insts.iter().all(same_inst)
        };
        self.is_same_head(before, after)
            && (&before.layout, &before.params) == (&after.layout, &after.params)
            && before.layout.iter().all(same_block)
    }

    /// A variable that both modules have and define differently, of those that one of them names.
    pub(super) fn changed_variable(self, references: [&References; 2]) -> Option<String> {
        let mut names = (0..2).flat_map(|side| {
            references[side]
                .globals
                .iter()
                .map(move |&id| &self.0[side].module.globals[id].symbol.name)
        });
        let is_changed = |name: &&String| {
            let [before, after] =
                self.0.map(|it| it.names.global(name).map(|id| &it.module.globals[id]));
            before.zip(after).is_some_and(|(before, after)| !self.is_same_variable(before, after))
        };
        names.find(is_changed).cloned()
    }
}
