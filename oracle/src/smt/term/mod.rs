//! Bit-vector terms, shared and folded before z3 sees them.
//!
//! Both versions of a function build their terms in one [`Terms`], where equal structure means equal
//! id. Whatever a pass left alone, or rewrote in a way that [`fold`] knows, is then equal at no cost.
//! A Boolean is a vector of one bit. A term's operands always have smaller ids than the term.

mod eval;
mod facts;
mod fold;
mod logic;
mod sum;

use std::ops::Index;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use eval::{Assignment, evaluate};
pub(super) use facts::KnownBits;

pub(super) use crate::bits::{ones, signed};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Term(u32);
entity_impl!(Term, "t");

pub(super) const FALSE: Term = Term(0);
pub(super) const TRUE: Term = Term(1);

/// The values of a variable that are worth trying first. It can take any other as well.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Hint {
    Any,
    /// The middle of a page.
    Address,
    /// Hardly ever the same twice.
    Distinct,
    /// Mostly zero, else up to this.
    Rarely(u8),
    /// A witness is simplest with this value.
    Usually(u64),
}

/// Operations on the bits of doubles. To z3, the first four are uninterpreted functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum FloatOp {
    Add,
    Mul,
    Div,
    Rem,
    /// From a 64-bit integer.
    FromSigned,
    FromUnsigned,
    /// To a 64-bit integer; 0 if the magnitude does not fit.
    ToInteger,
    /// The same double, with all NaNs as one.
    Canonical,
}

/// Division by zero and shifts by the width or more are as in SMT-LIB.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Const(u64),
    Var(u32, Hint),
    /// The uninterpreted function with this number, of two words.
    Apply(u32, Hint),
    /// Its operand, which folding and local proofs do not look into.
    Sealed,
    Not,
    /// Truncation or zero extension.
    Resize,
    SignExtend,
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    Eq,
    Ult,
    Slt,
    Wraps(Wrap),
    Float(FloatOp),
    Ite,
}

impl Kind {
    pub(super) fn commutes(self) -> bool {
        use Kind::{Add, And, Eq, Float, Mul, Or, Wraps, Xor};
        matches!(self, And | Or | Xor | Add | Mul | Eq | Float(FloatOp::Add | FloatOp::Mul))
            || matches!(self, Wraps(wrap) if wrap != Wrap::SSub)
    }
}

/// The ways in which arithmetic overflows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Wrap {
    UAdd,
    SAdd,
    SSub,
    UMul,
    SMul,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub(super) kind: Kind,
    /// From 1 to 64.
    pub(super) width: u32,
    /// Those past the kind's arity are [`FALSE`].
    pub(super) args: [Term; 3],
}

impl Node {
    pub(super) fn operands(&self) -> &[Term] {
        use FloatOp::{Add, Div, Mul, Rem};
        let arity = match self.kind {
            Kind::Const(_) | Kind::Var(..) => 0,
            Kind::Float(Add | Mul | Div | Rem) => 2,
            Kind::Sealed | Kind::Not | Kind::Resize | Kind::SignExtend | Kind::Float(_) => 1,
            Kind::Ite => 3,
            _ => 2,
        };
        &self.args[..arity]
    }
}

/// Which versions of the function built a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Side {
    Before,
    After,
    Both,
}

impl Side {
    pub(super) fn join(self, other: Side) -> Side {
        if self == other { self } else { Side::Both }
    }
}

struct Entry {
    node: Node,
    facts: KnownBits,
    side: Side,
}

pub(super) struct Terms {
    entries: PrimaryMap<Term, Entry>,
    ids: FxHashMap<Node, Term>,
    variables: u32,
    /// Who is building terms now.
    pub(super) side: Side,
}

impl Terms {
    pub(super) fn new() -> Terms {
        let (entries, ids) = Default::default();
        let mut terms = Terms { entries, ids, variables: 0, side: Side::Both };
        assert_eq!([terms.constant(1, 0), terms.constant(1, 1)], [FALSE, TRUE]);
        terms
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn constant(&mut self, width: u32, value: u64) -> Term {
        self.intern(Node { kind: Kind::Const(value & ones(width)), width, args: [FALSE; 3] })
    }

    /// A constant as wide as `model`.
    pub(super) fn like(&mut self, model: Term, value: u64) -> Term {
        self.constant(self[model].width, value)
    }

    pub(super) fn variable(&mut self, width: u32, hint: Hint) -> Term {
        self.variables += 1;
        self.intern(Node { kind: Kind::Var(self.variables, hint), width, args: [FALSE; 3] })
    }

    /// Any value, but the same one for the same function and operands.
    pub(super) fn apply(&mut self, function: u32, width: u32, hint: Hint, of: [Term; 2]) -> Term {
        let [a, b] = of.map(|operand| self.resize(operand, 64));
        self.intern(Node { kind: Kind::Apply(function, hint), width, args: [a, b, FALSE] })
    }

    pub(super) fn value(&self, term: Term) -> Option<u64> {
        match self[term].kind {
            Kind::Const(value) => Some(value),
            _ => None,
        }
    }

    pub(super) fn facts(&self, term: Term) -> KnownBits {
        self.entries[term].facts
    }

    pub(super) fn side_of(&self, term: Term) -> Side {
        self.entries[term].side
    }

    /// Notes that `side` uses `term`.
    pub(super) fn share(&mut self, term: Term, side: Side) {
        self.entries[term].side = self.entries[term].side.join(side);
    }

    /// The terms under `roots`, operands first, without those that are `done` and all under them.
    pub(super) fn cone(&self, roots: &[Term], done: impl Fn(Term) -> bool) -> Vec<Term> {
        let mut seen = FxHashSet::default();
        let mut stack = roots.to_vec();
        let mut cone = Vec::new();
        while let Some(term) = stack.pop() {
            if !done(term) && seen.insert(term) {
                cone.push(term);
                stack.extend(self[term].operands());
            }
        }
        cone.sort_unstable();
        cone
    }

    fn intern(&mut self, node: Node) -> Term {
        if let Some(&term) = self.ids.get(&node) {
            self.share(term, self.side);
            return term;
        }
        let facts = KnownBits::of(self, &node);
        let leaf = node.operands().is_empty();
        if let Some(value) = facts.value(node.width).filter(|_| !leaf) {
            return self.constant(node.width, value);
        }
        let side = if leaf { Side::Both } else { self.side };
        self.ids.insert(node, Term::new(self.len()));
        self.entries.push(Entry { node, facts, side })
    }
}

impl Index<Term> for Terms {
    type Output = Node;
    fn index(&self, term: Term) -> &Node {
        &self.entries[term].node
    }
}
