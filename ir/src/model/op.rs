//! Instructions.

use smallvec::{SmallVec, smallvec};
use strum::{EnumString, IntoStaticStr, VariantArray};

use super::{Attrs, BlockId, CallConv, FuncId, Operand, Type, ValueId};

/// What an instruction does. Its result type is in its [`Inst`](super::Inst).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the fields have the names of LLVM's language reference")]
pub enum Op {
    /// The function's parameter of this index. It is in no block.
    Param(u32),
    Binary {
        op: BinaryOp,
        flags: OpFlags,
        lhs: Operand,
        rhs: Operand,
    },
    FNeg(Operand),
    ICmp {
        predicate: IntPredicate,
        flags: OpFlags,
        lhs: Operand,
        rhs: Operand,
    },
    FCmp {
        predicate: FloatPredicate,
        lhs: Operand,
        rhs: Operand,
    },
    Cast {
        op: CastOp,
        flags: OpFlags,
        value: Operand,
    },
    Select {
        condition: Operand,
        if_true: Operand,
        if_false: Operand,
    },
    Freeze(Operand),
    /// One entry for each incoming edge, so a block may be named twice.
    Phi(Vec<(Operand, BlockId)>),
    /// `count` is none for one element. An `align` of 0 is the type's own, here and below.
    Alloca {
        ty: Type,
        count: Option<Operand>,
        align: u32,
    },
    Load {
        ptr: Operand,
        volatile: bool,
        align: u32,
    },
    Store {
        value: Operand,
        ptr: Operand,
        volatile: bool,
        align: u32,
    },
    Gep {
        source: Type,
        flags: OpFlags,
        base: Operand,
        indices: Vec<Operand>,
    },
    ExtractValue {
        aggregate: Operand,
        indices: Vec<u32>,
    },
    InsertValue {
        aggregate: Operand,
        value: Operand,
        indices: Vec<u32>,
    },
    Call(Box<Call>),

    LandingPad {
        cleanup: bool,
        clauses: Vec<Clause>,
    },
    CatchPad {
        switch: ValueId,
        args: Vec<Operand>,
    },
    /// `parent` is none for `within none`, here and below.
    CleanupPad {
        parent: Option<ValueId>,
        args: Vec<Operand>,
    },
    /// `unwind` is none for `unwind to caller`, here and below.
    CatchSwitch {
        parent: Option<ValueId>,
        handlers: Vec<BlockId>,
        unwind: Option<BlockId>,
    },
    CatchRet {
        pad: ValueId,
        to: BlockId,
    },
    CleanupRet {
        pad: ValueId,
        unwind: Option<BlockId>,
    },
    Resume(Operand),

    Ret(Option<Operand>),
    Br(BlockId),
    CondBr {
        condition: Operand,
        if_true: BlockId,
        if_false: BlockId,
    },
    /// Each case's value is a constant.
    Switch {
        value: Operand,
        default: BlockId,
        cases: Vec<(Operand, BlockId)>,
    },
    Invoke {
        call: Box<Call>,
        normal: BlockId,
        unwind: BlockId,
    },
    Unreachable,

    /// An instruction outside the executable subset.
    Opaque(Box<Opaque>),
}

/// The call of a `call` or an `invoke`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// A function, or a pointer to one.
    pub callee: Operand,
    /// The arguments.
    pub args: Vec<Operand>,
    /// The pad of the `funclet` bundle.
    pub funclet: Option<ValueId>,
    /// Every other operand bundle.
    pub bundles: Vec<Bundle>,
    /// The calling convention.
    pub conv: CallConv,
    /// For a variadic call, how many arguments are fixed parameters.
    pub fixed_args: Option<u32>,
    /// `tail`, `musttail` or `notail`.
    pub tail: Option<&'static str>,
    /// The call site's function attributes.
    pub attrs: Attrs,
    /// The result's attributes.
    pub ret_attrs: Attrs,
    /// The attributes of the first arguments; those past the end have none.
    pub arg_attrs: Vec<Attrs>,
}

impl Call {
    /// A plain call, outside any funclet.
    pub fn new(callee: Operand, args: Vec<Operand>) -> Call {
        Call {
            callee,
            args,
            funclet: None,
            bundles: Vec::new(),
            conv: CallConv::C,
            fixed_args: None,
            tail: None,
            attrs: Attrs::default(),
            ret_attrs: Attrs::default(),
            arg_attrs: Vec::new(),
        }
    }

    /// The callee of a direct call.
    pub fn direct(&self) -> Option<FuncId> {
        match self.callee {
            Operand::Function(function) => Some(function),
            _ => None,
        }
    }
}

/// An operand bundle other than `funclet`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Bundle {
    /// The tag, without quotes.
    pub tag: String,
    /// The operands.
    pub operands: Vec<Operand>,
}

/// A clause of a landingpad.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Clause {
    /// Takes exceptions of this type; null takes all.
    Catch(Operand),
    /// Takes every exception that is of none of these types.
    Filter(Vec<Operand>),
}

/// An instruction that is kept as text, with what the dominance rules need.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Opaque {
    /// The opcode, for messages.
    pub opcode: String,
    /// The text before, between and after the operands and then the targets: one more piece than
    /// there are of those.
    pub pieces: Vec<String>,
    /// The values and symbols that it names.
    pub operands: Vec<Operand>,
    /// The successors, if it ends its block.
    pub targets: Option<Vec<BlockId>>,
}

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

