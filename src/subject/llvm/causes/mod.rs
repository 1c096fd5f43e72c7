//! Tells which fault of LLVM's a failure comes from, if it is one that is understood.
//!
//! A symptom alone says little: most miscompiles are a "wrong value". So each cause looks for its
//! trigger in the program and takes exactly that away, and the program is compiled and run again. A
//! cause is named only if the program then passes. If it fails still, the next cause is tried on top;
//! and a failure that outlasts every cause keeps its plain class, so a known fault in a program does
//! not hide a new one beside it. `docs/llvm-faults.md` describes each cause.

mod arena;
mod back_end;
mod catch_objects;
mod old_releases;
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

fn causes_of_pass(pass: &str) -> &'static [Cause] {
    match pass {
        "reg2mem" => phis::REG2MEM,
        "win-eh-prepare" => phis::WIN_EH_PREPARE,
        _ => &[],
    }
}

/// Whether any fault of this pass is understood.
pub(super) fn knows_pass(pass: &str) -> bool {
    !causes_of_pass(pass).is_empty()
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

/// The search for one failure's cause. It only says what to try, so that many can share a compiler.
pub(super) struct Inquiry {
    causes: Vec<&'static Cause>,
    suspect: Suspect,
    /// The causes whose triggers are gone, in order.
    removed: Vec<&'static Cause>,
    /// How many of them were gone when the suspect showed its symptom.
    shown: usize,
}

impl Inquiry {
    /// For the back end of LLVM `major`, which was given `module`.
    pub(super) fn of_back_end(
        major: u32,
        module: Module,
        target: Target,
        flags: &[String],
        symptom: Symptom,
    ) -> Inquiry {
        let causes = back_end::CAUSES.iter().chain(phis::WIN_EH_PREPARE).chain(scopes::CAUSES);
        let causes = causes.chain(catch_objects::CAUSES).chain(old_releases::causes(major));
        Inquiry::new(causes.collect(), Suspect { module, target, flags: flags.to_vec(), symptom })
    }

    /// For the pass of this name, which was given `module`.
    pub(super) fn of_pass(pass: &str, module: Module, target: Target, symptom: Symptom) -> Inquiry {
        let suspect = Suspect { module, target, flags: Vec::new(), symptom };
        Inquiry::new(causes_of_pass(pass).iter().collect(), suspect)
    }

    fn new(causes: Vec<&'static Cause>, suspect: Suspect) -> Inquiry {
        Inquiry { causes, suspect, removed: Vec::new(), shown: 0 }
    }

    /// Takes the next trigger away; false if there is none.
    pub(super) fn remedy(&mut self) -> bool {
        let causes = if self.removed.len() < MAX_ROUNDS { &self.causes[..] } else { &[] };
        let cause = causes.iter().copied().find(|cause| (cause.remedy)(&mut self.suspect));
        self.removed.extend(cause);
        cause.is_some()
    }

    /// The program to try next, and the flags for `llc`.
    pub(super) fn attempt(&self) -> (&Module, &[String]) {
        (&self.suspect.module, &self.suspect.flags)
    }

    /// Whether the attempt must do what the program does, and not only be valid.
    pub(super) fn keeps_behaviour(&self) -> bool {
        self.suspect.ran()
    }

    /// Takes the result of the attempt. If it passed, gives the symptom with its cause as the class.
    pub(super) fn hear(&mut self, result: Checked) -> Option<Symptom> {
        match result {
            Ok(()) => {
                let Cause { kind, class, .. } = **self.removed.last()?;
                return Some(Symptom { kind, class: class.into(), ..self.suspect.symptom.clone() });
            }
            Err(Trouble::Failed(next)) => {
                (self.suspect.symptom, self.shown) = (*next, self.removed.len())
            }
            // The next fault may run into a limit, so its remedy is still worth a try.
            Err(Trouble::Inconclusive(..)) => {}
        }
        None
    }

    /// Goes through every round, with `retry` to make each attempt.
    fn settle(mut self, mut retry: impl FnMut(&Suspect) -> Checked) -> Symptom {
        while self.remedy() {
            if let Some(explained) = self.hear(retry(&self.suspect)) {
                return explained;
            }
        }
        self.removed.truncate(self.shown);
        self.removed.dedup_by_key(|cause| cause.class);
        let mut symptom = self.suspect.symptom;
        for Cause { class, .. } in self.removed {
            symptom.message += &format!("\nthis is without the trigger of another fault: {class}");
        }
        symptom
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
        let (module, target) = (program.module.clone(), self.case.recipe.target);
        let (major, flags) = (self.llvm.tools.major, &self.pipeline.flags);
        Inquiry::of_back_end(major, module, target, flags, symptom).settle(|suspect| {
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
        let Culprit { pass, before, symptom, .. } = culprit;
        Inquiry::of_pass(pass, before.module.clone(), self.case.recipe.target, symptom.clone())
            .settle(|suspect| {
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
}
