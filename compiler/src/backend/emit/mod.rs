//! Encodes a family's allocated code, and notes what its tables must say of it.
//!
//! Regions follow each other in one section, the function's body first, each in one piece. All that
//! differs between the architectures in how a region is entered and left is behind [`Convention`].

mod asm;
mod x64;
mod x86;

use cranelift_entity::SecondaryMap;
use ehfuzz_ir::{Arch, FuncId};
use iced_x86::{Code, ConditionCode, Register};
use regalloc2::{Allocation, Block, Edit, InstOrEdit, PReg, RegClass};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::asm::{Assembler, Operand, Reference, at};
use super::abi::{AX, Abi, BP, SP, Width, register};
use super::family::Part;
use super::frame::{Frame, Place, Stack};
use super::mir::{Arg, Base, Callee, Kind, Label, conditional};
use super::object::{Address, SectionKind, Sections, SymbolId, Symbols};
use super::regalloc::SPILL_BYTES;
use super::{AllocatedFamily, AllocatedUnit};
use crate::Faults;
use crate::error::{ErrorKind, Result};
use crate::faults::BackendFault;
use crate::regions::{RegionId, Role};

/// One thing that an x86-64 prolog did, which an unwind must undo.
#[derive(Clone, Copy)]
pub(super) enum PrologStep {
    Push(PReg),
    Allocate(i32),
    SetFramePointer(i32),
    SaveXmm(PReg, i32),
}

/// A call, from its first byte to its return address.
#[derive(Clone, Copy)]
pub(super) struct CallSite {
    pub(super) start: u32,
    pub(super) end: u32,
    pub(super) state: i32,
}

/// Offsets are in the text section.
pub(super) struct EmittedRegion<'a> {
    pub(super) part: &'a Part,
    pub(super) stack: &'a Stack,
    pub(super) start: u32,
    pub(super) end: u32,
    /// Each step, with the offset of the instruction after it.
    pub(super) prolog: Vec<(u32, PrologStep)>,
    pub(super) calls: Vec<CallSite>,
}

pub(super) struct Emitted<'a> {
    /// The comdat that the family is in.
    pub(super) group: Option<SymbolId>,
    pub(super) labels: SecondaryMap<Label, u32>,
    /// In the order of their addresses.
    pub(super) regions: Vec<EmittedRegion<'a>>,
    /// The offset of an x86 filter that accepts everything.
    pub(super) accept_all: u32,
}

/// How one architecture enters and leaves regions.
trait Convention {
    /// What a family needs before its first region.
    fn thunks(&self, emitter: &mut Emitter);
    fn prolog(&self, emitter: &mut Emitter);
    /// Undoes the prolog, up to the return instruction.
    fn epilog(&self, emitter: &mut Emitter);
    /// Repairs the frame's pointers where the runtime resumes a region.
    fn resume(&self, emitter: &mut Emitter);
    /// Lowers the stack pointer by the accumulator, touching each page.
    fn grow_stack(&self, emitter: &mut Emitter);
    fn stack_moved(&self, emitter: &mut Emitter);
}

struct Emitter<'a, 'w, 'm> {
    asm: Assembler<'w>,
    abi: &'w Abi,
    symbols: &'w mut Symbols<'m>,
    faults: Faults,
    convention: &'static dyn Convention,
    allocated: &'a AllocatedFamily<'a>,
    roots: &'w FxHashMap<FuncId, &'a AllocatedUnit>,
    unit: &'a AllocatedUnit,
    region_id: RegionId,
    region: EmittedRegion<'a>,
    /// Where the family's x86 tables will start, and what its node names as the handler.
    tables: Option<Address>,
    node_handler: Option<Address>,
    accept_all: u32,
}

/// `roots` has the first unit of every family in the module.
pub(super) fn family<'a>(
    allocated: &'a AllocatedFamily<'a>,
    roots: &FxHashMap<FuncId, &'a AllocatedUnit>,
    abi: &Abi,
    sections: &mut Sections,
    symbols: &mut Symbols,
    faults: Faults,
) -> Result<Emitted<'a>> {
    let family = &allocated.family;
    let group = symbols.group(&family.module.functions[family.root].symbol);
    let tables = family.scheme.map(|_| {
        let section = sections.get(SectionKind::Xdata, group);
        let start = section.align(4);
        section.address(start)
    });
    let unit = &allocated.units[0];
    let mut emitter = Emitter {
        asm: Assembler::new(abi, sections.get(SectionKind::Text, group)),
        abi,
        symbols,
        faults,
        convention: if abi.arch == Arch::X64 { &x64::X64 } else { &x86::X86 },
        allocated,
        roots,
        unit,
        region_id: RegionId::BODY,
        region: EmittedRegion::new(&family.units[0][RegionId::BODY], &unit.frame.stacks[RegionId::BODY], 0),
        tables,
        node_handler: None,
        accept_all: 0,
    };
    emitter.convention.thunks(&mut emitter);
    let regions = emitter.regions()?;
    Ok(Emitted { group, regions, accept_all: emitter.accept_all, labels: emitter.asm.finish()? })
}

