//! Tidy names for the final result.

use ehfuzz_ir::{BlockId, Cfg, Function, Module, Op};

/// Names blocks for their role, lays them out in the order of flow, and numbers the local symbols.
/// External names stay, as a schedule or a linker may know them.
pub(crate) fn tidy(module: &mut Module, entry: &str) {
    let is_free = |module: &Module, name: &str| {
        module.function_named(name).is_none() && module.global_named(name).is_none()
    };
    let mut number = 0;
    for id in module.functions.keys() {
        let symbol = &module.functions[id].symbol;
        if symbol.linkage.is_local() && symbol.name != entry && symbol.comdat.is_none() {
            module.functions[id].symbol.name.clear();
            let name = loop {
                number += 1;
                if is_free(module, &format!("f{number}")) {
                    break format!("f{number}");
                }
            };
            module.functions[id].symbol.name = name;
        }
        tidy_body(&mut module.functions[id]);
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
