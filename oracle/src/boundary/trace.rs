//! What a program did in one run.

use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Exchange, Thrown};
use crate::bits::signed;

/// A pointer, told without its address.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Pointer {
    /// The null pointer.
    Null,
    /// An external symbol and an offset into it.
    Symbol(Arc<str>, u64),
    /// Any other address, numbered by its first appearance in the trace.
    Other(u32),
}

/// A value that crossed the boundary.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// An integer.
    Int {
        /// Its width.
        width: u32,
        /// Its value, zero-extended.
        bits: u64,
    },
    /// A double's bits. All NaNs are the same one.
    Double(u64),
    /// A pointer.
    Pointer(Pointer),
    /// The program does not determine it. In the expected trace it matches any one value.
    Any,
    /// Only under a [`Script`](super::Script). In the expected trace it matches all but poison.
    Undef,
    /// Only under a script. In the expected trace it matches anything.
    Poison,
    /// The members of an aggregate, or the bytes of a type that has no arithmetic.
    Fields(Vec<Value>),
}

/// What an event call did.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reaction {
    /// It returned; with this value, if that is an integer or a double.
    Returned(Option<Value>),
    /// It threw.
    Threw(Thrown),
    /// It ended the run.
    Ended,
}

/// A call to a declared function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Event {
    /// The function's name.
    pub callee: Arc<str>,
    /// The arguments. A compiled lane sees only the fixed ones of a variadic call.
    pub args: SmallVec<[Value; 4]>,
    /// What the schedule made it do.
    pub reaction: Reaction,
    /// What it read and wrote, if the schedule lets it.
    pub exchange: Option<Box<Exchange>>,
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Outcome {
    /// The entry returned.
    Returned(Option<Value>),
    /// A C++ exception left the entry.
    Threw {
        /// The symbol of its type, if the lane knows one.
        ty: Option<String>,
        /// The object's first bytes; none where the program does not determine one.
        bytes: Vec<Option<u8>>,
    },
    /// A structured exception with this code left the entry.
    Raised(u32),
    /// The program or the runtime called `terminate`.
    Terminated,
    /// The program reached `llvm.trap`.
    Trapped,
    /// A `noreturn` event function ended the run.
    Ended,
}

/// The final contents of a variable.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GlobalState {
    /// Its name.
    pub name: Arc<str>,
    /// Its scalars, in the order of their offsets.
    pub values: SmallVec<[Value; 1]>,
}

/// Everything that lanes must agree on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Trace {
    /// The calls in order, those of filters and cleanups included.
    pub events: Vec<Event>,
    /// How the run ended.
    pub outcome: Outcome,
    /// The observed variables at the end.
    pub globals: Vec<GlobalState>,
    /// What the entry's caller then finds in its buffers, if the schedule lets it look.
    pub exchange: Option<Box<Exchange>>,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Int { width: 1, bits } => write!(f, "i1 {}", *bits != 0),
            Value::Int { width, bits } => write!(f, "i{width} {}", signed(*bits, *width)),
            Value::Double(bits) => write!(f, "double {:?}", f64::from_bits(*bits)),
            Value::Pointer(Pointer::Null) => write!(f, "ptr null"),
            Value::Pointer(Pointer::Symbol(name, 0)) => write!(f, "ptr @{name}"),
            Value::Pointer(Pointer::Symbol(name, offset)) => write!(f, "ptr @{name}+{offset}"),
            Value::Pointer(Pointer::Other(ordinal)) => write!(f, "ptr #{ordinal}"),
            Value::Any | Value::Undef => write!(f, "undef"),
            Value::Poison => write!(f, "poison"),
            Value::Fields(fields) => {
                write!(f, "{{")?;
                write_list(f, fields)?;
                write!(f, "}}")
            }
        }
    }
}

pub(super) fn write_bytes(f: &mut fmt::Formatter<'_>, bytes: &[Option<u8>]) -> fmt::Result {
    bytes.iter().try_for_each(|byte| match byte {
        Some(byte) => write!(f, " {byte:02x}"),
        None => write!(f, " ??"),
    })
}

pub(super) fn write_list(f: &mut fmt::Formatter<'_>, values: &[Value]) -> fmt::Result {
    for (at, value) in values.iter().enumerate() {
        write!(f, "{}{value}", if at == 0 { "" } else { ", " })?;
    }
    Ok(())
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}(", self.callee)?;
        write_list(f, &self.args)?;
        match &self.reaction {
            Reaction::Returned(None) => write!(f, ")"),
            Reaction::Returned(Some(value)) => write!(f, ") = {value}"),
            Reaction::Threw(thrown) => write!(f, ") {thrown}"),
            Reaction::Ended => write!(f, ") does not return"),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Outcome::Returned(None) => write!(f, "returns"),
            Outcome::Returned(Some(value)) => write!(f, "returns {value}"),
            Outcome::Threw { ty, bytes } => {
                let ty = ty.as_deref().unwrap_or("an unnamed type");
                write!(f, "an exception of {ty} escapes, with bytes")?;
                write_bytes(f, bytes)
            }
            Outcome::Raised(code) => write!(f, "exception {code:#010x} escapes"),
            Outcome::Terminated => write!(f, "terminates"),
            Outcome::Trapped => write!(f, "traps"),
            Outcome::Ended => write!(f, "ends in a noreturn call"),
        }
    }
}

fn write_volatile(f: &mut fmt::Formatter<'_>, exchange: Option<&Exchange>) -> fmt::Result {
    exchange.iter().flat_map(|it| &it.volatile).try_for_each(|access| writeln!(f, "      {access}"))
}

/// It leaves out what calls read, which is long. A difference shows the part that matters.
impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (call, event) in self.events.iter().enumerate() {
            write_volatile(f, event.exchange.as_deref())?;
            writeln!(f, "{call:>4}  {event}")?;
            for write in event.exchange.iter().flat_map(|it| &it.writes) {
                writeln!(f, "        writes {write}")?;
            }
        }
        write_volatile(f, self.exchange.as_deref())?;
        write!(f, " end  {}", self.outcome)?;
        for global in &self.globals {
            write!(f, "\n      @{} = ", global.name)?;
            write_list(f, &global.values)?;
        }
        Ok(())
    }
}
