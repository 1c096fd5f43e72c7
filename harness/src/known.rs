//! Known faults, whose findings do not fail a run.
//!
//! The list that ships is also the manifest of the faults that are understood: nothing else states
//! their releases, stages, classes, reports or flags.

use std::sync::LazyLock;

use ehfuzz_platform::Target;
use serde::{Deserialize, Serialize};

use crate::verdict::{Kind, Signature};

static SHIPPED: LazyLock<KnownList> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../known-findings.json")).expect("a test reads it")
});

/// A fault: the findings of these subjects with this kind, stage and class.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KnownFault {
    /// Its id.
    pub name: String,
    #[serde(flatten)]
    place: Place,
    pub(crate) kind: Kind,
    /// It should be a cause. One such as "wrong value" hides every later fault that looks alike.
    pub(crate) class: String,
    /// A second stage at which it shows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    also: Option<Place>,
    /// The values of `--target` on which its remedy is tried; every target if there is none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    targets: Vec<String>,
    /// The address of its public report.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub report: Option<String>,
    /// The compiler's flag that avoids it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) flag: Option<String>,
}

/// A stage of some releases.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Place {
    subjects: Vec<String>,
    stage: String,
}

impl KnownFault {
    fn places(&self) -> impl Iterator<Item = &Place> {
        [&self.place].into_iter().chain(&self.also)
    }

    pub(crate) fn shows_at(&self, stage: &str) -> bool {
        self.places().any(|place| place.stage == stage)
    }

    pub(crate) fn shows_on(&self, target: Target) -> bool {
        self.targets.is_empty()
            || self.targets.iter().flat_map(|name| Target::named(name)).any(|it| it == target)
    }

    /// Whether the manifest shows that it was mended in the release called `subject`, or before.
    pub(crate) fn is_mended_in(&self, subject: &str) -> bool {
        let Some((compiler, major)) = release(subject) else { return false };
        let last = self.place.majors(compiler).max();
        SHIPPED.majors(compiler).any(|tested| Some(tested) > last && tested <= major)
    }

    fn matches(&self, signature: &Signature) -> bool {
        (self.kind, &self.class) == (signature.kind, &signature.class)
            && (self.places())
                .any(|it| it.stage == signature.stage && it.subjects.contains(&signature.subject))
    }
}

impl Place {
    fn majors(&self, compiler: &str) -> impl Iterator<Item = u32> {
        let releases = self.subjects.iter().filter_map(|subject| release(subject));
        releases.filter(move |it| it.0 == compiler).map(|(_, major)| major)
    }
}

/// The compiler and the major version in a name such as `llvm-22`.
fn release(subject: &str) -> Option<(&str, u32)> {
    let (compiler, major) = subject.rsplit_once('-')?;
    Some((compiler, major.parse().ok()?))
}

/// The contents of a file for `--known`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct KnownList {
    findings: Vec<KnownFault>,
}

impl KnownList {
    /// The list that is built into the binary.
    pub fn shipped() -> KnownList {
        SHIPPED.clone()
    }

    /// The name of the entry that `signature` matches.
    pub fn name_for(&self, signature: &Signature) -> Option<String> {
        self.findings.iter().find(|fault| fault.matches(signature)).map(|fault| fault.name.clone())
    }

    fn majors(&self, compiler: &str) -> impl Iterator<Item = u32> {
        self.findings.iter().flat_map(move |fault| fault.place.majors(compiler))
    }
}

/// The fault of the manifest that has this id.
pub fn fault(id: &str) -> Option<&'static KnownFault> {
    SHIPPED.findings.iter().find(|fault| fault.name == id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_holds_only_for_its_versions_its_stage_and_its_cause() {
        let list = KnownList::shipped();
        let KnownFault { name, place: Place { subjects, stage }, kind, class, .. } =
            list.findings[0].clone();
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

    #[test]
    fn a_fault_is_mended_from_the_first_tested_release_without_it() {
        let mended = |id, subject| fault(id).unwrap().is_mended_in(subject);
        assert!(!mended("reload-hoisted-from-funclet", "llvm-18"));
        assert!(mended("reload-hoisted-from-funclet", "llvm-19"));
        assert!(!mended("zero-made-after-invoke", "llvm-19"));
        assert!(!mended("zero-made-after-invoke", "llvm-99"));
    }

    #[test]
    fn the_manifest_names_only_targets_that_exist() {
        for name in SHIPPED.findings.iter().flat_map(|fault| &fault.targets) {
            assert!(Target::named(name).next().is_some(), "{name}");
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
