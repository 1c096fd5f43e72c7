//! The command lines of `opt` and `llc`.

use std::path::Path;
use std::process::Command;

use ehfuzz_ir::{Dialect, Module, Target, parse, print};
use tempfile::TempDir;

use super::mixed::MIXED;
use super::sections::HotBlocks;
use super::{Llvm, causes};
use crate::error::{Error, IoContext};
use crate::subject::crash;
use crate::tally::Activity;
use crate::tools::{self, Finished};
use crate::verdict::{CheckResult, Reason, TestError};
use crate::{Harness, outage};

/// A rewritten library call would change the trace, and the interpreter runs no vectors.
const OPT_FLAGS: [&str; 3] =
    ["-disable-simplify-libcalls", "-vectorize-loops=false", "-vectorize-slp=false"];

const TUNABLES: &str = "GLIBC_TUNABLES";
/// Huge pages and long free lists save LLVM about a tenth of its time.
const QUICK_HEAP: &str =
    "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216:glibc.malloc.tcache_count=2000";

/// A module, with the text that LLVM wrote or will read.
#[derive(Clone)]
pub(super) struct PrintedModule {
    pub module: Module,
    pub text: String,
}

impl PrintedModule {
    /// Reads what `opt` wrote.
    pub(super) fn read(harness: &mut Harness, text: String) -> CheckResult<PrintedModule> {
        let module = harness.timed(Activity::Text, |_| parse(&text)).map_err(|error| {
            TestError::Inconclusive(
                Reason::Unsupported,
                format!("cannot read LLVM's output: {error}"),
            )
        })?;
        Ok(PrintedModule { module, text })
    }
}

pub(super) fn opt_args(passes: &[String]) -> Vec<String> {
    let fixed = OPT_FLAGS.into_iter().chain(["-S"]).map(String::from);
    [format!("-passes={}", passes.join(","))].into_iter().chain(fixed).collect()
}

fn llc_args(flags: &[String], target: Target) -> Vec<String> {
    let mut words: Vec<_> = flags.iter().flat_map(|flag| flag.split_whitespace()).collect();
    words.retain(|&word| word != MIXED && !causes::is_remedy(word));
    let names_processor = words.iter().any(|word| word.contains("-mcpu"));
    let processor = target.processor().filter(|_| !names_processor).map(|it| format!("-mcpu={it}"));
    words.into_iter().map(String::from).chain(processor).chain(["-filetype=obj".into()]).collect()
}

pub(super) fn command(program: &Path, args: &[String]) -> Command {
    let mut command = Command::new(program);
    // A symbolised backtrace takes seconds.
    command.args(args).args(["-o", "-"]).env("LLVM_DISABLE_SYMBOLIZATION", "1");
    command
}

/// Only a batch gets the quicker heap. A new finding comes from a call alone, which must behave as
/// the command in its report does, even if the fault is a use of freed memory.
fn for_batch(mut command: Command) -> Command {
    if std::env::var_os(TUNABLES).is_none() {
        command.env(TUNABLES, QUICK_HEAP);
    }
    command
}

fn into_text(output: Vec<u8>) -> String {
    String::from_utf8_lossy(&output).into_owned()
}

impl Llvm {
    /// The arguments that compile IR on standard input with these flags of `llc`'s.
    pub(super) fn llc_args(&self, flags: &[String], target: Target) -> Vec<String> {
        if !self.tools.is_clang_alone {
            return llc_args(flags, target);
        }
        let fixed = [
            "-target",
            target.triple(),
            "-w",
            "-Xclang",
            "-disable-llvm-passes",
            "-c",
            "-x",
            "ir",
            "-",
        ];
        let words = flags.iter().flat_map(|flag| flag.split_whitespace());
        let own = words.flat_map(|word| {
            (!word.starts_with("-O")).then_some("-mllvm").into_iter().chain([word])
        });
        fixed.into_iter().chain(own).map(String::from).collect()
    }

    pub(super) fn print(&self, harness: &mut Harness, module: Module) -> PrintedModule {
        let text =
            harness.timed(Activity::Text, |_| print(&module, Dialect::llvm(self.tools.major)));
        PrintedModule { module, text }
    }

