//! The faults of `llc` that are understood.

use ehfuzz_emu::Check;
use ehfuzz_ir::{
    Builtin, DataLayout, FuncId, Function, Module, Op, Operand, Personality, Type, ValueId,
};

use super::{FailingInput, Remedy, arena};
use crate::judge::WRONG_PATH;
use crate::subject::llvm::prepare::drop_result_range;

/// The alignment of the stack at a call on x64 and ARM64.
pub(super) const STACK_ALIGN: u32 = 16;
const REGISTER_ARGUMENTS: usize = 4;
const REALIGN_FLAG: &str = "-stackrealign";
const FORCED_REALIGNMENT: &str = "\"stackrealign\"";
const NO_REALIGNMENT: &str = "\"no-realign-stack\"";
pub(super) const FAST_ALLOCATOR_FLAG: &str = "-regalloc=fast";

pub(super) const REMEDIES: &[Remedy] = &[
    Remedy { fault: "stack-leak-per-catch", apply: stack_leak },
    Remedy { fault: "funclet-xmm-slot", apply: xmm_slot_overlaps_argument },
    Remedy { fault: "funclet-with-dynamic-alloca", apply: funclet_moves_stack },
    Remedy { fault: "funclet-push-for-size", apply: funclet_pushes },
    Remedy { fault: "catch-emitted-in-parent", apply: funclet_entry_comes_late },
    Remedy {
        fault: "catch-placed-in-parent",
        apply: |failing| {
            let is_misplaced = failing.violation().is_some()
                || failing.module.definitions().any(|it| it.1.entry_count.is_some())
                || failing.has_flag("-enable-ext-tsp-block-placement");
            is_misplaced && funclet_entry_comes_late(failing)
        },
    },
    Remedy { fault: "filter-in-realigned-frame", apply: realigned_filter },
    Remedy { fault: "finally-in-frame-realigned-late", apply: late_realignment },
    Remedy { fault: "cookie-in-realigned-frame", apply: realigned_cookie },
    Remedy { fault: "fast-regalloc-landingpad", apply: fast_allocator_skips_reload },
    Remedy { fault: "zero-made-after-invoke", apply: zero_after_invoke },
    Remedy {
        fault: "copy-sunk-into-landingpad",
        apply: |failing| failing.ran_wrongly_without_audit() && failing.has_landingpad(),
    },
];

impl FailingInput {
    /// The machine check that failed, the function in which it did, and whether in a funclet.
    pub(super) fn violation(&self) -> Option<(Check, FuncId, bool)> {
        let violation = self.symptom.violation.as_ref()?;
        let symbol = violation.place.symbol.as_deref()?;
        let parent = funclet_parent(symbol);
        Some((violation.check, self.owner_of(parent.unwrap_or(symbol))?, parent.is_some()))
    }

    /// The function of this name, or the one that has a section such as `f.cold` or `f.__part.1`.
    fn owner_of(&self, symbol: &str) -> Option<FuncId> {
        std::iter::successors(Some(symbol), |name| Some(name.rsplit_once('.')?.0))
            .find_map(|stem| self.module.function_named(stem))
    }

    /// The function in a funclet of which the unwind info was wrong.
    fn lost_funclet(&self) -> Option<FuncId> {
        let (check, function, in_funclet) = self.violation()?;
        let is_lost = matches!(check, Check::WrongUnwind { .. } | Check::UnusableUnwind);
        (is_lost && in_funclet).then_some(function)
    }

    fn has_landingpad(&self) -> bool {
        self.module.functions.values().flat_map(ops).any(|op| matches!(op, Op::LandingPad { .. }))
    }

    pub(super) fn has_flag(&self, wanted: &str) -> bool {
        self.flags.iter().flat_map(|flag| flag.split_whitespace()).any(|flag| flag == wanted)
    }

    /// False if it was there already.
    pub(super) fn add_flag(&mut self, flag: &str) -> bool {
        let is_new = !self.has_flag(flag);
        self.flags.extend(is_new.then(|| flag.to_owned()));
        is_new
    }

