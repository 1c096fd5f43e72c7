//! What an instruction refers to: its operands, its pad and its edges.

use smallvec::{SmallVec, smallvec};

use super::{BlockId, Clause, Op, Operand, ValueId};

/// How control takes an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EdgeKind {
    /// A branch, a `catchret`, or the return from an invoke.
    Normal,
    /// From a catchswitch to one of its catchpads.
    Handler,
    /// The unwind edge of an invoke, a catchswitch or a `cleanupret`.
    Unwind,
    /// The edge of an `unwinds to` block, which leaves before any of its instructions.
    BlockUnwind,
}

/// Visits operands through a shared or a mutable reference, so that the two cannot drift apart.
macro_rules! visit_operands {
    ($op:expr, $visit:ident, $iter:ident $(, $m:tt)?) => {
        match $op {
            Op::Binary { lhs: a, rhs: b, .. }
            | Op::ICmp { lhs: a, rhs: b, .. }
            | Op::FCmp { lhs: a, rhs: b, .. }
            | Op::Store { value: a, ptr: b, .. }
            | Op::InsertValue { aggregate: a, value: b, .. } => {
                $visit(a);
                $visit(b);
            }
            Op::FNeg(a)
            | Op::Freeze(a)
            | Op::Resume(a)
            | Op::Ret(Some(a))
            | Op::Cast { value: a, .. }
            | Op::Alloca { count: Some(a), .. }
            | Op::Load { ptr: a, .. }
            | Op::ExtractValue { aggregate: a, .. }
            | Op::CondBr { condition: a, .. }
            | Op::Switch { value: a, .. } => $visit(a),
            Op::Select { condition, if_true, if_false } => {
                [condition, if_true, if_false].into_iter().for_each($visit)
            }
            Op::Phi(incoming) => incoming.$iter().for_each(|(value, _)| $visit(value)),
            Op::Gep { base, indices, .. } => {
                $visit(base);
                indices.$iter().for_each($visit);
            }
            Op::Call(call) | Op::Invoke { call, .. } => {
                $visit(& $($m)? call.callee);
                call.args.$iter().for_each(&mut $visit);
                call.bundles.$iter().flat_map(|bundle| bundle.operands.$iter()).for_each($visit);
            }
            Op::LandingPad { clauses, .. } => {
                for clause in clauses {
                    match clause {
                        Clause::Catch(ty) => $visit(ty),
                        Clause::Filter(types) => types.$iter().for_each(&mut $visit),
                    }
                }
            }
            Op::CatchPad { args, .. } | Op::CleanupPad { args, .. } => args.$iter().for_each($visit),
            Op::Opaque(opaque) => opaque.operands.$iter().for_each($visit),
            Op::Param(_)
            | Op::Alloca { count: None, .. }
            | Op::CatchSwitch { .. }
            | Op::CatchRet { .. }
            | Op::CleanupRet { .. }
            | Op::Ret(None)
            | Op::Br(_)
            | Op::Unreachable => {}
        }
    };
}

/// Lists a terminator's edges, by shared or by mutable reference; `$get` is applied to each block.
macro_rules! list_edges {
    ($op:expr, $iter:ident, $get:path) => {
        match $op {
            Op::Br(to) | Op::CatchRet { to, .. } => smallvec![($get(to), EdgeKind::Normal)],
            Op::CondBr { if_true, if_false, .. } => {
                SmallVec::from_buf([if_true, if_false].map(|to| ($get(to), EdgeKind::Normal)))
            }
            Op::Switch { default, cases, .. } => std::iter::once(default)
                .chain(cases.$iter().map(|(_, to)| to))
                .map(|to| ($get(to), EdgeKind::Normal))
                .collect(),
            Op::Invoke { normal, unwind, .. } => SmallVec::from_buf([
                ($get(normal), EdgeKind::Normal),
                ($get(unwind), EdgeKind::Unwind),
            ]),
            Op::CatchSwitch { handlers, unwind, .. } => (handlers.$iter())
                .map(|to| ($get(to), EdgeKind::Handler))
                .chain(unwind.$iter().map(|to| ($get(to), EdgeKind::Unwind)))
                .collect(),
            Op::CleanupRet { unwind: Some(to), .. } => smallvec![($get(to), EdgeKind::Unwind)],
            Op::Opaque(opaque) => {
                opaque.targets.$iter().flatten().map(|to| ($get(to), EdgeKind::Normal)).collect()
            }
            _ => SmallVec::new(),
        }
    };
}

impl Op {
    /// Visits every operand but the pad of [`Op::pad_use`] and a switch's case constants.
    pub fn for_each_operand<'a>(&'a self, mut visit: impl FnMut(&'a Operand)) {
        visit_operands!(self, visit, iter)
    }

    /// See [`Op::for_each_operand`].
    pub fn for_each_operand_mut(&mut self, mut visit: impl FnMut(&mut Operand)) {
        visit_operands!(self, visit, iter_mut, mut)
    }

    /// The pad that this names: its parent, the funclet that it leaves, or its `funclet` bundle.
    #[inline]
    pub fn pad_use(&self) -> Option<ValueId> {
        match self {
            Op::CatchPad { switch: pad, .. }
            | Op::CatchRet { pad, .. }
            | Op::CleanupRet { pad, .. } => Some(*pad),
            Op::CleanupPad { parent, .. } | Op::CatchSwitch { parent, .. } => *parent,
            Op::Call(call) | Op::Invoke { call, .. } => call.funclet,
            _ => None,
        }
    }

    /// See [`Op::pad_use`].
    pub fn pad_use_mut(&mut self) -> Option<&mut ValueId> {
        match self {
            Op::CatchPad { switch: pad, .. }
            | Op::CatchRet { pad, .. }
            | Op::CleanupRet { pad, .. } => Some(pad),
            Op::CleanupPad { parent, .. } | Op::CatchSwitch { parent, .. } => parent.as_mut(),
            Op::Call(call) | Op::Invoke { call, .. } => call.funclet.as_mut(),
            _ => None,
        }
    }

    /// Visits every value that this uses, its pad included.
    pub fn for_each_use(&self, mut visit: impl FnMut(ValueId)) {
        self.for_each_operand(|operand| operand.as_value().into_iter().for_each(&mut visit));
        self.pad_use().into_iter().for_each(visit);
    }

    /// A terminator's edges, in the order of its text.
    pub fn edges(&self) -> SmallVec<[(BlockId, EdgeKind); 2]> {
        list_edges!(self, iter, Clone::clone)
    }

    /// See [`Op::edges`].
    pub fn edges_mut(&mut self) -> SmallVec<[(&mut BlockId, EdgeKind); 2]> {
        list_edges!(self, iter_mut, std::convert::identity)
    }
}
