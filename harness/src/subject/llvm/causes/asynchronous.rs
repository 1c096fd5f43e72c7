//! The faults that only asynchronous exception handling shows.
//!
//! A back end works out each instruction's region from the markers, and does so wrongly in several ways.
//! They have one remedy: an edge of its own for whatever may fault, and then no markers.

use ehfuzz_ir::edit::{Builder, replace_terminator, split_block};
use ehfuzz_ir::{
    AttrFlags, BlockId, Builtin, Call, Cfg, FuncId, Funclets, Function, Linkage, Module, Op,
    Operand, Personality, Region, Regions, Signature, Type, ValueId,
};

use super::{FailingInput, Remedy};
use crate::known::{self, KnownFault};
use crate::verdict::Symptom;

const PROBE: &str = "ehfuzz_probe";
const STATE_OUT_OF_RANGE: &str = "async-delete-in-except";
/// Where the crash of that fault comes.
const READS_STATES: [&str; 2] = ["Assembly Printer", "ForAsynchEH"];

pub(super) const REMEDIES: &[Remedy] = &[
    Remedy {
        fault: "async-state-not-stored",
        apply: |it| it.ran_wrongly_without_audit() && use_edges(it),
    },
    // For a program in which some access cannot be given an edge.
    Remedy {
        fault: "async-state-not-stored",
        apply: |it| {
            it.ran_wrongly_without_audit() && it.module.has_async_eh() && it.change_each(let_unwind)
        },
    },
    Remedy {
        fault: "async-states-numbered-wrongly",
        apply: |it| it.ran_wrongly_without_audit() && use_edges(it),
    },
    Remedy {
        fault: STATE_OUT_OF_RANGE,
        apply: |failing| {
            READS_STATES.iter().any(|it| failing.crash_says(it))
                && failing.module.uses_seh()
                && failing.module.clear_async_eh()
        },
    },
    Remedy {
        fault: "async-empty-cleanup-ends-try",
        apply: |it| it.ran() && it.module.has_async_eh() && it.change_each(fill_cleanups),
    },
];

/// The fault behind a crash on the module with this text, which no program of it has alone. This one
/// reads before the start of an array, so it crashes by luck, and no remedy could confirm it.
pub(in crate::subject::llvm) fn crash_by_luck(
    module: &str,
    symptom: &Symptom,
) -> Option<&'static KnownFault> {
    let personalities =
        [Personality::TableSeh, Personality::ExceptHandler3, Personality::ExceptHandler4];
    let has_trigger = module.contains("@llvm.seh.try.")
        && personalities.into_iter().filter_map(Personality::name).any(|it| module.contains(it));
    let fits = READS_STATES.iter().any(|it| symptom.message.contains(it));
    known::fault(STATE_OUT_OF_RANGE).filter(|_| has_trigger && fits)
}

fn use_edges(failing: &mut FailingInput) -> bool {
    let module = &mut failing.module;
    if !module.has_async_eh() || module.function_named(PROBE).is_some() {
        return false;
    }
    let found =
        module.definitions().map(|(id, it)| (id, accesses(module, it), markers(module, it)));
    let found: Vec<_> = found.collect();
    let probe = define_probe(module);
    for (id, accesses, markers) in found {
        let function = &mut module.functions[id];
        function.attrs.flags -= AttrFlags::NOUNWIND;
        for block in markers {
            if let &Op::Invoke { normal, .. } = function.ending(block) {
                replace_terminator(function, block, Op::Br(normal));
            }
        }
        // From the last, so that a split leaves the earlier places as they are.
        accesses.into_iter().rev().for_each(|it| it.give_edge(function, probe));
        let calls = function.values.values_mut().filter_map(|it| it.op.call_mut());
        calls.for_each(|call| call.attrs.flags -= AttrFlags::NOUNWIND);
    }
    // The flag alone has states numbered in that way. Only a `catch` needs it, to take a fault.
    if module.definitions().all(|it| module.personality_of(it.1).is_none_or(Personality::is_seh)) {
        module.clear_async_eh();
    }
    true
}

/// Says whether the function was `nounwind`.
fn let_unwind(function: &mut Function) -> bool {
    let was_nounwind = function.attrs.has(AttrFlags::NOUNWIND);
    function.attrs.flags -= AttrFlags::NOUNWIND;
    was_nounwind
}

