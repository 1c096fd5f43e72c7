//! Tells whether a compiler's files are still the same.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use super::{Limits, run};
use crate::seed::stable_hash;

/// A file up to this size, such as a script, is known by its contents. A larger one would take too
/// long to read again and again, so it is known by its size and time.
const MAX_READ_BYTES: u64 = 64 << 10;
/// In a build with shared libraries, the programs stay the same and these change.
const LIBRARIES: [&str; 2] = ["libLLVM", "libclang"];

/// A hash of each file of some programs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Fingerprint(BTreeMap<String, String>);

impl Fingerprint {
    /// That of `programs` and of LLVM's libraries that they load.
    pub fn of(programs: &[PathBuf]) -> Fingerprint {
        let files = programs.iter().flat_map(|it| libraries(it).into_iter().chain([it.clone()]));
        let hashed = files.filter_map(|file| Some((file.to_str()?.to_owned(), hash(&file)?)));
        Fingerprint(hashed.collect())
    }

    /// A file that is there, and is no longer the same.
    pub fn changed_file(&self) -> Option<&str> {
        let differs = |file: &str, old: &str| hash(Path::new(file)).is_some_and(|new| new != old);
        self.0.iter().find(|(file, old)| differs(file, old)).map(|(file, _)| file.as_str())
    }

    /// Whether it has no file.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

fn hash(file: &Path) -> Option<String> {
    let facts = file.metadata().ok()?;
    let bytes = if facts.len() <= MAX_READ_BYTES {
        fs::read(file).ok()?
    } else {
        let time = facts.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default();
        format!("{} {}", facts.len(), time.as_nanos()).into_bytes()
    };
    Some(format!("{:016x}", stable_hash(&bytes)))
}

/// `ldd` prints `NAME => PATH (ADDRESS)` for each.
fn libraries(program: &Path) -> Vec<PathBuf> {
    let listed = run(Command::new("ldd").arg(program), b"", Limits::default());
    let path_in = |line: &str| {
        let (name, place) = line.trim().split_once(" => ")?;
        let is_llvms = LIBRARIES.iter().any(|start| name.starts_with(start));
        is_llvms.then_some(PathBuf::from(place.rsplit_once(" (")?.0))
    };
    let text = listed.map(|done| done.stdout).unwrap_or_default();
    String::from_utf8_lossy(&text).lines().filter_map(path_in).collect()
}
