//! Runs a self-checking source file, as clang optimises it, in the emulator and under Wine.
//!
//! clang miscompiles some, and then both must say so. What they print may differ, since a wrong
//! value often comes from whatever lay on the stack.

use ehfuzz_emu::{Externals, Image, Object, Options};
use ehfuzz_gen::Source;

use super::{Agreement, Wine, faults};
use crate::bench::Bench;
use crate::case::{Case, Expectation};
use crate::error::Error;
use crate::source::{self, SourceText};

const RIGHT: &str = "ok\n";

/// One answer for the whole program. `case` is that of its twin.
pub(crate) fn run_source(
    wine: &Wine,
    bench: &mut Bench,
    source: &Source,
    case: &Case,
) -> Result<Agreement, Error> {
    let mut runs: Vec<_> = case.expectations.iter().collect();
    let all = compare(wine, bench, source, case, &runs)?;
    let fault_of = |run: &&Expectation| faults::explain(case, run, &[]);
    let (Agreement::Differs(_), Some(fault)) = (&all, runs.iter().find_map(fault_of)) else {
        return Ok(all);
    };
    runs.retain(|run| fault_of(run).is_none());
    match (!runs.is_empty()).then(|| compare(wine, bench, source, case, &runs)).transpose()? {
        Some(differs @ Agreement::Differs(_)) => Ok(differs),
        _ => Ok(Agreement::WineFault(fault)),
    }
}

fn compare(
    wine: &Wine,
    bench: &mut Bench,
    source: &Source,
    case: &Case,
    runs: &[&Expectation],
) -> Result<Agreement, Error> {
    let no_verdict = |error: &dyn std::error::Error| Error::NoVerdict(error.to_string());
    let runs = runs.iter().map(|run| (&run.schedule, &run.trace));
    let text = source::checking(source, &case.interface, runs)?;
    let (target, language) = (source.target(), SourceText::of(source).clang_language());
    let bytes =
        &wine.linker.compile(target, language, &["-O2"], &text).map_err(|it| no_verdict(&it))?;

    let image = Image::link(&[Object { name: "clang's object", bytes }], &Externals::default());
    let (image, mut printed) = (image.map_err(|it| no_verdict(&it))?, Vec::new());
    let run = bench.emulator.exec(&image, &Options::default(), &mut printed);
    let emulated = (run.map_err(|it| no_verdict(&it))?.outcome, String::from_utf8_lossy(&printed));

    wine.link(target, &[bytes])?;
    let finished = wine.run(&[])?;
    let real = (finished.ending, String::from_utf8_lossy(&finished.stdout));
    Ok(match (emulated.1 == RIGHT, real.1 == RIGHT) {
        (true, true) => Agreement::Same,
        (false, false) => Agreement::BothWrong,
        _ => Agreement::Differs(format!(
            "\n  the emulator: {}: {}\n  Wine: {}: {}",
            emulated.0,
            emulated.1.trim(),
            real.0,
            real.1.trim()
        )),
    })
}
