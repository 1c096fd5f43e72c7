//! Joins campaigns that ran apart.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use ehfuzz_harness::error::{Error, IoContext};
use ehfuzz_harness::known::KnownList;

use super::folder::Folder;
use super::plan::missing_shards;
use super::state::{FindingEntry, State};
use crate::finding::Finding;

/// Writes to `out` the campaign that one machine would have made of all of `sources`.
pub(crate) fn merge(
    sources: &[PathBuf],
    out: &Folder,
    known: &KnownList,
    max_inconclusive: Option<f64>,
) -> Result<State, Error> {
    let mut merged = State { max_inconclusive, ..State::default() };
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
        // Any other program that shows it is better than none.
        let others =
            sources.iter().filter(|it| *it != source && Folder::finding_in(it, &id).exists());
        let folders = [source].into_iter().chain(others.map(PathBuf::as_path));
        let is_alike =
            |it: &Finding| it.baseline().shares_the_fault() == entry.baseline.shares_the_fault();
        if let Some(finding) = folders.filter_map(|it| Folder::load_finding(it, &id)).find(is_alike)
        {
            finding.save(&out.finding(&id))?;
        }
        merged.findings.insert(id, entry);
    }
    for source in sources {
        copy_crashes(source, out)?;
    }
    merged.missing_shards = missing_shards(&merged.parts);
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
