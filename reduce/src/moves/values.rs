//! Moves on instructions and their operands.

use std::collections::VecDeque;

use ehfuzz_ir::{Builtin, FuncId, Function, Module, Op, Operand, Type, ValueId};
use rustc_hash::FxHashMap;

use super::exception_values::ExceptionValues;
use super::{Edit, MoveContext, within};

/// How many values are looked at in the search for an earlier one of the same type.
const MAX_ANCESTORS: usize = 12;

/// A constant that stands for a removed value. It is not zero, which would hide a lost store and
/// make a division undefined.
fn stand_in(ty: &Type) -> Operand {
    match ty {
        Type::Int(bits @ ..=64) => Operand::int(*bits, 1),
        _ => Operand::zero(ty),
    }
}

fn replace(id: FuncId, value: ValueId, by: Operand) -> Edit {
    Box::new(move |draft| draft.replace(id, value, by.clone()))
}

fn remove(context: &MoveContext, is_chosen: impl Fn(&Function, ValueId) -> bool) -> Vec<Edit> {
    let exception_values = ExceptionValues::of(context.module);
    let chosen = context
        .insts()
        .filter(|it| is_chosen(it.1, it.2) && !exception_values.carries(it.0, &it.2.into()));
    chosen.map(|(id, function, value)| replace(id, value, stand_in(&function[value].ty))).collect()
}

fn builtin(module: &Module, op: &Op) -> Option<Builtin> {
    module.builtin_of(op.call()?)
}

pub(super) fn remove_calls(context: &MoveContext) -> Vec<Edit> {
    remove(context, |function, value| {
        let op = &function[value].op;
        op.call().is_some() && builtin(context.module, op).is_none()
    })
}

/// Removes the calls of intrinsics and of the runtime that are made for their effect.
pub(super) fn remove_builtins(context: &MoveContext) -> Vec<Edit> {
    remove(context, |function, value| {
        let is_effect = |it: Builtin| function[value].ty == Type::Void || !it.is_intrinsic();
        builtin(context.module, &function[value].op).is_some_and(is_effect)
    })
}

pub(super) fn remove_loads(context: &MoveContext) -> Vec<Edit> {
    remove(context, |it, value| {
        matches!(it[value].op, Op::Load { .. }) && it[value].ty != Type::Ptr
    })
}

pub(super) fn remove_stores(context: &MoveContext) -> Vec<Edit> {
    remove(context, |function, value| matches!(function[value].op, Op::Store { .. }))
}

fn is_computed(function: &Function, value: ValueId) -> bool {
    let op = &function[value].op;
    !op.is_pad() && !op.is_terminator() && function[value].ty != Type::Void
}

/// Replaces a value by a constant. An unused alloca, or an opaque instruction, just goes.
pub(super) fn constant_values(context: &MoveContext) -> Vec<Edit> {
    let exception_values = ExceptionValues::of(context.module);
    let mut edits = Vec::new();
    for (id, function) in context.module.definitions() {
        let uses = ehfuzz_ir::edit::use_counts(function);
        for (_, value) in function.insts().filter(|it| !exception_values.carries(id, &it.1.into()))
        {
            let inst = &function[value];
            let is_free = inst.ty != Type::Ptr || uses[value] == 0 || inst.op.is_phi();
            let is_opaque = matches!(inst.op, Op::Opaque(_)) && !inst.op.is_terminator();
            if is_opaque || is_computed(function, value) && is_free {
                edits.push(replace(id, value, stand_in(&inst.ty)));
            }
        }
    }
    edits
}

/// Replaces a value by one that it was computed from: a phi by an input, a load by what was stored.
pub(super) fn forward(context: &MoveContext) -> Vec<Edit> {
    let exception_values = ExceptionValues::of(context.module);
    let mut edits = Vec::new();
    for (id, function) in context.module.definitions() {
        let stores = stores(function);
        for (_, value) in function.insts().filter(|it| is_computed(function, it.1)) {
            let is_alike = |it: &_| {
                exception_values.carries(id, it) == exception_values.carries(id, &value.into())
            };
            let sources = sources(function, &stores, value).into_iter().filter(is_alike);
            edits.extend(sources.map(|source| replace(id, value, source)));
        }
    }
    edits
}

