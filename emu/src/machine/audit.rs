//! Checks the unwinder's view of the stack against the monitor's.

use super::monitor::Frame;
use super::{END_OF_CHAIN, Group, Monitor, Registers};
use crate::tables::RuntimeFunction;
use crate::unwind::{Node, virtual_unwind};
use crate::{Arch, Check};

/// How many nodes of the chain are checked at each instruction; code only edits the first.
const AUDITED_NODES: usize = 2;

impl Frame {
    fn compare(&self, caller: &Registers) -> Option<Check> {
        let arch = Arch::X64;
        let pointers = [
            ("rsp", self.sp.wrapping_add(arch.word()), caller.sp()),
            ("rip", self.return_address, caller.pc),
        ];
        let (register, expected, actual) = match pointers.into_iter().find(|(_, a, b)| a != b) {
            Some((register, expected, actual)) => (register, expected.into(), actual.into()),
            None => self.saved.as_ref()?.first_change(caller, arch)?,
        };
        Some(Check::WrongUnwind { register, expected, actual })
    }
}

impl Monitor {
    /// Checks what the tables said of the caller of the x64 frame that is stopped at `pc` and `sp`.
    pub(crate) fn check_unwind(&mut self, pc: u64, sp: u64, caller: &Registers) {
        let above = self.frames.partition_point(|frame| frame.sp >= sp);
        if let Some(check) = self.frames[..above].last().and_then(|frame| frame.compare(caller)) {
            self.report_once_per_function(check, pc);
        }
    }

    /// Asks what would happen if an exception were raised before the instruction at `pc`.
    pub(super) fn audit(&mut self, pc: u64) {
        let check = match self.memory.arch {
            Arch::X64 => self.audit_tables(pc),
            Arch::X86 => self.audit_chain(),
        };
        if let Some(check) = check {
            self.report_once_per_function(check, pc);
        }
    }

    /// One wrong unwind code is wrong at most instructions of its function.
    fn report_once_per_function(&mut self, check: Check, pc: u64) {
        let function = |address| RuntimeFunction::find(&self.functions, address);
        let same =
            |&(old, at): &(Check, u64)| old.kind() == check.kind() && function(at) == function(pc);
        if !self.violations.iter().any(same) {
            self.report(check, pc);
        }
    }

    fn audit_tables(&self, pc: u64) -> Option<Check> {
        // LLVM gives a `nounwind` function no entry unless it has `uwtable`. If an exception does
        // meet such a frame, `check_unwind` sees it.
        RuntimeFunction::find(&self.functions, pc)?;
        let mut registers = Registers { pc, ..self.cpu.read(Group::All) };
        match virtual_unwind(&self.memory, &self.functions, &mut registers) {
            Ok(_) => self.frames.last()?.compare(&registers),
            Err(_) => Some(Check::UnusableUnwind),
        }
    }

    fn audit_chain(&self) -> Option<Check> {
        let (mut node, mut floor) = (self.memory.chain(), self.cpu.get(super::Gpr::SP));
        for _ in 0..AUDITED_NODES {
            if node == END_OF_CHAIN {
                break;
            }
            match Node::read(&self.memory, node, floor) {
                Ok(Node { next, .. }) => (node, floor) = (next, node + Node::SIZE),
                Err(reason) => return Some(Check::BrokenChain { node, reason }),
            }
        }
        None
    }
}
