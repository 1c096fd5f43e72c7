//! When a call may be inlined.

use cranelift_entity::SecondaryMap;
use ehfuzz_ir::{
    AttrFlags, Attrs, BlockId, Builtin, Call, Cfg, Clause, FuncId, Function, IntPredicate, Linkage,
    Module, Op, Operand,
};

use super::{InlinedCall, unwind_of};
use crate::faults::PassFault;
use crate::passes::context::Context;
use crate::passes::surgery::{self, Forms};

/// What matters of a function's body, as a caller or as a callee.
#[derive(Clone, Copy, Default)]
pub(super) struct Profile {
    pub(super) size: usize,
    forms: Forms,
    /// It has a capture block, or is a handler that reaches into one.
    shares_frame: bool,
    is_filter: bool,
    has_dynamic_alloca: bool,
    has_opaque_inst: bool,
}

impl Profile {
    /// Accounts for an inlined callee.
    pub(super) fn absorb(&mut self, callee: Profile) {
        self.size += callee.size;
        self.has_dynamic_alloca |= callee.has_dynamic_alloca;
        if callee.forms != Forms::default() {
            self.forms = callee.forms;
        }
    }
}

pub(super) fn profiles(module: &Module, context: &Context) -> SecondaryMap<FuncId, Profile> {
    let mut profiles = SecondaryMap::<FuncId, Profile>::new();
    for (id, function) in module.definitions() {
        profiles[id].forms = Forms::of(function);
        for (block, value) in function.insts() {
            let op = &function[value].op;
            let profile = &mut profiles[id];
            profile.size += 1;
            profile.shares_frame |= context.names_frame(op);
            match op {
                Op::Alloca { .. } => {
                    profile.has_dynamic_alloca |=
                        block != function.entry() || !surgery::has_fixed_size(op);
                }
                Op::Opaque(_) => profile.has_opaque_inst = true,
                Op::CatchPad { args, .. } => {
                    if let Some(Operand::Function(filter)) = args.first() {
                        profiles[*filter].is_filter = true;
                    }
                }
                Op::Call(call) if context.builtin_of(call) == Some(Builtin::OtherIntrinsic) => {
                    profile.has_opaque_inst = true;
                }
                Op::Call(call) if context.names_frame(op) => {
                    if let Some(Operand::Function(parent)) = call.args.first() {
                        profiles[*parent].shares_frame = true;
                    }
                }
                _ => {}
            }
        }
    }
    profiles
}

/// A caller and a callee, with their profiles in that order.
pub(super) struct Pair<'a> {
    pub(super) caller: &'a Function,
    pub(super) callee: &'a Function,
    pub(super) of: [Profile; 2],
}

