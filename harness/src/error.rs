//! Errors that stop a command, as opposed to findings.

use std::io;
use std::path::{Path, PathBuf};

/// Why a command could not do its job.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The call is wrong.
    #[error("{0}")]
    Usage(String),
    /// A file could not be read or written.
    #[error("cannot {action} {}: {source}", path.display())]
    Io {
        /// What was tried, as a verb.
        action: &'static str,
        /// The file.
        path: PathBuf,
        /// The system's answer.
        source: io::Error,
    },
    /// A file is not what it should be.
    #[error("{place}: {cause}")]
    BadInput {
        /// The file, with a line and a column if they are known.
        place: String,
        /// What is wrong there.
        cause: String,
    },
    /// An outside program is missing or does not work.
    #[error("{0}")]
    Tool(String),
    /// The input is past a limit, or has a construct that cannot run.
    #[error("no verdict: {0}")]
    NoVerdict(String),
}

impl Error {
    #[doc(hidden)]
    pub fn bad_file(path: &Path, cause: impl ToString) -> Error {
        Error::BadInput { place: path.display().to_string(), cause: cause.to_string() }
    }
}

/// Names the file in an I/O error.
pub trait IoContext<T> {
    /// `action` is what was tried with `path`, as a verb.
    fn doing(self, action: &'static str, path: &Path) -> Result<T, Error>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T, Error> {
        self.map_err(|source| Error::Io { action, path: path.to_owned(), source })
    }
}
