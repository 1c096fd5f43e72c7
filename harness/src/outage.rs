//! Trouble of the machine: a tool that cannot start, a full disk, no memory.
//!
//! Blame, remedies and reduction all pass over a step that has no verdict, so whatever they conclude
//! during an outage is worthless. An outage is therefore remembered, for its thread, until the caller
//! of the whole test asks for it and throws the result away.

use std::cell::RefCell;

use crate::error::Error;
use crate::verdict::{Reason, TestError};

thread_local! {
    static OUTAGE: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Remembers an outage, and gives the result of the step that met it.
pub fn record<F>(why: impl ToString) -> TestError<F> {
    let why = why.to_string();
    OUTAGE.with_borrow_mut(|first| *first = first.take().or_else(|| Some(why.clone())));
    TestError::Inconclusive(Reason::Outage, why)
}

/// Whether there is one that nobody has asked for yet.
pub fn is_pending() -> bool {
    OUTAGE.with_borrow(Option::is_some)
}

/// Fails with the first outage since the last call.
pub fn check() -> Result<(), Error> {
    OUTAGE.take().map_or(Ok(()), |why| Err(Error::Tool(why)))
}
