//! The faults of parts of the back end that run only when they are asked for.

use ehfuzz_ir::Function;

use super::{FailingInput, Remedy};
use crate::subject::llvm::flags::{OUTLINER, UNWIND_V2};
use crate::verdict::Kind;

/// How clang asks for version 2 of the unwind info.
const UNWIND_V2_IN_MODULE: &str = "winx64-eh-unwindv2";

pub(super) const REMEDIES: &[Remedy] = &[
    Remedy {
        fault: "unwind-v2-with-handler",
        apply: |failing| failing.symptom.kind == Kind::CompilerCrash && use_unwind_v1(failing),
    },
    Remedy {
        fault: "outliner-takes-seh-directives",
        apply: |failing| {
            (failing.crash_says(".seh_") || failing.crash_says(".cv_fpo_"))
                && failing.drop_flag(OUTLINER)
        },
    },
    Remedy {
        fault: "outliner-takes-pic-label",
        apply: |failing| failing.crash_says("$pb") && failing.drop_flag(OUTLINER),
    },
    Remedy {
        fault: "outliner-takes-frame-code",
        apply: |failing| failing.violation().is_some() && failing.drop_flag(OUTLINER),
    },
];

/// The crash needs a function with a handler, which one with `unwinds to` gets when it is lowered.
pub(super) fn use_unwind_v1(failing: &mut FailingInput) -> bool {
    let has_handler = |function: &Function| {
        function.personality.is_some() || function.blocks.values().any(|it| it.unwinds_to.is_some())
    };
    failing.module.definitions().any(|it| has_handler(it.1))
        && failing.drop_flag(UNWIND_V2)
            | (failing.module.flags.extract_if(.., |it| it.name == UNWIND_V2_IN_MODULE).count() > 0)
}
