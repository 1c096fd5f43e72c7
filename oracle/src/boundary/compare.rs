//! Finds the first place where a trace departs from the expected one.

use std::fmt;
use std::mem::discriminant;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{
    Address, Contents, Event, Exchange, Outcome, Pointer, Read, Trace, Value, VolatileAccess,
};

/// The kind of a [`Difference`]. It holds no values, so it can be part of a finding's signature.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum DifferenceClass {
    /// Another function was called.
    Callee,
    /// The same function was called with another argument.
    Argument,
    /// The run ended where a call was due.
    MissingCall,
    /// A call came where the end was due.
    ExtraCall,
    /// The run ended in another way.
    Outcome,
    /// The entry returned another value.
    Result,
    /// Another exception escaped.
    Exception,
    /// A variable holds another value at the end.
    Global,
    /// A call, or the caller at the end, finds something else in memory.
    Memory,
    /// The volatile accesses differ.
    Volatile,
}

/// One side of a difference.
#[derive(Clone, Debug, PartialEq, Eq)]
enum TraceItem {
    Call(Event),
    End(Outcome),
    Field {
        global: Arc<str>,
        index: usize,
        value: Value,
    },
    Read(Read),
    /// None if there is no further access.
    Volatile(Option<VolatileAccess>),
}

/// The first place where two traces disagree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    class: DifferenceClass,
    matched: usize,
    previous: Option<Event>,
    expected: TraceItem,
    actual: TraceItem,
}

impl Difference {
    /// Its kind.
    pub fn class(&self) -> DifferenceClass {
        self.class
    }

    /// How many calls agreed before it.
    pub fn matched_calls(&self) -> usize {
        self.matched
    }
}

/// The first difference, if `actual` is not a behaviour that `expected` allows.
pub fn compare(expected: &Trace, actual: &Trace) -> Option<Difference> {
    let mut matcher = Matcher::default();
    let differ = |class, matched: usize, steps: (TraceItem, TraceItem)| {
        let previous = matched.checked_sub(1).map(|last| expected.events[last].clone());
        Some(Difference { class, matched, previous, expected: steps.0, actual: steps.1 })
    };
    let calls = expected.events.len().max(actual.events.len());
    for at in 0..=calls {
        let class = match (expected.events.get(at), actual.events.get(at)) {
            (Some(due), Some(made)) => matcher.calls(due, made),
            (Some(_), None) => Some(DifferenceClass::MissingCall),
            (None, Some(_)) => Some(DifferenceClass::ExtraCall),
            (None, None) => matcher.outcomes(&expected.outcome, &actual.outcome),
        };
        if let Some(class) = class {
            return differ(class, at, (step(expected, at), step(actual, at)));
        }
        let [due, made] = [expected, actual].map(|trace| match trace.events.get(at) {
            Some(event) => event.exchange.as_deref(),
            None => trace.exchange.as_deref(),
        });
        if let Some((class, items)) = due.and_then(|due| matcher.exchanges(due, made)) {
            return differ(class, at, items);
        }
    }
    let left: FxHashMap<&str, _> = actual.globals.iter().map(|it| (&*it.name, it)).collect();
    for due in &expected.globals {
        let Some(found) = left.get(&*due.name) else { continue };
        for (index, (a, b)) in due.values.iter().zip(&found.values).enumerate() {
            if !matcher.allows(a, b) {
                let field = |value: &Value| TraceItem::Field {
                    global: due.name.clone(),
                    index,
                    value: value.clone(),
                };
                return differ(DifferenceClass::Global, calls, (field(a), field(b)));
            }
        }
    }
    None
}

/// Whether the last call of `made`, which has just seen `last`, is the one that `expected` has there.
pub(super) fn agrees_so_far(expected: &Trace, made: &[Event], last: &Exchange) -> bool {
    let (Some(made), Some(due)) = (made.last(), expected.events.get(made.len().wrapping_sub(1)))
    else {
        return false;
    };
    let mut matcher = Matcher::default();
    matcher.calls(due, made).is_none()
        && due.exchange.as_ref().is_none_or(|due| matcher.exchanges(due, Some(last)).is_none())
}

fn step(trace: &Trace, at: usize) -> TraceItem {
    trace
        .events
        .get(at)
        .cloned()
        .map_or_else(|| TraceItem::End(trace.outcome.clone()), TraceItem::Call)
}

/// Remembers what each unnamed pointer of the expected trace was in the actual one. It must stay
/// that; but two of them may be the same there, since compiled code reuses its stack.
#[derive(Default)]
struct Matcher<'a> {
    pointers: FxHashMap<u32, &'a Pointer>,
}

impl<'a> Matcher<'a> {
    fn allows(&mut self, expected: &Value, actual: &'a Value) -> bool {
        match (expected, actual) {
            (Value::Poison, _) => true,
            (Value::Undef, _) => *actual != Value::Poison,
            (Value::Any, _) => !matches!(actual, Value::Poison | Value::Undef),
            (Value::Fields(due), Value::Fields(found)) => self.allows_all(due, found),
            (Value::Pointer(Pointer::Other(ordinal)), Value::Pointer(pointer)) => {
                *pointer != Pointer::Null
                    && *self.pointers.entry(*ordinal).or_insert(pointer) == pointer
            }
            _ => expected == actual,
        }
    }

    fn allows_all(&mut self, expected: &[Value], actual: &'a [Value]) -> bool {
        expected.len() == actual.len()
            && expected.iter().zip(actual).all(|(a, b)| self.allows(a, b))
    }