    /// Runs `passes`; with `limit`, only that many of the steps that they consist of.
    pub(super) fn opt(
        &self,
        harness: &mut Harness,
        input: &str,
        passes: &[String],
        limit: Option<usize>,
    ) -> CheckResult<String> {
        let mut args = self.opt_args(passes);
        args.extend(limit.map(|limit| format!("-opt-bisect-limit={limit}")));
        let opt = command(&self.tools.opt, &args);
        self.recent.or_run(opt, input, |opt| self.opt_with(harness, opt, input)).map(into_text)
    }

    /// Runs `passes` on several programs. One invalid result must not cost the others theirs, so
    /// LLVM's verifier is off here; `llc` runs it on every result that goes on.
    pub(super) fn opt_all(
        &self,
        harness: &mut Harness,
        input: &str,
        passes: &[String],
    ) -> CheckResult<String> {
        let mut args = self.opt_args(passes);
        args.push("-disable-verify".to_owned());
        self.opt_with(harness, for_batch(command(&self.tools.opt, &args)), input).map(into_text)
    }

    fn opt_with(&self, harness: &mut Harness, opt: Command, input: &str) -> CheckResult<Vec<u8>> {
        let done = harness.timed(Activity::Opt, |_| self.run(opt, input))?;
        Ok(crash::outcome("opt", done)?.stdout)
    }

    /// The names of the steps that `passes` take on `input`, up to a crash if there is one.
    pub(super) fn steps(
        &self,
        harness: &mut Harness,
        input: &str,
        passes: &[String],
    ) -> CheckResult<Vec<String>> {
        let mut args = self.opt_args(passes);
        args.push(format!("-opt-bisect-limit={}", i32::MAX - 1));
        let done = harness.timed(Activity::Opt, |_| self.start(&self.tools.opt, &args, input))?;
        let name = |line: &str| {
            let (_, rest) = line.strip_prefix("BISECT: running pass (")?.split_once(") ")?;
            Some(super::pipelines::pass_name(rest.split(" on ").next()?).to_owned())
        };
        Ok(done.stderr.lines().filter_map(name).collect())
    }

    pub(super) fn llc(
        &self,
        harness: &mut Harness,
        input: &str,
        flags: &[String],
        target: Target,
    ) -> CheckResult<Vec<u8>> {
        let llc = command(&self.tools.llc, &self.llc_args(flags, target));
        self.recent.or_run(llc, input, |llc| self.llc_with(harness, llc, input))
    }

    /// Compiles several programs.
    pub(super) fn llc_all(
        &self,
        harness: &mut Harness,
        input: &str,
        flags: &[String],
        target: Target,
    ) -> CheckResult<Vec<u8>> {
        self.llc_with(
            harness,
            for_batch(command(&self.tools.llc, &self.llc_args(flags, target))),
            input,
        )
    }

    fn llc_with(&self, harness: &mut Harness, llc: Command, input: &str) -> CheckResult<Vec<u8>> {
        let done = harness.timed(Activity::Llc, |_| self.run(llc, input))?;
        Ok(crash::outcome("llc", done)?.stdout)
    }

    pub(super) fn start(
        &self,
        program: &Path,
        args: &[String],
        input: &str,
    ) -> CheckResult<Finished> {
        self.run(command(program, args), input)
    }

    /// If `command` reads a list of hot blocks, writes that for `input` and has it run beside the list.
    pub(super) fn write_section_list(
        &self,
        command: &mut Command,
        input: &str,
    ) -> Result<Option<TempDir>, Error> {
        let words = command.get_args().filter_map(|word| word.to_str());
        let Some(list) = HotBlocks::among(words, self.tools.major) else { return Ok(None) };
        let folder = tools::scratch_folder()?;
        let path = folder.path().join(list.file);
        std::fs::write(&path, list.text(input)).doing("write", &path)?;
        command.current_dir(folder.path());
        Ok(Some(folder))
    }

    fn run(&self, mut command: Command, input: &str) -> CheckResult<Finished> {
        let _folder = self.write_section_list(&mut command, input).map_err(outage::record)?;
        let name = command.get_program().display().to_string();
        tools::run_compiler_of(
            &self.residents,
            &name,
            &mut command,
            input.as_bytes(),
            self.options.limits(),
        )
    }
}