impl Pair<'_> {
    pub(super) fn may_inline(&self, site: InlinedCall, context: &Context) -> bool {
        let Some(call) = self.caller[site.value].op.call() else { return false };
        let [_, callee] = self.of;
        self.is_plain_call(site, call)
            && !callee.has_opaque_inst
            && (!callee.shares_frame || context.has(PassFault::InlinedCaptureBlock))
            && self.handlers_fit(site, call, context)
            && (!callee.has_dynamic_alloca || self.may_grow_stack(site, call, context))
    }

    /// Whether the call means no more than running the callee's body on its arguments.
    fn is_plain_call(&self, site: InlinedCall, call: &Call) -> bool {
        use Linkage::{ExternWeak, Linkonce, Weak};
        let (callee, signature) = (self.callee, &self.callee.signature);
        let copies = |attrs: &Attrs| {
            attrs.other.iter().any(|it| ["byval", "inalloca"].iter().any(|&by| it.starts_with(by)))
        };
        !call.attrs.has(AttrFlags::NOINLINE)
            && !callee.attrs.has(AttrFlags::NOINLINE)
            && !matches!(callee.symbol.linkage, Weak | Linkonce | ExternWeak)
            && !signature.variadic
            && call.conv == signature.conv
            && call.bundles.is_empty()
            && call.tail != Some("musttail")
            && self.caller[site.value].ty == signature.ret
            && call
                .args
                .iter()
                .map(|it| self.caller.type_of(it))
                .eq(signature.params.iter().cloned())
            && !call.arg_attrs.iter().chain(&callee.param_attrs).any(copies)
    }

    fn handlers_fit(&self, site: InlinedCall, call: &Call, context: &Context) -> bool {
        let [caller, callee] = self.of;
        let personalities = [self.caller, self.callee].map(|it| context.personality(it));
        if callee.forms == Forms::default() {
            return personalities[1].is_none_or(|it| it.traits().droppable);
        }
        let is_same_form = caller.forms == Forms::default() || caller.forms == callee.forms;
        let is_same_personality = match personalities {
            [None, _] => !caller.shares_frame,
            [outer, inner] => outer == inner,
        };
        if !is_same_form || !is_same_personality || caller.is_filter {
            return false;
        }
        let unwind = unwind_of(self.caller, site);
        if callee.forms.landingpads {
            // A nounwind site may be part of a cleanup, where no handler can nest.
            return (!context.is_nounwind(call) || !caller.forms.landingpads)
                && self.landingpads_fit(unwind, context);
        }
        match call.funclet {
            Some(pad) if matches!(self.caller[pad].op, Op::CleanupPad { .. }) => false,
            // The callee's pads would unwind to the caller, and the funclet's other edges may not.
            Some(_) => unwind.is_some() || !context.is_nounwind(call),
            None => true,
        }
    }

    fn landingpads_fit(&self, unwind: Option<BlockId>, context: &Context) -> bool {
        let pads = |function| landingpads(function).map(move |block| (function, block));
        let pad_type =
            |(function, block): (&Function, _)| Some(function[function.pad(block)?].ty.clone());
        let (outer_type, inner_type) =
            (pads(self.caller).next().map(pad_type), pads(self.callee).next().map(pad_type));
        let passes_on = |(function, block)| lets_others_pass(function, block, context);
        (outer_type.is_none() || outer_type == inner_type)
            && unwind.is_none_or(|to| pads(self.callee).chain([(self.caller, to)]).all(passes_on))
    }

    /// A dynamic alloca cannot be in a funclet, and in a loop it would pile up.
    fn may_grow_stack(&self, site: InlinedCall, call: &Call, context: &Context) -> bool {
        let [caller, _] = self.of;
        let may_become_funclet = caller.forms.landingpads
            && context.personality(self.caller).is_some_and(|it| it.traits().uses_funclets);
        if call.funclet.is_some() || may_become_funclet || caller.is_filter {
            return false;
        }
        let cfg = Cfg::new(self.caller);
        let comes_back = |&(next, _): &_| cfg.path(next, site.block, |_, _| true).is_some();
        !cfg.out_edges(site.block).iter().any(comes_back)
    }
}

fn landingpads(function: &Function) -> impl Iterator<Item = BlockId> + '_ {
    function.layout.iter().copied().filter(|&block| function.pad(block).is_some())
}

/// After inlining, a pad is also entered for the other function's clauses and cleanups. This says
/// whether its code is ready for that: it expects any exception, or goes to `resume` without effect.
fn lets_others_pass(function: &Function, mut block: BlockId, context: &Context) -> bool {
    let Some(Op::LandingPad { cleanup, clauses }) =
        function.pad(block).map(|pad| &function[pad].op)
    else {
        return false;
    };
    if clauses.iter().any(|clause| matches!(clause, Clause::Filter(_))) {
        return false;
    }
    if *cleanup || clauses.contains(&Clause::Catch(Operand::Null)) {
        return true;
    }
    let defined_by = |operand: &Operand| operand.as_value().map(|value| &function[value].op);
    let is_type_id =
        |it| defined_by(it).and_then(|op| context.builtin(op)) == Some(Builtin::TypeIdFor);
    let has_effect = |op: &Op| match op {
        // The frame is left, so what it holds no longer matters.
        Op::Store { ptr, .. } => !matches!(defined_by(ptr), Some(Op::Alloca { .. })),
        Op::Call(_) => context.builtin(op) != Some(Builtin::TypeIdFor),
        _ => surgery::divisor(op).is_some(),
    };
    for _ in 0..function.layout.len() {
        if surgery::find(function, block, has_effect).is_some() {
            return false;
        }
        block = match function.ending(block) {
            Op::Resume(_) => return true,
            Op::Br(next) => *next,
            Op::CondBr { condition, if_false, .. } => match defined_by(condition) {
                Some(Op::ICmp { predicate: IntPredicate::Eq, lhs, rhs, .. })
                    if is_type_id(lhs) || is_type_id(rhs) =>
                {
                    *if_false
                }
                _ => return false,
            },
            _ => return false,
        };
    }
    false
}
