//! The list of findings that are known, and so do not fail a run.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::failure::{Kind, Signature};
use crate::store::Stored;

/// A known fault: the findings of these subjects with this kind, stage and class.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Known {
    name: String,
    subjects: Vec<String>,
    kind: Kind,
    stage: String,
    class: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct KnownList {
    findings: Vec<Known>,
}

impl Stored for KnownList {
    const VERSION: u32 = 1;
}

impl KnownList {
    /// The list that is built into the binary.
    pub(crate) fn shipped() -> KnownList {
        KnownList::default()
    }

    pub(crate) fn read(path: &Path) -> Result<KnownList, Error> {
        KnownList::load(path)
    }

    /// The name of the entry that `signature` matches.
    pub(crate) fn name_for(&self, signature: &Signature) -> Option<String> {
        let matches = |known: &&Known| {
            known.subjects.contains(&signature.subject)
                && (known.kind, &known.stage, &known.class)
                    == (signature.kind, &signature.stage, &signature.class)
        };
        self.findings.iter().find(matches).map(|known| known.name.clone())
    }
}
