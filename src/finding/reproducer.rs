//! The files that show a finding without ehfuzz, and the trial that says whether they do.
//!
//! A finding is confirmed by running its own script. For wrong code there is a control too: the same
//! driver must find the built-in compiler's object right, or the fault may be Wine's or the driver's.

use std::collections::BTreeMap;
use std::process::Command;

use ehfuzz_harness::case::Case;
use ehfuzz_harness::error::{Error, IoContext};
use ehfuzz_harness::subject::{Reproduction, Subject};
use ehfuzz_harness::tools::{self, Exit, Finished, Limits};
use ehfuzz_harness::verdict::{Failure, Kind};
use ehfuzz_harness::wine::{self, Wine};

use super::Confirmation;
use super::report::span;
use super::script::{Proof, SCRIPT_FILE, Script};

const FAULT_IS_THERE: Exit = Exit::Exited(1);
/// The scripts have limits of their own, and Wine reserves more memory than it uses.
const LIMITS: Limits = Limits { seconds: 60, memory: None };
const CONTROL_FILE: &str = "control.obj";
const ON_WINE: Proof<'_> = Proof::Run(wine::reproducer::SCRIPT_FILE);

type Files = BTreeMap<String, String>;

pub(super) struct Reproducer {
    /// `reproduce.sh`, and all that it reads or that goes with it.
    pub files: Files,
    pub confirmed: Option<Confirmation>,
    /// What was tried and what came of it, in a sentence.
    pub account: String,
    /// What the run under Wine printed, if it confirmed the finding.
    pub output: Option<String>,
}

