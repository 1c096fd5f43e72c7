//! Why a lowering refuses a function.

use ehfuzz_ir::{BlockId, Function};

/// A function that cannot be lowered without a guess. It is left as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot lower @{function}{}: {cause}", place(*.line))]
pub struct LowerError {
    /// The function's name.
    pub function: String,
    /// The line of the block at fault; 0 if it was not parsed.
    pub line: u32,
    /// What is wrong there.
    pub cause: Refusal,
}

impl Refusal {
    /// This cause, found in `block` of `function`.
    pub(super) fn at(self, function: &Function, block: BlockId) -> LowerError {
        let insts = function[block].insts.iter().map(|&value| function[value].line);
        let mut lines =
            [function[block].line].into_iter().chain(insts).chain([function.symbol.line]);
        let line = lines.find(|&line| line != 0).unwrap_or(0);
        LowerError { function: function.name().to_owned(), line, cause: self }
    }
}

fn place(line: u32) -> String {
    if line == 0 { String::new() } else { format!(" at line {line}") }
}

/// The cause of a [`LowerError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant stands beside its message")]
pub enum Refusal {
    #[error("it mixes funclet pads, landingpads or `unwinds to` blocks")]
    MixedForms,
    #[error("of the funclet personalities, only __CxxFrameHandler3 can have landingpads")]
    NotCxx,
    #[error("a token landingpad has no selector to find its handlers by")]
    TokenPad,
    #[error("__CxxFrameHandler3 has no filter clauses")]
    FilterClause,
    #[error("the exception pointer or the selector is used for more than dispatch")]
    ExceptionEscapes,
    #[error("the exception pointer or the selector may not be that of the latest landingpad")]
    StaleException,
    #[error("a call between a landingpad and __cxa_begin_catch or resume may throw")]
    ThrowInCleanup,
    #[error("a clause leads to more than one __cxa_begin_catch")]
    AmbiguousHandler,
    #[error("a clause leads to ret or resume without a __cxa_begin_catch")]
    ClauseNotCaught,
    #[error("an exception that matches no clause does not reach resume")]
    CleanupCatches,
    #[error("the calls of __cxa_begin_catch and __cxa_end_catch do not pair up")]
    UnbalancedCatch,
    #[error("a path leaves a catch without __cxa_end_catch")]
    CatchNotEnded,
    #[error("the clauses do not nest as try blocks do")]
    NotNested,
    #[error("a catch-all handler uses the address of the exception object")]
    CatchAllObject,
    #[error("catches nest more than {} deep", super::MAX_NESTING)]
    TooDeep,
    #[error("its handlers would need more than {} cloned instructions", super::MAX_CLONED)]
    TooLarge,
}
