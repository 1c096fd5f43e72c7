//! How time and memory grow with the program. It needs GNU `time`.
//!
//! `cargo bench --bench scale -- [SHAPE...] [COMMAND...]`

mod shapes;

use std::path::Path;
use std::process::Command;

/// The size of a generated program, ten times that, and a hundred times.
const SIZES: [usize; 3] = [100, 1000, 10_000];

const COMMANDS: [(&str, &str); 4] = [
    ("check", "check a.ll"),
    ("compile", "compile a.ll -o a.obj"),
    ("diff", "diff a.ll --entry f --passes="),
    ("reduce", "reduce a.ll --entry f --passes= --inject state-ends-at-return-address"),
];

fn main() {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let folder = tempfile::tempdir().expect("a temporary folder");
    println!("| shape | command | 1× | 10× | 100× |\n|---|---|---|---|---|");
    for (command, arguments) in chosen(&COMMANDS, &words) {
        for (shape, text) in chosen(shapes::SHAPES, &words) {
            let cells = SIZES.map(|size| {
                std::fs::write(folder.path().join("a.ll"), text(size)).expect("a writable folder");
                measure(folder.path(), arguments)
            });
            println!("| {shape} | {command} | {} |", cells.join(" | "));
        }
    }
}

/// The rows that `words` name, or all if they name none.
fn chosen<'a, T: Copy>(rows: &[(&'a str, T)], words: &[String]) -> Vec<(&'a str, T)> {
    let named = |row: &(&str, T)| words.iter().any(|word| word == row.0);
    let all = !rows.iter().any(named);
    rows.iter().copied().filter(|row| all || named(row)).collect()
}

/// Processor time and peak memory, and the exit code unless it is 0.
fn measure(folder: &Path, arguments: &str) -> String {
    let mut command = Command::new("time");
    command.args(["-f", "%U %S %M %x", env!("CARGO_BIN_EXE_ehfuzz")]).args(arguments.split(' '));
    let output = command.current_dir(folder).output().expect("GNU time is installed");
    let report = String::from_utf8_lossy(&output.stderr);
    let figures = report.lines().last().unwrap_or_default().split(' ');
    let figures: Vec<f64> = figures.filter_map(|it| it.parse().ok()).collect();
    let [user, system, kilobytes, code] = figures[..] else { panic!("time says: {report}") };
    let cost = format!("{:.2} s, {:.0} MB", user + system, kilobytes / 1024.0);
    if output.status.success() { cost } else { format!("{cost}, exit {code}") }
}
