//! The passes and flags that a program is compiled with.

use serde::{Deserialize, Serialize};

/// One way to compile, in the subject's own words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pipeline {
    /// The passes in order. The reducer drops those that it can.
    pub passes: Vec<String>,
    /// What the back end is told. The reducer drops these too.
    pub flags: Vec<String>,
}
