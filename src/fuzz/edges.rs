//! The edges of the instrumented crates that some work takes, read from libFuzzer's own counters.
//!
//! libFuzzer clears them before each input, so what the mutator does with them tells it nothing.
#![allow(unsafe_code, reason = "the section's name is the interface of LLVM's coverage")]

use std::sync::atomic::{AtomicU8, Ordering};

use ehfuzz_gen::Shape;

use super::environment::SUBJECT;

/// With it the section is there, and empty, in a build that has no instrumentation.
#[cfg(target_os = "linux")]
#[unsafe(link_section = "__sancov_cntrs")]
#[used]
static NO_COUNTERS: [AtomicU8; 0] = [];

#[cfg(target_os = "linux")]
fn counters() -> &'static [AtomicU8] {
    unsafe extern "C" {
        static __start___sancov_cntrs: AtomicU8;
        static __stop___sancov_cntrs: AtomicU8;
    }
    let (start, stop) = (&raw const __start___sancov_cntrs, &raw const __stop___sancov_cntrs);
    // SAFETY: the linker puts these symbols at the two ends of a section of writable bytes.
    unsafe { std::slice::from_raw_parts(start, stop.addr() - start.addr()) }
}

#[cfg(not(target_os = "linux"))]
fn counters() -> &'static [AtomicU8] {
    &[]
}

/// Whether the subject's passes are among the instrumented code.
pub(super) fn show_passes() -> bool {
    !counters().is_empty() && SUBJECT.with(|[subject]| subject.describe().properties().is_built_in)
}

/// The edges that `work` takes.
pub(super) fn taken_by(work: impl FnOnce()) -> Vec<Shape> {
    counters().iter().for_each(|counter| counter.store(0, Ordering::Relaxed));
    work();
    taken()
}

/// Those that were taken since the counters were cleared.
pub(super) fn taken() -> Vec<Shape> {
    let taken = counters().iter().enumerate().filter(|it| it.1.load(Ordering::Relaxed) != 0);
    taken.map(|(edge, _)| Shape::of(("edge", edge))).collect()
}
