//! Files that survive a crash, and JSON that carries its version.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Error, IoContext};

/// A type that is stored as a JSON object with a `version` field beside its own.
pub(crate) trait Stored: Serialize + DeserializeOwned {
    /// The version that this release writes, and the newest that it reads.
    const VERSION: u32;

    fn to_json(&self) -> String {
        #[derive(Serialize)]
        struct Versioned<'a, T> {
            version: u32,
            #[serde(flatten)]
            body: &'a T,
        }
        let versioned = Versioned { version: Self::VERSION, body: self };
        serde_json::to_string_pretty(&versioned).expect("stored types have only string keys") + "\n"
    }

    fn save(&self, path: &Path) -> Result<(), Error> {
        write_atomically(path, self.to_json().as_bytes())
    }

    fn load(path: &Path) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let text = crate::input::read_text(path)?;
        let damaged = |cause: serde_json::Error| Error::bad_file(path, format!("damaged: {cause}"));
        let Header { version } = serde_json::from_str(&text).map_err(damaged)?;
        if version > Self::VERSION {
            let cause = format!(
                "has format version {version}, and this ehfuzz reads up to {}; upgrade ehfuzz",
                Self::VERSION
            );
            return Err(Error::bad_file(path, cause));
        }
        serde_json::from_str(&text).map_err(damaged)
    }
}

/// Replaces `path` so that a crash or a full disk leaves the old contents or the new, never a part.
pub(crate) fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), Error> {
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
pub(crate) fn create_folder(path: &Path) -> Result<(), Error> {
    fs::create_dir_all(path).doing("create", path)
}
