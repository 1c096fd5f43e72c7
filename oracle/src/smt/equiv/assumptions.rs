//! What a proof rests on beyond LLVM's language reference.

use std::collections::BTreeSet;

use ehfuzz_ir::meaning::{Gap, is_library_function};
use ehfuzz_ir::{AttrFlags, FuncId, Function};

use super::Problem;
use super::machine::Program;
use super::symbols::{References, Versions};
use super::world::World;

pub(super) fn of(
    problem: &Problem<'_>,
    world: &World,
    references: [&References; 2],
) -> BTreeSet<String> {
    let programs = [problem.before, problem.after];
    let [old, new] =
        [0, 1].map(|side| unchecked(programs[side], &world.entered[side], references[side]));
    // The nodes of such metadata are not kept, so they may have changed though both versions have it.
    let is_new = |it: &&(String, Gap)| it.1.what.contains('!') || !old.contains(it);
    let may_fail = |it: &&(String, Gap)| world.may_free || !it.1.what.contains("nofree");
    let mut assumptions: BTreeSet<_> = (new.iter().filter(is_new).filter(may_fail))
        .map(|(place, gap)| {
            format!(
                "{gap}{place} in the second version is true: {}",
                gap.assumed.unwrap_or_default()
            )
        })
        .collect();
    for after in references[1].called.iter().map(|&id| &problem.after.module.functions[id]) {
        let before = problem
            .before
            .names
            .function(after.name())
            .map(|id| &problem.before.module.functions[id]);
        let has_changed =
            before.is_some_and(|before| !Versions(programs).is_same_head(before, after));
        let has_changed = has_changed || world.library.contains(after.name());
        if after.is_declaration() && is_library_function(after.name()) && has_changed {
            assumptions.insert(format!(
                "@{} is the library's, with the attributes that the second version gives it",
                after.name()
            ));
        }
    }
    let [old, new] = world.promises.each_ref().map(|it| it.whole.norecurse);
    if new
        && !old
        && references[1]
            .called
            .iter()
            .any(|&id| problem.after.module.functions[id].builtin.is_none())
    {
        assumptions.insert(format!(
            "no callee of @{} calls it again, as its new `norecurse` says",
            problem.name()
        ));
    }
    let [before, after] =
        [0, 1].map(|side| &programs[side].module.functions[problem.entries[side]]);
    for (at, promises) in world.promises[0].parameters.iter().enumerate() {
        let is_number = before.signature.params[at] != ehfuzz_ir::Type::Ptr;
        let is_marked = promises.noundef
            || before.param_attrs.get(at).is_some_and(|it| it.has(AttrFlags::NOUNDEF));
        if is_number && !is_marked && most_uses(after, at) > most_uses(before, at) {
            assumptions.insert(format!(
                "argument {at} of @{} is not `undef`, though it may be poison",
                problem.name()
            ));
        }
    }
    if world.memory.splits_cells() {
        assumptions
            .insert("a word that comes from outside is poison as a whole or not at all".to_owned());
    }
    assumptions
}

/// The most times that one instruction uses a parameter, at least 1. Each use of `undef` may differ.
fn most_uses(function: &Function, parameter: usize) -> usize {
    let uses =
        function.insts().filter(|(_, inst)| !function[*inst].op.is_phi()).map(|(_, inst)| {
            let mut count = 0;
            function[inst]
                .op
                .for_each_use(|value| count += usize::from(value == function.params[parameter]));
            count
        });
    uses.fold(1, usize::max)
}

/// The promises that nothing checks, of these functions and of the declared ones that they call.
fn unchecked(
    program: &Program<'_>,
    entered: &BTreeSet<FuncId>,
    references: &References,
) -> BTreeSet<(String, Gap)> {
    let (module, mut found) = (program.module, BTreeSet::new());
    let is_outside = |id: &&FuncId| {
        module.functions[**id].is_declaration()
            && !is_library_function(module.functions[**id].name())
    };
    for function in entered
        .iter()
        .chain(references.called.iter().filter(is_outside))
        .map(|&id| &module.functions[id])
    {
        found.extend(
            Gap::of_function(module, function)
                .into_iter()
                .map(|gap| (format!(" of @{}", function.name()), gap)),
        );
        // An atomic access is an event, which assumes nothing.
        let insts = function.insts().map(|it| it.1).filter(|&inst| !function[inst].has("atomic"));
        found.extend(
            insts
                .flat_map(|inst| Gap::of_inst(module, function, inst))
                .map(|gap| (String::new(), gap)),
        );
    }
    found.retain(|it| it.1.assumed.is_some());
    found
}
