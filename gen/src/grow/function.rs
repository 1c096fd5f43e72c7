//! Grows one function: its role, its variables and the top of its body.

use cranelift_entity::PrimaryMap;
use ehfuzz_ir::BinaryOp;

use super::{CodeKind, Context, Grower, GrownFunction, Profile};
use crate::ast::{Expr, Func, Model, PAGE, Role, Slot, Stmt, Storage, Style, Thrown, Ty, VarId};
use crate::dice::Dice;
use crate::{Feature, Form, Kind};

const INLINABLE_BUDGET: usize = 3;

/// Function 0 is the entry.
pub(super) fn grow(
    dice: &Dice,
    profile: &Profile,
    callees: &mut [GrownFunction],
    number: usize,
    budget: usize,
) -> GrownFunction {
    let is_entry = number == 0;
    let mut own = dice.child(0);
    let model = if is_entry { profile.models[0] } else { own.pick(&profile.models) };
    let role = if is_entry { Role::Plain } else { role(&mut own, profile, model) };
    let on = |feature| profile.on.has(feature);
    let is_padless =
        dice.child(7).percent(40) && on(Feature::PadlessFrame) && !is_entry && role == Role::Plain;
    let style = Style {
        tight: own.percent(50) || profile.kind == Kind::Graph,
        unwinding_entry: own.percent(60)
            && model == Model::UnwindsTo
            && !is_padless
            && on(Feature::UnwindingEntry),
        exception_in_slots: own.percent(30),
        noinline: own.percent(if is_padless { 80 } else { 35 }) && role != Role::Inlinable,
        passing: Default::default(),
        tuning: dice.child(8).bits(),
    };
    let budget = if role == Role::Inlinable || is_padless { INLINABLE_BUDGET } else { budget };
    let mut grower = Grower {
        profile,
        callees,
        model,
        may_recurse: !is_entry && on(Feature::Recursion) && role == Role::Plain,
        role,
        ret: Ty::I32,
        params: Vec::new(),
        vars: PrimaryMap::new(),
        has_stack: !style.unwinding_entry,
        cost: 0,
        labels: 0,
    };
    let conv = if is_entry { Default::default() } else { grower.conv(&mut own) };
    grower.signature(&mut dice.child(1), is_entry);
    let mut context = grower.top_context(budget);
    let early = grower.early_return(&mut dice.child(9), &context).filter(|_| grower.has_stack);
    let prologue = early.into_iter().chain(grower.prologue(&dice.child(2), &mut context)).collect();
    // A filter would tie it to its frame, and a handler would keep its events from the caller's.
    let is_bare =
        grower.role == Role::Inlinable && model.is_seh() && on(Feature::InlinableUnderSeh);
    let mut body = match is_bare {
        true => grower.eventful_list(&dice.child(3), &context.with_budget(1)),
        false if is_padless => grower.padless_body(&dice.child(3), &context),
        false => grower.spine(&dice.child(3), &context, style.unwinding_entry),
    };
    if is_entry {
        body.extend(grower.call_the_rest(&dice.child(4), &context));
    }
    // To show every variable would keep all of them live, and so leave no frame small.
    if !is_padless {
        body.extend(grower.report(&mut dice.child(5), &context, &context.visible[1..]));
    }
    body.extend(grower.ending(&mut dice.child(10), &context));
    let result = grower.result(&mut dice.child(6), &context);
    let Grower { role, ret, params, vars, cost, .. } = grower;
    let func = Func { model, role, conv, ret, params, vars, prologue, body, result, style };
    GrownFunction { func, cost, called: false }
}

fn role(dice: &mut Dice, profile: &Profile, model: Model) -> Role {
    let on = |feature| profile.on.has(feature);
    let gnu = model == Model::Landingpad && Form::native(profile.target) == Form::Landingpad;
    let roles = [
        (Role::Inlinable, 35, on(Feature::InlinableCallee)),
        (Role::Noexcept, 50, model.is_cxx() && on(Feature::Noexcept)),
        (Role::Throws(vec![Thrown::Int, Thrown::Base]), 50, gnu && on(Feature::FilterClause)),
        (Role::Rethrower, 50, model.is_cxx() && on(Feature::RethrowInCallee)),
        (Role::Jumper, 50, profile.has_jumps()),
        // An SEH exception would pass its `catch (...)`.
        (Role::Quiet, 20, !profile.has_seh()),
    ];
    let drawn = roles.into_iter().find(|(_, chance, possible)| dice.percent(*chance) && *possible);
    drawn.map_or(Role::Plain, |row| row.0)
}

