//! The shapes that decide where a back end sets a frame up and takes it down: a return before
//! anything else, a function without pads, endings in calls, and calls with many arguments.

use super::{Context, Grower};
use crate::Feature;
use crate::ast::{Event, Exit, Expr, Role, Stmt, Thrown, Ty};
use crate::dice::Dice;

/// With the site, an event has this many arguments when every target must put some on the stack.
pub(crate) const LONG_CALL: usize = 9;
/// How often an ending may branch on one path.
const MAX_BRANCHES: usize = 2;
const MAX_PADLESS_STATEMENTS: usize = 3;

impl Grower<'_> {
    /// Perhaps a return that is taken before the function has needed a frame.
    pub(super) fn early_return(&mut self, dice: &mut Dice, context: &Context) -> Option<Stmt> {
        if !(dice.percent(50) && self.on(Feature::EarlyReturn)) {
            return None;
        }
        // No pad guards this place yet.
        let quiet = Context { may_throw: false, ..context.clone() };
        let in_call = dice.percent(30).then(|| self.last_event(dice, &quiet)).flatten();
        let leave = match in_call {
            Some(event) => self.return_result(Stmt::Event(event)),
            None => self.plain_return(dice, context),
        };
        Some(Stmt::If(self.one_in(dice, context, 4), [leave, Vec::new()]))
    }

    /// The body of a function that exceptions only pass through.
    pub(super) fn padless_body(&mut self, dice: &Dice, context: &Context) -> Vec<Stmt> {
        let names = ["assign", "throwing_event", "plain_event", "long_call", "call"];
        let count = dice.child(0).between(1, MAX_PADLESS_STATEMENTS);
        let one = |index| self.one_of(&mut dice.child(index), &context.with_budget(1), &names, 100);
        (1..=count).filter_map(one).collect()
    }

    /// Perhaps a tree of branches, each of whose paths leaves the function in a way of its own.
    pub(super) fn ending(&mut self, dice: &mut Dice, context: &Context) -> Vec<Stmt> {
        if !(dice.percent(70) && (self.on(Feature::TailCall) || self.on(Feature::NoreturnAtEnd))) {
            return Vec::new();
        }
        // A function that only chooses a callee hands each the same arguments.
        let shared = dice.percent(50).then(|| self.last_event(dice, context)).flatten();
        let branches = dice.between(0, MAX_BRANCHES);
        let returning = self.exits(&mut dice.child(0), context, shared.as_ref(), branches);
        match self.last_throw(dice, context) {
            Some(throw) => {
                let cond = self.one_in(dice, context, 2);
                vec![Stmt::If(cond, [returning, Vec::new()]), throw]
            }
            None => returning,
        }
    }

    fn exits(
        &mut self,
        dice: &mut Dice,
        context: &Context,
        shared: Option<&Event>,
        branches: usize,
    ) -> Vec<Stmt> {
        if branches > 0 {
            let cond = self.cond(dice, context);
            let arms = [0, 1].map(|arm| {
                let mut dice = dice.child(arm);
                let branches = dice.below(branches);
                self.exits(&mut dice, context, shared, branches)
            });
            return vec![Stmt::If(cond, arms)];
        }
        let call = match shared {
            Some(event) => {
                let may_throw = dice.percent(50) && context.may_throw;
                Some(Stmt::Event(Event { may_throw, ..event.clone() }))
            }
            None if dice.percent(25) => None,
            None => (dice.percent(50).then(|| self.last_call(dice, context)).flatten())
                .or_else(|| self.last_event(dice, context).map(Stmt::Event)),
        };
        call.map_or_else(|| self.plain_return(dice, context), |call| self.return_result(call))
    }

    fn plain_return(&self, dice: &mut Dice, context: &Context) -> Vec<Stmt> {
        vec![Stmt::Exit(Exit::Return(self.result(dice, context)))]
    }

    /// `call` sets the second parameter, which has the result's type in a function with tail calls.
    fn return_result(&self, call: Stmt) -> Vec<Stmt> {
        vec![call, Stmt::Exit(Exit::Return(Expr::Var(self.params[1])))]
    }

    fn may_end_in_call(&self) -> bool {
        self.on(Feature::TailCall) && self.vars[self.params[1]].ty == self.ret
    }

    fn last_event(&mut self, dice: &mut Dice, context: &Context) -> Option<Event> {
        // A double from outside could make arithmetic inexact.
        (self.may_end_in_call() && self.ret != Ty::Double).then(|| {
            let event = self.event(dice, context, context.may_throw);
            Event { result: Some(self.params[1]), invoke: false, ..event }
        })
    }

    fn last_call(&mut self, dice: &mut Dice, context: &Context) -> Option<Stmt> {
        let mut callees = self.callable(context);
        callees.retain(|&index| self.may_end_in_call() && self.callees[index].func.ret == self.ret);
        let callee = *dice.choose(&callees)?;
        let mut call = self.call_of(dice, context, callee);
        if let Stmt::Call { result, .. } = &mut call {
            *result = Some(self.params[1]);
        }
        Some(call)
    }

    /// A throw, after which the function has no code.
    fn last_throw(&self, dice: &mut Dice, context: &Context) -> Option<Stmt> {
        let may_throw = matches!(self.role, Role::Plain | Role::Inlinable)
            && self.has_stack
            && !self.profile.seh_only;
        let wanted = self.on(Feature::NoreturnAtEnd) && self.on(Feature::Throw);
        (dice.percent(40) && may_throw && wanted)
            .then(|| Stmt::Throw(Thrown::Int, self.read(dice, context, Ty::I32)))
    }

    /// An event with more integers than registers. A back end may push them, and so move the stack
    /// pointer around a call that throws.
    pub(super) fn long_call(&mut self, dice: &mut Dice, context: &Context) -> Stmt {
        let event = self.event(dice, context, context.may_throw);
        let count = dice.between(LONG_CALL - 1, LONG_CALL);
        let argument = |_| {
            let ty =
                if dice.percent(25) && self.on(Feature::WideIntegers) { Ty::I64 } else { Ty::I32 };
            if dice.percent(30) { self.constant(dice, ty) } else { self.read(dice, context, ty) }
        };
        Stmt::Event(Event { args: (0..count).map(argument).collect(), ..event })
    }
}
