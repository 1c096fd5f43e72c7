//! The built-in compiler: its passes in a random order, then both strategies.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ehfuzz_compiler::{
    Compilation, ErrorKind, Fault, Faults, Options, Pass, Strategy, compile, lower_landingpads,
    lower_unwinds_to,
};
use ehfuzz_ir::{Module, Target};
use ehfuzz_platform::CxxAbi;
use rand::Rng;
use rand::seq::SliceRandom;

use super::{BUILTIN, Description, Family, Properties, Reproduction, Subject, SubjectOptions};
use crate::Harness;
use crate::Pipeline;
use crate::case::Case;
use crate::error::Error;
use crate::tally::Activity;
use crate::verdict::{
    BACK_END, Blame, CheckResult, Failure, Kind, Reason, Symptom, TestError, TestResult,
};
use crate::{judge, seed};

/// The lowerings run last, unless the pipeline has them earlier.
const LOWERINGS: [&str; 2] = ["lower-unwinds-to", "lower-landingpads"];
const OUTLINED: &str = "outlined";
const IN_FRAME: &str = "in-frame";
/// A third lane, in which each function takes one of the two strategies.
const MIXED: &str = "mixed";
/// The class of every mismatch of the back end's. Nearly each of its faults gives a wrong value in
/// one program and a wrong path in the next, so those would make two findings of one.
const WRONG_RUN: &str = "wrong run";
/// One program in this many gets the mixed lane.
const MIXED_SAMPLE: u32 = 4;
/// One program in this many reaches the back end as it was generated.
const UNTOUCHED_SAMPLE: u32 = 5;

pub(super) const FAMILY: Family = Family {
    name: BUILTIN,
    forms: BUILTIN,
    help: BUILTIN,
    properties: |_| Properties { is_built_in: true, ..Properties::default() },
    open: |spec, options| match spec {
        BUILTIN => Ok(Box::new(Builtin::new(options)?)),
        _ => Err(super::no_such_subject(spec)),
    },
};

struct Builtin {
    options: SubjectOptions,
    faults: Faults,
    pinned: Option<Vec<String>>,
}

/// The faults that `--inject` names.
pub fn parse_faults(names: &[String]) -> Result<Faults, Error> {
    let faults = names.iter().map(|name| name.parse::<Fault>());
    faults
        .collect::<Result<_, _>>()
        .map_err(|error| Error::Usage(format!("{error}; `ehfuzz faults` lists them")))
}

fn pass_names() -> Vec<&'static str> {
    Pass::ALL.iter().map(|pass| pass.name()).chain(LOWERINGS).collect()
}

fn parse_passes(list: &str) -> Result<Vec<String>, Error> {
    let known = pass_names();
    let names = list.split(',').map(str::trim).filter(|name| !name.is_empty());
    names
        .map(|name| {
            known.contains(&name).then(|| name.to_owned()).ok_or_else(|| {
                let known = known.join(", ");
                Error::Usage(format!("the built-in compiler has no pass `{name}`, only {known}"))
            })
        })
        .collect()
}

impl Builtin {
    fn new(options: &SubjectOptions) -> Result<Builtin, Error> {
        Ok(Builtin {
            faults: parse_faults(&options.inject)?,
            pinned: options.passes.as_deref().map(parse_passes).transpose()?,
            options: options.clone(),
        })
    }

    /// Runs one pass or lowering, and says whether it changed anything.
    fn apply(&self, name: &str, module: &mut Module, target: Target) -> CheckResult<bool> {
        let outcome = guarded(|| match name.parse::<Pass>() {
            Ok(pass) => Ok(pass.run(module, self.faults)),
            Err(_) if name == LOWERINGS[0] => lower_unwinds_to(module, target, self.faults),
            Err(_) => lower_landingpads(module, self.faults),
        })?;
        outcome.map_err(|error| TestError::Inconclusive(Reason::Unsupported, error.to_string()))
    }

