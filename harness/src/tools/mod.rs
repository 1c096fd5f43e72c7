//! Outside programs: where they are, and how to run one so that it cannot stall or outlive a campaign.

mod child;
mod cleanup;
mod compiler;
mod find;
mod fingerprint;
mod resident;
mod shell;
mod streams;

pub(crate) use child::probe;
pub use child::{Exit, Finished, Limits, die_with_parent, interrupt, run};
pub use cleanup::scratch_folder;
pub(crate) use compiler::{is_out_of_memory, run_compiler, run_compiler_of};
pub use find::{find, find_newest};
pub(crate) use find::{find_versions, is_executable};
pub use fingerprint::Fingerprint;
pub(crate) use resident::Residents;
pub use shell::shell_line;
pub(crate) use streams::MAX_OUTPUT_BYTES;
