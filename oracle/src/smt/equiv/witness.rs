//! Turns a model into a schedule, and has the interpreter confirm it.

use std::borrow::Cow;

use ehfuzz_ir::{Constant, DataLayout, Module, Operand, Type};

use super::machine::Class;
use super::product::Formula;
use super::{InitialValue, Problem, Refutation, Unknown};
use crate::smt::term::Assignment;
use crate::types::{constant_member, members};
use crate::{Interpreter, Refinement, Schedule, Thrown};

pub(super) fn replay(
    problem: &Problem<'_>,
    formula: &Formula,
    mut model: Assignment,
) -> Result<Refutation, Unknown> {
    let target = problem.before.interface.target;
    let schedule = schedule(formula, &mut model);
    let initial = initial_values(formula, &mut model);
    let modules = [problem.before, problem.after]
        .map(|it| started(it.module, &initial, DataLayout::of(target)));
    let before = Interpreter::new(&modules[0], target);
    let after = before.transformed(&modules[1]);
    let entry = modules[0].functions[problem.entries[0]].name();
    let confirm = |schedule: &Schedule| {
        let run = before.run(entry, schedule).result;
        let trace = run.map_err(|stop| format!("the first version stops: {stop}"))?;
        let after = match after.refines(entry, schedule, &trace) {
            Refinement::Holds => return Err("the traces are the same".to_owned()),
            Refinement::Unknown(stop) => return Err(format!("the second version stops: {stop}")),
            Refinement::Differs(found) => Ok((found.1, found.0)),
            Refinement::Undefined(stop) => Err(stop),
        };
        Ok(Refutation {
            schedule: schedule.clone(),
            initial: initial.clone(),
            before: trace,
            after,
        })
    };
    confirm(&schedule).map_err(Unknown::Unconfirmed)?;
    confirm(&schedule.shrink(|simpler| confirm(simpler).is_ok())).map_err(Unknown::Unconfirmed)
}

fn schedule(formula: &Formula, model: &mut Assignment) -> Schedule {
    let t = &formula.terms;
    let args = formula.args.iter().map(|&arg| model.value(t, arg)).collect();
    let mut schedule = Schedule { args, ..Schedule::default() };
    let made: Vec<_> = formula.events.iter().filter(|event| model.holds(t, event.path)).collect();
    for (call, event) in (0..).zip(made) {
        schedule.results.extend(event.result.map(|result| (call, model.value(t, result))));
        let number = (model.value(t, event.choice) as usize).min(event.classes.len());
        let value = model.value(t, event.payload);
        let thrown = number.checked_sub(1).map(|at| match event.classes[at] {
            Class::Scheduled(ty) => {
                Thrown::Cxx { ty: ty.map(|ty| formula.types[ty as usize].symbol.clone()), value }
            }
            _ => Thrown::Seh { code: value as u32 },
        });
        schedule.throws.extend(thrown.map(|thrown| (call, thrown)));
    }
    schedule
}

fn initial_values(formula: &Formula, model: &mut Assignment) -> Vec<InitialValue> {
    let mut usual = Assignment::default();
    let unusual = formula.starts.iter().filter_map(|start| {
        let bits = model.value(&formula.terms, start.bits);
        (bits != usual.value(&formula.terms, start.bits)).then(|| InitialValue {
            global: start.global.clone(),
            offset: start.offset,
            bits,
        })
    });
    unusual.collect()
}

/// `module` with these values in its initialisers.
fn started<'m>(
    module: &'m Module,
    initial: &[InitialValue],
    layout: DataLayout,
) -> Cow<'m, Module> {
    let mut module = Cow::Borrowed(module);
    for value in initial {
        let Some(id) = module.global_named(&value.global) else { continue };
        let global = &mut module.to_mut().globals[id];
        let init = global.init.take().unwrap_or_else(|| Operand::zero(&global.ty));
        global.init = Some(patched(init, &global.ty, value.offset, value.bits, layout));
    }
    module
}

fn patched(init: Operand, ty: &Type, offset: u64, bits: u64, layout: DataLayout) -> Operand {
    match (ty, members(ty, layout)) {
        (Type::Int(width), _) => Operand::int(*width, bits),
        (Type::Double, _) => Operand::Double(bits),
        (_, Some(members)) => {
            let holder = members.iter().rposition(|(start, _)| *start <= offset);
            let parts = members.iter().enumerate().map(|(at, (start, ty))| {
                match constant_member(&init, at, ty) {
                    part if Some(at) == holder => patched(part, ty, offset - start, bits, layout),
                    part => part,
                }
            });
            Constant::Aggregate(ty.clone(), parts.collect()).into()
        }
        _ => init,
    }
}
