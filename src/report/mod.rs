//! A campaign's results as files: one offline HTML page, JUnit XML and the JSON summary.
//!
//! All markup is written by `maud`, which escapes every name and text that comes from a program.

mod junit;
mod page;
mod picture;

use std::path::{Path, PathBuf};

use ehfuzz_harness::error::Error;
use ehfuzz_harness::files::write_atomically;

use crate::campaign::{Folder, State, Summary};

/// Writes the three files into the campaign's folder, and gives the page's path.
pub(crate) fn write(state: &State, folder: &Path) -> Result<PathBuf, Error> {
    let summary = Summary::new(state, folder);
    let findings: Vec<_> =
        summary.findings.iter().map(|row| Folder::load_finding(folder, &row.id)).collect();
    let json = serde_json::to_string_pretty(&summary).expect("a summary has only string keys");
    write_atomically(&folder.join("summary.json"), json.as_bytes())?;
    write_atomically(&folder.join("junit.xml"), junit::render(&summary, &findings).as_bytes())?;
    let page = folder.join("report.html");
    write_atomically(&page, page::render(state, &summary, &findings).as_bytes())?;
    Ok(page)
}
