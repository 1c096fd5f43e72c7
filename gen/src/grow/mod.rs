//! Grows a [`Plan`] from bytes.
//!
//! A program first draws its [`Profile`]: target, form, kind and switches. Then each function grows
//! from the top down. A [`Context`] says what is legal at a place and how much may grow there, and
//! the table in `constructs` says what can.

mod asynchronous;
mod constructs;
mod expr;
mod frame;
mod function;
mod graph;
mod habits;
mod pads;
mod passing;
mod profile;

use cranelift_entity::PrimaryMap;

use crate::Feature;
use crate::ast::{Func, Label, Model, Plan, Role, Stmt, Storage, Thrown, Ty, Var, VarId};
use crate::dice::Dice;
pub(crate) use frame::LONG_CALL;
use habits::Habits;
pub(crate) use profile::Profile;
pub use profile::with_attributes_of;

/// The statements that a program's functions share.
const PROGRAM_BUDGET: usize = 26;
const SINGLE_FUNCTION_BUDGET: usize = 9;

pub(crate) fn plan(dice: &Dice, profile: &Profile) -> Plan {
    let calls = profile.on.has(Feature::Call);
    let count = if calls { dice.child(0).between(2, 4) } else { 1 };
    let budget = if profile.single_function { SINGLE_FUNCTION_BUDGET } else { PROGRAM_BUDGET };
    // The inner handlers come on top of the budget.
    let budget = if profile.habits.nested_handlers { budget * 3 / 4 } else { budget };
    let mut callees = Vec::new();
    // Numbered from the entry, so that a new callee leaves the others' bytes in place.
    for number in (0..count).rev() {
        let share = budget * if number == 0 { 2 } else { 1 } / (count + 1);
        let grown = function::grow(&dice.child(number + 1), profile, &mut callees, number, share);
        callees.push(grown);
    }
    let functions = callees.into_iter().map(|callee| callee.func).collect();
    let mut plan = Plan {
        target: profile.target,
        functions,
        seh_only: profile.seh_only,
        inlines_under_seh: profile.on.has(Feature::InlinableUnderSeh),
        switches: profile.on,
    };
    passing::choose(&dice.child(count + 1), &mut plan);
    asynchronous::make_volatile(&mut plan);
    plan
}

/// A finished function.
struct GrownFunction {
    func: Func,
    /// About how many statements a call runs.
    cost: usize,
    called: bool,
}

/// A function while it grows.
struct Grower<'a> {
    profile: &'a Profile,
    callees: &'a mut [GrownFunction],
    model: Model,
    role: Role,
    ret: Ty,
    params: Vec<VarId>,
    vars: PrimaryMap<VarId, Var>,
    has_stack: bool,
    may_recurse: bool,
    cost: usize,
    labels: Label,
}

/// What kind of code a statement is part of.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum CodeKind {
    Body,
    /// A catch, which is a funclet.
    Catch,
    /// A destructor or a `__finally`: no pads, no stack, no way out but the end.
    Cleanup,
    Filter,
}

/// What is legal at one place.
#[derive(Clone)]
struct Context {
    /// About how many statements may grow here.
    budget: usize,
    /// How often the place runs in one call, at most.
    repeats: usize,
    /// How many exceptions it takes to get here.
    throws_needed: usize,
    place: CodeKind,
    visible: Vec<VarId>,
    may_throw: bool,
    may_rethrow: bool,
    in_loop: bool,
    may_leave: bool,
    /// Whether a `longjmp` from here has a `setjmp`, and leaves only what the platform lets it.
    may_jump: bool,
    /// Whether a local with lifetime markers is alive.
    in_lifetime: bool,
    /// Whether a handler of this function is around the place.
    handled: bool,
    /// The types that the innermost such handler names.
    awaited: Vec<Thrown>,
}

impl Context {
    fn with_budget(&self, budget: usize) -> Context {
        Context { budget, ..self.clone() }
    }

    fn seeing(mut self, var: VarId) -> Context {
        self.visible.push(var);
        self
    }
}

impl Grower<'_> {
    fn on(&self, feature: Feature) -> bool {
        self.profile.on.has(feature)
    }

    fn habits(&self) -> Habits {
        self.profile.habits
    }

    fn declare(&mut self, ty: Ty, storage: Storage) -> VarId {
        self.vars.push(Var { ty, storage })
    }

    /// Statements that share the budget.
    fn list(&mut self, dice: &Dice, context: &Context) -> Vec<Stmt> {
        let mut list = Vec::new();
        let mut left = context.budget;
        while left > 0 {
            let mut dice = dice.child(list.len());
            let share = dice.between(1, left).max(dice.between(1, left));
            let (stmt, used) = self.stmt(&mut dice, &context.with_budget(share));
            list.push(stmt);
            left -= used;
        }
        list
    }

    /// A list with an event or a call on its main path, so that a pad around it can be reached.
    fn eventful_list(&mut self, dice: &Dice, context: &Context) -> Vec<Stmt> {
        let mut list = self.list(&dice.child(0), &context.with_budget(context.budget.max(1) - 1));
        let mut dice = dice.child(1);
        let call = self.habits().calls.then(|| self.throwing_call(&mut dice, context)).flatten();
        let stmt =
            call.unwrap_or_else(|| Stmt::Event(self.event(&mut dice, context, context.may_throw)));
        list.insert(dice.below(list.len() + 1), stmt);
        list
    }
}
