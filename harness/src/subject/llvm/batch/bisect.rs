//! Finds the programs of a batch on which a tool fails, and the crashes that no one program explains.

use std::collections::BTreeMap;

use ehfuzz_ir::Target;

use super::Batch;
use crate::Pipeline;
use crate::subject::llvm::causes;
use crate::subject::llvm::merge::{self, Pieces};
use crate::verdict::{BACK_END, Blame, CheckResult, Kind, Symptom, TestError, TestResult};

/// A crash on a module of several programs, which the tool gets through one by one. It may need
/// their sum, or luck.
pub(in crate::subject::llvm) struct BatchCrash {
    /// The stage to blame.
    stage: &'static str,
    /// The places of the programs.
    group: Vec<usize>,
    module: String,
    symptom: Symptom,
}

impl BatchCrash {
    /// Makes it the verdict of a program that passed, since a finding is always that of a program.
    pub(in crate::subject::llvm) fn report(
        self,
        verdicts: &mut [TestResult],
        subject: &str,
        target: Target,
        pipeline: &Pipeline,
    ) {
        let BatchCrash { stage, group, module, mut symptom } = self;
        let mut places = group.iter().copied().chain(0..verdicts.len());
        let Some(place) = places.find(|&place| verdicts[place].is_ok()) else { return };
        match causes::crash_by_luck(&module, &symptom).filter(|_| stage == BACK_END) {
            Some(fault) => symptom.class.clone_from(&fault.class),
            None => symptom.class += ", in a batch",
        }
        symptom.message = format!(
            "on a module of {} programs, each of which then got through alone:\n{}",
            group.len(),
            symptom.message
        );
        let lane = if stage == BACK_END { target.lane_name() } else { "" };
        let mut error = TestError::from(symptom).blame(Blame { subject, stage, lane, pipeline });
        if let TestError::Failed(failure) = &mut error {
            failure.batch = Some(module);
        }
        verdicts[place] = Err(error);
    }
}

/// What a tool has made of some programs.
pub(super) struct Bisected<T> {
    /// Each group on which it did not fail, with its output.
    pub done: Vec<(Vec<usize>, T)>,
    /// Programs on which it crashes alone.
    pub crashed: Vec<(usize, Symptom)>,
}

impl Batch<'_> {
    /// Runs `tool`, which is `stage`, on the programs of `group` in `text`, and on ever smaller groups
    /// where it fails.
    pub(super) fn bisect<T>(
        &self,
        stage: &'static str,
        group: Vec<usize>,
        text: &Pieces<'_>,
        mut tool: impl FnMut(&str) -> CheckResult<T>,
    ) -> Bisected<T> {
        let (mut groups, mut done, mut crashes) = (vec![group], Vec::new(), Vec::new());
        while let Some(mut group) = groups.pop() {
            if group.is_empty() {
                continue;
            }
            let message = match tool(&text.select(&group)) {
                Ok(output) => {
                    done.push((group, output));
                    continue;
                }
                Err(TestError::Failed(symptom)) if symptom.kind == Kind::CompilerCrash => {
                    crashes.push((group.clone(), Symptom::clone(&symptom)));
                    symptom.message
                }
                Err(TestError::Failed(symptom)) => symptom.message,
                Err(TestError::Inconclusive(_, why)) => why,
            };
            let is_named = |place: &usize| message.contains(&merge::tag(*place));
            match group.iter().position(is_named) {
                Some(named) => {
                    // `llc` works through a module in order. If it crashes again and again, the programs
                    // before the named one go apart, and are not compiled each time.
                    let is_split = stage == BACK_END && crashes.len() > 1;
                    let mut rest = group.split_off(if is_split { named } else { 0 });
                    rest.retain(|place| !is_named(place));
                    groups.extend([rest, group]);
                }
                // A half of one program is no quicker here than alone.
                None => {
                    let halves = [group.split_off(group.len() / 2), group];
                    groups.extend(halves.into_iter().filter(|half| half.len() >= 2));
                }
            }
        }

        let mut known =
            BTreeMap::from_iter(done.iter().flat_map(|it| &it.0).map(|&at| (at, false)));
        let mut crashed = Vec::new();
        let mut try_alone = |place| match tool(&text.extract(place)) {
            Err(TestError::Failed(symptom)) if symptom.kind == Kind::CompilerCrash => {
                crashed.push((place, *symptom));
                true
            }
            other => other.is_err(),
        };
        let mut fails_alone = |place| *known.entry(place).or_insert_with(|| try_alone(place));
        // Each is asked about, for the sake of its symptom.
        crashes.retain(|(group, _)| group.iter().filter(|&&it| fails_alone(it)).count() == 0);
        if let Some((group, symptom)) = crashes.into_iter().min_by_key(|(group, _)| group.len()) {
            let module = text.select(&group);
            self.crashes.borrow_mut().push(BatchCrash { stage, group, module, symptom });
        }
        Bisected { done, crashed }
    }
}
