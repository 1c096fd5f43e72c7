//! Finds the releases of LLVM that are installed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::Error;
use crate::tools::{self, Limits};

const ADVICE: &str =
    "`make setup` installs LLVM, and `--subject llvm:BIN_DIR` takes your own build";

/// An `opt` and an `llc` that belong together.
#[derive(Clone, Debug)]
pub struct Installation {
    /// The value of `--subject` that names it.
    pub spec: String,
    /// Its release.
    pub major: u32,
    /// The line in which it gives its version.
    pub version: String,
    /// The path of its `opt`.
    pub opt: PathBuf,
    /// The path of its `llc`.
    pub llc: PathBuf,
    /// It has only a `clang`, which both paths name, and which does the work of `llc`.
    pub(super) is_clang_alone: bool,
}

impl Installation {
    /// Earlier releases lack opaque pointers or the `memory` attribute.
    pub const OLDEST: u32 = 16;

    /// The one that `llvm`, `llvm-N` or `llvm:BIN_DIR` names.
    pub fn named(spec: &str) -> Result<Installation, Error> {
        if let Some(folder) = spec.strip_prefix("llvm:") {
            return Installation::in_folder(Path::new(folder));
        }
        let wanted =
            spec.strip_prefix("llvm-").map(str::parse::<u32>).transpose().map_err(|_| {
                Error::Usage(format!(
                    "there is no subject `{spec}`; try llvm, llvm-22 or llvm:BIN_DIR"
                ))
            })?;
        let mut found = versioned();
        if wanted.is_none_or(|major| !found.contains_key(&major))
            && let Some(plain) = unversioned()
        {
            found.entry(plain.major).or_insert(plain.opt);
        }
        let opt = wanted.map_or(found.values().next_back(), |major| found.get(&major));
        let opt = opt.ok_or_else(|| {
            let which = wanted.map(|major| format!(" {major}")).unwrap_or_default();
            Error::Tool(format!("found no opt and llc of LLVM{which} on PATH; {ADVICE}"))
        })?;
        Installation::of(opt.clone())?.supported()?.of_one_release()
    }

    /// The same for the subject clang, for which a folder needs no `opt` or `llc`.
    pub(super) fn for_clang(spec: &str) -> Result<Installation, Error> {
        let has = |folder: &Path, name| tools::is_executable(&folder.join(name));
        let folder = spec.strip_prefix("llvm:").map(Path::new);
        let Some(folder) = folder.filter(|it| !has(it, "opt") || !has(it, "llc")) else {
            return Installation::named(spec);
        };
        if !has(folder, "clang") {
            return Err(Error::Tool(format!("{} has no program `clang`", folder.display())));
        }
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
        let (spec, clang) = (format!("llvm:{}", folder.display()), folder.join("clang"));
        let (major, version) = ask_version(&clang)?;
        let (opt, llc) = (clang.clone(), clang);
        Installation { spec, major, version, opt, llc, is_clang_alone: true }.supported()
    }

    /// Every usable one on `PATH`, oldest first.
    pub fn all() -> Vec<Installation> {
        let named = versioned().into_iter().filter(|&(major, _)| major >= Self::OLDEST);
        let named = named.filter_map(|(_, opt)| Installation::of(opt).ok());
        let all = unversioned().into_iter().chain(named).filter(|it| it.major >= Self::OLDEST);
        all.map(|it| (it.major, it)).collect::<BTreeMap<_, _>>().into_values().collect()
    }

    /// Its name in a signature, which is the same for every build of one release.
    pub fn name(&self) -> String {
        format!("llvm-{}", self.major)
    }

    /// Its `clang`, which may not be there.
    pub(super) fn clang(&self) -> PathBuf {
        beside(&self.opt, "clang")
    }

    /// What a report calls one of its programs: by its path only if it is not on `PATH`.
    pub(super) fn word_for(&self, program: &Path) -> String {
        let own = self.spec.contains(':');
        if own { program.as_os_str() } else { program.file_name().unwrap_or_default() }
            .display()
            .to_string()
    }

    /// A command for a report.
    pub(super) fn command_line(
        &self,
        program: &Path,
        args: Vec<String>,
        from: &str,
        to: &str,
    ) -> Vec<String> {
        [vec![self.word_for(program)], args, [from, "-o", to].map(String::from).into()].concat()
    }

    fn in_folder(folder: &Path) -> Result<Installation, Error> {
        let missing = ["opt", "llc"].into_iter().find(|it| !tools::is_executable(&folder.join(it)));
        if let Some(name) = missing {
            return Err(Error::Tool(format!("{} has no program `{name}`", folder.display())));
        }
        // A finding may be replayed from another directory.
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
        let spec = format!("llvm:{}", folder.display());
        Installation { spec, ..Installation::of(folder.join("opt"))? }.supported()?.of_one_release()
    }

    fn of(opt: PathBuf) -> Result<Installation, Error> {
        let (major, version) = ask_version(&opt)?;
        Ok(Installation {
            spec: format!("llvm-{major}"),
            major,
            version,
            llc: beside(&opt, "llc"),
            is_clang_alone: false,
            opt,
        })
    }

    /// An `llc` that names no version is left for the programs to judge.
    fn of_one_release(self) -> Result<Installation, Error> {
        let answer =
            tools::probe(Command::new(&self.llc).arg("--version"), b"", Limits::default())?;
        let number =
            |line: &str| line.split_once("version ")?.1.split(' ').next().map(String::from);
        match String::from_utf8_lossy(&answer.stdout).lines().find_map(read_version) {
            Some((_, other)) if number(&other) != number(&self.version) => {
                Err(Error::Tool(format!(
                    "opt and llc are of different releases: {} is {}, and {} is {other}",
                    self.opt.display(),
                    self.version,
                    self.llc.display()
                )))
            }
            _ => Ok(self),
        }
    }

    fn supported(self) -> Result<Installation, Error> {
        if self.major < Self::OLDEST {
            let version = self.version;
            return Err(Error::Tool(format!(
                "{version} is too old, as {} is needed; {ADVICE}",
                Self::OLDEST
            )));
        }
        Ok(self)
    }
}

/// The major version of one of LLVM's programs, and the line that gives it.
fn ask_version(program: &Path) -> Result<(u32, String), Error> {
    let answer = tools::run(Command::new(program).arg("--version"), b"", Limits::default())?;
    String::from_utf8_lossy(&answer.stdout).lines().find_map(read_version).ok_or_else(|| {
        let (program, said) = (program.display(), answer.stderr.lines().next().unwrap_or_default());
        Error::Tool(format!("`{program} --version` names no LLVM version ({}) {said}", answer.exit))
    })
}

fn read_version(line: &str) -> Option<(u32, String)> {
    let (_, number) = line.split_once("LLVM version ").or(line.split_once("clang version "))?;
    Some((number.split('.').next()?.parse().ok()?, line.trim().to_owned()))
}

/// The program of the same installation, with the same version in its name.
fn beside(opt: &Path, program: &str) -> PathBuf {
    let name = opt.file_name().unwrap_or_default().to_string_lossy();
    opt.with_file_name(name.replacen("opt", program, 1))
}

/// Each `opt-N` that has its `llc-N`.
fn versioned() -> BTreeMap<u32, PathBuf> {
    let mut found = tools::find_versions("opt");
    found.retain(|_, opt| tools::is_executable(&beside(opt, "llc")));
    found
}

fn unversioned() -> Option<Installation> {
    let opt = tools::find("opt").filter(|opt| tools::is_executable(&beside(opt, "llc")))?;
    Installation::of(opt).ok()
}
