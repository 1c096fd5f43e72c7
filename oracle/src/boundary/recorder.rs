//! Answers event calls from a schedule, and writes the trace.

use ehfuzz_ir::{DataLayout, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::compare::agrees_so_far;
use super::schedule::keeping;
use super::{
    Base, Event, Exchange, GlobalState, Input, Interface, Outcome, Pointer, Reaction, Schedule,
    Thrown, Trace, Value,
};
use crate::bits::{cut, mix, signed};

/// The least size of a scheduled C++ object, since a handler by reference does not tell it.
pub(crate) const OBJECT_BYTES: usize = 64;
/// How many bytes of an escaped object are compared.
pub(crate) const ESCAPED_BYTES: usize = 8;

/// How many calls a run of a generated program usually stays under.
const USUAL_CALLS: usize = 32;

/// What the lane must make an event call do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// Return these bits, which are extended as the function's attributes ask.
    Return(u64),
    /// Return the address of a fresh, writable copy of these bytes.
    ReturnBuffer(Vec<u8>),
    /// Throw a C++ exception of the target's runtime, without copy constructor or destructor.
    Throw {
        /// The symbol of its type; none for a type that no handler names.
        type_symbol: Option<String>,
        /// The object.
        object: Vec<u8>,
        /// How many bytes a handler by value receives.
        copy_size: u32,
    },
    /// Raise a continuable structured exception.
    Raise {
        /// Its code.
        code: u32,
        /// What the call returns if a filter resumes it.
        resumed: u64,
    },
    /// End the run with [`Ending::Ended`].
    End,
}

/// How a compiled lane's run ended, in raw terms. Each variant is that of [`Outcome`].
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "see `Outcome`")]
pub enum Ending<'a> {
    Returned { ty: &'a Type, bits: u64 },
    ReturnedFields(&'a [(&'a Type, u64)]),
    Threw { type_symbol: Option<&'a str>, bytes: &'a [u8] },
    Raised(u32),
    Terminated,
    Trapped,
    Ended,
}

/// The world around one run.
///
/// Its methods take a function `locate` that gives the symbol that an address lies in, by its name
/// in the IR, and the offset.
#[derive(Debug)]
pub struct Recorder<'a> {
    pub(super) interface: &'a Interface,
    schedule: &'a Schedule,
    events: Vec<Event>,
    ordinals: FxHashMap<u64, u32>,
    /// Where a compiled lane has each pointer that the expected trace counts from.
    pub(super) bases: FxHashMap<Base, u64>,
    /// See [`Trace::exchange`].
    pub(crate) last: Option<Box<Exchange>>,
}

