//! The judges of ehfuzz: the reference interpreter, throw schedules, trace comparison and z3.

mod bits;
mod boundary;
mod explore;
mod interp;
mod rtti;
pub mod smt;
mod types;

pub use boundary::{
    Answer, DECLARED_BYTES, Difference, DifferenceClass, Ending, Event, EventFunction, GlobalState,
    Input, Interface, ObservedGlobal, Outcome, Pointer, Reaction, Recorder, Schedule,
    ThrowableType, Thrown, Trace, Value, compare,
};
pub use explore::{DEFAULT_SCHEDULES, Dropped, Exploration, Trial};
pub use interp::{
    Behaviour, Behaviours, Cause, Interpreter, Limit, Refinement, Run, Stop, StopLocation,
    Undefined, Unspecified, Unsupported,
};
