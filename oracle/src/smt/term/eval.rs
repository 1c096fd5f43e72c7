//! What terms mean, on concrete values.

use rustc_hash::FxHashMap;

use super::{FloatOp, Hint, Kind, Node, Term, Terms, Wrap, ones, signed};

/// The value of `node`, given its operands' values. `from` is the width of its first operand.
pub(in crate::smt) fn evaluate(node: &Node, from: u32, [a, b, c]: [u64; 3]) -> u64 {
    let (sa, sb) = (signed(a, from), signed(b, from));
    let value = match node.kind {
        Kind::Const(value) => value,
        Kind::Var(_, Hint::Usually(value)) | Kind::Apply(_, Hint::Usually(value)) => value,
        Kind::Var(..) | Kind::Apply(..) => 0,
        Kind::Sealed | Kind::Resize => a,
        Kind::SignExtend => sa as u64,
        Kind::Not => !a,
        Kind::And => a & b,
        Kind::Or => a | b,
        Kind::Xor => a ^ b,
        Kind::Add => a.wrapping_add(b),
        Kind::Sub => a.wrapping_sub(b),
        Kind::Mul => a.wrapping_mul(b),
        Kind::UDiv => a.checked_div(b).unwrap_or(u64::MAX),
        Kind::URem => a.checked_rem(b).unwrap_or(a),
        Kind::SDiv if b == 0 => (if sa < 0 { 1 } else { -1i64 }) as u64,
        Kind::SDiv => sa.wrapping_div(sb) as u64,
        Kind::SRem if b == 0 => a,
        Kind::SRem => sa.wrapping_rem(sb) as u64,
        Kind::Shl | Kind::LShr if b >= from.into() => 0,
        Kind::Shl => a << b,
        Kind::LShr => a >> b,
        Kind::AShr => (sa >> b.min(63)) as u64,
        Kind::Eq => (a == b).into(),
        Kind::Ult => (a < b).into(),
        Kind::Slt => (sa < sb).into(),
        Kind::Wraps(wrap) => wraps(wrap, from, a, b).into(),
        Kind::Float(op) => float(op, a, b),
        Kind::Ite => [c, b][a as usize],
    };
    value & ones(node.width)
}

fn wraps(wrap: Wrap, width: u32, a: u64, b: u64) -> bool {
    let (sa, sb) = (i128::from(signed(a, width)), i128::from(signed(b, width)));
    let too_big = |exact: Option<u64>| exact.is_none_or(|exact| exact > ones(width));
    let outside = |exact: i128| exact != signed(exact as u64, width).into();
    match wrap {
        Wrap::UAdd => too_big(a.checked_add(b)),
        Wrap::UMul => too_big(a.checked_mul(b)),
        Wrap::SAdd => outside(sa + sb),
        Wrap::SSub => outside(sa - sb),
        Wrap::SMul => outside(sa * sb),
    }
}

fn float(op: FloatOp, a: u64, b: u64) -> u64 {
    let (x, y) = (f64::from_bits(a), f64::from_bits(b));
    let result = match op {
        FloatOp::Add => x + y,
        FloatOp::Mul => x * y,
        FloatOp::Div => x / y,
        FloatOp::Rem => x % y,
        FloatOp::Canonical => x,
        FloatOp::FromSigned => a as i64 as f64,
        FloatOp::FromUnsigned => a as f64,
        FloatOp::ToInteger if x.abs() < 2f64.powi(64) => return x as i128 as u64,
        FloatOp::ToInteger => return 0,
    };
    if result.is_nan() { f64::NAN } else { result }.to_bits()
}

/// Values for variables and uninterpreted functions, and the values of terms that follow. A variable that has none takes its
/// usual value, or zero.
#[derive(Clone, Debug, Default)]
pub(in crate::smt) struct Assignment {
    values: FxHashMap<Term, u64>,
}

impl FromIterator<(Term, u64)> for Assignment {
    fn from_iter<I: IntoIterator<Item = (Term, u64)>>(variables: I) -> Assignment {
        Assignment { values: variables.into_iter().collect() }
    }
}

impl Assignment {
    pub(in crate::smt) fn value(&mut self, terms: &Terms, root: Term) -> u64 {
        for term in terms.cone(&[root], |term| self.values.contains_key(&term)) {
            let node = &terms[term];
            let args = node.args.map(|arg| self.values.get(&arg).copied().unwrap_or(0));
            self.values.insert(term, evaluate(node, terms[node.args[0]].width, args));
        }
        self.values[&root]
    }

    /// Whether `term` has a value yet.
    pub(in crate::smt) fn has(&self, term: Term) -> bool {
        self.values.contains_key(&term)
    }

    pub(in crate::smt) fn holds(&mut self, terms: &Terms, root: Term) -> bool {
        self.value(terms, root) == 1
    }
}
