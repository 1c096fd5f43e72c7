//! The table of constructs, and the builders of those that have no pad.

use ehfuzz_ir::BinaryOp;

use super::expr::masked;
use super::{CodeKind, Context, Grower};
use crate::ast::{Exit, Expr, Fault, Local, Model, Role, SOFTWARE_CODES, Slot, Stmt, Storage};
use crate::ast::{Thrown, Ty, VarId};
use crate::dice::Dice;
use crate::{Feature, Kind};

/// The most turns of a loop.
const MAX_TRIPS: usize = 3;
/// The most times that nested loops may run a statement.
pub(super) const MAX_REPEATS: usize = MAX_TRIPS * MAX_TRIPS;
/// The most statements that one call site may run in all.
const MAX_CALL_COST: usize = 150;
/// The greatest depth that a caller passes.
const MAX_DEPTH: usize = 2;

struct Construct {
    name: &'static str,
    weight: usize,
    /// The least budget that it needs. One that needs 1 uses no more.
    size: usize,
    precondition: fn(&Grower, &Context) -> bool,
    build: fn(&mut Grower, &mut Dice, &Context) -> Stmt,
}

macro_rules! constructs {
    ($($builder:ident $weight:literal $size:literal $precondition:expr;)*) => {
        &[$(Construct {
            name: stringify!($builder),
            weight: $weight,
            size: $size,
            precondition: $precondition,
            build: |grower, dice, context| grower.$builder(dice, context),
        }),*]
    };
}

#[rustfmt::skip]
const CONSTRUCTS: &[Construct] = constructs! {
//  builder      weight size precondition
    assign          22  1  |_, _| true;
    choose           4  1  |_, c| c.place < CodeKind::Filter;
    share           12  1  |g, c| g.on(Feature::EscapedMemory) && c.may_throw && !g.escaped(c).is_empty();
    throwing_event  10  1  |_, c| c.may_throw;
    plain_event      6  1  |_, _| true;
    long_call        8  1  |g, c| g.on(Feature::PushedArguments) && g.on(Feature::StackArguments) && c.place < CodeKind::Filter;
    call            16  1  |g, c| !g.callable(c).is_empty();
    recurse         12  1  |g, c| g.may_recurse && c.may_throw && c.repeats == 1 && c.place < CodeKind::Cleanup;
    early_exit       5  1  |g, c| g.on(Feature::EarlyExit) && c.place < CodeKind::Cleanup && (c.handled || c.in_loop || c.throws_needed > 0);
    leave            6  1  |g, c| g.on(Feature::Leave) && c.may_leave;
    throw           14  1  |g, c| g.on(Feature::Throw) && !g.profile.seh_only && g.may_start(c);
    rethrow          6  1  |g, c| g.on(Feature::Rethrow) && c.may_rethrow && c.may_throw;
    raise           10  1  |g, c| g.on(Feature::Raise) && g.model.is_seh() && (g.may_start(c) || c.place == CodeKind::Cleanup && c.may_throw);
    divide_fault     6  1  |g, c| g.on(Feature::DivideFault) && g.takes_faults() && g.may_start(c);
    null_fault       6  1  |g, c| g.on(Feature::NullFault) && g.takes_faults() && g.may_start(c);
    trap            30  1  |g, c| g.on(Feature::TrappingDivision) && g.model == Model::UnwindsTo && c.handled;
    touch           40  1  |g, c| g.may_touch(c);
    long_jump       14  1  |_, c| c.may_jump && c.may_throw;
    atomic           8  1  |g, c| g.on(Feature::AtomicUpdate) && g.has_stack && c.place < CodeKind::Filter;
    assembly         8  1  |g, c| g.on(Feature::AssemblyInvoke) && g.model != Model::UnwindsTo && c.may_throw && c.place < CodeKind::Cleanup;
    set_jump        60  2  |g, c| g.may_set_jump(c);
    branch          10  2  |_, c| c.place < CodeKind::Filter;
    switch          14  3  |g, c| g.on(Feature::Switch) && c.place < CodeKind::Filter;
    repeat          16  2  |g, c| g.on(Feature::Loop) && c.place < CodeKind::Filter && c.repeats * MAX_TRIPS <= MAX_REPEATS;
    try_stmt        50  2  |g, c| g.may_catch(c);
    cleanup_stmt    45  2  |g, c| g.may_have_pad(c) && g.may_clean_up(c);
    locals          24  2  |g, c| g.on(Feature::Lifetime) && g.has_stack && g.may_have_pad(c);
    two_locals      40  2  |g, c| g.on(Feature::Lifetime) && g.on(Feature::LifetimeOnPhi) && g.has_stack && g.may_have_pad(c) && c.handled;
    dynamic         22  2  |g, c| g.may_allocate(c);
    graph           40  4  |g, c| g.profile.kind == Kind::Graph && g.may_catch(c) && c.repeats < MAX_REPEATS;
};

