//! Shapes that LLVM's verifier accepts but Windows cannot express.

use super::{Checker, InstAt, Rule};
use crate::{AttrFlags, Call, Cfg, Funclet, Funclets, Op, Personality, UnwindDest};

impl Checker<'_> {
    pub(super) fn check_shapes(&self, cfg: &Cfg) {
        let Some(personality) = self.personality() else { return };
        let funclets = Funclets::new(self.function, cfg);
        for (site, op) in self.ops().filter(|(site, _)| cfg.is_reachable(site.0)) {
            if op.is_pad() {
                self.check_pad_shape(site, op, personality);
            }
            for &owner in funclets.owners(site.0) {
                self.check_in_funclet(site, owner, &funclets, personality);
            }
        }
    }

    fn check_pad_shape(&self, site: InstAt, op: &Op, personality: Personality) {
        let cleanup =
            op.pad_use().filter(|&parent| matches!(self.op(parent), Op::CleanupPad { .. }));
        if let Some(cleanup) = cleanup.filter(|_| personality == Personality::MsvcCxx) {
            let cause =
                format!("{} nests in the cleanup {}", self.value(site.1), self.value(cleanup));
            self.report(Rule::PadInCleanup, site, cause);
        }
        if personality.is_seh()
            && matches!(op, Op::CatchSwitch { handlers, .. } if handlers.len() > 1)
        {
            self.report(Rule::SehHandlers, site, "the catchswitch has more than one handler");
        }
    }

    fn check_in_funclet(
        &self,
        site: InstAt,
        owner: Funclet,
        funclets: &Funclets,
        personality: Personality,
    ) {
        let op = self.op(site.1);
        let has_dest = |pad| matches!(funclets.unwind_dest(pad), Some(UnwindDest::Block(_)));
        let (rule, fault) = match (op, owner) {
            (Op::CatchRet { pad, .. } | Op::CleanupRet { pad, .. }, _) if owner != Some(*pad) => {
                (Rule::FuncletExit, "ends another funclet, but is reached from")
            }
            (Op::Ret(_) | Op::Resume(_), Some(_)) => (Rule::FuncletExit, "is reached from"),
            (Op::Alloca { .. }, Some(_)) => (Rule::AllocaInFunclet, "stands in"),
            (Op::Call(call), Some(pad)) if has_dest(pad) && self.may_throw(call, personality) => {
                (Rule::CallInFunclet, "may throw, and so must be an invoke in")
            }
            _ => return,
        };
        let owner = owner.map_or("the function's body".to_owned(), |pad| self.value(pad));
        self.report(rule, site, format!("this {} {fault} {owner}", op.opcode()));
    }

    /// An SEH exception passes `nounwind` sites and definitions, but no declaration promises in vain.
    fn may_throw(&self, call: &Call, personality: Personality) -> bool {
        let callee = call.direct().map(|id| &self.module.functions[id]);
        let is_quiet = match personality.traits().catches_faults {
            true => {
                callee.is_some_and(|it| it.is_declaration() && it.attrs.has(AttrFlags::NOUNWIND))
            }
            false => self.module.call_has(call, AttrFlags::NOUNWIND),
        };
        !is_quiet && !self.is_inline(call)
    }
}
