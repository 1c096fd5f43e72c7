//! Programs a second on one core: ehfuzz's subjects beside what a user would run instead.
//!
//! `make bench [SCALE=1]`, on an idle machine. The scale multiplies every count.
//! A shared machine's speed drifts, so each row is set against the script just before and after it.

mod campaigns;
#[path = "../common/fuzzer.rs"]
mod fuzzer;
mod known;
mod scripts;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

const EHFUZZ: &str = env!("CARGO_BIN_EXE_ehfuzz");
/// The release that `make bench` installs.
const LLVM: u32 = 22;
/// Further subjects, where `N` is that release, each with a target and a number of programs.
const OTHERS: [(&str, &str, f64); 6] = [
    ("llvm-N", "x86", 1024.0),
    ("llvm-N", "arm64-msvc", 1024.0),
    ("llvm-N", "linux-x64", 1024.0),
    ("llvm-N", "linux-arm64", 1024.0),
    ("clang-N", "linux-x64", 256.0),
    ("gcc", "linux-x64", 256.0),
];

fn main() {
    let scale: f64 = std::env::args().find_map(|it| it.parse().ok()).unwrap_or(1.0);
    let count = |usual: f64| (usual * scale).ceil() as u64;
    let scratch = tempfile::tempdir().expect("a temporary folder");
    let dir = scratch.path();

    let script = scripts::ClangAndWine::start(dir);
    let mut before = script.rate(count(30.0));
    println!("{:<44} {:>7} {:>7} {:>7}", "programs a second", "rate", "script", "ratio");
    let mut row = |name: &str, rate: f64| {
        let after = script.rate(count(30.0));
        let script = std::mem::replace(&mut before, after).midpoint(after);
        println!("{name:<44} {rate:>7.1} {script:>7.2} {:>7.1}", rate / script);
    };
    let builtin = campaigns::run(dir, "builtin", 1, count(4096.0));
    row("the built-in subject", builtin.rate());
    let two = campaigns::run(dir, "builtin", 2, count(8192.0));
    row("the same, two jobs on two cores", two.rate());
    let mut target = on_one_core(dir, &fuzzer::path());
    target.env("EHFUZZ_TARGET", "x64");
    let programs = count(4096.0);
    let fuzz = || assert_eq!(fuzzer::fuzz(target, 1, programs), (programs, false));
    row("the same under cargo fuzz", rate(programs, fuzz));
    let llvm = campaigns::run(dir, &format!("llvm-{LLVM}"), 1, count(4096.0));
    row("the LLVM subject", llvm.rate());
    row("opt and llc alone, started for each call", campaigns::llvm_alone(dir, count(4096.0)));
    for (subject, target, programs) in OTHERS {
        let subject = subject.replace('N', &LLVM.to_string());
        let args = ["--subject", &subject, "--target", target];
        let campaign = campaigns::run_with(dir, &args, 1, 1, count(programs));
        row(&format!("{subject} for {target}"), campaign.rate());
    }
    row("Csmith and clang twice", scripts::csmith(dir, count(30.0)));

    println!("\ntwo jobs over one: {:.2}", two.rate() / builtin.rate());
    println!("the LLVM subject outside LLVM: {:.0}%", llvm.share_outside_llvm() * 100.0);
    println!(
        "\nmilliseconds a program\n  built-in: {}\n  LLVM: {}",
        builtin.stages(),
        llvm.stages()
    );
    known::report(dir, count(4096.0));
}

/// A command in `dir` that keeps to one core, as do its children.
fn on_one_core(dir: &Path, program: &str) -> Command {
    let mut command = Command::new("taskset");
    command.args(["-c", "0", program]).current_dir(dir).stdin(Stdio::null());
    command
}

/// What a command that must succeed prints.
fn output(command: &mut Command) -> Vec<u8> {
    let done = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(done.status.success(), "{command:?}: {}", String::from_utf8_lossy(&done.stderr));
    done.stdout
}

/// How many programs a second `work` gets through.
fn rate(programs: u64, work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    programs as f64 / started.elapsed().as_secs_f64()
}
