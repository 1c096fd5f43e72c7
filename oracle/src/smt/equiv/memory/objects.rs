//! The names of objects, their addresses, and which of them may overlap.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Memory;
use crate::smt::term::{Hint, Kind, Side, Term, Terms};

/// The number of an object; 0 for none.
pub(in crate::smt::equiv) type ObjectId = u32;

/// The bit of the numbers of those objects that each version places for itself.
pub(in crate::smt::equiv) const LOCAL: ObjectId = 1 << 31;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(in crate::smt::equiv) enum Origin {
    /// A variable or a function.
    Symbol(String),
    /// A pointer from outside, with this address.
    Root(Term),
    /// An allocation, by the point of the run that makes it.
    Allocated(Side, Vec<u32>),
    /// The frame at this depth.
    Frame(usize),
    /// A part of what the runtime hands to the filter at this depth.
    FilterArgument(usize, u8),
    /// A scheduled C++ object that only the program can reach, by its slot.
    Thrown(u8),
    /// What a landingpad gets as the exception pointer of this slot, if the outside never has it.
    Header(u8),
}

/// Why no other pointer reaches a root's object, until it is captured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::smt::equiv) enum Isolation {
    /// It is a `noalias` parameter.
    Parameter,
    /// It is `readonly` too, so nothing changes what is read through it, captured or not.
    Frozen,
    /// It is a `noalias` result.
    Allocation,
}

/// What is known of an object in every run.
#[derive(Clone, Debug, Default)]
pub(in crate::smt::equiv) struct ObjectInfo {
    /// At least 1 for a symbol and a local.
    pub align: u64,
    /// Of a local.
    pub size: Option<Term>,
    /// How many bytes of a root can be read at any time.
    pub dereferenceable: u64,
    pub nonnull: bool,
    pub writable: bool,
    pub isolation: Option<Isolation>,
    base: Option<Term>,
    partner: Option<ObjectId>,
    /// When it was first named, and first captured. No root is derived from a later capture.
    born: u32,
    captured: Option<u32>,
}

#[derive(Default)]
pub(super) struct Objects {
    all: Vec<(Origin, ObjectInfo)>,
    ids: FxHashMap<Origin, ObjectId>,
    by_base: FxHashMap<Term, ObjectId>,
    /// The first version's locals that have an address, in that order.
    placed: Vec<ObjectId>,
    /// The isolated objects whose address has become a number.
    exposed: BTreeSet<ObjectId>,
    clock: u32,
}

fn index(id: ObjectId) -> usize {
    (id & !LOCAL) as usize - 1
}

impl Memory {
    pub(in crate::smt::equiv) fn id(&mut self, origin: Origin) -> ObjectId {
        let Objects { all, ids, by_base, clock, .. } = &mut self.objects;
        *ids.entry(origin).or_insert_with_key(|origin| {
            let shared = matches!(origin, Origin::Symbol(_) | Origin::Root(_));
            let id = (all.len() + 1) as ObjectId | if shared { 0 } else { LOCAL };
            let base = if let Origin::Root(address) = origin { Some(*address) } else { None };
            by_base.extend(base.map(|base| (base, id)));
            all.push((origin.clone(), ObjectInfo { base, born: *clock, ..ObjectInfo::default() }));
            id
        })
    }

    pub(in crate::smt::equiv) fn origin(&self, id: ObjectId) -> Option<&Origin> {
        (id != 0).then(|| &self.objects.all[index(id)].0)
    }

    pub(in crate::smt::equiv) fn info(&self, id: ObjectId) -> &ObjectInfo {
        &self.objects.all[index(id)].1
    }

    pub(in crate::smt::equiv) fn info_mut(&mut self, id: ObjectId) -> &mut ObjectInfo {
        &mut self.objects.all[index(id)].1
    }

    pub(in crate::smt::equiv) fn is_root(&self, id: ObjectId) -> bool {
        matches!(self.origin(id), Some(Origin::Root(_)))
    }

    /// Whether only its own pointers reach it, until it is captured.
    pub(in crate::smt::equiv) fn is_isolated(&self, id: ObjectId) -> bool {
        id & LOCAL != 0 || id != 0 && self.info(id).isolation.is_some()
    }

