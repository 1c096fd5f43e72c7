//! The guest's heap. Its records are kept on the host, out of the guest's reach.

use rustc_hash::FxHashMap;

use super::Thread;
use crate::machine::Memory;
use crate::{Cause, layout};

const ALIGN: u64 = 16;
/// Enough for what the IR may promise of a pointer that it gets from outside.
const BUFFER_ALIGN: u64 = 64;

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

/// The guest's memory, under the rules that its own code has to keep.
pub struct GuestMemory<'a> {
    pub(super) memory: &'a mut Memory,
    pub(super) heap: &'a mut Heap,
}

impl GuestMemory<'_> {
    /// The bytes at an address, if they are readable.
    pub fn read(&self, address: u64, size: u64) -> Option<&[u8]> {
        self.memory.bytes(address, size).ok()
    }

    /// Overwrites bytes, and says whether they are writable. If not, it changes none.
    #[must_use]
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> bool {
        self.memory.write(address, bytes).is_ok()
    }

    /// The address of a fresh, writable copy of bytes, a multiple of 64. `None` if the heap is full.
    pub fn allocate(&mut self, bytes: &[u8]) -> Option<u64> {
        self.new_buffer(bytes).ok()
    }

    fn new_buffer(&mut self, bytes: &[u8]) -> Result<u64, Cause> {
        let address = self.allocate_aligned(bytes.len() as u64, BUFFER_ALIGN)?;
        self.memory.write(address, bytes)?;
        Ok(address)
    }

    pub(super) fn allocate_aligned(&mut self, size: u64, align: u64) -> Result<u64, Cause> {
        let freed = self.heap.free.get_mut(&rounded(size));
        let address = match freed.and_then(|blocks| blocks.pop_if(|block| *block % align == 0)) {
            Some(address) => address,
            None => {
                let start = self.heap.next.next_multiple_of(align);
                self.memory.commit_heap(start + rounded(size))?;
                self.heap.next = start + rounded(size);
                start
            }
        };
        self.heap.live.insert(address, size);
        Ok(address)
    }
}

impl Thread<'_> {
    pub(super) fn guest_memory(&mut self) -> GuestMemory<'_> {
        GuestMemory { memory: &mut self.engine.monitor_mut().memory, heap: &mut self.heap }
    }

    pub(crate) fn allocate(&mut self, size: u64) -> Result<u64, Cause> {
        self.guest_memory().allocate_aligned(size, ALIGN)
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
        self.guest_memory().new_buffer(bytes)
    }

    /// Counts the work of moving memory against the instruction limit.
    pub(crate) fn charge_bytes(&mut self, size: u64) -> Result<(), Cause> {
        self.monitor_mut().charge(size / ALIGN)
    }
}
