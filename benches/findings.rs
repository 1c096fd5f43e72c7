//! How many distinct findings each planted fault gives, and how small and how soon they are reduced.
//!
//! `cargo bench --bench findings -- [PROGRAMS] [FAULT...]`

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use ehfuzz_compiler::Fault;
use serde_json::Value;

const DEFAULT_PROGRAMS: u64 = 1500;

/// One finding after its reduction.
struct Reduced {
    instructions: u64,
    seconds: f64,
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let programs = arguments.iter().find_map(|it| it.parse().ok()).unwrap_or(DEFAULT_PROGRAMS);
    let named: Vec<Fault> = arguments.iter().filter_map(|it| it.parse().ok()).collect();
    let (mut distinct, mut all) = (Vec::new(), Vec::new());
    println!("{:<44} {:>8}  instructions (seconds) of each", "fault", "findings");
    for fault in Fault::all().filter(|it| named.is_empty() || named.contains(it)) {
        let reduced = measure(fault, programs);
        let each = reduced.iter().map(|it| format!("{} ({:.1})", it.instructions, it.seconds));
        println!("{fault:<44} {:>8}  {}", reduced.len(), each.collect::<Vec<_>>().join(", "));
        distinct.push(reduced.len() as f64);
        all.extend(reduced);
    }
    println!("\n{} faults, {programs} programs each, {} findings", distinct.len(), all.len());
    summarise("distinct findings of a fault", distinct);
    summarise("instructions", all.iter().map(|it| it.instructions as f64).collect());
    summarise("seconds", all.iter().map(|it| it.seconds).collect());
}

fn measure(fault: Fault, programs: u64) -> Vec<Reduced> {
    let out = tempfile::tempdir().expect("a temporary folder");
    let (programs, fault) = (format!("--programs={programs}"), format!("--inject={fault}"));
    ehfuzz(&["run", "--seed=1", "--no-reduce", &programs, &fault, "--out"], out.path());
    let folders = std::fs::read_dir(out.path().join("findings")).into_iter().flatten();
    let reduce = |folder: &Path| {
        let started = Instant::now();
        ehfuzz(&["reduce"], folder);
        let seconds = started.elapsed().as_secs_f64();
        let record = std::fs::read(folder.join("finding.json")).unwrap();
        let record: Value = serde_json::from_slice(&record).unwrap();
        let instructions = record["reduced"]["instructions"].as_u64().expect("it was reduced");
        Reduced { instructions, seconds }
    };
    folders.map(|folder| reduce(&folder.unwrap().path())).collect()
}

fn ehfuzz(args: &[&str], path: &Path) {
    let done = Command::new(env!("CARGO_BIN_EXE_ehfuzz")).args(args).arg(path).output().unwrap();
    assert_ne!(done.status.code(), Some(2), "{}", String::from_utf8_lossy(&done.stderr));
}

fn summarise(what: &str, mut values: Vec<f64>) {
    values.sort_by(f64::total_cmp);
    if let Some(worst) = values.last() {
        println!("{what}: median {:.1}, worst {worst:.1}", values[values.len() / 2]);
    }
}