impl<'a> EmittedRegion<'a> {
    fn new(part: &'a Part, stack: &'a Stack, start: u32) -> EmittedRegion<'a> {
        EmittedRegion { part, stack, start, end: start, prolog: Vec::new(), calls: Vec::new() }
    }
}

impl<'a> Emitter<'a, '_, '_> {
    fn regions(&mut self) -> Result<Vec<EmittedRegion<'a>>> {
        let mut done = Vec::new();
        let mut strays = Vec::new();
        for (parts, unit) in self.allocated.family.units.iter().zip(&self.allocated.units) {
            self.unit = unit;
            let order: Vec<usize> = (1..unit.code.blocks.len()).collect();
            for mut blocks in order.chunk_by(|&a, &b| unit.code.blocks[a].region == unit.code.blocks[b].region) {
                let id = unit.code.blocks[blocks[0]].region;
                if let (true, [kept @ .., last], 2..) = (self.is_in_frame(id) && self.faults.has(BackendFault::HandlerNotContiguous), blocks, blocks.len()) {
                    strays.push((&parts[id], unit, *last));
                    blocks = kept;
                }
                self.begin_region(&parts[id], id);
                self.name_region(done.len());
                self.blocks(blocks)?;
                let next = EmittedRegion::new(self.region.part, self.region.stack, 0);
                done.push(EmittedRegion { end: self.asm.offset(), ..std::mem::replace(&mut self.region, next) });
            }
        }
        for (part, unit, block) in strays {
            self.unit = unit;
            self.begin_region(part, unit.code.blocks[block].region);
            self.blocks(&[block])?;
        }
        Ok(done)
    }

    fn begin_region(&mut self, part: &'a Part, id: RegionId) {
        self.region_id = id;
        self.region = EmittedRegion::new(part, &self.unit.frame.stacks[id], self.asm.offset());
    }

    fn name_region(&mut self, index: usize) {
        let (family, part) = (&self.allocated.family, self.region.part);
        let function = &family.module.functions[part.function];
        if self.is_in_frame(self.region_id) {
            let name = format!("{}${}${index}", family.module.functions[family.root].name(), part.role);
            self.symbols.annotate(name, self.asm.address());
        } else {
            let symbol = self.symbols.function(part.function);
            self.symbols.define(symbol, self.asm.address(), function.symbol.linkage);
        }
    }

    /// Whether a region runs on the frame that another region built.
    fn is_in_frame(&self, region: RegionId) -> bool {
        region != RegionId::BODY
    }

    fn frame(&self) -> &'a Frame {
        &self.unit.frame
    }

    fn blocks(&mut self, blocks: &[usize]) -> Result<()> {
        let (code, allocation) = (&self.unit.code, &self.unit.allocation);
        for (position, &index) in blocks.iter().enumerate() {
            let next = blocks.get(position + 1).map(|&next| code.blocks[next].label);
            self.asm.bind(code.blocks[index].label);
            for item in allocation.block_insts_and_edits(code, Block::new(index)) {
                match item {
                    InstOrEdit::Edit(Edit::Move { from, to }) => self.copy(*from, *to),
                    InstOrEdit::Inst(inst) => {
                        let registers = allocation.inst_allocs(inst).iter().filter_map(|place| place.as_reg());
                        self.inst(&code.insts[inst.index()].kind, &registers.collect::<SmallVec<[_; 8]>>(), next)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn inst(&mut self, kind: &Kind, registers: &[PReg], next: Option<Label>) -> Result<()> {
        let full = |index: usize| self.abi.full(registers[index]);
        match *kind {
            Kind::Plain(code, ref args) => {
                let operands: SmallVec<[_; 3]> = args.iter().map(|&arg| self.operand(arg, registers)).collect();
                self.asm.op(code, &operands);
            }
            Kind::SymbolAddress(symbol, offset) => {
                self.asm.load_address(full(0), Reference::Linked(Address::Symbol(symbol, offset)));
            }
            Kind::LabelAddress(label) => self.asm.load_address(full(0), Reference::Label(label)),
            Kind::Recover(owner, index) => self.recover(full(0), full(1), owner, index)?,
            Kind::MoveDoubleIf(condition) => self.move_double_if(condition, registers[0], registers[2]),
            Kind::Remainder => self.remainder(),
            Kind::GrowStack => {
                self.convention.grow_stack(self);
                let overlaps = self.faults.has(BackendFault::AllocaOverlapsArguments);
                let start = if overlaps { 0 } else { self.region.stack.outgoing };
                self.asm.lea(self.abi.full(AX), at(self.abi.full(SP), start));
            }
            Kind::StackMoved => self.convention.stack_moved(self),
            Kind::Enter => self.convention.prolog(self),
            Kind::Resume => self.convention.resume(self),
            Kind::Call { callee, pops, state } => self.call(callee, pops, state),
            Kind::Return { pops } => {
                self.leave_call_behind();
                self.convention.epilog(self);
                match pops {
                    0 => self.asm.word_op(Code::Retnd, Code::Retnq, &[]),
                    _ => self.asm.op(Code::Retnd_imm16, &[Operand::Imm(pops.into())]),
                }
            }
            Kind::Jump(to) => self.jump(to, next),
            Kind::Branch(condition, taken, otherwise) if next == Some(taken) => {
                self.asm.jump_if(negation(condition), otherwise);
            }
            Kind::Branch(condition, taken, otherwise) => {
                self.asm.jump_if(condition, taken);
                self.jump(otherwise, next);
            }
            Kind::Trap => self.asm.op(Code::Int3, &[]),
            Kind::Dispatch => {}
        }
        Ok(())
    }

    fn jump(&mut self, to: Label, next: Option<Label>) {
        if next != Some(to) {
            self.asm.jump(Reference::Label(to));
        }
    }

    fn call(&mut self, callee: Callee, pops: i32, state: i32) {
        self.leave_call_behind();
        let start = self.asm.offset();
        match callee {
            Callee::Symbol(symbol) => self.asm.call(Address::Symbol(symbol, 0)),
            Callee::Register => self.asm.word_op(Code::Call_rm32, Code::Call_rm64, &[Operand::Reg(self.abi.full(AX))]),
        }
        self.region.calls.push(CallSite { start, end: self.asm.offset(), state });
        if pops > 0 {
            self.asm.sub(self.abi.full(SP), pops);
        }
    }

    /// On x86-64 the return address itself decides a frame's state, and a frame that is in its epilog
    /// gets no handler. So neither the next call nor the epilog may start at a return address.
    fn leave_call_behind(&mut self) {
        let adjacent = self.region.calls.last().is_some_and(|call| call.end == self.asm.offset());
        if adjacent && self.abi.arch == Arch::X64 && !self.faults.has(BackendFault::NoNopAfterCall) {
            self.asm.op(Code::Nopd, &[]);
        }
    }

    fn call_stack_probe(&mut self) {
        let probe = self.symbols.runtime(self.abi.stack_probe);
        self.asm.call(Address::Symbol(probe, 0));
    }

    /// Lowers the stack pointer in a prolog.
    fn allocate_stack(&mut self, size: i32) {
        if size >= super::abi::PAGE {
            self.asm.op(Code::Mov_r32_imm32, &[Operand::Reg(Register::EAX), Operand::Imm(size.into())]);
            self.convention.grow_stack(self);
        } else if size > 0 {
            self.asm.sub(self.abi.full(SP), size);
        }
    }

    /// Derives the base pointer of a realigned frame from the frame pointer.
    fn align_base_pointer(&mut self) {
        if let Some(realignment) = self.frame().realignment {
            let base = self.abi.full(self.abi.base_pointer);
            self.asm.lea(base, self.place(Place::Fixed(realignment.from), 0));
            self.asm.round_down(base, realignment.align);
        }
    }

    fn pop_all(&mut self) {
        for &reg in self.region.stack.pushes.iter().rev() {
            self.asm.word_op(Code::Pop_r32, Code::Pop_r64, &[Operand::Reg(self.abi.full(reg))]);
        }
    }

    /// Points the stack pointer at the pushed registers.
    fn release_stack(&mut self) {
        let (sp, size) = (self.abi.full(SP), self.region.stack.size);
        if self.frame().frame_pointer.is_some() && !self.is_in_frame(self.region_id) {
            self.asm.lea(sp, self.place(Place::Fixed(size), 0));
        } else if size > 0 {
            self.asm.add(sp, size);
        }
    }

    fn place(&self, place: Place, offset: i32) -> Operand {
        let (base, bias) = match (place, self.frame().frame_pointer) {
            (Place::Fixed(_), Some(bias)) => (BP, bias),
            (Place::Aligned(_), _) => (self.abi.base_pointer, 0),
            _ => (SP, 0),
        };
        at(self.abi.full(base), (place.offset() - bias).wrapping_add(offset))
    }

    fn operand(&self, arg: Arg, registers: &[PReg]) -> Operand {
        match arg {
            Arg::Register(index, width) => Operand::Reg(register(registers[index as usize], width)),
            Arg::Immediate(value) => Operand::Imm(value),
            Arg::Memory(base, offset) => match base {
                Base::Register(index) => at(self.abi.full(registers[index as usize]), offset),
                Base::Slot(slot) => self.place(self.frame().slots[slot], offset),
                Base::Frame => self.place(self.frame().anchor, offset),
                Base::Outgoing => at(self.abi.full(SP), offset),
                Base::Incoming => self.place(Place::Fixed(self.region.stack.incoming(self.abi)), offset),
            },
        }
    }

    /// A move that the allocator asked for. It is never between two spill slots.
    fn copy(&mut self, from: Allocation, to: Allocation) {
        let locate = |place: Allocation| match place.as_reg() {
            Some(reg) => Operand::Reg(self.abi.full(reg)),
            None => self.place(self.region.stack.spills, place.index() as i32 * SPILL_BYTES),
        };
        let is_double = from.as_reg().or(to.as_reg()).is_some_and(|reg| reg.class() == RegClass::Float);
        let code = match (is_double, from.is_reg(), to.is_reg()) {
            (true, true, true) => Code::Movaps_xmm_xmmm128,
            (true, true, false) => Code::Movsd_xmmm64_xmm,
            (true, false, _) => Code::Movsd_xmm_xmmm64,
            (false, _, true) => self.abi.width.pick(Code::Mov_r32_rm32, Code::Mov_r64_rm64),
            (false, _, false) => self.abi.width.pick(Code::Mov_rm32_r32, Code::Mov_rm64_r64),
        };
        let operands = [locate(to), locate(from)];
        self.asm.op(code, &operands);
    }

    /// Finds an escaped local of `owner` from what the runtime knows that function's frame by.
    fn recover(&mut self, to: Register, anchor: Register, owner: FuncId, index: u32) -> Result<()> {
        let found = self.roots.get(&owner).and_then(|unit| Some((&unit.frame, *unit.code.escaped.get(index as usize)?)));
        let Some((frame, slot)) = found else {
            let name = self.allocated.family.module.functions[owner].name();
            return Err(ErrorKind::Refused.because(format!("@{name} has no escaped local {index}")));
        };
        let is_capture_block = self.allocated.family.placement.has_capture_block(owner);
        let unaware = is_capture_block && self.faults.has(BackendFault::CaptureFromWrongPointer);
        match (frame.anchor, frame.slots[slot], frame.realignment) {
            (Place::Fixed(start), Place::Aligned(offset), Some(realignment)) if !unaware => {
                self.asm.lea(to, at(anchor, realignment.from - start));
                self.asm.round_down(to, realignment.align);
                self.asm.lea(to, at(to, offset));
            }
            (start, local, _) => self.asm.lea(to, at(anchor, local.offset() - start.offset())),
        }
        Ok(())
    }

    fn move_double_if(&mut self, condition: ConditionCode, to: PReg, from: PReg) {
        let needs_prefix = to.hw_enc().max(from.hw_enc()) >= 8;
        self.asm.hop_if(negation(condition), 3 + i32::from(needs_prefix));
        let operands = [to, from].map(|reg| Operand::Reg(register(reg, Width::Qword)));
        self.asm.op(Code::Movaps_xmm_xmmm128, &operands);
    }

    /// `fprem` reduces step by step, and says in its status whether it is done.
    fn remainder(&mut self) {
        const INCOMPLETE: i64 = 1 << 10;
        let start = self.asm.offset();
        self.asm.op(Code::Fprem, &[]);
        self.asm.op(Code::Fnstsw_AX, &[Operand::Reg(Register::AX)]);
        self.asm.op(Code::Test_EAX_imm32, &[Operand::Reg(Register::EAX), Operand::Imm(INCOMPLETE)]);
        self.asm.hop_if(ConditionCode::ne, start as i32 - self.asm.offset() as i32 - 2);
        self.asm.op(Code::Fstp_sti, &[Operand::Reg(Register::ST1)]);
    }

    fn is_function(&self) -> bool {
        self.region.part.role == Role::Function
    }
}

fn negation(condition: ConditionCode) -> ConditionCode {
    conditional(Code::Seto_rm8, 1, condition).negate_condition_code().condition_code()
}
