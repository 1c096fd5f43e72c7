//! Evaluates all that depends on a landingpad's value, once for each selector, and removes it.
//!
//! That is sound if each such value comes from the pad that was entered last, and if it reaches
//! nothing but branches, `resume` and the start of a catch. Both are checked.

use cranelift_entity::SecondaryMap;
use ehfuzz_ir::{
    BinaryOp, BlockId, Builtin, CastOp, Cfg, Clause, Function, IntPredicate, Op, Operand, Places,
    ValueId, edit,
};

use crate::lower::{LowerError, Refusal};
use crate::passes::context::Context;
use crate::passes::surgery;

/// The value of the selector: the number of a type from 1, or [`Selector::NO_MATCH`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Selector(usize);

impl Selector {
    /// What a pad gets when it is entered only as a cleanup.
    pub(super) const NO_MATCH: Selector = Selector(0);

    fn constant(self) -> Operand {
        Operand::int(32, self.0 as u64)
    }
}

/// What the end of a block means to an exception.
#[derive(Clone, Default)]
pub(super) enum BlockEnd {
    #[default]
    Plain,
    /// It branches on the selector; this is the target for each.
    Branch(Vec<BlockId>),
    /// It calls `__cxa_begin_catch` and goes on to this block.
    Begin(BlockId),
    /// It calls `__cxa_end_catch` and goes on to this block.
    End(BlockId),
}

/// The types that a function names, and the step of each block.
pub(super) struct Dispatch {
    types: Vec<Operand>,
    pub(super) steps: SecondaryMap<BlockId, BlockEnd>,
}

impl Dispatch {
    /// Leaves `function` without any use of a landingpad's value.
    pub(super) fn resolve(function: &mut Function, context: &Context) -> Result<Self, LowerError> {
        let mut dispatch = Dispatch { types: Vec::new(), steps: SecondaryMap::new() };
        dispatch.number_types(function, context);
        let cfg = Cfg::new(function);
        let flow = PadValues::new(function, &cfg);
        flow.check_uses(function, &cfg, context)?;
        let selectors = (0..=dispatch.types.len()).map(Selector);
        let facts: Vec<_> = selectors.map(|selector| flow.evaluate(function, selector)).collect();
        for &block in &function.layout {
            dispatch.steps[block] = step(function, block, &flow, &facts, context)?;
        }
        let undefined: Vec<_> = flow.values.iter().map(|&it| function[it].ty.clone()).collect();
        edit::replace_all_uses(function, |it| {
            Some(Operand::Undef(undefined[flow.index[it]?].clone()))
        });
        edit::remove_insts(function, |value, op| flow.index[value].is_some() && !op.is_pad());
        Ok(dispatch)
    }

    /// Gives each type its number, which replaces `llvm.eh.typeid.for`.
    fn number_types(&mut self, function: &mut Function, context: &Context) {
        let mut numbers = SecondaryMap::<ValueId, Option<Operand>>::new();
        for (_, value) in function.insts() {
            let op = &function[value].op;
            if matches!(op, Op::LandingPad { .. }) {
                op.for_each_operand(|ty| _ = self.number(ty));
            } else if context.builtin(op) == Some(Builtin::TypeIdFor) {
                let ty = op.call().and_then(|call| call.args.first());
                numbers[value] = ty.map(|ty| self.number(ty).constant());
            }
        }
        edit::remove_insts(function, |value, _| numbers[value].is_some());
        edit::replace_all_uses(function, |value| numbers[value].clone());
    }

    fn number(&mut self, ty: &Operand) -> Selector {
        if !self.types.contains(ty) {
            self.types.push(ty.clone());
        }
        self.selector_of(ty)
    }

    fn selector_of(&self, ty: &Operand) -> Selector {
        Selector(self.types.iter().position(|it| it == ty).map_or(0, |index| index + 1))
    }

    /// The type descriptor that `selector` stands for; null for a catch-all.
    pub(super) fn type_of(&self, selector: Selector) -> &Operand {
        selector.0.checked_sub(1).map_or(&Operand::Null, |index| &self.types[index])
    }

    pub(super) fn is_catch_all(&self, selector: Selector) -> bool {
        *self.type_of(selector) == Operand::Null
    }