/// What became of a proof.
enum Trial {
    Confirmed(Confirmation, Option<String>),
    /// It may yet show the fault, where the tools are.
    NotMade(String),
    Useless(&'static str),
}

impl Reproducer {
    /// `case` has the failing run alone. Only a finding that `is_new` is worth a start of Wine.
    pub(super) fn new(
        subject: &dyn Subject,
        case: &Case,
        failure: &Failure,
        reproduction: &Reproduction,
        is_new: bool,
        is_flaky: bool,
    ) -> Reproducer {
        let limits = subject.describe().options.limits();
        let script = Script { signature: &failure.signature, reproduction, limits };
        let mut files: Files =
            reproduction.input.iter().chain(&reproduction.test).cloned().collect();
        let proof = if failure.invocation.is_some() { ON_WINE } else { Proof::Crash };
        files.insert(SCRIPT_FILE.to_owned(), script.standalone(proof));
        let trial = match (failure.signature.kind, proof) {
            _ if is_flaky => Trial::Useless("It does not fail each time"),
            _ if reproduction.needs_ehfuzz => {
                Trial::Useless("The built-in compiler makes some of the code")
            }
            // It would take as long again to see the compiler do the same.
            (Kind::CompilerHang, _) => Trial::Confirmed(Confirmation::Compiler, None),
            (Kind::CompilerCrash | Kind::InvalidIr, Proof::Crash) => try_compiler(&files),
            (Kind::Refuted, _) => Trial::Useless("Only z3 sees this fault"),
            (_, Proof::Run(_)) if failure.changes_trace => {
                match wine::reproducer::files(case, &case.expectations[0]) {
                    Some(driver) => {
                        files.extend(driver);
                        match is_new {
                            true => try_wine(&files, case),
                            false => Trial::NotMade("it is not new".to_owned()),
                        }
                    }
                    None => Trial::Useless("The driver cannot make this run"),
                }
            }
            _ => Trial::Useless(
                "Only a machine check sees this fault: the run makes the right calls and ends rightly",
            ),
        };
        let trial = match trial {
            // With no control, such a script might go on failing after the compiler is mended.
            Trial::NotMade(_)
                if failure.invocation.is_some()
                    && wine::reproducer::wine_fault(case, &case.expectations[0]).is_some() =>
            {
                Trial::Useless("The run meets a known fault of Wine's, so Wine is no witness")
            }
            other => other,
        };
        let (account, confirmed, output) = match trial {
            Trial::Confirmed(by, output) => {
                let how = match by {
                    Confirmation::Wine => {
                        "Confirmed under Wine, where the built-in compiler's code for the same program is right."
                    }
                    Confirmation::Compiler => {
                        "Confirmed by the compiler's own crash, verifier or time limit."
                    }
                };
                (how.to_owned(), Some(by), output)
            }
            Trial::NotMade(why) => {
                let account = format!(
                    "It was not tried without ehfuzz: {why}. Unless that shows it, the script falls back on `ehfuzz replay`."
                );
                files.insert(SCRIPT_FILE.to_owned(), script.with_replay(&account, Some(proof)));
                (account, None, None)
            }
            Trial::Useless(why) => {
                let account = format!("{why}. So the script falls back on `ehfuzz replay`.");
                files.insert(SCRIPT_FILE.to_owned(), script.with_replay(&account, None));
                (account, None, None)
            }
        };
        Reproducer { files, confirmed, account, output }
    }
}

fn try_compiler(files: &Files) -> Trial {
    match run(files, None, &[SCRIPT_FILE]) {
        Ok(done) if done.exit == FAULT_IS_THERE => Trial::Confirmed(Confirmation::Compiler, None),
        Ok(done) if done.succeeded() => Trial::Useless("The compiler itself does not complain"),
        other => not_made(other),
    }
}

fn try_wine(files: &Files, case: &Case) -> Trial {
    // The scripts share its prefix and its server.
    if let Err(error) = Wine::new() {
        return not_made(Err(error));
    }
    let output = match run(files, None, &[SCRIPT_FILE]) {
        Ok(done) if done.exit == FAULT_IS_THERE => {
            String::from_utf8_lossy(&done.stdout).into_owned()
        }
        Ok(done) if done.succeeded() => {
            return Trial::Useless("Under Wine the run is right, as wrong code can be by luck");
        }
        other => return not_made(other),
    };
    let Some(control) = wine::reproducer::control(case) else {
        return Trial::Useless(
            "Under Wine the run is wrong, but there is no right code to show that Wine is a witness",
        );
    };
    match run(files, Some(&control), &[wine::reproducer::SCRIPT_FILE, CONTROL_FILE]) {
        Ok(done) if done.succeeded() => Trial::Confirmed(Confirmation::Wine, Some(output)),
        Ok(done) if done.exit == FAULT_IS_THERE => Trial::Useless(
            "Under Wine the run is wrong with the built-in compiler's code too, so Wine is no witness",
        ),
        other => not_made(other),
    }
}

fn not_made(result: Result<Finished, Error>) -> Trial {
    Trial::NotMade(match result {
        Ok(done) => {
            let said =
                done.stderr.lines().find(|it| it.contains("error")).or(done.stderr.lines().last());
            said.map_or(done.exit.to_string(), span)
        }
        Err(error) => error.to_string(),
    })
}

/// Runs a script in a folder that has `files`, with the subject's own tools.
fn run(files: &Files, control: Option<&[u8]>, words: &[&str]) -> Result<Finished, Error> {
    let folder = tools::scratch_folder()?;
    let texts = files.iter().map(|(name, text)| (name.as_str(), text.as_bytes()));
    for (name, bytes) in texts.chain(control.map(|it| (CONTROL_FILE, it))) {
        let path = folder.path().join(name);
        std::fs::write(&path, bytes).doing("write", &path)?;
    }
    let mut shell = Command::new("sh");
    shell.args(words.iter().map(|name| folder.path().join(name)));
    // A script that is killed cannot remove its own folder.
    shell.env("EHFUZZ_SCRATCH", folder.path());
    tools::run(
        shell.env_remove("OPT").env_remove("LLC").env_remove("CXX").env_remove("WINEPREFIX"),
        b"",
        LIMITS,
    )
}
