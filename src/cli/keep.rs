//! `ehfuzz keep`.

use std::path::PathBuf;

use ehfuzz_harness::Harness;
use ehfuzz_harness::error::Error;
use ehfuzz_harness::files::{create_folder, write_atomically};
use ehfuzz_harness::source::SourceText;
use ehfuzz_harness::subject::{self, SubjectOptions};
use ehfuzz_harness::tools::shell_line;

use super::{Status, output};
use crate::diff::{diff, recipe};
use crate::finding::Finding;

/// Make a finding a regression test
#[derive(clap::Args)]
#[command(after_help = "\
The test is the reduced program, with comments that give the options of `ehfuzz diff` and what it must
say. A planted fault or a fault of another compiler must go on being found. A real fault of the built-in
compiler must be gone, so that test fails until it is fixed.

Example:
  ehfuzz keep night/findings/3fa9c1e0 --name stale-phi")]
pub(super) struct Args {
    /// A finding's folder
    finding: PathBuf,
    /// The test's name [default: the finding's id]
    #[arg(long)]
    name: Option<String>,
    /// The folder of the tests
    #[arg(long, value_name = "DIR", default_value = "corpus/regressions")]
    corpus: PathBuf,
}

impl Args {
    pub(super) fn run(self) -> Result<Status, Error> {
        let finding = Finding::load(&self.finding)?;
        let Some(subject) = &finding.info.subject else {
            return Err(Error::bad_file(
                &self.finding,
                "its program is invalid, so no lane can test it",
            ));
        };
        let program = finding.smallest();
        let (pipeline, builtin) = (&program.failure.pipeline, subject.properties().is_built_in);
        let is_source = subject.properties().reads_source;
        let options = SubjectOptions {
            passes: (!is_source).then(|| pipeline.passes.join(",")),
            llc_flags: (!builtin).then(|| pipeline.flags.join(" ")),
            inject: subject.options.inject.iter().filter(|_| builtin).cloned().collect(),
            baseline: None,
            ..subject.options.clone()
        };

        let (module, stored) = finding.open(program)?;
        let mut recipe = recipe(&module, stored.target, stored.entries, stored.seed);
        recipe.checks.equiv = stored.checks.equiv;
        recipe.source = stored.source.clone();
        let mut words =
            vec![format!("--subject={}", subject.spec), format!("--seed={}", recipe.seed)];
        words.extend(recipe.entries.iter().map(|entry| format!("--entry={entry}")));
        words.extend(recipe.checks.equiv.then(|| "--equiv".to_owned()));
        words.extend(options.words());

        let subjects = [subject::open(&subject.spec, &options)?];
        let found = diff(&mut Harness::new(), &module, recipe, &subjects).findings;
        let expectation = match found.first() {
            _ if builtin && options.inject.is_empty() => "every lane agrees".to_owned(),
            Some(found) => found.signature().to_string(),
            None => {
                return Err(Error::bad_file(&self.finding, "`ehfuzz diff` does not see it fail"));
            }
        };

        let name = self.name.unwrap_or_else(|| finding.signature().id());
        let file = format!("{}.ll", name.strip_suffix(".ll").unwrap_or(&name));
        let path = self.corpus.join(&file);
        if path.exists() {
            return Err(Error::bad_file(&path, "exists already; choose another --name"));
        }
        let header =
            [format!("; diff: {}", shell_line(&words)), format!("; expect: {expectation}")];
        let header = header.map(|line| line.replace(['\n', '\r'], " ")).join("\n");
        create_folder(&self.corpus)?;
        write_atomically(&path, format!("{header}\n{}", finding.text(program)).as_bytes())?;
        if let Some(SourceText { language, text }) = stored.source {
            write_atomically(
                &self.corpus.join(SourceText::name(language, &file)),
                text.as_bytes(),
            )?;
        }
        output::line(path.display())?;
        Ok(Status::Clean)
    }
}
