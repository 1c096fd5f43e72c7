//! Generated C++ and C, with the interpreter's runs written into it as its own check.

use ehfuzz_gen::{ExpectedCall, ExpectedOutcome, ExpectedRun, Reaction, Source};
use ehfuzz_oracle::{
    self as oracle, DEFAULT_SCHEDULES, Event, Interface, Interpreter, Outcome, Schedule, Thrown,
    Trial, Value,
};

use crate::error::Error;

/// One file whose `main` makes the runs that source can express, and prints `ok` or what differed.
pub(crate) fn self_checking(source: &Source, seed: u64) -> Result<String, Error> {
    let program = source.program();
    let interpreter = Interpreter::new(&program.module, program.target);
    let trials = interpreter.explore(&program.entry, seed, DEFAULT_SCHEDULES).trials;
    let runs = trials.iter().filter_map(|trial| expected_run(interpreter.interface(), trial));
    let runs: Vec<_> = runs.filter(|run| source.accepts(run)).collect();
    if runs.is_empty() {
        return Err(Error::NoVerdict(
            "every run of this program terminates; try another seed".into(),
        ));
    }
    source.file(&runs).map_err(|cause| Error::NoVerdict(cause.to_string()))
}

fn expected_run(
    interface: &Interface,
    Trial { schedule, trace, .. }: &Trial,
) -> Option<ExpectedRun> {
    let outcome = match trace.outcome.clone() {
        Outcome::Returned(value) => {
            ExpectedOutcome::Returned(value.as_ref().map_or(Some(0), bits)?)
        }
        Outcome::Threw { ty, bytes } => ExpectedOutcome::Threw { ty, bytes },
        Outcome::Raised(code) => ExpectedOutcome::Raised(code),
        _ => return None,
    };
    let calls =
        (0..).zip(&trace.events).map(|(at, event)| expected_call(interface, schedule, at, event));
    let globals =
        trace.globals.iter().map(|it| Some((it.name.to_string(), bits(it.values.first()?)?)));
    Some(ExpectedRun {
        args: schedule.args.clone(),
        calls: calls.collect::<Option<_>>()?,
        outcome,
        globals: globals.collect::<Option<_>>()?,
    })
}

fn expected_call(
    interface: &Interface,
    schedule: &Schedule,
    at: u32,
    event: &Event,
) -> Option<ExpectedCall> {
    let reaction = match event.reaction.clone() {
        oracle::Reaction::Returned(value) => {
            Reaction::Return(value.as_ref().map_or(Some(0), bits)?)
        }
        oracle::Reaction::Threw(Thrown::Cxx { ty, value }) => Reaction::Throw { ty, value },
        oracle::Reaction::Threw(Thrown::Seh { code }) => {
            let callee = interface.events.iter().find(|it| it.name == event.callee)?;
            Reaction::Raise { code, result: schedule.result(at, &callee.signature.ret) }
        }
        oracle::Reaction::Ended => return None,
    };
    let args = event.args.iter().map(bits).collect::<Option<_>>()?;
    Some(ExpectedCall { callee: event.callee.to_string(), args, reaction })
}

fn bits(value: &Value) -> Option<u64> {
    match *value {
        Value::Int { bits, .. } | Value::Double(bits) => Some(bits),
        Value::Pointer(_) | Value::Any => None,
    }
}
