//! Stack colouring: allocas that are never live together share one slot.
//!
//! An alloca may be live from a `lifetime.start` along every edge, unwind edges included, until a
//! `lifetime.end`. Two allocas clash if one may be live where the other starts. A missing end thus only
//! costs sharing, while an end that comes too early shows as a wrong value.

use cranelift_entity::SecondaryMap;
use ehfuzz_ir::{BlockId, Builtin, Cfg, DataLayout, EdgeKind, Function, Op, Type, ValueId, edit};

use super::context::Context;
use super::surgery;
use crate::faults::PassFault;

/// A set of candidates. Those past its width keep their own slots.
type Set = u128;

pub(super) fn run(function: &mut Function, context: &Context) -> bool {
    let Some(layout) = context.layout else { return false };
    let candidates = candidates(function, layout, context);
    if candidates.len() < 2 {
        return false;
    }
    let clashes = clashes(function, &candidates, context);
    let mut colours: Vec<Set> = Vec::new();
    for (index, clash) in clashes.into_iter().enumerate() {
        match colours.iter_mut().find(|colour| **colour & clash == 0) {
            Some(colour) => *colour |= 1 << index,
            None => colours.push(1 << index),
        }
    }
    let mut shared = SecondaryMap::<ValueId, Option<ValueId>>::new();
    let mut slots = Vec::new();
    for colour in colours.into_iter().filter(|colour| colour.count_ones() > 1) {
        let members = || members(colour).map(|index| &candidates[index]);
        let sized = if context.has(PassFault::ColouredSlotTooSmall) { 1 } else { usize::MAX };
        let size = members().take(sized).map(|it| it.size).max().unwrap_or(0);
        let align = members().map(|it| it.align).max().unwrap_or(0);
        let ty = Type::array(size, Type::I8);
        let slot = function.create(Op::Alloca { ty, count: None, align }, Type::Ptr);
        members().for_each(|member| shared[member.alloca] = Some(slot));
        slots.push(slot);
    }
    if slots.is_empty() {
        return false;
    }
    // A marker would now speak for all who share the slot, and one on a phi may speak for any.
    let mut is_alloca = SecondaryMap::<ValueId, bool>::new();
    function
        .insts()
        .for_each(|(_, it)| is_alloca[it] = matches!(function[it].op, Op::Alloca { .. }));
    edit::remove_insts(function, |value, op| {
        let marked = context.lifetime(op).and_then(|(_, pointer)| pointer.as_value());
        shared[value].is_some() || marked.is_some_and(|it| shared[it].is_some() || !is_alloca[it])
    });
    edit::replace_all_uses(function, |value| shared[value].map(Into::into));
    surgery::add_to_frame(function, &slots);
    true
}

fn members(set: Set) -> impl Iterator<Item = usize> {
    let end = Set::BITS - set.leading_zeros();
    (0..end as usize).filter(move |index| set >> index & 1 == 1)
}

struct Candidate {
    alloca: ValueId,
    size: u64,
    align: u32,
}

/// The static allocas whose markers tell all of their life.
fn candidates(function: &Function, layout: DataLayout, context: &Context) -> Vec<Candidate> {
    let mut has_start = SecondaryMap::<ValueId, bool>::new();
    let mut is_pinned = SecondaryMap::<ValueId, bool>::new();
    for (_, value) in function.insts() {
        let op = &function[value].op;
        if let Some((Builtin::LifetimeStart, pointer)) = context.lifetime(op) {
            match pointer.as_value() {
                Some(it) if matches!(function[it].op, Op::Alloca { .. }) => has_start[it] = true,
                // It could start any of them.
                _ => return Vec::new(),
            }
        } else if op.is_pad() || context.names_frame(op) {
            // The runtime writes a catch object, and filters run, before any cleanup ends a lifetime.
            op.for_each_use(|used| is_pinned[used] = true);
        }
    }
    let measure = |alloca: ValueId| {
        let Op::Alloca { ty, count, align } = &function[alloca].op else { return None };
        let count = count.as_ref().map_or(Some(1), |count| count.as_int())?;
        let align = u32::try_from(layout.preferred_align_of(ty)?).ok()?.max(*align);
        Some(Candidate { alloca, size: layout.size_of(ty)?.checked_mul(count)?, align })
    };
    let is_known = |it| has_start[it] || context.has(PassFault::UnmarkedAllocaIsDead);
    let marked = surgery::static_allocas(function).filter(|&it| is_known(it) && !is_pinned[it]);
    marked.filter_map(measure).take(Set::BITS as usize).collect()
}

/// For each candidate, those that it must not share a slot with.
fn clashes(function: &Function, candidates: &[Candidate], context: &Context) -> Vec<Set> {
    let mut index_of = SecondaryMap::<ValueId, Option<usize>>::new();
    candidates.iter().enumerate().for_each(|(index, it)| index_of[it.alloca] = Some(index));
    let cfg = Cfg::new(function);
    let mut clashes = vec![0; candidates.len()];
    let mut at_start = SecondaryMap::<BlockId, Set>::new();
    let mut grew = true;
    while std::mem::take(&mut grew) {
        for &block in cfg.reverse_postorder() {
            let (mut live, mut ever_live) = (at_start[block], at_start[block]);
            for &value in &function[block].insts {
                let Some((marker, pointer)) = context.lifetime(&function[value].op) else {
                    continue;
                };
                let Some(index) = pointer.as_value().and_then(|it| index_of[it]) else { continue };
                live &= !(1 << index);
                if marker == Builtin::LifetimeStart {
                    clashes[index] |= live;
                    live |= 1 << index;
                    ever_live |= live;
                }
            }

            for &(to, kind) in cfg.out_edges(block) {
                let carried = match kind {
                    EdgeKind::Normal | EdgeKind::Handler => live,
                    _ if context.has(PassFault::LifetimeEndsAtUnwind) => 0,
                    EdgeKind::Unwind => live,
                    EdgeKind::BlockUnwind => ever_live,
                };
                grew |= carried & !at_start[to] != 0 && cfg.rank(to) <= cfg.rank(block);
                at_start[to] |= carried;
            }
        }
    }
    for index in 0..clashes.len() {
        members(clashes[index]).for_each(|other| clashes[other] |= 1 << index);
    }
    clashes
}
