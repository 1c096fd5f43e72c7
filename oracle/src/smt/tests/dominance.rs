//! The check of dominance and phis.

use ehfuzz_ir::{BinaryOp, BlockId, Function, Module, Op, OpFlags, Operand, Signature, Type};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::smt::{Dominance, DominanceFault, Solver};

fn violations(name: &str) -> Vec<String> {
    let path = format!("{}/../corpus/ir/{name}.ll", env!("CARGO_MANIFEST_DIR"));
    let module = ehfuzz_ir::parse(&std::fs::read_to_string(path).unwrap()).unwrap();
    let mut solver = Solver::new();
    solver.cross_check(&module).unwrap();
    match solver.check_dominance(&module) {
        Dominance::Holds => Vec::new(),
        Dominance::Violated(found) => found.iter().map(|it| it.describe(&module)).collect(),
        Dominance::Unknown(_) => panic!("no answer for {name}"),
    }
}

#[test]
fn valid_cases_hold() {
    for name in [
        "dynamic-alloca",
        "empty-cleanup",
        "invoke-result",
        "token-landingpad",
        "unwinds-to-phi",
        "unwinds-to-split",
    ] {
        assert_eq!(violations(&format!("valid-{name}")), [""; 0]);
    }
}

#[test]
fn violations_come_with_their_paths() {
    for (name, ending) in [
        (
            "unwinding-entry-alloca",
            "%cell may be used before it is defined; path: %entry -unwind-> %recover",
        ),
        (
            "unwinds-to-use",
            "%sum may be used before it is defined; path: %entry -> %body -unwind-> %recover -> %later",
        ),
        (
            "unwinds-to-phi-value",
            "%share may be used before it is defined; path: %entry -> %body -unwind-> %recover",
        ),
        (
            "unwinds-to-phi-missing",
            "no entry for an edge from %test; path: %entry -> %test -unwind-> %recover",
        ),
    ] {
        let found = violations(&format!("invalid-{name}"));
        assert!(matches!(&found[..], [only] if only.ends_with(ending)), "{found:?}");
    }
    for name in ["invoke-result-in-pad", "sunk-phi", "unwinds-to-early-value"] {
        assert!(
            violations(&format!("invalid-{name}")).iter().any(|it| it.contains("path: %entry")),
            "{name}"
        );
    }
}

fn successor_of(value: Operand) -> Op {
    Op::Binary { op: BinaryOp::Add, flags: OpFlags::empty(), lhs: value, rhs: Operand::i32(1) }
}

fn wrap(function: Function) -> Module {
    let mut module = Module::default();
    module.functions.push(function);
    module
}

/// Any graph at all, with `unwinds to` edges. Each block uses the value of some block.
fn tangle(random: &mut ChaCha8Rng, size: usize) -> Module {
    let mut function = Function::new("f", Signature::new(Type::Void, vec![Type::I1]));
    let blocks: Vec<BlockId> = (0..size).map(|_| function.add_block()).collect();
    let values: Vec<_> = blocks
        .iter()
        .map(|&block| function.append(block, successor_of(Operand::i32(0)), Type::I32))
        .collect();
    for (at, &block) in blocks.iter().enumerate() {
        let used = values[at.saturating_sub(random.random_range(0..4))];
        function.append(block, successor_of(used.into()), Type::I32);
        let mut pick = |odds| {
            if random.random_ratio(1, odds) {
                *blocks[1..].choose(random).unwrap()
            } else {
                blocks[(at + 1).min(size - 1)]
            }
        };
        let op = Op::CondBr {
            condition: function.params[0].into(),
            if_true: pick(8),
            if_false: pick(3),
        };
        function.append(block, op, Type::Void);
        function[block].unwinds_to =
            random.random_ratio(1, 10).then(|| *blocks[1..].choose(random).unwrap());
    }
    wrap(function)
}

#[test]
fn irreducible_graphs_agree_with_the_dominator_tree_and_paths_are_real() {
    let (mut random, mut solver, mut paths) = (ChaCha8Rng::seed_from_u64(1), Solver::new(), 0);
    for round in 0..300 {
        let module = tangle(&mut random, if round % 50 == 0 { 90 } else { 2 + round % 12 });
        solver.cross_check(&module).unwrap();
        let Dominance::Violated(found) =
            (if round < 60 { solver.check_dominance(&module) } else { continue })
        else {
            continue;
        };
        for violation in found.iter().take(64) {
            let function = &module.functions[violation.function];
            let DominanceFault::Undefined(value) = violation.fault else { panic!("{violation:?}") };
            assert_eq!(
                (violation.path[0].block, violation.path.last().unwrap().block),
                (function.entry(), violation.block)
            );
            for step in violation.path.windows(2) {
                let kind = step[1].via.unwrap();
                assert!(function.out_edges(step[0].block).contains(&(step[1].block, kind)));
                assert!(
                    kind == ehfuzz_ir::EdgeKind::BlockUnwind
                        || !function[step[0].block].insts.contains(&value)
                );
            }
            paths += 1;
        }
    }
    assert!(paths > 100);
}

#[test]
fn a_long_chain_is_checked_to_its_end() {
    let mut function = Function::new("f", Signature::new(Type::Void, Vec::new()));
    let (mut block, mut value) = (function.add_block(), Operand::i32(0));
    for _ in 0..20_000 {
        value = function.append(block, successor_of(value), Type::I32).into();
        let next = function.add_block();
        function.append(std::mem::replace(&mut block, next), Op::Br(next), Type::Void);
    }
    function.append(block, successor_of(value), Type::I32);
    function.append(block, Op::Ret(None), Type::Void);
    assert_eq!(Solver::new().check_dominance(&wrap(function.clone())), Dominance::Holds);
    let entry = function.entry();
    function[entry].unwinds_to = Some(block);
    assert!(
        matches!(Solver::new().check_dominance(&wrap(function)), Dominance::Violated(found) if found.len() == 1)
    );
}

#[test]
fn dangling_ids_are_no_panic() {
    let mut function = Function::new("f", Signature::new(Type::Void, Vec::new()));
    let (entry, removed) = (function.add_block(), function.add_block());
    function.layout.pop();
    let detached = function.create(successor_of(Operand::i32(0)), Type::I32);
    function.append(entry, Op::Phi(vec![(detached.into(), removed)]), Type::I32);
    function.append(entry, successor_of(detached.into()), Type::I32);
    function.append(entry, Op::Br(removed), Type::Void);
    let Dominance::Violated(found) = Solver::new().check_dominance(&wrap(function)) else {
        panic!()
    };
    assert!(
        found
            .iter()
            .map(|it| it.fault)
            .eq([DominanceFault::SurplusEntry(removed), DominanceFault::Undefined(detached)])
    );
}
