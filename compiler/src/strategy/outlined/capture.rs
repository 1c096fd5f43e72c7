//! Decides which locals go in the capture block, and where.

use cranelift_entity::SecondaryMap;
use ehfuzz_ir::{
    BlockId, Cfg, DataLayout, Dominators, Function, Op, OpFlags, Operand, Type, ValueId,
};
use rustc_hash::FxHashMap;

use crate::Faults;
use crate::backend::size_and_align;
use crate::error::{ErrorKind, Result};
use crate::faults::BackendFault;
use crate::regions::{RegionId, Regions, is_static_alloca};

/// The largest capture block, in bytes.
const MAX_SIZE: u64 = 1 << 28;

/// Where one of the function's static allocas goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Local {
    /// To this offset of the capture block.
    Captured(i32),
    /// To the frame of the one handler that uses it.
    Private(RegionId),
}

pub(super) struct CaptureBlock {
    pub(super) size: u64,
    pub(super) align: u32,
    /// The allocas that do not stay as they are.
    pub(super) locals: FxHashMap<ValueId, Local>,
    /// The offset of each operand that `llvm.localescape` had.
    pub(super) escaped: Vec<i32>,
}

/// How the regions use one alloca.
#[derive(Clone, Default)]
struct Usage {
    /// The region and the block of its first use.
    first: Option<(RegionId, BlockId)>,
    in_handler: bool,
    /// Whether it may carry anything into or out of one run of a handler.
    shared: bool,
}

impl CaptureBlock {
    pub(super) fn new(
        function: &Function,
        regions: &Regions,
        escaped: &[Operand],
        layout: DataLayout,
        faults: Faults,
    ) -> Result<CaptureBlock> {
        let mut usage = survey(function, regions);
        for local in escaped.iter().filter_map(Operand::as_value) {
            usage[local] = Usage { first: None, in_handler: true, shared: true };
        }
        let mut block =
            CaptureBlock { size: 0, align: 1, locals: FxHashMap::default(), escaped: Vec::new() };
        let entry = function.entry();
        for &value in function[entry]
            .insts
            .iter()
            .filter(|&&value| usage[value].in_handler && is_static_alloca(function, entry, value))
        {
            let Op::Alloca { ty, count, align } = &function[value].op else { continue };
            let (size, align) = size_and_align(
                layout,
                ty,
                count.as_ref().and_then(Operand::as_int).unwrap_or(1),
                *align,
            )?;
            let local = match usage[value] {
                Usage { first: Some((region, _)), shared: false, .. }
                    if align <= layout.pointer_bytes.into() =>
                {
                    Local::Private(region)
                }
                _ if faults.has(BackendFault::CaptureFieldsOverlap) => {
                    block.add(size.min(4), align.min(4))?
                }
                _ => block.add(size, align)?,
            };
            block.locals.insert(value, local);
        }
        for local in escaped {
            match local.as_value().and_then(|local| block.locals.get(&local)) {
                Some(&Local::Captured(offset)) => block.escaped.push(offset),
                _ => return Err(ErrorKind::Refused.because("only a static alloca can escape")),
            }
        }
        Ok(block)
    }

    fn add(&mut self, size: u64, align: u64) -> Result<Local> {
        let offset = self.size.next_multiple_of(align);
        self.size = offset.saturating_add(size.max(1));
        self.align = self.align.max(align as u32);
        if self.size > MAX_SIZE {
            return Err(
                ErrorKind::Limit.because(format!("a capture block of more than {MAX_SIZE} bytes"))
            );
        }
        Ok(Local::Captured(offset as i32))
    }
}

/// An alloca is private to a handler if only that handler loads and stores it, after a store of the
/// whole that dominates the rest. Blocks come dominators first, so such a store is the first use.
fn survey(function: &Function, regions: &Regions) -> SecondaryMap<ValueId, Usage> {
    let mut usage = SecondaryMap::<ValueId, Usage>::with_capacity(function.values.len());
    let dominators = std::cell::LazyCell::new(|| Dominators::new(function, &Cfg::new(function)));
    for (region, block) in regions
        .list
        .iter()
        .flat_map(|(id, region)| region.blocks.iter().map(move |&block| (id, block)))
    {
        for op in function[block].insts.iter().map(|&value| &function[value].op) {
            op.for_each_operand(|operand| {
                let Some((local, Op::Alloca { ty, count, .. })) =
                    operand.as_value().map(|value| (value, &function[value].op))
                else {
                    return;
                };
                let (accesses, fills) = match op {
                    Op::Load { .. } => (true, false),
                    Op::Store { value, .. } => {
                        (value != operand, count.is_none() && function.type_of(value) == *ty)
                    }
                    _ => (false, false),
                };
                let entry = &mut usage[local];
                entry.in_handler |= region != RegionId::BODY;
                entry.shared = entry.shared
                    || !accesses
                    || region == RegionId::BODY
                    || match entry.first {
                        None => !fills,
                        Some((owner, filled)) => {
                            owner != region
                                || filled != block && !dominators.dominates(filled, block)
                        }
                    };
                entry.first.get_or_insert((region, block));
            });
        }
    }
    usage
}

/// The address of the field at `offset` of a capture block.
pub(super) fn field(block: ValueId, offset: i32) -> Op {
    Op::Gep {
        source: Type::I8,
        flags: OpFlags::INBOUNDS,
        base: block.into(),
        indices: vec![Operand::i32(offset)],
    }
}
