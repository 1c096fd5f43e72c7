//! The instructions that only compute: integers with their flags, addresses, aggregates.

use ehfuzz_ir::{BinaryOp, CastOp, IntPredicate, Op, OpFlags, Operand, Type};

use super::types::is_exact;
use super::{Machine, OrStuck, Scalar, Value};
use crate::smt::equiv::Unmodelled;
use crate::smt::term::{FALSE, Kind, Side, TRUE, Term, Terms, Wrap, ones};

impl Machine<'_> {
    pub(super) fn compute(&mut self, op: &Op, ty: &Type) -> OrStuck<Value> {
        let mut exact = is_exact(ty);
        match op {
            Op::ICmp { lhs, .. } | Op::FCmp { lhs, .. } | Op::Cast { value: lhs, .. } => {
                exact &= is_exact(&self.type_of(lhs));
            }
            Op::Select { condition, .. } => exact = self.type_of(condition) == Type::I1,
            Op::Freeze(_) | Op::ExtractValue { .. } | Op::InsertValue { .. } => exact = true,
            Op::Opaque(_) => exact = false,
            _ => {}
        }
        if !exact {
            return self.uninterpreted(op, ty);
        }
        Ok(Value::Scalar(match op {
            Op::Binary { op, flags, lhs, rhs } => {
                let (a, b) = (self.scalar(lhs)?, self.scalar(rhs)?);
                self.binary(*op, *flags, a, b)
            }
            Op::ICmp { predicate, flags, lhs, rhs } => {
                let (a, b) = (self.scalar(lhs)?, self.scalar(rhs)?);
                self.compare(*predicate, *flags, a, b)
            }
            Op::FCmp { predicate, lhs, rhs } => {
                let (a, b) = (self.scalar(lhs)?, self.scalar(rhs)?);
                self.compare_floats(*predicate, a, b)
            }
            Op::FNeg(value) => {
                let value = self.scalar(value)?;
                self.negated(value)
            }
            Op::Cast { op, flags, value } => {
                let value = self.scalar(value)?;
                self.cast(*op, *flags, value, self.program.width(ty)?)
            }
            Op::Gep { source, flags, base, indices } => {
                self.element(source, *flags, base, indices)?
            }
            Op::Select { condition, if_true, if_false } => {
                return self.select(condition, if_true, if_false);
            }
            Op::Freeze(value) => {
                let mut frozen = Vec::new();
                for ((_, ty), scalar) in
                    self.program.scalars(ty)?.into_iter().zip(self.value(value)?.scalars())
                {
                    let scalar = self.freeze(scalar);
                    frozen.push(if ty == Type::Ptr { self.pointer(scalar) } else { scalar });
                }
                return Ok(self.program.assemble(ty, &mut frozen.into_iter()));
            }
            Op::ExtractValue { aggregate, indices } => {
                let member = |value: Value, &at: &u32| match value {
                    Value::Aggregate(members) => members.get(at as usize).cloned(),
                    Value::Scalar(_) => None,
                };
                return Ok(indices
                    .iter()
                    .try_fold(self.value(aggregate)?, member)
                    .ok_or(Unmodelled::Type)?);
            }
            Op::InsertValue { aggregate, value, indices } => {
                return Ok(inserted(&self.value(aggregate)?, indices, self.value(value)?)
                    .ok_or(Unmodelled::Type)?);
            }
            _ => return Err(Unmodelled::Instruction.into()),
        }))
    }

    /// The bits of a number that must be neither poison nor undefined.
    pub(super) fn defined(&mut self, value: Scalar) -> Term {
        self.undefined_if_unsure(value);
        value.bits
    }

    /// The result `bits` of an operation in which any bit of the `inputs` may reach any other. It is
    /// also poison if it `breaks` a promise.
    pub(super) fn mixed(&mut self, inputs: &[Scalar], bits: Term, breaks: Term) -> Scalar {
        let t = &mut *self.t;
        let mut result = Scalar::plain(t, bits);
        let undefined: Vec<_> = inputs.iter().map(|input| t.is_not(input.undef, 0)).collect();
        let undefined = t.any(undefined);
        result.poison = t.any(inputs.iter().map(|input| input.poison).chain([breaks]));
        if self.program.side == Side::After && undefined != FALSE {
            result.undef = t.resize_signed(undefined, t[bits].width);
            result = result.poisoned_if(t, if breaks == FALSE { FALSE } else { undefined });
        }
        result
    }

    pub(super) fn binary(&mut self, op: BinaryOp, flags: OpFlags, a: Scalar, b: Scalar) -> Scalar {
        use BinaryOp as B;
        let kind = match op {
            B::Add => Kind::Add,
            B::Sub => Kind::Sub,
            B::Mul => Kind::Mul,
            B::UDiv => Kind::UDiv,
            B::SDiv => Kind::SDiv,
            B::URem => Kind::URem,
            B::SRem => Kind::SRem,
            B::Shl => Kind::Shl,
            B::LShr => Kind::LShr,
            B::AShr => Kind::AShr,
            B::And => Kind::And,
            B::Or => Kind::Or,
            B::Xor => Kind::Xor,
            B::FAdd | B::FSub | B::FMul | B::FDiv | B::FRem => {
                return self.float_binary(op, a, b);
            }
        };
        if let Kind::UDiv | Kind::SDiv | Kind::URem | Kind::SRem = kind {
            self.check_division(kind, a, b);
        }
        let bits = self.t.binary(kind, a.bits, b.bits);
        let breaks = broken_promises(self.t, kind, flags, [a.bits, b.bits, bits]);
        let mut result = self.mixed(&[a, b], bits, breaks);
        if let Some(undef) = self.undefined_bits(kind, a, b) {
            result.undef = undef;
        }
        result
    }

    fn check_division(&mut self, kind: Kind, a: Scalar, b: Scalar) {
        let divisor = self.defined(b);
        let t = &mut *self.t;
        let mut wrong = t.is(divisor, 0);
        if let Kind::SDiv | Kind::SRem = kind {
            let mut smallest = t.is(a.bits, 1 << (t[divisor].width - 1));
            if self.program.side == Side::After {
                let unsure = a.is_unsure(t);
                smallest = t.or(smallest, unsure);
            }
            let minus_one = t.is(divisor, u64::MAX);
            let overflows = t.and(smallest, minus_one);
            wrong = t.or(wrong, overflows);
        }
        self.undefined_if(wrong);
    }

    /// The undefined bits of a result, where more is known than [`Self::mixed`] assumes.
    fn undefined_bits(&mut self, kind: Kind, a: Scalar, b: Scalar) -> Option<Term> {
        let t = &mut *self.t;
        let sure = |t: &Terms, it: Scalar| t.value(it.undef) == Some(0);
        match kind {
            _ if sure(t, a) && sure(t, b) => None,
            Kind::Xor => Some(t.binary(Kind::Or, a.undef, b.undef)),
            Kind::And | Kind::Or => {
                // An undefined bit shows unless the other operand's bit settles the result.
                let [ours, theirs] = [(a, b), (b, a)].map(|(one, other)| {
                    let passes = if kind == Kind::And { other.bits } else { t.not(other.bits) };
                    let passes = t.binary(Kind::Or, passes, other.undef);
                    t.binary(Kind::And, one.undef, passes)
                });
                Some(t.binary(Kind::Or, ours, theirs))
            }
            Kind::Shl | Kind::LShr if sure(t, b) => Some(t.binary(kind, a.undef, b.bits)),
            Kind::Add | Kind::Sub if self.program.side == Side::Before => {
                let whole = [a, b].map(|it| t.is(it.undef, u64::MAX));
                let whole = t.any(whole);
                Some(t.resize_signed(whole, t[a.bits].width))
            }
            _ => None,
        }
    }

    pub(super) fn compare(
        &mut self,
        predicate: IntPredicate,
        flags: OpFlags,
        a: Scalar,
        b: Scalar,
    ) -> Scalar {
        use IntPredicate as P;
        let (kind, x, y) = match predicate {
            P::Eq | P::Ne => (Kind::Eq, a, b),
            P::Ult | P::Uge => (Kind::Ult, a, b),
            P::Ugt | P::Ule => (Kind::Ult, b, a),
            P::Slt | P::Sge => (Kind::Slt, a, b),
            P::Sgt | P::Sle => (Kind::Slt, b, a),
        };
        let holds = if [a, b].iter().all(|it| self.t.value(it.object) == Some(0)) {
            self.t.binary(kind, x.bits, y.bits)
        } else {
            for (one, other) in [(a, b), (b, a)] {
                let with_null = other.is_zero(self.t) == TRUE;
                self.keep_address_promises(one, with_null);
            }
            self.compare_pointers(kind, x, y)
        };
        let t = &mut *self.t;
        let holds = if matches!(predicate, P::Ne | P::Uge | P::Ule | P::Sge | P::Sle) {
            t.not(holds)
        } else {
            holds
        };
        let mut breaks = FALSE;
        if flags.contains(OpFlags::SAMESIGN) {
            let [x, y] =
                [a, b].map(|it| self.world.memory.address(t, it)).map(|it| t.is_negative(it));
            breaks = t.ne(x, y);
        }
        self.mixed(&[a, b], holds, breaks)
    }

    pub(super) fn cast(&mut self, op: CastOp, flags: OpFlags, value: Scalar, width: u32) -> Scalar {
        let value = if op == CastOp::PtrToInt { self.number(value) } else { value };
        let t = &mut *self.t;
        let (bits, from) = (value.bits, t[value.bits].width);
        let mut breaks = if flags.contains(OpFlags::NNEG) { t.is_negative(bits) } else { FALSE };
        let result = match op {
            CastOp::BitCast
            | CastOp::PtrToInt
            | CastOp::IntToPtr
            | CastOp::ZExt
            | CastOp::Trunc => {
                let resized = value.resized(t, width);
                if op == CastOp::IntToPtr { self.pointer(resized) } else { resized }
            }
            CastOp::SExt => {
                let bits = t.resize_signed(bits, width);
                self.mixed(&[value], bits, FALSE)
            }
            _ => self.convert(op, value, width),
        };
        let t = &mut *self.t;
        for (flag, kind) in [(OpFlags::NUW, Kind::Resize), (OpFlags::NSW, Kind::SignExtend)] {
            if flags.contains(flag) && width < from {
                let back = t.unary(kind, from, result.bits);
                let lost = t.ne(back, bits);
                breaks = t.or(breaks, lost);
            }
        }
        let checked = self.mixed(&[value], result.bits, breaks);
        result.poisoned_if(self.t, checked.poison)
    }

    fn select(&mut self, condition: &Operand, a: &Operand, b: &Operand) -> OrStuck<Value> {
        let (condition, a, b) = (self.scalar(condition)?, self.value(a)?, self.value(b)?);
        // An undefined condition may pick either arm, and so whatever is wrong with either.
        let unsure = if self.program.side == Side::After {
            condition.is_unsure(self.t)
        } else {
            condition.poison
        };
        let chosen = a.choose(self.t, condition.bits, &b);
        Ok(chosen.map(&mut |scalar| scalar.poisoned_if(self.t, unsure)))
    }

    fn freeze(&mut self, value: Scalar) -> Scalar {
        let unsure = value.is_unsure(self.t);
        if unsure == FALSE {
            return value;
        }
        self.chooses_if(unsure);
        let (pick, none) = (
            self.world.frozen(self.t, self.program.side, value.bits),
            self.t.like(value.object, 0),
        );
        let t = &mut *self.t;
        let all = t.like(pick, u64::MAX);
        let free = t.ite(value.poison, all, value.undef);
        let (picked, kept) = (t.binary(Kind::And, pick, free), t.and_not(value.bits, free));
        let mended = t.binary(Kind::Or, picked, kept);
        let bits = t.ite(unsure, mended, value.bits);
        Scalar { object: t.ite(unsure, none, value.object), ..Scalar::plain(t, bits) }
    }
}

