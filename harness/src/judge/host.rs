//! The world of one run in the emulator: it answers events as the reference's schedule says.

use ehfuzz_emu as emu;
use ehfuzz_ir::{DataLayout, Type};
use ehfuzz_oracle::{Answer, Base, Ending, Guest, Input, Recorder, Trace};
use ehfuzz_platform::CxxAbi;
use rustc_hash::FxHashMap;

use super::convention::pair;
use crate::case::{Case, Expectation};

pub(super) struct Host<'a> {
    case: &'a Case,
    expected: &'a Expectation,
    recorder: Recorder<'a>,
    /// What removable functions have returned, so that calls which a pass has joined agree.
    buffers: FxHashMap<(usize, u64), u64>,
}

impl emu::Host for Host<'_> {
    fn call(&mut self, mut call: emu::HostCall<'_>) -> emu::Reply {
        let (image, event, due) = (call.image, call.import.0, &self.expected.trace);
        let locate = |address| image.locate(address);
        let answer = self.recorder.call(event, call.args, locate);
        let made = self.recorder.events().len();
        // One call too many settles the verdict, and a wrong program might go on for ever.
        if made > due.events.len() {
            return emu::Reply::End;
        }
        let function = &self.case.interface.events[event];
        let sees_memory = self.expected.schedule.memory.is_some() && !function.removable;
        if sees_memory {
            self.bind_parameters(call.entry_args);
            let guest = &mut Running { image, memory: &mut call.memory };
            self.recorder.follow_call(due, call.args, guest, locate);
        }
        let mut bits_of = |input| match input {
            Input::Bits(bits) => bits,
            // Without room the program meets a null, which its attributes may not allow.
            Input::Buffer(bytes) => call.memory.allocate(&bytes).unwrap_or(0),
        };
        let layout = DataLayout::of(self.case.recipe.target);
        let bits = match (answer, pair(&function.signature.ret, layout)) {
            (Answer::Return(bits), Some(members)) => {
                let [first, second] = members.map(|ty| bits_of(Input::plain(ty, bits)));
                return emu::Reply::ReturnPair(first, second);
            }
            (Answer::Return(bits), None) => bits,
            (Answer::ReturnBuffer(bytes), _) => match self.recorder.buffer_key(event, call.args) {
                Some(key) => {
                    *self.buffers.entry(key).or_insert_with(|| bits_of(Input::Buffer(bytes)))
                }
                None => bits_of(Input::Buffer(bytes)),
            },
            (Answer::Throw { type_symbol, object, copy_size }, _) => {
                return match self.case.recipe.target.cxx_abi() {
                    CxxAbi::Itanium => emu::Reply::ThrowGnu { type_symbol, object },
                    CxxAbi::Microsoft => emu::Reply::ThrowMsvc { type_symbol, object, copy_size },
                };
            }
            (Answer::Raise { code, resumed }, _) => return emu::Reply::Raise { code, resumed },
            (Answer::End, _) => return emu::Reply::End,
        };
        if sees_memory && function.signature.ret == Type::Ptr {
            self.recorder.bind(Base::Result(made as u32 - 1), bits);
        }
        emu::Reply::Return(bits)
    }
}

impl<'a> Host<'a> {
    pub(super) fn new(case: &'a Case, expected: &'a Expectation) -> Host<'a> {
        let recorder = Recorder::new(&case.interface, &expected.schedule);
        Host { case, expected, recorder, buffers: FxHashMap::default() }
    }

    fn bind_parameters(&mut self, args: &[u64]) {
        (0..).zip(args).for_each(|(index, &bits)| self.recorder.bind(Base::Parameter(index), bits));
    }

    /// The trace of `run`, which has ended.
    pub(super) fn finish(
        mut self,
        run: &emu::Run,
        process: &emu::Process<'_>,
        image: &emu::Image,
    ) -> Trace {
        let ty = &self.case.module.functions[self.expected.entry].signature.ret;
        let locate = |address| image.locate(address);
        let result = if let emu::Outcome::Returned(bits) = run.outcome { bits } else { 0 };
        if self.expected.trace.exchange.is_some() {
            self.bind_parameters(&run.entry_args);
            self.recorder.follow_end(
                &self.expected.trace,
                result,
                &mut Ended { image, process },
                locate,
            );
        }
        let members = pair(ty, DataLayout::of(self.case.recipe.target)).zip(run.second_result);
        let fields = members.map(|([first, second], bits)| [(first, result), (second, bits)]);
        let ending = match (&run.outcome, &fields) {
            (emu::Outcome::Returned(_), Some(fields)) => Ending::ReturnedFields(fields),
            (emu::Outcome::Returned(_), None) => Ending::Returned { ty, bits: result },
            (emu::Outcome::Escaped(emu::Escaped::Cxx { type_symbol, object }), _) => {
                Ending::Threw { type_symbol: type_symbol.as_deref(), bytes: object }
            }
            (emu::Outcome::Escaped(emu::Escaped::Seh { code }), _) => Ending::Raised(*code),
            (emu::Outcome::Terminated, _) => Ending::Terminated,
            (emu::Outcome::Failed(_), _) => Ending::Trapped,
            _ => Ending::Ended,
        };
        let read = |name: &str, size| process.global(name, size).map(<[u8]>::to_vec);
        self.recorder.finish(ending, read, locate)
    }
}

struct Running<'a, 'm> {
    image: &'a emu::Image,
    memory: &'a mut emu::GuestMemory<'m>,
}

impl Guest for Running<'_, '_> {
    fn symbol(&self, name: &str) -> Option<u64> {
        self.image.address_of(name)
    }

    fn read(&self, address: u64, size: usize) -> Option<Vec<u8>> {
        self.memory.read(address, size as u64).map(<[u8]>::to_vec)
    }

    fn write(&mut self, address: u64, bytes: &[u8]) {
        // A pointer that leads nowhere shows when the program does not find what was written.
        _ = self.memory.write(address, bytes);
    }
}

struct Ended<'a, 'p> {
    image: &'a emu::Image,
    process: &'a emu::Process<'p>,
}

impl Guest for Ended<'_, '_> {
    fn symbol(&self, name: &str) -> Option<u64> {
        self.image.address_of(name)
    }

    fn read(&self, address: u64, size: usize) -> Option<Vec<u8>> {
        self.process.read(address, size as u64).map(<[u8]>::to_vec)
    }

    /// Nothing is written at the end of a run.
    fn write(&mut self, _address: u64, _bytes: &[u8]) {}
}
