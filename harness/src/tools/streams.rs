//! What a child writes. Its streams are nameless files: no pipe can fill up, or be held open by a
//! process that the child leaves behind.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use rustix::fs::{OFlags, fcntl_setfl};

use super::child::{Exit, Finished};

/// A child whose product is larger has failed.
pub(crate) const MAX_OUTPUT_BYTES: u64 = 64 << 20;
/// This much is kept of each end of its messages.
const MESSAGE_BYTES: u64 = 4 << 20;

pub(super) struct Streams {
    pub stdout: File,
    pub stderr: File,
}

impl Streams {
    pub(super) fn new() -> io::Result<Streams> {
        let stderr = tempfile::tempfile()?;
        // The child must go on at the end when the file is cut.
        fcntl_setfl(&stderr, OFlags::APPEND)?;
        Ok(Streams { stdout: tempfile::tempfile()?, stderr })
    }

    pub(super) fn is_flooded(&self) -> bool {
        size(&self.stdout) > MAX_OUTPUT_BYTES
    }

    /// Drops the middle of a flood of messages, which is no reason to end the child.
    pub(super) fn trim_messages(&self) {
        if size(&self.stderr) > MAX_OUTPUT_BYTES {
            // The limit on file sizes still holds if this fails.
            let _ = self.stderr.set_len(MESSAGE_BYTES);
        }
    }

    /// All that is kept of a child that has ended so.
    pub(super) fn read(self, exit: Exit) -> io::Result<Finished> {
        let end = size(&self.stderr);
        let head = end.min(MESSAGE_BYTES);
        let mut messages = part(&self.stderr, 0, head)?;
        messages.extend(part(&self.stderr, head.max(end - head), end)?);
        let stderr = String::from_utf8_lossy(&messages).into_owned();
        Ok(match size(&self.stdout) {
            size @ ..=MAX_OUTPUT_BYTES => {
                Finished { exit, stdout: part(&self.stdout, 0, size)?, stderr }
            }
            _ => Finished { exit: Exit::TooMuchOutput, stdout: Vec::new(), stderr },
        })
    }
}

fn size(file: &File) -> u64 {
    file.metadata().map_or(0, |facts| facts.len())
}

fn part(file: &File, start: u64, end: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (end - start) as usize];
    file.read_exact_at(&mut bytes, start)?;
    Ok(bytes)
}
