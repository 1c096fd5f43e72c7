//! Landingpads. Each lists the clauses of every pad around it, then branches along their chain with
//! the exception and the selector in two variables.

use ehfuzz_ir::{BlockId, Builtin, Clause, IntPredicate, Op, Operand, Type};
use ehfuzz_platform::CxxAbi;

use super::calls::CallStyle;
use super::emitter::Emitter;
use super::pads::{PadId, PadKind};
use super::scopes::ScopeAction;
use super::values::{Address, Home};
use crate::Feature;
use crate::ast::{Handler, Thrown};

/// The members of a landingpad's result.
const PARTS: [Type; 2] = [Type::Ptr, Type::I32];
const POINTER: usize = 0;
const SELECTOR: usize = 1;

impl<'p> Emitter<'_, 'p> {
    fn exception_home(&mut self, part: usize) -> Home {
        let homes = self.exception.take().unwrap_or_else(|| {
            PARTS.map(|ty| match self.func.style.exception_in_slots {
                true => Home::Address(Address::at(self.alloca(ty, 0))),
                false => self.temporary(ty),
            })
        });
        self.exception.insert(homes)[part].clone()
    }

    fn exception_part(&mut self, part: usize) -> Operand {
        let home = self.exception_home(part);
        self.read(&home, PARTS[part].clone())
    }

    fn landing_pad(&mut self, first: PadId) -> Op {
        let (mut cleanup, mut clauses) = (false, Vec::new());
        let mut next = Some(first);
        while let Some(pad) = next {
            next = self.pads[pad].next;
            let types = match self.pads[pad].kind {
                PadKind::Catch(handlers) => handlers.iter().map(|handler| handler.ty).collect(),
                PadKind::Terminate => vec![None],
                PadKind::Cleanup => {
                    cleanup = true;
                    continue;
                }
                PadKind::Filter(types) => {
                    self.mark(Feature::FilterClause);
                    clauses.push(Clause::Filter(
                        types.iter().map(|&ty| self.unit.type_info(ty)).collect(),
                    ));
                    continue;
                }
            };
            for ty in types {
                let clause = Clause::Catch(ty.map_or(Operand::Null, |ty| self.unit.type_info(ty)));
                if !clauses.contains(&clause) {
                    clauses.push(clause);
                }
                if ty.is_none() {
                    return Op::LandingPad { cleanup: false, clauses };
                }
            }
        }
        Op::LandingPad { cleanup, clauses }
    }

    /// Opens the landingpad of `pad` if invokes lead there, then the block that inner pads lead to.
    pub(super) fn land(&mut self, pad: PadId) {
        if self.is_live() {
            let op = self.landing_pad(pad);
            let aggregate = self.value(op, Type::exception_pair());
            for (part, ty) in PARTS.into_iter().enumerate() {
                let extract =
                    Op::ExtractValue { aggregate: aggregate.clone(), indices: vec![part as u32] };
                let (value, home) = (self.value(extract, ty), self.exception_home(part));
                self.write(&home, value);
            }
        }
        if let Some(dispatch) = self.pads[pad].dispatch {
            self.join(dispatch);
        }
    }

    /// Hands the exception to the next pad, or to the caller.
    pub(super) fn pass_on(&mut self) {
        if let Some(pad) = self.unwind {
            let block = self.pads[pad].dispatch.unwrap_or_else(|| self.new_block());
            self.pads[pad].dispatch = Some(block);
            return self.jump(block);
        }
        let mut aggregate = Operand::Poison(Type::exception_pair());
        for part in [POINTER, SELECTOR] {
            let (value, indices) = (self.exception_part(part), vec![part as u32]);
            aggregate =
                self.value(Op::InsertValue { aggregate, value, indices }, Type::exception_pair());
        }
        self.end(Op::Resume(aggregate));
    }

    pub(super) fn check_filter(&mut self) {
        let (selector, allowed) = (self.exception_part(SELECTOR), self.new_block());
        let violated = self.compare(IntPredicate::Slt, selector, Operand::i32(0));
        self.branch_unless(violated, allowed);
        let pointer = self.exception_part(POINTER);
        self.never_return(Builtin::CallUnexpected, vec![pointer]);
        self.enter(allowed);
        self.pass_on();
    }

    pub(super) fn begin_catch(&mut self) -> Operand {
        let pointer = self.exception_part(POINTER);
        self.builtin(Builtin::BeginCatch, vec![pointer])
    }

    pub(super) fn dispatch(&mut self, handlers: &'p [Handler], done: BlockId) {
        for handler in handlers {
            let Some(ty) = handler.ty else { return self.landed_handler(handler, done) };
            let (selector, other) = (self.exception_part(SELECTOR), self.new_block());
            let info = self.unit.type_info(ty);
            let id = self.builtin(Builtin::TypeIdFor, vec![info]);
            let matches = self.compare(IntPredicate::Eq, selector, id);
            self.branch_unless(matches, other);
            self.landed_handler(handler, done);
            self.enter(other);
        }
        self.pass_on();
    }

    fn landed_handler(&mut self, handler: &'p Handler, done: BlockId) {
        self.mark_handler(handler.ty);
        let object = match handler.ty.zip(handler.param) {
            Some((ty, param)) if !param.by_reference => self.begin_by_value(ty),
            _ => self.begin_catch(),
        };
        self.with_cleanup(ScopeAction::EndCatch, |this| {
            this.handler_body(handler, Some(Address::at(object)))
        });
        self.jump(done);
    }

    /// Begins a catch, and gives a copy of its object.
    fn begin_by_value(&mut self, ty: Thrown) -> Operand {
        let copy = self.object(ty);
        if ty != Thrown::Tracked {
            let object = self.begin_catch();
            let [from, to] =
                [object, copy.clone()].map(|of| self.offset(of, ty.payload_offset() as i32));
            let payload = self.load(ty.payload().ir(), from);
            self.store(payload, to);
            return copy;
        }
        // GNU copies the parameter before the catch begins.
        let gnu = match self.cxx_abi() {
            CxxAbi::Microsoft => false,
            CxxAbi::Itanium => true,
        };
        let pointer = self.exception_part(POINTER);
        let object = self.builtin(
            if gnu { Builtin::GetExceptionPtr } else { Builtin::BeginCatch },
            vec![pointer],
        );
        let constructor = self.unit.copy_constructor();
        self.call(constructor, vec![copy.clone(), object], CallStyle::Usual);
        if gnu {
            self.begin_catch();
        }
        copy
    }
}