impl<'a> Recorder<'a> {
    /// Starts a run.
    pub fn new(interface: &'a Interface, schedule: &'a Schedule) -> Recorder<'a> {
        let events = Vec::with_capacity(USUAL_CALLS);
        Recorder {
            interface,
            schedule,
            events,
            ordinals: FxHashMap::default(),
            bases: FxHashMap::default(),
            last: None,
        }
    }

    /// Records a call to `Interface::events[event]` with the raw bits of its fixed arguments.
    pub fn call<'s>(
        &mut self,
        event: usize,
        args: &[u64],
        locate: impl Fn(u64) -> Option<(&'s str, u64)>,
    ) -> Answer {
        let function = &self.interface.events[event];
        let shown = function
            .signature
            .params
            .iter()
            .zip(args)
            .map(|(ty, &bits)| self.value(ty, bits, &locate));
        let shown = shown.collect();
        let (answer, same) =
            (self.answer(event, shown), function.returned.and_then(|at| args.get(at)));
        let Some(&bits) = same else { return answer };
        let bits = match function.signature.ret {
            Type::Int(width) if function.signext => signed(bits, width) as u64,
            Type::Int(width) => cut(bits, width),
            _ => bits,
        };
        match answer {
            Answer::Return(_) | Answer::ReturnBuffer(_) => Answer::Return(bits),
            Answer::Raise { code, .. } => Answer::Raise { code, resumed: bits },
            other => other,
        }
    }

    /// What tells the calls of a removable function that must give the same buffer; none if each call
    /// of this one gives a new buffer.
    pub fn buffer_key(&self, event: usize, args: &[u64]) -> Option<(usize, u64)> {
        let function = &self.interface.events[event];
        let numbers =
            function.signature.params.iter().zip(args).filter_map(|(ty, &bits)| number(ty, bits));
        (function.removable && !function.result.noalias)
            .then(|| (event, digest(&numbers.collect::<Vec<_>>())))
    }

    /// Adds what the latest call did to memory.
    pub(crate) fn exchanged(&mut self, exchange: Exchange) {
        if let Some(event) = self.events.last_mut() {
            event.exchange = Some(Box::new(exchange));
        }
    }

    /// Corrects the result of a call, which a script has chosen.
    pub(crate) fn returned(&mut self, call: u32, value: Option<Value>) {
        self.events[call as usize].reaction = Reaction::Returned(value);
    }

    /// Whether the latest call, which has seen `exchange`, is the one that `expected` has there.
    pub(crate) fn agrees_so_far(&self, expected: &Trace, exchange: &Exchange) -> bool {
        agrees_so_far(expected, &self.events, exchange)
    }

    /// The calls so far: all that there is to show of a run that crashed.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// Ends the run. `read` gives the bytes of a variable by name and size; none if the lane lacks it.
    pub fn finish<'s>(
        mut self,
        ending: Ending<'_>,
        mut read: impl FnMut(&str, usize) -> Option<Vec<u8>>,
        locate: impl Fn(u64) -> Option<(&'s str, u64)>,
    ) -> Trace {
        let outcome = match ending {
            Ending::Returned { ty: Type::Void, .. } => Outcome::Returned(None),
            Ending::Returned { ty, bits } => Outcome::Returned(Some(self.value(ty, bits, &locate))),
            Ending::ReturnedFields(fields) => {
                let fields = fields.iter().map(|&(ty, bits)| self.value(ty, bits, &locate));
                Outcome::Returned(Some(Value::Fields(fields.collect())))
            }
            Ending::Threw { type_symbol, bytes } => {
                Recorder::escaped(type_symbol, bytes.iter().copied().map(Some))
            }
            Ending::Raised(code) => Outcome::Raised(code),
            Ending::Terminated => Outcome::Terminated,
            Ending::Trapped => Outcome::Trapped,
            Ending::Ended => Outcome::Ended,
        };
        let mut globals = Vec::with_capacity(self.interface.globals.len());
        for global in &self.interface.globals {
            let Some(bytes) = read(&global.name, global.size as usize) else { continue };
            let values = global.fields.iter().map(|(offset, ty)| {
                let field = bytes.iter().skip(*offset as usize).take(size_of::<u64>());
                let bits = field.rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
                self.value(ty, bits, &locate)
            });
            globals.push(GlobalState { name: global.name.clone(), values: values.collect() });
        }
        self.into_trace(outcome, globals)
    }

    pub(crate) fn into_trace(self, outcome: Outcome, globals: Vec<GlobalState>) -> Trace {
        Trace { events: self.events, outcome, globals, exchange: self.last }
    }

    pub(crate) fn escaped(ty: Option<&str>, bytes: impl Iterator<Item = Option<u8>>) -> Outcome {
        Outcome::Threw { ty: ty.map(str::to_owned), bytes: bytes.take(ESCAPED_BYTES).collect() }
    }

    /// What the trace holds for raw bits of type `ty`.
    pub(crate) fn value<'s>(
        &mut self,
        ty: &Type,
        bits: u64,
        locate: impl Fn(u64) -> Option<(&'s str, u64)>,
    ) -> Value {
        if *ty != Type::Ptr {
            return number(ty, bits).unwrap_or(Value::Any);
        }
        let address = cut(bits, DataLayout::of(self.interface.target).pointer_bytes * 8);
        if address == 0 {
            return Value::Pointer(Pointer::Null);
        }
        let named = locate(address).and_then(|(symbol, offset)| {
            let (name, size) = self.interface.named(symbol)?;
            (offset < size).then(|| Pointer::Symbol(name.clone(), offset))
        });
        Value::Pointer(named.unwrap_or_else(|| {
            let next = self.ordinals.len() as u32;
            Pointer::Other(*self.ordinals.entry(address).or_insert(next))
        }))
    }

    /// Records a call.
    pub(crate) fn answer(&mut self, event: usize, args: SmallVec<[Value; 4]>) -> Answer {
        let function = &self.interface.events[event];
        let ret = &function.signature.ret;
        let layout = DataLayout::of(self.interface.target);
        let returning =
            |bits| match Input::new(ret, bits, function.signext, &function.result, layout) {
                Input::Bits(bits) => Answer::Return(bits),
                Input::Buffer(bytes) => Answer::ReturnBuffer(bytes),
            };
        if function.removable {
            let returns = returning(Schedule::varied(ret, digest(&args)));
            return match self.schedule.throwing.get(&*function.name).filter(|_| !function.nounwind)
            {
                Some(thrown) => self.throwing(thrown, returns),
                None => returns,
            };
        }
        let call = self.events.len() as u32;
        let bits = if *ret == Type::Void {
            0
        } else {
            keeping(&function.result, ret, self.schedule.result(call, ret))
        };
        let result = function.returned.map_or(number(ret, bits), |at| args.get(at).cloned());
        let scheduled = self.schedule.throws.get(&call).cloned();
        let (answer, reaction) = match scheduled.filter(|_| !function.nounwind) {
            Some(thrown) => (self.throwing(&thrown, returning(bits)), Reaction::Threw(thrown)),
            None if function.noreturn => (Answer::End, Reaction::Ended),
            None => (returning(bits), Reaction::Returned(result)),
        };
        self.events.push(Event { callee: function.name.clone(), args, reaction, exchange: None });
        answer
    }

    fn throwing(&self, thrown: &Thrown, otherwise: Answer) -> Answer {
        match thrown {
            Thrown::Seh { code } => {
                let resumed = if let Answer::Return(bits) = otherwise { bits } else { 0 };
                Answer::Raise { code: *code, resumed }
            }
            Thrown::Cxx { ty, value } => {
                let known = self.interface.types.iter().find(|it| Some(&it.symbol) == ty.as_ref());
                let copy_size = known.and_then(|it| it.copy_size).unwrap_or(ESCAPED_BYTES as u32);
                let word = if known.is_some_and(|it| it.is_pointer) { 0 } else { *value };
                let words = OBJECT_BYTES.max(copy_size as usize).div_ceil(size_of::<u64>());
                let object = word.to_le_bytes().repeat(words);
                Answer::Throw { type_symbol: ty.clone(), object, copy_size }
            }
        }
    }
}

fn number(ty: &Type, bits: u64) -> Option<Value> {
    match *ty {
        Type::Int(width) => Some(Value::Int { width, bits: cut(bits, width) }),
        Type::Double if f64::from_bits(bits).is_nan() => Some(Value::Double(f64::NAN.to_bits())),
        Type::Double => Some(Value::Double(bits)),
        _ => None,
    }
}

/// A function of the numbers among `args`. Pointers are left out: their ordinals differ by lane.
pub(crate) fn digest(args: &[Value]) -> u64 {
    args.iter().fold(0, |digest, arg| match arg {
        Value::Int { bits, .. } | Value::Double(bits) => mix(digest, *bits),
        _ => digest,
    })
}
