//! The rules that each pad, and each edge into one, must keep by itself.

use super::{Checker, InstAt, Rule};
use crate::{BlockId, Cfg, EdgeKind, Op, Type, ValueId};

impl<'m> Checker<'m> {
    /// Whether the function has funclet pads, and each names a parent of the right kind.
    pub(super) fn check_pads(&self, cfg: &Cfg) -> bool {
        let (mut has_funclets, mut nests_rightly, mut first_eh) = (false, true, None);
        let mut exception_type = None;
        for (site, op) in self.ops() {
            nests_rightly &= self.check_pad_operand(site, op);
            match op {
                Op::LandingPad { cleanup, clauses } => {
                    if !cleanup && clauses.is_empty() {
                        let cause = "the landingpad has no clause and is not a cleanup";
                        self.report(Rule::LandingpadClauses, site, cause);
                    }
                    self.check_exception_type(site, &self.function[site.1].ty, &mut exception_type);
                }
                Op::Resume(value) => {
                    self.check_exception_type(site, &self.type_of(value), &mut exception_type);
                }
                Op::CatchSwitch { handlers, .. } if handlers.is_empty() => {
                    self.report(Rule::Handlers, site, "the catchswitch has no handler");
                }
                _ if op.is_pad() => has_funclets = true,
                _ => continue,
            }
            first_eh.get_or_insert(site);
        }
        if let Some(site) = first_eh.filter(|_| self.personality().is_none()) {
            let cause =
                format!("a {} needs its function to have a personality", self.op(site.1).opcode());
            self.report(Rule::Personality, site, cause);
        }
        for &block in &self.function.layout {
            let pad = self.function.pad(block);
            cfg.in_edges(block)
                .iter()
                .for_each(|&(from, kind)| self.check_edge(from, kind, block, pad));
        }
        has_funclets && nests_rightly
    }

    fn check_exception_type(&self, site: InstAt, ty: &Type, first: &mut Option<Type>) {
        let first = first.get_or_insert_with(|| ty.clone());
        if first != ty {
            let opcode = self.op(site.1).opcode();
            let cause =
                format!("this {opcode} has type {ty}, but the function's first has {first}");
            self.report(Rule::LandingpadType, site, cause);
        }
    }

    fn check_pad_operand(&self, site: InstAt, op: &Op) -> bool {
        if op.call().is_some_and(|call| call.bundles.iter().any(|it| it.tag == "funclet")) {
            self.report(
                Rule::PadOperand,
                site,
                "a call has one `funclet` bundle at most, with one pad",
            );
        }
        let Some(pad) = op.pad_use() else { return true };
        let wanted = match (op, self.op(pad)) {
            (Op::CatchPad { .. }, Op::CatchSwitch { .. })
            | (Op::CatchRet { .. }, Op::CatchPad { .. })
            | (Op::CleanupRet { .. }, Op::CleanupPad { .. }) => return true,
            (Op::CatchPad { .. }, _) => "catchswitch",
            (Op::CatchRet { .. }, _) => "catchpad",
            (Op::CleanupRet { .. }, _) => "cleanuppad",
            (_, Op::CatchPad { .. } | Op::CleanupPad { .. }) => return true,
            _ => "catchpad or cleanuppad",
        };
        let cause = format!("this {} names {}, which is no {wanted}", op.opcode(), self.value(pad));
        self.report(Rule::PadOperand, site, cause);
        false
    }

    fn check_edge(&self, from: BlockId, kind: EdgeKind, to: BlockId, pad: Option<ValueId>) {
        let last = self.function.terminator(from);
        let is_invoke = || last.is_some_and(|last| matches!(self.op(last), Op::Invoke { .. }));
        let (rule, fault) = match (kind, pad.map(|pad| self.op(pad))) {
            (EdgeKind::Normal | EdgeKind::BlockUnwind, None) => return,
            (EdgeKind::Normal, Some(_)) => {
                (Rule::PadEntry, "is a pad, but is entered without unwinding")
            }
            (EdgeKind::BlockUnwind, Some(_)) => {
                (Rule::PadEntry, "is a pad, but is named by `unwinds to`")
            }
            (EdgeKind::Handler, Some(Op::CatchPad { switch, .. })) if Some(*switch) == last => {
                return;
            }
            (EdgeKind::Handler, Some(Op::CatchPad { .. })) => {
                (Rule::PadEntry, "is a catchpad of another catchswitch, but is a handler")
            }
            (EdgeKind::Handler, _) => (Rule::Handlers, "is no catchpad, but is a handler"),
            (EdgeKind::Unwind, None) => (Rule::UnwindTarget, "is no pad, but is unwound to"),
            (EdgeKind::Unwind, Some(Op::CatchPad { .. })) => {
                (Rule::UnwindTarget, "is a catchpad, but is unwound to")
            }
            (EdgeKind::Unwind, Some(Op::LandingPad { .. })) if !is_invoke() => {
                (Rule::UnwindTarget, "is a landingpad, but is unwound to without an invoke")
            }
            (EdgeKind::Unwind, Some(_)) => return,
        };
        let cause = format!("{} {fault} from {}", self.block(to), self.block(from));
        self.report_at(rule, Some(from), last.filter(|_| kind != EdgeKind::BlockUnwind), cause);
    }
}
