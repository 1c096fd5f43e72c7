//! Grows expressions, conditions and events.

use ehfuzz_ir::{BinaryOp, CallConv, IntPredicate};

use super::{CodeKind, Context, Grower};
use crate::Feature;
use crate::ast::{Cond, Event, Expr, Stmt, Storage, Ty, VarId};
use crate::dice::Dice;

/// Sites below this are the program's own.
const SITES: usize = 1000;
/// With the site, these fill the registers of x86-64.
const REGISTER_ARGUMENTS: usize = 3;
const MAX_ARGUMENTS: usize = 9;
/// How many of the newest variables count as near.
const NEAR_VARIABLES: usize = 2;
/// The bits of a small result.
const STATUS_MASK: u64 = 0x7f;

/// `value & mask`, for an `i32`.
pub(super) fn masked(value: Expr, mask: u64) -> Expr {
    Expr::binary(BinaryOp::And, value, Expr::Const(Ty::I32, mask))
}

impl Grower<'_> {
    pub(super) fn any_type(&self, dice: &mut Dice) -> Ty {
        match dice.below(10) {
            2..=7 if self.habits().wide_values && self.on(Feature::WideIntegers) => Ty::I64,
            0 if self.on(Feature::NarrowIntegers) => Ty::I8,
            1 if self.on(Feature::NarrowIntegers) => Ty::I16,
            2 | 3 if self.on(Feature::WideIntegers) => Ty::I64,
            4..=6 if self.on(Feature::Doubles) => Ty::Double,
            _ => Ty::I32,
        }
    }

    pub(super) fn conv(&self, dice: &mut Dice) -> CallConv {
        match dice.below(5) {
            0 if self.on(Feature::Stdcall) => CallConv::StdCall,
            1 if self.on(Feature::Thiscall) => CallConv::ThisCall,
            _ => CallConv::C,
        }
    }

    pub(super) fn constant(&self, dice: &mut Dice, ty: Ty) -> Expr {
        if self.habits().small_values && dice.percent(60) {
            return Expr::Const(ty, dice.below(2) as u64);
        }
        let large = dice.percent(25) && ty != Ty::Double;
        let value =
            if large { dice.bits() >> (64 - ty.bits()) } else { dice.between(1, 99) as u64 };
        Expr::Const(ty, value)
    }

    fn var_where(&self, dice: &mut Dice, of: &[VarId], test: impl Fn(Ty) -> bool) -> Option<VarId> {
        let fitting = || of.iter().copied().filter(|&var| test(self.vars[var].ty));
        if self.habits().near_variables && dice.percent(60) {
            return fitting().rev().take(dice.between(1, NEAR_VARIABLES)).last();
        }
        fitting().nth(dice.below(fitting().count().max(1)))
    }

    /// A variable that may be assigned: any but the depth.
    pub(super) fn writable(
        &self,
        dice: &mut Dice,
        context: &Context,
        test: impl Fn(Ty) -> bool,
    ) -> Option<VarId> {
        self.var_where(dice, &context.visible[1..], test)
    }

    /// The value of some variable, as a `ty`.
    pub(super) fn read(&self, dice: &mut Dice, context: &Context, ty: Ty) -> Expr {
        let exact = self.var_where(dice, &context.visible, |of| of == ty);
        let integer = self.var_where(dice, &context.visible, |of| of != Ty::Double);
        let var = exact.filter(|_| dice.percent(80)).or(integer).expect("the depth is an integer");
        self.cast(dice, var, ty)
    }

    fn cast(&self, dice: &mut Dice, var: VarId, ty: Ty) -> Expr {
        if self.vars[var].ty == ty {
            return Expr::Var(var);
        }
        Expr::Cast { to: ty, signed: dice.percent(50), value: Box::new(Expr::Var(var)) }
    }

    pub(super) fn expr(&self, dice: &mut Dice, context: &Context, ty: Ty) -> Expr {
        let lhs = self.read(dice, context, ty);
        self.combine(dice, context, lhs, ty)
    }

    /// What the function returns.
    pub(super) fn result(&self, dice: &mut Dice, context: &Context) -> Expr {
        let value = self.expr(dice, context, self.ret);
        match self.habits().small_values && self.ret != Ty::Double {
            true => Expr::binary(BinaryOp::And, value, Expr::Const(self.ret, STATUS_MASK)),
            false => value,
        }
    }

    /// An expression that depends on `lhs`.
    pub(super) fn combine(&self, dice: &mut Dice, context: &Context, lhs: Expr, ty: Ty) -> Expr {
        use BinaryOp::*;
        if ty == Ty::Double {
            // Adding only constants keeps doubles exact, so x87 and SSE agree.
            return Expr::binary(dice.pick(&[FAdd, FSub]), lhs, self.constant(dice, ty));
        }
        let rhs =
            if dice.percent(55) { self.read(dice, context, ty) } else { self.constant(dice, ty) };
        match dice.below(20) {
            0 | 1 => {
                let amount = Expr::Const(ty, dice.between(1, ty.bits() as usize / 2) as u64);
                Expr::binary(dice.pick(&[Shl, LShr, AShr]), lhs, amount)
            }
            2 if ty != Ty::I64 && !self.profile.single_function => {
                let divisor = Expr::binary(Or, rhs, Expr::Const(ty, 1));
                Expr::binary(dice.pick(&[UDiv, URem]), lhs, divisor)
            }
            3 => Expr::Select(Box::new(self.cond(dice, context)), Box::new([lhs, rhs])),
            4 | 5 => Expr::binary(Mul, lhs, Expr::Const(ty, dice.between(1, 60) as u64 * 2 + 1)),
            _ if lhs == rhs => Expr::binary(Add, lhs, self.constant(dice, ty)),
            _ => Expr::binary(dice.pick(&[Add, Add, Sub, Xor]), lhs, rhs),
        }
    }

    /// A condition that holds about half of the time.
    pub(super) fn cond(&self, dice: &mut Dice, context: &Context) -> Cond {
        use IntPredicate::*;
        let ty = self.vars[dice.pick(&context.visible)].ty;
        let sides = [self.read(dice, context, ty), self.read(dice, context, ty)];
        if sides[0] == sides[1] || dice.percent(60) {
            return self.one_in(dice, context, 2);
        }
        let predicate = if ty == Ty::Double { Slt } else { dice.pick(&[Slt, Sge, Ult, Ugt]) };
        Cond { predicate, sides }
    }

    /// A condition that holds about once in `count`, a power of two.
    pub(super) fn one_in(&self, dice: &mut Dice, context: &Context, count: u64) -> Cond {
        let bits = self.below(dice, context, count);
        let wanted = Expr::Const(Ty::I32, dice.bits() % count);
        Cond { predicate: IntPredicate::Eq, sides: [bits, wanted] }
    }

    /// An `i32` below `count`, a power of two, that differs from run to run.
    pub(super) fn below(&self, dice: &mut Dice, context: &Context, count: u64) -> Expr {
        // The depth and the globals start the same in every run.
        let varies = |var: &VarId| !matches!(self.vars[*var].storage, Storage::Global(_));
        let visible: Vec<_> = context.visible[1..].iter().copied().filter(varies).collect();
        let var = self.var_where(dice, &visible, |ty| ty != Ty::Double).unwrap_or(self.params[0]);
        masked(self.cast(dice, var, Ty::I32), count - 1)
    }

    pub(super) fn quiet_event(
        &self,
        dice: &mut Dice,
        args: Vec<Expr>,
        result: Option<VarId>,
    ) -> Event {
        let site = dice.below(SITES) as u32;
        Event { site, may_throw: false, invoke: false, conv: self.conv(dice), args, result }
    }

    pub(super) fn event(&mut self, dice: &mut Dice, context: &Context, may_throw: bool) -> Event {
        self.cost += context.repeats;
        let many = dice.percent(20) && self.on(Feature::StackArguments);
        let (low, high) = if many { (REGISTER_ARGUMENTS + 1, 7) } else { (1, REGISTER_ARGUMENTS) };
        let mut args: Vec<_> =
            (0..dice.between(low, high)).map(|_| Expr::Var(dice.pick(&context.visible))).collect();
        if dice.percent(60) {
            // The newest variable is the one that the enclosing statement is about.
            args[0] = Expr::Var(context.visible[context.visible.len() - 1]);
        }
        // A double from outside could make arithmetic inexact.
        let result = self.writable(dice, context, |ty| ty != Ty::Double);
        let result = result.filter(|_| dice.percent(50));
        let invoke = dice.percent(40)
            && self.on(Feature::NounwindInvoke)
            && context.place < CodeKind::Cleanup;
        Event { may_throw, invoke, ..self.quiet_event(dice, args, result) }
    }

    /// Events that put `vars` in the trace.
    pub(super) fn report(
        &mut self,
        dice: &mut Dice,
        context: &Context,
        vars: &[VarId],
    ) -> Vec<Stmt> {
        let width =
            if self.on(Feature::StackArguments) { MAX_ARGUMENTS } else { REGISTER_ARGUMENTS };
        self.cost += context.repeats * vars.len().div_ceil(width);
        let args = |vars: &[VarId]| vars.iter().map(|&var| Expr::Var(var)).collect();
        vars.chunks(width)
            .map(|vars| Stmt::Event(self.quiet_event(dice, args(vars), None)))
            .collect()
    }
}
