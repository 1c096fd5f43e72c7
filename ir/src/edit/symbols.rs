//! Removal of functions and globals. It renumbers those that stay.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::arenas::retain;
use crate::print::Quoted;
use crate::{Constant, FuncId, GlobalId, Module, Operand, Symbol};

/// Removes the declarations and the local or discardable definitions that nothing needs, and says
/// whether there was one. Any [`FuncId`] or [`GlobalId`] that the caller holds is then stale.
pub fn remove_unused_symbols(module: &mut Module) -> bool {
    remove_symbols(module, |symbol, defined| {
        use crate::Linkage::{AvailableExternally, Linkonce, LinkonceOdr};
        let discardable = matches!(symbol.linkage, AvailableExternally | Linkonce | LinkonceOdr);
        defined && !discardable && !symbol.linkage.is_local()
    })
}

/// Like [`remove_unused_symbols`], but keeps just the symbols that `is_root` picks, given each and
/// whether it is defined, and all that those refer to.
pub fn remove_symbols(module: &mut Module, mut is_root: impl FnMut(&Symbol, bool) -> bool) -> bool {
    let functions = (module.functions.iter()).map(|(id, function)| {
        (Operand::Function(id), &function.symbol, !function.is_declaration())
    });
    let globals = (module.globals.iter())
        .map(|(id, global)| (Operand::Global(id), &global.symbol, global.init.is_some()));
    let symbols: Vec<_> = functions.chain(globals).collect();
    let roots = symbols.iter().filter(|it| is_root(it.1, it.2)).map(|it| it.0.clone()).collect();
    let live = reachable(module, &symbols, roots);
    if live.len() == symbols.len() {
        return false;
    }
    let functions = retain(&mut module.functions, |id| live.contains(&Operand::Function(id)));
    let globals = retain(&mut module.globals, |id| live.contains(&Operand::Global(id)));
    let renumbering = Renumbering { functions, globals };
    for function in module.functions.values_mut() {
        function.personality = function.personality.and_then(|id| renumbering.functions[id]);
        for inst in function.values.values_mut() {
            inst.op.for_each_operand_mut(|operand| renumbering.apply(operand));
        }
    }
    let inits = module.globals.values_mut().filter_map(|global| global.init.as_mut());
    inits.for_each(|init| renumbering.apply(init));
    true
}

fn reachable(
    module: &Module,
    symbols: &[(Operand, &Symbol, bool)],
    mut work: Vec<Operand>,
) -> FxHashSet<Operand> {
    let by_name: FxHashMap<&str, &Operand> =
        symbols.iter().map(|it| (it.1.name.as_str(), &it.0)).collect();
    let mut live = FxHashSet::default();
    while let Some(operand) = work.pop() {
        let symbol = match &operand {
            Operand::Function(id) if live.insert(operand.clone()) => {
                let function = &module.functions[*id];
                work.extend(function.personality.map(Operand::Function));
                for (_, value) in function.insts() {
                    function[value].op.for_each_operand(|used| work.push(used.clone()));
                }
                &function.symbol
            }
            Operand::Global(id) if live.insert(operand.clone()) => {
                work.extend(module.globals[*id].init.clone());
                &module.globals[*id].symbol
            }
            Operand::Const(constant) => {
                push_parts(constant, symbols, &mut work);
                continue;
            }
            _ => continue,
        };
        // COFF needs the symbol that a comdat is named after.
        work.extend(symbol.comdat.as_deref().and_then(|key| by_name.get(key).copied().cloned()));
    }
    live
}

fn push_parts(constant: &Constant, symbols: &[(Operand, &Symbol, bool)], work: &mut Vec<Operand>) {
    match constant {
        Constant::Aggregate(_, members) => work.extend_from_slice(members),
        Constant::Expr(_, op) => op.for_each_operand(|part| work.push(part.clone())),
        Constant::Opaque(_, text) if text.contains('@') => {
            let is_named = |symbol: &Symbol| text.contains(&format!("@{}", Quoted(&symbol.name)));
            work.extend(symbols.iter().filter(|it| is_named(it.1)).map(|it| it.0.clone()));
        }
        Constant::Opaque(..) | Constant::Zero(_) | Constant::Bytes(_) => {}
    }
}

struct Renumbering {
    functions: SecondaryMap<FuncId, Option<FuncId>>,
    globals: SecondaryMap<GlobalId, Option<GlobalId>>,
}

impl Renumbering {
    /// Only an instruction that is in no block can name a removed symbol; it gets null.
    fn apply(&self, operand: &mut Operand) {
        match operand {
            Operand::Function(id) => {
                *operand = self.functions[*id].map_or(Operand::Null, Operand::Function);
            }
            Operand::Global(id) => {
                *operand = self.globals[*id].map_or(Operand::Null, Operand::Global);
            }
            Operand::Const(constant) => match Arc::make_mut(constant) {
                Constant::Aggregate(_, members) => members.iter_mut().for_each(|it| self.apply(it)),
                Constant::Expr(_, op) => op.for_each_operand_mut(|part| self.apply(part)),
                Constant::Opaque(..) | Constant::Zero(_) | Constant::Bytes(_) => {}
            },
            _ => {}
        }
    }
}
