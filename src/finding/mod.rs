//! A finding: a failing program with everything needed to see it fail, as a folder that stands alone.

mod known;
mod reduce;
mod report;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use ehfuzz_ir::{Module, Target};
use serde::{Deserialize, Serialize};

pub(crate) use known::KnownList;
pub(crate) use reduce::Patience;
pub(crate) use report::shell_line;

use reduce::Reduced;

use crate::bench::Bench;
use crate::case::{Case, Checks, Recipe};
use crate::error::{Error, IoContext};
use crate::failure::{Failure, Signature};
use crate::input;
use crate::origin::Origin;
use crate::source::SourceText;
use crate::store::{Stored, create_folder, write_atomically};
use crate::subject::{self, Description, Subject};
use crate::target::DEFAULT_TARGET;

pub(crate) const RECORD_FILE: &str = "finding.json";
pub(crate) const REPORT_FILE: &str = "report.md";
const ORIGINAL_FILE: &str = "original.ll";
const REDUCED_FILE: &str = "reduced.ll";
/// A reduced source program with a `main` that makes the failing run, less its extension.
const STANDALONE_FILE: &str = "standalone";

/// The size of a finding's programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Instructions {
    pub original: usize,
    /// The same as `original` until it is reduced.
    pub reduced: usize,
}

/// One of a finding's programs, and how it fails.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Specimen {
    /// Its file in the finding's folder.
    pub file: String,
    pub instructions: usize,
    pub failure: Failure,
}

/// The contents of `finding.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    /// The version of ehfuzz that found it.
    pub ehfuzz: String,
    /// None if the program was invalid before any subject saw it.
    pub subject: Option<Description>,
    pub origin: Option<Origin>,
    /// The functions to call, the seed of their schedules, and the checks to make.
    pub entries: Vec<String>,
    pub seed: u64,
    pub checks: Checks,
    pub original: Specimen,
    pub reduced: Option<Specimen>,
}

impl Stored for Record {
    const VERSION: u32 = 1;
}

/// A finding's folder, in memory.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub record: Record,
    /// Every other file, by name.
    pub files: BTreeMap<String, String>,
}

impl Finding {
    /// The finding of a subject's failure.
    pub(crate) fn new(
        subject: &dyn Subject,
        case: &Case,
        failure: Failure,
        origin: Option<Origin>,
    ) -> Finding {
        let module = with_triple(&case.module, case.recipe.target);
        let mut finding = Finding::of_input(&module, failure, origin);
        let record = &mut finding.record;
        record.subject = Some(subject.describe());
        record.entries = case.recipe.entries.clone();
        record.seed = case.recipe.seed;
        record.checks = case.recipe.checks;
        if subject::reads_source(&subject.describe().spec) {
            finding.keep_source(ORIGINAL_FILE, case.recipe.source.clone());
        }
        finding
    }

    /// The finding of a program that is invalid.
    pub(crate) fn of_input(module: &Module, failure: Failure, origin: Option<Origin>) -> Finding {
        let instructions = module.instruction_count();
        let record = Record {
            ehfuzz: env!("CARGO_PKG_VERSION").to_owned(),
            subject: None,
            origin,
            entries: Vec::new(),
            seed: 0,
            checks: Checks::default(),
            original: Specimen { file: ORIGINAL_FILE.to_owned(), instructions, failure },
            reduced: None,
        };
        Finding { record, files: [(ORIGINAL_FILE.to_owned(), module.to_string())].into() }
    }

    fn keep_source(&mut self, twin: &str, source: Option<SourceText>) {
        self.files.extend(source.map(|it| (SourceText::name(it.language, twin), it.text)));
    }

    pub(crate) fn signature(&self) -> &Signature {
        &self.record.original.failure.signature
    }

    pub(crate) fn instructions(&self) -> Instructions {
        let original = self.record.original.instructions;
        Instructions { original, reduced: self.smallest().instructions }
    }

    /// The reduced program if there is one, else the original.
    pub(crate) fn smallest(&self) -> &Specimen {
        self.record.reduced.as_ref().unwrap_or(&self.record.original)
    }

