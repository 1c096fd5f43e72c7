//! Tells which fault of LLVM's a failure comes from, if it is one that is understood.
//!
//! A symptom alone says little: most miscompiles are a "wrong value". So each cause looks for its
//! trigger in the program and takes exactly that away, and the program is compiled and run again. A
//! cause is named only if the program then passes. If it fails still, the next cause is tried on top;
//! and a failure that outlasts every cause keeps its plain class, so a known fault in a program does
//! not hide a new one beside it. `docs/llvm-faults.md` describes each cause.

mod arena;
mod back_end;
mod phis;
mod scopes;

use ehfuzz_ir::{Module, Target};

use super::driver::Text;
use super::trial::{Culprit, Trial};
use crate::bench::Bench;
use crate::failure::{Checked, Kind, Symptom, Trouble};
use crate::judge;
use crate::subject::Pipeline;

/// A fault may strike several functions of one program, each of which takes a round.
const MAX_ROUNDS: usize = 12;

/// A fault of LLVM's.
struct Cause {
    /// What its findings are, whatever the symptom.
    kind: Kind,
    class: &'static str,
    /// Takes the trigger away; false if the program has none, or the symptom does not fit. It may
    /// change what the program does only if the failure came before anything ran.
    remedy: fn(&mut Suspect) -> bool,
}

/// What a stage was given, and how it failed.
struct Suspect {
    module: Module,
    target: Target,
    /// The flags for `llc`.
    flags: Vec<String>,
    symptom: Symptom,
}

impl Suspect {
    /// Whether the failure is in a run, and not in compiling.
    fn ran(&self) -> bool {
        matches!(self.symptom.kind, Kind::Mismatch | Kind::MachineCheck | Kind::Refuted)
    }
}

impl Trial<'_> {
    /// The symptom of a back end that was given `program`, with its cause as the class if it has one.
    pub(super) fn explain_back_end(
        &self,
        bench: &mut Bench,
        program: &Text,
        symptom: Symptom,
    ) -> Symptom {
        let causes = back_end::CAUSES.iter().chain(phis::WIN_EH_PREPARE).chain(scopes::CAUSES);
        explain(causes, self.suspect(program, symptom), |suspect| {
            let pipeline = &Pipeline { passes: Vec::new(), flags: suspect.flags.clone() };
            let input = self.llvm.print(bench, suspect.module.clone());
            let trial = Trial { pipeline, input, ..*self };
            if suspect.ran() {
                trial.execute(bench, &trial.input)
            } else {
                trial.objects(bench, &trial.input).map(drop)
            }
        })
    }

    /// The same for a pass.
    pub(super) fn explain_pass(&self, bench: &mut Bench, culprit: &Culprit) -> Symptom {
        let causes = match culprit.pass.as_str() {
            "reg2mem" => phis::REG2MEM,
            "win-eh-prepare" => phis::WIN_EH_PREPARE,
            _ => &[],
        };
        let suspect = self.suspect(&culprit.before, culprit.symptom.clone());
        explain(causes.iter(), suspect, |suspect| {
            let input = self.llvm.print(bench, suspect.module.clone());
            culprit.forms.chunks(1).try_for_each(|form| {
                if suspect.ran() {
                    return self.optimised(bench, &input, form, None).map(drop);
                }
                let output = self.llvm.opt(bench, &input.text, form, None)?;
                let output = Text::read(bench, output)?;
                judge::validity(bench, &output.module)
            })
        })
    }

    fn suspect(&self, program: &Text, symptom: Symptom) -> Suspect {
        let (target, flags) = (self.case.recipe.target, self.pipeline.flags.clone());
        Suspect { module: program.module.clone(), target, flags, symptom }
    }
}

fn explain<'a>(
    causes: impl Iterator<Item = &'a Cause> + Clone,
    mut suspect: Suspect,
    mut retry: impl FnMut(&Suspect) -> Checked,
) -> Symptom {
    let first = suspect.symptom.clone();
    let mut removed = Vec::new();
    while removed.len() < MAX_ROUNDS
        && let Some(cause) = causes.clone().find(|cause| (cause.remedy)(&mut suspect))
    {
        match retry(&suspect) {
            Ok(()) => {
                return Symptom {
                    kind: cause.kind,
                    class: cause.class.to_owned(),
                    ..suspect.symptom
                };
            }
            Err(Trouble::Failed(next)) => suspect.symptom = *next,
            Err(Trouble::Inconclusive(..)) => return first,
        }
        removed.push(cause.class);
    }
    removed.dedup();
    for class in removed {
        suspect.symptom.message +=
            &format!("\nthis is without the trigger of another fault: {class}");
    }
    suspect.symptom
}
