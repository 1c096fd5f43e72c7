//! Machine code over virtual registers, in the SSA form that the register allocator takes.
//!
//! The runtime enters a unit at many places. Block 0 stands for the runtime: it has no code, and
//! branches to each of them. No register is live on those edges.

use cranelift_entity::{PrimaryMap, entity_impl};
use ehfuzz_ir::{FuncId, ValueId};
use iced_x86::{Code, ConditionCode};
use regalloc2::{Block, Operand, PRegSet, VReg};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::abi::Width;
use super::object::SymbolId;
use crate::regions::RegionId;

/// A place in a family's code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Label(u32);
entity_impl!(Label, "L");

/// A piece of a unit's frame.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct SlotId(u32);
entity_impl!(SlotId, "slot");

/// What an address counts from. `R` names a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Base<R> {
    Register(R),
    Slot(SlotId),
    /// What the runtime knows the frame by: the establisher frame, or the end of the x86 node.
    Frame,
    /// The arguments of the next call.
    Outgoing,
    /// The unit's own arguments.
    Incoming,
}

/// An operand of the encoded instruction. A register is an index into the allocator's operands.
#[derive(Clone, Copy, Debug)]
pub(super) enum Arg {
    Register(u8, Width),
    Immediate(i64),
    Memory(Base<u8>, i32),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Callee {
    Symbol(SymbolId),
    /// The address is the first operand.
    Register,
}

#[derive(Clone, Debug)]
pub(super) enum MachineOp {
    /// One machine instruction.
    Plain(Code, SmallVec<[Arg; 3]>),
    /// Defines a symbol's address.
    SymbolAddress(SymbolId, i32),
    /// Defines a label's address.
    LabelAddress(Label),
    /// Turns a function's frame into the address of its escaped local of this index.
    Recover(FuncId, u32),
    /// Copies the third operand, a double, over the first if the condition holds.
    MoveDoubleIf(ConditionCode),

    /// Lowers the stack by the accumulator, and defines it as the new memory's address.
    GrowStack,
    /// Records the stack pointer for the runtime, after it moved.
    StackMoved,
    /// A region's prolog. It defines the register arguments.
    Enter,
    /// Where the runtime resumes a region. It defines what the runtime passes.
    Resume,
    /// `pops` is the bytes that the callee pops.
    Call {
        callee: Callee,
        pops: i32,
        state: i32,
    },
    /// A region's epilog.
    Return {
        pops: i32,
    },
    Jump(Label),
    Branch(ConditionCode, Label, Label),
    Trap,
    /// The branch that ends block 0.
    Dispatch,
}

/// The member for `condition` of a family of encodings that are `step` apart and start with `first`.
pub(super) fn conditional(first: Code, step: usize, condition: ConditionCode) -> Code {
    Code::try_from(first as usize + step * (condition as usize - ConditionCode::o as usize))
        .unwrap_or(Code::INVALID)
}

pub(super) struct Inst {
    pub(super) kind: MachineOp,
    pub(super) operands: std::ops::Range<u32>,
    pub(super) clobbers: PRegSet,
}

pub(super) struct MachineBlock {
    pub(super) label: Label,
    pub(super) region: RegionId,
    pub(super) insts: std::ops::Range<usize>,
    pub(super) params: Vec<VReg>,
    /// What its jump passes to its successor's parameters.
    pub(super) args: Vec<VReg>,
    pub(super) successors: SmallVec<[Block; 2]>,
    pub(super) predecessors: SmallVec<[Block; 2]>,
}

/// Which part of the stack a slot must be in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Home {
    /// Anywhere in the unit's frame.
    Frame,
    /// At a constant distance from [`Base::Frame`], because a table gives its offset.
    Pinned,
    /// On the stack of this filter, which can run again before it returns.
    Filter(RegionId),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub(super) size: u64,
    pub(super) align: u64,
    pub(super) home: Home,
}

/// The code of one unit. Each region's blocks are adjacent.
#[derive(Default)]
pub(super) struct MachineFunction {
    pub(super) blocks: Vec<MachineBlock>,
    pub(super) insts: Vec<Inst>,
    pub(super) operands: Vec<Operand>,
    pub(super) vregs: usize,
    pub(super) slots: PrimaryMap<SlotId, Slot>,
    /// The slots of the static allocas of the unit's own function.
    pub(super) allocas: FxHashMap<ValueId, SlotId>,
    /// The operands of `llvm.localescape`.
    pub(super) escaped: Vec<SlotId>,
    /// The bytes of stack arguments that each region's calls need.
    pub(super) outgoing: PrimaryMap<RegionId, i32>,
    pub(super) has_dynamic_alloca: bool,
}

impl MachineFunction {
    /// Fills in the edges, once every label has its block. `entries` are the successors of block 0.
    pub(super) fn connect(&mut self, entries: &[Label]) {
        let blocks = self.blocks.iter().enumerate().skip(1);
        let block_of: FxHashMap<_, _> = blocks.map(|(index, block)| (block.label, index)).collect();
        for from in 0..self.blocks.len() {
            let targets: SmallVec<[Label; 2]> =
                match self.insts[self.blocks[from].insts.end - 1].kind {
                    MachineOp::Dispatch => entries.into(),
                    MachineOp::Jump(to) => [to][..].into(),
                    MachineOp::Branch(_, taken, otherwise) => [taken, otherwise].into(),
                    _ => continue,
                };
            for to in targets.iter().map(|label| block_of[label]) {
                self.blocks[from].successors.push(Block::new(to));
                self.blocks[to].predecessors.push(Block::new(from));
            }
        }
    }
}
