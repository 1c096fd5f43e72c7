//! Runs compiled code in the emulator, under the reference's schedules, and compares the traces.

use ehfuzz_emu as emu;
use ehfuzz_ir::{CallConv, DataLayout, Signature, Target, Type};
use ehfuzz_oracle::{Answer, DECLARED_BYTES, Ending, Input, Recorder, Trace, compare};
use ehfuzz_platform::CxxAbi;

use super::{WRONG_PATH, class_of};
use crate::Harness;
use crate::case::{Case, Expectation};
use crate::outage;
use crate::tally::Activity;
use crate::verdict::{CheckResult, Kind, Reason, Symptom, TestError};

/// Links `objects`, compiled from the case, and checks every run of them.
pub fn machine(harness: &mut Harness, case: &Case, objects: &[&[u8]]) -> CheckResult {
    harness.timed(Activity::Emulate, |Harness { emulator, tally, .. }| {
        let image = link(case, objects)?;
        let mut options = emu::Options::default();
        options.audit = case.recipe.checks.audit;
        let mut process = emulator.load(&image, &options).map_err(cannot_run)?;
        let mut unknown = Ok(());
        for expected in &case.expectations {
            let run = run(&mut process, &image, case, expected)?;
            tally.executions += 1;
            tally.audited += u64::from(options.audit);
            match run.judge(&expected.trace) {
                Err(TestError::Failed(mut symptom)) => {
                    symptom.invocation = Some(case.invocation(expected));
                    return Err(TestError::Failed(symptom));
                }
                other => unknown = unknown.and(other),
            }
        }
        unknown
    })
}

/// One run with the unwinder's steps, for a report.
pub fn run_once(
    harness: &mut Harness,
    case: &Case,
    image: &emu::Image,
    expected: &Expectation,
) -> CheckResult<MachineRun> {
    let mut options = emu::Options::default();
    options.audit = case.recipe.checks.audit;
    options.record_steps = true;
    run(&mut harness.emulator.load(image, &options).map_err(cannot_run)?, image, case, expected)
}

/// Links `objects` with the case's event functions and declared variables.
pub fn link(case: &Case, objects: &[&[u8]]) -> CheckResult<emu::Image> {
    let layout = DataLayout::of(case.recipe.target);
    let imports = (case.interface.events.iter()).map(|event| emu::Import {
        name: event.name.to_string(),
        signature: lower(&event.signature),
    });
    let data = (case.module.globals.values())
        .filter(|global| global.init.is_none() && !emu::is_runtime_symbol(&global.symbol.name))
        .map(|it| {
            (it.symbol.name.clone(), layout.size_of(&it.ty).unwrap_or(0).max(DECLARED_BYTES))
        });
    let externals =
        emu::Externals { imports: imports.collect(), data: data.collect(), ..Default::default() };
    let objects: Vec<_> =
        objects.iter().map(|bytes| emu::Object { name: "the compiled object", bytes }).collect();
    emu::Image::link(&objects, &externals).map_err(|error| match error {
        emu::LinkError::TooLarge { .. } => {
            TestError::Inconclusive(Reason::Limit, error.to_string())
        }
        emu::LinkError::OutOfMemory => outage::record(error),
        _ => bad_object(error),
    })
}

fn cannot_run(error: emu::Error) -> TestError<Symptom> {
    match error {
        emu::Error::OutOfMemory => outage::record(error),
        _ => bad_object(error),
    }
}

fn bad_object(error: impl ToString) -> TestError<Symptom> {
    Symptom::new(Kind::MachineCheck, "bad object", error.to_string()).into()
}

/// What the compiled program did.
pub struct MachineRun {
    /// What the emulator saw.
    pub run: emu::Run,
    /// If the machine failed, this has the calls up to then, and ends in a trap.
    pub trace: Trace,
}

