//! Finds programs on `PATH`, also under Debian's names such as `opt-22`.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

const ANY_EXECUTE_BIT: u32 = 0o111;

/// Whether `path` is a file that can be run.
pub(crate) fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & ANY_EXECUTE_BIT != 0)
}

fn folders() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect()
}

/// The program that a shell would run for `name`.
pub(crate) fn find(name: &str) -> Option<PathBuf> {
    folders().into_iter().map(|folder| folder.join(name)).find(|path| is_executable(path))
}

/// Each program called `name-N`, by its `N`.
pub(crate) fn find_versions(name: &str) -> BTreeMap<u32, PathBuf> {
    let version_of = |path: &Path| -> Option<u32> {
        path.file_name()?.to_str()?.strip_prefix(name)?.strip_prefix('-')?.parse().ok()
    };
    let mut found = BTreeMap::new();
    let listings = folders().into_iter().filter_map(|folder| folder.read_dir().ok());
    for path in listings.flatten().flatten().map(|entry| entry.path()) {
        if let Some(version) = version_of(&path).filter(|_| is_executable(&path)) {
            found.entry(version).or_insert(path);
        }
    }
    found
}

/// The newest `name-N`, or else plain `name`.
pub(crate) fn find_newest(name: &str) -> Option<PathBuf> {
    find_versions(name).into_values().next_back().or_else(|| find(name))
}
