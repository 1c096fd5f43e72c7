//! Copies a block for one funclet, with the branches on the selector pruned.

use ehfuzz_ir::{BlockId, Builtin, Op, ValueId};

use super::{Emitter, Funclet, FuncletId, Mode, NewPadKind};
use crate::faults::PassFault;
use crate::lower::landingpad::selector::{BlockEnd, target};
use crate::lower::{LowerError, Refusal};
use crate::passes::surgery;

impl Emitter<'_> {
    pub(super) fn copy_of(&mut self, block: BlockId, mode: Mode) -> BlockId {
        *self.copies.entry((block, mode)).or_insert_with(|| {
            let copy = self.function.add_block();
            self.function[copy].name = self.function[block].name.clone();
            self.work.push((block, mode, copy));
            copy
        })
    }

    pub(super) fn fill(
        &mut self,
        block: BlockId,
        mode: Mode,
        copy: BlockId,
    ) -> Result<(), LowerError> {
        for value in self.function[block].insts.clone() {
            let mut inst = self.function[value].clone();
            let copy_of = |old| self.renamed.get(&(old, mode)).map(|&new| new.into());
            surgery::remap(&mut inst.op, copy_of, |_| None);
            if let Some(call) = inst.op.call_mut() {
                call.funclet = self.pad_of(mode.funclet());
            }
            let op = if inst.op.is_terminator() {
                Some(self.ending(inst.op, block, mode, copy)?)
            } else {
                self.inner(inst.op, value, mode).map_err(|it| it.at(self.function, block))?
            };
            let Some(op) = op else { continue };
            inst.op = op;
            let new = self.function.values.push(inst);
            self.function[copy].insts.push(new);
            if self.uses[value] > 0 {
                self.renamed.insert((value, mode), new);
            }
        }
        Ok(())
    }

    /// What becomes of an instruction that is not a terminator.
    fn inner(&self, op: Op, value: ValueId, mode: Mode) -> Result<Option<Op>, Refusal> {
        match (self.context.builtin(&op), &op) {
            (Some(Builtin::EndCatch), _) | (_, Op::LandingPad { .. }) => Ok(None),
            (Some(Builtin::BeginCatch | Builtin::GetExceptionPtr), _) => {
                let Mode::Flying(funclet) = mode else { return Err(Refusal::UnbalancedCatch) };
                match self.funclets[funclet].kind {
                    NewPadKind::Cleanup { .. } => Err(Refusal::CleanupCatches),
                    NewPadKind::Catch { .. } if self.uses[value] == 0 => Ok(None),
                    NewPadKind::Catch { object, .. } => {
                        object.map(|slot| Some(surgery::load(slot))).ok_or(Refusal::CatchAllObject)
                    }
                }
            }
            (_, Op::Call(call)) if self.context.needs_invoke(call, false) => match mode {
                Mode::Running(None) => Ok(Some(op)),
                Mode::Running(Some(_)) => Err(Refusal::CatchNotEnded),
                Mode::Flying(_) => Err(Refusal::ThrowInCleanup),
            },
            _ => Ok(Some(op)),
        }
    }

    /// What becomes of the terminator of `block`.
    fn ending(
        &mut self,
        op: Op,
        block: BlockId,
        mode: Mode,
        copy: BlockId,
    ) -> Result<Op, LowerError> {
        let changed = match mode {
            Mode::Running(catch) => {
                if let Op::Invoke { call, normal, unwind } = op {
                    let unwind = self.unwind_to(unwind, catch, copy)?;
                    return Ok(Op::Invoke { call, normal: self.copy_of(normal, mode), unwind });
                }
                self.end_running(&op, block, catch)
            }
            Mode::Flying(funclet) => self.end_flying(&op, block, funclet, copy),
        };
        Ok(changed.map_err(|it| it.at(self.function, block))?.unwrap_or_else(|| {
            let mut op = op;
            op.edges_mut().into_iter().for_each(|(to, _)| *to = self.copy_of(*to, mode));
            op
        }))
    }

    /// The pad for an invoke that ends `copy` and unwound to the landingpad of `pad`.
    fn unwind_to(
        &mut self,
        pad: BlockId,
        catch: Option<FuncletId>,
        copy: BlockId,
    ) -> Result<BlockId, LowerError> {
        let first = match self.entered.get(&(pad, catch)) {
            Some(&first) => first,
            None => {
                let (selectors, cleanup) = self.dispatch.clauses(self.function, pad);
                let takes_all =
                    cleanup || selectors.iter().any(|&it| self.dispatch.is_catch_all(it));
                if catch.is_some() && !takes_all {
                    return Err(Refusal::CatchNotEnded.at(self.function, pad));
                }
                let first = self.chain(pad, catch)?;
                self.enter(first, pad, takes_all);
                self.entered.insert((pad, catch), first);
                first
            }
        };
        self.record_site(copy, pad);
        Ok(self.links[first].block)
    }

    /// The terminator that takes the place of `op`; none if it is only copied.
    fn end_running(
        &mut self,
        op: &Op,
        block: BlockId,
        catch: Option<FuncletId>,
    ) -> Result<Option<Op>, Refusal> {
        match (&self.dispatch.steps[block], op, catch) {
            (&BlockEnd::End(next), _, Some(catch)) => {
                let Funclet { pad, parent, .. } = self.funclets[catch];
                Ok(Some(Op::CatchRet { pad, to: self.copy_of(next, Mode::Running(parent)) }))
            }
            (BlockEnd::End(_) | BlockEnd::Begin(_), ..) => Err(Refusal::UnbalancedCatch),
            (BlockEnd::Branch(_), ..) => Err(Refusal::StaleException),
            (_, Op::Ret(_), Some(_)) => Err(Refusal::CatchNotEnded),
            // Code that is shared with a cleanup; no exception is in flight here.
            (_, Op::Resume(_), _) => Ok(Some(Op::Unreachable)),
            _ => Ok(None),
        }
    }

    /// See [`Emitter::end_running`].
    fn end_flying(
        &mut self,
        op: &Op,
        block: BlockId,
        funclet: FuncletId,
        copy: BlockId,
    ) -> Result<Option<Op>, Refusal> {
        let Funclet { kind, parent, exit, .. } = self.funclets[funclet];
        let to = match (&self.dispatch.steps[block], op, kind) {
            (BlockEnd::Branch(targets), ..) => {
                self.copy_of(target(targets, self.selector(funclet)), Mode::Flying(funclet))
            }
            (&BlockEnd::Begin(next), _, NewPadKind::Catch { handler, .. })
                if handler.begin == Some(block) =>
            {
                self.copy_of(next, Mode::Running(Some(funclet)))
            }
            (BlockEnd::Begin(_), ..) => return Err(Refusal::AmbiguousHandler),
            (&BlockEnd::End(next), _, NewPadKind::Cleanup { done }) => {
                self.enter(exit.ok_or(Refusal::UnbalancedCatch)?, next, true);
                if !self.context.has(PassFault::StaleSiteAfterCatch) {
                    self.record_site(copy, next);
                }
                done
            }
            (BlockEnd::End(_), ..) => return Err(Refusal::UnbalancedCatch),
            (_, Op::Invoke { .. }, _) => return Err(Refusal::ThrowInCleanup),
            (_, Op::Resume(_) | Op::Ret(_), NewPadKind::Catch { .. }) => {
                return Err(Refusal::ClauseNotCaught);
            }
            (_, Op::Resume(_), _) if parent.is_some() => return Err(Refusal::CatchNotEnded),
            (_, Op::Resume(_), NewPadKind::Cleanup { done }) => done,
            // Code that is shared with the normal path, which a cleanup never takes.
            (_, Op::Ret(_), _) => return Ok(Some(Op::Unreachable)),
            _ => return Ok(None),
        };
        Ok(Some(Op::Br(to)))
    }
}
