//! The values of `--target`.

use std::sync::LazyLock;

use clap::ValueEnum;
use clap::builder::PossibleValue;
use ehfuzz_platform::Target;
use serde::{Deserialize, Serialize};

/// In the order in which they are listed and stored: a family comes before its members.
static NAMES: LazyLock<Vec<TargetName>> = LazyLock::new(|| {
    let widest = Target::ALL.map(|target| target.family().unwrap_or(target.name()));
    let mut names = Vec::new();
    for name in widest.into_iter().chain(Target::ALL.map(Target::name)).map(TargetName) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
});

/// The name of a target, or of a family of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct TargetName(&'static str);

impl TargetName {
    pub(crate) fn of(target: Target) -> TargetName {
        TargetName(target.name())
    }

    pub(crate) fn covers(self, target: Target) -> bool {
        Target::named(self.0).any(|named| named == target)
    }

    /// The target to take where only one will do.
    pub(crate) fn first(self) -> Target {
        Target::named(self.0).next().expect("every name comes from a target")
    }

    /// The targets that any of `names` covers; those of the first release if there is no name.
    pub(crate) fn expand(names: &[TargetName]) -> Vec<Target> {
        if names.is_empty() {
            return Target::ORIGINAL.to_vec();
        }
        Target::ALL.into_iter().filter(|&it| names.iter().any(|name| name.covers(it))).collect()
    }

    /// Each of `names` once, in the order in which they are stored.
    pub(crate) fn sorted(names: &[TargetName]) -> Vec<TargetName> {
        NAMES.iter().copied().filter(|name| names.contains(name)).collect()
    }
}

impl ValueEnum for TargetName {
    fn value_variants<'a>() -> &'a [TargetName] {
        &NAMES
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let descriptions: Vec<_> = Target::named(self.0).map(Target::description).collect();
        Some(PossibleValue::new(self.0).help(descriptions.join(", and ")))
    }
}

impl<'de> Deserialize<'de> for TargetName {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<TargetName, D::Error> {
        let name = String::deserialize(from)?;
        TargetName::from_str(&name, false)
            .map_err(|_| serde::de::Error::custom(format!("there is no target `{name}`")))
    }
}