    /// Runs the passes, with `check` on what each made of the module if it changed it.
    fn transform(
        &self,
        harness: &mut Harness,
        case: &Case,
        pipeline: &Pipeline,
        mut check: impl FnMut(&mut Harness, &Module) -> CheckResult,
    ) -> Result<Module, TestError> {
        if let Some(construct) = ehfuzz_compiler::declined(&case.module) {
            let why = format!("the built-in compiler does not take {construct}");
            return Err(TestError::Inconclusive(Reason::Unsupported, why));
        }
        let mut module = case.module.clone();
        for stage in pipeline.passes.iter().map(String::as_str).chain(LOWERINGS) {
            harness
                .timed(Activity::Passes, |_| self.apply(stage, &mut module, case.recipe.target))
                .and_then(|changed| if changed { check(harness, &module) } else { Ok(()) })
                .map_err(|it| it.blame(Blame { subject: BUILTIN, stage, lane: "", pipeline }))?;
        }
        Ok(module)
    }

    fn options(&self, case: &Case, lane: &str) -> Options {
        let strategy = match lane {
            OUTLINED => Strategy::Outlined,
            IN_FRAME => Strategy::InFrame,
            _ => Strategy::Mixed(case.recipe.seed),
        };
        Options::new(case.recipe.target, strategy).with_faults(self.faults)
    }

    /// Compiles by one strategy, and checks the IR after each of its stages.
    fn compile(
        &self,
        harness: &mut Harness,
        case: &Case,
        compilation: &mut Compilation<'_>,
        lane: &str,
    ) -> CheckResult<Vec<u8>> {
        let mut validity = Ok(());
        let object = harness.timed(Activity::Compile, |harness| {
            guarded(|| {
                compilation.object(&self.options(case, lane), &mut |_, staged| {
                    if validity.is_ok() {
                        validity = judge::validity(harness, staged);
                    }
                })
            })
        });
        validity?;
        object?.map_err(|error| match error.kind {
            ErrorKind::Internal => {
                Symptom::new(Kind::CompilerCrash, "internal error", error.to_string()).into()
            }
            ErrorKind::Limit => TestError::Inconclusive(Reason::Limit, error.to_string()),
            _ => TestError::Inconclusive(Reason::Unsupported, error.to_string()),
        })
    }

    /// The first pass after which the interpreter sees a wrong run, if there is one.
    fn blame_pass(&self, harness: &mut Harness, case: &Case, pipeline: &Pipeline) -> TestResult {
        let check = |harness: &mut Harness, module: &Module| {
            judge::behaviour(harness, case, module, &case.expectations)
        };
        self.transform(harness, case, pipeline, check).map(drop)
    }

    /// Has z3 compare the module across each pass.
    fn prove_passes(&self, harness: &mut Harness, case: &Case, pipeline: &Pipeline) -> TestResult {
        let mut before = case.module.clone();
        let check = |harness: &mut Harness, after: &Module| {
            judge::equivalence(harness, &std::mem::replace(&mut before, after.clone()), after)
        };
        self.transform(harness, case, pipeline, check).map(drop)
    }
}

/// The lanes of a pipeline: both strategies unless it names some.
fn lanes(pipeline: &Pipeline) -> Vec<&str> {
    match &pipeline.flags[..] {
        [] => vec![OUTLINED, IN_FRAME],
        named => named.iter().map(String::as_str).collect(),
    }
}

/// Runs one lane's object, unless it is one of those that were `right` in an earlier lane.
fn run(
    harness: &mut Harness,
    case: &Case,
    object: Vec<u8>,
    right: &mut Vec<Vec<u8>>,
) -> CheckResult {
    if !right.contains(&object) {
        judge::machine(harness, case, &[&object]).map_err(|error| match error {
            TestError::Failed(symptom) if symptom.kind == Kind::Mismatch => {
                Symptom { class: WRONG_RUN.to_owned(), ..*symptom }.into()
            }
            other => other,
        })?;
        right.push(object);
    }
    Ok(())
}

/// Turns a panic of the compiler into a finding.
fn guarded<T>(work: impl FnOnce() -> T) -> CheckResult<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Symptom::new(Kind::CompilerCrash, "panic", format!("the compiler panicked: {text}")).into()
    })
}

impl Subject for Builtin {
    fn describe(&self) -> Description {
        let version = concat!("ehfuzz ", env!("CARGO_PKG_VERSION")).to_owned();
        Description { spec: BUILTIN.to_owned(), options: self.options.clone(), version }
    }

    fn name(&self) -> String {
        BUILTIN.to_owned()
    }

    fn targets(&self) -> Vec<Target> {
        Target::ORIGINAL.to_vec()
    }

