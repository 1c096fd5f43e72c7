//! Outside programs: where they are, and how to run one so that it cannot stall a campaign.

mod child;
mod find;

pub(crate) use child::{Ending, Finished, Limits, run};
pub(crate) use find::{find, find_newest, find_versions, is_executable};
