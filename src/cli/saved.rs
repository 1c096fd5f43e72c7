//! The things that `replay` and `reduce` take: findings, programs and libFuzzer artifacts.

use std::path::{Path, PathBuf};

use super::options::{Program, Subjects};
use crate::bench::Bench;
use crate::diff::{Outcome, diff};
use crate::error::{Error, IoContext};
use crate::finding::{Finding, RECORD_FILE};
use crate::input::{self, Source};
use crate::{fuzz, subject};

/// One stored thing.
pub(super) enum Saved {
    /// A finding's folder.
    Finding(PathBuf),
    /// A `.ll` file, or standard input.
    Program(PathBuf),
    /// Bytes for the generator, as libFuzzer saves them.
    Artifact(PathBuf),
}

/// The extensions of what lies beside findings and artifacts, and is neither.
const OTHER_FILES: [&str; 9] =
    ["c", "cpp", "expected", "h", "html", "json", "md", "partial", "xml"];

impl Saved {
    /// What `path` is; none for a folder of other things.
    pub(super) fn at(path: &Path) -> Option<Saved> {
        if path.join(RECORD_FILE).is_file() {
            Some(Saved::Finding(path.to_owned()))
        } else if path.is_dir() {
            None
        } else if path.ends_with(RECORD_FILE) {
            Some(Saved::Finding(path.with_file_name("")))
        } else if path.extension().is_some_and(|it| it == "ll") || input::is_stdin(path) {
            Some(Saved::Program(path.to_owned()))
        } else {
            Some(Saved::Artifact(path.to_owned()))
        }
    }

    /// Everything at or under `path`, in the order of the names.
    pub(super) fn under(path: &Path) -> Result<Vec<Saved>, Error> {
        if let Some(saved) = Saved::at(path) {
            return Ok(vec![saved]);
        }
        let mut found = Vec::new();
        for entry in walkdir::WalkDir::new(path).min_depth(1).max_depth(1).sort_by_file_name() {
            let entry = entry.map_err(std::io::Error::from).doing("read", path)?;
            let name = entry.file_name().to_string_lossy();
            let other =
                entry.path().extension().is_some_and(|it| OTHER_FILES.iter().any(|o| it == *o));
            let loops = entry.path_is_symlink() && entry.path().is_dir();
            if !(other || loops || name.starts_with('.') || name == "lock") {
                found.extend(Saved::under(entry.path())?);
            }
        }
        Ok(found)
    }

    pub(super) fn path(&self) -> &Path {
        let (Saved::Finding(path) | Saved::Program(path) | Saved::Artifact(path)) = self;
        path
    }

    /// Tests it again. A finding keeps its own subject, options and pipeline unless given others.
    pub(super) fn test(
        &self,
        bench: &mut Bench,
        program: &Program,
        subjects: &Subjects,
    ) -> Result<Outcome, Error> {
        match self {
            Saved::Program(path) => {
                let source = Source::read(path)?;
                Ok(diff(
                    bench,
                    &source.module,
                    program.recipe(&source, subjects)?,
                    &subjects.open()?,
                ))
            }
            Saved::Artifact(path) => Ok(fuzz::Input::new(&input::read(path)?).test(
                bench,
                &subjects.open()?,
                subjects.checks(),
            )),
            Saved::Finding(path) => replay(bench, &Finding::load(path)?, subjects),
        }
    }
}

fn replay(bench: &mut Bench, finding: &Finding, asked: &Subjects) -> Result<Outcome, Error> {
    let specimen = finding.smallest();
    let (module, recipe) = finding.open(specimen)?;
    let Some(own) = &finding.record.subject else {
        return Ok(diff(bench, &module, recipe, &asked.open()?));
    };
    let subjects = match (&asked.specs[..], asked.options == Default::default()) {
        ([], true) => vec![subject::open(&own.spec, &own.options)?],
        ([], false) => vec![subject::open(&own.spec, &asked.options)?],
        _ => asked.open()?,
    };
    // Another build of the same compiler understands the pipeline; another compiler does not.
    let pinned = asked.options.passes.is_some() || asked.options.llc_flags.is_some();
    let pipelines = |subject: &dyn subject::Subject| {
        if !pinned && subject::family(&subject.describe().spec) == subject::family(&own.spec) {
            vec![specimen.failure.pipeline.clone()]
        } else {
            subject.usual_pipelines()
        }
    };
    Ok(crate::diff::diff_with(bench, &module, recipe, &subjects, pipelines))
}
