//! `ehfuzz check`.

use std::path::PathBuf;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use ehfuzz_harness::error::Error;
use ehfuzz_harness::judge::too_large_for_z3;
use ehfuzz_ir::{Violation, lint, verify};
use ehfuzz_oracle::smt::{Dominance, DominanceViolation, Solver};
use serde::Serialize;
use serde_json::json;

use super::{Status, complain, output};
use crate::campaign::SUMMARY_VERSION;
use crate::console;
use crate::input::IrFile;

/// Check dominance, phis and pad rules, with the verifier and with z3
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  clang -S -emit-llvm --target=x86_64-pc-windows-msvc a.cpp -o - | ehfuzz check -")]
pub(super) struct Args {
    /// Modules in LLVM's text form, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Also warn of a lifetime that some path leaves open
    #[arg(long)]
    lint: bool,
    /// Print the violations as one JSON object
    #[arg(long)]
    json: bool,
}

/// A violation or a warning.
#[derive(Serialize)]
struct Diagnostic {
    file: String,
    line: u32,
    rule: &'static str,
    warning: bool,
    symbol: String,
    cause: String,
    /// A path through the function that shows it.
    path: Option<String>,
    /// LLVM's verifier lets it pass.
    #[serde(skip)]
    is_stricter: bool,
}

impl Args {
    pub(super) fn run(self) -> Result<Status, Error> {
        let mut solver = Solver::new();
        let mut all = Vec::new();
        let mut worst = Status::Clean;
        for path in &self.files {
            let source = match IrFile::read(path) {
                Ok(source) => source,
                Err(error) => {
                    worst = worst.max(complain(error));
                    continue;
                }
            };
            let (mut found, status) = check(&source, &mut solver);
            if self.lint && status == Status::Clean {
                found.extend(
                    lint(&source.module).iter().map(|it| Diagnostic::of(&source, it, true)),
                );
            }
            if !self.json {
                output::print(render(&source, &found))?;
                if status == Status::Clean {
                    output::line(format_args!("{}: valid", source.name))?;
                }
            }
            worst = worst.max(status);
            all.extend(found);
        }
        if self.json {
            output::json(&json!({ "version": SUMMARY_VERSION, "violations": all }))?;
        }
        Ok(worst)
    }
}

/// Prints the violations of a program that another command needs valid, and gives a status if it has any.
pub(super) fn refuse_invalid(source: &IrFile) -> Option<Status> {
    let violations = verify(&source.module);
    let found: Vec<_> = violations.iter().map(|it| Diagnostic::of(source, it, false)).collect();
    (!found.is_empty()).then(|| {
        console::note(render(source, &found).trim_end());
        Status::Found
    })
}

/// What the verifier and z3 find. Where both see a fault, the path is z3's.
fn check(source: &IrFile, solver: &mut Solver) -> (Vec<Diagnostic>, Status) {
    let module = &source.module;
    let (mut by_z3, mut status) = (Vec::new(), Status::Clean);
    match solver.check_dominance(module) {
        Dominance::Holds => {}
        Dominance::Violated(violations) => by_z3 = violations,
        Dominance::Unknown(function) => {
            let (name, function) = (&source.name, module.functions[function].name());
            status = complain(Error::NoVerdict(format!("{name}: {}", too_large_for_z3(function))));
        }
    }
    by_z3.sort_by_key(|it| (it.function, it.user));
    let mut found = Vec::new();
    for violation in verify(module) {
        let place =
            violation.function.zip(violation.inst).filter(|_| violation.rule.is_dominance());
        let twin =
            place.and_then(|at| by_z3.binary_search_by_key(&at, |it| (it.function, it.user)).ok());
        let mut diagnostic = Diagnostic::of(source, &violation, false);
        if let Some(twin) = twin.map(|at| &by_z3[at]).filter(|twin| !twin.path.is_empty()) {
            diagnostic.path = Some(twin.describe_path(module));
        }
        found.push(diagnostic);
    }
    if found.is_empty() {
        found.extend(by_z3.iter().map(|violation| Diagnostic::of_z3(source, violation)));
    }
    if !found.is_empty() {
        status = Status::Found;
    }
    (found, status)
}

impl Diagnostic {
    fn of(source: &IrFile, violation: &Violation, warning: bool) -> Diagnostic {
        Diagnostic {
            file: source.name.clone(),
            line: violation.line,
            rule: violation.rule.name(),
            warning,
            symbol: violation.symbol.clone(),
            cause: violation.cause.clone(),
            path: violation.witness.as_ref().map(|it| it.text.clone()).filter(|it| !it.is_empty()),
            is_stricter: !warning && violation.rule.is_stricter_than_llvm(),
        }
    }

    fn of_z3(source: &IrFile, violation: &DominanceViolation) -> Diagnostic {
        let function = &source.module.functions[violation.function];
        Diagnostic {
            file: source.name.clone(),
            line: function[violation.user].line,
            rule: "dominance",
            warning: false,
            symbol: function.name().to_owned(),
            cause: violation.describe(&source.module),
            path: None,
            is_stricter: false,
        }
    }
}

/// Each diagnostic with its line of the source.
fn render(source: &IrFile, diagnostics: &[Diagnostic]) -> String {
    let lines: Vec<&str> =
        if diagnostics.is_empty() { Vec::new() } else { source.text.lines().collect() };
    let rendered = diagnostics.iter().map(|it| {
        let level = if it.warning { Level::WARNING } else { Level::ERROR };
        let title = format!("in @{}: {}", it.symbol, it.cause);
        let mut group = Group::with_title(level.primary_title(title).id(it.rule));
        group = match lines.get((it.line as usize).wrapping_sub(1)) {
            Some(line) => {
                let line = line.trim_end();
                let code = line.len() - line.trim_start().len()..line.len();
                let snippet = Snippet::source(line).line_start(it.line as usize).path(&it.file);
                group.element(snippet.annotation(AnnotationKind::Primary.span(code)))
            }
            None => group.element(Origin::path(&it.file)),
        };
        let path = it.path.iter().map(|path| Level::NOTE.message(format!("path: {path}")));
        let stricter =
            it.is_stricter.then(|| Level::NOTE.message("LLVM's verifier has no such rule"));
        Renderer::styled().render(&[group.elements(path).elements(stricter)]) + "\n\n"
    });
    rendered.collect()
}
