//! A finding's report: Markdown that is ready for a bug tracker.
//!
//! Whatever comes from a program goes into a code span or a fence that it cannot close.

use ehfuzz_emu::inspect;
use ehfuzz_harness::Harness;
use ehfuzz_harness::case::Case;
use ehfuzz_harness::error::Error;
use ehfuzz_harness::judge::{self, MachineRun};
use ehfuzz_harness::subject::{Reproduction, Subject};
use ehfuzz_harness::verdict::{BACK_END, Failure, Kind};
use ehfuzz_oracle::Trace;

use super::{FailingProgram, Finding};

/// A longer listing would bury the report; the folder has the whole program.
const MAX_LINES: usize = 200;

/// A file's name and its text.
type File = (String, String);

/// The report, and the file that its commands read if that is not the finding's own program.
pub(super) fn render(
    finding: &Finding,
    harness: &mut Harness,
    subject: Option<&dyn Subject>,
) -> Result<(String, Option<File>), Error> {
    let program = finding.smallest();
    let failure = &program.failure;
    let mut report = format!("# {}\n\n", title(program));
    report += &fenced("text", &failure.message);
    if let Some(invocation) = &failure.invocation {
        let run = format!("@{} with {}", invocation.entry, invocation.schedule);
        report +=
            &format!("The run: {}. Calls to declared functions count from 0.\n\n", span(&run));
    }
    let (module, mut recipe) = finding.open(program)?;
    recipe.schedules = if failure.invocation.is_some() { 0 } else { recipe.schedules };
    let tested = subject.and_then(|it| Some((it, Case::new(harness, module, recipe).ok()?)));
    let Some((subject, case)) = tested else {
        report += &format!("## Program\n\n{}", fenced("llvm", finding.text(program)));
        return Ok((report + &provenance(finding), None));
    };
    let Reproduction { input, commands, .. } =
        subject.reproduce(harness, &case, failure, &program.file);
    let (file, text) = (input.as_ref())
        .map_or((&*program.file, finding.text(program)), |(file, text)| (file.as_str(), text));
    let language = file.rsplit('.').next().filter(|&it| it != "ll").unwrap_or("llvm");
    report += &format!("## Program\n\nAs {}:\n\n{}", span(file), fenced(language, text));
    let lines: Vec<_> = commands.iter().map(|words| shell_line(words)).collect();
    report += &format!("## To reproduce\n\n{}", fenced("sh", &lines.join("\n")));
    report += &machine_sections(harness, subject, &case, failure).unwrap_or_default();
    report += &provenance(finding);
    for (version, result) in subject.other_versions(harness, &case, failure) {
        report += &format!("- With {}: {}\n", span(&version), span(&result));
    }
    Ok((report, input))
}

fn title(program: &FailingProgram) -> String {
    let signature = &program.failure.signature;
    let what = match signature.kind {
        Kind::MachineCheck => "code that breaks the ABI",
        Kind::InvalidIr => "invalid IR",
        Kind::CompilerCrash => "crash",
        Kind::CompilerHang => "hang",
        _ => "wrong code",
    };
    let culprit = match signature.stage.as_str() {
        BACK_END => format!("the {} back end", signature.lane),
        pass => span(pass),
    };
    format!("{}: {what} from {culprit}: {}", span(&signature.subject), span(&signature.class))
}

/// The traces, the unwinder's steps and the code, if the failure has a run and an object.
fn machine_sections(
    harness: &mut Harness,
    subject: &dyn Subject,
    case: &Case,
    failure: &Failure,
) -> Option<String> {
    failure.invocation.as_ref()?;
    let objects = subject.objects(harness, case, failure)?;
    let image = judge::link(case, &objects.iter().map(Vec::as_slice).collect::<Vec<_>>()).ok()?;
    let expected = &case.expectations[0];
    let actual = judge::run_once(harness, case, &image, expected).ok()?;
    let mut text = traces(&expected.trace, &actual);
    if !actual.run.steps.is_empty() {
        let steps: Vec<_> = actual.run.steps.iter().map(ToString::to_string).collect();
        text += &format!("## What the unwinder did\n\n{}", fenced("text", &steps.join("\n")));
    }
    if failure.signature.stage == BACK_END {
        let code = inspect(&image, None).ok()?;
        text += &format!("## Code and tables\n\n{}", fenced("text", &code));
    }
    Some(text)
}

