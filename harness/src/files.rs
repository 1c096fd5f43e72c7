//! Files that survive a crash.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use crate::error::{Error, IoContext};

/// Replaces `path` so that a crash or a full disk leaves the old contents or the new, never a part.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let mut partial = path.as_os_str().to_owned();
    partial.push(".partial");
    let written = File::create(&partial)
        .and_then(|mut file| file.write_all(bytes).and_then(|()| file.sync_data()))
        .and_then(|()| fs::rename(&partial, path));
    if written.is_err() {
        // The first error is the one to report.
        let _ = fs::remove_file(&partial);
    }
    written.doing("write", path)
}

/// Makes a folder with its parents.
pub fn create_folder(path: &Path) -> Result<(), Error> {
    fs::create_dir_all(path).doing("create", path)
}
