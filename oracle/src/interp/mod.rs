//! The reference interpreter.

mod run;

use std::sync::Arc;

use ehfuzz_ir::{Module, Target};

pub use run::{
    Behaviour, Behaviours, Cause, Limit, Place, Run, Stop, Undefined, Unspecified, Unsupported,
};

use crate::{Difference, Interface, Schedule, Trace, compare};

/// A module that is ready to run. The module must have passed the verifier.
#[derive(Debug)]
pub struct Interpreter<'m> {
    module: &'m Module,
    interface: Arc<Interface>,
}

/// How a transformed module behaves under a schedule for which the original has a trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refinement {
    /// It does what the original does.
    Holds,
    /// It does something else, and has this trace.
    Differs(Box<(Difference, Trace)>),
    /// It has undefined behaviour, which the original had not.
    Undefined(Stop),
    /// There is no verdict: its run is unspecified, unsupported or too large.
    Unknown(Stop),
}

impl<'m> Interpreter<'m> {
    /// Prepares `module`.
    pub fn new(module: &'m Module, target: Target) -> Interpreter<'m> {
        Interpreter { module, interface: Arc::new(Interface::of(module, target)) }
    }

    /// Prepares a transformed form of this module, to run in the same world.
    pub fn transformed<'t>(&self, module: &'t Module) -> Interpreter<'t> {
        Interpreter { module, interface: self.interface.clone() }
    }

    /// What crosses the module's boundary.
    pub fn interface(&self) -> &Interface {
        &self.interface
    }

    /// Runs the function called `entry`.
    pub fn run(&self, entry: &str, _schedule: &Schedule) -> Run {
        let place = Place { function: entry.to_owned(), inst: None, line: 0 };
        let result = Err(Stop { cause: Unsupported::Entry.into(), place });
        Run { result, blocks: Vec::new(), behaviours: Behaviours::default() }
    }

    /// Runs `entry` of a [transformed](Self::transformed) module against the original's trace.
    pub fn refines(&self, entry: &str, schedule: &Schedule, expected: &Trace) -> Refinement {
        match self.run(entry, schedule).result {
            Ok(actual) => match compare(expected, &actual) {
                None => Refinement::Holds,
                Some(difference) => Refinement::Differs(Box::new((difference, actual))),
            },
            Err(stop @ Stop { cause: Cause::Undefined(_), .. }) => Refinement::Undefined(stop),
            Err(stop) => Refinement::Unknown(stop),
        }
    }
}
