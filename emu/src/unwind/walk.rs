//! Walks the stack: by the tables on x64, by the `fs:0` chain on x86.

use super::{Node, virtual_unwind};
use crate::machine::{Gpr, Registers};
use crate::personality::Personality;
use crate::runtime::{Flow, Jump, Purpose, Resume, Routine, Thread};
use crate::tables::TryBlock;
use crate::{Action, Arch, Cause};

/// What one frame counts for against the instruction limit.
const FRAME_COST: u64 = 50;

/// How far an earlier exception got in a frame. On x64 the pc cannot tell, as it still points
/// into the `try`; on x86 the frame's stored state does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    Untouched,
    /// Unwound to this C++ state.
    State(i32),
    /// This many entries of the scope table are done.
    Scopes(usize),
    /// On x86: the catch that this node of the runtime's stands for has been visited.
    CatchVisited,
}

/// A point in a walk.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    /// The activation under which the frame runs.
    pub(crate) level: usize,
    /// On x64, the frame's own registers.
    pub(crate) registers: Registers,
    /// On x86, the next node.
    pub(crate) node: u64,
    pub(crate) progress: Progress,
}

/// A frame that has a personality.
pub(crate) struct Frame {
    pub(crate) at: Position,
    /// The establisher frame on x64, the registration node on x86.
    pub(crate) address: u64,
    /// The start of the function or funclet.
    pub(crate) function: u64,
    /// The code address by which reports name the frame.
    pub(crate) site: u64,
    pub(crate) personality: Personality,
    /// The personality's data: what follows the unwind info, or what the x86 thunk passes.
    pub(crate) data: u64,
    /// On x86, the try block whose running catch this frame stands for.
    pub(crate) catch_of: Option<TryBlock>,
    pub(super) searches: bool,
    pub(super) unwinds: bool,
}

#[allow(clippy::large_enum_variant, reason = "it is only ever a return value")]
pub(super) enum Visit {
    Frame(Frame),
    /// The walk has left this call from the runtime.
    Activation(usize),
}

impl Thread<'_> {
    pub(super) fn next_visit(&mut self, position: &mut Position) -> Flow<Visit> {
        loop {
            self.monitor_mut().charge(FRAME_COST)?;
            let visit = match self.arch {
                Arch::X64 => self.step_by_tables(position)?,
                Arch::X86 => Some(self.step_by_chain(position)?),
            };
            if let Some(visit) = visit {
                return Ok(visit);
            }
        }
    }

    fn leave_activation(&self, position: &mut Position) -> Visit {
        let level = position.level;
        if let Some(beyond) = self.activations[level].beyond {
            *position = beyond;
        }
        Visit::Activation(level)
    }

    fn step_by_tables(&mut self, position: &mut Position) -> Flow<Option<Visit>> {
        let (pc, sp) = (position.registers.pc, position.registers.sp());
        if pc == Routine::Return.address(self.arch) {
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
        position.progress = Progress::Untouched;
        let monitor = self.monitor_mut();
        let unwound = virtual_unwind(&monitor.memory, &monitor.functions, &mut position.registers)?;
        monitor.check_unwind(pc, sp, &position.registers);
        if !(sp + 1..=self.activations[at.level].sp + self.arch.word())
            .contains(&position.registers.sp())
        {
            return Err(Cause::BadStack("a caller's frame is not above its callee's").into());
        }
        let Some(handler) = unwound.handler else { return Ok(None) };
        if !unwound.in_body {
            self.log(pc, |_| Action::SkipHandler);
            return Ok(None);
        }
        Ok(Some(Visit::Frame(Frame {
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

    fn step_by_chain(&mut self, position: &mut Position) -> Flow<Visit> {
        let at = *position;
        let activation = &self.activations[at.level];
        let (address, personality, data, catch_of) = match &activation.purpose {
            _ if at.node != activation.node => {
                let limit = activation.node;
                let node =
                    Node::read(self.memory(), at.node, self.floor).map_err(Cause::BadStack)?;
                self.site = self.monitor().owner_of(at.node).map_or(self.site, |owner| owner.0);
                if !(at.node + Node::SIZE..=limit).contains(&node.next) {
                    return Err(Cause::BadStack("a node's link does not lead up the stack").into());
                }
                position.node = node.next;
                let (personality, data) = self.follow_thunk(node.handler)?;
                (at.node, personality, data, None)
            }
            // A catch funclet has no node of its own, so the runtime's stands for it.
            Purpose::Catch(catch) if at.progress == Progress::Untouched => {
                position.progress = Progress::CatchVisited;
                self.site = catch.funclet;
                (catch.frame, Personality::MsvcCxx, catch.data, Some(catch.block))
            }
            _ => return Ok(self.leave_activation(position)),
        };
        let site = self.site;
        Ok(Visit::Frame(Frame {
            at,
            address,
            function: site,
            site,
            personality,
            data,
            catch_of,
            searches: true,
            unwinds: true,
        }))
    }

    /// On x86, takes the nodes that an unwind has passed off the chain.
    pub(super) fn unlink_to(&mut self, position: &Position) {
        if self.arch == Arch::X86 {
            self.memory_mut().set_chain(position.node);
        }
    }

    /// The jump to `pc` in an x64 frame, which gets its own callee-saved registers back.
    pub(crate) fn resume_x64(&mut self, frame: &Frame, pc: u64, results: &[(Gpr, u64)]) -> Jump {
        let mut registers = Registers { pc, ..frame.at.registers.after_call(self.arch) };
        results.iter().for_each(|&(gpr, value)| registers[gpr] = value);
        let sp = registers.sp();
        Jump::Resume(Box::new(Resume {
            level: frame.at.level,
            registers,
            frame: sp,
            dead: self.stack_below(sp),
        }))
    }

    /// The jump to `pc` in an x86 frame, which gets only `ebp` and `esp`. The stack below `live` is dead.
    pub(crate) fn resume_x86(
        &mut self,
        frame: &Frame,
        pc: u64,
        bp: u64,
        sp: u64,
        live: u64,
    ) -> Jump {
        let mut registers = Registers { pc, ..Registers::JUNK };
        (registers[Gpr::BP], registers[Gpr::SP]) = (bp, sp);
        let level = frame.at.level;
        let inside =
            if frame.catch_of.is_some() { self.activations[level].sp } else { frame.address };
        Jump::Resume(Box::new(Resume {
            level,
            registers,
            frame: inside,
            dead: self.stack_below(live.min(inside)),
        }))
    }
}