/// What is stored at each address.
type Stores<'a> = FxHashMap<&'a Operand, Vec<&'a Operand>>;

fn stores(function: &Function) -> Stores<'_> {
    let mut stores = Stores::default();
    for (_, inst) in function.insts() {
        if let Op::Store { value, ptr, .. } = &function[inst].op {
            stores.entry(ptr).or_default().push(value);
        }
    }
    stores
}

/// The nearest operands of the type of `value` among those that it is computed from.
fn sources(function: &Function, stores: &Stores, value: ValueId) -> Vec<Operand> {
    let mut found = Vec::new();
    let mut queue = VecDeque::from([value]);
    for _ in 0..MAX_ANCESTORS {
        let Some(user) = queue.pop_front() else { break };
        let visit = |operand: &Operand| {
            let is_input = operand.as_value().is_some()
                || user == value && operand.as_int().is_none()
                || function[user].op.is_phi();
            if function.type_of(operand) != function[value].ty {
                queue.extend(operand.as_value());
            } else if is_input && !found.contains(operand) {
                found.push(operand.clone());
            }
        };
        match &function[user].op {
            Op::Load { ptr, .. } => stores.get(ptr).into_iter().flatten().copied().for_each(visit),
            Op::Call(call) => call.args.iter().for_each(visit),
            op => op.for_each_operand(visit),
        }
    }
    found
}

/// Replaces each operand that `is_chosen` picks, given its user, by a constant.
fn operands(context: &MoveContext, is_chosen: impl Fn(&Op, &Operand, &Type) -> bool) -> Vec<Edit> {
    let exception_values = ExceptionValues::of(context.module);
    let mut edits = Vec::new();
    for (id, function, user) in context.insts() {
        let op = &function[user].op;
        let mut count = 0;
        op.for_each_operand(|operand| {
            let (index, ty) = (count, function.type_of(operand));
            count += 1;
            let is_callee = index == 0 && op.call().is_some();
            if is_callee
                || ty == Type::Token
                || exception_values.carries(id, operand)
                || !is_chosen(op, operand, &ty)
            {
                return;
            }
            edits.push(within(id, move |function| {
                let mut others = 0..;
                function[user].op.for_each_operand_mut(|operand| {
                    if others.next() == Some(index) {
                        *operand = stand_in(&ty);
                    }
                });
            }));
        });
    }
    edits
}

/// Cuts what flows into calls and results, so that all which computes it dies.
pub(super) fn constant_arguments(context: &MoveContext) -> Vec<Edit> {
    operands(context, |op, operand, ty| {
        let is_event = |id| context.module.functions[id].is_declaration();
        let is_sink = match op.call() {
            Some(call) if context.module.builtin_of(call).is_some() => false,
            Some(call) => *ty != Type::Ptr || call.direct().is_some_and(is_event),
            None => matches!(op, Op::Ret(_)),
        };
        is_sink && operand.as_value().is_some()
    })
}

pub(super) fn constant_operands(context: &MoveContext) -> Vec<Edit> {
    operands(context, |op, operand, ty| {
        let is_address = match op {
            Op::Load { ptr, .. } | Op::Store { ptr, .. } | Op::Gep { base: ptr, .. } => {
                std::ptr::eq(ptr, operand)
            }
            Op::LandingPad { .. } => true,
            // A null filter means another thing on each target.
            Op::CatchPad { .. } => operand.as_value().is_none(),
            _ => *ty == Type::Ptr && builtin(context.module, op).is_some(),
        };
        let is_branch = matches!(op, Op::CondBr { .. } | Op::Switch { .. });
        !is_address
            && !is_branch
            && matches!(
                operand,
                Operand::Value(_) | Operand::Global(_) | Operand::Function(_) | Operand::Const(_)
            )
    })
}
