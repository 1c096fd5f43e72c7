//! Lowering of landingpads under an MSVC personality to funclets.
//!
//! The MSVC runtime picks the handler and calls it, where landingpad code picks for itself by the
//! selector. So a handler is found by following the code from a pad with the selector fixed:
//!
//! 1. `selector` decides each branch on the selector for every value that it can have.
//! 2. `handlers` finds where each clause leads, and which handlers belong to one try.
//! 3. `emit` clones the code of each funclet and prunes the branches not taken. A catch runs until
//!    `__cxa_end_catch`, which becomes its `catchret`; in a cleanup `resume` becomes the `cleanupret`.
//!
//! While blocks are cloned, every value that leaves its block lives in a stack slot.

mod emit;
mod handlers;
mod selector;

use ehfuzz_ir::{Builtin, Clause, Function, Module, Op, Personality, Type, edit};

use super::{LowerError, Refusal};
use crate::Faults;
use crate::passes::context::Context;
use crate::passes::surgery::{self, Forms};
use crate::passes::{demote, empty_cleanups, promote, simplify};

/// Turns the landingpads under an MSVC personality into funclets, and says whether there was one.
pub fn lower_landingpads(module: &mut Module, faults: Faults) -> Result<bool, LowerError> {
    let is_chosen = |function: &Function| {
        let personality = module.personality_of(function);
        personality.is_some_and(|it| it != Personality::Unknown && it.traits().uses_funclets)
            && Forms::of(function).landingpads
    };
    let chosen: Vec<_> = module.definitions().filter(|it| is_chosen(it.1)).map(|it| it.0).collect();
    if chosen.is_empty() {
        return Ok(false);
    }
    // A fault planted in a pass stays in that pass, so that the blame falls on it.
    let (tools, context) = (Context::new(module, Faults::NONE), Context::new(module, faults));
    for id in chosen {
        let mut function = module.functions[id].clone();
        check_pads(&function, &context)?;
        prepare(&mut function, &tools);
        let dispatch = selector::Dispatch::resolve(&mut function, &tools)?;
        demote::demote(&mut function, &tools, |_| false);
        emit::funclets(&mut function, &dispatch, &context)?;
        promote::run(&mut function, &tools);
        simplify::run(&mut function, &tools);
        empty_cleanups::run(&mut function, &tools);
        module.functions[id] = function;
    }
    Ok(true)
}

fn check_pads(function: &Function, context: &Context) -> Result<(), LowerError> {
    let forms = Forms::of(function);
    for &block in &function.layout {
        let Some(pad) = function.pad(block) else { continue };
        let Op::LandingPad { clauses, .. } = &function[pad].op else { continue };
        let refusal = if forms.funclets || forms.unwinds_to {
            Refusal::MixedForms
        } else if context.personality(function) != Some(Personality::MsvcCxx) {
            Refusal::NotCxx
        } else if function[pad].ty == Type::Token {
            Refusal::TokenPad
        } else if clauses.iter().any(|clause| matches!(clause, Clause::Filter(_))) {
            Refusal::FilterClause
        } else {
            continue;
        };
        return Err(refusal.at(function, block));
    }
    Ok(())
}

/// Brings the selector out of memory, and ends a block at each call that begins or ends a catch.
fn prepare(function: &mut Function, context: &Context) {
    simplify::drop_idle_unwind_edges(function, context);
    surgery::for_each_block(function, |function, block| {
        // The runtime destroys the object, and terminates if that throws.
        if context.builtin(function.ending(block)) == Some(Builtin::EndCatch) {
            edit::invoke_to_call(function, block);
        }
    });
    edit::remove_unreachable_blocks(function);
    surgery::settle_entry(function);
    promote::run(function, context);
    let is_border =
        |op: &Op| matches!(context.builtin(op), Some(Builtin::BeginCatch | Builtin::EndCatch));
    surgery::for_each_block(function, |function, block| {
        if let Some(position) = surgery::find(function, block, is_border) {
            edit::split_block(function, block, position + 1);
        }
    });
}
