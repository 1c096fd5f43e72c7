//! Grows handlers, cleanups and filters, as each model allows.

use super::{CodeKind, Context, Grower};
use crate::Feature;
use crate::ast::{
    CatchParam, Filter, FilterResult, Handler, Model, Pad, Role, Stmt, Storage, Thrown, Ty, VarId,
};
use crate::dice::Dice;

/// A pad that takes more exceptions than this to reach would seldom run.
const MAX_THROWS_NEEDED: usize = 2;
const MAX_CLEANUP_BUDGET: usize = 3;

impl Grower<'_> {
    pub(super) fn may_have_pad(&self, context: &Context) -> bool {
        context.place < CodeKind::Cleanup && context.throws_needed < MAX_THROWS_NEEDED
    }

    pub(super) fn may_catch(&self, context: &Context) -> bool {
        self.may_have_pad(context) && (context.throws_needed == 0 || self.on(Feature::TryInCatch))
    }

    pub(super) fn may_clean_up(&self, context: &Context) -> bool {
        let here = context.throws_needed == 0 || self.on(Feature::CleanupInCatch);
        here && context.may_throw && self.on(Feature::Cleanup) && !self.model.only_swallows()
    }

    /// The context of code that unwinds to `pad`.
    pub(super) fn under(&self, context: &Context, pad: &Pad) -> Context {
        let mut inner = context.clone();
        match pad {
            Pad::Cleanup { .. } => {
                inner.may_jump &= self.jumps_run_cleanups();
                return inner;
            }
            Pad::Catch(handlers) => inner.awaited = handlers.iter().filter_map(|h| h.ty).collect(),
            Pad::Except { .. } => inner.awaited.clear(),
        }
        Context { may_throw: true, handled: true, ..inner }
    }

    fn guarded(&mut self, dice: &Dice, context: &Context, pad: Pad, share: usize) -> Stmt {
        let mut inner = self.under(context, &pad).with_budget(context.budget - share);
        inner.may_leave = self.model.is_seh();
        let mut body = self.eventful_list(&dice.child(0), &inner);
        body.extend(self.one_of(
            &mut dice.child(3),
            &inner.with_budget(1),
            &["touch", "long_jump"],
            60,
        ));
        body.extend(self.provoke(&mut dice.child(2), &inner, &pad));
        Stmt::Guarded(body, pad)
    }

    /// Perhaps an exception for `pad` of a kind that no schedule makes.
    pub(super) fn provoke(
        &mut self,
        dice: &mut Dice,
        context: &Context,
        pad: &Pad,
    ) -> Option<Stmt> {
        let has_bases = context.awaited.iter().any(|&ty| ty <= Thrown::Derived);
        let (names, chance): (&[&str], _) = match pad {
            Pad::Cleanup { .. } => (&["leave"], 30),
            Pad::Except { .. } => (&["raise", "divide_fault", "null_fault"], 50),
            Pad::Catch(_) if self.role == Role::Rethrower => (&["rethrow"], 100),
            Pad::Catch(_) => (&["throw", "trap"], if has_bases { 80 } else { 25 }),
        };
        self.one_of(dice, &context.with_budget(1), names, chance)
    }

    pub(super) fn try_stmt(&mut self, dice: &mut Dice, context: &Context) -> Stmt {
        let share = dice.between(1, context.budget.div_ceil(2));
        let pad = self.handlers(&mut dice.child(1), &context.with_budget(share));
        self.guarded(dice, context, pad, share)
    }

    pub(super) fn cleanup_stmt(&mut self, dice: &mut Dice, context: &Context) -> Stmt {
        let share = dice.between(1, (context.budget / 2).min(MAX_CLEANUP_BUDGET));
        let pad = self.cleanup(&mut dice.child(1), &context.with_budget(share));
        self.guarded(dice, context, pad, share)
    }

    /// `stmt` under a small handler that takes everything.
    pub(super) fn swallow(&mut self, dice: &Dice, context: &Context, stmt: Stmt) -> Stmt {
        let quiet = Context { may_throw: false, ..context.with_budget(1) };
        Stmt::Guarded(vec![stmt], self.handlers(&mut dice.child(0), &quiet))
    }

    /// `call` in a handler, which an event leads to.
    pub(super) fn in_a_handler(&mut self, dice: &Dice, context: &Context, call: Stmt) -> Stmt {
        let inner = self.swallow(&dice.child(0), context, call);
        let handler = Handler { ty: None, param: None, body: vec![inner] };
        let event = Stmt::Event(self.event(&mut dice.child(1), context, true));
        Stmt::Guarded(vec![event], Pad::Catch(vec![handler]))
    }

    /// A pad that catches. Where nothing may be thrown, it takes everything.
    pub(super) fn handlers(&mut self, dice: &mut Dice, context: &Context) -> Pad {
        let mut inner = Context { throws_needed: context.throws_needed + 1, ..context.clone() };
        inner.may_leave = false;
        if self.model.is_seh() {
            return self.except(dice, &inner);
        }
        if self.model.is_cxx() {
            inner = Context { place: CodeKind::Catch, may_rethrow: true, may_jump: false, ..inner };
        }
        let types = self.handler_types(dice, context);
        inner.budget /= types.len();
        let handler = |(index, ty)| self.handler(&mut dice.child(index), &inner, ty);
        Pad::Catch(types.into_iter().enumerate().map(handler).collect())
    }

    fn handler_types(&self, dice: &mut Dice, context: &Context) -> Vec<Option<Thrown>> {
        let mut types = Vec::new();
        if self.model.is_cxx() && self.on(Feature::TypedCatch) {
            let count = if context.throws_needed > 0 && !self.habits().nested_handlers {
                dice.below(2)
            } else {
                dice.pick(&[0, 1, 1, 1, 2, 2])
            };
            let pool = self.thrown_types();
            types.extend((0..count).map(|_| Some(dice.pick(&pool))));
            // A derived class comes before its bases.
            types.sort();
            types.dedup();
        }
        if dice.percent(30) || types.is_empty() || !context.may_throw {
            types.push(None);
        }
        types
    }

    fn handler(&mut self, dice: &mut Dice, context: &Context, ty: Option<Thrown>) -> Handler {
        let by_reference = dice.percent(if ty == Some(Thrown::Tracked) { 30 } else { 50 });
        let by_reference = self.habits().by_reference.unwrap_or(by_reference);
        let way = if by_reference { Feature::CatchByReference } else { Feature::CatchByValue };
        let param = ty.filter(|_| dice.percent(90) && self.on(way)).map(|ty| CatchParam {
            var: self.declare(ty.payload(), Storage::Caught),
            by_reference,
        });
        let mut inner = context.clone();
        inner.visible.extend(param.map(|param| param.var));
        Handler { ty, param, body: self.handler_body(dice, &inner) }
    }

    fn handler_body(&mut self, dice: &mut Dice, context: &Context) -> Vec<Stmt> {
        let mut body = self.eventful_list(&dice.child(0), context);
        if self.habits().near_variables {
            body.insert(0, self.assign(&mut dice.child(3), context));
        }
        // A handler's share of the budget is seldom enough for these.
        let (nested, chance): (&[_], _) = match self.habits().nested_handlers {
            _ if self.role == Role::Inlinable => (&[], 0),
            true => (&["try_stmt"], 70),
            false => (&["try_stmt", "cleanup_stmt", "call"], 25),
        };
        body.extend(self.one_of(&mut dice.child(1), &context.with_budget(2), nested, chance));
        // Its slot must not be that of the variable whose life goes on around the handler.
        let chance = if context.in_lifetime { 50 } else { 0 };
        body.extend(self.one_of(&mut dice.child(2), &context.with_budget(2), &["locals"], chance));
        if dice.percent(50) {
            body.push(self.assign(dice, context));
        }
        // Without a handler around, the rethrow would keep most runs from the rest of the program.
        let rethrow = dice.percent(if context.handled { 30 } else { 12 });
        if rethrow && context.may_rethrow && context.may_throw && self.on(Feature::Rethrow) {
            body.push(Stmt::Rethrow);
        } else if dice.percent(15) && self.on(Feature::EarlyExit) {
            body.push(self.exit(dice, context));
        }
        body
    }

    fn code_var(&self, dice: &mut Dice, context: &Context, chance: u32) -> Option<VarId> {
        self.writable(dice, context, |ty| ty == Ty::I32).filter(|_| dice.percent(chance))
    }

    fn except(&mut self, dice: &mut Dice, context: &Context) -> Pad {
        let filtered = dice.percent(80) && self.on(Feature::Filter) && context.may_throw;
        let filter = filtered.then(|| self.filter(&mut dice.child(1), context));
        let code = self.code_var(dice, context, 50).filter(|_| self.on(Feature::ExceptionCode));
        Pad::Except { filter, code, body: self.handler_body(&mut dice.child(0), context) }
    }

    fn filter(&mut self, dice: &mut Dice, context: &Context) -> Filter {
        let verdict = match dice.below(10) {
            0..=2 => Some(FilterResult::Search),
            3..=5 if self.on(Feature::FilterResumes) => Some(FilterResult::Resume),
            _ => None,
        };
        // On x86 a nested call overwrites the code that decides whether resuming is defined.
        let may_raise = dice.percent(60) && verdict != Some(FilterResult::Resume);
        let inner = Context {
            place: CodeKind::Filter,
            may_throw: may_raise && self.on(Feature::RaisingFilter),
            may_rethrow: false,
            may_jump: false,
            ..context.with_budget(dice.between(1, 3))
        };
        Filter {
            code: self.code_var(dice, context, 40),
            body: self.eventful_list(&dice.child(0), &inner),
            unless: verdict.map(|verdict| (self.cond(dice, context), verdict)),
        }
    }

    pub(super) fn cleanup(&mut self, dice: &mut Dice, context: &Context) -> Pad {
        let may_throw = match self.model {
            Model::Seh(_) => self.on(Feature::RaisingFinally),
            // An SEH exception that leaves a C++ cleanup has no specified effect.
            Model::CxxFunclet => self.on(Feature::ThrowingCleanup) && !self.profile.has_seh(),
            _ => false,
        };
        let inner = Context {
            place: CodeKind::Cleanup,
            may_throw: dice.percent(60) && may_throw,
            may_rethrow: false,
            in_loop: false,
            may_leave: false,
            may_jump: false,
            ..context.clone()
        };
        let abnormal = self.code_var(dice, context, 50).filter(|_| self.model.is_seh());
        Pad::Cleanup { abnormal, body: self.eventful_list(&dice.child(0), &inner) }
    }
}
