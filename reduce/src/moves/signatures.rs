//! Moves on what functions hand each other: parameters, results and escaped locals.

use std::rc::Rc;

use ehfuzz_ir::{
    Attrs, Builtin, Call, Constant, FuncId, Function, Module, Op, Operand, Type, ValueId, edit,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Edit, MoveContext};

/// A call, with the function that it stands in.
type CallAt = (FuncId, ValueId);

/// The functions whose signature is the reducer's to change: each use of one is as the callee of a
/// call with its own parameters.
pub(super) fn plain_functions<'a>(
    context: &MoveContext<'a>,
) -> impl Iterator<Item = (FuncId, &'a Function)> + use<'a> {
    let Module { functions, globals, .. } = context.module;
    let mut pinned: FxHashSet<_> = functions.values().filter_map(|it| it.personality).collect();
    let mut work: Vec<_> = globals.values().filter_map(|it| it.init.as_ref()).collect();
    let fits =
        |call: &Call| call.direct().is_some_and(|id| functions[id].params.len() == call.args.len());
    for (_, function, value) in context.insts() {
        let op = &function[value].op;
        let mut is_callee = op.call().is_some_and(fits);
        op.for_each_operand(|it| work.extend((!std::mem::take(&mut is_callee)).then_some(it)));
    }
    while let Some(operand) = work.pop() {
        match operand {
            Operand::Function(id) => _ = pinned.insert(*id),
            Operand::Const(constant) => match &**constant {
                Constant::Aggregate(_, members) => work.extend(members),
                Constant::Expr(_, op) => op.for_each_operand(|it| work.push(it)),
                _ => {}
            },
            _ => {}
        }
    }
    functions.iter().filter(move |(id, it)| it.builtin.is_none() && !pinned.contains(id))
}

fn calls<'a>(context: &MoveContext<'a>) -> impl Iterator<Item = (CallAt, &'a Call)> + use<'a> {
    context
        .insts()
        .filter_map(|(id, function, value)| Some(((id, value), function[value].op.call()?)))
}

/// The direct calls of each function.
fn call_sites(context: &MoveContext) -> FxHashMap<FuncId, Vec<CallAt>> {
    let mut sites = FxHashMap::<_, Vec<_>>::default();
    for (site, call) in calls(context) {
        if let Some(callee) = call.direct() {
            sites.entry(callee).or_default().push(site);
        }
    }
    sites
}

/// Visits the call at each of `sites`, with its instruction's type.
fn edit_calls(module: &mut Module, sites: &[CallAt], mut visit: impl FnMut(&mut Call, &mut Type)) {
    for &(id, value) in sites {
        let inst = &mut module.functions[id][value];
        if let Some(call) = inst.op.call_mut() {
            visit(call, &mut inst.ty);
        }
    }
}

fn remove_at<T>(items: &mut Vec<T>, index: usize) {
    if index < items.len() {
        items.remove(index);
    }
}

/// Takes from `llvm.localescape` a local that no `llvm.localrecover` names.
pub(super) fn drop_escapes(context: &MoveContext) -> Vec<Edit> {
    let module = context.module;
    let calls_of =
        |builtin| calls(context).filter(move |it| module.builtin_of(it.1) == Some(builtin));
    let mut recovers = FxHashMap::<_, Vec<_>>::default();
    let mut named = FxHashSet::default();
    for (site, call) in calls_of(Builtin::LocalRecover) {
        let Some(&Operand::Function(parent)) = call.args.first() else { continue };
        recovers.entry(parent).or_default().push(site);
        named.extend(call.args.last().and_then(Operand::as_int).map(|index| (parent, index)));
    }
    let mut edits: Vec<Edit> = Vec::new();
    for (escape @ (id, _), call) in calls_of(Builtin::LocalEscape) {
        let recovers: Rc<[CallAt]> = recovers.get(&id).cloned().unwrap_or_default().into();
        for index in (0..call.args.len()).filter(|&index| !named.contains(&(id, index as u64))) {
            let recovers = recovers.clone();
            edits.push(Box::new(move |draft| {
                edit_calls(&mut draft.module, &[escape], |call, _| {
                    remove_at(&mut call.args, index)
                });
                edit_calls(&mut draft.module, &recovers, |call, _| {
                    if let Some(Operand::Int { value, .. }) = call.args.last_mut() {
                        *value -= u64::from(*value > index as u64);
                    }
                });
            }));
        }
    }
    edits
}

/// Drops a parameter that is not used, or for a declaration one that only ever gets constants.
pub(super) fn drop_parameters(context: &MoveContext) -> Vec<Edit> {
    let mut sites = call_sites(context);
    let mut edits = Vec::new();
    for (id, function) in plain_functions(context).filter(|it| !it.1.signature.variadic) {
        let uses = edit::use_counts(function);
        let sites: Rc<[CallAt]> = sites.remove(&id).unwrap_or_default().into();
        let calls = sites.iter().filter_map(|&(at, it)| context.module.functions[at][it].op.call());
        for (index, &param) in function.params.iter().enumerate() {
            let is_observed = function.is_declaration()
                && calls.clone().any(|call| call.args[index].as_value().is_some());
            if uses[param] == 0 && !is_observed {
                edits.push(drop_parameter(id, index, sites.clone()));
            }
        }
    }
    edits
}

fn drop_parameter(id: FuncId, index: usize, sites: Rc<[CallAt]>) -> Edit {
    Box::new(move |draft| {
        let function = &mut draft.module.functions[id];
        remove_at(&mut function.params, index);
        remove_at(&mut function.signature.params, index);
        remove_at(&mut function.param_attrs, index);
        for (index, param) in (0..).zip(function.params.clone()) {
            function[param].op = Op::Param(index);
        }
        edit_calls(&mut draft.module, &sites, |call, _| {
            remove_at(&mut call.args, index);
            remove_at(&mut call.arg_attrs, index);
        });
    })
}

/// Makes a function void if no call uses its result.
pub(super) fn drop_results(context: &MoveContext) -> Vec<Edit> {
    let mut used = FxHashSet::default();
    for (_, function) in context.module.definitions() {
        let uses = edit::use_counts(function);
        let read = function.insts().filter(|it| uses[it.1] > 0);
        used.extend(read.filter_map(|it| function[it.1].op.call()?.direct()));
    }
    let mut sites = call_sites(context);
    let functions = plain_functions(context).filter(|it| it.1.signature.ret != Type::Void);
    let unused = functions.map(|it| it.0).filter(|id| !used.contains(id));
    unused.map(|id| drop_result(id, sites.remove(&id).unwrap_or_default())).collect()
}

fn drop_result(id: FuncId, sites: Vec<CallAt>) -> Edit {
    Box::new(move |draft| {
        let function = &mut draft.module.functions[id];
        (function.signature.ret, function.ret_attrs) = (Type::Void, Attrs::default());
        for inst in function.values.values_mut().filter(|it| matches!(it.op, Op::Ret(_))) {
            inst.op = Op::Ret(None);
        }
        edit_calls(&mut draft.module, &sites, |call, ty| {
            (*ty, call.ret_attrs) = (Type::Void, Attrs::default());
        });
    })
}
