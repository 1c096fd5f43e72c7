//! Each file of `corpus/ir` breaks just the rules that its `; expect:` lines name.

use std::collections::BTreeSet;
use std::fs::read_to_string;

use ehfuzz_ir::{BlockId, Op, Rule, ValueId, lint, parse, verify, windows_shapes};
use strum::VariantArray;

use crate::support::{Dice, block, case, corpus, function, round_trip, run, value};

fn expected(text: &str) -> Vec<Rule> {
    text.lines()
        .filter_map(|line| line.strip_prefix("; expect: "))
        .map(|it| it.parse().unwrap())
        .collect()
}

fn texts() -> impl Iterator<Item = String> {
    let files = corpus("ir", "ll").into_iter().chain(corpus("ir/advice", "ll"));
    files.map(|file| read_to_string(file).unwrap())
}

#[test]
fn files_break_the_rules_that_they_name() {
    for text in texts() {
        let module = round_trip(&text);
        let mut found = verify(&module);
        if found.is_empty() {
            found = [windows_shapes(&module), lint(&module)].concat();
        }
        let rules: Vec<_> = found.iter().map(|it| it.rule).collect();
        assert_eq!(rules, expected(&text), "{found:#?}\n{text}");
        assert!(found.iter().all(|it| it.line > 0));
    }
}

#[test]
fn llvm_agrees_but_for_the_stricter_rules() {
    for text in texts().filter(|text| !text.contains("unwinds to %") || text.contains("invoke")) {
        let accepts = run("opt-22 -passes=verify -disable-output", None, &text).status.success();
        assert_eq!(
            accepts,
            expected(&text).iter().all(|rule| rule.is_stricter_than_llvm()),
            "{text}"
        );
    }
}

#[test]
fn every_rule_has_a_file_and_a_row_in_the_manual() {
    let covered: BTreeSet<_> = texts().flat_map(|text| expected(&text)).collect();
    let manual = read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/ir.md")).unwrap();
    for rule in Rule::VARIANTS {
        // No text can name something that does not exist and still parse.
        assert!(covered.contains(rule) || *rule == Rule::Dangling, "{rule}");
        assert!(manual.contains(&format!("| `{rule}` | {} |", rule.summary())), "{rule}");
    }
}

#[test]
fn a_dominance_violation_has_the_value_the_use_and_a_path() {
    let mut module = case("invalid-unwinds-to-use");
    let [violation] = &verify(&module)[..] else { panic!() };
    let (f, witness) = (function(&mut module), violation.witness.as_ref().unwrap());
    assert_eq!(witness.value, value(f, "sum"));
    assert_eq!(violation.inst, f.terminator(block(f, "later")));
    assert_eq!(witness.path, ["entry", "body", "recover", "later"].map(|name| block(f, name)));
}

#[test]
fn messages_keep_the_numbers_of_the_source() {
    let module = parse("define i8 @f() {\n %1 = add i8 %2, 1\n %2 = add i8 %1, 1\n ret i8 %2\n}");
    assert_eq!(
        verify(&module.unwrap())[0].to_string(),
        "dominance in @f, line 2: %2 is used in %0 but may not be assigned yet (path: %0)"
    );
}

#[test]
fn a_removed_block_dangles() {
    let mut module = case("valid-invoke-result");
    function(&mut module).layout.pop();
    assert_eq!(verify(&module).iter().map(|it| it.rule).collect::<Vec<_>>(), [Rule::Dangling]);
}

#[test]
fn damaged_modules_are_reported_without_a_panic() {
    let (mut dice, mut rules) = (Dice(1), BTreeSet::new());
    for original in texts().map(|text| parse(&text).unwrap()) {
        for _ in 0..200 {
            let mut module = original.clone();
            for _ in 0..=dice.below(3) {
                damage(function(&mut module), &mut dice);
            }
            let found = [verify(&module), lint(&module), windows_shapes(&module)].concat();
            rules.extend(found.iter().map(|it| it.rule));
            assert!(module.to_string().contains("define"));
        }
    }
    assert!(rules.len() > 25, "{rules:?}");
}

/// Points something at a random id, which may be past the end of its arena.
fn damage(f: &mut ehfuzz_ir::Function, dice: &mut Dice) {
    let any_value = ValueId::from_u32(dice.below(f.values.len() + 1) as u32);
    let any_block = BlockId::from_u32(dice.below(f.blocks.len() + 1) as u32);
    let value = ValueId::from_u32(dice.below(f.values.len()) as u32);
    let block = BlockId::from_u32(dice.below(f.blocks.len()) as u32);
    match dice.below(8) {
        0 => f[block].unwinds_to = Some(any_block),
        1 => f[block].insts.insert(0, any_value),
        2 => _ = f[block].insts.pop(),
        3 => f[value].op.for_each_operand_mut(|operand| *operand = any_value.into()),
        4 => f[value].op.pad_use_mut().into_iter().for_each(|pad| *pad = any_value),
        5 => f[value].op.edges_mut().pop().into_iter().for_each(|edge| *edge.0 = any_block),
        6 => f[value].op = Op::CleanupPad { parent: Some(any_value), args: Vec::new() },
        _ => f[value].op = Op::Phi(vec![(any_value.into(), any_block)]),
    }
}
