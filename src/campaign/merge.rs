//! Joins campaigns that ran apart.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use ehfuzz_harness::error::{Error, IoContext};
use ehfuzz_harness::known::KnownList;

use super::folder::Folder;
use super::state::{FindingEntry, State};
use crate::finding::Finding;

/// Writes to `out` the campaign that one machine would have made of all of `sources`.
pub(crate) fn merge(sources: &[PathBuf], out: &Folder, known: &KnownList) -> Result<State, Error> {
    let mut merged = State::default();
    let mut kept: BTreeMap<String, (&Path, FindingEntry)> = BTreeMap::new();
    for source in sources {
        let state = Folder::read(source)?;
        if state.parts.iter().any(|new| merged.parts.iter().any(|old| old.overlaps(new))) {
            let cause =
                "tested programs that an earlier folder tested too, so they would count twice";
            return Err(Error::bad_file(source, cause));
        }
        merged.parts.extend(state.parts);
        merged.seconds += state.seconds;
        merged.tally.add(&state.tally);
        for (id, entry) in state.findings {
            match kept.get_mut(&id) {
                Some((from, old)) => {
                    if old.absorb(entry) {
                        *from = source;
                    }
                }
                None => drop(kept.insert(id, (source, entry))),
            }
        }
    }
    for (id, (source, entry)) in kept {
        Finding::load(&Folder::finding_in(source, &id))?.save(&out.finding(&id))?;
        merged.findings.insert(id, entry);
    }
    for source in sources {
        copy_crashes(source, out)?;
    }
    merged.apply(known);
    out.save(&merged)?;
    Ok(merged)
}

fn copy_crashes(source: &Path, out: &Folder) -> Result<(), Error> {
    let crashes = Folder::crashes_in(source);
    if !crashes.exists() {
        return Ok(());
    }
    for file in fs::read_dir(&crashes).doing("read", &crashes)? {
        let file = file.doing("read", &crashes)?;
        let text = fs::read(file.path()).doing("read", &file.path())?;
        out.save_crash(&file.file_name().to_string_lossy(), &text)?;
    }
    Ok(())
}