impl Grower<'_> {
    fn signature(&mut self, dice: &mut Dice, is_entry: bool) {
        let many = dice.percent(30) && self.on(Feature::StackArguments) && !is_entry;
        let count = if many { dice.between(5, 7) } else { dice.between(2, 3) };
        for index in 0..count {
            let ty = if index == 0 || is_entry { Ty::I32 } else { self.any_type(dice) };
            let param = self.declare(ty, Storage::Register);
            self.params.push(param);
        }
        let may_end_in_call = is_entry || self.on(Feature::TailCall);
        self.ret = if may_end_in_call { self.vars[self.params[1]].ty } else { self.any_type(dice) };
    }

    fn top_context(&self, budget: usize) -> Context {
        Context {
            budget,
            repeats: 1,
            throws_needed: 0,
            place: CodeKind::Body,
            visible: self.params.clone(),
            may_throw: self.role != Role::Quiet,
            may_rethrow: self.role == Role::Rethrower,
            in_loop: false,
            may_leave: false,
            may_jump: self.role == Role::Jumper,
            in_lifetime: false,
            handled: false,
            awaited: Vec::new(),
        }
    }

    /// Declares and sets the variables that the whole body sees.
    fn prologue(&mut self, dice: &Dice, context: &mut Context) -> Vec<Stmt> {
        let mut own = dice.child(0);
        let crowded = own.percent(70) && self.on(Feature::RegisterPressure) && context.budget > 5;
        let count = if crowded { own.between(9, 15) } else { own.between(1, 4) };
        let mut prologue = Vec::new();
        for index in 0..count {
            let mut dice = dice.child(index + 1);
            let (ty, storage) = (self.any_type(&mut dice), self.storage(&mut dice, index));
            // The last is the one that events show most often.
            let escapes = index + 1 == count && self.has_stack && self.on(Feature::EscapedMemory);
            let var = if escapes { self.escaped_var(ty) } else { self.declare(ty, storage) };
            prologue.push(self.initialise(&mut dice, context, var));
            context.visible.push(var);
        }
        if self.on(Feature::GlobalVariable) {
            context.visible.push(self.declare(Ty::I32, Storage::Global(own.below(2))));
        }
        prologue
    }

    /// A double that the world wrote could make arithmetic inexact.
    pub(super) fn escaped_var(&mut self, ty: Ty) -> VarId {
        self.declare(if ty == Ty::Double { Ty::I32 } else { ty }, Storage::Slot(Slot::ESCAPED))
    }

    fn storage(&self, dice: &mut Dice, index: usize) -> Storage {
        let mut slot = Slot { volatile: true, ..Slot::PLAIN };
        if index == 0 && dice.percent(75) && self.on(Feature::OveralignedLocal) {
            slot.align = dice.pick(&[32, 64, 128]);
        } else if index <= 1 && dice.percent(50) && self.on(Feature::LargeFrame) {
            slot.len = PAGE + dice.between(1, PAGE as usize / 2) as u32;
        } else if dice.percent(20) && self.on(Feature::PromotableLocal) {
            slot.volatile = dice.percent(25);
        } else {
            return Storage::Register;
        }
        if self.has_stack { Storage::Slot(slot) } else { Storage::Register }
    }

    /// An event's result is a value that no compiler can compute again, so it has to stay live.
    fn initialise(&mut self, dice: &mut Dice, context: &Context, var: VarId) -> Stmt {
        let ty = self.vars[var].ty;
        if ty != Ty::Double && dice.percent(50) {
            return Stmt::Event(self.quiet_event(dice, Vec::new(), Some(var)));
        }
        let op = if ty == Ty::Double { BinaryOp::FAdd } else { BinaryOp::Xor };
        Stmt::Assign(var, Expr::binary(op, self.read(dice, context, ty), self.constant(dice, ty)))
    }

    /// The top of the body, which always has a pad.
    fn spine(&mut self, dice: &Dice, context: &Context, pad_first: bool) -> Vec<Stmt> {
        let mut own = dice.child(0);
        let rest = own.below(context.budget / 2 + 1);
        let mut inner = context.with_budget(context.budget - rest);
        let dynamic = own.percent(40) && self.may_allocate(context);
        let looped = own.percent(if dynamic { 50 } else { 15 }) && self.on(Feature::Loop);
        let dynamic = dynamic.then(|| self.dynamic_var(&mut own));
        inner.visible.extend(dynamic);
        let looped = looped && !pad_first;
        if looped {
            inner = Self::loop_context(&inner);
        }
        let mut main = match self.profile.kind {
            Kind::Graph if inner.budget > INLINABLE_BUDGET => {
                self.graph(&mut dice.child(1), &inner)
            }
            _ => self.try_stmt(&mut dice.child(1), &inner),
        };
        let (before_loop, in_loop) =
            if own.percent(60) { (dynamic, None) } else { (None, dynamic) };
        if let Some(var) = in_loop {
            main = self.allocate(&mut own, context, var, vec![main]);
        }
        if looped {
            main = Stmt::Loop(self.trip_count(&mut own, context), vec![main]);
        }
        if let Some(var) = before_loop {
            main = self.allocate(&mut own, context, var, vec![main]);
        }
        let mut list = self.list(&dice.child(2), &context.with_budget(rest));
        list.insert(if pad_first { 0 } else { own.below(list.len() + 1) }, main);
        list
    }

    /// Calls of the functions that nothing calls yet.
    fn call_the_rest(&mut self, dice: &Dice, context: &Context) -> Vec<Stmt> {
        let mut calls = Vec::new();
        for callee in 0..self.callees.len() {
            let GrownFunction { func, called, .. } = &self.callees[callee];
            let role = func.role.clone();
            let can_handle = self.model.is_cxx() && self.on(Feature::TryInCatch);
            if !called && (role != Role::Rethrower || can_handle) {
                let dice = dice.child(callee);
                let call = self.call_of(&mut dice.child(0), context, callee);
                calls.push(match role {
                    Role::Noexcept => call,
                    Role::Jumper => {
                        let guarded = self.swallow(&dice.child(1), context, call);
                        self.jump_point(&dice.child(2), context, vec![guarded])
                    }
                    Role::Rethrower => self.in_a_handler(&dice.child(1), context, call),
                    _ => self.swallow(&dice.child(1), context, call),
                });
            }
        }
        calls
    }
}
