//! Instruction selection: one walk over a unit's blocks, each after its dominators.
//!
//! A value is a list of machine [`Word`]s. An integer is kept zero-extended to 32 or 64 bits, in two
//! words on x86 if it needs them. Constants and addresses in the frame are not kept in registers but
//! made again at each use, which is why they survive an unwind without being demoted.

mod builder;
mod call;
mod compare;
mod control;
mod convention;
mod float;
mod frame;
mod integer;
mod intrinsic;
mod memory;
mod parameters;
mod value;

use cranelift_entity::SecondaryMap;
use ehfuzz_ir::{BinaryOp, BlockId, FuncId, Function, Module, Op, Type, ValueId};
use regalloc2::VReg;
use smallvec::SmallVec;

use self::value::{Anchor, Value, Word};
use super::abi::Abi;
use super::family::{Family, Part, Unit};
use super::mir::{Label, MachineFunction, MachineOp, SlotId};
use super::object::Symbols;
use super::states::States;
use crate::Faults;
use crate::error::{ErrorKind, Result, unsupported};
use crate::regions::RegionId;

/// What is known of the IR function that is being read.
struct Source<'a> {
    id: FuncId,
    function: &'a Function,
    values: SecondaryMap<ValueId, Option<Value>>,
    uses: SecondaryMap<ValueId, u32>,
    in_edges: SecondaryMap<BlockId, u32>,
}

impl<'a> Source<'a> {
    fn new(module: &'a Module, id: FuncId) -> Source<'a> {
        let function = &module.functions[id];
        let mut uses = SecondaryMap::with_capacity(function.values.len());
        let mut in_edges = SecondaryMap::with_capacity(function.blocks.len());
        for (_, value) in function.insts() {
            function[value].op.for_each_use(|used| uses[used] += 1);
        }
        for (to, _) in function.layout.iter().flat_map(|&block| function.out_edges(block)) {
            in_edges[to] += 1;
        }
        Source {
            id,
            function,
            values: SecondaryMap::with_capacity(function.values.len()),
            uses,
            in_edges,
        }
    }
}

struct Selector<'a, 'm> {
    family: &'a Family<'a>,
    module: &'a Module,
    states: &'a States,
    abi: &'a Abi,
    symbols: &'a mut Symbols<'m>,
    /// How many labels the family has so far.
    labels: &'a mut usize,
    faults: Faults,
    code: MachineFunction,
    /// The blocks that the runtime or a caller enters.
    entries: Vec<Label>,
    source: Source<'a>,
    region: RegionId,
    part: &'a Part,
    /// Eight bytes for moves between register files.
    scratch: Option<SlotId>,
    /// Holds the `sret` parameter, which the function also returns.
    result_address: Option<builder::Memory>,
    /// Where a landingpad puts what the runtime gives it.
    landing_slot: Option<SlotId>,
    /// The addresses that are in registers in this machine block.
    known_anchors: SmallVec<[(Anchor, VReg); 4]>,
    /// The state that this block last stored in the x86 node.
    stored_state: Option<i32>,
    /// The continuation that a catch last returned.
    last_continuation: Option<Label>,
}

pub(super) fn unit<'a>(
    family: &'a Family<'a>,
    unit: &'a Unit,
    states: &'a States,
    abi: &'a Abi,
    symbols: &'a mut Symbols<'_>,
    labels: &'a mut usize,
    faults: Faults,
) -> Result<MachineFunction> {
    let part = &unit[RegionId::BODY];
    let mut selector = Selector {
        family,
        module: family.module,
        states,
        abi,
        symbols,
        labels,
        faults,
        code: MachineFunction::default(),
        entries: Vec::new(),
        source: Source::new(family.module, part.function),
        region: RegionId::BODY,
        part,
        scratch: None,
        landing_slot: None,
        result_address: None,
        known_anchors: SmallVec::new(),
        stored_state: None,
        last_continuation: None,
    };
    let runtime = selector.new_label();
    selector.begin_block(runtime);
    selector.push(MachineOp::Dispatch, &[]);
    for (region, part) in unit {
        selector.select_region(region, part)?;
    }
    if selector.code.vregs >= VReg::MAX {
        return Err(ErrorKind::Limit.because(format!("more than {} virtual registers", VReg::MAX)));
    }
    selector.code.connect(&selector.entries);
    Ok(selector.code)
}

