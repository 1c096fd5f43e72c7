//! Tests many programs with one `opt` and one `llc`, which take longer to start than to compile one.
//!
//! A batch can only clear a program. One that it does not clear is tested alone, so a finding never
//! depends on its neighbours.

use ehfuzz_ir::Target;

use super::driver::Text;
use super::merge::{self, Merged};
use super::prepare::prepare;
use super::{Llvm, mixed, trial};
use crate::bench::Bench;
use crate::case::Case;
use crate::failure::{Checked, Symptom, Trouble};
use crate::judge;
use crate::subject::Pipeline;
use crate::tally::Step;

struct Member<'a> {
    /// Its place among the cases.
    index: usize,
    case: &'a Case,
    text: String,
    /// The built-in compiler's part of a mixed program.
    other: Option<Vec<u8>>,
}

/// What LLVM made of a group.
struct Output {
    optimised: Option<String>,
    object: Vec<u8>,
}

impl Llvm {
    /// The places of those `cases`, all for one target, that pass together.
    pub(super) fn clear(
        &self,
        bench: &mut Bench,
        cases: &[(usize, &Case)],
        pipeline: &Pipeline,
    ) -> Vec<usize> {
        let mut enrol = |&(index, case): &(usize, &'_ Case)| {
            let module = bench.timed(Step::Passes, |_| prepare(case, self.tools.major)).ok()?;
            let (mut module, other) =
                mixed::share(bench, module, &case.recipe, &pipeline.flags).ok()?;
            merge::add_tag(&mut module, &merge::tag(index));
            Some((self.print(bench, module).text, other))
        };
        let members: Vec<Member> = (cases.iter())
            .filter_map(|it| {
                enrol(it).map(|(text, other)| Member { index: it.0, case: it.1, text, other })
            })
            .collect();
        let mut cleared = Vec::new();
        let mut groups = vec![members.iter().collect::<Vec<_>>()];
        while let Some(group) = groups.pop() {
            if group.len() < 2 {
                continue;
            }
            let mut merged = Merged::default();
            let (group, misfits): (Vec<_>, _) =
                group.into_iter().partition(|it| merged.add(&it.text));
            groups.push(misfits);
            match self.compile_merged(bench, merged.text(), group[0].case.recipe.target, pipeline) {
                Ok(output) => {
                    let passing = group.iter().filter(|it| it.check(bench, &output).is_some());
                    cleared.extend(passing.map(|it| it.index));
                }
                Err(trouble) => groups.extend(divide(group, &trouble)),
            }
        }
        cleared
    }

    fn compile_merged(
        &self,
        bench: &mut Bench,
        text: String,
        target: Target,
        pipeline: &Pipeline,
    ) -> Checked<Output> {
        let Pipeline { passes, flags } = pipeline;
        let optimised =
            (!passes.is_empty()).then(|| self.opt(bench, &text, passes, None)).transpose()?;
        let object = self.llc(bench, optimised.as_ref().unwrap_or(&text), flags, target)?;
        Ok(Output { optimised, object })
    }
}

impl Member<'_> {
    /// Makes the checks that the program would get alone; none if one fails.
    fn check(&self, bench: &mut Bench, output: &Output) -> Option<()> {
        let tag = &merge::tag(self.index);
        if let Some(all) = &output.optimised {
            let own = bench.timed(Step::Text, |_| merge::extract(all, tag));
            let own = Text::read(bench, own).ok()?;
            trial::check(bench, self.case, &own.module).ok()?;
        }
        let own = bench.timed(Step::Emulate, |_| merge::remove_tag(&output.object, tag))?;
        let objects: Vec<&[u8]> = [&own].into_iter().chain(&self.other).map(|it| &it[..]).collect();
        judge::machine(bench, self.case, &objects).ok()
    }
}

/// The groups to try after `group` failed: all but the programs that the error names, or its halves.
fn divide<'m, 'a>(
    mut group: Vec<&'m Member<'a>>,
    trouble: &Trouble<Symptom>,
) -> [Vec<&'m Member<'a>>; 2] {
    let message = match trouble {
        Trouble::Failed(symptom) => &symptom.message,
        Trouble::Inconclusive(_, why) => why,
    };
    let before = group.len();
    group.retain(|member| !message.contains(&merge::tag(member.index)));
    let second = if group.len() < before { Vec::new() } else { group.split_off(before / 2) };
    [group, second]
}
