//! The lint for lifetimes that are left open.
//!
//! From each `lifetime.start`, a search follows every edge until a `lifetime.end` of the same alloca.
//! If it leaves the function or meets another start first, the slot stays reserved. That is legal, and
//! is what removing an empty cleanup leaves behind. A plain call that throws is not counted as a way out.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Checker, InstAt, Rule};
use crate::{BlockId, Builtin, Cfg, EdgeKind, Op, Operand, ValueId};

/// The markers of each alloca in each block: their positions, and whether each is a start.
type Markers = FxHashMap<(ValueId, BlockId), Vec<(usize, bool)>>;

impl Checker<'_> {
    pub(super) fn check_lifetimes(&self, cfg: &Cfg) {
        let (mut markers, mut starts) = (Markers::default(), Vec::new());
        for &block in cfg.reverse_postorder() {
            for (index, &value) in self.function[block].insts.iter().enumerate() {
                let Some(call) = self.op(value).call() else { continue };
                let is_start = match self.module.builtin_of(call) {
                    Some(Builtin::LifetimeStart) => true,
                    Some(Builtin::LifetimeEnd) => false,
                    _ => continue,
                };
                for alloca in self.allocas_behind(call.args.last()) {
                    markers.entry((alloca, block)).or_default().push((index, is_start));
                    starts.extend(is_start.then_some(((block, value), index, alloca)));
                }
            }
        }
        for (site, index, alloca) in starts {
            self.follow_lifetime(site, index, alloca, cfg, &markers);
        }
    }

    /// The allocas that `pointer` may be, through phis and selects.
    fn allocas_behind(&self, pointer: Option<&Operand>) -> Vec<ValueId> {
        let mut work: Vec<_> = pointer.and_then(Operand::as_value).into_iter().collect();
        let (mut seen, mut allocas) = (FxHashSet::default(), Vec::new());
        while let Some(value) = work.pop() {
            match self.op(value) {
                _ if !seen.insert(value) => {}
                Op::Alloca { .. } => allocas.push(value),
                op @ (Op::Phi(_) | Op::Select { .. }) => op.for_each_use(|it| work.push(it)),
                _ => {}
            }
        }
        allocas
    }

    fn follow_lifetime(
        &self,
        site: InstAt,
        index: usize,
        alloca: ValueId,
        cfg: &Cfg,
        markers: &Markers,
    ) {
        let mut came_from = FxHashMap::default();
        let mut queue = VecDeque::from([(site.0, index + 1)]);
        while let Some((block, position)) = queue.pop_front() {
            let mut here = markers.get(&(alloca, block)).into_iter().flatten();
            let next = here.find(|marker| marker.0 >= position).map(|marker| marker.1);
            let fault = match next {
                Some(true) => Some("starts again in"),
                None if self.leaves_function(block) => Some("is still open at the end of"),
                _ => None,
            };
            if let Some(fault) = fault {
                let cause =
                    format!("the lifetime of {} {fault} {}", self.value(alloca), self.block(block));
                self.report(Rule::OpenLifetime, site, cause);
                return self.show(alloca, || Some(trace_back(&came_from, site.0, block, position)));
            }
            for &(to, kind) in cfg.out_edges(block) {
                if (next.is_none() || kind == EdgeKind::BlockUnwind) && !came_from.contains_key(&to)
                {
                    came_from.insert(to, block);
                    queue.push_back((to, 0));
                }
            }
        }
    }

    fn leaves_function(&self, block: BlockId) -> bool {
        matches!(
            self.function.terminator(block).map(|last| self.op(last)),
            Some(
                Op::Ret(_)
                    | Op::Resume(_)
                    | Op::CleanupRet { unwind: None, .. }
                    | Op::CatchSwitch { unwind: None, .. }
            )
        )
    }
}

/// The path from `first` to `last`, which was entered at `position`: at its top unless it is the start.
fn trace_back(
    came_from: &FxHashMap<BlockId, BlockId>,
    first: BlockId,
    last: BlockId,
    position: usize,
) -> Vec<BlockId> {
    let mut path = vec![last];
    let mut before = came_from.get(&last).filter(|_| position == 0);
    while let Some(&block) = before {
        path.push(block);
        before = came_from.get(&block).filter(|_| block != first);
    }
    path.reverse();
    path
}
