//! Appends machine instructions and blocks.

use cranelift_entity::EntityRef;
use iced_x86::Code;
use regalloc2::{Operand, PReg, PRegSet, RegClass, VReg};
use smallvec::SmallVec;

use super::Selector;
use super::value::Word;
use crate::backend::abi::Width;
use crate::backend::mir::{Arg, Base, Inst, Label, MachineBlock, MachineOp};
use crate::faults::BackendFault;

/// A memory operand.
#[derive(Clone, Copy)]
pub(super) struct Memory(pub(super) Base<VReg>, pub(super) i32);

impl Memory {
    pub(super) fn plus(self, bytes: i32) -> Memory {
        Memory(self.0, self.1.wrapping_add(bytes))
    }
}

/// An operand of an instruction, with what the allocator must know of it.
#[derive(Clone, Copy)]
pub(super) enum Use {
    Read(VReg, Width),
    Write(VReg, Width),
    /// The first operand of a two-address instruction: the result, and the value that it replaces.
    Modify(VReg, VReg, Width),
    /// A register with a constraint of its own.
    Constrained(Operand, Width),
    /// A register that the encoding implies.
    Implied(Operand),
    Immediate(i64),
    At(Memory),
}

impl Selector<'_, '_> {
    pub(super) fn new_label(&mut self) -> Label {
        *self.labels += 1;
        Label::new(*self.labels - 1)
    }

    /// The caller checks the count against the allocator's limit at the end.
    pub(super) fn new_register(&mut self, class: RegClass) -> VReg {
        self.code.vregs += 1;
        VReg::new((self.code.vregs - 1).min(VReg::MAX - 1), class)
    }

    pub(super) fn begin_block(&mut self, label: Label) {
        let start = self.code.insts.len();
        self.code.blocks.push(MachineBlock {
            label,
            region: self.region,
            insts: start..start,
            params: Vec::new(),
            args: Vec::new(),
            successors: SmallVec::new(),
            predecessors: SmallVec::new(),
        });
        self.known_anchors.clear();
        if !self.faults.has(BackendFault::StateKnownAcrossBlocks) {
            self.stored_state = None;
        }
    }

    pub(super) fn current_block(&mut self) -> &mut MachineBlock {
        let last = self.code.blocks.len() - 1;
        &mut self.code.blocks[last]
    }

    pub(super) fn push(&mut self, kind: MachineOp, operands: &[Operand]) {
        self.push_clobbering(kind, operands, PRegSet::empty());
    }

    pub(super) fn push_clobbering(
        &mut self,
        kind: MachineOp,
        operands: &[Operand],
        clobbers: PRegSet,
    ) {
        let start = self.code.operands.len() as u32;
        self.code.operands.extend(operands);
        self.code.insts.push(Inst {
            kind,
            operands: start..start + operands.len() as u32,
            clobbers,
        });
        self.current_block().insts.end += 1;
    }

    pub(super) fn emit(&mut self, code: Code, uses: &[Use]) {
        let mut operands = SmallVec::<[Operand; 6]>::new();
        let mut args = SmallVec::new();
        for &item in uses {
            let index = operands.len() as u8;
            let mut register = |operand, width| {
                operands.push(operand);
                Arg::Register(index, width)
            };
            args.push(match item {
                Use::Read(reg, width) => register(Operand::reg_use(reg), width),
                Use::Write(reg, width) => register(Operand::reg_def(reg), width),
                Use::Constrained(operand, width) => register(operand, width),
                Use::Modify(result, old, width) => {
                    let arg = register(Operand::reg_reuse_def(result, index as usize + 1), width);
                    operands.push(Operand::reg_use(old));
                    arg
                }
                Use::Implied(operand) => {
                    operands.push(operand);
                    continue;
                }
                Use::Immediate(value) => Arg::Immediate(value),
                Use::At(Memory(base, offset)) => {
                    let base = match base {
                        Base::Register(reg) => {
                            operands.push(Operand::reg_use(reg));
                            Base::Register(index)
                        }
                        Base::Slot(slot) => Base::Slot(slot),
                        Base::Frame => Base::Frame,
                        Base::Outgoing => Base::Outgoing,
                        Base::Incoming => Base::Incoming,
                    };
                    Arg::Memory(base, offset)
                }
            });
        }
        self.push(MachineOp::Plain(code, args), &operands);
    }

    /// Emits `code result, source` and returns the result.
    pub(super) fn produce(
        &mut self,
        code: Code,
        class: RegClass,
        width: Width,
        source: Use,
    ) -> VReg {
        let result = self.new_register(class);
        self.emit(code, &[Use::Write(result, width), source]);
        result
    }

    /// Emits the two-address `code old, source` and returns the new value.
    pub(super) fn modify(&mut self, code: Code, width: Width, old: VReg, source: Use) -> VReg {
        let result = self.new_register(old.class());
        self.emit(code, &[Use::Modify(result, old, width), source]);
        result
    }

    /// A use of `word` in the register `fixed`.
    pub(super) fn fixed_use(&mut self, word: Word, fixed: PReg) -> Operand {
        Operand::reg_fixed_use(self.register(word), fixed)
    }

    /// A definition of a new value in the register `fixed`.
    pub(super) fn fixed_def(&mut self, fixed: PReg) -> Operand {
        Operand::reg_fixed_def(self.new_register(fixed.class()), fixed)
    }
}
