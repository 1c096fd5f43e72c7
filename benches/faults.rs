//! How many programs it takes to find each planted fault, over many seeds.
//!
//! `cargo bench --bench faults -- [SEEDS] [FAULT...]`

use std::collections::BTreeSet;
use std::process::ExitCode;
use std::sync::Mutex;
use std::thread;

use ehfuzz::{Kind, Tester};
use ehfuzz_compiler::Fault;

const DEFAULT_SEEDS: u64 = 20;
/// A fault that takes longer counts as missed.
const MAX_PROGRAMS: u64 = 3000;

struct Power {
    fault: Fault,
    /// For each seed, sorted; `u64::MAX` for a miss.
    programs: Vec<u64>,
    checks: BTreeSet<Kind>,
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
    let seeds = arguments.iter().find_map(|it| it.parse().ok()).unwrap_or(DEFAULT_SEEDS);
    let named: Vec<Fault> = arguments.iter().filter_map(|it| it.parse().ok()).collect();
    let queue = Mutex::new(Fault::all().filter(|it| named.is_empty() || named.contains(it)));
    let results = Mutex::new(Vec::new());
    println!("{:<44} {:>6} {:>6}  found by", "fault", "median", "worst");
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(fault) = queue.lock().ok().and_then(|mut queue| queue.next()) {
                    let power = measure(fault, seeds);
                    let checks: Vec<_> = power.checks.iter().map(Kind::to_string).collect();
                    let (median, worst) = (shown(median(&power.programs)), shown(power.worst()));
                    println!("{fault:<44} {median:>6} {worst:>6}  {}", checks.join(", "));
                    results.lock().unwrap().push(power);
                }
            });
        }
    });
    summarise(&results.into_inner().unwrap(), seeds)
}

fn measure(fault: Fault, seeds: u64) -> Power {
    let mut tester = Tester::with_faults(&[fault.name()]).expect("the fault is in the catalogue");
    let mut power = Power { fault, programs: Vec::new(), checks: BTreeSet::new() };
    for seed in 1..=seeds {
        let first = (0..MAX_PROGRAMS).find_map(|index| {
            Some((index + 1, tester.test_generated(seed, index).findings.pop()?))
        });
        power.programs.push(first.as_ref().map_or(u64::MAX, |(programs, _)| *programs));
        power.checks.extend(first.map(|(_, found)| found.kind));
    }
    power.programs.sort_unstable();
    power
}

impl Power {
    fn worst(&self) -> u64 {
        self.programs.last().copied().unwrap_or(u64::MAX)
    }
}

fn summarise(results: &[Power], seeds: u64) -> ExitCode {
    let mut medians: Vec<u64> = results.iter().map(|power| median(&power.programs)).collect();
    medians.sort_unstable();
    let count = |test: fn(&Power) -> bool| results.iter().filter(|power| test(power)).count();
    let missed = count(|power| power.worst() == u64::MAX);
    println!("\n{} faults, {seeds} seeds; missed on some seed: {missed}", results.len());
    println!("median of the medians: {} programs", shown(median(&medians)));
    let by_execution = count(|power| {
        let executed = |kind| matches!(kind, &Kind::Mismatch | &Kind::MachineCheck);
        !power.checks.is_empty() && power.checks.iter().all(executed)
    });
    println!("found only by execution: {by_execution}");
    let mut only_on = std::collections::BTreeMap::<_, usize>::new();
    for arch in results.iter().filter_map(|power| power.fault.only_on()) {
        *only_on.entry(arch.name()).or_default() += 1;
    }
    only_on.iter().for_each(|(arch, count)| println!("only on {arch}: {count}"));
    ExitCode::from(u8::from(missed > 0))
}

/// The upper median of sorted numbers.
fn median(sorted: &[u64]) -> u64 {
    sorted.get(sorted.len() / 2).copied().unwrap_or(u64::MAX)
}

fn shown(programs: u64) -> String {
    if programs == u64::MAX { "missed".to_owned() } else { programs.to_string() }
}
