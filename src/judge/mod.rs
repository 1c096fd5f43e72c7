//! The checks that every subject's work goes through. None knows whose work it judges.

mod machine;
mod module;

use ehfuzz_oracle::{Difference, DifferenceClass};

pub(crate) use machine::{MachineRun, link, machine, run_once};
pub(crate) use module::{answer_name, behaviour, equivalence, too_large_for_z3, validity};

/// The class of a run that makes other calls than it should, or ends in another way.
pub(crate) const WRONG_PATH: &str = "wrong path";

/// The class of a difference in a signature. It is coarse, because one bug shows in many ways.
fn class_of(difference: &Difference) -> &'static str {
    use DifferenceClass::{Argument, Exception, Global, Result};
    match difference.class() {
        Argument | Result | Exception | Global => "wrong value",
        _ => WRONG_PATH,
    }
}
