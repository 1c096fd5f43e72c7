//! Dominators and funclets, against their definitions.

use ehfuzz_ir::{
    Cfg, Dominators, EdgeKind, Funclets, Function, Op, Operand, Signature, Type, UnwindDest,
};

use crate::support::{Dice, block, case, function, value};

/// A function of random edges, some of its joins wide.
fn random_graph(dice: &mut Dice) -> Function {
    let mut f = Function::new("f", Signature::new(Type::Void, Vec::new()));
    let blocks: Vec<_> = (0..2 + dice.below(40)).map(|_| f.add_block()).collect();
    let target = |dice: &mut Dice| blocks[1 + dice.below(2) * dice.below(blocks.len() - 1)];
    for (index, &block) in blocks.iter().enumerate() {
        let op = match blocks.get(index + 1).filter(|_| dice.below(16) > 0) {
            Some(&if_true) => {
                Op::CondBr { condition: Operand::bool(true), if_true, if_false: target(dice) }
            }
            None => Op::Ret(None),
        };
        f.append(block, op, Type::Void);
        f[block].unwinds_to = (dice.below(5) == 0).then(|| target(dice));
    }
    f
}

#[test]
fn dominance_is_the_absence_of_a_path_around() {
    let mut dice = Dice(3);
    for _ in 0..200 {
        let f = random_graph(&mut dice);
        let cfg = Cfg::new(&f);
        let above = Dominators::new(&f, &cfg);
        for &a in cfg.reverse_postorder() {
            for &b in cfg.reverse_postorder().iter().filter(|&&b| b != a) {
                let around = cfg
                    .path(f.entry(), b, |from, edge| from != a || edge.1 == EdgeKind::BlockUnwind);
                assert_eq!(above.dominates(a, b), around.is_none());
            }
            assert!(above.idom(a).is_none_or(|it| it != a && above.dominates(it, a)));
        }
    }
}

#[test]
fn an_unwinding_entry_makes_a_second_root() {
    let mut module = case("invalid-unwinding-entry-alloca");
    let f = function(&mut module);
    let (cfg, recover) = (Cfg::new(f), block(f, "recover"));
    assert_eq!(Dominators::new(f, &cfg).roots().collect::<Vec<_>>(), [f.entry(), recover]);
    assert_eq!(cfg.successors(f.entry()).count(), 0);
    assert_eq!(cfg.preds(recover).collect::<Vec<_>>(), [f.entry()]);
}

#[test]
fn a_block_may_be_in_two_funclets() {
    let mut module = case("valid-shared-unreachable");
    let f = function(&mut module);
    let (funclets, pad) = (Funclets::new(f, &Cfg::new(f)), value(f, "pad"));
    assert_eq!(funclets.owners(block(f, "never")).len(), 2);
    assert_eq!(funclets.sole_owner(block(f, "leave")), Some(Some(pad)));
    assert_eq!(funclets.sole_owner(block(f, "done")), Some(None));
    assert_eq!(funclets.parent(pad), Some(value(f, "switch")));
    assert_eq!(funclets.unwind_dest(pad), Some(UnwindDest::Caller));
}
