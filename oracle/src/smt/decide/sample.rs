//! Evaluates terms on many fixed, arbitrary-looking inputs at once.

use rustc_hash::FxHashMap;

use crate::smt::term::{Assignment, FALSE, Hint, Kind, Term, Terms, evaluate, ones, signed};

const SAMPLES: usize = 32;
const CUT_ROUNDS: u64 = 8;

/// A term's value on each input.
pub(super) type Row = [u64; SAMPLES];

/// One set of inputs, and the rows worked out so far.
#[derive(Default)]
pub(super) struct Samples {
    /// None for rows that only have to tell terms apart: then sealed terms and the variables that
    /// have a usual value vary freely.
    round: Option<u64>,
    rows: FxHashMap<Term, Row>,
}

impl Samples {
    pub(super) fn row(&mut self, terms: &Terms, root: Term) -> Row {
        for term in terms.cone(&[root], |term| self.rows.contains_key(&term)) {
            let row = self.compute(terms, term);
            self.rows.insert(term, row);
        }
        self.rows[&root]
    }

    fn compute(&self, terms: &Terms, term: Term) -> Row {
        let node = &terms[term];
        let hint = match (node.kind, self.round) {
            (Kind::Var(_, Hint::Usually(_)) | Kind::Sealed, None) => Hint::Any,
            (Kind::Var(_, hint), _) => hint,
            (Kind::Apply(function, hint), round) => {
                let [a, b] = [0, 1].map(|at| &self.rows[&node.args[at]]);
                let varies = round.is_none() && matches!(hint, Hint::Usually(_));
                let hint = if varies { Hint::Any } else { hint };
                let seed = scramble(u64::from(function) ^ round.unwrap_or(0) << 32);
                return std::array::from_fn(|at| {
                    let random = scramble(scramble(seed ^ a[at]) ^ scramble(b[at]) ^ at as u64);
                    draw(hint, node.width, at, random)
                });
            }
            _ => {
                let [a, b, c] = node.args.map(|arg| self.rows.get(&arg).unwrap_or(&[0; SAMPLES]));
                let from = terms[node.args[0]].width;
                return std::array::from_fn(|at| evaluate(node, from, [a[at], b[at], c[at]]));
            }
        };
        let randoms = randoms(term, self.round.unwrap_or(0));
        std::array::from_fn(|at| draw(hint, node.width, at, randoms[at]))
    }
}

fn randoms(term: Term, round: u64) -> Row {
    let seed = scramble(u64::from(term.as_u32()) ^ round << 32);
    std::array::from_fn(|at| scramble(seed ^ at as u64))
}

/// The finaliser of SplitMix64.
pub(super) fn scramble(seed: u64) -> u64 {
    let mixed = seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}

/// Early samples have small values and few throws, which makes for a readable witness.
fn draw(hint: Hint, width: u32, sample: usize, random: u64) -> u64 {
    let (choice, rest) = (random & 0xff, scramble(random));
    let value = match hint {
        Hint::Usually(value) => value,
        Hint::Address if choice < 8 && sample >= SAMPLES / 2 => 0,
        Hint::Address => rest & 0x3fff_f000 | 0x4000_0800,
        Hint::Rarely(most) if most == 0 || choice >= 4 * sample as u64 => 0,
        Hint::Rarely(most) => 1 + rest % u64::from(most),
        Hint::Any if sample < SAMPLES / 8 || choice < 32 => rest % 16,
        Hint::Any if choice < 48 => (rest % 16).wrapping_neg(),
        Hint::Any if choice < 56 => ones(width - 1) + rest % 2,
        Hint::Any if choice < 64 => rest & 0x3fff_f000 | 0x4000_0800,
        Hint::Any if choice < 80 => rest >> (random >> 58),
        Hint::Any if choice < 96 && width == 64 => (f64::from(rest as i16) / 8.0).to_bits(),
        Hint::Any | Hint::Distinct => rest,
    };
    value & ones(width)
}

/// Whether some samples make `goal` true when only the `selected` terms are computed, and their
/// other operands vary freely. It saves z3 most of the queries that it would answer with a model.
pub(super) fn satisfies_cut(terms: &Terms, goal: Term, selected: &[Term]) -> bool {
    let operands = || selected.iter().flat_map(|&term| terms[term].operands()).copied();
    let constants: Vec<_> = operands().filter_map(|term| terms.value(term)).collect();
    let is_computed =
        |term: &Term| !terms[*term].operands().is_empty() && selected.binary_search(term).is_ok();
    let mut free: Vec<_> = operands().chain([goal]).filter(|term| !is_computed(term)).collect();
    free.sort_unstable();
    free.dedup();
    let mut samples = Samples::default();
    (0..CUT_ROUNDS).any(|round| {
        for &term in &free {
            let (width, facts) = (terms[term].width, terms.facts(term));
            let row = randoms(term, round).map(|random| {
                let value = match constants.get((random >> 16) as usize % (3 * constants.len() + 1))
                {
                    Some(constant) => *constant,
                    None => draw(Hint::Any, width, SAMPLES, random),
                };
                signed(value, facts.significant) as u64 & facts.may | facts.must
            });
            samples.rows.insert(term, row);
        }
        for &term in selected.iter().filter(|term| is_computed(term)) {
            let row = samples.compute(terms, term);
            samples.rows.insert(term, row);
        }
        samples.rows[&goal].contains(&1)
    })
}

/// Looks for inputs that make `goal` true, in these `rounds` of samples.
pub(in crate::smt) fn search(
    terms: &Terms,
    goal: Term,
    mut rounds: std::ops::Range<u64>,
) -> Option<Assignment> {
    if goal == FALSE {
        return None;
    }
    let cone = terms.cone(&[goal], |_| false);
    let mut samples = Samples::default();
    rounds.find_map(|round| {
        samples.round = Some(round);
        for &term in &cone {
            let row = samples.compute(terms, term);
            samples.rows.insert(term, row);
        }
        let at = samples.rows[&goal].iter().position(|&value| value == 1)?;
        let variables = cone
            .iter()
            .filter(|&&term| matches!(terms[term].kind, Kind::Var(..) | Kind::Apply(..)));
        Some(variables.map(|term| (*term, samples.rows[term][at])).collect())
    })
}