/// When an operation on `a` and `b` that gives `result` is poison.
fn broken_promises(t: &mut Terms, kind: Kind, flags: OpFlags, [a, b, result]: [Term; 3]) -> Term {
    let mut broken = FALSE;
    if let Kind::Shl | Kind::LShr | Kind::AShr = kind {
        let width = t[a].width;
        let fits = t.with(Kind::Ult, b, u64::from(width) & ones(width));
        broken = t.not(fits);
    }
    let undone = |t: &mut Terms, inverse| {
        let back = t.binary(inverse, result, b);
        t.ne(back, a)
    };
    let nonzero = |t: &mut Terms, kind| {
        let rest = t.binary(kind, a, b);
        t.is_not(rest, 0)
    };
    for flag in flags {
        let breach = match (kind, flag) {
            (Kind::Add, OpFlags::NUW) => t.binary(Kind::Wraps(Wrap::UAdd), a, b),
            (Kind::Add, OpFlags::NSW) => t.binary(Kind::Wraps(Wrap::SAdd), a, b),
            (Kind::Sub, OpFlags::NUW) => t.binary(Kind::Ult, a, b),
            (Kind::Sub, OpFlags::NSW) => t.binary(Kind::Wraps(Wrap::SSub), a, b),
            (Kind::Mul, OpFlags::NUW) => t.binary(Kind::Wraps(Wrap::UMul), a, b),
            (Kind::Mul, OpFlags::NSW) => t.binary(Kind::Wraps(Wrap::SMul), a, b),
            (Kind::Shl, OpFlags::NUW) => undone(t, Kind::LShr),
            (Kind::Shl, OpFlags::NSW) => undone(t, Kind::AShr),
            (Kind::LShr | Kind::AShr, OpFlags::EXACT) => undone(t, Kind::Shl),
            (Kind::UDiv, OpFlags::EXACT) => nonzero(t, Kind::URem),
            (Kind::SDiv, OpFlags::EXACT) => nonzero(t, Kind::SRem),
            (Kind::Or, OpFlags::DISJOINT) => nonzero(t, Kind::And),
            _ => FALSE,
        };
        broken = t.or(broken, breach);
    }
    broken
}

fn inserted(aggregate: &Value, indices: &[u32], value: Value) -> Option<Value> {
    let Some((&at, rest)) = indices.split_first() else { return Some(value) };
    let Value::Aggregate(members) = aggregate else { return None };
    let mut members = members.to_vec();
    let member = members.get_mut(at as usize)?;
    *member = inserted(member, rest, value)?;
    Some(Value::Aggregate(members.into()))
}
