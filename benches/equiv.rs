//! Measures the z3 checks on generated programs, on one core.
//!
//! `cargo bench --bench equiv -- opt=1000 mutants=1000 passes=200 dominance=1000` runs each part on
//! that many cases. `opt-programs` and `mutant-programs` take whole programs, with loops and calls.
//! `keep=DIR` saves the pairs that were slow or got an unwanted answer.

use std::collections::BTreeMap;
use std::error::Error;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use ehfuzz_compiler::{Faults, Pass, lower};
use ehfuzz_gen::{Config, Program, from_seed, perturb};
use ehfuzz_ir::{Module, Op};
use ehfuzz_oracle::smt::{Dominance, EquivOptions, Equivalence, Solver};
use ehfuzz_oracle::{DEFAULT_SCHEDULES, Interpreter, Refinement};

const PIPELINES: [&str; 7] = [
    "sroa",
    "instcombine<no-verify-fixpoint>",
    "simplifycfg",
    "gvn",
    "win-eh-prepare",
    "sroa,instcombine<no-verify-fixpoint>,simplifycfg,gvn",
    "default<O2>",
];
const DEFAULT_PARTS: [&str; 4] = ["opt=100", "mutants=100", "passes=100", "dominance=1000"];
const TIME_LIMIT: Duration = Duration::from_secs(10);
const SLOW: Duration = Duration::from_secs(1);

/// Two versions of a program, and what made the second.
struct Pair {
    label: String,
    entry: String,
    versions: [Module; 2],
}

type Made = Result<Option<Pair>, Box<dyn Error>>;

fn main() -> Result<(), Box<dyn Error>> {
    let mut args: Vec<_> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if args.is_empty() {
        args = DEFAULT_PARTS.map(String::from).into();
    }
    let keep = args.iter().find_map(|arg| arg.strip_prefix("keep=")).map(PathBuf::from);
    for arg in args.iter().filter(|arg| !arg.starts_with("keep=")) {
        let (part, count) = arg.split_once('=').ok_or("an argument is PART=COUNT or keep=DIR")?;
        let (make, options, wanted): (fn(u64) -> Made, _, _) = match part {
            "opt" => (|seed| optimised(seed, true), EquivOptions::default(), "proved"),
            "mutants" => (|seed| mutated(seed, true), EquivOptions::default(), "refuted"),
            "opt-programs" => (|seed| optimised(seed, false), EquivOptions::quick(), "proved"),
            "mutant-programs" => (|seed| mutated(seed, false), EquivOptions::quick(), "refuted"),
            "passes" => (transformed, EquivOptions::quick(), "proved"),
            "dominance" => {
                dominance(count.parse()?);
                continue;
            }
            _ => return Err(
                "the parts are opt, mutants, opt-programs, mutant-programs, passes and dominance"
                    .into(),
            ),
        };
        println!("{part}: {count} pairs");
        let pairs = (0..).filter_map(|seed| make(seed).transpose()).take(count.parse()?);
        measure(pairs, options, wanted, keep.as_ref())?;
    }
    Ok(())
}

fn measure(
    pairs: impl Iterator<Item = Result<Pair, Box<dyn Error>>>,
    mut options: EquivOptions,
    wanted: &str,
    keep: Option<&PathBuf>,
) -> Result<(), Box<dyn Error>> {
    let (mut solver, mut times, mut answers) = (Solver::new(), Vec::new(), BTreeMap::new());
    for pair in pairs {
        let Pair { label, entry, versions } = pair?;
        options.function = Some(entry);
        let start = Instant::now();
        let verdict = solver.equiv(&versions[0], &versions[1], &options).remove(0).verdict;
        let time = start.elapsed();
        let answer = match verdict {
            _ if time > TIME_LIMIT => "over 10 s".to_owned(),
            Equivalence::Refuted(_) => "refuted".to_owned(),
            _ => verdict.to_string(),
        };
        if let Some(folder) = keep.filter(|_| time > SLOW || !answer.starts_with(wanted)) {
            println!("  {label}: {answer}, in {time:.1?}");
            std::fs::create_dir_all(folder)?;
            for (module, side) in versions.iter().zip(["before", "after"]) {
                std::fs::write(folder.join(format!("{label}-{side}.ll")), module.to_string())?;
            }
        }
        *answers.entry(answer).or_insert(0) += 1;
        times.push(time);
    }
    answers.iter().for_each(|(answer, count)| println!("{count:>7}  {answer}"));
    print_times(times);
    Ok(())
}

fn print_times(mut times: Vec<Duration>) {
    times.sort();
    let Some(worst) = times.last() else { return };
    let [median, high] = [50, 95].map(|percent| times[times.len() * percent / 100]);
    let mean = times.iter().sum::<Duration>() / times.len() as u32;
    println!("  time: median {median:.2?}, mean {mean:.2?}, 95% {high:.2?}, worst {worst:.2?}");
}

