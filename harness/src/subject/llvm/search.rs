//! What a campaign does with a batch: which pipelines it gets, and which programs get a remedy first.
//!
//! Every choice follows from the campaign's seed, the batch's number, the program's own seed and the
//! known list. None depends on the other programs, or on what has been found.

use std::borrow::Cow;
use std::collections::BTreeMap;

use ehfuzz_ir::Target;
use rand::Rng;

use super::batch::{self, Depth};
use super::causes::Remedied;
use super::{Llvm, pipelines};
use crate::case::Case;
use crate::subject::{BUILTIN, BatchContext, Subject};
use crate::tally::KnownTriggers;
use crate::verdict::{Failure, Kind, Reason, TestError, TestResult};
use crate::{Harness, Pipeline, seed};

/// In one batch of this many, a target's programs also go through a second list of passes. That needs
/// no `llc` and no emulator, so it costs about a fifth of a new program.
const SECOND_LIST_EVERY: u64 = 3;

/// A program as it is compiled.
struct Member<'a> {
    place: usize,
    case: Cow<'a, Case>,
    /// They stand for the remedies that it has had.
    words: Vec<String>,
}

impl Llvm {
    /// One verdict for each of a batch's cases for `target`.
    pub(super) fn search(
        &self,
        harness: &mut Harness,
        cases: &[&Case],
        target: Target,
        context: BatchContext<'_>,
    ) -> Vec<TestResult> {
        // Each batch has pipelines of both sorts, and so has each target.
        let turn = context.number.wrapping_add(target as u64);
        let rng =
            &mut seed::rng(seed::program_seed(context.seed(), target as u64), "LLVM pipeline");
        let drawn = match turn % 2 {
            0 => pipelines::random(rng, self.tools.major, target),
            _ => pipelines::covering(context.campaign_seed, turn / 2, self.tools.major, target),
        };
        let first = self.fitted(harness, drawn, target, cases.len());
        let second = (turn.is_multiple_of(SECOND_LIST_EVERY) && self.options.passes.is_none())
            .then(|| pipelines::random_list(rng, self.tools.major))
            .map(|list| self.fitted(harness, list, target, cases.len()))
            .filter(|list| !list.passes.is_empty());

        let mut verdicts = vec![Ok(()); cases.len()];
        for (flags, mut members) in self.remedy(harness, cases, &first.flags, context) {
            let first = Pipeline { flags, passes: first.passes.clone() };
            let rounds = [(Depth::Run, &first)].into_iter();
            for (depth, pipeline) in rounds.chain(second.iter().map(|it| (Depth::Optimise, it))) {
                let results = self.test_members(harness, &members, cases, pipeline, depth);
                members.iter().zip(results).for_each(|(it, result)| verdicts[it.place] = result);
                members.retain(|it| verdicts[it.place].is_ok());
            }
        }
        verdicts
    }

    /// `pipeline` with what the user pinned and without what the build lacks, for this many programs.
    fn fitted(
        &self,
        harness: &mut Harness,
        pipeline: Pipeline,
        target: Target,
        programs: usize,
    ) -> Pipeline {
        let mut pipeline = self.pinned(pipeline);
        for name in self.leave_out_missing(&mut pipeline, target) {
            harness.tally.left_out.count(&name, programs as u64);
        }
        pipeline
    }

    /// The programs that are compiled together, with their flags. Most lack the triggers of known faults.
    fn remedy<'a>(
        &self,
        harness: &mut Harness,
        cases: &[&'a Case],
        flags: &[String],
        context: BatchContext<'_>,
    ) -> Vec<(Vec<String>, Vec<Member<'a>>)> {
        let (name, counts) = (&self.tools.name(), &mut harness.tally.known_triggers);
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (place, &case) in cases.iter().enumerate() {
            let remedied = |is_wanted: fn(Kind) -> bool| {
                Remedied::for_known(case, flags, context.known, name, is_wanted)
            };
            let (mut given, mut will_crash) = (remedied(|_| true), false);
            if let Some(triggers) = given.as_ref().map(|it| it.words.len()) {
                let rng = &mut seed::rng(case.recipe.seed, "remedies");
                let draw = rng.random_range(0..KnownTriggers::CRASH_LEFT_ONE_IN);
                if draw.is_multiple_of(KnownTriggers::LEFT_ONE_IN) {
                    given = remedied(|kind| kind == Kind::CompilerCrash);
                    will_crash = given.take_if(|_| draw == 0).is_some();
                }
                match given.as_ref().is_some_and(|it| it.words.len() == triggers) {
                    true => counts.remedied += 1,
                    false => counts.left += 1,
                }
            }
            let (flags, case, words) = match given {
                Some(Remedied { case, flags, words }) => (flags, Cow::Owned(case), words),
                None => (flags.to_vec(), Cow::Borrowed(case), Vec::new()),
            };
            let group = groups.entry((flags, will_crash.then_some(place))).or_default();
            group.push(Member { place, case, words });
        }
        groups.into_iter().map(|((flags, _), members)| (flags, members)).collect()
    }

    /// One verdict for each member, as one on the program of `generated` that it was made of.
    fn test_members(
        &self,
        harness: &mut Harness,
        members: &[Member<'_>],
        generated: &[&Case],
        pipeline: &Pipeline,
        depth: Depth,
    ) -> Vec<TestResult> {
        let cases: Vec<_> = members.iter().map(|it| &*it.case).collect();
        let (mut results, crashes) = batch::test(self, harness, &cases, pipeline, depth);
        for crash in crashes {
            crash.report(&mut results, &self.tools.name(), cases[0].recipe.target, pipeline);
        }
        for (member, result) in members.iter().zip(&mut results).filter(|it| !it.0.words.is_empty())
        {
            match result {
                Err(TestError::Failed(failure)) if !may_be_remedys(failure) => {
                    failure.pipeline.flags.extend(member.words.iter().cloned());
                }
                // The remedy has spoiled the program, as one that takes too much stack may.
                Err(TestError::Failed(_) | TestError::Inconclusive(Reason::Limit, _)) => {
                    *result = self.test(harness, generated[member.place], pipeline);
                }
                Ok(()) | Err(TestError::Inconclusive(..)) => {}
            }
        }
        results
    }
}

/// Whether a remedy, and not LLVM, may have made a program fail. Inlining multiplies a remedy's static frames.
fn may_be_remedys(failure: &Failure) -> bool {
    failure.signature.subject == BUILTIN
        || failure.message.contains(&ehfuzz_emu::Cause::StackOverflow.to_string())
}
