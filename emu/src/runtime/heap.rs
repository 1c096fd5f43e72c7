//! The guest's heap. Its records are kept on the host, out of the guest's reach.

use rustc_hash::FxHashMap;

use super::Thread;
use crate::machine::Memory;
use crate::{Cause, layout};

const ALIGN: u64 = 16;

pub(super) struct Heap {
    next: u64,
    /// The size of each live block.
    live: FxHashMap<u64, u64>,
    /// Freed blocks, by their rounded size.
    free: FxHashMap<u64, Vec<u64>>,
}

impl Heap {
    pub(super) fn new(memory: &Memory) -> Heap {
        Heap {
            next: memory.address(layout::HEAP.start),
            live: FxHashMap::default(),
            free: FxHashMap::default(),
        }
    }
}

/// Leaves a gap after each block, so that a pointer past its end is not the next block's address.
fn rounded(size: u64) -> u64 {
    (size.min(u32::MAX.into()) + 1).next_multiple_of(ALIGN)
}

impl Thread<'_> {
    pub(crate) fn allocate(&mut self, size: u64) -> Result<u64, Cause> {
        let address = match self.heap.free.get_mut(&rounded(size)).and_then(Vec::pop) {
            Some(address) => address,
            None => {
                let end = self.heap.next + rounded(size);
                self.memory_mut().commit_heap(end)?;
                std::mem::replace(&mut self.heap.next, end)
            }
        };
        self.heap.live.insert(address, size);
        Ok(address)
    }

    pub(crate) fn allocated_size(&self, address: u64) -> Result<u64, Cause> {
        let size = self.heap.live.get(&address).copied();
        size.ok_or(Cause::BadRuntimeCall("a pointer that is not a live allocation"))
    }

    pub(crate) fn release(&mut self, address: u64) -> Result<(), Cause> {
        let size = self.allocated_size(address)?;
        self.heap.live.remove(&address);
        self.heap.free.entry(rounded(size)).or_default().push(address);
        self.charge_bytes(size)?;
        self.memory_mut().kill(address, size)
    }

    pub(crate) fn new_buffer(&mut self, bytes: &[u8]) -> Result<u64, Cause> {
        let address = self.allocate(bytes.len() as u64)?;
        self.memory_mut().write(address, bytes)?;
        Ok(address)
    }

    /// Counts the work of moving memory against the instruction limit.
    pub(super) fn charge_bytes(&mut self, size: u64) -> Result<(), Cause> {
        self.monitor_mut().charge(size / ALIGN)
    }
}
