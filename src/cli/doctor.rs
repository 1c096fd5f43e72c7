//! `ehfuzz doctor`.

use ehfuzz_harness::error::Error;
use ehfuzz_harness::subject::Installation;
use ehfuzz_harness::tools;

use super::{Status, output};

/// Each program besides `opt` and `llc`, what needs it, and its Debian package or the command
/// that installs it.
const PROGRAMS: [(&str, &str, &str); 6] = [
    ("clang", "--subject clang", "clang"),
    ("lld-link", "linking for Wine", "lld"),
    ("llvm-dlltool", "linking for Wine", "llvm"),
    ("wine", "running under Wine", "wine"),
    ("x86_64-w64-mingw32-g++", "the GNU runtime under Wine", "g++-mingw-w64-x86-64"),
    ("cargo-fuzz", "the targets in fuzz/", "cargo install cargo-fuzz"),
];

/// Nothing is needed for the built-in subject, so a missing program is no error.
pub(super) fn run() -> Result<Status, Error> {
    let row = |state: &str, name: &str, detail: String| {
        output::line(format!("{state:8} {name:23} {detail}"))
    };
    let missing = |name, purpose: &str, package: &str| {
        let how = if package.contains(' ') {
            package.to_owned()
        } else {
            format!("apt install {package}")
        };
        row("missing", name, format!("for {purpose}: {how}"))
    };
    row("found", "builtin", "needs no outside program".to_owned())?;
    let installed = Installation::all();
    for Installation { spec, version, opt, .. } in &installed {
        row("found", spec, format!("{} ({version})", opt.display()))?;
    }
    if installed.is_empty() {
        let purpose = format!("--subject llvm, release {} or later", Installation::OLDEST);
        missing("llvm", &purpose, "llvm-22")?;
    }
    for (name, purpose, package) in PROGRAMS {
        match tools::find_newest(name) {
            Some(path) => row("found", name, path.display().to_string())?,
            None => missing(name, purpose, package)?,
        }
    }
    Ok(Status::Clean)
}
