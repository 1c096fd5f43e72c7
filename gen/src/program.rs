//! A generated program, and the ways to get one.

use arbitrary::{Arbitrary, Unstructured};
use ehfuzz_ir::{Module, Target};
use rand::{RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::ast::Plan;
use crate::dice::{Dice, MAX_INPUT};
use crate::grow::{self, Profile};
use crate::{Config, FeatureSite, Features, Form, Kind, lower};

/// The node that chooses what holds for the whole program.
const PROFILE: usize = 0;

/// A valid program that ends, and has no undefined behaviour.
#[derive(Clone)]
#[non_exhaustive]
pub struct Program {
    /// Its IR.
    pub module: Module,
    /// Its target.
    pub target: Target,
    /// The form of its entry. Other functions may have others.
    pub form: Form,
    /// The shape of its control flow.
    pub kind: Kind,
    /// The name of its one external function, which takes and returns `i32`.
    pub entry: String,
    /// Which features it has and where, sorted by feature.
    pub features: Vec<FeatureSite>,
}

impl Program {
    /// The features that it has.
    pub fn feature_set(&self) -> Features {
        self.features.iter().map(|site| site.feature).collect()
    }

    pub(crate) fn new(plan: &Plan, form: Form, kind: Kind) -> Program {
        let (module, features) = lower::lower(plan);
        Program {
            module,
            target: plan.target,
            form,
            kind,
            entry: lower::ENTRY.to_owned(),
            features,
        }
    }
}

/// Shows the IR, which is what `cargo fuzz fmt` should print.
impl std::fmt::Debug for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}", self.module)
    }
}

impl Arbitrary<'_> for Program {
    fn arbitrary(input: &mut Unstructured) -> arbitrary::Result<Program> {
        Ok(generate(input, &Config::default()))
    }

    fn size_hint(_depth: usize) -> (usize, Option<usize>) {
        (0, Some(MAX_INPUT))
    }
}

pub(crate) fn plan(bytes: &[u8], config: &Config) -> (Plan, Profile) {
    let dice = Dice::new(bytes);
    let profile = Profile::draw(&dice.child(PROFILE), config);
    (grow::plan(&dice.child(1), &profile), profile)
}

/// The program that the next bytes stand for. It takes up to 2,048, and any number will do.
pub fn generate(input: &mut Unstructured, config: &Config) -> Program {
    let bytes = input.bytes(input.len().min(MAX_INPUT)).unwrap_or_default();
    let (plan, profile) = plan(bytes, config);
    Program::new(&plan, profile.form, profile.kind)
}

/// The places of those bytes of a whole input that choose the target, the form and the personality.
pub fn sort_places() -> [usize; 4] {
    Profile::sort_places(&Dice::new(&[0; MAX_INPUT]).child(PROFILE))
}

/// The input that [`from_seed`] gives to [`generate`].
pub fn seed_bytes(seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; MAX_INPUT];
    ChaCha8Rng::seed_from_u64(seed).fill_bytes(&mut bytes);
    bytes
}

/// The program of a seed.
pub fn from_seed(seed: u64, config: &Config) -> Program {
    generate(&mut Unstructured::new(&seed_bytes(seed)), config)
}
