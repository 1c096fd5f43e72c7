//! `docs/architecture.md` names every place that a new target takes, and no other.

use std::path::Path;

const PROPERTIES: [&str; 6] =
    ["Arch", "Os", "ObjectFormat", "CallingConvention", "UnwindFormat", "CxxAbi"];

/// The product's files, by their paths from the root, outside `platform` and the built-in back end.
fn sources() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let crates = ["ir", "gen", "compiler", "emu", "oracle", "reduce", "harness", ""];
    crates
        .iter()
        .flat_map(|name| walkdir::WalkDir::new(root.join(name).join("src")))
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|it| it == "rs") && !path.ends_with("tests.rs"))
        .map(|path| {
            let name = path.strip_prefix(root).unwrap().to_str().unwrap().to_owned();
            (name, std::fs::read_to_string(path).unwrap())
        })
        .filter(|(name, _)| !name.starts_with("compiler/src/backend/") && !name.contains("/tests/"))
        .collect()
}

/// Whether `text` names a variant of the enum, such as `Arch::X64`, and not a constant or a function.
fn names_a_variant(text: &str, name: &str) -> bool {
    text.split(|it: char| !it.is_alphanumeric() && !"_:".contains(it)).any(|path| {
        let mut parts = path.rsplit("::");
        let variant = parts.next().unwrap_or_default();
        parts.next() == Some(name)
            && variant.starts_with(char::is_uppercase)
            && variant.contains(|it: char| it.is_lowercase() || it.is_numeric())
    })
}

#[test]
fn the_manual_names_the_places_that_know_each_property() {
    let sources = sources();
    for property in PROPERTIES {
        let start = format!("| `{property}` |");
        let mut lines = include_str!("../../docs/architecture.md").lines();
        let row = lines.find_map(|line| line.strip_prefix(&start)).unwrap();
        let places: Vec<_> = row.split('`').skip(1).step_by(2).collect();
        let knowing = sources.iter().filter(|(_, text)| names_a_variant(text, property));
        let files: Vec<_> = knowing.map(|(name, _)| name).collect();
        for file in &files {
            assert!(places.iter().any(|it| file.starts_with(it)), "{property}: {file} is missing");
        }
        for place in places {
            assert!(files.iter().any(|it| it.starts_with(place)), "{property}: {place} is stale");
        }
    }
}

#[test]
fn no_code_asks_for_a_target_by_name() {
    let sources = sources();
    let naming = sources.iter().filter(|(_, text)| names_a_variant(text, "Target"));
    assert_eq!(naming.map(|(name, _)| name).collect::<Vec<_>>(), [""; 0]);
}
