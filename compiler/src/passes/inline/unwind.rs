//! Sends the exceptions that left an inlined body to the pad of the invoke that it replaces.

use ehfuzz_ir::{BlockId, Builtin, Clause, Function, Op, Operand, Type, ValueId, edit};

use crate::faults::PassFault;
use crate::passes::context::Context;
use crate::passes::surgery;

/// Redirects what unwinds to the caller in `body`, outside the `enclosed` pads, along the edge from
/// the invoke's block to its pad.
pub(super) fn redirect(
    function: &mut Function,
    body: &[BlockId],
    enclosed: &[ValueId],
    (from, to): (BlockId, BlockId),
    context: &Context,
) {
    let escapes = |funclet: Option<ValueId>| funclet.is_none_or(|pad| !enclosed.contains(&pad));
    let catches_faults =
        context.catches_faults(function) && !context.has(PassFault::InlinedNounwindUnderSeh);
    // Under a funclet personality, a destructor that throws at the end of a catch terminates.
    let ends_quietly = context.personality(function).is_some_and(|it| it.traits().uses_funclets);
    let needs_invoke = |op: &Op| {
        matches!(op, Op::Call(call) if context.needs_invoke(call, catches_faults)
            && escapes(call.funclet)
            && !(ends_quietly && context.builtin_of(call) == Some(Builtin::EndCatch)))
    };
    let mut resumes = Vec::new();
    for &first in body {
        inherit_clauses(function, first, to, context);
        let mut block = first;
        while let Some(position) = surgery::find(function, block, needs_invoke) {
            let next = edit::call_to_invoke(function, block, position, to);
            edit::add_phi_entries(function, to, block, from);
            block = next;
        }
        let Some(last) = function.terminator(block) else { continue };
        let unwind = match &mut function[last].op {
            Op::Resume(pair) => {
                resumes.push((pair.clone(), block));
                continue;
            }
            Op::CatchSwitch { parent, unwind: unwind @ None, .. } if escapes(*parent) => {
                if context.has(PassFault::InlinedPadUnwindsToCaller) {
                    continue;
                }
                unwind
            }
            Op::CleanupRet { unwind: unwind @ None, .. } => unwind,
            _ => continue,
        };
        *unwind = Some(to);
        edit::add_phi_entries(function, to, block, from);
    }
    if !resumes.is_empty() {
        forward_resumes(function, resumes, (from, to));
    }
}

/// A landingpad lists every clause that encloses it, up to the first that catches all.
fn inherit_clauses(function: &mut Function, block: BlockId, outer: BlockId, context: &Context) {
    let Some((inner, outer)) = function.pad(block).zip(function.pad(outer)) else { return };
    let Op::LandingPad { cleanup: outer_cleanup, clauses: more } = function[outer].op.clone()
    else {
        return;
    };
    if let Op::LandingPad { cleanup, clauses } = &mut function[inner].op
        && !clauses.contains(&Clause::Catch(Operand::Null))
    {
        *cleanup |= outer_cleanup;
        for clause in more {
            if !clauses.contains(&clause) && !context.has(PassFault::InlinedPadLacksClauses) {
                clauses.push(clause);
            }
        }
    }
}

/// Turns each `resume` into a branch to the code after the outer landingpad. The pad's phis and its
/// own value move to that code, where they are joined with those of the new edges.
fn forward_resumes(
    function: &mut Function,
    resumes: Vec<(Operand, BlockId)>,
    (from, to): (BlockId, BlockId),
) {
    let count = function.first_free_position(to);
    let code = edit::split_block(function, to, count);
    for index in 0..count {
        let joined = function[to].insts[index];
        let at_pad = function.values.push(function[joined].clone());
        function[to].insts[index] = at_pad;
        let mut entries = vec![(at_pad.into(), to)];
        match function.incoming(joined, from) {
            Some(value) => entries.extend(resumes.iter().map(|it| (value.clone(), it.1))),
            None => entries.extend_from_slice(&resumes),
        }
        function[joined].op = Op::Phi(entries);
        function[code].insts.insert(index, joined);
    }
    for (_, block) in resumes {
        function[block].insts.pop();
        function.append(block, Op::Br(code), Type::Void);
    }
}
