//! Tells which fault of LLVM's a failure comes from, if it is one that is understood.
//!
//! A symptom alone says little: most miscompiles are a "wrong value". So each cause looks for its
//! trigger in the program and takes exactly that away, and the program is compiled and run again. A
//! cause is named only if the program then passes. If it fails still, the next cause is tried on top;
//! and a failure that outlasts every cause keeps its plain class, so a known fault in a program does
//! not hide a new one beside it. The pages in `docs/faults/` describe each cause.

mod arena;
mod arm64;
mod asynchronous;
mod back_end;
mod catch_objects;
mod frame_pointers;
mod linux;
mod live_phis;
mod old_releases;
mod opt_in;
mod phis;
mod precautions;
mod scopes;
mod token_pads;

use ehfuzz_ir::{FuncId, Function, Module, Target, verify};

pub(super) use asynchronous::crash_by_luck;
pub(super) use back_end::ops;
pub(super) use precautions::{Remedied, is_word as is_remedy};

use super::driver::PrintedModule;
use super::single::{BlamedPass, Single};
use crate::Harness;
use crate::Pipeline;
use crate::judge;
use crate::known::{self, KnownFault};
use crate::verdict::{BACK_END, CheckResult, Kind, Reason, Symptom, TestError};

/// A fault may strike several functions of one program, each of which takes a round.
const MAX_ROUNDS: usize = 12;

/// In the order in which they are tried.
const REMEDIES: [&[Remedy]; 12] = [
    linux::REMEDIES,
    arm64::REMEDIES,
    back_end::REMEDIES,
    asynchronous::REMEDIES,
    frame_pointers::REMEDIES,
    opt_in::REMEDIES,
    phis::WIN_EH_PREPARE,
    phis::REG2MEM,
    scopes::REMEDIES,
    catch_objects::REMEDIES,
    old_releases::REMEDIES,
    token_pads::REMEDIES,
];

/// How to take the trigger of one fault away.
struct Remedy {
    /// The fault's id in the manifest.
    fault: &'static str,
    /// Changes the program; false if it has no trigger, or the symptom does not fit. It may change
    /// what the program does only if the failure came before anything ran. For a fault that a flag
    /// avoids, it only says whether that flag is worth a try.
    apply: fn(&mut FailingInput) -> bool,
}

/// A fault of the manifest, with its remedy.
#[derive(Clone, Copy)]
struct Cause {
    fault: &'static KnownFault,
    remedy: &'static Remedy,
}

impl Cause {
    fn of(remedy: &'static Remedy) -> Cause {
        let fault = known::fault(remedy.fault).expect("a test looks up every remedy's fault");
        Cause { fault, remedy }
    }

    fn at(stage: &str) -> impl Iterator<Item = Cause> {
        let all = REMEDIES.into_iter().flatten().map(Cause::of);
        all.filter(move |cause| cause.fault.shows_at(stage))
    }

    fn remove_trigger(self, failing: &mut FailingInput) -> bool {
        (self.remedy.apply)(failing)
            && self.fault.flag.as_ref().is_none_or(|flag| failing.add_flag(flag))
    }
}

/// Whether any fault of this pass is understood.
pub(super) fn knows_pass(pass: &str) -> bool {
    Cause::at(pass).next().is_some()
}

/// What a stage was given, and how it failed.
#[derive(Clone)]
pub(super) struct FailingInput {
    pub module: Module,
    pub target: Target,
    /// The flags for `llc`.
    pub flags: Vec<String>,
    pub symptom: Symptom,
}

/// What a search has found.
pub(super) struct Explanation {
    /// Its class is the cause, if there is one.
    pub symptom: Symptom,
    pub has_cause: bool,
    /// The last attempt that failed: the program less the triggers of any other faults.
    pub failing: FailingInput,
}

impl FailingInput {
    /// Whether the failure is in a run, and not in compiling.
    fn ran(&self) -> bool {
        matches!(self.symptom.kind, Kind::Mismatch | Kind::MachineCheck | Kind::Refuted)
    }

    /// The defined functions that pass `test`.
    fn functions_where(&self, test: impl Fn(&Function) -> bool) -> Vec<FuncId> {
        self.module.definitions().filter(|(_, it)| test(it)).map(|(id, _)| id).collect()
    }

    fn crash_says(&self, words: &str) -> bool {
        self.symptom.kind == Kind::CompilerCrash && self.symptom.message.contains(words)
    }
}

/// The search for one failure's cause. It only says what to try, so that many can share a compiler.
pub(super) struct CauseSearch {
    causes: Vec<Cause>,
    failing: FailingInput,
    /// The causes whose triggers are gone, in order.
    removed: Vec<Cause>,
    /// How many of them were gone when the program showed its symptom.
    shown: usize,
}

impl CauseSearch {
    /// For the back end of the release called `subject`, which was given `module`.
    pub(super) fn of_back_end(
        subject: &str,
        module: Module,
        target: Target,
        flags: &[String],
        symptom: Symptom,
    ) -> CauseSearch {
        let causes = Cause::at(BACK_END).filter(|cause| !cause.fault.is_mended_in(subject));
        CauseSearch::new(
            causes.collect(),
            FailingInput { module, target, flags: flags.to_vec(), symptom },
        )
    }

    /// For the pass of this name, which was given `module`.
    pub(super) fn of_pass(
        pass: &str,
        module: Module,
        target: Target,
        symptom: Symptom,
    ) -> CauseSearch {
        let failing = FailingInput { module, target, flags: Vec::new(), symptom };
        CauseSearch::new(Cause::at(pass).collect(), failing)
    }

