//! A candidate under construction.
//!
//! Edits are blunt, and many are applied together. What they break is mended afterwards, in one place:
//! a phi gets an entry for each edge, and a use that its value no longer dominates gets a constant.

use ehfuzz_ir::{
    BlockId, Builtin, Cfg, Dominators, FuncId, Function, Module, Op, Operand, Place, Type, ValueId,
    edit,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::join;

/// How much is done to a candidate after its edits.
#[derive(Clone, Copy)]
pub(crate) struct Repair<'a> {
    pub(crate) entry: &'a str,
    /// False if the fault may be that the module is invalid.
    pub(crate) mend: bool,
    /// False if the fault needs dead code.
    pub(crate) sweep: bool,
}

pub(crate) struct Draft {
    pub(crate) module: Module,
    replaced: FxHashMap<(FuncId, ValueId), Operand>,
    jumps: FxHashMap<FuncId, Vec<BlockId>>,
}

impl Draft {
    pub(crate) fn new(module: Module) -> Draft {
        Draft { module, replaced: FxHashMap::default(), jumps: FxHashMap::default() }
    }

    /// Removes `value`, and makes its uses read `by`. An invoke goes on as if it had returned.
    pub(crate) fn replace(&mut self, function: FuncId, value: ValueId, by: Operand) {
        let by = self.resolve(function, by);
        if by.as_value() != Some(value) {
            self.replaced.entry((function, value)).or_insert(by);
        }
    }

    /// Removes the jump that ends `block`, if that can be done.
    pub(crate) fn remove_jump(&mut self, function: FuncId, block: BlockId) {
        self.jumps.entry(function).or_default().push(block);
    }

    fn resolve(&self, function: FuncId, mut operand: Operand) -> Operand {
        while let Some(next) = operand.as_value().and_then(|it| self.replaced.get(&(function, it)))
        {
            operand = next.clone();
        }
        operand
    }

    pub(crate) fn finish(mut self, finish: Repair) -> Module {
        let mut module = std::mem::take(&mut self.module);
        let builtins: Vec<_> = module.functions.values().map(|it| it.builtin).collect();
        for (id, function) in module.functions.iter_mut().filter(|it| !it.1.is_declaration()) {
            let folded = self.jumps.get(&id).map(|blocks| join::remove_jumps(function, blocks));
            folded.into_iter().flatten().for_each(|(phi, input)| self.replace(id, phi, input));
            self.apply_replacements(id, function);
            let mut cfg = Cfg::new(function);
            if finish.sweep {
                edit::remove_unreachable_with(function, &mut cfg);
            }
            if finish.mend {
                mend_phis(function, &cfg);
                mend_uses(function, &cfg);
            }
            if finish.sweep {
                remove_dead_values(function, &builtins);
            }
        }
        if finish.sweep {
            let has_entry = module.function_named(finish.entry).is_some();
            edit::remove_symbols(&mut module, |symbol, defined| {
                if has_entry { symbol.name == finish.entry } else { defined }
            });
        }
        module
    }

    fn apply_replacements(&self, id: FuncId, function: &mut Function) {
        let is_replaced = |value| self.replaced.contains_key(&(id, value));
        for block in function.layout.clone() {
            if function.terminator(block).is_some_and(is_replaced) {
                edit::invoke_to_call(function, block);
            }
        }
        edit::remove_insts(function, |value, _| is_replaced(value));
        edit::replace_all_uses(function, |it| is_replaced(it).then(|| self.resolve(id, it.into())));
    }
}

fn mend_phis(function: &mut Function, cfg: &Cfg) {
    for block in function.layout.clone() {
        for phi in function.phis(block).to_vec() {
            let zero = Operand::zero(&function[phi].ty);
            let Op::Phi(entries) = &mut function[phi].op else { continue };
            let known: FxHashMap<_, _> = entries.iter().rev().map(|it| (it.1, &it.0)).collect();
            let entry = |pred| (known.get(&pred).copied().unwrap_or(&zero).clone(), pred);
            *entries = cfg.preds(block).map(entry).collect();
        }
    }
}

fn mend_uses(function: &mut Function, cfg: &Cfg) {
    let dominators = Dominators::new(function, cfg);
    for &block in cfg.reverse_postorder() {
        for (index, user) in (0..).zip(function[block].insts.clone()) {
            let mut op = std::mem::replace(&mut function[user].op, Op::Unreachable);
            let mend = |operand: &mut Operand, is_available: &dyn Fn(ValueId) -> bool| {
                if let Some(value) = operand.as_value().filter(|&value| !is_available(value)) {
                    *operand = Operand::zero(&function[value].ty);
                }
            };
            if let Op::Phi(entries) = &mut op {
                for (operand, pred) in entries {
                    let edges = || cfg.out_edges(*pred).iter().filter(|edge| edge.0 == block);
                    let on_all =
                        |it| edges().all(|edge| dominators.is_available_on_edge(it, *pred, edge.1));
                    mend(operand, &on_all);
                }
            } else {
                let at_user = |value| dominators.is_available_at(value, Place { block, index });
                op.for_each_operand_mut(|operand| mend(operand, &at_user));
            }
            function[user].op = op;
        }
    }
}

fn remove_dead_values(function: &mut Function, builtins: &[Option<Builtin>]) {
    let has_effect = |&(block, value): &_| {
        let inst: &ehfuzz_ir::Inst = &function.values[value];
        match &inst.op {
            Op::Call(call) => {
                let builtin = call.direct().and_then(|id| builtins[id.as_u32() as usize]);
                let is_known = |it: Builtin| it.is_intrinsic() && it != Builtin::OtherIntrinsic;
                inst.ty == Type::Void || !builtin.is_some_and(is_known)
            }
            Op::Store { .. } | Op::Load { volatile: true, .. } | Op::Opaque(_) => true,
            // In such a block they may fault.
            Op::Load { .. } | Op::Binary { .. } => function.blocks[block].unwinds_to.is_some(),
            op => op.is_terminator() || op.is_pad(),
        }
    };
    let mut work: Vec<_> = function.insts().filter(has_effect).map(|it| it.1).collect();
    let mut live: FxHashSet<_> = work.iter().copied().collect();
    while let Some(value) = work.pop() {
        function[value].op.for_each_use(|used| work.extend(live.insert(used).then_some(used)));
    }
    edit::remove_insts(function, |value, _| !live.contains(&value));
}
