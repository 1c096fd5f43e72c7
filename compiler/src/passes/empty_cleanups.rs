//! Removal of cleanups that do nothing.
//!
//! A cleanup is empty if it holds only `lifetime.end`; dropping that only lengthens a lifetime. Its
//! predecessors then unwind to where it did. A phi of its own moves there only if something outside
//! uses it: such a use proves that the cleanup dominates its destination, so that every other edge
//! into the destination is a back edge, on which the phi keeps its value.

use cranelift_entity::SecondaryMap;
use ehfuzz_ir::{BlockId, Builtin, Cfg, Function, Op, ValueId, edit};

use super::context::Context;
use super::surgery;
use crate::faults::PassFault;

pub(crate) fn run(function: &mut Function, context: &Context) -> bool {
    if !function.layout.iter().any(|&block| is_empty_cleanup(function, block, context)) {
        return false;
    }
    let mut cfg = Cfg::new(function);
    edit::remove_unreachable_with(function, &mut cfg);
    let mut preds = SecondaryMap::<BlockId, Vec<BlockId>>::new();
    for &block in function.layout.iter().filter(|&&block| function.pad(block).is_some()) {
        preds[block] = cfg.preds(block).collect();
    }
    let mut uses = edit::use_counts(function);
    for &block in cfg.reverse_postorder() {
        if !is_empty_cleanup(function, block, context) {
            continue;
        }
        let sources = std::mem::take(&mut preds[block]);
        let Op::CleanupRet { unwind: Some(to), .. } = *function.ending(block) else {
            sources.iter().for_each(|&pred| edit::unwind_to_caller(function, pred));
            continue;
        };
        preds[to].retain(|&pred| pred != block);
        let bypass = Bypass { block, to, sources: &sources, others: &preds[to] };
        bypass.move_phis(function, &mut uses, context);
        for pred in sources {
            let is_invoke = matches!(function.ending(pred), Op::Invoke { .. });
            edit::retarget(function, pred, block, to);
            if is_invoke && context.has(PassFault::EmptyCleanupLosesDestination) {
                edit::invoke_to_call(function, pred);
            } else {
                preds[to].push(pred);
            }
        }
    }
    edit::remove_unreachable_blocks(function);
    true
}

fn is_empty_cleanup(function: &Function, block: BlockId, context: &Context) -> bool {
    let Some(pad) = function.pad(block) else { return false };
    let leaves_at_once = match (&function[pad].op, function.ending(block)) {
        (Op::CleanupPad { .. }, Op::CleanupRet { pad: left, .. }) => *left == pad,
        (Op::LandingPad { clauses, .. }, Op::Resume(pair)) => {
            clauses.is_empty() && pair.as_value() == Some(pad)
        }
        _ => false,
    };
    let is_idle = |op: &Op| {
        context.builtin(op) == Some(Builtin::LifetimeEnd)
            || context.has(PassFault::NounwindCleanupIsEmpty)
                && op.call().is_some_and(|call| context.is_nounwind(call))
    };
    let insts = &function[block].insts;
    leaves_at_once
        && insts[function.first_free_position(block)..insts.len() - 1]
            .iter()
            .all(|&value| is_idle(&function[value].op))
}

/// An empty cleanup that unwinds to a pad.
struct Bypass<'a> {
    block: BlockId,
    to: BlockId,
    /// The predecessors of `block`.
    sources: &'a [BlockId],
    /// The predecessors of `to`, without `block`.
    others: &'a [BlockId],
}

impl Bypass<'_> {
    fn move_phis(
        &self,
        function: &mut Function,
        uses: &mut SecondaryMap<ValueId, u32>,
        context: &Context,
    ) {
        let own = function.phis(self.block).to_vec();
        for phi in function.phis(self.to).to_vec() {
            let mut entries = surgery::entries(function, phi).to_vec();
            let Some(at) = entries.iter().position(|entry| entry.1 == self.block) else { continue };
            let (value, _) = entries.remove(at);
            value.as_value().into_iter().for_each(|used| uses[used] -= 1);
            let kept = entries.len();
            match value.as_value().filter(|value| own.contains(value)) {
                Some(inner) => entries.extend_from_slice(surgery::entries(function, inner)),
                None => entries.extend(self.sources.iter().map(|&pred| (value.clone(), pred))),
            }
            entries[kept..].iter().filter_map(|it| it.0.as_value()).for_each(|v| uses[v] += 1);
            function[phi].op = Op::Phi(entries);
        }
        let body = function[self.block].insts.split_off(own.len());
        if !context.has(PassFault::SunkPhi) {
            body.iter().for_each(|&value| function[value].op.for_each_use(|used| uses[used] -= 1));
        }
        for phi in own.into_iter().filter(|&phi| uses[phi] > 0).collect::<Vec<_>>() {
            if let Op::Phi(entries) = &mut function[phi].op {
                entries.extend(self.others.iter().map(|&pred| (phi.into(), pred)));
            }
            uses[phi] += self.others.len() as u32;
            function[self.to].insts.insert(0, phi);
        }
        function[self.block].insts.clear();
    }
}