    /// The selectors that the pad of `block` can get from a clause, in order, and its cleanup flag.
    pub(super) fn clauses(&self, function: &Function, block: BlockId) -> (Vec<Selector>, bool) {
        let pad = function.pad(block).map(|pad| &function[pad].op);
        let Some(Op::LandingPad { cleanup, clauses }) = pad else { return (Vec::new(), false) };
        let mut selectors = Vec::new();
        for clause in clauses {
            let Clause::Catch(ty) = clause else { continue };
            let selector = self.selector_of(ty);
            if !selectors.contains(&selector) {
                selectors.push(selector);
            }
            if self.is_catch_all(selector) {
                break;
            }
        }
        (selectors, *cleanup)
    }
}

/// The target of a [`BlockEnd::Branch`] for `selector`.
pub(super) fn target(targets: &[BlockId], selector: Selector) -> BlockId {
    targets[selector.0]
}

/// What a value is, for one selector.
#[derive(Clone, PartialEq)]
enum Fact {
    /// Undefined, or not evaluated yet.
    Any,
    Pair,
    Pointer,
    Int(Operand),
    Unknown,
}

/// The values that are computed from landingpads.
struct PadValues {
    /// In reverse postorder.
    values: Vec<ValueId>,
    index: SecondaryMap<ValueId, Option<usize>>,
}

impl PadValues {
    fn new(function: &Function, cfg: &Cfg) -> PadValues {
        let insts = || cfg.reverse_postorder().iter().flat_map(|&block| &function[block].insts);
        let mut is_derived = SecondaryMap::<ValueId, bool>::new();
        let mut grew = true;
        while std::mem::take(&mut grew) {
            for &value in insts() {
                let op = &function[value].op;
                let mut derives = matches!(op, Op::LandingPad { .. });
                if is_pure(op) {
                    op.for_each_use(|used| derives |= is_derived[used]);
                }
                grew |= derives && !std::mem::replace(&mut is_derived[value], true);
            }
        }
        let values: Vec<_> = insts().copied().filter(|&value| is_derived[value]).collect();
        let mut index = SecondaryMap::new();
        values.iter().enumerate().for_each(|(at, &value)| index[value] = Some(at));
        PadValues { values, index }
    }

    fn check_uses(
        &self,
        function: &Function,
        cfg: &Cfg,
        context: &Context,
    ) -> Result<(), LowerError> {
        let places = Places::new(function);
        let mut needed = Vec::new();
        for (block, user) in function.insts().filter(|it| self.index[it.1].is_none()) {
            let op = &function[user].op;
            let before = needed.len();
            op.for_each_use(|used| needed.extend(self.index[used].map(|_| (used, block))));
            let is_dispatch = matches!(op, Op::CondBr { .. } | Op::Switch { .. } | Op::Resume(_))
                || matches!(
                    context.builtin(op),
                    Some(Builtin::BeginCatch | Builtin::GetExceptionPtr)
                );
            if needed.len() > before && !is_dispatch {
                return Err(Refusal::ExceptionEscapes.at(function, block));
            }
        }
        // Walks from each use back to the landingpads, and must pass no other pad on the way.
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some((value, block)) = needed.pop() {
            if self.index[value].is_none() || !seen.insert((value, block)) {
                continue;
            }
            let op = &function[value].op;
            if places.block(value) == Some(block) && !op.is_phi() {
                op.for_each_use(|used| needed.push((used, block)));
            } else if function.pad(block).is_some() {
                return Err(Refusal::StaleException.at(function, block));
            } else if places.block(value) == Some(block) {
                let entries = surgery::entries(function, value).iter();
                needed.extend(entries.filter_map(|(it, pred)| Some((it.as_value()?, *pred))));
            } else {
                needed.extend(cfg.preds(block).map(|pred| (value, pred)));
            }
        }
        Ok(())
    }

    /// A fact for each of `values`. Facts only rise, from `Any` to `Unknown`, so the loop ends.
    fn evaluate(&self, function: &Function, selector: Selector) -> Vec<Fact> {
        let mut facts = vec![Fact::Any; self.values.len()];
        let mut rose = true;
        while std::mem::take(&mut rose) {
            for (at, &value) in self.values.iter().enumerate() {
                let found = fold(function, value, selector, |operand| self.fact(&facts, operand));
                let joined = join(facts[at].clone(), found);
                rose |= std::mem::replace(&mut facts[at], joined) != facts[at];
            }
        }
        facts
    }

    fn fact(&self, facts: &[Fact], operand: &Operand) -> Fact {
        match operand {
            Operand::Value(value) => {
                self.index[*value].map_or(Fact::Unknown, |at| facts[at].clone())
            }
            Operand::Undef(_) | Operand::Poison(_) => Fact::Any,
            Operand::Int { .. } => Fact::Int(operand.clone()),
            _ => Fact::Unknown,
        }
    }
}

