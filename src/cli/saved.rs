//! The things that `replay` and `reduce` take: findings, programs and libFuzzer artifacts.

use std::path::{Path, PathBuf};

use ehfuzz_harness::Harness;
use ehfuzz_harness::error::{Error, IoContext};
use ehfuzz_harness::subject;

use super::options::{ProgramArgs, Subjects};
use crate::campaign::LOCK_FILE;
use crate::diff::{DiffResult, diff, diff_with};
use crate::finding::{Finding, INFO_FILE};
use crate::fuzz;
use crate::input::{self, IrFile};

/// One stored thing.
pub(super) enum Saved {
    /// A finding's folder.
    Finding(PathBuf),
    /// A program, or bytes for the generator as libFuzzer saves them.
    File(PathBuf),
}

/// The extensions of what lies beside findings and artifacts, and is neither.
const OTHER_FILES: [&str; 9] =
    ["c", "cpp", "expected", "h", "html", "json", "md", "partial", "xml"];

/// The extensions of programs, in a form that ehfuzz reads or in one that it explains.
const PROGRAMS: [&str; 4] = ["bc", "ll", "o", "obj"];

impl Saved {
    /// What `path` is; none for a folder of other things.
    pub(super) fn at(path: &Path) -> Option<Saved> {
        if path.join(INFO_FILE).is_file() {
            Some(Saved::Finding(path.to_owned()))
        } else if path.is_dir() {
            None
        } else if path == Path::new(INFO_FILE) {
            Some(Saved::Finding(".".into()))
        } else if path.ends_with(INFO_FILE) {
            Some(Saved::Finding(path.with_file_name("")))
        } else {
            Some(Saved::File(path.to_owned()))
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
            if !(other || loops || name.starts_with('.') || name == LOCK_FILE) {
                found.extend(Saved::under(entry.path())?);
            }
        }
        Ok(found)
    }

    pub(super) fn path(&self) -> &Path {
        let (Saved::Finding(path) | Saved::File(path)) = self;
        path
    }

    /// Tests it again. A finding keeps its own subject, options and pipeline unless given others.
    pub(super) fn test(
        &self,
        harness: &mut Harness,
        program: &ProgramArgs,
        subjects: &Subjects,
    ) -> Result<DiffResult, Error> {
        let path = match self {
            Saved::Finding(path) => return replay(harness, Finding::load(path)?, subjects),
            Saved::File(path) => path,
        };
        let bytes = input::read(path)?;
        if !is_meant_as_program(path, &bytes) {
            return Ok(fuzz::Input::new(&bytes).test(
                harness,
                &subjects.open()?,
                subjects.checks(),
            ));
        }
        let source = IrFile::decode(input::name(path), &bytes)?;
        Ok(diff(harness, &source.module, program.recipe(&source, subjects)?, &subjects.open()?))
    }
}

/// Any bytes make an artifact, so a program that is taken for one would pass untested.
fn is_meant_as_program(path: &Path, bytes: &[u8]) -> bool {
    let defines = |text: &str| text.lines().any(|line| line.trim_start().starts_with("define "));
    input::is_stdin(path)
        || path.extension().is_some_and(|it| PROGRAMS.iter().any(|o| it.eq_ignore_ascii_case(o)))
        || ehfuzz_ir::decode(bytes).is_ok_and(|text| defines(&text))
}

fn replay(
    harness: &mut Harness,
    mut finding: Finding,
    asked: &Subjects,
) -> Result<DiffResult, Error> {
    if asked.specs.is_empty() {
        finding.forget_lost_baseline().iter().for_each(|why| crate::console::note(why));
    }
    let program = finding.smallest();
    let (module, mut recipe) = finding.open(program)?;
    recipe.checks.audit |= asked.checks().audit;
    recipe.checks.equiv |= asked.checks().equiv;
    let Some(own) = &finding.info.subject else {
        return Ok(diff(harness, &module, recipe, &asked.open()?));
    };
    let subjects = if asked.specs.is_empty() {
        vec![subject::open(&own.spec, &asked.options_or(&own.options))?]
    } else {
        asked.open()?
    };
    // Another build of the same compiler understands the pipeline; another compiler does not.
    let options = asked.options();
    let pinned = options.passes.is_some() || options.llc_flags.is_some();
    let pipelines = |subject: &dyn subject::Subject| {
        if !pinned && subject.describe().is_same_compiler(own) {
            vec![subject.adopt(&program.failure.pipeline)]
        } else {
            subject.usual_pipelines()
        }
    };
    let mut result = diff_with(harness, &module, recipe, &subjects, pipelines);
    // It keeps its id, even if this release would tell more in its signature.
    let stored = &program.failure.signature;
    for found in &mut result.findings {
        let is_own = found.info.subject.as_ref().is_some_and(|it| it.spec == own.spec);
        if is_own && found.signature().is_case_of(stored) {
            found.info.original.failure.signature = stored.clone();
        }
    }
    Ok(result)
}
