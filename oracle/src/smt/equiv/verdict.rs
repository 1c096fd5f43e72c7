//! The answers of an equivalence check.

use std::fmt;

use thiserror::Error;

use crate::{Difference, Schedule, Stop, Trace};

/// The answer for one function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionEquivalence {
    /// The function's name.
    pub name: String,
    /// Whether its second version refines its first.
    pub verdict: Equivalence,
    /// What a proof rests on beyond LLVM's language reference.
    pub assumptions: Vec<String>,
}

/// Whether the second version of a function refines the first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Equivalence {
    /// It does, in every run.
    Proved,
    /// It does in every run in which no loop of the first version repeats more often than this.
    ProvedUpTo(u32),
    /// It does not, and the interpreter has confirmed it.
    Refuted(Box<Refutation>),
    /// There is no answer.
    Unknown(Unknown),
}

/// A run in which the versions differ, as the interpreter saw it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refutation {
    /// The arguments, and what each call does.
    pub schedule: Schedule,
    /// What the first version does.
    pub before: Trace,
    /// What the second does, and where that first differs; or its undefined behaviour.
    pub after: Result<(Trace, Difference), Stop>,
}

/// Why there is no answer.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
pub enum Unknown {
    /// One of the modules does not pass the verifier.
    #[error("a module is not valid")]
    Invalid,
    /// The modules' targets differ, or are not modelled.
    #[error("the targets differ or are not x86")]
    Target,
    /// A module as a whole has this, which is not supported.
    #[error("{0} is not supported")]
    Module(String),
    /// The second module does not define the function.
    #[error("the second module does not define it")]
    Missing,
    /// The two versions have different types.
    #[error("its type has changed")]
    Signature,
    /// A run may reach something that is not modelled.
    #[error("{what} is not modelled, in @{function}")]
    Unmodelled {
        /// What it is.
        what: Unmodelled,
        /// The function that has it.
        function: String,
    },
    /// A run may reach something that the table of attributes and intrinsics does not support.
    #[error("{what} is not supported, in @{function}")]
    Unsupported {
        /// What it is, in words.
        what: String,
        /// The function that has it.
        function: String,
    },
    /// A function whose address it may hand out is not known to refine its first version.
    #[error("it refers to @{0}, which has changed and is not proved")]
    Referred(String),
    /// A variable that it may reach has another definition.
    #[error("the definition of @{0} has changed")]
    Variable(String),
    /// The interpreter sees a difference that this could allow, which it does not check.
    #[error("the versions differ, but that may rest on {0}")]
    Excused(String),
    /// The formula outgrew the limit.
    #[error("its formula is too large for the limit on work, `rlimit`")]
    TooLarge,
    /// z3 reached the limit.
    #[error("z3 reached the limit on work, `rlimit`")]
    SolverLimit,
    /// z3 has a model that the interpreter does not confirm, for this reason.
    #[error("z3 found a difference, but in the interpreter {0}")]
    Unconfirmed(String),
}

impl Unknown {
    /// Whether there is a sign that the versions differ.
    pub(super) fn is_difference(&self) -> bool {
        use Unknown::{Excused, Referred, Unconfirmed, Variable};
        matches!(self, Unconfirmed(_) | Excused(_) | Variable(_) | Referred(_))
            || matches!(
                self,
                Unknown::Unmodelled { what: Unmodelled::Promise | Unmodelled::LongerLoop, .. }
            )
    }
}

/// Something that the proof does not cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant stands beside its description")]
#[rustfmt::skip]
pub enum Unmodelled {
    #[error("an instruction outside the executable subset")] Instruction,
    #[error("a type outside the executable subset")] Type,
    #[error("a constant outside the executable subset")] Constant,
    #[error("an intrinsic or library function")] Function,
    #[error("a call that does not fit its callee, or is variadic and followed,")] Call,
    #[error("a stack of more than 64 calls")] Depth,
    #[error("a pointer that is computed from the address of a local")] Address,
    #[error("an access to code, or to memory of the runtime")] Pointer,
    #[error("a value of more than 4,096 scalars, or 600 writes without a call,")] Range,
    #[error("a personality, or a pad that does not fit it")] Personality,
    #[error("a thrown type with virtual bases, or of pointer or unknown form")] ThrownType,
    #[error("a rethrow of a caller's exception")] Rethrow,
    #[error("an attribute of the second version that does not plainly hold")] Promise,
    #[error("a use of a frame pointer")] Frame,
    #[error("exception handling whose effect is unspecified")] Unspecified,
    #[error("a loop that runs much longer than in the first version")] LongerLoop,
}

impl fmt::Display for Equivalence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Equivalence::Proved => write!(f, "proved"),
            Equivalence::ProvedUpTo(bound) => write!(f, "proved up to {bound} iterations"),
            Equivalence::Refuted(refutation) => write!(f, "refuted\n{refutation}"),
            Equivalence::Unknown(reason) => write!(f, "unknown: {reason}"),
        }
    }
}

impl fmt::Display for FunctionEquivalence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{}: {}", self.name, self.verdict)?;
        self.assumptions
            .iter()
            .try_for_each(|assumption| write!(f, "\n  assuming that {assumption}"))
    }
}

impl fmt::Display for Refutation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "schedule: {}", self.schedule)?;
        writeln!(f, "before:\n{}", self.before)?;
        match &self.after {
            Ok((trace, difference)) => write!(f, "after:\n{trace}\n{difference}"),
            Err(stop) => write!(f, "after:\n      {stop}"),
        }
    }
}
