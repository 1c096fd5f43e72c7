//! The rules for functions and globals as symbols.

use rustc_hash::FxHashSet;

use super::structure::is_resolved;
use super::{Rule, Violation};
use crate::{Builtin, FuncId, Function, Global, GlobalKind, Linkage, Module, Symbol, Type};

pub(super) fn check(module: &Module) -> Vec<Violation> {
    let mut violations = Vec::new();
    let mut names = FxHashSet::default();
    names.reserve(module.functions.len() + module.globals.len());
    let globals = module.globals.values().map(|it| (None, &it.symbol, global_fault(module, it)));
    let functions =
        (module.functions.iter()).map(|(id, it)| (Some(id), &it.symbol, function_fault(it)));
    for (function, symbol, fault) in globals.chain(functions) {
        let twice = !names.insert(symbol.name.as_str());
        let misaligned = symbol.align != 0 && !symbol.align.is_power_of_two();
        let faults = [
            fault,
            twice.then_some((Rule::Symbol, "another symbol has this name")),
            misaligned.then_some((Rule::Alignment, "the alignment is not a power of two")),
        ];
        violations.extend(faults.into_iter().flatten().map(|it| violation(function, symbol, it)));
    }
    violations
}

type Fault = (Rule, &'static str);

fn violation(function: Option<FuncId>, symbol: &Symbol, (rule, cause): Fault) -> Violation {
    let (line, symbol, cause) = (symbol.line, symbol.name.clone(), cause.to_owned());
    Violation { rule, symbol, function, block: None, inst: None, line, cause, witness: None }
}

fn linkage_fault(symbol: &Symbol, defined: bool) -> Option<Fault> {
    let cause = match (symbol.linkage, defined) {
        (Linkage::ExternWeak, true) => "a definition cannot be `extern_weak`",
        (Linkage::External, true) if symbol.dllimport => "a definition cannot be `dllimport`",
        (Linkage::External | Linkage::ExternWeak, _) | (_, true) => return None,
        (_, false) => "a declaration must be `external` or `extern_weak`",
    };
    Some((Rule::Symbol, cause))
}

fn global_fault(module: &Module, global: &Global) -> Option<Fault> {
    let is_alias = global.kind == GlobalKind::Alias;
    let wanted = if is_alias { &Type::Ptr } else { &global.ty };
    match &global.init {
        Some(init) if !is_resolved(module, init) => {
            Some((Rule::Dangling, "the initialiser names something that does not exist"))
        }
        Some(init) if init.constant_type().as_ref() != Some(wanted) => {
            Some((Rule::Symbol, "the initialiser is not of the global's type"))
        }
        None if is_alias => Some((Rule::Symbol, "the alias names nothing")),
        _ if matches!(global.ty, Type::Void | Type::Token) => {
            Some((Rule::Type, "a global cannot be of this type"))
        }
        init => linkage_fault(&global.symbol, init.is_some()),
    }
}

fn function_fault(function: &Function) -> Option<Fault> {
    let signature = &function.signature;
    let has_token = signature.ret == Type::Token || signature.params.contains(&Type::Token);
    let mut attributed = (function.param_attrs.iter().zip(&signature.params))
        .chain([(&function.ret_attrs, &signature.ret)]);
    let defined = !function.is_declaration();
    match function.builtin.is_some_and(Builtin::is_intrinsic) {
        true if defined => Some((Rule::Intrinsic, "an intrinsic cannot be defined")),
        false if has_token => Some((Rule::Type, "only an intrinsic can take or return a token")),
        _ if signature.params.contains(&Type::Void) => Some((Rule::Type, "a parameter is void")),
        _ if attributed.any(|(attrs, ty)| !super::calls::attrs_fit(attrs, ty)) => {
            Some((Rule::Type, "an attribute does not fit the type that it is on"))
        }
        _ => linkage_fault(&function.symbol, defined),
    }
}
