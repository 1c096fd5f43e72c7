//! Prologs and epilogs on x86, with the registration node that puts a frame on the `fs:0` chain.
//!
//! The runtime knows a frame only by its node. It enters handlers and continuations with ebp at the
//! node's end, and restores no other register, so the code derives its own pointers from there.

use iced_x86::Register::{EAX, EBP, ESI, ESP};
use iced_x86::{Code, MemoryOperand, Register};

use super::asm::{Operand, Reference, at};
use super::{Convention, Emitter};
use crate::backend::frame::StackPlace;
use crate::backend::object::{Address, Form};
use crate::backend::scheme::{Scheme, node};
use crate::backend::states::NO_STATE;
use crate::faults::BackendFault;

pub(super) struct X86;

impl Convention for X86 {
    fn thunks(&self, emitter: &mut Emitter) {
        let family = &emitter.allocated.family;
        let personality = family.module.functions[family.root].personality;
        let (Some(personality), Some(tables)) = (personality, emitter.tables) else { return };
        let personality = Address::Symbol(emitter.symbols.function(personality), 0);
        let name = family.module.functions[family.root].name();
        if family.scheme == Some(Scheme::Cxx) {
            // The C++ personality takes its FuncInfo in eax.
            emitter.symbols.annotate(format!("{name}$handler"), emitter.asm.address());
            emitter.node_handler = Some(emitter.asm.address());
            emitter.asm.load_address(EAX, Reference::Linked(tables));
            emitter.asm.jump(Reference::Linked(personality));
        } else {
            // A scope without a filter would be a `__finally`.
            emitter.symbols.annotate(format!("{name}$accept"), emitter.asm.address());
            emitter.node_handler = Some(personality);
            emitter.accept_all = emitter.asm.offset();
            emitter.asm.op(Code::Mov_r32_imm32, &[Operand::Reg(EAX), Operand::Imm(1)]);
            emitter.asm.op(Code::Retnd, &[]);
        }
    }

    fn prolog(&self, emitter: &mut Emitter) {
        let (stack, in_frame) = (emitter.region.stack, emitter.is_in_frame(emitter.region_id));
        for &reg in &stack.pushes {
            let reg = emitter.abi.full(reg);
            emitter.asm.op(Code::Push_r32, &[Operand::Reg(reg)]);
            if reg == EBP && !in_frame {
                emitter.asm.load(EBP, Operand::Reg(ESP));
            }
        }
        emitter.allocate_stack(stack.size);
        if !in_frame {
            emitter.align_base_pointer();
        }
        let Some(scheme) = emitter.allocated.family.scheme else { return };
        if emitter.is_function() {
            return link_node(emitter, scheme);
        }
        if emitter.region.part.has_continuations
            && !emitter.faults.has(BackendFault::CatchDoesNotSaveEsp)
        {
            // An outlined handler has just pushed the runtime's ebp.
            let node_end = if in_frame { EBP } else { EAX };
            if !in_frame {
                emitter.asm.load(EAX, at(EBP, 0));
            }
            save_esp(emitter, scheme, |_, field| at(node_end, field));
        }
        if in_frame && !emitter.faults.has(BackendFault::EbpNotReset) {
            adopt_frame(emitter);
        }
    }

    fn epilog(&self, emitter: &mut Emitter) {
        let scheme = emitter.allocated.family.scheme.filter(|_| emitter.is_function());
        if let Some(scheme) = scheme.filter(|_| !emitter.faults.has(BackendFault::NodeNotUnlinked))
        {
            // Through the stack, because every volatile register may hold a part of the result.
            emitter.asm.op(Code::Push_rm32, &[node_field(emitter, node::link(scheme))]);
            emitter.asm.op(Code::Pop_rm32, &[chain_head()]);
        }
        emitter.release_stack();
        emitter.pop_all();
    }

