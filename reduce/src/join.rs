//! Removal of jumps, many at a time. The predecessors are kept up to date, not found anew for each.

use ehfuzz_ir::{BlockId, Function, Op, Operand, ValueId, edit};
use rustc_hash::{FxHashMap, FxHashSet};

/// Removes the jump that ends each of `blocks`: the next block moves up, or the block itself is
/// bypassed if it is empty. Gives each phi that moved up with its one input, which must replace it.
pub(crate) fn remove_jumps(function: &mut Function, blocks: &[BlockId]) -> Vec<(ValueId, Operand)> {
    let mut preds = Preds::default();
    function.layout.iter().for_each(|&block| preds.link(function, block));
    let (mut gone, mut folded) = (FxHashSet::default(), Vec::new());
    for &block in blocks {
        let Op::Br(next) = *function.ending(block) else { continue };
        if next == block {
            continue;
        }
        if preds.of(next).len() == 1 {
            let input = |&phi: &_| Some((phi, function.incoming(phi, block)?.clone()));
            folded.extend(function.phis(next).iter().filter_map(input));
            merge(function, &mut preds, block, next);
            gone.insert(next);
        } else if function[block].insts.len() == 1 && block != function.entry() {
            bypass(function, &mut preds, block, next);
            gone.insert(block);
        }
    }
    function.layout.retain(|block| !gone.contains(block));
    folded
}

fn merge(function: &mut Function, preds: &mut Preds, block: BlockId, next: BlockId) {
    preds.unlink(function, block);
    preds.unlink(function, next);
    function[block].unwinds_to = function[block].unwinds_to.or(function[next].unwinds_to);
    edit::merge_blocks(function, block, next);
    preds.link(function, block);
}

fn bypass(function: &mut Function, preds: &mut Preds, block: BlockId, next: BlockId) {
    for pred in preds.of(block).to_vec() {
        preds.unlink(function, pred);
        edit::retarget(function, pred, block, next);
        edit::add_phi_entries(function, next, pred, block);
        preds.link(function, pred);
    }
    edit::remove_phi_entries(function, next, block);
    preds.unlink(function, block);
    function[block].insts.clear();
}

/// The source of each edge into each block.
#[derive(Default)]
struct Preds(FxHashMap<BlockId, Vec<BlockId>>);

impl Preds {
    fn of(&self, block: BlockId) -> &[BlockId] {
        self.0.get(&block).map_or(&[], Vec::as_slice)
    }

    fn link(&mut self, function: &Function, from: BlockId) {
        for (to, _) in function.out_edges(from) {
            self.0.entry(to).or_default().push(from);
        }
    }

    fn unlink(&mut self, function: &Function, from: BlockId) {
        for (to, _) in function.out_edges(from) {
            let preds = self.0.entry(to).or_default();
            if let Some(index) = preds.iter().rposition(|&pred| pred == from) {
                preds.swap_remove(index);
            }
        }
    }
}
