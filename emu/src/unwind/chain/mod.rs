//! The x86 handler chain: nodes on the stack, linked from `fs:0`.

mod listing;
mod thunks;

use std::ops::Range;

pub(crate) use thunks::Thunks;

use super::walk::{Unwinder, WalkStop};
use super::{Frame, FrameProgress, FunctionEntry, JumpBuffer, WalkPosition};
use crate::inspect::Listing;
use crate::isa::x86::BP;
use crate::isa::{Disassembled, Gpr, Registers};
use crate::machine::{END_OF_CHAIN, Memory, Monitor};
use crate::personality::Personality;
use crate::runtime::{CallPurpose, Flow, Jump, Resume, Routine, Thread};
use crate::tables::ImageView;
use crate::{Cause, Check, TableError};

/// How many nodes are audited at each instruction; code only edits the first.
const AUDITED_NODES: usize = 2;

/// The part of a registration node that all personalities share.
struct RegistrationNode {
    next: u64,
    handler: u64,
}

impl RegistrationNode {
    const SIZE: u64 = 8;
    const HANDLER: u64 = 4;

    /// Reads a node that must lie in the stack at or above `floor`.
    fn read(memory: &Memory, address: u64, floor: u64) -> Result<RegistrationNode, &'static str> {
        const OUTSIDE: &str = "a node is not in the live stack";
        if address < floor || !memory.stack().contains(&address) {
            return Err(OUTSIDE);
        }
        let field = |offset| memory.word(address + offset).map_err(|_| OUTSIDE);
        Ok(RegistrationNode { next: field(0)?, handler: field(Self::HANDLER)? })
    }

    fn write(&self, memory: &mut Memory, address: u64) -> Result<(), Cause> {
        memory.set_word(address, self.next)?;
        memory.set_word(address + Self::HANDLER, self.handler)
    }
}

pub(super) struct Chain;

impl Unwinder for Chain {
    fn step(&self, thread: &mut Thread<'_>, position: &mut WalkPosition) -> Flow<Option<WalkStop>> {
        thread.step_by_chain(position).map(Some)
    }

    fn has_reached(
        &self,
        _: &Thread<'_>,
        position: &WalkPosition,
        buffer: &JumpBuffer,
    ) -> Result<bool, Cause> {
        Ok(position.node == buffer.frame)
    }

    fn audit(&self, monitor: &Monitor, _: u64) -> Result<Option<Check>, Cause> {
        let (mut node, mut floor) = (monitor.memory.chain(), monitor.cpu.get(Gpr::SP));
        for _ in 0..AUDITED_NODES {
            if node == END_OF_CHAIN {
                break;
            }
            match RegistrationNode::read(&monitor.memory, node, floor) {
                Ok(RegistrationNode { next, .. }) => {
                    (node, floor) = (next, node + RegistrationNode::SIZE)
                }
                Err(reason) => return Ok(Some(Check::BrokenChain { node, reason })),
            }
        }
        Ok(None)
    }

    fn read_functions(&self, _: ImageView<'_>, _: Range<u64>) -> Vec<FunctionEntry> {
        Vec::new()
    }

    fn list(
        &self,
        listing: &mut Listing<'_>,
        _: u64,
        code: &[Disassembled],
    ) -> Result<(), TableError> {
        listing.registered_tables(code)
    }

    fn link_runtime_frame(&self, thread: &mut Thread<'_>) -> Result<u64, Cause> {
        let (next, handler) = (thread.memory().chain(), Routine::Return.address(thread.system));
        let address = thread.reserve(RegistrationNode::SIZE)?;
        RegistrationNode { next, handler }.write(thread.memory_mut(), address)?;
        thread.memory_mut().set_chain(address);
        Ok(address)
    }

    fn unlink_to(&self, thread: &mut Thread<'_>, position: &WalkPosition) {
        thread.memory_mut().set_chain(position.node);
    }
}

impl Thread<'_> {
    fn step_by_chain(&mut self, position: &mut WalkPosition) -> Flow<WalkStop> {
        let at = *position;
        let activation = &self.activations[at.level];
        let (address, personality, data, catch_of) = match &activation.purpose {
            _ if at.node != activation.node => {
                let limit = activation.node;
                let node = RegistrationNode::read(self.memory(), at.node, self.floor)
                    .map_err(Cause::BadStack)?;
                self.site = self.monitor().owner_of(at.node).map_or(self.site, |owner| owner.0);
                if !(at.node + RegistrationNode::SIZE..=limit).contains(&node.next) {
                    return Err(Cause::BadStack("a node's link does not lead up the stack").into());
                }
                position.node = node.next;
                let (personality, data) = self.follow_thunk(node.handler)?;
                (at.node, personality, data, None)
            }
            // A catch funclet has no node of its own, so the runtime's stands for it.
            CallPurpose::Catch(catch) if at.progress == FrameProgress::Untouched => {
                position.progress = FrameProgress::CatchVisited;
                self.site = catch.funclet;
                (catch.frame, Personality::MsvcCxx, catch.data, Some(catch.block))
            }
            _ => return Ok(self.leave_activation(position)),
        };
        let site = self.site;
        Ok(WalkStop::Frame(Frame {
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

    /// The jump to `pc` in an x86 frame, which gets only `ebp` and `esp`. The stack below `live` is dead.
    pub(crate) fn resume_at_node(
        &mut self,
        frame: &Frame,
        pc: u64,
        bp: u64,
        sp: u64,
        live: u64,
    ) -> Jump {
        let mut registers = Registers { pc, ..Registers::JUNK };
        (registers[BP], registers[Gpr::SP]) = (bp, sp);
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