fn traces(expected: &Trace, actual: &MachineRun) -> String {
    let mut shown = actual.trace.to_string();
    if let ehfuzz_emu::Outcome::Failed(failure) = &actual.run.outcome {
        let calls = shown.lines().take(actual.trace.events.len());
        shown =
            calls.map(|line| format!("{line}\n")).collect::<String>() + &format!(" end  {failure}");
    }
    format!(
        "## Traces\n\nExpected, by the interpreter:\n\n{}Actual, in the emulator:\n\n{}",
        fenced("text", &expected.to_string()),
        fenced("text", &shown)
    )
}

fn provenance(finding: &Finding) -> String {
    let info = &finding.info;
    let pipeline = &finding.smallest().failure.pipeline;
    let mut facts = vec![("Signature", finding.signature().to_string())];
    facts.extend(info.subject.iter().map(|subject| ("Compiler", subject.version.clone())));
    facts.push(("Passes", pipeline.passes.join(",")));
    facts.push(("Flags", pipeline.flags.join(" ")));
    let origin = info.origin.map(|it| format!(", seed {}, program {}", it.seed, it.index));
    facts.push(("Found by", format!("ehfuzz {}{}", info.ehfuzz, origin.unwrap_or_default())));
    let lines = facts.iter().filter(|(_, fact)| !fact.is_empty());
    let lines: String = lines.map(|(name, fact)| format!("- {name}: {}\n", span(fact))).collect();
    format!("## Versions\n\n{lines}")
}

/// More backticks than `text` has in a row, and at least `least`.
fn backticks(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn span(text: &str) -> String {
    let (ticks, text) = (backticks(text, 1), text.replace(['\n', '\r'], " "));
    let pad = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

fn fenced(language: &str, text: &str) -> String {
    let mut lines: Vec<&str> = text.trim_end().lines().collect();
    let more = format!("... and {} more lines", lines.len().saturating_sub(MAX_LINES));
    if lines.len() > MAX_LINES {
        lines.splice(MAX_LINES.., [more.as_str()]);
    }
    let fence = backticks(text, 3);
    format!("{fence}{language}\n{}\n{fence}\n\n", lines.join("\n"))
}

/// One line that a shell splits into exactly these words. A shell cannot pass a NUL byte at all.
pub(crate) fn shell_line(words: &[String]) -> String {
    let quote = |word: &String| {
        // An option reads better with only its value in quotes.
        let name = word.find('=').filter(|_| word.starts_with('-')).map_or(0, |at| at + 1);
        let plain = word[..name].chars().all(|c| c.is_ascii_alphanumeric() || "-=".contains(c));
        let (name, value) = word.split_at(if plain { name } else { 0 });
        let value = value.replace('\0', "");
        format!("{name}{}", shlex::try_quote(&value).expect("it has no NUL"))
    };
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_close_its_fence_or_its_span() {
        assert_eq!(fenced("llvm", "```\n# x"), "````llvm\n```\n# x\n````\n\n");
        assert_eq!(span("a`b\n# c"), "`` a`b # c ``");
    }

    #[test]
    fn words_stay_words_in_a_shell() {
        let words = ["opt", "-passes=default<O2>", "it's $(x)", ""].map(String::from);
        let script = format!("printf '[%s]' {}", shell_line(&words));
        let shell = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
        assert_eq!(shell.stdout, b"[opt][-passes=default<O2>][it's $(x)][]");
    }
}
