//! JSON that carries its version.

use std::path::Path;

use ehfuzz_harness::error::Error;
use ehfuzz_harness::files::write_atomically;
use ehfuzz_harness::known::KnownList;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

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

impl Stored for KnownList {
    const VERSION: u32 = 1;
}
