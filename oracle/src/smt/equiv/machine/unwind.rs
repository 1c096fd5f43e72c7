//! The second phase: through cleanups to the handler, and the end of an exception.

use ehfuzz_ir::{AttrFlags, BlockId, Clause, Op, Operand, Personality, Type, ValueId};

use super::object::Storage;
use super::state::{Class, EndKind, Exception, Handler, Purpose, Role, Scope, Unwinding};
use super::{Flow, Machine, OrStuck, Scalar, Stuck, Value};
use crate::smt::equiv::Unmodelled;
use crate::smt::equiv::world::Origin;
use crate::smt::term::{FALSE, TRUE};

impl Machine<'_> {
    /// One step of an exception that has arrived at the pad `inst`, or that leaves through `inst`.
    pub(super) fn unwind(&mut self, unwinding: Unwinding, inst: ValueId) -> OrStuck<Flow> {
        let (function, depth) = (self.function(), self.depth());
        let target = unwinding.to.filter(|to| to.depth == depth).map(|to| to.block);
        let (pad, role) = match &function[inst].op {
            Op::CatchSwitch { handlers, .. } => match target.filter(|to| handlers.contains(to)) {
                Some(handler) => return self.enter(handler),
                None => return self.pass(unwinding, inst),
            },
            Op::CleanupPad { .. } => (Some(inst), Role::Cleanup(unwinding)),
            Op::CatchPad { .. } => {
                let code = self.code(unwinding.exception)?;
                self.assign(inst, Some(code.into()));
                (Some(inst), Role::Catch(unwinding.exception))
            }
            Op::LandingPad { clauses, .. } => (None, self.land(unwinding, inst, clauses)?),
            _ => return self.pass(unwinding, inst),
        };
        let frame = self.frame_mut();
        (frame.unwinding, frame.position) = (None, frame.position + 1);
        // After an `__except` or a token landingpad nothing refers to the exception, or destroys it.
        let swallows = match role {
            Role::Catch(_) => self.personality(depth).is_some_and(Personality::is_seh),
            _ => pad.is_none() && function[inst].ty == Type::Token,
        };
        if swallows {
            self.free(unwinding.exception)?;
        } else {
            self.state.control.scopes.push(Scope { depth, pad, role });
        }
        Ok(Flow::Meet)
    }

    fn land(&mut self, unwinding: Unwinding, inst: ValueId, clauses: &[Clause]) -> OrStuck<Role> {
        let landing = self.landing(clauses, unwinding.exception)?;
        let selector =
            landing.as_ref().map_or(Scalar::constant(self.t, 32, 0), |landing| landing.selector);
        match &self.function()[inst].ty {
            Type::Token => {}
            Type::Struct(of) if of.fields == [Type::Ptr, Type::I32] => {
                let header = self.header(unwinding.exception);
                self.assign(inst, Some(Value::Aggregate([header.into(), selector.into()].into())));
            }
            _ => return Err(Unmodelled::Personality.into()),
        }
        Ok(Role::Landed(unwinding, landing.map_or(0, |landing| landing.offset)))
    }

    fn header(&mut self, exception: Exception) -> Scalar {
        let id = self.world.id(Origin::Header(exception.slot));
        Scalar::pointer(self.t, self.program.pointer_width(), id, 0)
    }

    /// Takes the unwind edge of `inst`, or leaves the frame. The handlers that this leaves end first.
    fn pass(&mut self, unwinding: Unwinding, inst: ValueId) -> OrStuck<Flow> {
        let (function, depth) = (self.function(), self.depth());
        let is_cxx = unwinding.exception.class != Class::Structured;
        if is_cxx
            && function[inst]
                .op
                .call()
                .is_some_and(|call| self.program.module.call_has(call, AttrFlags::NOUNWIND))
        {
            return Err(Stuck::Undefined);
        }
        let to =
            self.exit(depth, unwinding.exception)?.filter(|&block| self.stops_at(block, unwinding));
        if let Some(flow) = self.close_scope(to, is_cxx)? {
            return Ok(flow);
        }
        if let Some(block) = to {
            self.enter(block)?;
            if function[self.frame().inst(function)].op.is_pad() {
                return Ok(Flow::Meet);
            }
            // An `unwinds to` destination is an `__except` where there is SEH, else a `catch (...)`.
            self.frame_mut().unwinding = None;
            let swallows = self.world.raises;
            return if swallows {
                self.free(unwinding.exception).map(|()| Flow::Meet)
            } else {
                self.release(unwinding.exception)
            };
        }
        if is_cxx && function.attrs.has(AttrFlags::NOUNWIND) {
            return Err(Stuck::Undefined);
        }
        if unwinding.to.is_some_and(|to| to.depth == depth) {
            return Err(Unmodelled::Unspecified.into());
        }
        let thrown: Vec<_> = self.state.data.payloads.values().copied().collect();
        self.pop_frame(&thrown);
        Ok(if depth == 0 {
            self.end(EndKind::Escaped(unwinding.exception))
        } else {
            self.launch(unwinding)
        })
    }

    /// The unwinder skips a landingpad that has no clause for the exception and is no cleanup.
    fn stops_at(&self, block: BlockId, unwinding: Unwinding) -> bool {
        let function = self.function();
        let picky =
            |pad: ValueId| matches!(function[pad].op, Op::LandingPad { cleanup: false, .. });
        !function.pad(block).is_some_and(picky)
            || unwinding.to == Some(Handler { depth: self.depth(), block })
    }

    /// Ends the innermost handler of this frame, if going `to` that block leaves it.
    fn close_scope(&mut self, to: Option<BlockId>, is_cxx: bool) -> OrStuck<Option<Flow>> {
        let depth = self.depth();
        let Some(&scope) = self.state.control.scopes.last().filter(|scope| scope.depth == depth)
        else {
            return Ok(None);
        };
        if scope.pad.map_or(to.is_some(), |pad| self.is_inside(depth, to, pad)) {
            return Ok(None);
        }
        let msvc = self.personality(depth) == Some(Personality::MsvcCxx);
        let skips_pads = to.is_none()
            && (is_cxx || !msvc)
            && scope.pad.is_some_and(|pad| self.beyond(depth, pad).is_some());
        self.state.control.scopes.pop();
        match scope.role {
            _ if skips_pads => Err(Unmodelled::Unspecified.into()),
            Role::Catch(exception) if msvc => self.release(exception).map(Some),
            Role::Catch(_) => Err(Unmodelled::Unspecified.into()),
            Role::Cleanup(unwinding) | Role::Landed(unwinding, _) => {
                self.free(unwinding.exception).map(|()| Some(Flow::Next))
            }
        }
    }

    /// A function may return after a landingpad, which leaks the exception, but not from a catch.
    pub(super) fn abandon_landings(&mut self) -> OrStuck {
        let depth = self.depth();
        while let Some(scope) = self.state.control.scopes.pop_if(|scope| scope.depth == depth) {
            let Role::Landed(unwinding, _) = scope.role else {
                return Err(Unmodelled::Unspecified.into());
            };
            self.free(unwinding.exception)?;
        }
        Ok(())
    }

    fn close(&mut self, pad: ValueId) -> Option<Role> {
        let depth = self.depth();
        Some(
            self.state
                .control
                .scopes
                .pop_if(|scope| scope.depth == depth && scope.pad == Some(pad))?
                .role,
        )
    }

    pub(super) fn catch_return(&mut self, pad: ValueId, to: BlockId) -> OrStuck<Flow> {
        let role = self.close(pad);
        self.enter(to)?;
        match role {
            Some(Role::Catch(exception)) => self.release(exception),
            _ => Ok(Flow::Meet),
        }
    }

    pub(super) fn cleanup_return(&mut self, pad: ValueId) -> OrStuck<Flow> {
        match self.close(pad) {
            Some(Role::Cleanup(unwinding)) => Ok(self.launch(unwinding)),
            _ => Err(Unmodelled::Unspecified.into()),
        }
    }

    /// The scope of the landingpad that gave this exception pointer, its exception and its offset.
    fn landed(&mut self, header: Scalar) -> OrStuck<(usize, Unwinding, u64)> {
        let scopes = self.state.control.scopes.clone().into_iter().enumerate().rev();
        for (at, scope) in scopes {
            let Role::Landed(unwinding, offset) = scope.role else { continue };
            let own = self.header(unwinding.exception).same_address(self.t, header);
            if own != FALSE {
                let (other, unsure) = (self.t.not(own), header.is_unsure(self.t));
                self.undefined_if(unsure);
                self.unmodelled_if(other, Unmodelled::Unspecified);
                return Ok((at, unwinding, offset));
            }
        }
        Err(Unmodelled::Unspecified.into())
    }

    pub(super) fn resume(&mut self, pair: &Operand) -> OrStuck<Flow> {
        let header = *self.value(pair)?.scalars().first().ok_or(Unmodelled::Type)?;
        let (at, unwinding, _) = self.landed(header)?;
        self.state.control.scopes.remove(at);
        Ok(self.launch(unwinding))
    }

    /// `__cxa_begin_catch`, or `__cxa_get_exception_ptr`.
    pub(super) fn caught_object(&mut self, header: Scalar, begins: bool) -> OrStuck<Scalar> {
        let (at, Unwinding { exception, .. }, offset) = self.landed(header)?;
        if begins {
            self.state.control.scopes.remove(at);
            let scope = Scope { depth: self.depth(), pad: None, role: Role::Catch(exception) };
            self.state.control.scopes.push(scope);
        }
        Ok(self.payload(exception)?.offset(self.t, offset))
    }

    /// `__cxa_end_catch`.
    pub(super) fn end_catch(&mut self) -> OrStuck<Flow> {
        let scopes = &mut self.state.control.scopes;
        let open = scopes.iter().rposition(|scope| matches!(scope.role, Role::Catch(_)));
        let Some(Scope { role: Role::Catch(exception), pad: None, .. }) =
            open.map(|at| scopes.remove(at))
        else {
            return Err(Unmodelled::Unspecified.into());
        };
        self.complete(None)?;
        self.release(exception)
    }

    /// A catch has ended: destroys its object, unless it is rethrown or another catch has it.
    fn release(&mut self, exception: Exception) -> OrStuck<Flow> {
        let destructor = self.thrown_type(exception.class)?.1;
        match destructor.filter(|_| self.state.control.exceptions().all(|other| other != exception))
        {
            Some(destructor) => {
                let object = self.payload(exception)?;
                self.push_frame(destructor, vec![object.into()], Purpose::Destroy(exception))
            }
            None => self.free(exception).map(|()| Flow::Meet),
        }
    }

    /// Frees the memory that the runtime holds for an exception, if nothing refers to that.
    pub(super) fn free(&mut self, exception: Exception) -> OrStuck {
        if self.state.control.exceptions().any(|other| other == exception) {
            return Ok(());
        }
        for (id, when) in self.payload(exception)?.targets(self.t) {
            let objects = &mut self.state.data.objects;
            let Some(object) = objects.get_mut(&id) else { continue };
            match object.storage {
                Storage::Heap | Storage::Foreign if object.original.is_some() => {}
                Storage::Heap | Storage::Foreign if when == TRUE => drop(objects.remove(&id)),
                Storage::Heap => {
                    std::rc::Rc::make_mut(object).alive = self.t.and_not(object.alive, when)
                }
                _ => {}
            }
        }
        Ok(())
    }
}
