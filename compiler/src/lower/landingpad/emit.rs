//! Clones a function's blocks into funclets.
//!
//! The trys of a pad's row become a chain of catchswitches, which ends in a cleanup. Pads with the same
//! trys share a chain, so a stack slot records the *site* where the exception arrived, and each funclet
//! starts with a switch on it. From the site, a catch runs the pad's code with its own selector: the
//! cleanups on the way, then the catch itself. The cleanup at the end runs that code with no selector.
//! In a catch it stops at `__cxa_end_catch`, which is a new site for the chain outside.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use ehfuzz_ir::{BlockId, Builtin, Function, Op, Operand, Type, ValueId, edit};
use rustc_hash::FxHashMap;

use super::handlers::{Finder, Handler, Row};
use super::selector::{Dispatch, Selector, Step, target};
use crate::faults::PassFault;
use crate::lower::unwinds_to::CATCH_ALL;
use crate::lower::{LowerError, MAX_CLONED, Refusal};
use crate::passes::context::Context;
use crate::passes::surgery;

/// The adjective that makes the runtime store the object's address, and not a copy.
const BY_REFERENCE: i32 = 0x08;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FuncletId(u32);
entity_impl!(FuncletId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct LinkId(u32);
entity_impl!(LinkId);

struct Funclet {
    block: BlockId,
    pad: ValueId,
    /// The catch that it is nested in.
    parent: Option<FuncletId>,
    /// Where an exception that leaves it goes; none for the caller.
    exit: Option<LinkId>,
    kind: Kind,
    /// Each site that it can be entered from, with its copy of the site's code.
    sites: Vec<(BlockId, BlockId)>,
}

#[derive(Clone, Copy)]
enum Kind {
    /// `object` is the slot that gets the object's address; a catch-all has none.
    Catch { handler: Handler, object: Option<ValueId> },
    /// `done` holds the `cleanupret`.
    Cleanup { done: BlockId },
}

/// A link of a chain: a catchswitch with its catches, or the cleanup alone.
struct Link {
    block: BlockId,
    funclets: Vec<FuncletId>,
    next: Option<LinkId>,
}

/// How a copy of a block is reached.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Mode {
    /// As ordinary code, in a catch or in the function's own body.
    Running(Option<FuncletId>),
    /// By an exception that has not been caught yet.
    Flying(FuncletId),
}

impl Mode {
    fn funclet(self) -> Option<FuncletId> {
        match self {
            Mode::Running(catch) => catch,
            Mode::Flying(funclet) => Some(funclet),
        }
    }
}

/// Replaces the blocks of `function`. No value may leave its block, but for a static alloca, and for an
/// invoke's result on its way to the block where it returns.
pub(super) fn funclets(
    function: &mut Function,
    dispatch: &Dispatch,
    context: &Context,
) -> Result<(), LowerError> {
    let (entry, uses) = (function.entry(), edit::use_counts(function));
    let site_slot = surgery::new_slot(function, Type::I32);
    let mut frame: Vec<_> = surgery::static_allocas(function).collect();
    frame.push(site_slot);
    let Function { blocks, values, layout, .. } = function;
    blocks[entry].insts.retain(|&value| !surgery::has_fixed_size(&values[value].op));
    layout.clear();
    let (funclets, links, chains, entered, copies, renamed, work) = Default::default();
    let finder = Finder::new(dispatch);
    let mut emitter = Emitter {
        function,
        dispatch,
        context,
        finder,
        uses,
        site_slot,
        frame,
        funclets,
        links,
        chains,
        entered,
        copies,
        renamed,
        work,
    };
    emitter.copy_of(entry, Mode::Running(None));
    let limit = emitter.function.values.len() + MAX_CLONED;
    while let Some((block, mode, copy)) = emitter.work.pop() {
        emitter.fill(block, mode, copy)?;
        if emitter.function.values.len() > limit {
            return Err(Refusal::TooLarge.at(emitter.function, block));
        }
    }
    emitter.finish();
    Ok(())
}

struct Emitter<'a> {
    function: &'a mut Function,
    dispatch: &'a Dispatch,
    context: &'a Context,
    finder: Finder<'a>,
    uses: SecondaryMap<ValueId, u32>,
    site_slot: ValueId,
    frame: Vec<ValueId>,
    funclets: PrimaryMap<FuncletId, Funclet>,
    links: PrimaryMap<LinkId, Link>,
    /// The first link for a row in a catch.
    chains: FxHashMap<(Option<FuncletId>, Row), LinkId>,
    /// The first link for a landingpad in a catch.
    entered: FxHashMap<(BlockId, Option<FuncletId>), LinkId>,
    copies: FxHashMap<(BlockId, Mode), BlockId>,
    renamed: FxHashMap<(ValueId, Mode), ValueId>,
    /// The copies that are still empty.
    work: Vec<(BlockId, Mode, BlockId)>,
}

