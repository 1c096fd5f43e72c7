//! Tidy names for the final result.

use ehfuzz_ir::{BlockId, Cfg, Function, Module, Op};
use rustc_hash::FxHashSet;

/// Names blocks for their role, lays them out in the order of flow, and numbers the local symbols.
/// External names stay, as a schedule or a linker may know them.
pub(crate) fn tidy(module: &mut Module, entry: &str) {
    let functions = module.functions.values().map(|it| &it.symbol);
    let symbols = functions.chain(module.globals.values().map(|it| &it.symbol));
    let mut taken: FxHashSet<_> = symbols.map(|it| it.name.clone()).collect();
    let mut names = (1..).map(|number: usize| format!("f{number}"));
    for function in module.functions.values_mut() {
        let symbol = &mut function.symbol;
        if symbol.linkage.is_local() && symbol.name != entry && symbol.comdat.is_none() {
            taken.remove(&symbol.name);
            symbol.name = names.find(|name| !taken.contains(name)).expect("the numbers go on");
        }
        tidy_body(function);
    }
}

fn tidy_body(function: &mut Function) {
    let cfg = Cfg::new(function);
    function.layout.sort_by_key(|&block| cfg.rank(block).unwrap_or(u32::MAX));
    for block in function.layout.clone() {
        function[block].name = Some(role(function, block).into());
    }
    for inst in function.values.values_mut() {
        inst.name = match inst.op {
            Op::CatchSwitch { .. } => Some("switch".into()),
            Op::CatchPad { .. } | Op::CleanupPad { .. } | Op::LandingPad { .. } => {
                Some("pad".into())
            }
            Op::Alloca { .. } => Some("slot".into()),
            Op::Param(_) => Some("arg".into()),
            _ => None,
        };
    }
}

fn role(function: &Function, block: BlockId) -> &'static str {
    match function.pad(block).map(|pad| &function[pad].op) {
        _ if block == function.entry() => "entry",
        Some(Op::CatchSwitch { .. }) => "dispatch",
        Some(Op::CatchPad { .. }) => "catch",
        Some(Op::CleanupPad { .. }) => "cleanup",
        Some(_) => "landing",
        None => "block",
    }
}