    fn new(mut causes: Vec<Cause>, failing: FailingInput) -> CauseSearch {
        causes.retain(|cause| cause.fault.shows_on(failing.target));
        CauseSearch { causes, failing, removed: Vec::new(), shown: 0 }
    }

    /// Takes the next trigger away; false if there is none.
    pub(super) fn remedy(&mut self) -> bool {
        let causes = if self.removed.len() < MAX_ROUNDS { &self.causes[..] } else { &[] };
        let before = self.failing.clone();
        let cause = causes.iter().copied().find(|cause| {
            let is_removed = cause.remove_trigger(&mut self.failing);
            // LLVM would be blamed for what it makes of invalid IR.
            let spoils = is_removed
                && !verify(&self.failing.module).is_empty()
                && verify(&before.module).is_empty();
            if spoils {
                self.failing = before.clone();
            }
            is_removed && !spoils
        });
        self.removed.extend(cause);
        cause.is_some()
    }

    /// The program to try next, and the flags for `llc`.
    pub(super) fn attempt(&self) -> (&Module, &[String]) {
        (&self.failing.module, &self.failing.flags)
    }

    /// Whether the attempt must do what the program does, and not only be valid.
    pub(super) fn keeps_behaviour(&self) -> bool {
        self.failing.ran()
    }

    /// Takes the result of the attempt. If it passed, gives the symptom with its cause as the class.
    pub(super) fn record_result(&mut self, result: CheckResult) -> Option<Symptom> {
        // A fault of the front end that the run has told is none of this stage's.
        let is_told = matches!(&result, Err(TestError::Failed(it)) if it.is_front_end);
        match if is_told { Ok(()) } else { result } {
            Ok(()) => {
                let KnownFault { kind, class, .. } = self.removed.last()?.fault;
                let (kind, class, detail) = (*kind, class.clone(), String::new());
                return Some(Symptom { kind, class, detail, ..self.failing.symptom.clone() });
            }
            Err(TestError::Failed(next)) => {
                (self.failing.symptom, self.shown) = (*next, self.removed.len())
            }
            // This build may lack the remedy's flag, which would then spoil every later attempt.
            Err(TestError::Inconclusive(Reason::Unsupported, why))
                if let Some(last) = self.removed.last()
                    && let Some(flag) = &last.fault.flag
                    && why.contains(flag) =>
            {
                self.failing.flags.retain(|it| it != flag);
                self.causes.retain(|it| it.remedy.fault != last.remedy.fault);
                self.removed.pop();
            }
            // The next fault may run into a limit, so its remedy is still worth a try.
            Err(TestError::Inconclusive(..)) => {}
        }
        None
    }

    /// Goes through every round, with `retry` to make each attempt.
    fn settle(mut self, mut retry: impl FnMut(&FailingInput) -> CheckResult) -> Explanation {
        let mut failing = self.failing.clone();
        while self.remedy() {
            let result = retry(&self.failing);
            let failed = matches!(result, Err(TestError::Failed(_)));
            if let Some(symptom) = self.record_result(result) {
                return Explanation { symptom, has_cause: true, failing };
            }
            if failed {
                failing = self.failing.clone();
            }
        }
        self.removed.truncate(self.shown);
        self.removed.dedup_by_key(|cause| cause.remedy.fault);
        let mut symptom = self.failing.symptom;
        for KnownFault { class, .. } in self.removed.iter().map(|cause| cause.fault) {
            symptom.message += &format!("\nthis is without the trigger of another fault: {class}");
        }
        Explanation { symptom, has_cause: false, failing }
    }
}

impl Single<'_> {
    /// Looks for the cause of the symptom of a back end that was given `program`.
    pub(super) fn explain_back_end(
        &self,
        harness: &mut Harness,
        program: &PrintedModule,
        symptom: Symptom,
    ) -> Explanation {
        let (module, target) = (program.module.clone(), self.case.recipe.target);
        let (subject, flags) = (&self.llvm.tools.name(), &self.pipeline.flags);
        CauseSearch::of_back_end(subject, module, target, flags, symptom).settle(|failing| {
            let pipeline = &Pipeline { passes: Vec::new(), flags: failing.flags.clone() };
            let input = self.llvm.print(harness, failing.module.clone());
            let single = Single { pipeline, input, ..*self };
            if failing.ran() {
                single.execute(harness, &single.input)
            } else {
                single.objects(harness, &single.input).map(drop)
            }
        })
    }

    /// The symptom of a pass, with its cause as the class if it has one.
    pub(super) fn explain_pass(&self, harness: &mut Harness, blamed: &BlamedPass) -> Symptom {
        let BlamedPass { pass, before, symptom, .. } = blamed;
        CauseSearch::of_pass(pass, before.module.clone(), self.case.recipe.target, symptom.clone())
            .settle(|failing| {
                let input = self.llvm.print(harness, failing.module.clone());
                blamed.forms.chunks(1).try_for_each(|form| {
                    if failing.ran() {
                        return self.optimised(harness, &input, form, None).map(drop);
                    }
                    let output = self.llvm.opt(harness, &input.text, form, None)?;
                    let output = PrintedModule::read(harness, output)?;
                    judge::validity(harness, &output.module)
                })
            })
            .symptom
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_remedy_has_its_fault_in_the_manifest() {
        for remedy in REMEDIES.into_iter().flatten().chain(precautions::PRECAUTIONS) {
            assert!(known::fault(remedy.fault).is_some(), "{}", remedy.fault);
        }
    }
}
