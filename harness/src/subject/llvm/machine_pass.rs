//! Finds the pass of `llc` after which a program is wrong.
//!
//! `-opt-bisect-limit=N` skips every optional pass after the first N, so a binary search finds one
//! with which the run goes wrong and without which it is right. That pass has the fault, or makes the
//! code on which a required pass shows one. If the run is wrong with none of them, no pass is named.

use ehfuzz_ir::Module;

use super::causes::FailingInput;
use super::driver::PrintedModule;
use super::mixed;
use super::single::Single;
use crate::subject::{BlamedMachinePass, crash};
use crate::verdict::{Kind, Symptom, TestError};
use crate::{Harness, Pipeline};

const RUNNING: &str = "BISECT: running pass (";
const DUMP: &str = "*** IR Dump ";
/// Every kind of pass runs on it.
const LOOP: &str = "define void @f() {\n  br label %again\nagain:\n  br label %again\n}\n";

/// One run of an optional pass.
pub(super) struct PassRun {
    /// Its place among all, from 1.
    number: usize,
    /// The pass's name on the command line.
    pub name: String,
    function: Option<String>,
}

impl Single<'_> {
    /// The pass to blame for what `llc` makes of `program`, less the triggers of other faults.
    pub(super) fn machine_pass_to_blame(
        &self,
        harness: &mut Harness,
        program: &PrintedModule,
    ) -> Option<BlamedMachinePass> {
        let Err(TestError::Failed(symptom)) = self.execute(harness, program) else { return None };
        let failing = self.explain_back_end(harness, program, *symptom).failing;
        if failing.symptom.kind == Kind::CompilerCrash {
            let title = crash::running_pass(failing.symptom.message.lines())?;
            return Some(BlamedMachinePass { name: self.name_of(&failing, title), listings: None });
        }
        let run = self.bisect(harness, &failing)?;
        Some(BlamedMachinePass { listings: self.listings(harness, &failing, &run), name: run.name })
    }

    /// The first optional pass with which the failing run goes wrong in the same way.
    pub(super) fn bisect(&self, harness: &mut Harness, failing: &FailingInput) -> Option<PassRun> {
        let wanted = &failing.symptom;
        if mixed::is_mixed(&failing.flags) {
            return None;
        }
        let case = &self.case.only(Some(wanted.invocation.as_ref()?));
        let input = self.llvm.print(harness, failing.module.clone());
        let mut fails = |limit: usize| {
            let flags = [&failing.flags[..], &[limit_flag(limit)]].concat();
            let pipeline = &Pipeline { passes: Vec::new(), flags };
            match (Single { case, pipeline, input: input.clone(), ..*self })
                .execute(harness, &input)
            {
                Err(TestError::Failed(found)) => is_alike(&found, wanted),
                _ => false,
            }
        };
        if fails(0) {
            return None;
        }
        let said = self.llc_says(failing, &input.text, &[limit_flag(i32::MAX as usize - 1)]);
        let lines = said.lines().filter_map(|line| line.strip_prefix(RUNNING)?.split_once(") "));
        let runs: Vec<_> = lines.map(|(_, run)| run).collect();
        let limits: Vec<_> = (1..=runs.len()).collect();
        let index = limits.partition_point(|&limit| !fails(limit));
        let (title, unit) = runs.get(index)?.rsplit_once(" on ")?;
        let function = unit.strip_prefix("function (").and_then(|it| it.strip_suffix(')'));
        Some(PassRun {
            number: index + 1,
            name: self.name_of(failing, title),
            function: function.map(String::from),
        })
    }

    /// The name on the command line of the pass with this title. Only a dump's heading has both.
    fn name_of(&self, failing: &FailingInput, title: &str) -> String {
        let program = Module::new(failing.target).to_string() + LOOP;
        let said = self.llc_says(failing, &program, &["-print-after-all".to_owned()]);
        let name =
            said.split_once(&format!("{DUMP}After {title} (")).and_then(|it| it.1.split_once(')'));
        name.map_or(title, |(name, _)| name).to_owned()
    }

    /// The function before and after that run of the pass.
    fn listings(
        &self,
        harness: &mut Harness,
        failing: &FailingInput,
        run: &PassRun,
    ) -> Option<(String, String)> {
        let PassRun { number, name, function } = run;
        let flags = [
            limit_flag(*number),
            format!("-print-before={name}"),
            format!("-print-after={name}"),
            format!("-filter-print-funcs={}", function.as_ref()?),
        ];
        let said =
            self.llc_says(failing, &self.llvm.print(harness, failing.module.clone()).text, &flags);
        let (earlier, later) = said.split_once(&format!("{RUNNING}{number}) "))?;
        let body = |dump: &str| {
            let lines = dump
                .lines()
                .skip(1)
                .take_while(|it| !it.contains(DUMP) && !it.starts_with("BISECT"));
            lines.collect::<Vec<_>>().join("\n")
        };
        Some((body(earlier.rsplit_once(DUMP)?.1), body(later.split_once(DUMP)?.1)))
    }

    /// What `llc` prints on standard error with these flags added.
    fn llc_says(&self, failing: &FailingInput, text: &str, flags: &[String]) -> String {
        let args = self.llvm.llc_args(&[&failing.flags, flags].concat(), failing.target);
        self.llvm
            .start(&self.llvm.tools.llc, &args, text)
            .map(|done| done.stderr)
            .unwrap_or_default()
    }
}

/// One fault gives a wrong value, a wrong path or only a broken rule, as the code around it has it.
fn is_alike(found: &Symptom, wanted: &Symptom) -> bool {
    let rule = |it: &Symptom| it.violation.as_ref().map(|violation| violation.check.kind());
    match (found.kind, wanted.kind) {
        (Kind::Mismatch, Kind::Mismatch) => true,
        (Kind::MachineCheck, Kind::MachineCheck) => found.class == wanted.class,
        _ => rule(wanted).is_some() && rule(found) == rule(wanted),
    }
}

fn limit_flag(limit: usize) -> String {
    format!("-opt-bisect-limit={limit}")
}