    fn random_pipeline(&self, seed: u64, _target: Target) -> Pipeline {
        let mut rng = seed::rng(seed, "built-in pipeline");
        let lanes = if rng.random_ratio(1, MIXED_SAMPLE) { 3 } else { 2 };
        let untouched = rng.random_ratio(1, UNTOUCHED_SAMPLE);
        let mut names = pass_names();
        names.shuffle(&mut rng);
        let random = names.into_iter().filter(|_| !untouched && rng.random()).map(str::to_owned);
        Pipeline {
            passes: self.pinned.clone().unwrap_or_else(|| random.collect()),
            flags: [OUTLINED, IN_FRAME, MIXED][..lanes].iter().map(|&lane| lane.into()).collect(),
        }
    }

    fn usual_pipelines(&self, _target: Target) -> Vec<Pipeline> {
        let flags: Vec<String> = [OUTLINED, IN_FRAME, MIXED].map(String::from).into();
        let all: Vec<String> = Pass::ALL.iter().map(|pass| pass.name().to_owned()).collect();
        let lists = match &self.pinned {
            Some(pinned) => vec![pinned.clone()],
            None => {
                let singles = all.iter().map(|pass| vec![pass.clone()]);
                [Vec::new()].into_iter().chain(singles).chain([all.clone()]).collect()
            }
        };
        lists.into_iter().map(|passes| Pipeline { passes, flags: flags.clone() }).collect()
    }

    fn main_pipelines(&self, _target: Target) -> Vec<Pipeline> {
        let all = Pass::ALL.iter().map(|pass| pass.name().to_owned()).collect();
        let lists = self.pinned.clone().map_or(vec![Vec::new(), all], |pinned| vec![pinned]);
        lists.into_iter().map(|passes| Pipeline { passes, flags: Vec::new() }).collect()
    }

    fn rehearse(&self, mut module: Module, target: Target, pipeline: &Pipeline) {
        let mut stages = pipeline.passes.iter().map(String::as_str).chain(LOWERINGS);
        // What goes wrong here is for a test to report.
        let _ = stages.try_for_each(|stage| self.apply(stage, &mut module, target).map(drop));
    }

    fn test(&self, harness: &mut Harness, case: &Case, pipeline: &Pipeline) -> TestResult {
        let module = self.transform(harness, case, pipeline, judge::validity)?;
        let target = case.recipe.target;
        let strategies_differ = match target.cxx_abi() {
            CxxAbi::Microsoft => true,
            // Landingpads are plain blocks, so the strategies give one and the same object.
            CxxAbi::Itanium => false,
        };
        let lane_count = if strategies_differ { usize::MAX } else { 1 };
        let (mut compilation, mut right) = (Compilation::new(&module), Vec::new());
        for lane in lanes(pipeline).into_iter().take(lane_count) {
            let object = self.compile(harness, case, &mut compilation, lane);
            let Err(error) = object.and_then(|object| run(harness, case, object, &mut right))
            else {
                continue;
            };
            self.blame_pass(harness, case, pipeline)?;
            let pipeline = &Pipeline { passes: pipeline.passes.clone(), flags: vec![lane.into()] };
            let lane = &match strategies_differ {
                false => target.lane_name().to_owned(),
                true => format!("{} {lane}", target.lane_name()),
            };
            return Err(error.blame(Blame { subject: BUILTIN, stage: BACK_END, lane, pipeline }));
        }
        if case.recipe.checks.equiv { self.prove_passes(harness, case, pipeline) } else { Ok(()) }
    }

    fn objects(
        &self,
        harness: &mut Harness,
        case: &Case,
        failure: &Failure,
    ) -> Option<Vec<Vec<u8>>> {
        let pipeline = &failure.pipeline;
        let module = self.transform(harness, case, pipeline, judge::validity).ok()?;
        let options = self.options(case, lanes(pipeline)[0]);
        Some(vec![guarded(|| compile(&module, &options)).ok()?.ok()?])
    }

    fn reproduce(&self, _: &mut Harness, _: &Case, failure: &Failure, file: &str) -> Reproduction {
        let mut words = vec!["ehfuzz".to_owned(), "diff".to_owned(), file.to_owned()];
        let passes = Some(failure.pipeline.passes.join(","));
        words.extend(
            SubjectOptions { passes, llc_flags: None, baseline: None, ..self.options.clone() }
                .words(),
        );
        words.extend(
            failure.invocation.iter().map(|invocation| format!("--entry={}", invocation.entry)),
        );
        Reproduction { commands: vec![words], needs_ehfuzz: true, ..Reproduction::default() }
    }
}