    /// False if it was not there.
    pub(super) fn drop_flag(&mut self, flag: &str) -> bool {
        let was_there = self.has_flag(flag);
        if was_there {
            let words = self.flags.iter().flat_map(|it| it.split_whitespace());
            self.flags = words.filter(|&word| word != flag).map(String::from).collect();
        }
        was_there
    }

    pub(super) fn realigns(&self, function: &Function) -> bool {
        self.has_flag(REALIGN_FLAG)
            || function.attrs.other.iter().any(|it| &**it == FORCED_REALIGNMENT)
            || ops(function)
                .any(|op| matches!(op, Op::Alloca { align, .. } if *align > STACK_ALIGN))
    }

    /// False if it was forbidden in all of them already.
    pub(super) fn forbid_realignment(&mut self, functions: &[FuncId]) -> bool {
        let mut changed = false;
        for &id in functions {
            let function = &mut self.module.functions[id];
            if !may_not_realign(function) {
                function.attrs.other.push(NO_REALIGNMENT.into());
                changed = true;
            }
        }
        changed
    }

    /// Whether a run went wrong and broke no rule of the ABI.
    pub(super) fn ran_wrongly(&self) -> bool {
        self.ran() && self.symptom.violation.is_none()
    }

    /// Whether a run goes wrong in more than its tables between calls.
    pub(super) fn ran_wrongly_without_audit(&self) -> bool {
        self.ran() && !self.symptom.needs_audit
    }

    /// Calls `change` for each definition, and says whether it changed any.
    pub(super) fn change_each(&mut self, change: fn(&mut Function) -> bool) -> bool {
        let definitions = self.module.functions.values_mut().filter(|it| !it.is_declaration());
        definitions.fold(false, |changed, function| change(function) | changed)
    }

    pub(super) fn make_static(&mut self, function: FuncId) -> bool {
        arena::make_static(&mut self.module, function, DataLayout::of(self.target))
    }
}

pub(super) fn may_not_realign(function: &Function) -> bool {
    function.attrs.other.iter().any(|it| &**it == NO_REALIGNMENT)
}

/// The function in the name of a funclet, such as `?catch$3@?0?f@4HA`.
fn funclet_parent(symbol: &str) -> Option<&str> {
    symbol.split_once("@?0?")?.1.strip_suffix("@4HA")
}

pub(super) fn calls(module: &Module, function: &Function, builtin: Builtin) -> bool {
    ops(function).filter_map(Op::call).any(|call| module.builtin_of(call) == Some(builtin))
}

pub(crate) fn ops(function: &Function) -> impl Iterator<Item = &Op> {
    function.insts().map(|(_, value)| &function[value].op)
}

fn stack_leak(failing: &mut FailingInput) -> bool {
    let Some((Check::StackLeak(_), function, _)) = failing.violation() else { return false };
    failing.make_static(function)
}

/// The slot is misplaced if the longest list of arguments has an odd length, so each gets one more.
/// The check may fire outside the funclet's name, since branch folding can move its end to the parent.
fn xmm_slot_overlaps_argument(failing: &mut FailingInput) -> bool {
    let Some((
        Check::WrongUnwind { register, .. } | Check::CalleeSaved { register, .. },
        id,
        in_funclet,
    )) = failing.violation()
    else {
        return false;
    };
    if !in_funclet && !has_long_funclet(&failing.module.functions[id]) {
        return false;
    }
    let (module, function) = (&failing.module, &failing.module.functions[id]);
    let is_odd = |&value: &ValueId| {
        function[value].op.call().is_some_and(|call| {
            let count = call.args.len();
            let is_plain = module.builtin_of(call).is_none() && call.tail != Some("musttail");
            count > REGISTER_ARGUMENTS && count % 2 == 1 && is_plain
        })
    };
    let odd: Vec<_> = function.insts().map(|(_, value)| value).filter(is_odd).collect();
    if odd.is_empty() || !register.starts_with("xmm") {
        return false;
    }
    for value in odd {
        if let Some(call) = failing.module.functions[id].values[value].op.call_mut() {
            call.args.push(Operand::i32(0));
        }
    }
    true
}