/// A function that faults if an access through its argument would.
fn define_probe(module: &mut Module) -> FuncId {
    let signature = Signature::new(Type::Void, vec![Type::Ptr]);
    let id = module.declare(PROBE, signature, AttrFlags::UWTABLE);
    let function = &mut module.functions[id];
    function.symbol.linkage = Linkage::Internal;
    let (ptr, block) = (function.params[0].into(), function.add_block());
    let mut builder = Builder::at_end(function, block);
    builder.push(Op::Load { ptr, volatile: true, align: 0 }, Type::I8);
    builder.push_void(Op::Ret(None));
    id
}

/// The blocks that end in a marker.
fn markers(module: &Module, function: &Function) -> Vec<BlockId> {
    let is_marker = |call: &Call| module.builtin_of(call).is_some_and(Builtin::is_region_marker);
    function
        .layout
        .iter()
        .copied()
        .filter(|&it| function.ending(it).call().is_some_and(is_marker))
        .collect()
}

/// An instruction that may fault.
struct Access {
    block: BlockId,
    position: usize,
    funclet: Option<ValueId>,
    /// None if the exception goes to the caller.
    pad: Option<BlockId>,
}

impl Access {
    /// A call becomes an invoke, and any other access follows one of `probe`.
    fn give_edge(self, function: &mut Function, probe: FuncId) {
        let Access { block, position, funclet, pad } = self;
        let mut value = function[block].insts[position];
        if let Op::Load { ptr, .. } | Op::Store { ptr, .. } = &function[value].op {
            let call = Call { funclet, ..Call::new(Operand::Function(probe), vec![ptr.clone()]) };
            value = function.insert(block, position, Op::Call(Box::new(call)), Type::Void);
        }
        if let (Some(unwind), Op::Call(call)) = (pad, function[value].op.clone()) {
            let normal = split_block(function, block, position + 1);
            function[block].insts.pop();
            function[value].op =
                Op::Invoke { call: Box::new(Call { tail: None, ..*call }), normal, unwind };
        }
    }
}

fn accesses(module: &Module, function: &Function) -> Vec<Access> {
    let cfg = Cfg::new(function);
    let funclets = Funclets::new(function, &cfg);
    let regions = Regions::new(module, function, &cfg, &funclets);
    let may_fault = |op: &Op| match op {
        Op::Call(call) => {
            module.builtin_of(call).is_none()
                && !call.only_clobbers()
                && call.tail != Some("musttail")
        }
        Op::Load { ptr, volatile: true, .. } | Op::Store { ptr, volatile: true, .. } => {
            ptr.as_value().is_none_or(|it| !matches!(function[it].op, Op::Alloca { .. }))
        }
        _ => false,
    };
    let mut found = Vec::new();
    for &block in cfg.reverse_postorder().iter().filter(|_| function.personality.is_some()) {
        let pad = match regions.of(block) {
            Region::Pad(pad) if function.phis(pad).is_empty() => Some(pad),
            Region::Caller => None,
            Region::Pad(_) | Region::Unclear => continue,
        };
        let Some(funclet) = funclets.sole_owner(block) else { continue };
        // All the edges out of a cleanup must lead to one pad, which need not be its region's.
        if funclet.is_some_and(|it| matches!(function[it].op, Op::CleanupPad { .. })) {
            continue;
        }
        let insts = function[block].insts.iter().enumerate();
        let positions = insts.filter(|&(_, &it)| may_fault(&function[it].op));
        found.extend(positions.map(|(position, _)| Access { block, position, funclet, pad }));
    }
    found
}

/// Gives each cleanup code, so that it stays and its markers go on naming it.
fn fill_cleanups(function: &mut Function) -> bool {
    let mut changed = false;
    for block in function.layout.clone() {
        let is_cleanup = |&pad: &ValueId| matches!(function[pad].op, Op::CleanupPad { .. });
        let Some(pad) = function.pad(block).filter(is_cleanup) else { continue };
        let code = Op::Call(Box::new(Call { funclet: Some(pad), ..Call::clobbering(&[]) }));
        let position = function.first_free_position(block);
        if function[function[block].insts[position]].op != code {
            function.insert(block, position, code, Type::Void);
            changed = true;
        }
    }
    changed
}