impl<'a> Selector<'a, '_> {
    fn select_region(&mut self, region: RegionId, part: &'a Part) -> Result<()> {
        if part.function != self.source.id {
            self.source = Source::new(self.module, part.function);
            self.scratch = None;
        }
        (self.region, self.part) = (region, part);
        self.code.outgoing.push(0);
        if part.source == RegionId::BODY {
            self.place_allocas()?;
        }
        let source = &self.family.members[&part.function].regions.list[part.source];
        let mut is_entry = cranelift_entity::EntitySet::new();
        is_entry.extend(source.entries.iter().copied());
        source
            .blocks
            .iter()
            .try_for_each(|&block| self.select_block(block, is_entry.contains(block)))
    }

    fn select_block(&mut self, block: BlockId, is_entry: bool) -> Result<()> {
        let function = self.source.function;
        if function.is_catchswitch(block) {
            return Ok(());
        }
        let label = self.label(block);
        self.begin_block(label);
        if label == self.part.start {
            self.entries.push(label);
            self.enter()?;
        } else if is_entry {
            self.resume(label, function.pad(block))?;
        }

        let insts = &function[block].insts;
        for (position, &value) in insts.iter().enumerate() {
            let next = insts.get(position + 1).map(|&next| &function[next].op);
            if !self.is_folded_into(value, next) {
                self.select_inst(block, value)
                    .map_err(|error| error.at_line(function[value].line))?;
            }
        }
        Ok(())
    }

    /// A comparison whose only use is the next instruction's condition leaves its result in the flags.
    fn is_folded_into(&self, value: ValueId, next: Option<&Op>) -> bool {
        matches!(self.source.function[value].op, Op::ICmp { .. })
            && self.source.uses[value] == 1
            && matches!(next, Some(Op::CondBr { condition, .. } | Op::Select { condition, .. })
                if condition.as_value() == Some(value))
    }

    fn select_inst(&mut self, block: BlockId, value: ValueId) -> Result<()> {
        let inst = &self.source.function[value];
        let result = match &inst.op {
            Op::Phi(_) => {
                let params = self.fresh_registers(&inst.ty)?;
                self.current_block().params.extend(&params);
                params.into_iter().map(Word::Register).collect()
            }
            Op::Alloca { .. } if self.source.values[value].is_some() => return Ok(()),
            Op::Alloca { ty, count, align } => self.dynamic_alloca(ty, count.as_ref(), *align)?,
            Op::Call(call) => self.call(call, &inst.ty, None)?,
            Op::Invoke { call, normal, unwind } => {
                self.source.values[value] = Some(self.call(call, &inst.ty, Some(*unwind))?);
                return self.jump(block, *normal);
            }
            op if op.is_terminator() => return self.terminate(block, op),
            op if op.is_pad() => return Ok(()),
            op => self.compute(op, &inst.ty)?,
        };
        self.source.values[value] = Some(result);
        Ok(())
    }

    /// Selects an instruction or a constant expression that does not change the flow of control.
    fn compute(&mut self, op: &Op, ty: &Type) -> Result<Value> {
        Ok(match op {
            Op::Binary { op: BinaryOp::FRem, lhs, rhs, .. } => {
                let args = [self.double(lhs)?, self.double(rhs)?].map(Word::Register);
                self.call_runtime("fmod", &args, ty)?
            }
            Op::Binary { op, lhs, rhs, .. } if *ty == Type::Double => {
                let (lhs, rhs) = (self.double(lhs)?, self.double(rhs)?);
                Word::Register(self.float_binary(*op, lhs, rhs)).into()
            }
            Op::Binary { op, lhs, rhs, .. } => {
                let (lhs, rhs) = (self.int(lhs)?, self.int(rhs)?);
                self.binary(*op, lhs, rhs).into()
            }
            Op::FNeg(value) => {
                let value = self.double(value)?;
                Word::Register(self.negate(value)).into()
            }
            Op::ICmp { predicate, lhs, rhs, .. } => {
                let (lhs, rhs) = (self.int(lhs)?, self.int(rhs)?);
                self.test(*predicate, lhs, rhs).into()
            }
            Op::FCmp { predicate, lhs, rhs } => {
                let (lhs, rhs) = (self.double(lhs)?, self.double(rhs)?);
                self.float_test(*predicate, lhs, rhs).into()
            }
            Op::Cast { op, value, .. } => self.cast(*op, value, ty)?,
            Op::Select { condition, if_true, if_false } => {
                let (if_true, if_false) = (self.registers(if_true)?, self.registers(if_false)?);
                let holds = self.condition(condition)?;
                if_true
                    .into_iter()
                    .zip(if_false)
                    .map(|(yes, no)| self.move_if(holds, yes, no))
                    .collect()
            }
            Op::Freeze(value) => self.value(value)?,
            Op::Load { ptr, .. } => {
                let address = self.pointer(ptr)?;
                self.load(address, ty)?
            }
            Op::Store { value, ptr, .. } => {
                let (ty, words) = (self.source.function.type_of(value), self.value(value)?);
                let address = self.pointer(ptr)?;
                self.store(address, &ty, &words)?;
                Value::new()
            }
            Op::Gep { source, base, indices, .. } => self.gep(source, base, indices)?.into(),
            Op::ExtractValue { aggregate, indices } => {
                let range = self.member_words(aggregate, indices)?;
                self.value(aggregate)?[range].iter().copied().collect()
            }
            Op::InsertValue { aggregate, value, indices } => {
                let (range, mut words) =
                    (self.member_words(aggregate, indices)?, self.value(aggregate)?);
                words[range].copy_from_slice(&self.value(value)?);
                words
            }
            Op::Opaque(opaque) => {
                return unsupported(format!("the instruction `{}`", opaque.opcode));
            }
            _ => return Err(ErrorKind::Internal.because("an instruction is out of place")),
        })
    }

    fn label(&self, block: BlockId) -> Label {
        self.family.label(self.source.id, block)
    }
}
