//! The instructions that only compute: integers with their flags, addresses, aggregates.

use ehfuzz_ir::{BinaryOp, CastOp, IntPredicate, Op, OpFlags, Operand, Type};

use super::{Machine, OrStuck, Scalar, Value};
use crate::smt::equiv::Unmodelled;
use crate::smt::equiv::world::ObjectId;
use crate::smt::term::{FALSE, Kind, Side, Term, Terms, Wrap, ones};

impl Machine<'_> {
    pub(super) fn compute(&mut self, op: &Op, ty: &Type) -> OrStuck<Value> {
        Ok(Value::Scalar(match op {
            Op::Binary { op, flags, lhs, rhs } => {
                let (a, b) = (self.scalar(lhs)?, self.scalar(rhs)?);
                self.binary(*op, *flags, a, b)?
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
                return Ok(self.value(value)?.map(&mut |scalar| self.freeze(scalar)));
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
        self.numbers(&[value]);
        value.bits
    }

    /// Only an address's offset is known, so it cannot be used as a number.
    pub(super) fn numbers(&mut self, values: &[Scalar]) {
        for value in values {
            let is_address = self.t.is_not(value.object, 0);
            self.unmodelled_if(is_address, Unmodelled::Address);
        }
    }

    /// The result `bits` of an operation in which any bit of the `inputs` may reach any other. It is
    /// also poison if it `breaks` a promise.
    pub(super) fn mixed(&mut self, inputs: &[Scalar], bits: Term, breaks: Term) -> Scalar {
        self.numbers(inputs);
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

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        flags: OpFlags,
        a: Scalar,
        b: Scalar,
    ) -> OrStuck<Scalar> {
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
                return Ok(self.float_binary(op, a, b));
            }
        };
        let (a, b) = self.without_addresses(kind, a, b)?;
        if let Kind::UDiv | Kind::SDiv | Kind::URem | Kind::SRem = kind {
            self.check_division(kind, a, b);
        }
        let bits = self.t.binary(kind, a.bits, b.bits);
        let breaks = broken_promises(self.t, kind, flags, [a.bits, b.bits, bits]);
        let mut result = self.mixed(&[a, b], bits, breaks);
        if let Some(undef) = self.undefined_bits(kind, a, b) {
            result.undef = undef;
        }
        Ok(result)
    }

    /// The offsets are enough for the distance between two addresses in one object, and for the
    /// bits below an object's alignment.
    fn without_addresses(&mut self, kind: Kind, a: Scalar, b: Scalar) -> OrStuck<(Scalar, Scalar)> {
        let Some(id) = self.t.value(a.object).filter(|&id| id != 0) else { return Ok((a, b)) };
        let object = self.t.like(a.object, 0);
        let mask = match (kind, self.t.value(b.bits)) {
            (Kind::Sub, _) if a.object == b.object => {
                return Ok((Scalar { object, ..a }, Scalar { object, ..b }));
            }
            (Kind::And, Some(mask)) => mask,
            (Kind::URem, Some(modulus)) if modulus.is_power_of_two() => modulus - 1,
            _ => return Ok((a, b)),
        };
        let aligned = self.object(id as ObjectId)?.is_some_and(|object| mask < object.align);
        Ok((if aligned { Scalar { object, ..a } } else { a }, b))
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
        let same_object = self.t.eq(a.object, b.object);
        let apart = self.t.not(same_object);
        if apart != FALSE {
            // Objects never share a byte, and none is at null. Nothing else is known of their places.
            let mut unknown =
                vec![self.t.constant(1, (!matches!(predicate, P::Eq | P::Ne)).into())];
            for pointer in [a, b] {
                let wild = [self.t.is(pointer.object, 0), self.t.is_not(pointer.bits, 0)];
                unknown.extend([self.t.all(wild), self.strays(pointer, 1)]);
            }
            let unknown = self.t.any(unknown);
            let unknown = self.t.and(apart, unknown);
            self.unmodelled_if(unknown, Unmodelled::Address);
        }
        let t = &mut *self.t;
        let (x, y) = (a.bits, b.bits);
        let holds = match predicate {
            P::Eq | P::Ne => {
                let equal = t.eq(x, y);
                t.and(same_object, equal)
            }
            P::Ult | P::Uge => t.binary(Kind::Ult, x, y),
            P::Ugt | P::Ule => t.binary(Kind::Ult, y, x),
            P::Slt | P::Sge => t.binary(Kind::Slt, x, y),
            P::Sgt | P::Sle => t.binary(Kind::Slt, y, x),
        };
        let holds = if matches!(predicate, P::Ne | P::Uge | P::Ule | P::Sge | P::Sle) {
            t.not(holds)
        } else {
            holds
        };
        let mut breaks = FALSE;
        if flags.contains(OpFlags::SAMESIGN) {
            let [x, y] = [x, y].map(|it| t.is_negative(it));
            breaks = t.ne(x, y);
        }
        let object = t.like(a.object, 0);
        self.mixed(&[Scalar { object, ..a }, Scalar { object, ..b }], holds, breaks)
    }

    fn cast(&mut self, op: CastOp, flags: OpFlags, value: Scalar, width: u32) -> Scalar {
        let t = &mut *self.t;
        let (bits, from) = (value.bits, t[value.bits].width);
        let mut breaks = if flags.contains(OpFlags::NNEG) { t.is_negative(bits) } else { FALSE };
        let result = match op {
            CastOp::BitCast
            | CastOp::PtrToInt
            | CastOp::IntToPtr
            | CastOp::ZExt
            | CastOp::Trunc => {
                if from != width {
                    self.numbers(&[value]);
                }
                value.resized(self.t, width)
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
        let object = self.no_object();
        let checked = self.mixed(&[Scalar { object, ..value }], result.bits, breaks);
        result.poisoned_if(self.t, checked.poison)
    }

    fn no_object(&mut self) -> Term {
        self.t.constant(ObjectId::BITS, 0)
    }

    fn element(
        &mut self,
        source: &Type,
        flags: OpFlags,
        base: &Operand,
        indices: &[Operand],
    ) -> OrStuck<Scalar> {
        let (layout, width) = (self.program.layout, self.program.pointer_width());
        let base = self.scalar(base)?;
        let promises = if flags.is_empty() { flags } else { OpFlags::NSW | flags & OpFlags::NUW };
        let mut address = Scalar { object: self.no_object(), ..base };
        let (mut ty, mut strays) = (source, FALSE);
        for (at, index) in indices.iter().enumerate() {
            let outer = ty;
            if at > 0 {
                ty = outer.member(index.as_int().unwrap_or(0)).ok_or(Unmodelled::Type)?;
            }
            let step = match (outer, index.as_int()) {
                (Type::Struct(of), Some(field)) if at > 0 => Scalar::constant(
                    self.t,
                    width,
                    layout.field_offset(of, field as usize).ok_or(Unmodelled::Type)?,
                ),
                _ => {
                    let stride = Scalar::constant(
                        self.t,
                        width,
                        layout.size_of(ty).ok_or(Unmodelled::Type)?,
                    );
                    let index = self.scalar(index)?;
                    let op =
                        if self.t[index.bits].width < width { CastOp::SExt } else { CastOp::Trunc };
                    let index = self.cast(op, promises, index, width);
                    self.binary(BinaryOp::Mul, promises, index, stride)?
                }
            };
            address = self.binary(BinaryOp::Add, promises, address, step)?;
            if flags.contains(OpFlags::INBOUNDS) {
                let outside = self.strays(Scalar { object: base.object, ..address }, 0);
                let from_null = [base.is_null(self.t), self.t.is_not(step.bits, 0)];
                let from_null = self.t.all(from_null);
                let moved = self.t.ne(address.bits, base.bits);
                let outside = self.t.and(outside, moved);
                strays = self.t.any([strays, outside, from_null]);
            }
        }
        Ok(Scalar { object: base.object, ..address }.poisoned_if(self.t, strays))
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
        let (pick, none) =
            (self.world.frozen(self.t, self.program.side, value.bits), self.no_object());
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
