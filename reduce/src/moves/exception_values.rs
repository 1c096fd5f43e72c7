//! The values that carry an exception from its landingpad to its dispatch.
//!
//! A constant in their place often still runs, but means nothing: a selector's number is arbitrary, and
//! a runtime needs the real pointer. So they are never made constant; they go with their pad.

use ehfuzz_ir::{Builtin, FuncId, Module, Op, Operand, Type, ValueId};
use rustc_hash::FxHashSet;

pub(crate) struct ExceptionValues(FxHashSet<(FuncId, ValueId)>);

impl ExceptionValues {
    pub(crate) fn of(module: &Module) -> ExceptionValues {
        let mut exception_values = ExceptionValues(FxHashSet::default());
        for (id, function) in module.definitions() {
            let mut slots = FxHashSet::default();
            let mut before = usize::MAX;
            while std::mem::replace(&mut before, exception_values.0.len() + slots.len()) != before {
                for (_, value) in function.insts() {
                    let inst = &function[value];
                    let mut carries = false;
                    match &inst.op {
                        Op::LandingPad { .. } => carries = inst.ty != Type::Token,
                        Op::Call(call) => {
                            carries = module.builtin_of(call) == Some(Builtin::TypeIdFor)
                        }
                        Op::Store { value, ptr, .. } if exception_values.carries(id, value) => {
                            slots.insert(ptr);
                        }
                        Op::Load { ptr, .. } => carries = slots.contains(ptr),
                        op @ (Op::Phi(_) | Op::ExtractValue { .. } | Op::InsertValue { .. }) => {
                            op.for_each_operand(|it| carries |= exception_values.carries(id, it));
                        }
                        _ => {}
                    }
                    exception_values.0.extend(carries.then_some((id, value)));
                }
            }
        }
        exception_values
    }

    pub(crate) fn carries(&self, function: FuncId, operand: &Operand) -> bool {
        operand.as_value().is_some_and(|value| self.0.contains(&(function, value)))
    }
}
