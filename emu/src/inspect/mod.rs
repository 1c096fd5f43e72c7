//! Shows a function as text: its code, its funclets' code, and their decoded tables.

mod tables;

use std::collections::BTreeSet;
use std::ops::Range;

use iced_x86::{Instruction, OpKind};

use crate::machine::{decode, disassemble};
use crate::tables::RuntimeFunction;
use crate::{Arch, Error, Image, Place};

/// The disassembly and decoded tables of a function and its funclets, or of every function.
///
/// A damaged table is shown as far as it can be read, and then the reason is given.
pub fn inspect(image: &Image, function: Option<&str>) -> Result<String, Error> {
    let starts = image.code_symbols().chain(image.functions.iter().map(|function| function.begin));
    let starts: BTreeSet<u64> = starts.filter(|&address| image.is_code(address)).collect();
    let pending = match function {
        Some(name) => BTreeSet::from([image.function(name)?]),
        None => starts.clone(),
    };
    let mut listing = Listing {
        image,
        starts,
        pending,
        shown: BTreeSet::new(),
        constants: None,
        text: String::new(),
    };
    while let Some(start) = listing.pending.pop_first() {
        listing.function(start);
    }
    Ok(listing.text)
}

struct Listing<'a> {
    image: &'a Image,
    /// Where functions and funclets start.
    starts: BTreeSet<u64>,
    pending: BTreeSet<u64>,
    /// The functions and tables that are in the text already.
    shown: BTreeSet<u64>,
    /// The addresses that any code holds as constants, once they are needed.
    constants: Option<BTreeSet<u64>>,
    text: String,
}

impl<'a> Listing<'a> {
    fn line(&mut self, depth: usize, line: impl AsRef<str>) {
        self.text.extend(std::iter::repeat_n("  ", depth).chain([line.as_ref(), "\n"]));
    }

    fn place(&self, address: u64) -> Place {
        self.image.place(address)
    }

    /// Names code that a table refers to, and has it shown.
    fn refer(&mut self, address: u64) -> Place {
        if let Some(&start) =
            self.starts.range(..=address).next_back().filter(|_| self.image.is_code(address))
        {
            self.pending.insert(start);
        }
        self.place(address)
    }

    fn extent(&self, start: u64) -> Range<u64> {
        start..self.starts.range(start + 1..).next().copied().unwrap_or(self.image.code_end)
    }

    fn instructions(&self, code: Range<u64>) -> impl Iterator<Item = Instruction> + use<'a> {
        decode(self.image.view(), code.start)
            .into_iter()
            .take_while(move |instruction| instruction.ip() < code.end)
    }

    fn function(&mut self, start: u64) {
        if !self.shown.insert(start) {
            return;
        }
        let mut code: Vec<Instruction> = self.instructions(self.extent(start)).collect();
        while code.pop_if(is_padding).is_some() {}
        self.line(0, format!("{}:", self.place(start)));
        for instruction in &code {
            let text = format!("+{:<#6x} {}", instruction.ip() - start, disassemble(instruction));
            let names = operand_addresses(instruction)
                .filter(|&address| self.image.locate(address).is_some());
            let names: String =
                names.map(|address| format!("  ; {}", self.place(address))).collect();
            self.line(1, text + &names);
        }
        let tables = match self.image.arch {
            Arch::X64 => match RuntimeFunction::find(&self.image.functions, start) {
                Some(entry) if entry.begin == start => self.unwind_info(entry),
                _ => Ok(()),
            },
            Arch::X86 => self.registered_tables(&code),
        };
        if let Err(error) = tables {
            self.line(1, format!("unreadable: {error}"));
        }
        self.line(0, "");
    }
}

fn is_padding(instruction: &mut Instruction) -> bool {
    matches!(instruction.mnemonic(), iced_x86::Mnemonic::Int3 | iced_x86::Mnemonic::Nop)
}

/// The operands of an instruction that may be addresses.
fn operand_addresses(instruction: &Instruction) -> impl Iterator<Item = u64> {
    instruction.op_kinds().filter_map(|kind| match kind {
        OpKind::NearBranch32 | OpKind::NearBranch64 => Some(instruction.near_branch_target()),
        OpKind::Immediate32 => Some(instruction.immediate32().into()),
        OpKind::Immediate64 => Some(instruction.immediate64()),
        OpKind::Memory => Some(instruction.memory_displacement64()),
        _ => None,
    })
}
