//! Copies a callee's body into the place of a call.

use cranelift_entity::SecondaryMap;
use ehfuzz_ir::{
    AttrFlags, BlockId, Call, Cfg, Funclets, Function, Op, Operand, Type, UnwindDest, ValueId, edit,
};

use super::{InlinedCall, unwind, unwind_of};
use crate::faults::PassFault;
use crate::passes::context::Context;
use crate::passes::surgery::{self, Forms};

/// Inlines `callee` at `site`, whose uses the caller then replaces by the operand returned.
pub(super) fn inline(
    caller: &mut Function,
    site: InlinedCall,
    callee: &Function,
    context: &Context,
) -> Operand {
    let Some(call) = caller[site.value].op.call().cloned() else { return site.value.into() };
    let unwind = unwind_of(caller, site);
    let forms = Forms::of(callee);
    if forms.has_pads() {
        caller.personality = callee.personality;
    }
    let position = caller[site.block].insts.iter().rposition(|&it| it == site.value).unwrap_or(0);
    let rest = edit::split_block(caller, site.block, position);

    let copy = Body::new(caller, callee, &call);
    copy.hoist_allocas(caller, context);
    // A cleanup, or a funclet that has an unwind destination, may rely on the promise of the site.
    let is_promised = forms == Forms::default()
        && context.is_nounwind(&call)
        && caller.personality.is_some()
        && !context.catches_faults(caller);
    copy.adopt_calls(caller, call.funclet, is_promised, context);
    let head = caller.terminator(site.block);
    head.into_iter().for_each(|branch| caller[branch].op = Op::Br(copy.blocks[0]));
    let result = copy.join_returns(caller, rest, &callee.signature.ret);

    if let Some(to) = caller[site.block].unwinds_to
        && !context.has(PassFault::InlinedWithoutUnwindsTo)
    {
        for &block in &copy.blocks {
            if caller[block].unwinds_to.is_none() {
                caller[block].unwinds_to = Some(to);
                edit::add_phi_entries(caller, to, block, site.block);
            }
        }
    }
    if let Some(to) = unwind {
        unwind::redirect(caller, &copy.blocks, &copy.enclosed, (rest, to), context);
        edit::invoke_to_call(caller, rest);
    }
    caller[rest].insts.retain(|&value| value != site.value);
    result
}

/// The callee's reachable blocks, as they stand in the caller.
struct Body {
    /// The entry comes first.
    blocks: Vec<BlockId>,
    /// The pads that no exception leaves for the callee's caller.
    enclosed: Vec<ValueId>,
}

impl Body {
    fn new(caller: &mut Function, callee: &Function, call: &Call) -> Body {
        let cfg = Cfg::new(callee);
        let mut operands = SecondaryMap::<ValueId, Option<Operand>>::new();
        let mut block_of = SecondaryMap::<BlockId, Option<BlockId>>::new();
        callee
            .params
            .iter()
            .zip(&call.args)
            .for_each(|(&it, arg)| operands[it] = Some(arg.clone()));
        let mut blocks = Vec::new();
        for &old in cfg.reverse_postorder() {
            let new = caller.add_block();
            caller[new].unwinds_to = callee[old].unwinds_to;
            for &value in &callee[old].insts {
                let copy = caller.values.push(callee[value].clone());
                caller[new].insts.push(copy);
                operands[value] = Some(copy.into());
            }
            block_of[old] = Some(new);
            blocks.push(new);
        }
        let copy_of = |value: ValueId| operands[value].as_ref().and_then(Operand::as_value);
        for &block in &blocks {
            caller[block].unwinds_to = caller[block].unwinds_to.and_then(|to| block_of[to]);
            for &value in &caller.blocks[block].insts {
                let op = &mut caller.values[value].op;
                surgery::remap(op, |it| operands[it].clone(), |it| block_of[it]);
                // It promised to leave the callee's allocas alone, not the caller's.
                op.call_mut().into_iter().for_each(|call| call.tail = None);
            }
        }
        let funclets = Funclets::new(callee, &cfg);
        let is_enclosed = |&pad: &ValueId| {
            std::iter::successors(Some(pad), |&pad| funclets.parent(pad))
                .any(|pad| matches!(funclets.unwind_dest(pad), Some(UnwindDest::Block(_))))
        };
        let enclosed = funclets.pads().iter().copied().filter(is_enclosed).filter_map(copy_of);
        Body { blocks, enclosed: enclosed.collect() }
    }

    /// Moves the callee's frame into the caller's. A dynamic alloca stays where it runs.
    fn hoist_allocas(&self, caller: &mut Function, context: &Context) {
        let is_careless = context.has(PassFault::InlinedAllocaHoisted);
        let mut allocas = Vec::new();
        for &block in &self.blocks[..if is_careless { self.blocks.len() } else { 1 }] {
            let Function { blocks, values, .. } = caller;
            allocas.extend(blocks[block].insts.extract_if(.., |value| {
                let op = &values[*value].op;
                surgery::has_fixed_size(op) || is_careless && matches!(op, Op::Alloca { .. })
            }));
        }
        surgery::add_to_frame(caller, &allocas);
    }

    /// Puts what was in no funclet into `funclet`, and hands a `nounwind` promise down.
    fn adopt_calls(
        &self,
        caller: &mut Function,
        funclet: Option<ValueId>,
        is_promised: bool,
        context: &Context,
    ) {
        for &value in self.blocks.iter().flat_map(|&block| &caller.blocks[block].insts) {
            match &mut caller.values[value].op {
                Op::CleanupPad { parent, .. } | Op::CatchSwitch { parent, .. } => {
                    *parent = parent.or(funclet);
                }
                Op::Call(call) | Op::Invoke { call, .. } => {
                    call.tail = None;
                    if is_promised && !context.is_nounwind(call) {
                        call.attrs.flags |= AttrFlags::NOUNWIND;
                    }
                    if !context.has(PassFault::InlinedWithoutBundle) {
                        call.funclet = call.funclet.or(funclet);
                    }
                }
                _ => {}
            }
        }
    }

    /// Turns each `ret` into a branch to `rest`, and gives the value returned.
    fn join_returns(&self, caller: &mut Function, rest: BlockId, ty: &Type) -> Operand {
        let mut entries = Vec::new();
        for &block in &self.blocks {
            let Some(last) = caller.terminator(block) else { continue };
            if let Op::Ret(value) = &mut caller[last].op {
                entries.extend(value.take().map(|value| (value, block)));
                caller[last].op = Op::Br(rest);
            }
        }
        if entries.is_empty() {
            return Operand::Poison(ty.clone());
        }
        caller.insert(rest, 0, Op::Phi(entries), ty.clone()).into()
    }
}
