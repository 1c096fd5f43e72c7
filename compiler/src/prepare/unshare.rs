//! Gives each region its own copy of the blocks that several regions reach.
//!
//! This runs after demotion, so a shared block uses only values of shared blocks that every one of its
//! regions passes, and a copy needs no new phis. A way out that belongs to another region cannot
//! really be taken from this one, and becomes `unreachable`.

use cranelift_entity::SecondaryMap;
use ehfuzz_ir::{BlockId, Function, Op, Personality, ValueId, edit};
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::regions::{RegionId, Regions};

pub(super) fn split_shared_blocks(
    function: &mut Function,
    personality: Option<Personality>,
) -> Result<()> {
    let regions = Regions::new(function, personality);
    let mut owner = SecondaryMap::<BlockId, Option<RegionId>>::with_capacity(function.blocks.len());
    let mut changed = false;
    for (id, region) in &regions.list {
        let shared: Vec<_> = region
            .blocks
            .iter()
            .copied()
            .filter(|&block| *owner[block].get_or_insert(id) != id)
            .collect();
        if !shared.is_empty() {
            changed = true;
            copy(function, &region.blocks, &shared)
                .into_iter()
                .for_each(|block| owner[block] = Some(id));
        }
        super::check_growth(function)?;
    }
    for block in function.layout.clone() {
        changed |= fit(function, &regions, block, owner[block].unwrap_or_default());
    }
    if changed {
        edit::prune_phis(function);
        edit::remove_unreachable_blocks(function);
    }
    Ok(())
}

/// Copies `shared`, and points the rest of `region` at the copies.
fn copy(function: &mut Function, region: &[BlockId], shared: &[BlockId]) -> Vec<BlockId> {
    let blocks: FxHashMap<_, _> =
        shared.iter().map(|&block| (block, function.add_block())).collect();
    let mut values = FxHashMap::<ValueId, ValueId>::default();
    for block in shared {
        for value in function[*block].insts.clone() {
            let copy = function.values.push(function[value].clone());
            function[blocks[block]].insts.push(copy);
            values.insert(value, copy);
        }
    }
    let rename = |block: &mut BlockId| *block = blocks.get(block).copied().unwrap_or(*block);
    for &copy in values.values() {
        let op = &mut function[copy].op;
        op.for_each_operand_mut(|operand| {
            if let Some(&copy) = operand.as_value().and_then(|value| values.get(&value)) {
                *operand = copy.into();
            }
        });
        if let Op::Phi(incoming) = op {
            incoming.iter_mut().for_each(|(_, pred)| rename(pred));
        }
    }
    for mut block in region.iter().copied() {
        rename(&mut block);
        if let Some(last) = function.terminator(block) {
            function[last].op.edges_mut().into_iter().for_each(|(to, _)| rename(to));
        }
    }
    shared.iter().map(|block| blocks[block]).collect()
}

/// Makes `block` say nothing of another region than its own, and says whether it lost an edge.
fn fit(function: &mut Function, regions: &Regions, block: BlockId, region: RegionId) -> bool {
    for position in 0..function[block].insts.len() {
        let value = function[block].insts[position];
        if let Op::Call(call) = &mut function[value].op
            && regions.of_funclet(call.funclet) != region
        {
            call.funclet = regions.list[region].pad;
        }
    }
    let last = function.ending(block);
    let leaves = matches!(
        last,
        Op::Ret(_) | Op::Invoke { .. } | Op::CatchRet { .. } | Op::CleanupRet { .. }
    );
    let foreign = leaves && regions.of_funclet(last.pad_use()) != region;
    if foreign {
        edit::replace_terminator(function, block, Op::Unreachable);
    }
    foreign
}
