//! How a compiled lane follows the reference's reads and writes.

use ehfuzz_ir::{DataLayout, Type};

use super::{Address, Base, Contents, Datum, Exchange, Read, Recorder, Trace, Value};

/// The memory of a compiled program.
pub trait Guest {
    /// The address of the symbol that has this name in the IR.
    fn symbol(&self, name: &str) -> Option<u64>;
    /// The bytes at an address, if they are mapped.
    fn read(&self, address: u64, size: usize) -> Option<Vec<u8>>;
    /// Stores bytes, unless the program could not.
    fn write(&mut self, address: u64, bytes: &[u8]);
}

impl Recorder<'_> {
    /// Tells where a buffer lies that the lane has handed to the program.
    pub fn bind(&mut self, base: Base, address: u64) {
        self.bases.insert(base, address);
    }

    /// Does to memory what the call just recorded does in `expected`. `args` are its raw arguments.
    pub fn follow_call<'s>(
        &mut self,
        expected: &Trace,
        args: &[u64],
        guest: &mut impl Guest,
        locate: impl Fn(u64) -> Option<(&'s str, u64)>,
    ) {
        let Some(call) = self.events().len().checked_sub(1) else { return };
        let due = expected.events.get(call).filter(|it| it.callee == self.events()[call].callee);
        if let Some(due) = due.and_then(|it| it.exchange.as_ref()) {
            let exchange = self.follow(call as u32, due, args, guest, locate);
            self.exchanged(exchange);
        }
    }

    /// Reads what `expected` reads at its end. `result` is what the entry returned.
    pub fn follow_end<'s>(
        &mut self,
        expected: &Trace,
        result: u64,
        guest: &mut impl Guest,
        locate: impl Fn(u64) -> Option<(&'s str, u64)>,
    ) {
        if let Some(due) = &expected.exchange {
            let call = expected.events.len() as u32;
            self.last = Some(Box::new(self.follow(call, due, &[result], guest, locate)));
        }
    }

    fn follow<'s>(
        &mut self,
        call: u32,
        due: &Exchange,
        args: &[u64],
        guest: &mut impl Guest,
        locate: impl Fn(u64) -> Option<(&'s str, u64)>,
    ) -> Exchange {
        let word = DataLayout::of(self.interface.target).pointer_bytes as usize;
        for (index, &bits) in (0..).zip(args) {
            self.bind(Base::Argument { call, index }, crate::bits::cut(bits, 8 * word as u32));
        }
        let mut reads = Vec::with_capacity(due.reads.len());
        for (read, Read { from, contents }) in (0..).zip(&due.reads) {
            let bytes = |size| guest.read(self.resolve(from, guest)?, size);
            let contents = match contents {
                Contents::Bytes(due) => Contents::Bytes(match bytes(due.len()) {
                    Some(bytes) => bytes.into_iter().map(Some).collect(),
                    None => vec![None; due.len()],
                }),
                Contents::Pointer(_) => {
                    Contents::Pointer(bytes(word).map_or(Value::Undef, |bytes| {
                        let bits =
                            bytes.iter().rev().fold(0, |bits, &it| bits << 8 | u64::from(it));
                        self.bind(Base::Loaded { call, read }, bits);
                        self.value(&Type::Ptr, bits, &locate)
                    }))
                }
            };
            reads.push(Read { from: from.clone(), contents });
        }
        for write in &due.writes {
            if let (Some(to), Datum::Bits(bits)) = (self.resolve(&write.to, guest), &write.value) {
                guest.write(to, &bits.to_le_bytes()[..write.size.into()]);
            }
        }
        Exchange { volatile: Vec::new(), reads, writes: due.writes.clone() }
    }

    fn resolve(&self, address: &Address, guest: &impl Guest) -> Option<u64> {
        let base = match &address.base {
            Base::Global(name) => guest.symbol(name)?,
            other => *self.bases.get(other)?,
        };
        Some(base.wrapping_add_signed(address.offset))
    }
}
