//! Outside programs: where they are, and how to run one so that it cannot stall a campaign.

mod child;
mod find;
mod shell;

pub use child::{Exit, Finished, Limits, run};
pub use find::{find, find_newest};
pub(crate) use find::{find_versions, is_executable};
pub use shell::shell_line;
