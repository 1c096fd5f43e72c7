//! Finds programs on `PATH`, also under Debian's names such as `opt-22`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Whether `path` is a file that can be run.
pub(crate) fn is_executable(path: &Path) -> bool {
    which::which(Path::new(".").join(path)).is_ok()
}

/// The program that a shell would run for `name`.
pub fn find(name: &str) -> Option<PathBuf> {
    which::which(name).ok()
}

/// Each program called `name-N`, by its `N`.
pub(crate) fn find_versions(name: &str) -> BTreeMap<u32, PathBuf> {
    let version_of = |path: &Path| -> Option<u32> {
        path.file_name()?.to_str()?.strip_prefix(name)?.strip_prefix('-')?.parse().ok()
    };
    let mut found = BTreeMap::new();
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let listings = std::env::split_paths(&folders).filter_map(|folder| folder.read_dir().ok());
    for path in listings.flatten().flatten().map(|entry| entry.path()) {
        if let Some(version) = version_of(&path).filter(|_| is_executable(&path)) {
            found.entry(version).or_insert(path);
        }
    }
    found
}

/// The newest `name-N`, or else plain `name`.
pub fn find_newest(name: &str) -> Option<PathBuf> {
    find_versions(name).into_values().next_back().or_else(|| find(name))
}
