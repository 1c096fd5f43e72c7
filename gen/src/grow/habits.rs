//! The ways in which a whole program leans.
//!
//! A fault needs several rare things at once. They meet sooner if some programs have much of each than
//! if all have a little. A habit allows nothing new, so it is no [`Feature`](crate::Feature).

use crate::dice::Dice;

/// The share of programs that have each habit.
const PERCENT: u32 = 35;

#[derive(Clone, Copy, Default)]
pub(super) struct Habits {
    /// Statements prefer the variables of the innermost scopes, and a handler starts by setting one.
    pub near_variables: bool,
    /// Most handlers have a handler inside.
    pub nested_handlers: bool,
    /// Whether all handlers take their object by reference, or all by value.
    pub by_reference: Option<bool>,
    /// Exceptions come out of the program's own functions, and not straight from events.
    pub calls: bool,
    /// Many nodes of a graph unwind to no pad.
    pub gaps: bool,
    /// Most assignments compute nothing, so that phis take constants and one another.
    pub moves: bool,
    /// Values are like flags and status codes: many constants are 0 or 1, and results are small.
    pub small_values: bool,
    /// Most variables have 64 bits.
    pub wide_values: bool,
}

impl Habits {
    pub(super) fn draw(dice: &mut Dice) -> Habits {
        Habits {
            near_variables: dice.percent(PERCENT),
            nested_handlers: dice.percent(PERCENT),
            by_reference: dice.percent(2 * PERCENT).then(|| dice.percent(50)),
            calls: dice.percent(PERCENT),
            gaps: dice.percent(PERCENT),
            moves: dice.percent(PERCENT),
            small_values: dice.percent(PERCENT),
            wide_values: dice.percent(PERCENT),
        }
    }
}
