//! Standard output.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use ehfuzz_harness::error::{Error, IoContext};
use serde::Serialize;

use super::Status;
use crate::campaign::{Doubt, State, Summary};

/// Prints `text`.
pub(super) fn print(text: impl Display) -> Result<(), Error> {
    let mut out = anstream::stdout().lock();
    written(out.write_all(text.to_string().as_bytes()).and_then(|()| out.flush()))
}

/// Writes bytes that are not text.
pub(super) fn bytes(bytes: &[u8]) -> Result<(), Error> {
    let mut out = io::stdout().lock();
    written(out.write_all(bytes).and_then(|()| out.flush()))
}

/// What came of a write. A reader that has gone is no error: the command ends with its own status.
pub(super) fn written(result: io::Result<()>) -> Result<(), Error> {
    match result {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.doing("write", Path::new("standard output")),
    }
}

/// Prints `text` and a line break.
pub(super) fn line(text: impl Display) -> Result<(), Error> {
    print(format_args!("{text}\n"))
}

/// Prints one JSON object.
pub(super) fn json(value: &impl Serialize) -> Result<(), Error> {
    line(serde_json::to_string(value).expect("summaries have only string keys"))
}

/// Prints a campaign's summary, and gives its status.
pub(super) fn summary(state: &State, folder: &Path, as_json: bool) -> Result<Status, Error> {
    let summary = Summary::new(state, folder);
    if as_json {
        let doubt = summary.doubt.map(|doubt| doubt.to_string());
        summary.notes().into_iter().chain(doubt).for_each(|note| crate::console::note(&note));
    }
    if as_json { json(&summary) } else { print(&summary) }?;
    Ok(if state.has_new_finding() {
        Status::Found
    } else if summary.doubt.as_ref().is_some_and(Doubt::is_error) {
        Status::NoVerdict
    } else {
        Status::Clean
    })
}