    fn resume(&self, emitter: &mut Emitter) {
        let Some(scheme) = emitter.allocated.family.scheme else { return };
        if scheme != Scheme::Cxx {
            if !emitter.faults.has(BackendFault::ExceptDoesNotRestoreEsp) {
                emitter.asm.load(ESP, at(EBP, node::saved_esp(scheme)));
            }
        } else if catches_move_esp(emitter) {
            emitter.asm.load(ESP, at(EBP, node::region_esp(emitter.region.part.depth)));
            emitter.asm.store(at(EBP, node::saved_esp(scheme)), ESP);
        }
        if emitter.faults.has(BackendFault::ContinuationKeepsRuntimeEbp) {
            return;
        }
        if emitter.is_function() || emitter.is_in_frame(emitter.region_id) {
            adopt_frame(emitter);
        } else {
            emitter.asm.lea(EBP, at(ESP, emitter.frame().frame_pointer.unwrap_or(0)));
        }
    }

    /// The x86 probe moves esp itself.
    fn grow_stack(&self, emitter: &mut Emitter) {
        emitter.call_stack_probe();
    }

    fn stack_moved(&self, emitter: &mut Emitter) {
        if let Some(scheme) = emitter.allocated.family.scheme {
            save_esp(emitter, scheme, node_field);
        }
    }
}

fn chain_head() -> Operand {
    Operand::Mem(MemoryOperand { segment_prefix: Register::FS, ..MemoryOperand::with_displ(0, 4) })
}

/// A field of the node, while the function's own pointers are in place.
fn node_field(emitter: &Emitter, field: i32) -> Operand {
    emitter.place(emitter.frame().anchor, field)
}

/// Whether a catch holds a try, and so overwrites the node's saved esp with its own.
fn catches_move_esp(emitter: &Emitter) -> bool {
    emitter.allocated.deepest_continuation > 0
}

fn save_esp(emitter: &mut Emitter, scheme: Scheme, field: impl Fn(&Emitter, i32) -> Operand) {
    emitter.asm.store(field(emitter, node::saved_esp(scheme)), ESP);
    if catches_move_esp(emitter) {
        emitter.asm.store(field(emitter, node::region_esp(emitter.region.part.depth)), ESP);
    }
}

fn link_node(emitter: &mut Emitter, scheme: Scheme) {
    let (Some(tables), Some(handler)) = (emitter.tables, emitter.node_handler) else { return };
    let link = node::link(scheme);
    save_esp(emitter, scheme, node_field);
    if emitter.frame().realignment.is_some() {
        emitter.asm.store(node_field(emitter, node::SAVED_EBP), EBP);
    }
    emitter.asm.store_constant(node_field(emitter, node::STATE), scheme.encode(NO_STATE));
    if let Scheme::Seh { guarded } = scheme {
        emitter.asm.load_address(EAX, Reference::Linked(tables));
        if guarded && !emitter.faults.has(BackendFault::ScopeTableNotEncoded) {
            xor_cookie(emitter);
        }
        emitter.asm.store(node_field(emitter, node::SCOPE_TABLE), EAX);
        if guarded {
            emitter.asm.lea(EAX, node_field(emitter, 0));
            xor_cookie(emitter);
            emitter.asm.store(node_field(emitter, node::COOKIE), EAX);
        }
    }
    emitter.asm.load_address(EAX, Reference::Linked(handler));
    emitter.asm.store(node_field(emitter, link + emitter.abi.word), EAX);
    emitter.asm.load(EAX, chain_head());
    emitter.asm.store(node_field(emitter, link), EAX);
    emitter.asm.lea(EAX, node_field(emitter, link));
    emitter.asm.store(chain_head(), EAX);
}

fn xor_cookie(emitter: &mut Emitter) {
    let cookie = Address::Symbol(emitter.symbols.runtime("__security_cookie"), 0);
    emitter.asm.op(
        Code::Xor_r32_rm32,
        &[Operand::Reg(EAX), Operand::Mem(MemoryOperand::with_displ(0, 4))],
    );
    emitter.asm.refer(Reference::Linked(cookie), Form::Absolute);
}

/// Turns the runtime's ebp into the function's own, and into its esi if the node floats.
fn adopt_frame(emitter: &mut Emitter) {
    let frame = emitter.frame();
    let StackPlace::Aligned(node_end) = frame.anchor else {
        return emitter.asm.add(EBP, frame.frame_pointer.unwrap_or(0) - frame.anchor.offset());
    };
    if !(emitter.faults.has(BackendFault::EsiNotReset) && emitter.is_in_frame(emitter.region_id)) {
        emitter.asm.lea(ESI, at(EBP, -node_end));
    }
    emitter.asm.load(EBP, at(EBP, node::SAVED_EBP));
}