fn is_pure(op: &Op) -> bool {
    use BinaryOp::{And, Or, Xor};
    matches!(
        op,
        Op::Phi(_)
            | Op::ExtractValue { .. }
            | Op::InsertValue { .. }
            | Op::ICmp { .. }
            | Op::Select { .. }
            | Op::Freeze(_)
            | Op::Cast { op: CastOp::ZExt, .. }
            | Op::Binary { op: And | Or | Xor, .. }
    )
}

fn join(a: Fact, b: Fact) -> Fact {
    match (a, b) {
        (Fact::Any, other) | (other, Fact::Any) => other,
        (a, b) if a == b => a,
        _ => Fact::Unknown,
    }
}

fn fold(
    function: &Function,
    value: ValueId,
    selector: Selector,
    fact: impl Fn(&Operand) -> Fact,
) -> Fact {
    let own = Fact::Int(selector.constant());
    let bits = function[value].ty.int_bits().unwrap_or(0);
    let on_ints = |a, b, compute: &dyn Fn(u64, u64) -> Option<u64>| match (fact(a), fact(b)) {
        (Fact::Any, _) | (_, Fact::Any) => Fact::Any,
        (Fact::Int(a), Fact::Int(b)) => (a.as_int().zip(b.as_int()))
            .and_then(|(a, b)| compute(a, b))
            .map_or(Fact::Unknown, |result| Fact::Int(Operand::int(bits, result))),
        _ => Fact::Unknown,
    };
    match &function[value].op {
        Op::LandingPad { .. } => Fact::Pair,
        Op::Phi(entries) => entries.iter().map(|entry| fact(&entry.0)).fold(Fact::Any, join),
        Op::Freeze(operand) => fact(operand),
        Op::Cast { value, .. } => on_ints(value, value, &|it, _| Some(it)),
        Op::ExtractValue { aggregate, indices } => match (fact(aggregate), &indices[..]) {
            (Fact::Any, _) => Fact::Any,
            (Fact::Pair, [0]) => Fact::Pointer,
            (Fact::Pair, [1]) => own,
            _ => Fact::Unknown,
        },
        Op::InsertValue { aggregate, value, indices } => {
            let member = if indices[..] == [0] { Fact::Pointer } else { own };
            let fits = join(fact(value), member) != Fact::Unknown;
            if fits { join(fact(aggregate), Fact::Pair) } else { Fact::Unknown }
        }
        Op::Select { condition, if_true, if_false } => match fact(condition) {
            Fact::Int(it) => fact(if it.as_int() == Some(0) { if_false } else { if_true }),
            Fact::Any => Fact::Any,
            _ => join(fact(if_true), fact(if_false)),
        },
        Op::Binary { op, lhs, rhs, .. } => on_ints(lhs, rhs, &|a, b| match op {
            BinaryOp::And => Some(a & b),
            BinaryOp::Or => Some(a | b),
            _ => Some(a ^ b),
        }),
        // The numbers of the types are arbitrary, so only equality means anything.
        Op::ICmp { predicate, lhs, rhs, .. } => on_ints(lhs, rhs, &|a, b| match predicate {
            IntPredicate::Eq => Some((a == b).into()),
            IntPredicate::Ne => Some((a != b).into()),
            _ => None,
        }),
        _ => Fact::Unknown,
    }
}

fn step(
    function: &Function,
    block: BlockId,
    flow: &PadValues,
    facts: &[Vec<Fact>],
    context: &Context,
) -> Result<BlockEnd, LowerError> {
    let ending = function.ending(block);
    let (Op::CondBr { condition: tested, .. } | Op::Switch { value: tested, .. }) = ending else {
        let before_last = function[block].insts.iter().nth_back(1);
        return Ok(match (before_last.and_then(|&it| context.builtin(&function[it].op)), ending) {
            (Some(Builtin::BeginCatch), &Op::Br(next)) => BlockEnd::Begin(next),
            (Some(Builtin::EndCatch), &Op::Br(next)) => BlockEnd::End(next),
            _ => BlockEnd::Plain,
        });
    };
    let Some(at) = tested.as_value().and_then(|value| flow.index[value]) else {
        return Ok(BlockEnd::Plain);
    };
    let target = |facts: &Vec<Fact>| match &facts[at] {
        Fact::Int(value) => surgery::branch_target(ending, value),
        _ => None,
    };
    let targets = facts.iter().map(target).collect::<Option<_>>();
    targets.map(BlockEnd::Branch).ok_or_else(|| Refusal::ExceptionEscapes.at(function, block))
}
