//! The judges of ehfuzz: the reference interpreter, throw schedules, trace comparison and z3.

mod bits;
mod boundary;
mod explore;
mod interp;
mod rtti;
pub mod smt;
mod types;

pub use boundary::{
    Address, Answer, Base, Contents, DECLARED_BYTES, Datum, Difference, DifferenceClass, Ending,
    Event, EventFunction, Exchange, GlobalState, Guest, Input, Interface, ObservedGlobal, Outcome,
    Pointer, Reaction, Read, Recorder, Schedule, Script, ThrowableType, Thrown, Trace, Value,
    VolatileAccess, Write, compare,
};
pub use explore::{DEFAULT_SCHEDULES, Dropped, Exploration, Trial};
pub use interp::{
    Behaviour, Behaviours, Cause, Interpreter, Limit, Refinement, Run, Stop, StopLocation,
    Undefined, Unspecified, Unsupported,
};
