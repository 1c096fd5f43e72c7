//! The command lines of `opt` and `llc`.

use std::path::Path;
use std::process::Command;

use ehfuzz_ir::{Arch, Dialect, Module, Target, parse, print};

use super::Llvm;
use super::mixed::MIXED;
use crate::bench::Bench;
use crate::failure::{Checked, Reason, Trouble};
use crate::subject::crash;
use crate::tally::Step;
use crate::tools::{self, Finished};

/// A rewritten library call would change the trace, and the interpreter runs no vectors.
const OPT_FLAGS: [&str; 3] =
    ["-disable-simplify-libcalls", "-vectorize-loops=false", "-vectorize-slp=false"];
/// clang's default for x86. An older processor computes doubles with more precision than they have.
pub(super) const X86_PROCESSOR: &str = "-mcpu=pentium4";

const TUNABLES: &str = "GLIBC_TUNABLES";
/// Huge pages and long free lists save LLVM about a tenth of its time.
const QUICK_HEAP: &str =
    "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216:glibc.malloc.tcache_count=2000";

/// A module, with the text that LLVM wrote or will read.
#[derive(Clone)]
pub(super) struct Text {
    pub module: Module,
    pub text: String,
}

impl Text {
    /// Reads what `opt` wrote.
    pub(super) fn read(bench: &mut Bench, text: String) -> Checked<Text> {
        let module = bench.timed(Step::Text, |_| parse(&text)).map_err(|error| {
            Trouble::Inconclusive(
                Reason::Unsupported,
                format!("cannot read LLVM's output: {error}"),
            )
        })?;
        Ok(Text { module, text })
    }
}

pub(super) fn opt_args(passes: &[String]) -> Vec<String> {
    let fixed = OPT_FLAGS.into_iter().chain(["-S"]).map(String::from);
    [format!("-passes={}", passes.join(","))].into_iter().chain(fixed).collect()
}

pub(super) fn llc_args(flags: &[String], target: Target) -> Vec<String> {
    let mut words: Vec<_> = flags.iter().flat_map(|flag| flag.split_whitespace()).collect();
    words.retain(|&word| word != MIXED);
    if target.arch() == Arch::X86 && !words.iter().any(|word| word.contains("-mcpu")) {
        words.push(X86_PROCESSOR);
    }
    words.into_iter().chain(["-filetype=obj"]).map(String::from).collect()
}

fn command(program: &Path, args: &[String]) -> Command {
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

impl Llvm {
    pub(super) fn print(&self, bench: &mut Bench, module: Module) -> Text {
        let text = bench.timed(Step::Text, |_| print(&module, Dialect::llvm(self.tools.major)));
        Text { module, text }
    }

    /// Runs `passes`; with `limit`, only that many of the steps that they consist of.
    pub(super) fn opt(
        &self,
        bench: &mut Bench,
        input: &str,
        passes: &[String],
        limit: Option<usize>,
    ) -> Checked<String> {
        let mut args = opt_args(passes);
        args.extend(limit.map(|limit| format!("-opt-bisect-limit={limit}")));
        self.opt_with(bench, command(&self.tools.opt, &args), input)
    }

    /// Runs `passes` on several programs. One invalid result must not cost the others theirs, so
    /// LLVM's verifier is off here; `llc` runs it on every result that goes on.
    pub(super) fn opt_all(
        &self,
        bench: &mut Bench,
        input: &str,
        passes: &[String],
    ) -> Checked<String> {
        let mut args = opt_args(passes);
        args.push("-disable-verify".to_owned());
        self.opt_with(bench, for_batch(command(&self.tools.opt, &args)), input)
    }

    fn opt_with(&self, bench: &mut Bench, opt: Command, input: &str) -> Checked<String> {
        let done = bench.timed(Step::Opt, |_| self.run(opt, input))?;
        Ok(String::from_utf8_lossy(&crash::outcome("opt", done)?.stdout).into_owned())
    }

    /// The names of the steps that `passes` take on `input`, up to a crash if there is one.
    pub(super) fn steps(
        &self,
        bench: &mut Bench,
        input: &str,
        passes: &[String],
    ) -> Checked<Vec<String>> {
        let mut args = opt_args(passes);
        args.push(format!("-opt-bisect-limit={}", i32::MAX - 1));
        let done = bench.timed(Step::Opt, |_| self.start(&self.tools.opt, &args, input))?;
        let name = |line: &str| {
            let (_, rest) = line.strip_prefix("BISECT: running pass (")?.split_once(") ")?;
            Some(super::pipelines::pass_name(rest.split(" on ").next()?).to_owned())
        };
        Ok(done.stderr.lines().filter_map(name).collect())
    }

    pub(super) fn llc(
        &self,
        bench: &mut Bench,
        input: &str,
        flags: &[String],
        target: Target,
    ) -> Checked<Vec<u8>> {
        self.llc_with(bench, command(&self.tools.llc, &llc_args(flags, target)), input)
    }

    /// Compiles several programs.
    pub(super) fn llc_all(
        &self,
        bench: &mut Bench,
        input: &str,
        flags: &[String],
        target: Target,
    ) -> Checked<Vec<u8>> {
        self.llc_with(bench, for_batch(command(&self.tools.llc, &llc_args(flags, target))), input)
    }

    fn llc_with(&self, bench: &mut Bench, llc: Command, input: &str) -> Checked<Vec<u8>> {
        let done = bench.timed(Step::Llc, |_| self.run(llc, input))?;
        Ok(crash::outcome("llc", done)?.stdout)
    }

    pub(super) fn start(&self, program: &Path, args: &[String], input: &str) -> Checked<Finished> {
        self.run(command(program, args), input)
    }

    fn run(&self, mut command: Command, input: &str) -> Checked<Finished> {
        tools::run(&mut command, input.as_bytes(), self.options.limits())
            .map_err(|error| Trouble::Inconclusive(Reason::Limit, error.to_string()))
    }
}
