//! Reads what `driver.cpp` prints back into traces.

use ehfuzz_oracle::{Ending, Recorder, Trace};

use super::glue::Symbol;
use crate::case::{Case, Expectation};

/// The output of one process.
pub(super) struct Transcript<'a> {
    symbols: &'a [Symbol],
    addresses: Vec<u64>,
    lines: std::str::Lines<'a>,
}

/// A line's letter and its words.
fn split(line: &str) -> Option<(&str, Vec<u64>)> {
    let mut parts = line.split(' ');
    let letter = parts.next()?;
    Some((letter, parts.map(|word| u64::from_str_radix(word, 16).ok()).collect::<Option<_>>()?))
}

impl<'a> Transcript<'a> {
    /// None if the driver did not even start.
    pub(super) fn new(output: &'a str, symbols: &'a [Symbol]) -> Option<Transcript<'a>> {
        let mut lines = output.lines();
        let ("S", addresses) = split(lines.next()?)? else { return None };
        Some(Transcript { symbols, addresses, lines })
    }

    /// Whether the process printed nothing more.
    pub(super) fn is_over(&self) -> bool {
        self.lines.clone().next().is_none()
    }

    /// The trace of the next run, which is that of `expected`. A crash shows as a trap.
    pub(super) fn next_run(&mut self, case: &Case, expected: &Expectation) -> Trace {
        let Transcript { symbols, addresses, lines } = self;
        let locate = |address: u64| {
            let below = addresses.iter().zip(*symbols).filter(|(start, _)| **start <= address);
            let (start, symbol) = below.max_by_key(|(start, _)| **start)?;
            Some((symbol.name.as_str(), address - start))
        };
        let mut recorder = Recorder::new(&case.interface, &expected.schedule);
        let (how, words) = loop {
            match lines.next().and_then(split) {
                Some(("E", words))
                    if words.first().is_some_and(|&it| it < case.interface.events.len() as u64) =>
                {
                    recorder.call(words[0] as usize, &words[1..], locate);
                }
                other => break other.unwrap_or_default(),
            }
        };
        let second = words.get(1).copied().unwrap_or(0).to_le_bytes();
        let ending = match (how, words.first()) {
            ("R", Some(&bits)) => {
                Ending::Returned { ty: &case.module.functions[expected.entry].signature.ret, bits }
            }
            ("C", Some(&ty)) => {
                let type_symbol =
                    locate(ty).filter(|(_, offset)| *offset == 0).map(|(name, _)| name);
                Ending::Threw { type_symbol, bytes: &second }
            }
            ("X", Some(&code)) => Ending::Raised(code as u32),
            ("T", _) => Ending::Terminated,
            ("Q", _) => Ending::Ended,
            _ => Ending::Trapped,
        };
        let contents: Vec<_> = lines.take(symbols.len()).map(split).collect();
        let read = |name: &str, _| {
            let index = symbols.iter().position(|symbol| symbol.name == name)?;
            Some(contents.get(index)?.as_ref()?.1.iter().map(|&byte| byte as u8).collect())
        };
        recorder.finish(ending, read, locate)
    }
}
