//! Remedies that a campaign gives before it compiles, for faults that would spoil many programs.
//!
//! A program that meets a known fault is compiled again to name it, and can show nothing else. So a
//! fault belongs here if its trigger shows in the program or the flags, and most programs with that
//! trigger fail. A word among the flags stands for each remedy that was given, so that a finding
//! keeps the program as it was generated, and replays.

use ehfuzz_ir::{Builtin, Function, Module, Op, Personality, Target, Type, ValueId};
use ehfuzz_platform::CallingConvention;

use super::back_end::{
    STACK_ALIGN, calls, fast_allocator_skips_reload, may_not_realign, realigned_filter,
};
use super::{Cause, FailingInput, Remedy, arena, frame_pointers, opt_in, phis, token_pads};
use crate::case::Case;
use crate::known::{KnownFault, KnownList};
use crate::subject::llvm::flags::OUTLINER;
use crate::verdict::{Kind, Symptom};

/// The start of such a word. The fault's id follows.
const WORD: &str = "remedy:";

/// Each is given a wrong run as the symptom. It must keep what the program does, and may change the
/// program or the flags, but not both.
pub(super) const PRECAUTIONS: &[Remedy] = &[
    Remedy {
        fault: "funclet-with-dynamic-alloca",
        apply: |input| make_frames_static(input, |it| it.traits().uses_funclets),
    },
    Remedy {
        fault: "stack-leak-per-catch",
        apply: |input| {
            every_call_has_arguments(input.target) && make_frames_static(input, |_| true)
        },
    },
    Remedy { fault: "filter-in-realigned-frame", apply: align_filters_plainly },
    Remedy { fault: "arm64-filter-in-realigned-frame", apply: align_filters_plainly },
    Remedy { fault: "cookie-in-realigned-frame", apply: align_cookies_plainly },
    Remedy { fault: "fast-regalloc-landingpad", apply: fast_allocator_skips_reload },
    Remedy { fault: "unwind-v2-with-handler", apply: opt_in::use_unwind_v1 },
    Remedy { fault: "localaddress-taken-for-clobber", apply: align_finally_parents_plainly },
    Remedy { fault: "outliner-takes-seh-directives", apply: |input| input.drop_flag(OUTLINER) },
    Remedy {
        fault: "inline-token-landingpad",
        apply: |input| has_usual_landingpad(&input.module) && input.change_each(token_pads::retype),
    },
    Remedy {
        fault: "builtin-setjmp-misaligns-frame",
        apply: |input| {
            let changed = frame_pointers::align_setjmp_plainly(input);
            drop_unkept_alignment(input);
            changed
        },
    },
    Remedy { fault: "win-eh-prepare-catchret-phi", apply: phis::fold_phis_after_catchret },
];

/// A case without the triggers of some faults.
pub(in crate::subject::llvm) struct Remedied {
    pub case: Case,
    /// The flags for `llc`.
    pub flags: Vec<String>,
    /// What makes `case` of the generated one, among the flags of a pipeline.
    pub words: Vec<String>,
}

impl Remedied {
    /// For each fault of a wanted kind that `known` has for the subject of this name. None if there is
    /// no trigger.
    pub(in crate::subject::llvm) fn for_known(
        case: &Case,
        flags: &[String],
        known: &KnownList,
        subject: &str,
        is_wanted: fn(Kind) -> bool,
    ) -> Option<Remedied> {
        Remedied::of(case, flags, |fault| {
            is_wanted(fault.kind) && known.lists(&fault.name, subject)
        })
    }

    /// For the faults that words among `flags` name.
    pub(in crate::subject::llvm) fn as_asked(case: &Case, flags: &[String]) -> Option<Remedied> {
        Remedied::of(case, flags, |fault| {
            flags.iter().any(|it| it.strip_prefix(WORD) == Some(&fault.name))
        })
    }

