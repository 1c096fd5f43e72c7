//! The memory that a program shares with the world.
//!
//! Only the interpreter knows which objects have escaped and which of their bytes are defined. So its
//! trace says what each call read and wrote, by [`Address`]es that mean the same in every lane, and
//! the other lanes follow that trace: they read the same places, and make the same writes.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::Value;

/// A pointer that every lane knows.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    /// The variable or function of this name.
    Global(Arc<str>),
    /// An object of the world's that a [`Script`] names: 4,096 zero bytes, aligned to their size.
    Buffer(u32),
    /// This parameter of the entry.
    Parameter(u32),
    /// An argument of a call. The entry's result counts as the argument of one more call.
    Argument {
        /// The number of the call.
        call: u32,
        /// The argument's position.
        index: u32,
    },
    /// What the call of this number returned.
    Result(u32),
    /// A pointer that a call found in memory.
    Loaded {
        /// The number of the call.
        call: u32,
        /// The position among its [reads](Exchange::reads).
        read: u32,
    },
}

/// A place in memory, told without its number.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// What it counts from.
    pub base: Base,
    /// How many bytes past that it lies.
    pub offset: i64,
}

/// A value that the world hands to the program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Datum {
    /// A number. As a pointer, 0 is null.
    Bits(u64),
    /// A pointer to an object.
    Pointer(Address),
    /// Poison.
    Poison,
    /// The members of an aggregate.
    Fields(Vec<Datum>),
}

/// A store by the world.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Write {
    /// Where it stores.
    pub to: Address,
    /// How many bytes, from 1 to 8.
    pub size: u8,
    /// A scalar.
    pub value: Datum,
}

/// What the world found at an address.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Contents {
    /// Bytes; none for one that is undefined or cannot be read.
    Bytes(Vec<Option<u8>>),
    /// A pointer.
    Pointer(Value),
}

/// One thing that the world sees of memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Read {
    /// Where it looks.
    pub from: Address,
    /// What is there.
    pub contents: Contents,
}

/// A volatile load, store or copy of the program's.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VolatileAccess {
    /// The instruction or the intrinsic.
    pub opcode: &'static str,
    /// Its pointers, its size, and what it stores.
    pub operands: Vec<Value>,
}

/// What passed through memory at one call, or at the end of a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Exchange {
    /// Under a [`Script`], the program's volatile accesses since the call before.
    pub volatile: Vec<VolatileAccess>,
    /// The defined bytes that the callee may read.
    pub reads: Vec<Read>,
    /// What it then writes, before it returns or throws.
    pub writes: Vec<Write>,
}

/// A world spelled out in full, as a counterexample needs it. Only the interpreter follows one.
///
/// Under a script poison and `undef` may cross the boundary, as LLVM allows, and volatile accesses are
/// part of the trace. A write that the program's attributes forbid is left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Script {
    /// These arguments of the entry, in place of the schedule's.
    pub args: BTreeMap<u32, Datum>,
    /// What these calls return, in place of the schedule's.
    pub results: BTreeMap<u32, Datum>,
    /// What is in memory before the entry is called.
    pub initial: Vec<Write>,
    /// What these calls write.
    pub writes: BTreeMap<u32, Vec<Write>>,
    /// The further types that these calls' exceptions match, by their symbols.
    pub also: BTreeMap<u32, Vec<String>>,
    /// What every call of these [removable](super::EventFunction::removable) functions returns.
    pub silent_results: BTreeMap<String, Datum>,
    /// What every call of them writes. A [`Base::Argument`] means that of the call itself.
    pub silent_writes: BTreeMap<String, Vec<Write>>,
}

impl Script {
    /// Each script that has one thing less.
    pub(super) fn simpler(&self) -> Vec<Script> {
        let mut found = Vec::new();
        let mut offer = |change: &dyn Fn(&mut Script)| {
            found.push(self.clone());
            found.last_mut().into_iter().for_each(change);
        };
        self.writes.keys().for_each(|call| offer(&|it| _ = it.writes.remove(call)));
        for (call, writes) in self.writes.iter().filter(|it| it.1.len() > 1) {
            for at in 0..writes.len() {
                offer(&|it| _ = it.writes.entry(*call).or_default().remove(at));
            }
        }
        (0..self.initial.len()).for_each(|at| offer(&|it| _ = it.initial.remove(at)));
        self.args.keys().for_each(|at| offer(&|it| _ = it.args.remove(at)));
        self.results.keys().for_each(|call| offer(&|it| _ = it.results.remove(call)));
        self.also.keys().for_each(|call| offer(&|it| _ = it.also.remove(call)));
        self.silent_results.keys().for_each(|name| offer(&|it| _ = it.silent_results.remove(name)));
        self.silent_writes.keys().for_each(|name| offer(&|it| _ = it.silent_writes.remove(name)));
        found
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.base {
            Base::Global(name) => write!(f, "@{name}"),
            Base::Buffer(number) => write!(f, "buffer {number}"),
            Base::Parameter(index) => write!(f, "parameter {index}"),
            Base::Argument { call, index } => write!(f, "argument {index} of call {call}"),
            Base::Result(call) => write!(f, "the result of call {call}"),
            Base::Loaded { call, read } => write!(f, "read {read} of call {call}"),
        }?;
        match self.offset {
            0 => Ok(()),
            offset => {
                write!(f, " {} {}", if offset < 0 { '-' } else { '+' }, offset.unsigned_abs())
            }
        }
    }
}

impl fmt::Display for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Datum::Bits(bits @ ..1024) => write!(f, "{bits}"),
            Datum::Bits(bits) => write!(f, "{bits:#x}"),
            Datum::Pointer(address) => write!(f, "a pointer to {address}"),
            Datum::Poison => write!(f, "poison"),
            Datum::Fields(fields) => {
                let fields: Vec<_> = fields.iter().map(Datum::to_string).collect();
                write!(f, "{{{}}}", fields.join(", "))
            }
        }
    }
}

impl fmt::Display for Write {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} as {} bytes at {}", self.value, self.size, self.to)
    }
}

impl fmt::Display for Read {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at {}:", self.from)?;
        match &self.contents {
            Contents::Pointer(value) => write!(f, " {value}"),
            Contents::Bytes(bytes) => super::trace::write_bytes(f, bytes),
        }
    }
}

impl fmt::Display for VolatileAccess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} volatile ", self.opcode)?;
        super::trace::write_list(f, &self.operands)
    }
}

/// Each part starts with a semicolon, to follow the rest of a schedule.
impl fmt::Display for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.initial.iter().try_for_each(|write| write!(f, "; memory holds {write}"))?;
        self.results.iter().try_for_each(|(call, it)| write!(f, "; call {call} returns {it}"))?;
        for (call, writes) in &self.writes {
            writes.iter().try_for_each(|write| write!(f, "; call {call} writes {write}"))?;
        }
        for (call, types) in &self.also {
            write!(f, "; what call {call} throws is also a {}", types.join(" and a "))?;
        }
        for (name, writes) in &self.silent_writes {
            writes.iter().try_for_each(|write| write!(f, "; @{name} writes {write}"))?;
        }
        self.silent_results.iter().try_for_each(|(name, it)| write!(f, "; @{name} returns {it}"))
    }
}
