//! Runs a generated program under Wine, and compares each run with the emulator's.

use ehfuzz_compiler::{Options, Strategy, compile};
use ehfuzz_oracle::compare;

use super::transcript::Transcript;
use super::{Agreement, Wine, faults, glue};
use crate::Harness;
use crate::case::{Case, Expectation};
use crate::error::{Error, IoContext};
use crate::judge;
use crate::verdict::TestError;

const DRIVER: &str = include_str!("driver.cpp");

/// One answer for each of the case's schedules.
pub fn replay(
    wine: &Wine,
    harness: &mut Harness,
    case: &Case,
    strategy: Strategy,
) -> Result<Vec<Agreement>, Error> {
    let target = case.recipe.target;
    let mut module = case.module.clone();
    glue::expose(&mut module);
    let object = compile(&module, &Options::new(target, strategy))
        .map_err(|error| Error::NoVerdict(error.to_string()))?;
    // From here on the reference's traces are the emulator's too.
    judge::machine(harness, case, &[&object]).map_err(not_in_the_emulator)?;

    let symbols = glue::symbols(case);
    let glue = glue::glue(case, &symbols)
        .ok_or_else(|| Error::NoVerdict("the driver cannot pass buffers".to_owned()))?;
    let driver = wine.linker.compile_once(target, "c++", DRIVER)?;
    let driver = std::fs::read(&driver).doing("read", &driver)?;
    wine.link(target, &[&object, &wine.linker.compile(target, "ir", &[], &glue)?, &driver])?;

    // A run may end the process, or leave the runtime broken: the next then gets a new one.
    let mut agreements = Vec::new();
    while agreements.len() < case.expectations.len() {
        let first = agreements.len();
        let variables = [("EHFUZZ_FIRST_RUN", first.to_string())];
        let finished = wine.run(&variables)?;
        let output = String::from_utf8_lossy(&finished.stdout);
        let mut transcript = Transcript::new(&output, &symbols).ok_or_else(|| {
            let (triple, exit, said) = (target.triple(), finished.exit, finished.stderr.trim());
            Error::Tool(format!("Wine cannot start a program for {triple} ({exit}) {said}"))
        })?;
        for (index, expected) in case.expectations.iter().enumerate().skip(first) {
            if index > first && transcript.is_over() {
                break;
            }
            let Some(difference) = compare(&expected.trace, &transcript.next_run(case, expected))
            else {
                agreements.push(Agreement::Same);
                continue;
            };
            // Only a run that had its process to itself is held against anyone.
            if index == first {
                let words = format!("{}\n{difference}", expected.schedule);
                let fault = known_fault(harness, case, &object, expected)?;
                agreements.push(fault.map_or(Agreement::Differs(words), Agreement::WineFault));
            }
            break;
        }
    }
    Ok(agreements)
}

fn known_fault(
    harness: &mut Harness,
    case: &Case,
    object: &[u8],
    expected: &Expectation,
) -> Result<Option<&'static str>, Error> {
    let emulated = judge::link(case, &[object])
        .and_then(|image| judge::run_once(harness, case, &image, expected))
        .map_err(not_in_the_emulator)?;
    Ok(faults::explain(case, expected, &emulated.run.steps))
}

fn not_in_the_emulator(error: TestError<crate::verdict::Symptom>) -> Error {
    let why = match error {
        TestError::Failed(symptom) => symptom.message,
        TestError::Inconclusive(_, why) => why,
    };
    Error::NoVerdict(format!("the emulator and the interpreter do not agree on it: {why}"))
}
