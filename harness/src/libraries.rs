//! The static libraries of an installed MinGW, which a whole program may use as guest code.

use std::path::PathBuf;
use std::process::Command;

use crate::error::{Error, IoContext};
use crate::tools::{self, Limits};

const COMPILER: &str = "x86_64-w64-mingw32-g++";
const LIBRARIES: [&str; 4] = ["libstdc++.a", "libgcc.a", "libgcc_eh.a", "libmingwex.a"];
const LIMITS: Limits = Limits { seconds: 30, memory: None };

/// The name and the bytes of each library that is installed.
pub fn mingw() -> Result<Vec<(String, Vec<u8>)>, Error> {
    let Some(compiler) = tools::find_newest(COMPILER) else { return Ok(Vec::new()) };
    let mut found = Vec::new();
    for name in LIBRARIES {
        let mut command = Command::new(&compiler);
        let printed =
            tools::run(command.arg(format!("-print-file-name={name}")), b"", LIMITS)?.stdout;
        // For a library that it lacks, it prints the bare name.
        let path = PathBuf::from(String::from_utf8_lossy(&printed).trim());
        if path.is_absolute() {
            found.push((name.to_owned(), std::fs::read(&path).doing("read", &path)?));
        }
    }
    Ok(found)
}
