//! How z3 is set up so that its answers repeat.

use z3::{Config, Params, Solver};

/// Runs `work` in a new z3 context. z3 orders terms by the ids that their context gave them, so in
/// a used context the same query can take another course, and end in another model or at the limit.
pub(super) fn isolated<R: Send + Sync>(work: impl FnOnce() -> R + Send + Sync) -> R {
    z3::with_z3_config(&Config::new(), work)
}

/// Limits each check of `solver` to `rlimit` of z3's units of work.
pub(super) fn limit(solver: &Solver, rlimit: u32) {
    let mut params = Params::new();
    // To z3, zero means no limit.
    params.set_u32("rlimit", rlimit.max(1));
    // Otherwise z3 takes the signal from the host, and turns it into an answer of unknown.
    params.set_bool("ctrl_c", false);
    solver.set_params(&params);
}
