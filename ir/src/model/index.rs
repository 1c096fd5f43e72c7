//! Symbols by their names.

use rustc_hash::FxHashMap;

use super::{FuncId, GlobalId, Module};

/// For many look-ups in a module that does not change. [`Module::function_named`] serves for a few.
#[derive(Debug)]
pub struct SymbolIndex<'m> {
    functions: FxHashMap<&'m str, FuncId>,
    globals: FxHashMap<&'m str, GlobalId>,
}

impl<'m> SymbolIndex<'m> {
    /// Lists the symbols of `module`.
    pub fn new(module: &'m Module) -> SymbolIndex<'m> {
        SymbolIndex {
            functions: module.functions.iter().map(|(id, it)| (it.name(), id)).collect(),
            globals: module.globals.iter().map(|(id, it)| (&*it.symbol.name, id)).collect(),
        }
    }

    /// The function called `name`.
    pub fn function(&self, name: &str) -> Option<FuncId> {
        self.functions.get(name).copied()
    }

    /// The variable or alias called `name`.
    pub fn global(&self, name: &str) -> Option<GlobalId> {
        self.globals.get(name).copied()
    }
}