/// The making of chains.
impl Emitter<'_> {
    /// The first link for the landingpad of `pad`, in the catch `parent`.
    fn chain(&mut self, pad: BlockId, parent: Option<FuncletId>) -> Result<LinkId, LowerError> {
        let mut row = self.finder.row(self.function, pad)?;
        let mut trys: Vec<(Row, usize)> = Vec::new();
        let mut next = loop {
            if row.first().is_none_or(|first| first.level > 0) {
                if parent.is_none() && !row.is_empty() {
                    return Err(Refusal::UnbalancedCatch.at(self.function, pad));
                }
                break self.add_cleanup(parent);
            }
            if let Some(&known) = self.chains.get(&(parent, row.clone())) {
                break known;
            }
            if trys.iter().any(|it| it.0 == row) {
                return Err(Refusal::NotNested.at(self.function, pad));
            }
            let (count, rest) = self.finder.first_try(self.function, &row, pad)?;
            trys.push((std::mem::replace(&mut row, rest.unwrap_or_default()), count));
        };
        for (row, count) in trys.into_iter().rev() {
            next = self.add_catchswitch(&row[..count], parent, next);
            self.chains.insert((parent, row), next);
        }
        Ok(next)
    }

    fn pad_of(&self, funclet: Option<FuncletId>) -> Option<ValueId> {
        funclet.map(|funclet| self.funclets[funclet].pad)
    }

    fn add_cleanup(&mut self, parent: Option<FuncletId>) -> LinkId {
        let exit = parent.and_then(|catch| self.funclets[catch].exit);
        let (block, done) = (self.function.add_block(), self.function.add_block());
        let op = Op::CleanupPad { parent: self.pad_of(parent), args: Vec::new() };
        let pad = self.function.append(block, op, Type::Token);
        let unwind = exit.map(|link| self.links[link].block);
        self.function.append(done, Op::CleanupRet { pad, unwind }, Type::Void);
        let kind = Kind::Cleanup { done };
        let id = self.funclets.push(Funclet { block, pad, parent, exit, kind, sites: Vec::new() });
        self.links.push(Link { block, funclets: vec![id], next: None })
    }

    fn add_catchswitch(
        &mut self,
        row: &[Handler],
        parent: Option<FuncletId>,
        next: LinkId,
    ) -> LinkId {
        let dispatch = self.function.add_block();
        let mut handlers: Vec<_> = row.iter().map(|_| self.function.add_block()).collect();
        let blocks = handlers.clone();
        if self.context.has(PassFault::ReversedClauses) {
            handlers.reverse();
        }
        let unwind = Some(self.links[next].block);
        let op = Op::CatchSwitch { parent: self.pad_of(parent), handlers, unwind };
        let switch = self.function.append(dispatch, op, Type::Token);
        let mut funclets = Vec::new();
        for (&handler, block) in row.iter().zip(blocks) {
            let is_typed = !self.dispatch.is_catch_all(handler.selector);
            let object = is_typed.then(|| surgery::new_slot(self.function, Type::Ptr));
            self.frame.extend(object);
            let args = vec![
                self.dispatch.type_of(handler.selector).clone(),
                Operand::i32(if is_typed { BY_REFERENCE } else { CATCH_ALL }),
                object.map_or(Operand::Null, Operand::Value),
            ];
            let pad = self.function.append(block, Op::CatchPad { switch, args }, Type::Token);
            let (kind, exit, sites) = (Kind::Catch { handler, object }, Some(next), Vec::new());
            funclets.push(self.funclets.push(Funclet { block, pad, parent, exit, kind, sites }));
        }
        self.links.push(Link { block: dispatch, funclets, next: Some(next) })
    }

    /// Lets each funclet of the chain that can get an exception from `site` run the site's code.
    fn enter(&mut self, first: LinkId, site: BlockId, has_cleanup: bool) {
        let links = std::iter::successors(Some(first), |&link| self.links[link].next);
        let chain: Vec<_> = links.flat_map(|link| self.links[link].funclets.clone()).collect();
        let mut taken = Vec::new();
        for funclet in chain {
            let selector = self.selector(funclet);
            let is_entered = match self.funclets[funclet].kind {
                Kind::Catch { .. } => !taken.contains(&selector),
                Kind::Cleanup { .. } if self.context.has(PassFault::DroppedCleanup) => {
                    taken.is_empty()
                }
                Kind::Cleanup { .. } => has_cleanup,
            };
            if is_entered && !self.funclets[funclet].sites.iter().any(|it| it.0 == site) {
                let copy = self.copy_of(site, Mode::Flying(funclet));
                self.funclets[funclet].sites.push((site, copy));
            }
            if self.dispatch.is_catch_all(selector) {
                break;
            }
            taken.push(selector);
        }
    }

    fn selector(&self, funclet: FuncletId) -> Selector {
        match self.funclets[funclet].kind {
            Kind::Catch { handler, .. } => handler.selector,
            Kind::Cleanup { .. } => Selector::NO_MATCH,
        }
    }

    fn record_site(&mut self, block: BlockId, site: BlockId) {
        self.function.append(block, surgery::store(site_number(site), self.site_slot), Type::Void);
    }

    /// Ends each funclet's first block with its switch on the site.
    fn finish(self) {
        let function = self.function;
        for funclet in self.funclets.values() {
            let mut cases: Vec<_> =
                funclet.sites.iter().map(|it| (site_number(it.0), it.1)).collect();
            let default = match funclet.kind {
                // A site without a cleanup passes through, but in a catch there is no such site.
                Kind::Cleanup { done } if funclet.parent.is_none() || cases.is_empty() => {
                    Some(done)
                }
                _ => cases.pop().map(|case| case.1),
            };
            let op = match default {
                None => Op::Unreachable,
                Some(only) if cases.is_empty() => Op::Br(only),
                Some(default) => {
                    let site =
                        function.append(funclet.block, surgery::load(self.site_slot), Type::I32);
                    Op::Switch { value: site.into(), default, cases }
                }
            };
            function.append(funclet.block, op, Type::Void);
        }
        surgery::add_to_frame(function, &self.frame);
    }
}