bitflags::bitflags! {
    /// Promises whose breach makes the result poison. Each is spelled as its name in lower case.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct OpFlags: u8 {
        /// The address stays inside its object.
        const INBOUNDS = 1 << 0;
        /// The address arithmetic does not wrap, with signed offsets.
        const NUSW = 1 << 1;
        /// No unsigned wrap.
        const NUW = 1 << 2;
        /// No signed wrap.
        const NSW = 1 << 3;
        /// No set bit is shifted or divided away.
        const EXACT = 1 << 4;
        /// The operands of an `or` share no set bit.
        const DISJOINT = 1 << 5;
        /// The operand is not negative.
        const NNEG = 1 << 6;
        /// The operands of a comparison have the same sign.
        const SAMESIGN = 1 << 7;
    }
}

macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident: $($variant:ident)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
        #[strum(serialize_all = "lowercase")]
        pub enum $name {
            $(#[doc = concat!("LLVM's `", stringify!($variant), "`.")] $variant,)*
        }
    };
}

keywords! {
    /// An operation on two values of one type.
    BinaryOp: Add Sub Mul UDiv SDiv URem SRem Shl LShr AShr And Or Xor FAdd FSub FMul FDiv FRem
}
keywords! {
    /// A conversion to the instruction's type.
    CastOp: Trunc ZExt SExt PtrToInt IntToPtr BitCast SIToFP UIToFP FPToSI FPToUI
}
keywords! {
    /// A comparison of integers or pointers.
    IntPredicate: Eq Ne Ugt Uge Ult Ule Sgt Sge Slt Sle
}
keywords! {
    /// A comparison of doubles.
    FloatPredicate: False Oeq Ogt Oge Olt Ole One Ord Ueq Ugt Uge Ult Ule Une Uno True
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

/// Lists a terminator's edges, by shared or by mutable reference.
macro_rules! list_edges {
    ($op:expr, $iter:ident) => {
        match $op {
            Op::Br(to) | Op::CatchRet { to, .. } => smallvec![(to, EdgeKind::Normal)],
            Op::CondBr { if_true, if_false, .. } => {
                smallvec![(if_true, EdgeKind::Normal), (if_false, EdgeKind::Normal)]
            }
            Op::Switch { default, cases, .. } => std::iter::once(default)
                .chain(cases.$iter().map(|(_, to)| to))
                .map(|to| (to, EdgeKind::Normal))
                .collect(),
            Op::Invoke { normal, unwind, .. } => {
                smallvec![(normal, EdgeKind::Normal), (unwind, EdgeKind::Unwind)]
            }
            Op::CatchSwitch { handlers, unwind, .. } => (handlers.$iter())
                .map(|to| (to, EdgeKind::Handler))
                .chain(unwind.$iter().map(|to| (to, EdgeKind::Unwind)))
                .collect(),
            Op::CleanupRet { unwind: Some(to), .. } => smallvec![(to, EdgeKind::Unwind)],
            Op::Opaque(opaque) => {
                opaque.targets.$iter().flatten().map(|to| (to, EdgeKind::Normal)).collect()
            }
            _ => SmallVec::new(),
        }
    };
}

impl Op {
    /// Whether this ends a block.
    pub fn is_terminator(&self) -> bool {
        match self {
            Op::Ret(_)
            | Op::Br(_)
            | Op::CondBr { .. }
            | Op::Switch { .. }
            | Op::Invoke { .. }
            | Op::Unreachable
            | Op::Resume(_)
            | Op::CatchSwitch { .. }
            | Op::CatchRet { .. }
            | Op::CleanupRet { .. } => true,
            Op::Opaque(opaque) => opaque.targets.is_some(),
            _ => false,
        }
    }

    /// Whether this is a landingpad, catchswitch, catchpad or cleanuppad.
    pub fn is_pad(&self) -> bool {
        matches!(
            self,
            Op::LandingPad { .. }
                | Op::CatchSwitch { .. }
                | Op::CatchPad { .. }
                | Op::CleanupPad { .. }
        )
    }

    /// Whether this is a phi.
    pub fn is_phi(&self) -> bool {
        matches!(self, Op::Phi(_))
    }

    /// The call of a `call` or an `invoke`.
    pub fn call(&self) -> Option<&Call> {
        match self {
            Op::Call(call) | Op::Invoke { call, .. } => Some(call),
            _ => None,
        }
    }

    /// See [`Op::call`].
    pub fn call_mut(&mut self) -> Option<&mut Call> {
        match self {
            Op::Call(call) | Op::Invoke { call, .. } => Some(call),
            _ => None,
        }
    }

    /// Visits every operand but the pad of [`Op::pad_use`] and a switch's case constants.
    pub fn for_each_operand<'a>(&'a self, mut visit: impl FnMut(&'a Operand)) {
        visit_operands!(self, visit, iter)
    }

    /// See [`Op::for_each_operand`].
    pub fn for_each_operand_mut(&mut self, mut visit: impl FnMut(&mut Operand)) {
        visit_operands!(self, visit, iter_mut, mut)
    }

    /// The pad that this names: its parent, the funclet that it leaves, or its `funclet` bundle.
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
        let edges: SmallVec<[(&BlockId, EdgeKind); 2]> = list_edges!(self, iter);
        edges.into_iter().map(|(to, kind)| (*to, kind)).collect()
    }

    /// See [`Op::edges`].
    pub fn edges_mut(&mut self) -> SmallVec<[(&mut BlockId, EdgeKind); 2]> {
        list_edges!(self, iter_mut)
    }
}