fn program(seed: u64, single_function: bool, for_llvm: bool) -> Program {
    let mut config = Config::default();
    (config.single_function, config.for_llvm) = (single_function, for_llvm);
    from_seed(seed, &config)
}

fn scope(single: bool) -> &'static str {
    if single { "function" } else { "program" }
}

fn opt(text: &str, pipeline: &str) -> Result<Option<Module>, Box<dyn Error>> {
    let mut command = Command::new("opt-22");
    command
        .args(["-S", "-disable-simplify-libcalls", "-passes", pipeline])
        .env("LLVM_DISABLE_SYMBOLIZATION", "1");
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    let mut child =
        child.map_err(|error| format!("cannot run opt-22 ({error}); try `make setup`"))?;
    child.stdin.take().ok_or("opt-22 has no input")?.write_all(text.as_bytes())?;
    let output = child.wait_with_output()?;
    if !output.status.success() {
        println!("  opt-22 -passes={pipeline} failed on a program, which is left out");
        return Ok(None);
    }
    Ok(Some(ehfuzz_ir::parse(std::str::from_utf8(&output.stdout)?)?))
}

/// The kind of each instruction of `entry`, and how many values it uses.
fn instructions(module: &Module, entry: &str) -> Vec<(std::mem::Discriminant<Op>, usize)> {
    let functions = module.functions.values().filter(|function| function.name() == entry);
    let described = functions.flat_map(|function| {
        function.insts().map(|(_, inst)| {
            let mut uses = 0;
            function[inst].op.for_each_use(|_| uses += 1);
            (std::mem::discriminant(&function[inst].op), uses)
        })
    });
    described.collect()
}

/// A loop-free function, or a whole program, that `opt` has changed in more than names, and that keeps an invoke.
fn optimised(seed: u64, single: bool) -> Made {
    let Program { module: mut before, target, entry, .. } = program(seed, single, true);
    lower(&mut before, target, Faults::default())?;
    let Some(after) = opt(&before.to_string(), PIPELINES[seed as usize % PIPELINES.len()])? else {
        return Ok(None);
    };
    let mut functions = after.functions.values().filter(|function| function.name() == entry);
    let invokes =
        functions.any(|it| it.insts().any(|(_, inst)| matches!(it[inst].op, Op::Invoke { .. })));
    let changed = instructions(&before, &entry) != instructions(&after, &entry);
    Ok((invokes && changed).then(|| Pair {
        label: format!("opt-{seed}-{}", scope(single)),
        entry,
        versions: [before, after],
    }))
}

/// A loop-free function, or a whole program, and a mutant whose trace differs in the interpreter.
fn mutated(seed: u64, single: bool) -> Made {
    let Program { module, target, entry, .. } = program(seed, single, false);
    let Some(mutant) = perturb(&module, seed) else { return Ok(None) };
    let before = Interpreter::new(&module, target);
    let after = before.transformed(&mutant.module);
    let trials = before.explore(&entry, seed, DEFAULT_SCHEDULES).trials;
    let differs = trials
        .iter()
        .any(|it| matches!(after.refines(&entry, &it.schedule, &it.trace), Refinement::Differs(_)));
    Ok(differs.then(|| Pair {
        label: format!("mutant-{seed}-{}", scope(single)),
        entry,
        versions: [module.clone(), mutant.module.clone()],
    }))
}

/// A whole program, and what one built-in pass or the lowering has made of it.
fn transformed(seed: u64) -> Made {
    let Program { module, target, entry, .. } = from_seed(seed, &Config::default());
    let mut after = module.clone();
    let changed = match Pass::ALL.get(seed as usize % (Pass::ALL.len() + 1)) {
        Some(pass) => pass.run(&mut after, Faults::default()),
        None => lower(&mut after, target, Faults::default())?,
    };
    Ok(changed.then(|| Pair { label: format!("pass-{seed}"), entry, versions: [module, after] }))
}

fn dominance(count: u64) {
    let modules: Vec<_> =
        (0..count).map(|seed| from_seed(seed, &Config::default()).module).collect();
    let size = modules.iter().map(Module::instruction_count).sum::<usize>() / modules.len().max(1);
    let mut solver = Solver::new();
    let mut time = |module| {
        let start = Instant::now();
        assert_eq!(solver.check_dominance(module), Dominance::Holds);
        start.elapsed()
    };
    let (first, again) = modules.iter().map(|module| (time(module), time(module))).unzip();
    println!("dominance: {count} modules, of {size} instructions on average");
    print_times(first);
    println!("the same, checked again");
    print_times(again);
}
