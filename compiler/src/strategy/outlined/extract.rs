//! Builds one function from each region of a prepared function, the function's own body included.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use ehfuzz_ir::{BlockId, Call, FuncId, Function, Module, Op, Operand, Type, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::capture::{CaptureBlock, Local, field};
use crate::Faults;
use crate::faults::BackendFault;
use crate::regions::{RegionId, Regions, Role};
use crate::strategy::{OutlinedHandler, Placement};

#[derive(Clone, Copy)]
pub(super) struct FrameIntrinsics {
    pub(super) escape: FuncId,
    pub(super) recover: FuncId,
    pub(super) address: FuncId,
}

pub(super) struct Extraction<'a> {
    pub(super) original: &'a Function,
    pub(super) regions: &'a Regions,
    pub(super) block: &'a CaptureBlock,
    /// The function that each region becomes.
    pub(super) functions: &'a PrimaryMap<RegionId, FuncId>,
    pub(super) intrinsics: FrameIntrinsics,
    pub(super) faults: Faults,
}

impl Extraction<'_> {
    pub(super) fn run(&self, module: &mut Module, placement: &mut Placement) {
        let mut children = SecondaryMap::<RegionId, Vec<RegionId>>::new();
        for (id, region) in self.regions.handlers() {
            children[region.parent].push(id);
        }
        for (region, &id) in self.functions {
            let function = &mut module.functions[id];
            function.layout.clear();
            function.blocks.clear();
            let (blocks, values, prelude) = Default::default();
            let mut copier =
                Copier { from: self, region, function, blocks, values, capture: None, prelude };
            for (stub, handler) in copier.run(&children[region]) {
                placement.handlers.insert((id, stub), handler);
            }
        }
    }

    /// Where the `catchret`s of a region lead, in the order of their indices.
    fn continuations(&self, region: RegionId) -> impl Iterator<Item = BlockId> + '_ {
        self.regions.list[region].blocks.iter().filter_map(|&block| {
            match *self.original.ending(block) {
                Op::CatchRet { to, .. } => Some(to),
                _ => None,
            }
        })
    }
}

/// Fills one function.
struct Copier<'a> {
    from: &'a Extraction<'a>,
    region: RegionId,
    function: &'a mut Function,
    /// The copies of the region's blocks, and the stubs of the handlers directly inside it.
    blocks: FxHashMap<BlockId, BlockId>,
    values: FxHashMap<ValueId, ValueId>,
    capture: Option<ValueId>,
    /// What goes at the top of the entry block: the capture block, its fields, private locals.
    prelude: Vec<ValueId>,
}

