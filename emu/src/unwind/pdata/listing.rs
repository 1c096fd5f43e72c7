//! x64 unwind info in words.

use super::unwind_info::{Trailer, UnwindCode, UnwindInfo};
use crate::inspect::{Listed, Listing};
use crate::isa::x86::X64_REGISTERS;
use crate::unwind::FunctionEntry;

impl Listing<'_> {
    pub(super) fn unwind_info(&mut self, entry: FunctionEntry) -> Listed {
        let view = self.image.view();
        let info = UnwindInfo::read(view, entry.unwind_info)?;
        let frame = info.frame.map(|(register, offset)| {
            format!(", {} = frame + {offset:#x}", X64_REGISTERS.name(register))
        });
        let size = entry.end.wrapping_sub(entry.begin);
        let (version, prolog) = (info.version, info.prolog_size);
        self.line(
            1,
            format!(
                "UnwindInfo: version {version}, code size {size:#x}, prolog size {prolog:#x}{}",
                frame.unwrap_or_default()
            ),
        );
        for epilog in info.epilogs(entry.end) {
            self.line(
                2,
                format!("epilog from {} to {}", self.place(epilog.start), self.place(epilog.end)),
            );
        }
        for operation in info.operations() {
            let (after, operation) = operation?;
            if let Some(text) = describe(operation) {
                self.line(2, format!("+{after:<#4x} {text}"));
            }
        }
        match info.trailer {
            Trailer::Nothing => Ok(()),
            Trailer::Chain(parent) => {
                let parent = self.refer(parent.begin);
                self.line(2, format!("chained to {parent}"));
                Ok(())
            }
            Trailer::Handler(handler) => {
                self.personality_table(handler.routine, handler.data, entry.begin)
            }
        }
    }
}

fn describe(operation: UnwindCode) -> Option<String> {
    Some(match operation {
        UnwindCode::Push(register) => format!("push {}", X64_REGISTERS.name(register)),
        UnwindCode::Allocate(size) => format!("allocate {size:#x}"),
        UnwindCode::SetFrame => "set the frame register".to_owned(),
        UnwindCode::Save { register, offset } => {
            format!("save {} at frame + {offset:#x}", X64_REGISTERS.name(register))
        }
        UnwindCode::SaveXmm { register, offset } => {
            format!("save xmm{register} at frame + {offset:#x}")
        }
        UnwindCode::MachineFrame { error_code: false } => "machine frame".to_owned(),
        UnwindCode::MachineFrame { error_code: true } => {
            "machine frame with an error code".to_owned()
        }
        UnwindCode::Epilog { .. } => return None,
    })
}