    /// The text of one of its programs.
    pub(crate) fn text(&self, specimen: &Specimen) -> &str {
        self.files.get(&specimen.file).map_or("", String::as_str)
    }

    /// The text to show of one of its programs: its source if it has one.
    pub(crate) fn readable(&self, specimen: &Specimen) -> String {
        self.source(specimen).map_or_else(|| self.text(specimen).to_owned(), |it| it.text)
    }

    fn source(&self, specimen: &Specimen) -> Option<SourceText> {
        self.record.subject.as_ref().filter(|it| subject::reads_source(&it.spec))?;
        SourceText::beside(&specimen.file, |name| self.files.get(name).cloned())
    }

    /// Writes the record last, so that a folder with a record is whole.
    pub(crate) fn save(&self, folder: &Path) -> Result<(), Error> {
        create_folder(folder)?;
        for (name, text) in &self.files {
            write_atomically(&folder.join(name), text.as_bytes())?;
        }
        self.record.save(&folder.join(RECORD_FILE))
    }

    pub(crate) fn load(folder: &Path) -> Result<Finding, Error> {
        let record = Record::load(&folder.join(RECORD_FILE))?;
        let mut files = BTreeMap::new();
        for file in std::fs::read_dir(folder).doing("read", folder)? {
            let file = file.doing("read", folder)?;
            let name = file.file_name().to_string_lossy().into_owned();
            // A user may have left objects or folders beside the finding's own text files.
            if name != RECORD_FILE
                && let Ok(text) = input::read_text(&file.path())
            {
                files.insert(name, text);
            }
        }
        for specimen in record.reduced.iter().chain([&record.original]) {
            if !files.contains_key(&specimen.file) {
                return Err(Error::bad_file(&folder.join(&specimen.file), "missing or unreadable"));
            }
        }
        Ok(Finding { record, files })
    }

    /// The subject that failed; none if the program itself is invalid.
    fn subject(&self) -> Result<Option<Box<dyn Subject>>, Error> {
        self.record.subject.as_ref().map(|it| subject::open(&it.spec, &it.options)).transpose()
    }

    /// One of its programs, with the recipe that tries the failing run first.
    pub(crate) fn open(&self, specimen: &Specimen) -> Result<(Module, Recipe), Error> {
        let module = input::parse(&specimen.file, self.text(specimen))?;
        let target = module.target().unwrap_or(DEFAULT_TARGET);
        let Record { entries, seed, checks, .. } = &self.record;
        let mut recipe = Recipe::new(target, entries.clone(), *seed, *checks);
        recipe.witnesses.extend(specimen.failure.witness.clone());
        recipe.source = self.source(specimen);
        Ok((module, recipe))
    }

    /// Reduces the program if given patience for that, and writes the report.
    pub(crate) fn finish(
        &mut self,
        bench: &mut Bench,
        patience: Option<&mut Patience<'_>>,
    ) -> Result<(), Error> {
        let subject = self.subject()?;
        if let Some((subject, patience)) = subject.as_deref().zip(patience)
            && let Some(reduced) = reduce::reduce(self, bench, subject, patience)?
        {
            let Reduced { module, failure, source, standalone } = reduced;
            if let Some((source, text)) = source.as_ref().zip(standalone) {
                self.files.insert(SourceText::name(source.language, STANDALONE_FILE), text);
            }
            self.keep_source(REDUCED_FILE, source);
            let instructions = module.instruction_count();
            self.files.insert(REDUCED_FILE.to_owned(), module.to_string());
            self.record.reduced =
                Some(Specimen { file: REDUCED_FILE.into(), instructions, failure });
        }
        let (report, input) = report::render(self, bench, subject.as_deref())?;
        self.files.extend(input);
        self.files.insert(REPORT_FILE.to_owned(), report);
        Ok(())
    }
}

/// Only the triple of a finding's program records its target, which `--target` may have overridden.
fn with_triple(module: &Module, target: Target) -> Cow<'_, Module> {
    let own = if module.triple.is_some() { module.target() } else { Some(DEFAULT_TARGET) };
    if own == Some(target) {
        return Cow::Borrowed(module);
    }
    let triple = Some(target.triple().to_owned());
    Cow::Owned(Module { triple, datalayout: None, ..module.clone() })
}