impl Copier<'_> {
    fn run(&mut self, children: &[RegionId]) -> Vec<(BlockId, OutlinedHandler)> {
        let (original, regions) = (self.from.original, &self.from.regions.list);
        let own = &regions[self.region];
        for &block in
            own.blocks.iter().chain(children.iter().map(|&child| &regions[child].entries[0]))
        {
            let copy = self.function.add_block();
            self.function[copy].name.clone_from(&original[block].name);
            self.function[copy].line = original[block].line;
            self.blocks.insert(block, copy);
        }
        if self.is_root() {
            self.make_capture_block();
        } else if own.entries.len() > 1 || !children.is_empty() {
            self.function.personality = original.personality;
        }

        let mut copies = self.copy_instructions();
        let stubs = children.iter().map(|&child| self.stub(child, &mut copies)).collect();
        let mut exits = 0;
        for copy in copies {
            let op = std::mem::replace(&mut self.function[copy].op, Op::Unreachable);
            self.function[copy].op = self.translate(op, &mut exits);
        }
        self.unwind_to_caller_where_the_pad_is_outside();
        let entry = self.function.entry();
        self.function[entry].insts.splice(0..0, std::mem::take(&mut self.prelude));
        stubs
    }

    fn is_root(&self) -> bool {
        self.region == RegionId::BODY
    }

    fn make_capture_block(&mut self) {
        let block = self.from.block;
        let alloca = Op::Alloca {
            ty: Type::array(block.size.max(1), Type::I8),
            count: None,
            align: block.align,
        };
        let capture = self.add_to_prelude(alloca, Type::Ptr, Some("capture"));
        let mut escape =
            Call::new(Operand::Function(self.from.intrinsics.escape), vec![capture.into()]);
        escape.fixed_args = Some(0);
        self.add_to_prelude(Op::Call(escape.into()), Type::Void, None);
        self.capture = Some(capture);
    }

    fn add_to_prelude(&mut self, op: Op, ty: Type, name: Option<&str>) -> ValueId {
        let value = self.function.create(op, ty);
        self.function[value].name = name.map(Into::into);
        self.prelude.push(value);
        value
    }

    /// Copies the region's instructions as they are. The root keeps its values' ids.
    fn copy_instructions(&mut self) -> Vec<ValueId> {
        let (original, own) = (self.from.original, &self.from.regions.list[self.region]);
        let mut stored = FxHashSet::default();
        let stale = self.is_root() && self.from.faults.has(BackendFault::StaleCapturedValue);
        let mut copies = Vec::new();
        for &block in &own.blocks {
            for &value in &original[block].insts {
                let dropped = match &original[value].op {
                    Op::Alloca { .. } => self.from.block.locals.contains_key(&value),
                    Op::Call(call) => call.direct() == Some(self.from.intrinsics.escape),
                    Op::Store { ptr: Operand::Value(local), .. } if stale => {
                        self.from.block.locals.contains_key(local) && !stored.insert(*local)
                    }
                    _ => Some(value) == own.pad,
                };
                if !dropped {
                    copies.push(self.copy(value, self.blocks[&block]));
                }
            }
        }
        copies
    }

    fn copy(&mut self, value: ValueId, into: BlockId) -> ValueId {
        let mut copy = value;
        if !self.is_root() {
            copy = self.function.values.push(self.from.original[value].clone());
            self.values.insert(value, copy);
        }
        self.function[into].insts.push(copy);
        copy
    }

    /// Makes a copied instruction speak of this function's blocks and values.
    fn translate(&mut self, mut op: Op, exits: &mut i32) -> Op {
        let own_pad = self.from.regions.list[self.region].pad;
        match &mut op {
            Op::CatchRet { pad, .. } if Some(*pad) == own_pad => {
                let ignored = self.from.faults.has(BackendFault::ContinuationIndexIgnored);
                *exits += 1;
                return Op::Ret(Some(Operand::i32(if ignored { 0 } else { *exits - 1 })));
            }
            Op::CleanupRet { .. } => return Op::Ret(None),
            Op::Call(call)
                if !self.is_root() && call.direct() == Some(self.from.intrinsics.address) =>
            {
                return Op::Freeze(self.function.params[0].into());
            }
            Op::Call(call) | Op::Invoke { call, .. } => {
                call.funclet = call.funclet.filter(|&pad| Some(pad) != own_pad)
            }
            Op::CatchSwitch { parent, .. } | Op::CleanupPad { parent, .. } => {
                *parent = parent.filter(|&pad| Some(pad) != own_pad)
            }
            Op::Phi(incoming) => {
                incoming.iter_mut().for_each(|(_, pred)| *pred = self.blocks[pred])
            }
            _ => {}
        }
        op.for_each_operand_mut(|operand| {
            if let Operand::Value(value) = *operand {
                *operand = self.value(value);
            }
        });
        if let Some(pad) = op.pad_use_mut() {
            *pad = self.values.get(pad).copied().unwrap_or(*pad);
        }
        // No edge leads to the entry, so it can stand for a pad outside this function.
        let outside = self.function.entry();
        op.edges_mut()
            .into_iter()
            .for_each(|(to, _)| *to = self.blocks.get(to).copied().unwrap_or(outside));
        op
    }

    fn unwind_to_caller_where_the_pad_is_outside(&mut self) {
        for block in self.function.layout.clone() {
            if crate::regions::unwind_target(self.function.ending(block))
                == Some(self.function.entry())
            {
                ehfuzz_ir::edit::unwind_to_caller(self.function, block);
            }
        }
    }

    fn value(&mut self, value: ValueId) -> Operand {
        if let Some(&known) = self.values.get(&value) {
            return known.into();
        }
        let inst = &self.from.original[value];
        let op = match self.from.block.locals.get(&value) {
            Some(&Local::Captured(offset)) => field(self.capture(), offset),
            Some(Local::Private(_)) => inst.op.clone(),
            None if self.is_root() => return value.into(),
            // Preparation leaves no other way across a region's border.
            None => return Operand::Poison(inst.ty.clone()),
        };
        let local = self.add_to_prelude(op, Type::Ptr, inst.name.as_deref());
        self.values.insert(value, local);
        local.into()
    }

    fn capture(&mut self) -> ValueId {
        self.capture.unwrap_or_else(|| {
            let root = Operand::Function(self.from.functions[RegionId::BODY]);
            let args = vec![root, self.function.params[0].into(), Operand::i32(0)];
            let recover = Call::new(Operand::Function(self.from.intrinsics.recover), args);
            let capture = self.add_to_prelude(Op::Call(recover.into()), Type::Ptr, Some("capture"));
            *self.capture.insert(capture)
        })
    }

    /// Fills the block of a handler's pad with a call of the handler. The pad joins `copies`.
    fn stub(&mut self, child: RegionId, copies: &mut Vec<ValueId>) -> (BlockId, OutlinedHandler) {
        let region = &self.from.regions.list[child];
        let (stub, handler) = (self.blocks[&region.entries[0]], self.from.functions[child]);
        let pad = self.copy(self.from.original[region.entries[0]].insts[0], stub);
        copies.push(pad);
        let in_funclet = |callee, args| {
            Box::new(Call { funclet: Some(pad), ..Call::new(Operand::Function(callee), args) })
        };
        let frame = match self.is_root() {
            true => self.function.append(
                stub,
                Op::Call(in_funclet(self.from.intrinsics.address, vec![])),
                Type::Ptr,
            ),
            false => self.function.params[0],
        };

        let unwind = region.unwind.and_then(|pad| self.blocks.get(&pad).copied());
        let (call, normal) = (
            in_funclet(handler, vec![frame.into()]),
            if unwind.is_some() { self.function.add_block() } else { stub },
        );
        let op = match unwind {
            Some(unwind) => Op::Invoke { call, normal, unwind },
            None => Op::Call(call),
        };
        let index = self.function.append(
            stub,
            op,
            if region.role == Role::Catch { Type::I32 } else { Type::Void },
        );

        let continuations: Vec<_> =
            self.from.continuations(child).map(|to| self.blocks[&to]).collect();
        let mut cases = Vec::new();
        for (case, &to) in (0..).zip(&continuations) {
            let exit = self.function.add_block();
            self.function.append(exit, Op::CatchRet { pad, to }, Type::Void);
            cases.push((Operand::i32(case), exit));
        }
        let ends_cleanup =
            |&block: &BlockId| matches!(self.from.original.ending(block), Op::CleanupRet { .. });
        let ending = match cases.pop() {
            Some((_, default)) => Op::Switch { value: index.into(), default, cases },
            None if region.blocks.iter().any(ends_cleanup) => Op::CleanupRet { pad, unwind },
            None => Op::Unreachable,
        };
        self.function.append(normal, ending, Type::Void);
        (stub, OutlinedHandler { function: handler, continuations })
    }
}
