//! Pads, whatever the model. A pad gets its block when an edge first asks for it, and its code
//! after all that unwinds to it, so a pad that nothing reaches is left out.

use cranelift_entity::entity_impl;
use ehfuzz_ir::{BlockId, Clause, Op, Operand, Type};

use super::calls::CallStyle;
use super::emitter::Emitter;
use super::scopes::{ScopeAction, ScopeKind};
use super::values::{Address, Home};
use crate::Feature;
use crate::ast::{Handler, Model, Pad, Storage, Thrown};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct PadId(u32);
entity_impl!(PadId);

#[derive(Clone, Copy)]
pub(super) enum PadKind<'p> {
    Cleanup,
    Catch(&'p [Handler]),
    Terminate,
    Filter(&'p [Thrown]),
}

impl PadKind<'_> {
    pub(super) fn of(pad: &Pad) -> PadKind<'_> {
        match pad {
            Pad::Cleanup { .. } => PadKind::Cleanup,
            Pad::Catch(handlers) => PadKind::Catch(handlers),
            Pad::Except { .. } => PadKind::Catch(&[]),
        }
    }
}

pub(super) struct PadState<'p> {
    pub(super) kind: PadKind<'p>,
    /// Where an exception goes that this pad does not stop.
    pub(super) next: Option<PadId>,
    /// The block that unwind edges lead to.
    pub(super) landing: Option<BlockId>,
    /// With landingpads, the block that inner pads branch to.
    pub(super) dispatch: Option<BlockId>,
}

impl<'p> Emitter<'_, 'p> {
    /// A pad inside the current one.
    pub(super) fn new_pad(&mut self, kind: PadKind<'p>) -> PadId {
        self.pads.push(PadState { kind, next: self.unwind, landing: None, dispatch: None })
    }

    /// The destination of an unwind edge from here; none for the caller.
    pub(super) fn unwind_block(&mut self) -> Option<BlockId> {
        let pad = self.unwind?;
        let block = self.pads[pad].landing.unwrap_or_else(|| self.new_block());
        Some(*self.pads[pad].landing.insert(block))
    }

    pub(super) fn is_used(&self, pad: PadId) -> bool {
        self.pads[pad].landing.or(self.pads[pad].dispatch).is_some()
    }

    /// Lowers `code` at the start of a pad, and comes back to where lowering was.
    fn at_pad(&mut self, pad: PadId, code: impl FnOnce(&mut Self)) {
        if !self.is_used(pad) {
            return;
        }
        let state = (self.block, self.unwind, self.funclet);
        (self.block, self.unwind) = (None, self.pads[pad].next);
        if let Some(landing) = self.pads[pad].landing {
            self.enter(landing);
            self.mark_pad();
        }
        if self.func.model == Model::Landingpad {
            self.land(pad);
        }
        code(self);
        (self.block, self.unwind, self.funclet) = state;
    }

    pub(super) fn cleanup_pad(&mut self, pad: PadId, code: impl FnOnce(&mut Self)) {
        self.at_pad(pad, |this| {
            if this.func.model == Model::Landingpad {
                code(this);
                return this.pass_on();
            }
            let pad = this.open_cleanup();
            code(this);
            let unwind = this.unwind_block();
            this.end(Op::CleanupRet { pad, unwind });
        });
    }

    /// Handlers that end without a jump go on at `done`.
    pub(super) fn catch_pad(&mut self, id: PadId, pad: &'p Pad, done: BlockId) {
        self.at_pad(id, |this| match (pad, this.func.model) {
            (Pad::Catch(handlers), Model::CxxFunclet) => this.catch_funclets(handlers, done),
            (Pad::Catch(handlers), Model::Landingpad) => this.dispatch(handlers, done),
            (Pad::Catch(handlers), model) => {
                if model == Model::TokenLandingpad {
                    let clauses = vec![Clause::Catch(Operand::Null)];
                    this.push(Op::LandingPad { cleanup: false, clauses }, Type::Token);
                }
                this.mark_handler(None);
                this.scoped(ScopeKind::Handler, |this| this.list(&handlers[0].body));
                this.jump(done);
            }
            _ => this.except(pad, done),
        });
    }

    /// The pad around the whole body of a function that limits what it throws.
    pub(super) fn guard_pad(&mut self, pad: PadId) {
        self.at_pad(pad, |this| {
            if let PadKind::Filter(_) = this.pads[pad].kind {
                return this.check_filter();
            }
            this.mark(Feature::Noexcept);
            if this.func.model == Model::Landingpad {
                this.begin_catch();
            } else {
                this.open_cleanup();
            }
            let terminate = this.unit.terminate();
            this.call(terminate, Vec::new(), CallStyle::Usual);
            this.end(Op::Unreachable);
        });
    }

    pub(super) fn mark_handler(&mut self, ty: Option<Thrown>) {
        self.mark(if ty.is_some() { Feature::TypedCatch } else { Feature::CatchAll });
        self.mark_nesting();
    }

    pub(super) fn mark_nesting(&mut self) {
        self.mark_if(self.in_handler(), Feature::TryInCatch);
        let dynamic = self.func.vars.values().any(|var| var.storage == Storage::Dynamic);
        self.mark_if(dynamic && self.in_loop(), Feature::CatchInLoopWithAlloca);
    }

    /// The body of a C++ handler whose parameter, if it has one, is `object`.
    pub(super) fn handler_body(&mut self, handler: &'p Handler, object: Option<Address>) {
        let mut copy = None;
        if let (Some(ty), Some(param), Some(object)) = (handler.ty, handler.param, object) {
            self.mark(if param.by_reference {
                Feature::CatchByReference
            } else {
                Feature::CatchByValue
            });
            copy = (ty == Thrown::Tracked && !param.by_reference).then(|| object.base.clone());
            self.homes[param.var] =
                Some(Home::Address(Address { offset: ty.payload_offset(), ..object }));
        }
        self.scoped(ScopeKind::Handler, |this| match copy {
            Some(copy) => {
                this.with_cleanup(ScopeAction::Destroy(copy), |this| this.list(&handler.body))
            }
            None => this.list(&handler.body),
        });
    }
}