fn funclet_moves_stack(failing: &mut FailingInput) -> bool {
    failing.lost_funclet().is_some_and(|function| failing.make_static(function))
}

fn funclet_pushes(failing: &mut FailingInput) -> bool {
    let Some(function) = failing.lost_funclet() else { return false };
    let attributes = &mut failing.module.functions[function].attrs.other;
    attributes.extract_if(.., |it| &**it == "minsize").count() > 0
}

/// The blocks before the entry run under the tables of whatever precedes the funclet. If that is a
/// funclet with the same frame, only the state is wrong, and an exception takes a wrong way.
fn funclet_entry_comes_late(failing: &mut FailingInput) -> bool {
    let module = &failing.module;
    match failing.violation() {
        Some((
            Check::WrongUnwind { register: "rsp" | "sp", .. } | Check::UnusableUnwind,
            id,
            _,
        )) => has_long_funclet(&module.functions[id]),
        Some(_) => false,
        None => {
            let has_states = |it| module.personality_of(it) == Some(Personality::MsvcCxx);
            failing.symptom.class == WRONG_PATH
                && module.definitions().any(|(_, it)| has_states(it) && has_long_funclet(it))
        }
    }
}

/// Whether a funclet has more than one block.
fn has_long_funclet(function: &Function) -> bool {
    function.layout.iter().any(|&block| {
        let pad = function.pad(block).map(|pad| &function[pad].op);
        matches!(pad, Some(Op::CatchPad { .. } | Op::CleanupPad { .. }))
            && !matches!(function.ending(block), Op::CatchRet { .. } | Op::CleanupRet { .. })
    })
}

pub(super) fn realigned_filter(failing: &mut FailingInput) -> bool {
    let parents = failing.functions_where(|it| {
        calls(&failing.module, it, Builtin::LocalEscape) && failing.realigns(it)
    });
    failing.ran() && failing.forbid_realignment(&parents)
}

/// A double may need a temporary, which instruction selection aligns to 8 bytes. The same remedy
/// cures a misplaced cookie, so the symptom must be more than that.
fn late_realignment(failing: &mut FailingInput) -> bool {
    if !failing.symptom.changes_trace
        && matches!(failing.violation(), Some((Check::FrameCookie(_), ..)))
    {
        return false;
    }
    let module = &failing.module;
    let parents = module.definitions().filter(|(_, function)| {
        calls(module, function, Builtin::LocalAddress)
            && function.insts().any(|(_, value)| function[value].ty == Type::Double)
    });
    let parents: Vec<_> = parents.map(|(id, _)| id).collect();
    failing.ran() && failing.forbid_realignment(&parents)
}

fn realigned_cookie(failing: &mut FailingInput) -> bool {
    let Some((Check::FrameCookie(_), function, _)) = failing.violation() else { return false };
    failing.forbid_realignment(&[function])
}

/// The copies of a landingpad's two registers are dead code if nothing uses its value.
pub(super) fn fast_allocator_skips_reload(failing: &mut FailingInput) -> bool {
    failing.ran_wrongly_without_audit()
        && failing.has_flag(FAST_ALLOCATOR_FLAG)
        && failing.has_landingpad()
}

/// On x86 a range can make the high half of an `i64` result a constant.
fn zero_after_invoke(failing: &mut FailingInput) -> bool {
    if !failing.ran() {
        return false;
    }
    let functions = &mut failing.module.functions;
    let invokes = functions.values().flat_map(ops).filter(|op| op.is_terminator());
    let mut callees: Vec<_> = invokes.filter_map(|op| op.call()?.direct()).collect();
    callees.retain(|&id| functions[id].signature.ret == Type::I64);
    callees.into_iter().filter(|&id| drop_result_range(&mut functions[id])).count() > 0
}
