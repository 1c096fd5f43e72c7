//! Edits keep a valid module valid.

use ehfuzz_ir::{Builtin, Module, Op, Target, Type, edit, parse, verify};

use crate::support::{block, case, function, output};

#[test]
fn every_edge_and_block_can_be_split() {
    for name in ["valid-unwinds-to-phi", "valid-invoke-result", "valid-empty-cleanup"] {
        let mut module = case(name);
        for block in function(&mut module).layout.clone() {
            let f = function(&mut module);
            let (edges, before) = (f.out_edges(block).len(), f.layout.len());
            let split = (0..edges).filter_map(|edge| edit::split_edge(f, block, edge)).count();
            assert_eq!(f.layout.len(), before + split);
            if f.pad(block) != f.terminator(block) {
                edit::split_block(f, block, f[block].insts.len() - 1);
            }
            assert_eq!(verify(&module), [], "{module}");
        }
    }
}

#[test]
fn dropping_an_edge_drops_its_blocks_and_phi_entries() {
    let mut module = case("valid-unwinds-to-phi");
    let f = function(&mut module);
    edit::replace_terminator(f, block(f, "test"), Op::Br(block(f, "left")));
    assert!(edit::remove_unreachable_blocks(f));
    assert_eq!(verify(&module), []);
    assert!(module.to_string().contains("phi i32 [ %x, %test ], [ %twice, %left ]\n"));
}

#[test]
fn compaction_forgets_what_was_removed_and_keeps_the_text() {
    let mut module = case("valid-unwinds-to-phi");
    let f = function(&mut module);
    edit::replace_terminator(f, block(f, "test"), Op::Br(block(f, "left")));
    edit::remove_unreachable_blocks(f);
    assert!(f.blocks.len() > f.layout.len());
    let text = module.to_string();
    let f = function(&mut module);
    edit::compact(f);
    assert_eq!(f.blocks.len(), f.layout.len());
    assert_eq!(f.values.len(), f.params.len() + f.insts().count());
    assert_eq!((verify(&module), module.to_string()), (vec![], text));
}

#[test]
fn unused_symbols_go_and_the_rest_are_renumbered() {
    let kept = "@table = internal constant [1 x ptr] [ptr @used]\n@root = global ptr @table\n\ndeclare void @used()\n";
    let mut module =
        parse(&format!("@dead = internal global ptr @idle\ndeclare void @idle()\n{kept}")).unwrap();
    assert!(edit::remove_unused_symbols(&mut module));
    assert_eq!(module.to_string(), kept);
}

#[test]
fn llvm_knows_the_declared_intrinsics_by_their_names() {
    use Builtin::*;
    let mut module = Module::new(Target::X86Msvc);
    for builtin in
        [LifetimeEnd, Memset, Memcpy, StackSave, LocalEscape, TypeIdFor, SCmp, UMulOverflow, FAbs]
    {
        edit::declare_builtin(&mut module, builtin, &Type::I32);
    }
    let printed = output("opt-22 -S", None, &module.to_string());
    for function in module.functions.values() {
        assert!(printed.contains(&format!("@{}(", function.name())), "{printed}");
    }
}