    fn of(
        case: &Case,
        flags: &[String],
        is_wanted: impl Fn(&KnownFault) -> bool,
    ) -> Option<Remedied> {
        let target = case.recipe.target;
        let wanted = PRECAUTIONS.iter().map(Cause::of).filter(|cause| is_wanted(cause.fault));
        let mut causes = wanted.filter(|cause| cause.fault.shows_on(target)).peekable();
        causes.peek()?;
        let (module, symptom) = (case.module.clone(), Symptom::new(Kind::Mismatch, "", ""));
        let mut input = FailingInput { module, target, flags: flags.to_vec(), symptom };
        let given = causes.filter(|cause| cause.remove_trigger(&mut input));
        let words: Vec<_> = given.map(|cause| format!("{WORD}{}", cause.remedy.fault)).collect();
        let FailingInput { module, flags, .. } = input;
        (!words.is_empty()).then(|| Remedied {
            case: Case { module, ..case.clone() },
            flags,
            words,
        })
    }
}

/// Whether a flag is for ehfuzz to act on here, and not for `llc`.
pub(in crate::subject::llvm) fn is_word(flag: &str) -> bool {
    flag.starts_with(WORD)
}

fn make_frames_static(input: &mut FailingInput, chosen: fn(Personality) -> bool) -> bool {
    let has_trigger = |function: &Function| {
        input.module.personality_of(function).is_some_and(chosen)
            && arena::has_dynamic_alloca(function)
    };
    input.functions_where(has_trigger).into_iter().filter(|&id| input.make_static(id)).count() > 0
}

/// Whether even a call that passes everything in registers takes stack for its arguments.
fn every_call_has_arguments(target: Target) -> bool {
    match target.calling_convention() {
        CallingConvention::Win64 => true,
        CallingConvention::Win32 | CallingConvention::SysV | CallingConvention::Aapcs64 => false,
    }
}

fn align_filters_plainly(input: &mut FailingInput) -> bool {
    let changed = realigned_filter(input);
    drop_unkept_alignment(input);
    changed
}

fn align_finally_parents_plainly(input: &mut FailingInput) -> bool {
    let module = &input.module;
    let has_node = |it: &Function| {
        matches!(
            module.personality_of(it),
            Some(Personality::ExceptHandler3 | Personality::ExceptHandler4)
        )
    };
    // On x86 any frame may be realigned, for a double or an `i64`.
    let needs_base_pointer = |it: &Function| match (has_node(it), arena::has_dynamic_alloca(it)) {
        (true, true) => true,
        (false, false) => false,
        (true, false) | (false, true) => input.realigns(it),
    };
    let frames = input
        .functions_where(|it| calls(module, it, Builtin::LocalAddress) && needs_base_pointer(it));
    let changed = input.forbid_realignment(&frames);
    drop_unkept_alignment(input);
    changed
}

/// On x86 a double or an `i64` is enough to realign a frame, so nearly every one is.
fn align_cookies_plainly(input: &mut FailingInput) -> bool {
    let module = &input.module;
    let has_cookie = |it: &Function| module.personality_of(it) == Some(Personality::ExceptHandler4);
    let frames = input.functions_where(has_cookie);
    let changed = input.forbid_realignment(&frames);
    drop_unkept_alignment(input);
    changed
}

/// `opt` would count on an alignment that a frame which may not realign does not have.
fn drop_unkept_alignment(input: &mut FailingInput) {
    let functions = input.module.functions.values_mut();
    for function in functions.filter(|it| may_not_realign(it)) {
        for inst in function.values.values_mut() {
            if let Op::Alloca { align, .. } = &mut inst.op
                && *align > STACK_ALIGN
            {
                *align = 0;
            }
        }
    }
}

/// Whether a pad has the usual type, as one that an `unwinds to` leads to will have.
fn has_usual_landingpad(module: &Module) -> bool {
    module.functions.values().any(|function| {
        let is_pair = |pad: ValueId| function[pad].ty == Type::exception_pair();
        let mut blocks = function.layout.iter();
        blocks.any(|&it| function.pad(it).is_some_and(is_pair) || function[it].unwinds_to.is_some())
    })
}
