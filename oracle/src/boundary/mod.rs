//! The boundary between a program and the world around it.
//!
//! The [`Interface`] says what crosses it, a [`Schedule`] says what the world does, and a [`Trace`]
//! holds what the program did. Every lane answers calls through the same [`Recorder`], so two lanes
//! can differ only in the program's own behaviour.

mod compare;
mod exchange;
mod follow;
mod interface;
mod recorder;
mod schedule;
mod trace;

pub use compare::{Difference, DifferenceClass, compare};
pub use exchange::{Address, Base, Contents, Datum, Exchange, Read, Script, VolatileAccess, Write};
pub use follow::Guest;
pub use interface::{DECLARED_BYTES, EventFunction, Interface, ObservedGlobal, ThrowableType};
pub use recorder::{Answer, Ending, Recorder};
pub(crate) use recorder::{OBJECT_BYTES, digest};
pub(crate) use schedule::{BUFFER_ALIGN, CallId, MAX_BUFFER_ALIGN};
pub use schedule::{Input, Schedule, Thrown};
pub use trace::{Event, GlobalState, Outcome, Pointer, Reaction, Trace, Value};