    fn side(&self, id: ObjectId) -> Side {
        if let Some(&Origin::Allocated(side, _)) = self.origin(id) { side } else { Side::Both }
    }

    /// The second version's name for an object of the first.
    pub(in crate::smt::equiv) fn partner(&self, id: ObjectId) -> Option<ObjectId> {
        if id & LOCAL == 0 { Some(id) } else { self.info(id).partner }
    }

    /// Gives a local of the first version the address of one of the second. The first version may
    /// place its locals as it likes, so any choice is sound while no two that are alive share one.
    pub(in crate::smt::equiv) fn pair(&mut self, t: &mut Terms, before: ObjectId, after: ObjectId) {
        self.info_mut(before).partner = Some(after);
        let known = self.info(after).base.or(self.info(before).base);
        let base = known.unwrap_or_else(|| self.new_base(t, before));
        for id in [before, after] {
            self.info_mut(id).base.get_or_insert(base);
        }
    }

    fn new_base(&mut self, t: &mut Terms, id: ObjectId) -> Term {
        let builder = std::mem::replace(&mut t.side, Side::Both);
        let address = t.variable(self.pointer_width, Hint::Address);
        let base = t.with(Kind::And, address, self.info(id).align.max(1).wrapping_neg());
        t.side = builder;
        self.objects.by_base.insert(base, id);
        base
    }

    /// The address at which an object starts.
    pub(in crate::smt::equiv) fn base(&mut self, t: &mut Terms, id: ObjectId) -> Term {
        if id == 0 {
            return t.constant(self.pointer_width, 0);
        }
        if let Some(base) = self.info(id).base {
            return base;
        }
        // The versions mostly take the addresses of their locals in the same order.
        let wanted = self.info(id);
        let is_like = |other: &&ObjectId| {
            let other = self.info(**other);
            other.partner.is_none() && other.size == wanted.size && other.align <= wanted.align
        };
        if self.side(id) == Side::After
            && let Some(&before) = self.objects.placed.iter().find(is_like)
        {
            self.pair(t, before, id);
            return self.base(t, id);
        }
        let base = self.new_base(t, id);
        self.info_mut(id).base = Some(base);
        if self.side(id) == Side::Before {
            self.objects.placed.push(id);
        }
        base
    }

    /// The object of `side` that starts at `address`, if the term is that of one.
    pub(super) fn starting_at(&self, address: Term, side: Side) -> Option<ObjectId> {
        let id = *self.objects.by_base.get(&address)?;
        if id & LOCAL == 0 || self.side(id) == Side::Both {
            return Some(id);
        }
        let mut own = self.objects.exposed.iter().copied().filter(|&it| self.side(it) == side);
        own.rfind(|&it| self.info(it).base == Some(address))
    }

    /// The root whose address is this term.
    pub(in crate::smt::equiv) fn root_at(&self, address: Term) -> Option<ObjectId> {
        self.objects.ids.get(&Origin::Root(address)).copied()
    }

    /// The objects that have an address, with it.
    pub(in crate::smt::equiv) fn placed(&self) -> impl Iterator<Item = (ObjectId, Term)> {
        let all = self.objects.all.iter();
        all.filter_map(|(origin, info)| Some((self.objects.ids[origin], info.base?)))
    }

    pub(in crate::smt::equiv) fn capture(&mut self, id: ObjectId) {
        if self.info(id).captured.is_none() {
            self.objects.clock += 1;
            self.info_mut(id).captured = Some(self.objects.clock);
        }
    }

    pub(super) fn expose(&mut self, id: ObjectId) {
        if self.is_isolated(id) {
            self.objects.exposed.insert(id);
            self.capture(id);
        }
    }

    /// The isolated objects whose address has become a number, in either version.
    pub(in crate::smt::equiv) fn exposed(&self) -> &BTreeSet<ObjectId> {
        &self.objects.exposed
    }

    /// Whether an access to one object may touch another.
    pub(in crate::smt::equiv) fn may_overlap(&self, a: ObjectId, b: ObjectId) -> bool {
        let reaches = |root: ObjectId, other: ObjectId| {
            let derives = || self.info(other).captured.is_some_and(|at| at <= self.info(root).born);
            self.is_root(root) && !self.is_isolated(root) && (!self.is_isolated(other) || derives())
        };
        a == b || reaches(a, b) || reaches(b, a)
    }
}
