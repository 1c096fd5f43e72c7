//! The list of findings that are known, and so do not fail a run.

use serde::{Deserialize, Serialize};

use crate::failure::{Kind, Signature};
use crate::store::Stored;

const SHIPPED: &str = include_str!("../../corpus/known-findings.json");

/// A known fault: the findings of these subjects with this kind, stage and class. The class should be
/// a cause; one such as "wrong value" would hide every later fault that looks alike.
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
        serde_json::from_str(SHIPPED).expect("a test reads the shipped list")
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_holds_only_for_its_versions_its_stage_and_its_cause() {
        let list = KnownList::shipped();
        let Known { name, subjects, kind, stage, class } = list.findings[0].clone();
        let known =
            Signature { kind, subject: subjects[0].clone(), stage, lane: "x64".into(), class };
        assert_eq!(list.name_for(&known), Some(name));
        for other in [
            Signature { subject: "llvm-99".into(), ..known.clone() },
            Signature { stage: "gvn".into(), ..known.clone() },
            Signature { class: "wrong value".into(), ..known.clone() },
        ] {
            assert_eq!(list.name_for(&other), None, "{other}");
        }
    }

    /// A plain symptom has one or two words.
    #[test]
    fn no_shipped_entry_is_a_plain_symptom() {
        for known in KnownList::shipped().findings {
            assert!(known.class.split(' ').count() > 4, "{}", known.name);
        }
    }
}
