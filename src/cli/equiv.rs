//! `ehfuzz equiv`.

use std::path::PathBuf;

use ehfuzz_harness::error::Error;
use ehfuzz_harness::judge::answer_name;
use ehfuzz_oracle::smt::{Comparison, EquivOptions, Equivalence, FunctionEquivalence};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::{Status, check, output};
use crate::campaign::SUMMARY_VERSION;
use crate::input::IrFile;
use crate::target_name::TargetName;

const ALWAYS_ASSUMED: &str = "a value from outside may be poison, but is not `undef`";

/// Ask z3 whether AFTER refines BEFORE, whatever the arguments are and whatever calls do
#[derive(clap::Args)]
#[command(after_help = "\
Each function gets one of: proved, proved up to N iterations, refuted, unknown.
What a proof rests on beyond LLVM's language reference is printed under it.

Example:
  opt -S -passes=simplifycfg before.ll | ehfuzz equiv before.ll -")]
pub(super) struct Args {
    /// The original program, or - for standard input
    before: PathBuf,
    /// The transformed program, or - for standard input
    after: PathBuf,
    /// Compare only this function [default: each that other modules can call]
    #[arg(long, visible_alias = "entry", value_name = "NAME")]
    function: Option<String>,
    /// How often a loop may repeat, and a function call itself
    #[arg(long, value_name = "N", default_value_t = EquivOptions::default().bound)]
    bound: u32,
    /// The work allowed for one function, in z3's units
    #[arg(long, value_name = "N", default_value_t = EquivOptions::default().rlimit)]
    rlimit: u32,
    /// The target whose layout and runtime apply [default: the files' triple]
    #[arg(long)]
    target: Option<TargetName>,
    /// Print the answers as one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(super) fn run(self) -> Result<Status, Error> {
        let (before, after) = (IrFile::read(&self.before)?, IrFile::read(&self.after)?);
        if let Some(status) = check::refuse_invalid(&before).max(check::refuse_invalid(&after)) {
            return Ok(status);
        }
        let mut options = EquivOptions::default();
        options.bound = self.bound;
        options.rlimit = self.rlimit;
        options.function = self.function.as_deref().map(|name| name.trim_start_matches('@').into());
        options.target = self.target.map(|name| before.target(Some(name))).transpose()?;
        let comparison = Comparison::new(&before.module, &after.module, &options);
        if comparison.upcoming().is_none() {
            return Err(match options.function {
                Some(name) => Error::BadInput {
                    place: before.name,
                    cause: format!("defines no function @{name}"),
                },
                None => Error::NoVerdict(format!(
                    "{} defines no external function; name another with --function",
                    before.name
                )),
            });
        }
        let verdicts = self.report(comparison)?;
        let statuses = verdicts.iter().map(|function| match function.verdict {
            Equivalence::Proved | Equivalence::ProvedUpTo(_) => Status::Clean,
            Equivalence::Refuted(_) => Status::Found,
            Equivalence::Unknown(_) => Status::NoVerdict,
        });
        Ok(statuses.fold(Status::Clean, Status::max))
    }

    /// Prints each answer as it comes, and on a terminal shows how far the work is.
    fn report(&self, mut comparison: Comparison<'_>) -> Result<Vec<FunctionEquivalence>, Error> {
        let style =
            ProgressStyle::with_template("{pos}/{len} @{wide_msg}").expect("it is well formed");
        let (progress, mut answers) =
            (ProgressBar::new(comparison.len() as u64).with_style(style), Vec::new());
        while let Some(name) = comparison.upcoming() {
            progress.set_message(name.to_owned());
            answers.extend(comparison.next());
            if let Some(answer) = answers.last().filter(|_| !self.json) {
                progress.suspend(|| output::line(answer))?;
            }
            progress.inc(1);
        }
        progress.finish_and_clear();
        if self.json {
            let functions =
                answers.iter().map(|FunctionEquivalence { name, verdict, assumptions, .. }| {
                    json!({
                        "name": name,
                        "answer": answer_name(verdict),
                        "detail": verdict.to_string(),
                        "assumptions": assumptions,
                    })
                });
            let functions: Vec<_> = functions.collect();
            output::json(&json!({
                "version": SUMMARY_VERSION,
                "bound": self.bound,
                "functions": functions,
                "assumptions": [ALWAYS_ASSUMED],
            }))?;
        } else if answers
            .iter()
            .any(|it| matches!(it.verdict, Equivalence::Proved | Equivalence::ProvedUpTo(_)))
        {
            output::line(format_args!("Each proof assumes that {ALWAYS_ASSUMED}."))?;
        }
        Ok(answers)
    }
}