impl MachineRun {
    fn judge(&self, expected: &Trace) -> CheckResult {
        let difference = compare(expected, &self.trace);
        let failure = match &self.run.outcome {
            emu::Outcome::Failed(failure) => Some(failure),
            _ => None,
        };
        // A crash explains a trace that merely ends early.
        let crash = failure.filter(|failure| match &difference {
            Some(difference) => difference.matched_calls() >= self.trace.events.len(),
            None => !matches!(failure.cause, emu::Cause::Trap(_)),
        });
        let mut symptom = match (crash, &difference, self.run.violations.first()) {
            (Some(failure), _, None) if failure.cause.is_inconclusive() => {
                let unsupported = matches!(failure.cause, emu::Cause::Unsupported(_));
                let reason = if unsupported { Reason::Unsupported } else { Reason::Limit };
                return Err(TestError::Inconclusive(reason, failure.to_string()));
            }
            (Some(failure), ..) if !failure.cause.is_inconclusive() => {
                Symptom::new(Kind::Mismatch, WRONG_PATH, self.describe_crash(expected, failure))
            }
            (None, Some(difference), _) => {
                Symptom::new(Kind::Mismatch, class_of(difference), difference.to_string())
            }
            (.., Some(first)) => Symptom::new(Kind::MachineCheck, first.check.kind(), ""),
            (.., None) => return Ok(()),
        };
        if let Some(violation) = self.run.violations.first() {
            symptom.message =
                format!("{}\nmachine check: {violation}", symptom.message).trim().into();
            symptom.violation = Some(violation.clone());
        }
        Err(symptom.into())
    }

    fn describe_crash(&self, expected: &Trace, failure: &emu::Failure) -> String {
        let made = self.trace.events.len();
        let due = expected.events.get(made).map_or(expected.outcome.to_string(), |e| e.to_string());
        format!("after {made} calls that agree:\n  expected: {due}\n  actual:   {failure}")
    }
}

fn run(
    process: &mut emu::Process<'_>,
    image: &emu::Image,
    case: &Case,
    expected: &Expectation,
) -> CheckResult<MachineRun> {
    let entry = &case.module.functions[expected.entry];
    let inputs = expected.schedule.inputs(&case.module, entry, DataLayout::of(case.recipe.target));
    let args = inputs.iter().map(|input| match input {
        Input::Bits(bits) => emu::Argument::Bits(*bits),
        Input::Buffer(bytes) => emu::Argument::Buffer(bytes),
    });
    let locate = |address| image.locate(address);
    let mut recorder = Recorder::new(&case.interface, &expected.schedule);
    let mut host = |call: emu::HostCall<'_>| {
        let answer = recorder.call(call.import.0, call.args, locate);
        // One call too many settles the verdict, and a wrong program might go on for ever.
        let runaway = recorder.events().len() > expected.trace.events.len();
        reply(if runaway { Answer::End } else { answer }, case.recipe.target)
    };
    let run = process
        .call(entry.name(), &lower(&entry.signature), &args.collect::<Vec<_>>(), &mut host)
        .map_err(cannot_run)?;
    let ending = match &run.outcome {
        emu::Outcome::Returned(bits) => Ending::Returned { ty: &entry.signature.ret, bits: *bits },
        emu::Outcome::Escaped(emu::Escaped::Cxx { type_symbol, object }) => {
            Ending::Threw { type_symbol: type_symbol.as_deref(), bytes: object }
        }
        emu::Outcome::Escaped(emu::Escaped::Seh { code }) => Ending::Raised(*code),
        emu::Outcome::Terminated => Ending::Terminated,
        emu::Outcome::Failed(_) => Ending::Trapped,
        _ => Ending::Ended,
    };
    let read = |name: &str, size| process.global(name, size).map(<[u8]>::to_vec);
    let trace = recorder.finish(ending, read, locate);
    Ok(MachineRun { run, trace })
}

fn reply(answer: Answer, target: Target) -> emu::Reply {
    match answer {
        Answer::Return(bits) => emu::Reply::Return(bits),
        Answer::ReturnBuffer(bytes) => emu::Reply::ReturnBuffer(bytes),
        Answer::Throw { type_symbol, object, copy_size } => match target.cxx_abi() {
            CxxAbi::Itanium => emu::Reply::ThrowGnu { type_symbol, object },
            CxxAbi::Microsoft => emu::Reply::ThrowMsvc { type_symbol, object, copy_size },
        },
        Answer::Raise { code, resumed } => emu::Reply::Raise { code, resumed },
        Answer::End => emu::Reply::End,
    }
}

/// How a function's values travel. The interpreter drops any run that passes a value of another type.
fn lower(signature: &Signature) -> emu::Signature {
    let kind = |ty: &Type| match ty {
        Type::Int(..=32) => emu::ValueType::I32,
        Type::Ptr => emu::ValueType::Ptr,
        Type::Double => emu::ValueType::F64,
        _ => emu::ValueType::I64,
    };
    emu::Signature {
        params: signature.params.iter().map(kind).collect(),
        result: (signature.ret != Type::Void).then(|| kind(&signature.ret)),
        convention: match signature.conv {
            CallConv::StdCall => emu::Convention::Stdcall,
            CallConv::ThisCall => emu::Convention::Thiscall,
            _ => emu::Convention::Cdecl,
        },
        ..Default::default()
    }
}
