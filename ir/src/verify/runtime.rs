//! What the Windows runtimes need of funclets, and LLVM's verifier does not check.
//!
//! A back end deletes unreachable code first, so these rules leave it alone.

use super::{Checker, InstAt, Rule};
use crate::{
    Builtin, Call, Cfg, Constant, Funclet, Funclets, Op, Operand, Personality, Type, ValueId,
};

impl Checker<'_> {
    pub(super) fn check_runtime_needs(&self, cfg: &Cfg) {
        let Some(personality) = self.personality() else { return };
        let funclets = Funclets::new(self.function, cfg);
        for (site, op) in self.ops().filter(|(site, _)| cfg.is_reachable(site.0)) {
            match op {
                Op::CatchSwitch { .. } | Op::CleanupPad { .. }
                    if !personality.traits().uses_funclets =>
                {
                    let name = personality.name().unwrap_or_default();
                    let cause =
                        format!("@{name} has landingpads, and cannot run a {}", op.opcode());
                    self.report(Rule::FuncletPersonality, site, cause);
                }
                Op::CatchPad { args, .. } => self.check_catchpad(site, args, personality),
                Op::Call(call) | Op::Invoke { call, .. } => {
                    self.check_bundle(site, call, funclets.owners(site.0));
                }
                _ => {}
            }
        }
    }

    fn check_catchpad(&self, site: InstAt, args: &[Operand], personality: Personality) {
        let wanted = match args {
            [Operand::Null | Operand::Global(_), Operand::Int { .. }, object, ..]
                if personality == Personality::MsvcCxx && *self.type_of(object) == Type::Ptr =>
            {
                return self.check_catch_object(site, object);
            }
            _ if personality == Personality::MsvcCxx => {
                "three operands: a type descriptor or null, constant flags, and an object or null"
            }
            [Operand::Null | Operand::Function(_), ..] => return,
            _ if personality.is_seh() => "a filter function or null as its first operand",
            _ => return,
        };
        let name = personality.name().unwrap_or_default();
        self.report(Rule::CatchpadOperands, site, format!("a catchpad of @{name} needs {wanted}"));
    }

    fn check_catch_object(&self, site: InstAt, object: &Operand) {
        let name = match *object {
            Operand::Null => return,
            Operand::Value(value) if self.has_fixed_offset(self.function.without_casts(value)) => {
                return;
            }
            Operand::Value(value) => self.value(value),
            _ => "a constant".to_owned(),
        };
        let cause = format!(
            "the catch object is {name}, which is no static alloca of the entry block; \
             the tables need one fixed offset for it"
        );
        self.report(Rule::CatchObject, site, cause);
    }

    /// Whether `value` is a static alloca, or a fixed part of a capture block, as outlining leaves it.
    fn has_fixed_offset(&self, value: ValueId) -> bool {
        let is_static = |value| self.static_allocas().binary_search(&value).is_ok();
        let is_recovered = |value| {
            let call = self.op(value).call();
            call.and_then(|call| self.module.builtin_of(call)) == Some(Builtin::LocalRecover)
        };
        match self.op(value) {
            Op::Gep { base: base @ Operand::Value(whole), indices, .. } => {
                let is_shared = || self.escaped_by(self.function).contains(base);
                indices.iter().all(|index| index.as_int().is_some())
                    && (is_recovered(*whole) || is_static(*whole) && is_shared())
            }
            _ => is_static(value) || is_recovered(value),
        }
    }

    /// LLVM takes a call that names the wrong funclet for dead code, and deletes the rest of its block.
    fn check_bundle(&self, site: InstAt, call: &Call, owners: &[Funclet]) {
        let Some(&owner) = owners.iter().find(|&&owner| owner != call.funclet) else { return };
        if self.is_inline(call) {
            return;
        }
        let place = owner.map_or("outside every funclet".to_owned(), |pad| {
            format!("in the funclet {}", self.value(pad))
        });
        let named = call.funclet.map_or("has no `funclet` bundle".to_owned(), |pad| {
            format!("its bundle names {}", self.value(pad))
        });
        let callee = call.direct().map(|id| format!(" of @{}", self.module.functions[id].name()));
        let cause = format!("this call{} runs {place}, but {named}", callee.unwrap_or_default());
        self.report(Rule::FuncletBundle, site, cause);
    }

    /// Whether `call` is of an intrinsic or of inline assembly.
    pub(super) fn is_inline(&self, call: &Call) -> bool {
        match &call.callee {
            Operand::Const(callee) => {
                matches!(&**callee, Constant::Opaque(_, text) if text.starts_with("asm"))
            }
            callee => self.intrinsic(callee).is_some(),
        }
    }
}
