//! The back end's faults around `setjmp` and other code that names the frame pointer or the base pointer.

use ehfuzz_ir::{AttrFlags, Builtin, Call, Constant, Op, Type};

use super::back_end::calls;
use super::{FailingInput, Remedy};

const READ_RBP: &str = r#"asm sideeffect "movq %rbp, $0", "=r""#;
const KEEP_FRAME_POINTER: &str = r#""frame-pointer"="all""#;

pub(super) const REMEDIES: &[Remedy] = &[
    Remedy {
        fault: "localaddress-taken-for-clobber",
        apply: |failing| failing.crash_says("Interference usage") && avoid_base_pointer(failing),
    },
    Remedy {
        fault: "base-pointer-saved-among-arguments",
        apply: |failing| failing.ran_wrongly_without_audit() && avoid_base_pointer(failing),
    },
    Remedy {
        fault: "builtin-setjmp-frame-pointer",
        apply: |failing| failing.ran_wrongly_without_audit() && save_rbp(failing),
    },
    Remedy { fault: "builtin-setjmp-misaligns-frame", apply: align_setjmp_plainly },
    Remedy {
        fault: "setjmp-loses-values",
        apply: |failing| failing.ran_wrongly_without_audit() && leave_setjmp_unoptimised(failing),
    },
    Remedy {
        fault: "hotcoldsplit-outlines-setjmp",
        apply: |failing| failing.ran() && leave_setjmp_unoptimised(failing),
    },
];

pub(super) fn align_setjmp_plainly(failing: &mut FailingInput) -> bool {
    let callers = failing.functions_where(|it| {
        calls(&failing.module, it, Builtin::BuiltinSetJump) && failing.realigns(it)
    });
    failing.forbid_realignment(&callers)
}

/// The passes that share slots, sink code or outline it skip an `optnone` function.
fn leave_setjmp_unoptimised(failing: &mut FailingInput) -> bool {
    let callers = failing.functions_where(|it| {
        [Builtin::SetJump, Builtin::BuiltinSetJump]
            .iter()
            .any(|&set| calls(&failing.module, it, set))
    });
    let mut changed = false;
    for id in callers {
        let attrs = &mut failing.module.functions[id].attrs;
        changed |= attrs.other.iter().all(|it| &**it != "optnone");
        attrs.other.retain(|it| !["optnone", "optsize", "minsize"].contains(&&**it));
        attrs.other.push("optnone".into());
        attrs.flags |= AttrFlags::NOINLINE;
    }
    changed
}

/// A frame that is not realigned needs no base pointer.
fn avoid_base_pointer(failing: &mut FailingInput) -> bool {
    let callers = failing.functions_where(|it| calls(&failing.module, it, Builtin::LocalAddress));
    failing.forbid_realignment(&callers)
}

/// On Win64 the frame's address is not `rbp`, which the jump sets to it.
fn save_rbp(failing: &mut FailingInput) -> bool {
    let module = &failing.module;
    let mut sites = Vec::new();
    for (id, function) in module.definitions() {
        let is_site = |op: &Op| {
            op.call().is_some_and(|it| module.builtin_of(it) == Some(Builtin::FrameAddress))
        };
        if calls(module, function, Builtin::BuiltinSetJump) {
            let values = function.insts().map(|(_, value)| value);
            sites.extend(values.filter(|&it| is_site(&function[it].op)).map(|it| (id, it)));
        }
    }
    for &(id, value) in &sites {
        let function = &mut failing.module.functions[id];
        let callee = Constant::Opaque(Type::Ptr, READ_RBP.to_owned()).into();
        function[value].op = Op::Call(Box::new(Call::new(callee, Vec::new())));
        function.attrs.other.retain(|it| !it.starts_with("\"frame-pointer\""));
        function.attrs.other.push(KEEP_FRAME_POINTER.into());
    }
    !sites.is_empty()
}