    /// A lane that did not follow the expected trace has read nothing, which is a difference too.
    fn exchanges(
        &mut self,
        expected: &Exchange,
        actual: Option<&'a Exchange>,
    ) -> Option<(DifferenceClass, (TraceItem, TraceItem))> {
        let (volatile, reads) = actual.map_or((&[][..], &[][..]), |it| (&it.volatile, &it.reads));
        for at in 0..expected.volatile.len().max(volatile.len()) {
            let (due, made) = (expected.volatile.get(at), volatile.get(at));
            if !due.zip(made).is_some_and(|(a, b)| {
                a.opcode == b.opcode && self.allows_all(&a.operands, &b.operands)
            }) {
                let item = |access: Option<&VolatileAccess>| TraceItem::Volatile(access.cloned());
                return Some((DifferenceClass::Volatile, (item(due), item(made))));
            }
        }
        for (at, due) in expected.reads.iter().enumerate() {
            let found = reads.get(at).filter(|it| it.from == due.from).map(|it| &it.contents);
            let first_wrong = match (&due.contents, found) {
                (Contents::Pointer(a), Some(Contents::Pointer(b))) if self.allows(a, b) => continue,
                (Contents::Bytes(a), Some(Contents::Bytes(b))) if a == b => continue,
                (Contents::Bytes(a), Some(Contents::Bytes(b))) => {
                    a.iter().zip(b).take_while(|it| it.0 == it.1).count()
                }
                _ => 0,
            };
            let item = |contents| TraceItem::Read(excerpt(&due.from, contents, first_wrong));
            let nothing = Contents::Bytes(vec![None]);
            return Some((
                DifferenceClass::Memory,
                (item(&due.contents), item(found.unwrap_or(&nothing))),
            ));
        }
        None
    }

    fn calls(&mut self, expected: &Event, actual: &'a Event) -> Option<DifferenceClass> {
        if !Arc::ptr_eq(&expected.callee, &actual.callee) && expected.callee != actual.callee {
            return Some(DifferenceClass::Callee);
        }
        let same = expected.args.iter().zip(&actual.args).all(|(a, b)| self.allows(a, b));
        (!same).then_some(DifferenceClass::Argument)
    }

    fn outcomes(&mut self, expected: &Outcome, actual: &'a Outcome) -> Option<DifferenceClass> {
        match (expected, actual) {
            (Outcome::Returned(Some(a)), Outcome::Returned(Some(b))) => {
                (!self.allows(a, b)).then_some(DifferenceClass::Result)
            }
            (Outcome::Threw { ty, bytes }, Outcome::Threw { ty: found, bytes: contents }) => {
                // A lane cannot name a type whose symbol was optimised away with its handlers.
                let same_type = found.is_none() || ty == found;
                let same_bytes = bytes.iter().zip(contents).all(|(a, b)| a.is_none() || a == b);
                (!same_type || !same_bytes).then_some(DifferenceClass::Exception)
            }
            _ if expected == actual => None,
            (Outcome::Raised(_), Outcome::Raised(_)) => Some(DifferenceClass::Exception),
            _ if discriminant(expected) == discriminant(actual) => Some(DifferenceClass::Result),
            _ => Some(DifferenceClass::Outcome),
        }
    }
}

/// The few bytes around the one at `position`.
fn excerpt(from: &Address, contents: &Contents, position: usize) -> Read {
    const SHOWN: usize = 8;
    let start = position - position % SHOWN;
    let contents = match contents {
        Contents::Bytes(bytes) => {
            Contents::Bytes(bytes.iter().copied().skip(start).take(SHOWN).collect())
        }
        pointer => pointer.clone(),
    };
    Read { from: Address { offset: from.offset + start as i64, ..from.clone() }, contents }
}

impl fmt::Display for TraceItem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            TraceItem::Call(event) => event.fmt(f),
            TraceItem::End(outcome) => outcome.fmt(f),
            TraceItem::Read(read) => read.fmt(f),
            TraceItem::Volatile(Some(access)) => access.fmt(f),
            TraceItem::Volatile(None) => write!(f, "no further access"),
            TraceItem::Field { global, index: 0, value } => write!(f, "@{global} = {value}"),
            TraceItem::Field { global, index, value } => {
                write!(f, "@{global}, scalar {index} = {value}")
            }
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let call = self.matched;
        match self.class {
            DifferenceClass::Callee => write!(f, "call {call} goes to another function"),
            DifferenceClass::Argument => write!(f, "call {call} has a wrong argument"),
            DifferenceClass::MissingCall => write!(f, "the run ends before call {call}"),
            DifferenceClass::ExtraCall => write!(f, "call {call} comes where the run should end"),
            DifferenceClass::Outcome => write!(f, "the run ends in the wrong way"),
            DifferenceClass::Result => write!(f, "the result is wrong"),
            DifferenceClass::Exception => write!(f, "the wrong exception escapes"),
            DifferenceClass::Global => write!(f, "a variable is wrong at the end"),
            DifferenceClass::Memory => write!(f, "escaped memory is wrong after {call} calls"),
            DifferenceClass::Volatile => {
                write!(f, "the volatile accesses differ after {call} calls")
            }
        }?;
        if let Some(previous) = &self.previous {
            write!(f, "\n  after:    {previous}")?;
        }
        write!(f, "\n  expected: {}\n  actual:   {}", self.expected, self.actual)
    }
}