fn site_number(site: BlockId) -> Operand {
    Operand::int(32, site.index() as u64)
}

/// The copying of blocks.
impl Emitter<'_> {
    fn copy_of(&mut self, block: BlockId, mode: Mode) -> BlockId {
        *self.copies.entry((block, mode)).or_insert_with(|| {
            let copy = self.function.add_block();
            self.function[copy].name = self.function[block].name.clone();
            self.work.push((block, mode, copy));
            copy
        })
    }

    fn fill(&mut self, block: BlockId, mode: Mode, copy: BlockId) -> Result<(), LowerError> {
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
                    Kind::Cleanup { .. } => Err(Refusal::CleanupCatches),
                    Kind::Catch { .. } if self.uses[value] == 0 => Ok(None),
                    Kind::Catch { object, .. } => {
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
            (&Step::End(next), _, Some(catch)) => {
                let Funclet { pad, parent, .. } = self.funclets[catch];
                Ok(Some(Op::CatchRet { pad, to: self.copy_of(next, Mode::Running(parent)) }))
            }
            (Step::End(_) | Step::Begin(_), ..) => Err(Refusal::UnbalancedCatch),
            (Step::Branch(_), ..) => Err(Refusal::StaleException),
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
            (Step::Branch(targets), ..) => {
                self.copy_of(target(targets, self.selector(funclet)), Mode::Flying(funclet))
            }
            (&Step::Begin(next), _, Kind::Catch { handler, .. })
                if handler.begin == Some(block) =>
            {
                self.copy_of(next, Mode::Running(Some(funclet)))
            }
            (Step::Begin(_), ..) => return Err(Refusal::AmbiguousHandler),
            (&Step::End(next), _, Kind::Cleanup { done }) => {
                self.enter(exit.ok_or(Refusal::UnbalancedCatch)?, next, true);
                if !self.context.has(PassFault::StaleSiteAfterCatch) {
                    self.record_site(copy, next);
                }
                done
            }
            (Step::End(_), ..) => return Err(Refusal::UnbalancedCatch),
            (_, Op::Invoke { .. }, _) => return Err(Refusal::ThrowInCleanup),
            (_, Op::Resume(_) | Op::Ret(_), Kind::Catch { .. }) => {
                return Err(Refusal::ClauseNotCaught);
            }
            (_, Op::Resume(_), _) if parent.is_some() => return Err(Refusal::CatchNotEnded),
            (_, Op::Resume(_), Kind::Cleanup { done }) => done,
            // Code that is shared with the normal path, which a cleanup never takes.
            (_, Op::Ret(_), _) => return Ok(Some(Op::Unreachable)),
            _ => return Ok(None),
        };
        Ok(Some(Op::Br(to)))
    }
}