impl Grower<'_> {
    /// A statement, and the budget that it used.
    pub(super) fn stmt(&mut self, dice: &mut Dice, context: &Context) -> (Stmt, usize) {
        // Drawing again, not among fewer rows, leaves other statements alone when a switch flips.
        loop {
            let row = dice.weighted(CONSTRUCTS, |row| row.weight);
            if row.size <= context.budget && (row.precondition)(self, context) {
                self.cost += context.repeats;
                let used = if row.size == 1 { 1 } else { context.budget };
                return ((row.build)(self, dice, context), used);
            }
        }
    }

    /// With this chance, one of the constructs named, if any is legal here.
    pub(super) fn one_of(
        &mut self,
        dice: &mut Dice,
        context: &Context,
        names: &[&str],
        chance: u32,
    ) -> Option<Stmt> {
        let legal =
            |row: &&Construct| names.contains(&row.name) && (row.precondition)(self, context);
        let rows: Vec<_> = CONSTRUCTS.iter().filter(legal).collect();
        let row = *dice.choose(&rows).filter(|_| dice.percent(chance))?;
        self.cost += context.repeats;
        Some((row.build)(self, dice, context))
    }

    /// Whether the program may start an exception here, and should: something may catch it.
    fn may_start(&self, context: &Context) -> bool {
        let wanted = context.handled || context.throws_needed > 0;
        wanted && context.may_throw && context.place < CodeKind::Cleanup && self.has_stack
    }

    fn takes_faults(&self) -> bool {
        self.model.is_seh() || self.on(Feature::AsyncEh)
    }

    pub(super) fn may_allocate(&self, context: &Context) -> bool {
        self.on(Feature::DynamicAlloca) && self.has_stack && context.place == CodeKind::Body
    }

    pub(super) fn assign(&mut self, dice: &mut Dice, context: &Context) -> Stmt {
        let var = self.writable(dice, context, |_| true).expect("there are two parameters");
        let ty = self.vars[var].ty;
        if self.habits().moves && dice.percent(65) {
            let from = if dice.percent(50) {
                self.constant(dice, ty)
            } else {
                self.read(dice, context, ty)
            };
            let assign = Stmt::Assign(var, from);
            let may_branch = context.place < CodeKind::Filter && dice.percent(50);
            return if may_branch { self.sometimes(dice, context, assign) } else { assign };
        }
        let from = if dice.percent(70) { Expr::Var(var) } else { self.read(dice, context, ty) };
        Stmt::Assign(var, self.combine(dice, context, from, ty))
    }

    /// It computes nothing, so only a phi tells its arms apart.
    fn choose(&mut self, dice: &mut Dice, context: &Context) -> Stmt {
        let var = self.writable(dice, context, |_| true).expect("there are two parameters");
        let assign = Stmt::Assign(var, self.constant(dice, self.vars[var].ty));
        self.sometimes(dice, context, assign)
    }

    fn escaped(&self, context: &Context) -> Vec<VarId> {
        let has_escaped = |var: &VarId| match self.vars[*var].storage {
            Storage::Slot(slot) => slot.escapes,
            storage => matches!(storage, Storage::Global(_)),
        };
        context.visible.iter().copied().filter(has_escaped).collect()
    }

    /// A store to escaped memory, and an event that may read it, write it and throw.
    fn share(&mut self, dice: &mut Dice, context: &Context) -> Stmt {
        let var = dice.pick(&self.escaped(context));
        let store = Stmt::Assign(var, self.expr(dice, context, self.vars[var].ty));
        let mut event = self.event(dice, context, true);
        if dice.percent(50) {
            (event.args, event.result) = (Vec::new(), Some(var));
        }
        Stmt::If(self.one_in(dice, context, 2), [vec![store, Stmt::Event(event)], Vec::new()])
    }

    fn throwing_event(&mut self, dice: &mut Dice, context: &Context) -> Stmt {
        Stmt::Event(self.event(dice, context, true))
    }

    fn plain_event(&mut self, dice: &mut Dice, context: &Context) -> Stmt {
        Stmt::Event(self.event(dice, context, false))
    }

    pub(super) fn callable(&self, context: &Context) -> Vec<usize> {
        let fits = |&index: &usize| {
            let callee = &self.callees[index];
            let legal = match callee.func.role {
                Role::Quiet => true,
                // Inlining it into a C++ cleanup would nest a pad there.
                _ if context.place == CodeKind::Cleanup && !self.model.is_seh() => false,
                Role::Jumper => context.may_jump && context.may_throw,
                Role::Rethrower => context.may_rethrow && context.may_throw,
                _ => context.may_throw,
            };
            legal
                && context.place < CodeKind::Filter
                && callee.cost * context.repeats <= MAX_CALL_COST
        };
        (0..self.callees.len()).filter(fits).collect()
    }

    fn call(&mut self, dice: &mut Dice, context: &Context) -> Stmt {
        let callable = self.callable(context);
        let fresh = callable.iter().copied().find(|&index| !self.callees[index].called);
        let callee = fresh.unwrap_or(dice.pick(&callable));
        self.call_of(dice, context, callee)
    }

    /// Perhaps a call that an exception may come out of.
    pub(super) fn throwing_call(&mut self, dice: &mut Dice, context: &Context) -> Option<Stmt> {
        let mut callees = self.callable(context);
        callees.retain(|&it| matches!(self.callees[it].func.role, Role::Plain | Role::Inlinable));
        let callee = *dice.choose(&callees).filter(|_| dice.percent(50))?;
        Some(self.call_of(dice, context, callee))
    }

    pub(super) fn call_of(&mut self, dice: &mut Dice, context: &Context, callee: usize) -> Stmt {
        // A call that few runs reach does not do for a function with pads of its own.
        let rethrows = self.callees[callee].func.role == Role::Rethrower;
        self.callees[callee].called |= context.throws_needed == 0 || rethrows;
        self.cost += self.callees[callee].cost * context.repeats;
        let func = &self.callees[callee].func;
        let depth = Expr::Const(Ty::I32, dice.between(1, MAX_DEPTH) as u64);
        let others = func.params[1..].iter().map(|&p| self.read(dice, context, func.vars[p].ty));
        let args = [depth].into_iter().chain(others).collect();
        Stmt::Call { callee, args, result: self.writable(dice, context, |ty| ty == func.ret) }
    }

    fn recurse(&mut self, dice: &mut Dice, context: &Context) -> Stmt {
        // One site keeps the number of calls linear in the depth.
        self.may_recurse = false;
        self.cost += (self.cost + context.budget) * MAX_DEPTH;
        let depth = Expr::binary(BinaryOp::Sub, Expr::Var(self.params[0]), Expr::Const(Ty::I32, 1));
        let others = self.params[1..].iter().map(|&p| self.read(dice, context, self.vars[p].ty));
        let args = [depth].into_iter().chain(others).collect();
        let result = self.writable(dice, context, |ty| ty == self.ret);
        Stmt::Call { callee: self.callees.len(), args, result }
    }

    /// `stmt` under a condition, so that what follows it stays reachable.
    pub(super) fn sometimes(&self, dice: &mut Dice, context: &Context, stmt: Stmt) -> Stmt {
        let count = if context.throws_needed > 0 { 2 } else { dice.pick(&[2, 4]) };
        Stmt::If(self.one_in(dice, context, count), [vec![stmt], Vec::new()])
    }

    pub(super) fn exit(&self, dice: &mut Dice, context: &Context) -> Stmt {
        Stmt::Exit(match dice.below(5) {
            0 | 1 if context.in_loop => Exit::Break,
            2 | 3 if context.in_loop => Exit::Continue,
            _ => Exit::Return(self.result(dice, context)),
        })
    }

    fn early_exit(&mut self, dice: &mut Dice, context: &Context) -> Stmt {
        let exit = self.exit(dice, context);
        self.sometimes(dice, context, exit)
    }

    fn leave(&mut self, dice: &mut Dice, context: &Context) -> Stmt {
        self.sometimes(dice, context, Stmt::Exit(Exit::Leave))
    }

    pub(super) fn thrown_types(&self) -> Vec<Thrown> {
        let types = [
            (Thrown::Tracked, self.on(Feature::ThrowTracked)),
            (Thrown::Derived, self.on(Feature::ThrowDerived)),
            (Thrown::Base, true),
            (Thrown::Int, true),
            (Thrown::Wide, self.on(Feature::WideIntegers)),
        ];
        types.into_iter().filter(|row| row.1).map(|row| row.0).collect()
    }

    fn throw(&mut self, dice: &mut Dice, context: &Context) -> Stmt {
        let mut types = self.thrown_types();
        if !context.awaited.is_empty() && dice.percent(85) {
            types.retain(|&ty| context.awaited.iter().any(|handler| handler.catches(ty)));
        }
        // Schedules throw the plain types anyway; the first types are the rich ones.
        let ty = types[dice.below(types.len()).min(dice.below(types.len()))];
        let throw = Stmt::Throw(ty, self.read(dice, context, ty.payload()));
        self.sometimes(dice, context, throw)
    }

    fn rethrow(&mut self, dice: &mut Dice, context: &Context) -> Stmt {
        self.sometimes(dice, context, Stmt::Rethrow)
    }

    fn raise(&mut self, dice: &mut Dice, context: &Context) -> Stmt {
        let raise = Stmt::Raise(SOFTWARE_CODES + dice.below(256) as u32);
        self.sometimes(dice, context, raise)
    }

    fn divide_fault(&mut self, dice: &mut Dice, context: &Context) -> Stmt {
        Stmt::Fault(Fault::Divide, self.below(dice, context, 4))
    }

    fn null_fault(&mut self, dice: &mut Dice, context: &Context) -> Stmt {
        Stmt::Fault(Fault::Null, self.below(dice, context, 4))
    }

    fn trap(&mut self, dice: &mut Dice, context: &Context) -> Stmt {
        use BinaryOp::*;
        let Some(var) = self.writable(dice, context, |ty| ty != Ty::Double) else {
            return self.assign(dice, context);
        };
        let ty = self.vars[var].ty;
        let divisor = Expr::binary(And, self.read(dice, context, ty), Expr::Const(ty, 3));
        let op = dice.pick(&[UDiv, UDiv, URem, SDiv, SRem]);
        Stmt::Trap(var, op, [self.read(dice, context, ty), divisor])
    }

    fn branch(&mut self, dice: &mut Dice, context: &Context) -> Stmt {
        let cond = self.cond(dice, context);
        let first = dice.between(1, context.budget - 1);
        let shares = [(0, first), (1, context.budget - 1 - first)];
        Stmt::If(
            cond,
            shares.map(|(arm, share)| self.list(&dice.child(arm), &context.with_budget(share))),
        )
    }

    fn switch(&mut self, dice: &mut Dice, context: &Context) -> Stmt {
        let count = dice.between(3, 6).min(context.budget);
        let value = self.below(dice, context, count.next_power_of_two() as u64);
        // A `break` in source would leave the switch, not the loop.
        let inner = Context { in_loop: false, ..context.with_budget(context.budget / count) };
        Stmt::Switch(value, (0..count).map(|arm| self.list(&dice.child(arm), &inner)).collect())
    }

    pub(super) fn loop_context(context: &Context) -> Context {
        Context { in_loop: true, repeats: context.repeats * MAX_TRIPS, ..context.clone() }
    }

    pub(super) fn trip_count(&self, dice: &mut Dice, context: &Context) -> Expr {
        if dice.percent(40) {
            return Expr::Const(Ty::I32, dice.between(2, MAX_TRIPS) as u64);
        }
        let least = Expr::Const(Ty::I32, MAX_TRIPS as u64 - 1);
        Expr::binary(BinaryOp::Add, self.below(dice, context, 2), least)
    }

    fn repeat(&mut self, dice: &mut Dice, context: &Context) -> Stmt {
        let inner = Self::loop_context(&context.with_budget(context.budget - 1));
        Stmt::Loop(self.trip_count(dice, context), self.list(&dice.child(0), &inner))
    }

    /// Gives `var` a first value, and shows its last.
    fn local(
        &mut self,
        dice: &mut Dice,
        context: &Context,
        var: VarId,
        mut body: Vec<Stmt>,
    ) -> Local {
        let init = self.expr(dice, context, self.vars[var].ty);
        body.extend(self.report(dice, context, &[var]));
        Local { var, init, body }
    }

    fn locals(&mut self, dice: &mut Dice, context: &Context) -> Stmt {
        let count = if self.on(Feature::LifetimeOnPhi) { dice.between(1, 2) } else { 1 };
        self.locals_in_turn(dice, context, count)
    }

    /// Under a handler, their empty cleanup has a phi and unwinds to a pad with other predecessors.
    fn two_locals(&mut self, dice: &mut Dice, context: &Context) -> Stmt {
        self.locals_in_turn(dice, context, 2)
    }

    fn locals_in_turn(&mut self, dice: &Dice, context: &Context, count: usize) -> Stmt {
        let share = (context.budget - 1) / count;
        let locals = (0..count).map(|index| {
            let mut dice = dice.child(index);
            let slot =
                Slot { volatile: dice.percent(60), len: dice.pick(&[1, 1, 2, 5]), ..Slot::PLAIN };
            let ty = self.any_type(&mut dice);
            let escapes = dice.percent(40) && self.on(Feature::EscapedMemory);
            let var =
                if escapes { self.escaped_var(ty) } else { self.declare(ty, Storage::Slot(slot)) };
            let inner = Context {
                in_lifetime: true,
                may_jump: false,
                ..context.with_budget(share).seeing(var)
            };
            let mut body = self.eventful_list(&dice, &inner);
            // A handler that the variable outlives.
            let chance = if context.throws_needed == 0 && !context.in_lifetime { 25 } else { 0 };
            body.extend(self.one_of(
                &mut dice.child(2),
                &inner.with_budget(2),
                &["try_stmt"],
                chance,
            ));
            self.local(&mut dice, context, var, body)
        });
        Stmt::Locals(locals.collect())
    }

    pub(super) fn dynamic_var(&mut self, dice: &mut Dice) -> VarId {
        self.declare(self.any_type(dice), Storage::Dynamic)
    }

    pub(super) fn allocate(
        &mut self,
        dice: &mut Dice,
        context: &Context,
        var: VarId,
        body: Vec<Stmt>,
    ) -> Stmt {
        let large = dice.percent(30) && self.on(Feature::LargeFrame);
        let last = masked(self.read(dice, context, Ty::I32), if large { 0x7ff } else { 0xf });
        let restore = dice.percent(60) && self.on(Feature::StackRestore);
        Stmt::Dynamic { last, restore, local: self.local(dice, context, var, body) }
    }

    fn dynamic(&mut self, dice: &mut Dice, context: &Context) -> Stmt {
        let var = self.dynamic_var(dice);
        let inner = context.with_budget(context.budget - 1).seeing(var);
        let body = self.eventful_list(&dice.child(0), &inner);
        self.allocate(dice, context, var, body)
    }
}
