//! `UNWIND_INFO`: an x86-64 prolog, as codes that undo it from last to first.

use crate::Faults;
use crate::backend::abi::BP;
use crate::backend::emit::{EmittedRegion, PrologStep};
use crate::faults::BackendFault;

const VERSION: u8 = 1;
const UNW_FLAG_EHANDLER: u8 = 1;
const UNW_FLAG_UHANDLER: u8 = 2;

const UWOP_PUSH_NONVOL: u8 = 0;
const UWOP_ALLOC_LARGE: u8 = 1;
const UWOP_ALLOC_SMALL: u8 = 2;
const UWOP_SET_FPREG: u8 = 3;
const UWOP_SAVE_XMM128: u8 = 8;
const UWOP_SAVE_XMM128_FAR: u8 = 9;

const LARGEST_SMALL_ALLOCATION: i32 = 128;

/// The header and the codes. The handler's address, if there is one, follows them.
pub(super) fn encode(region: &EmittedRegion, has_handler: bool, faults: Faults) -> Vec<u8> {
    let flags = if has_handler { UNW_FLAG_EHANDLER | UNW_FLAG_UHANDLER } else { 0 };
    let mut codes = Vec::new();
    let mut frame_register = 0;
    let last_push = region.stack.pushes.last();
    for &(end, step) in region.prolog.iter().rev() {
        let mut offset = (end - region.start) as u8;
        let step = match step {
            PrologStep::Push(reg)
                if Some(&reg) == last_push
                    && faults.has(BackendFault::SavedRegisterMissingFromUnwindInfo) =>
            {
                PrologStep::Allocate(8)
            }
            PrologStep::Push(reg) if faults.has(BackendFault::UnwindCodeOffsetEarly) => {
                offset -= 1 + u8::from(reg.hw_enc() >= 8);
                step
            }
            PrologStep::SaveXmm(..) if faults.has(BackendFault::SavedXmmMissingFromUnwindInfo) => {
                continue;
            }
            PrologStep::SetFramePointer(bias) => {
                let bias = if faults.has(BackendFault::FrameOffsetMissingFromUnwindInfo) {
                    0
                } else {
                    bias
                };
                frame_register = BP.hw_enc() as u8 | ((bias / 16) as u8) << 4;
                step
            }
            _ => step,
        };
        encode_step(offset, step, &mut codes);
    }

    let prolog_size = region.prolog.last().map_or(0, |(end, _)| end - region.start);
    let mut bytes =
        vec![VERSION | flags << 3, prolog_size as u8, (codes.len() / 2) as u8, frame_register];
    bytes.extend(codes);
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    bytes
}

fn encode_step(offset: u8, step: PrologStep, codes: &mut Vec<u8>) {
    let mut put = |operation: u8, info: usize, operand: &[u8]| {
        codes.extend([offset, operation | (info as u8) << 4]);
        codes.extend(operand);
    };
    match step {
        PrologStep::Push(reg) => put(UWOP_PUSH_NONVOL, reg.hw_enc(), &[]),
        PrologStep::SetFramePointer(_) => put(UWOP_SET_FPREG, 0, &[]),
        PrologStep::Allocate(size @ ..=LARGEST_SMALL_ALLOCATION) => {
            put(UWOP_ALLOC_SMALL, size as usize / 8 - 1, &[])
        }
        PrologStep::Allocate(size) => match u16::try_from(size / 8) {
            Ok(scaled) => put(UWOP_ALLOC_LARGE, 0, &scaled.to_le_bytes()),
            Err(_) => put(UWOP_ALLOC_LARGE, 1, &size.to_le_bytes()),
        },
        PrologStep::SaveXmm(reg, place) => match u16::try_from(place / 16) {
            Ok(scaled) => put(UWOP_SAVE_XMM128, reg.hw_enc(), &scaled.to_le_bytes()),
            Err(_) => put(UWOP_SAVE_XMM128_FAR, reg.hw_enc(), &place.to_le_bytes()),
        },
    }
}
