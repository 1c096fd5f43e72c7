//! Register allocation, by regalloc2.

use cranelift_entity::SecondaryMap;
use regalloc2::{
    Allocation, Block, Ctx, Edit, InstOrEdit, InstRange, MachineEnv, Operand, Output, PReg,
    PRegSet, RegClass, RegallocOptions, VReg,
};

use super::abi::Abi;
use super::mir::{MachineFunction, MachineOp};
use crate::error::{ErrorKind, Result};
use crate::regions::RegionId;

/// The size of regalloc2's spill unit: one register of either class.
pub(super) const SPILL_BYTES: i32 = 8;

/// Keeps regalloc2's buffers from one unit to the next.
#[derive(Default)]
pub(crate) struct Allocator(Ctx);

impl Allocator {
    /// Allocates any register but the stack pointer and those in `reserved`.
    pub(super) fn run(
        &mut self,
        code: &MachineFunction,
        abi: &Abi,
        reserved: PRegSet,
    ) -> Result<Output> {
        let by_class = |registers: &[PReg]| {
            [RegClass::Int, RegClass::Float, RegClass::Vector].map(|class| {
                let free = registers
                    .iter()
                    .filter(|&&reg| reg.class() == class && !reserved.contains(reg));
                free.copied().collect()
            })
        };
        let machine = MachineEnv {
            preferred_regs_by_class: by_class(abi.volatile),
            non_preferred_regs_by_class: by_class(abi.callee_saved),
            scratch_by_class: [None; 3],
            fixed_stack_slots: Vec::new(),
        };
        regalloc2::run_with_ctx(code, &machine, &RegallocOptions::default(), &mut self.0).map_err(
            |error| ErrorKind::Internal.because(format!("register allocation failed: {error}")),
        )?;
        Ok(std::mem::take(&mut self.0.output))
    }
}

/// The registers that each region uses.
pub(super) fn used_registers(
    code: &MachineFunction,
    output: &Output,
) -> SecondaryMap<RegionId, PRegSet> {
    let mut used = SecondaryMap::<RegionId, PRegSet>::new();
    for (index, block) in code.blocks.iter().enumerate() {
        let set = &mut used[block.region];
        let mut note = |place: &Allocation| place.as_reg().into_iter().for_each(|reg| set.add(reg));
        for item in output.block_insts_and_edits(code, Block::new(index)) {
            match item {
                InstOrEdit::Inst(inst) => output.inst_allocs(inst).iter().for_each(&mut note),
                InstOrEdit::Edit(Edit::Move { to, .. }) => note(to),
            }
        }
    }
    used
}

impl regalloc2::Function for MachineFunction {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let insts = &self.blocks[block.index()].insts;
        InstRange::new(regalloc2::Inst::new(insts.start), regalloc2::Inst::new(insts.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: regalloc2::Inst) -> bool {
        matches!(self.insts[inst.index()].kind, MachineOp::Return { .. } | MachineOp::Trap)
    }

    fn is_branch(&self, inst: regalloc2::Inst) -> bool {
        matches!(
            self.insts[inst.index()].kind,
            MachineOp::Jump(_) | MachineOp::Branch(..) | MachineOp::Dispatch
        )
    }

    fn branch_blockparams(&self, block: Block, _: regalloc2::Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].args
    }

    fn inst_operands(&self, inst: regalloc2::Inst) -> &[Operand] {
        let range = &self.insts[inst.index()].operands;
        &self.operands[range.start as usize..range.end as usize]
    }

    fn inst_clobbers(&self, inst: regalloc2::Inst) -> PRegSet {
        self.insts[inst.index()].clobbers
    }

    fn num_vregs(&self) -> usize {
        self.vregs
    }

    fn spillslot_size(&self, _: RegClass) -> usize {
        1
    }
}
