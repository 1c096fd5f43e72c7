//! What the monitor needs to know of each basic block, worked out once when it first runs.

use std::collections::TryReserveError;

use crate::isa::BlockSummary;
use crate::tables::ImageView;

/// The stack at a call site's last visit.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LastCall {
    pub(super) epoch: u64,
    pub(super) catches: u64,
    pub(super) sp: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct KnownBlock {
    size: u32,
    pub(super) summary: BlockSummary,
    pub(super) last_call: LastCall,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct SummaryId(u32);

#[derive(Default)]
pub(super) struct Blocks {
    start: u64,
    /// For each byte of code, one more than the index of the block that starts there, or 0.
    by_offset: Vec<u32>,
    blocks: Vec<KnownBlock>,
}

impl Blocks {
    pub(super) fn clear(&mut self, code: std::ops::Range<u64>) -> Result<(), TryReserveError> {
        self.start = code.start;
        self.by_offset.clear();
        self.by_offset.try_reserve_exact((code.end - code.start) as usize)?;
        self.by_offset.resize((code.end - code.start) as usize, 0);
        self.blocks.clear();
        Ok(())
    }

    /// The block at an address, or `None` outside the image's code.
    pub(super) fn find(
        &mut self,
        view: ImageView<'_>,
        address: u64,
        size: u32,
    ) -> Option<SummaryId> {
        let slot = self.by_offset.get_mut(address.wrapping_sub(self.start) as usize)?;
        if *slot == 0 {
            self.blocks.push(KnownBlock::default());
            *slot = self.blocks.len() as u32;
        }
        let block = &mut self.blocks[*slot as usize - 1];
        if block.size != size || block.summary.instructions == 0 {
            let summary = view.system.isa().summarize(view, address..address + u64::from(size));
            *block = KnownBlock { size, summary, last_call: LastCall::default() };
        }
        Some(SummaryId(*slot - 1))
    }

    pub(super) fn get(&mut self, id: SummaryId) -> &mut KnownBlock {
        &mut self.blocks[id.0 as usize]
    }
}
