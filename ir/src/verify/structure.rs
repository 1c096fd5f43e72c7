//! That ids refer to something, and that blocks are put together rightly.

use cranelift_entity::EntityRef;

use super::{Checker, InstAt, Rule};
use crate::{BlockId, Cfg, Constant, Module, Op, Operand, ValueId};

/// Whether `constant` names only symbols of `module`, and no value.
pub(super) fn is_resolved(module: &Module, constant: &Operand) -> bool {
    match constant {
        Operand::Value(_) => false,
        Operand::Global(id) => module.globals.is_valid(*id),
        Operand::Function(id) => module.functions.is_valid(*id),
        Operand::Const(constant) => match &**constant {
            Constant::Aggregate(_, members) => members.iter().all(|it| is_resolved(module, it)),
            Constant::Expr(_, op) => {
                let mut resolved = true;
                op.for_each_operand(|operand| resolved &= is_resolved(module, operand));
                resolved
            }
            Constant::Zero(_) | Constant::Bytes(_) | Constant::Opaque(..) => true,
        },
        _ => true,
    }
}

/// The ids that are in use, out of an arena.
struct LiveIds(Vec<bool>);

impl LiveIds {
    /// False if `id` is outside the arena, or was added before.
    fn add(&mut self, id: impl EntityRef) -> bool {
        self.0.get_mut(id.index()).is_some_and(|present| !std::mem::replace(present, true))
    }

    fn has(&self, id: impl EntityRef) -> bool {
        self.0.get(id.index()) == Some(&true)
    }
}

impl Checker<'_> {
    /// Whether everything that the function names exists.
    pub(super) fn check_ids(&self) -> bool {
        let function = self.function;
        let mut blocks = LiveIds(vec![false; function.blocks.len()]);
        let mut values = LiveIds(vec![false; function.values.len()]);
        self.check_header(&mut values);
        for &block in &function.layout {
            if !blocks.add(block) {
                let cause =
                    format!("{} is in the layout twice, or was never made", self.block(block));
                self.report_at(Rule::Dangling, None, None, cause);
                continue;
            }
            for &value in &function[block].insts {
                if !values.add(value) || matches!(self.op(value), Op::Param(_)) {
                    let cause =
                        format!("{} is in two places, or is no instruction", self.value(value));
                    self.report_at(Rule::Dangling, Some(block), None, cause);
                }
            }
        }
        if !self.found.borrow().is_empty() {
            return false;
        }
        for &block in &function.layout {
            if let Some(to) = function[block].unwinds_to.filter(|&to| !blocks.has(to)) {
                self.missing_block(block, None, to);
            }
            for &value in &function[block].insts {
                self.check_references((block, value), &blocks, &values);
            }
        }
        self.found.borrow().is_empty()
    }

    fn check_header(&self, values: &mut LiveIds) {
        let function = self.function;
        let mut params = (0..).zip(&function.params).zip(&function.signature.params);
        let fits = function.params.len() == function.signature.params.len()
            && params.all(|((index, &param), ty)| {
                values.add(param)
                    && *self.op(param) == Op::Param(index)
                    && function[param].ty == *ty
            });
        if !fits {
            self.report_at(
                Rule::Dangling,
                None,
                None,
                "the parameters do not fit the signature".into(),
            );
        }
        if function.personality.is_some_and(|id| !self.module.functions.is_valid(id)) {
            self.report_at(Rule::Dangling, None, None, "the personality does not exist".into());
        }
    }

    fn check_references(&self, site: InstAt, blocks: &LiveIds, values: &LiveIds) {
        let op = self.op(site.1);
        let check = |operand: &Operand| match *operand {
            Operand::Value(value) if values.has(value) => {}
            Operand::Value(value) => {
                let cause = format!("{} is used, but is in no block", self.value(value));
                self.report(Rule::Dangling, site, cause);
            }
            _ if is_resolved(self.module, operand) => {}
            _ => {
                self.report(Rule::Dangling, site, "a constant names something that does not exist");
            }
        };
        op.for_each_operand(check);
        op.pad_use().into_iter().for_each(|pad| check(&pad.into()));
        if op.is_terminator() {
            for (to, _) in op.edges().into_iter().filter(|edge| !blocks.has(edge.0)) {
                self.missing_block(site.0, Some(site.1), to);
            }
        }
    }

    fn missing_block(&self, from: BlockId, inst: Option<ValueId>, to: BlockId) {
        let cause = format!(
            "{} leads to {}, which is not in the function",
            self.block(from),
            self.block(to)
        );
        self.report_at(Rule::Dangling, Some(from), inst, cause);
    }

    pub(super) fn check_blocks(&self, cfg: &Cfg) {
        let function = self.function;
        for from in cfg.preds(function.entry()) {
            let cause = format!("{} leads to the entry block", self.block(from));
            self.report_at(Rule::EntryPredecessor, Some(from), function.terminator(from), cause);
        }
        for &block in &function.layout {
            let (insts, phis) = (&function[block].insts, function.phis(block).len());
            if function.terminator(block).is_none() {
                let cause = format!("{} does not end with a terminator", self.block(block));
                self.report_at(Rule::Terminator, Some(block), insts.last().copied(), cause);
            }
            for (index, &value) in insts.iter().enumerate().skip(phis) {
                let op = self.op(value);
                let (rule, place) = match op {
                    Op::Phi(_) => (Rule::PhiPosition, "after an instruction that is no phi, in"),
                    _ if op.is_pad() && index > phis => (Rule::PadPosition, "below the top of"),
                    _ if op.is_pad() && block == function.entry() => {
                        (Rule::PadPosition, "in the entry block,")
                    }
                    _ if op.is_terminator() && index + 1 < insts.len() => {
                        (Rule::Terminator, "in the middle of")
                    }
                    _ => continue,
                };
                let cause = format!("a {} stands {place} {}", op.opcode(), self.block(block));
                self.report(rule, (block, value), cause);
            }
        }
    }
}
