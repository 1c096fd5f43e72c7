//! Finds the invalid instructions on which unicorn's translator would abort the whole process.
//!
//! They are a `lock` prefix on an operation whose target is a register. The monitor sees a block
//! only after it is translated, so these are looked for at every byte when an image is loaded.

use iced_x86::{Decoder, DecoderOptions, Mnemonic, OpKind};

use crate::Image;

const LOCK: u8 = 0xf0;
const MAX_INSTRUCTION: usize = 15;

/// The addresses at which such an instruction would start.
pub(super) fn hazards(image: &Image) -> Vec<u64> {
    let code = &image.bytes[..(image.code_end - image.start()) as usize];
    let is_hazard = |offset: usize| {
        let options = DecoderOptions::NO_INVALID_CHECK;
        let instruction = Decoder::new(image.system.bitness(), &code[offset..], options).decode();
        instruction.has_lock_prefix()
            && instruction.op0_kind() == OpKind::Register
            && matches!(
                instruction.mnemonic(),
                Mnemonic::Bt | Mnemonic::Btc | Mnemonic::Btr | Mnemonic::Bts
            )
    };
    let locks = (0..code.len()).filter(|&offset| code[offset] == LOCK);
    // Other prefixes may come before the lock.
    let starts = locks.flat_map(|lock| {
        (0..=lock).rev().take(MAX_INSTRUCTION).take_while(|&start| is_hazard(start))
    });
    starts.map(|offset| image.start() + offset as u64).collect()
}
