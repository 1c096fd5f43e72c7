//! Whether a finding fails again.

use ehfuzz_harness::Harness;
use ehfuzz_harness::case::Case;
use ehfuzz_harness::error::Error;
use ehfuzz_harness::subject::Subject;
use ehfuzz_harness::verdict::{Kind, TestError};

use super::Finding;

/// A crash that depends on addresses or on freed memory often comes twice in a row.
const CRASH_REPEATS: usize = 3;

/// Whether the subject gets through the finding's program in one of some further tries.
pub(super) fn is_flaky(
    finding: &Finding,
    harness: &mut Harness,
    subject: &dyn Subject,
) -> Result<bool, Error> {
    if subject.describe().properties().is_built_in {
        return Ok(false);
    }
    let failure = &finding.smallest().failure;
    let (module, recipe) = finding.open(finding.smallest())?;
    let Ok(case) = Case::new(harness, module, recipe) else { return Ok(false) };
    let is_crash = failure.signature.kind == Kind::CompilerCrash;
    let gets_through = |_| match subject.test(harness, &case, &failure.pipeline) {
        Ok(()) => true,
        // Wrong code, which takes a run to show, means that the compiler ended well.
        Err(TestError::Failed(found)) => is_crash && found.invocation.is_some(),
        Err(TestError::Inconclusive(..)) => false,
    };
    Ok((0..if is_crash { CRASH_REPEATS } else { 1 }).any(gets_through))
}
