//! The targets that test a compiler.

use std::env;
use std::path::{Path, PathBuf};

use ehfuzz_harness::Harness;
use ehfuzz_harness::case::Checks;
use ehfuzz_harness::error::Error;
use ehfuzz_harness::known::KnownList;
use ehfuzz_harness::subject::{self, BUILTIN, Subject, SubjectOptions};

use super::{HARNESS, Input};
use crate::campaign::{DEFAULT_ROOT, Folder};
use crate::finding::Finding;

/// The exit code of a wrong call.
const BAD_CALL: i32 = 2;

thread_local! {
    static SUBJECT: [Box<dyn Subject>; 1] = [subject_from_environment()];
    static KNOWN: KnownList = KnownList::shipped();
}

/// Tests the program as `ehfuzz run` would. A new finding is saved, and then panics.
pub fn differential(input: &Input) {
    test(input, Checks::default());
}

/// As [`differential`], with z3 comparing every function across every pass.
pub fn equivalence(input: &Input) {
    test(input, Checks { equiv: true, audit: false });
}

fn test(input: &Input, always: Checks) {
    HARNESS.with_borrow_mut(|harness| {
        let outcome = SUBJECT.with(|subjects| input.test(harness, subjects, always));
        let is_new = |it: &Finding| KNOWN.with(|known| it.known_as(known).is_none());
        let Some(mut finding) = outcome.findings.into_iter().find(is_new) else { return };
        let kept = match save(harness, &mut finding) {
            Ok(folder) => format!("To reduce it: ehfuzz reduce {}", folder.display()),
            Err(error) => format!("It is not saved: {error}"),
        };
        panic!("\n{input:?}\n{}\n\n{kept}\n", finding.info.original.failure);
    });
}

/// `cargo fuzz tmin` fails again and again; the folder keeps the smallest.
fn save(harness: &mut Harness, finding: &mut Finding) -> Result<PathBuf, Error> {
    let out = env::var_os("EHFUZZ_OUT").map_or(Path::new(DEFAULT_ROOT).join("fuzz"), PathBuf::from);
    let folder = Folder::finding_in(&out, &finding.signature().id());
    let options = |it: &Finding| it.info.subject.as_ref().map(|subject| subject.options.clone());
    let has_better = Finding::load(&folder).is_ok_and(|old| {
        options(&old) == options(finding)
            && old.smallest().instructions <= finding.smallest().instructions
    });
    if !has_better {
        finding.finish(harness, None, true)?;
        finding.save(&folder)?;
    }
    Ok(folder)
}

fn subject_from_environment() -> Box<dyn Subject> {
    let faults = env::var("EHFUZZ_INJECT").unwrap_or_default();
    let inject = faults.split(',').filter(|name| !name.is_empty()).map(str::to_owned).collect();
    let spec = env::var("EHFUZZ_SUBJECT").unwrap_or_else(|_| BUILTIN.to_owned());
    let opened = if subject::properties(&spec).reads_source {
        Err(Error::Usage(format!(
            "a fuzz target makes no source; use `ehfuzz run --subject {spec}`"
        )))
    } else {
        subject::open(&spec, &SubjectOptions { inject, ..SubjectOptions::default() })
    };
    opened.unwrap_or_else(|error| {
        crate::console::note(&format!("ehfuzz: {error}"));
        std::process::exit(BAD_CALL)
    })
}
