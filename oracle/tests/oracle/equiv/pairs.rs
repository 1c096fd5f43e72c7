//! The pairs in `corpus/equiv`.

use ehfuzz_oracle::smt::{Comparison, EquivOptions, Equivalence};

use super::corpus;
use crate::parse;

#[test]
fn each_pair_has_the_answer_that_its_name_gives() {
    let (mut pairs, mut wrong) = (0, Vec::new());
    for entry in std::fs::read_dir(corpus("equiv")).unwrap() {
        let file = entry.unwrap().file_name().into_string().unwrap();
        let Some(name) = file.strip_suffix(".a.ll") else { continue };
        let read =
            |side| std::fs::read_to_string(corpus(&format!("equiv/{name}.{side}.ll"))).unwrap();
        let [before, after] = ["a", "b"].map(|side| parse(&read(side)));
        let answer = Comparison::new(&before, &after, &EquivOptions::default()).last().unwrap();
        let is_right = match (name.split_once('-').unwrap().0, &answer.verdict) {
            ("right", Equivalence::Proved) => answer.assumptions.is_empty(),
            ("assuming", Equivalence::Proved) => !answer.assumptions.is_empty(),
            ("wrong", Equivalence::Refuted(_)) | ("open", Equivalence::Unknown(_)) => true,
            _ => false,
        };
        wrong.extend(
            (!is_right).then(|| format!("{name}: {} {:?}", answer.verdict, answer.assumptions)),
        );
        pairs += 1;
    }
    assert!(pairs >= 16 && wrong.is_empty(), "{}", wrong.join("\n"));
}
