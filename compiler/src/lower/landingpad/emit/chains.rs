//! Makes the pads: a chain of catchswitches for each row of handlers, and a cleanup at its end.

use cranelift_entity::EntityRef;
use ehfuzz_ir::abi::{BY_REFERENCE, CATCH_ALL};
use ehfuzz_ir::{BlockId, Op, Operand, Type, ValueId};

use super::{Emitter, Funclet, FuncletId, Link, LinkId, Mode, NewPadKind};
use crate::faults::PassFault;
use crate::lower::landingpad::handlers::{Handler, HandlerList};
use crate::lower::landingpad::selector::Selector;
use crate::lower::{LowerError, Refusal};
use crate::passes::surgery;

impl Emitter<'_> {
    /// The first link for the landingpad of `pad`, in the catch `parent`.
    pub(super) fn chain(
        &mut self,
        pad: BlockId,
        parent: Option<FuncletId>,
    ) -> Result<LinkId, LowerError> {
        let mut row = self.finder.row(self.function, pad)?;
        let mut trys: Vec<(HandlerList, usize)> = Vec::new();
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

    pub(super) fn pad_of(&self, funclet: Option<FuncletId>) -> Option<ValueId> {
        funclet.map(|funclet| self.funclets[funclet].pad)
    }

    fn add_cleanup(&mut self, parent: Option<FuncletId>) -> LinkId {
        let exit = parent.and_then(|catch| self.funclets[catch].exit);
        let (block, done) = (self.function.add_block(), self.function.add_block());
        let op = Op::CleanupPad { parent: self.pad_of(parent), args: Vec::new() };
        let pad = self.function.append(block, op, Type::Token);
        let unwind = exit.map(|link| self.links[link].block);
        self.function.append(done, Op::CleanupRet { pad, unwind }, Type::Void);
        let kind = NewPadKind::Cleanup { done };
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
            let (kind, exit, sites) =
                (NewPadKind::Catch { handler, object }, Some(next), Vec::new());
            funclets.push(self.funclets.push(Funclet { block, pad, parent, exit, kind, sites }));
        }
        self.links.push(Link { block: dispatch, funclets, next: Some(next) })
    }

    /// Lets each funclet of the chain that can get an exception from `site` run the site's code.
    pub(super) fn enter(&mut self, first: LinkId, site: BlockId, has_cleanup: bool) {
        let links = std::iter::successors(Some(first), |&link| self.links[link].next);
        let chain: Vec<_> = links.flat_map(|link| self.links[link].funclets.clone()).collect();
        let mut taken = Vec::new();
        for funclet in chain {
            let selector = self.selector(funclet);
            let is_entered = match self.funclets[funclet].kind {
                NewPadKind::Catch { .. } => !taken.contains(&selector),
                NewPadKind::Cleanup { .. } if self.context.has(PassFault::DroppedCleanup) => {
                    taken.is_empty()
                }
                NewPadKind::Cleanup { .. } => has_cleanup,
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

    pub(super) fn selector(&self, funclet: FuncletId) -> Selector {
        match self.funclets[funclet].kind {
            NewPadKind::Catch { handler, .. } => handler.selector,
            NewPadKind::Cleanup { .. } => Selector::NO_MATCH,
        }
    }

    pub(super) fn record_site(&mut self, block: BlockId, site: BlockId) {
        self.function.append(block, surgery::store(site_number(site), self.site_slot), Type::Void);
    }

    /// Ends each funclet's first block with its switch on the site.
    pub(super) fn finish(self) {
        let function = self.function;
        for funclet in self.funclets.values() {
            let mut cases: Vec<_> =
                funclet.sites.iter().map(|it| (site_number(it.0), it.1)).collect();
            let default = match funclet.kind {
                // A site without a cleanup passes through, but in a catch there is no such site.
                NewPadKind::Cleanup { done } if funclet.parent.is_none() || cases.is_empty() => {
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
