//! The unwinder's steps, for bug reports.

use std::fmt;

use super::{Escaped, Place};

/// One thing that the unwinder did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// The frame concerned: where it is stopped on x64, its function on x86.
    pub frame: Place,
    /// What was done there.
    pub action: Action,
}

/// What the unwinder did in a frame.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Action {
    #[error("raises {0}")]
    Raise(Escaped),
    #[error("is stopped in a prolog or an epilog, so its handler is not asked")]
    SkipHandler,
    #[error("is searched in state {state}")]
    SearchState { state: i32 },
    #[error("is searched by its scope table")]
    SearchScopes,
    #[error("is searched by its LSDA")]
    SearchCallSites,
    #[error("has the matching handler {handler}")]
    Match { handler: Place },
    #[error("calls the filter {filter} of scope {scope}")]
    Filter { scope: i32, filter: Place },
    #[error("gets {result} from the filter")]
    FilterResult { result: i32 },
    #[error("leaves state {state} by the cleanup {handler}")]
    Cleanup { state: i32, handler: Place },
    #[error("leaves scope {scope} by the __finally {handler}")]
    Finally { scope: i32, handler: Place },
    #[error("keeps scope {scope}, whose range holds the __except block")]
    KeepScope { scope: i32 },
    #[error("calls the catch {handler}")]
    Catch { handler: Place },
    #[error("enters the landing pad {pad} with selector {selector}")]
    LandingPad { pad: Place, selector: i64 },
    #[error("destroys the exception object with {destructor}")]
    Destroy { destructor: Place },
    #[error("continues at {target}")]
    Continue { target: Place },
    #[error("terminates: {0}")]
    Terminate(&'static str),
    #[error("lets the exception leave the program")]
    Escape,
}

impl Action {
    /// A stable name for the variant, such as `cleanup`.
    pub fn kind(&self) -> &'static str {
        self.into()
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.frame, self.action)
    }
}
