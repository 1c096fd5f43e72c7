//! Makes a function fit for the Windows runtimes, which carry no register into a pad or out of a catch.
//!
//! Afterwards every block is in one region, no pad has a phi, and a value is used only where plain
//! branches lead from its definition; anything else goes through a slot. The result is valid IR.

mod demote;
mod pad_phis;
mod unshare;

use ehfuzz_ir::{
    Builtin, Call, Cfg, DataLayout, FuncId, Function, Module, Op, Operand, Personality, Type,
    ValueId, edit,
};
use rustc_hash::FxHashMap;

use crate::Faults;
use crate::error::{ErrorKind, Result};
use crate::regions::{Regions, Role, pads};

/// The most instructions that one function may grow to.
const MAX_INSTRUCTIONS: usize = 1 << 22;

/// What the preparation of one function depends on.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub(crate) layout: DataLayout,
    /// A static alloca with more alignment than this is reached by a pointer that is kept in a slot.
    pub(crate) largest_direct_align: u32,
    pub(crate) faults: Faults,
}

/// Prepares one function, and says whether that changed it.
pub(crate) fn prepare(module: &mut Module, id: FuncId, settings: Settings) -> Result<bool> {
    let pruned = edit::remove_unreachable_blocks(&mut module.functions[id]);
    let function = &module.functions[id];
    let personality = module.personality_of(function);
    if pads(function).next().is_none() {
        return Ok(drop_lifetimes_if_escaping(module, id) | pruned);
    }
    if personality.is_none() {
        return Err(ErrorKind::Internal.because("a function with pads has no personality"));
    }
    drop_lifetimes(module, id);
    let codes = calls_of(module, id, Builtin::ExceptionCode);

    let function = &mut module.functions[id];
    hoist_exception_codes(function, &codes);
    isolate_continuations(function);
    let mut slots = Slots { layout: settings.layout, made: Vec::new() };
    let phis = pad_phis::demote(function, &mut slots, settings.faults)?;
    demote::across_entries(function, &mut slots, &phis.homes, settings);
    phis.finish(function, &slots);
    let entry = function.entry();
    function[entry].insts.splice(0..0, slots.made);
    unshare::split_shared_blocks(function, personality)?;
    check(function, personality)?;
    Ok(true)
}

/// Copies of shared blocks, and stores for chains of pads, can grow with the square of a function.
fn check_growth(function: &Function) -> Result<()> {
    if function.values.len() > MAX_INSTRUCTIONS {
        return Err(ErrorKind::Limit
            .because(format!("the function grows past {MAX_INSTRUCTIONS} instructions")));
    }
    Ok(())
}

/// Makes the slots that values are demoted to, and the instructions that use them.
struct Slots {
    layout: DataLayout,
    made: Vec<ValueId>,
}

impl Slots {
    /// A slot never asks for more than a pointer's alignment, so that it does not realign the frame.
    fn align(&self, ty: &Type) -> u32 {
        self.layout.align_of(ty).map_or(1, |align| self.layout.pointer_bytes.min(align as u32))
    }

    fn make(&mut self, function: &mut Function, like: ValueId) -> ValueId {
        let ty = function[like].ty.clone();
        let slot =
            function.create(Op::Alloca { align: self.align(&ty), ty, count: None }, Type::Ptr);
        self.made.push(slot);
        slot
    }

    fn load_op(&self, ty: &Type, slot: ValueId) -> Op {
        Op::Load { ptr: slot.into(), volatile: false, align: self.align(ty) }
    }

    /// A load of a value of the same type as `like`.
    fn load(&self, function: &mut Function, like: ValueId, slot: ValueId) -> ValueId {
        let ty = function[like].ty.clone();
        function.create(self.load_op(&ty, slot), ty)
    }

    fn store(&self, function: &mut Function, value: Operand, slot: ValueId) -> ValueId {
        let align = self.align(&function.type_of(&value));
        function.create(Op::Store { value, ptr: slot.into(), volatile: false, align }, Type::Void)
    }
}

/// The calls and invokes of `builtin` in a function.
pub(crate) fn calls_of(module: &Module, id: FuncId, builtin: Builtin) -> Vec<ValueId> {
    let function = &module.functions[id];
    let is_wanted = |call: &Call| module.builtin_of(call) == Some(builtin);
    let values = function.insts().map(|(_, value)| value);
    values.filter(|&value| function[value].op.call().is_some_and(is_wanted)).collect()
}

/// Slots are not shared, so the markers have no use here; and they cannot name a field of a capture block.
fn drop_lifetimes(module: &mut Module, id: FuncId) -> bool {
    let mut markers = cranelift_entity::EntitySet::new();
    markers.extend(
        [Builtin::LifetimeStart, Builtin::LifetimeEnd]
            .into_iter()
            .flat_map(|marker| calls_of(module, id, marker)),
    );
    edit::remove_insts(&mut module.functions[id], |value, op| {
        markers.contains(value) && !op.is_terminator()
    })
}

fn drop_lifetimes_if_escaping(module: &mut Module, id: FuncId) -> bool {
    !crate::strategy::escaped_locals(module, &module.functions[id]).is_empty()
        && drop_lifetimes(module, id)
}

/// The exception's code is in a register only where the `__except` block starts, so it is read there.
fn hoist_exception_codes(function: &mut Function, calls: &[ValueId]) {
    if calls.is_empty() {
        return;
    }
    let block_of: FxHashMap<_, _> = pads(function).map(|(block, pad)| (pad, block)).collect();
    for &late in calls {
        let Op::Call(mut call) = function[late].op.clone() else { continue };
        call.funclet = call.args.first().and_then(Operand::as_value);
        if let Some(&block) = call.funclet.and_then(|pad| block_of.get(&pad)) {
            let early = function.insert(
                block,
                function.first_free_position(block),
                Op::Call(call),
                Type::I32,
            );
            function[late].op = Op::Freeze(early.into());
        }
    }
}

/// Gives each `catchret` a block that only the runtime enters, and each invoke with a result a block
/// of its own to return to.
fn isolate_continuations(function: &mut Function) {
    let cfg = Cfg::new(function);
    for block in function.layout.clone() {
        let has_result =
            function.terminator(block).is_some_and(|last| function[last].ty != Type::Void);
        let to = match *function.ending(block) {
            Op::CatchRet { to, .. } => to,
            Op::Invoke { normal, .. } if has_result => normal,
            _ => continue,
        };
        if cfg.in_edges(to).len() > 1 || !function.phis(to).is_empty() {
            edit::split_edge(function, block, 0);
        }
    }
}

/// Refuses what LLVM's rules allow and Windows cannot express.
fn check(function: &Function, personality: Option<Personality>) -> Result<()> {
    let refuse = |cause: &str, line| Err(ErrorKind::Refused.because(cause).at_line(line));
    let regions = Regions::new(function, personality);
    for (_, region) in regions.handlers() {
        let holds_pad = region.role == Role::Cleanup && region.entries.len() > 1;
        if holds_pad || regions.list[region.parent].role == Role::Cleanup {
            return refuse("a pad nests in a cleanup", function[region.entries[0]].line);
        }
        let mut insts = region
            .blocks
            .iter()
            .flat_map(|&block| &function[block].insts)
            .map(|&value| &function[value]);
        if let Some(alloca) = insts.find(|inst| matches!(inst.op, Op::Alloca { .. })) {
            return refuse("an alloca inside a handler would not outlive it", alloca.line);
        }
    }
    Ok(())
}
