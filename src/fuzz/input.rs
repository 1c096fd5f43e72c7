//! libFuzzer's bytes, as a program.

use std::fmt;

use arbitrary::{Arbitrary, Unstructured};
use ehfuzz_gen::{Config, Program};
use ehfuzz_harness::Harness;
use ehfuzz_harness::case::{Checks, Recipe};
use ehfuzz_harness::seed::stable_hash;
use ehfuzz_harness::subject::Subject;

use crate::diff::{self, DiffResult};

/// The bytes that pick the passes and schedules. They stand apart, so that a change of the program
/// keeps them, and a change of them keeps the program.
const SEED_BYTES: usize = 4;

/// A generated program. Any bytes make one, and `Debug` prints its IR.
pub struct Input {
    seed: u64,
    bytes: Vec<u8>,
}

impl Input {
    /// The program for these bytes.
    pub fn new(bytes: &[u8]) -> Input {
        let (seed, bytes) = bytes.split_at(bytes.len().min(SEED_BYTES));
        Input { seed: stable_hash(seed), bytes: bytes.to_vec() }
    }

    pub(super) fn seed(&self) -> u64 {
        self.seed
    }

    pub(super) fn program(&self) -> Program {
        ehfuzz_gen::generate(&mut Unstructured::new(&self.bytes), &Config::default())
    }

    /// Tests it as a campaign would.
    pub(crate) fn test(
        &self,
        harness: &mut Harness,
        subjects: &[Box<dyn Subject>],
        always: Checks,
    ) -> DiffResult {
        let program = self.program();
        let recipe = Recipe::of(&program, self.seed, Checks::sample(self.seed, always));
        diff::generated(harness, &program.module, recipe, subjects)
    }
}

impl<'a> Arbitrary<'a> for Input {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> arbitrary::Result<Input> {
        Ok(Input::new(bytes.bytes(bytes.len())?))
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.program().module)
    }
}
