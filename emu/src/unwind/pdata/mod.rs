//! Windows' function tables, `.pdata` and `.xdata`.

mod listing;
mod unwind_info;
mod x64;

use std::ops::Range;

use super::walk::{Unwinder, WalkStop};
use super::{Frame, FrameProgress, FunctionEntry, JumpBuffer, WalkPosition};
use crate::inspect::Listing;
use crate::isa::{Disassembled, RegisterGroup, Registers};
use crate::machine::Monitor;
use crate::runtime::{Flow, Routine, Thread};
use crate::tables::ImageView;
use crate::{Cause, Check, TableError, UnwindAction};
use unwind_info::{ENTRY_SIZE, read_entry};
use x64::virtual_unwind;

pub(super) struct Pdata;

impl Unwinder for Pdata {
    fn step(&self, thread: &mut Thread<'_>, position: &mut WalkPosition) -> Flow<Option<WalkStop>> {
        thread.step_by_tables(position)
    }

    fn has_reached(
        &self,
        thread: &Thread<'_>,
        position: &WalkPosition,
        buffer: &JumpBuffer,
    ) -> Result<bool, Cause> {
        let (monitor, mut caller) = (thread.monitor(), position.registers);
        virtual_unwind(&monitor.memory, &monitor.functions, &mut caller)?;
        Ok(caller.sp() > buffer.registers.sp())
    }

    fn audit(&self, monitor: &Monitor, pc: u64) -> Result<Option<Check>, Cause> {
        // LLVM gives a `nounwind` function no entry unless it has `uwtable`. If an exception does
        // meet such a frame, `check_unwind` sees it.
        if FunctionEntry::find(&monitor.functions, pc).is_none() {
            return Ok(None);
        }
        let mut registers = Registers { pc, ..monitor.cpu.read(RegisterGroup::All) };
        match virtual_unwind(&monitor.memory, &monitor.functions, &mut registers) {
            Ok(_) => Ok(monitor.compare_caller(&registers)),
            Err(cause) if cause.is_inconclusive() => Err(cause),
            Err(_) => Ok(Some(Check::UnusableUnwind)),
        }
    }

    fn read_functions(&self, view: ImageView<'_>, section: Range<u64>) -> Vec<FunctionEntry> {
        let entries = 0..(section.end - section.start) / ENTRY_SIZE;
        entries
            .filter_map(|index| read_entry(view, section.start + index * ENTRY_SIZE).ok())
            .collect()
    }

    fn list(
        &self,
        listing: &mut Listing<'_>,
        start: u64,
        _: &[Disassembled],
    ) -> Result<(), TableError> {
        match FunctionEntry::find(&listing.image.functions, start) {
            Some(entry) if entry.begin == start => listing.unwind_info(entry),
            _ => Ok(()),
        }
    }
}

impl Thread<'_> {
    fn step_by_tables(&mut self, position: &mut WalkPosition) -> Flow<Option<WalkStop>> {
        let (pc, sp) = (position.registers.pc, position.registers.sp());
        if pc == Routine::Return.address(self.system) {
            return Ok(Some(self.leave_activation(position)));
        }
        // Only a call through a null pointer has a frame outside the code: it faults on arrival.
        // Windows would take any such address for a leaf's and walk on, but where that ends depends
        // on stale words of the stack, and wrong code would often seem right.
        if self.image.is_code(pc) {
            self.site = pc;
        } else if pc >= crate::layout::NULL_REGION_END {
            return Err(Cause::BadStack("a return address is not in the code").into());
        }
        let at = *position;
        position.progress = FrameProgress::Untouched;
        let monitor = self.monitor_mut();
        let unwound = virtual_unwind(&monitor.memory, &monitor.functions, &mut position.registers)?;
        monitor.check_unwind(pc, sp, &position.registers);
        if !(sp + 1..=self.activations[at.level].sp + self.system.isa().pushed_by_call())
            .contains(&position.registers.sp())
        {
            return Err(Cause::BadStack("a caller's frame is not above its callee's").into());
        }
        let Some(handler) = unwound.handler else { return Ok(None) };
        if !unwound.in_body {
            self.log(pc, |_| UnwindAction::SkipHandler);
            return Ok(None);
        }
        Ok(Some(WalkStop::Frame(Frame {
            at,
            address: unwound.establisher,
            function: unwound.function,
            site: pc,
            personality: self.personality_at(handler.routine)?,
            data: handler.data,
            catch_of: None,
            searches: handler.searches,
            unwinds: handler.unwinds,
        })))
    }
}
