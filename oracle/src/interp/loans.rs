//! The promises that a call makes about memory.
//!
//! Such a promise is about the pointers that are *based on* an argument, not about the object. So a
//! call lends each pointer that it is given: the callee gets the same address marked with a new
//! [`Loan`], and all that it derives from the pointer, or stores and loads again, keeps the mark. An
//! access is allowed if every loan in its pointer's chain allows it, and every running call's
//! [`Guard`] too. The world is held to the same rules as the program.

use std::ops::Range;
use std::sync::LazyLock;

use cranelift_entity::{EntityRef, PrimaryMap};
use ehfuzz_ir::meaning::{Captures, MemoryEffects, Permission, ValuePromises};
use rustc_hash::FxHashMap;

use super::contract::Contract;
use super::machine::{Exit, Machine};
use super::pages::Byte;
use super::value::{LoanId, Taint, Val};
use super::{Cause, Undefined};

static NO_PROMISE: LazyLock<ValuePromises> = LazyLock::new(ValuePromises::default);

// What has happened to a byte during a loan, through its pointers and through others.
const READ: u8 = 1;
const WRITTEN: u8 = 2;
const READ_OTHERWISE: u8 = 4;
const WRITTEN_OTHERWISE: u8 = 8;
/// `writable` stores the bytes back on entry.
const STORED_BACK: u8 = 16;

/// One pointer argument of one call.
pub(super) struct Loan<'a> {
    /// The argument, with the loan that it came from.
    lent: Val,
    promises: &'a ValuePromises,
    /// How many frames there were when the call was made.
    depth: usize,
    is_running: bool,
    /// By offset in the object; kept only if a promise depends on it.
    bytes: FxHashMap<u64, u8>,
}

impl Loan<'_> {
    fn permission(&self) -> Permission {
        match self.is_running {
            true => self.promises.access,
            false => (self.promises.captures | self.promises.captures_by_result).permission(),
        }
    }

    fn keeps_bytes(&self) -> bool {
        let it = self.promises;
        let dies = it.dead_on_unwind || it.dead_on_return != 0;
        self.is_running
            && (it.noalias || dies || it.access == Permission::WRITE || !it.initializes.is_empty())
    }

    /// Whether the callee must write this byte before it may read it, and has not.
    fn awaits(&self, at: u64) -> bool {
        let relative = at.wrapping_sub(self.lent.bits) as i64;
        let initializes = self.promises.initializes.iter().any(|range| range.contains(&relative));
        self.is_running
            && (initializes || self.promises.access == Permission::WRITE)
            && self.bytes.get(&at).is_none_or(|state| state & WRITTEN == 0)
    }
}

/// One running call that promises something of memory or of its end.
pub(super) struct Guard<'a> {
    contract: &'a Contract,
    /// How many frames there were when the call was made.
    depth: usize,
    /// Objects from this one on were made during the call.
    first_object: usize,
    loans: Range<usize>,
}

#[derive(Default)]
pub(super) struct Promises<'a> {
    loans: PrimaryMap<LoanId, Loan<'a>>,
    guards: Vec<Guard<'a>>,
    /// How many frames lie below the code that the runtime has called; 0 if it has called none. That
    /// code is no part of their calls, and is not bound by them.
    pub floor: usize,
}

impl<'a> Promises<'a> {
    fn chain(&self, pointer: Val) -> impl Iterator<Item = LoanId> + use<'_, 'a> {
        std::iter::successors(pointer.loan, |&id| self.loans[id].lent.loan)
    }

    fn guards(&self) -> impl Iterator<Item = &Guard<'a>> {
        self.guards.iter().filter(|guard| guard.depth >= self.floor)
    }

    /// The running `noalias` loans of the object of `pointer`, and whether it is based on each.
    fn exclusive(&self, pointer: Val) -> impl Iterator<Item = (LoanId, bool)> + use<'_, 'a> {
        let running = self.guards().flat_map(|guard| guard.loans.clone().map(LoanId::new));
        let is_exclusive = move |&id: &LoanId| {
            self.loans[id].promises.noalias && self.loans[id].lent.object == pointer.object
        };
        running.filter(is_exclusive).map(move |id| (id, self.chain(pointer).any(|it| it == id)))
    }

    /// Whether nothing restricts an access through `pointer`.
    pub(super) fn is_free(&self, pointer: Val) -> bool {
        self.guards.is_empty() && pointer.loan.is_none()
    }

    /// Whether a read of the byte that `pointer` points to gives poison.
    pub(super) fn hides(&self, pointer: Val) -> bool {
        self.chain(pointer).any(|id| self.loans[id].awaits(pointer.bits))
    }

    /// What all the running calls allow.
    pub(super) fn effects(&self) -> MemoryEffects {
        self.guards().fold(MemoryEffects::ANY, |all, it| all.intersection(it.contract.whole.memory))
    }

    pub(super) fn must_return(&self) -> bool {
        self.guards().any(|guard| guard.contract.whole.willreturn)
    }

    /// Whether a call made below `depth` has promised that `pointer` does not get out this way.
    pub(super) fn forbids_capture(
        &self,
        pointer: Val,
        depths: Range<usize>,
        by_result: bool,
    ) -> bool {
        self.chain(pointer).map(|id| &self.loans[id]).any(|loan| {
            let ways =
                if by_result { loan.promises.captures_by_result } else { loan.promises.captures };
            depths.contains(&loan.depth) && Captures::ADDRESS_IS_NULL.contains(ways)
        })
    }

    /// Whether a call that has ended keeps `pointer` from ever being used again.
    pub(super) fn has_expired(&self, pointer: Val) -> bool {
        let mut loans = self.chain(pointer).map(|id| &self.loans[id]);
        loans.any(|loan| !loan.is_running && loan.permission().is_empty())
    }
}

impl<'a> Machine<'a, '_> {
    /// Starts a call under `contract`, and lends the pointers among `args`.
    pub(super) fn begin_call(&mut self, contract: &'a Contract, args: &mut [Val]) {
        let (depth, first) = (self.frames.len(), self.promises.loans.len());
        for (at, arg) in args.iter_mut().enumerate().filter(|it| it.1.object.is_some()) {
            let promises = contract.params.get(at).unwrap_or(&NO_PROMISE);
            let loans = &mut self.promises.loans;
            // Ended loans that restrict nothing would only make the chain grow.
            while let Some(old) = arg.loan.map(|id| &loans[id])
                && !old.is_running
                && old.promises.captures.is_all()
            {
                arg.loan = old.lent.loan;
            }
            let mut loan =
                Loan { lent: *arg, promises, depth, is_running: true, bytes: FxHashMap::default() };
            if promises.writable && loan.keeps_bytes() {
                let result = promises.sret.as_ref().and_then(|ty| self.data.layout.size_of(ty));
                let size = promises.dereferenceable.max(result.unwrap_or(0));
                self.data.memory.charge(size);
                loan.bytes.extend((0..size).map(|at| (arg.bits.wrapping_add(at), STORED_BACK)));
            }
            arg.loan = Some(loans.push(loan));
        }
        let (first_object, loans) =
            (self.data.memory.objects.len(), first..self.promises.loans.len());
        self.promises.guards.push(Guard { contract, depth, first_object, loans });
    }

    /// Ends the call that was begun last, if `result` says that it is over.
    pub(super) fn end_call(&mut self, result: &Result<Val, Exit>) {
        if !matches!(result, Ok(_) | Err(Exit::Unwind(_))) {
            return;
        }
        let Some(guard) = self.promises.guards.pop() else { return };
        for id in guard.loans.map(LoanId::new) {
            let loan = &mut self.promises.loans[id];
            let (lent, promises, bytes) =
                (loan.lent, loan.promises, std::mem::take(&mut loan.bytes));
            loan.is_running = false;
            let Some(object) = lent.object else { continue };
            let (memory, size) = (self.data.memory.objects[object].size as i64, lent.bits as i64);
            let inside = |range: &Range<i64>| range.start.max(-size)..range.end.min(memory - size);
            // A byte that no longer exists needs no spoiling.
            let mut spoil = |at, byte| _ = self.data.memory.fill(Val::pointer(object, at), 1, byte);
            let dead = if promises.dead_on_unwind && result.is_err() {
                u64::MAX
            } else {
                promises.dead_on_return
            };
            for (&at, state) in &bytes {
                let is_dead = dead == u64::MAX || at.wrapping_sub(lent.bits) < dead;
                if is_dead && state & (WRITTEN | STORED_BACK) != 0 {
                    spoil(at, Byte::of(Val::tainted(Taint::Poison), 0));
                }
            }
            for relative in promises.initializes.iter().filter(|_| result.is_ok()).flat_map(inside)
            {
                let at = lent.bits.wrapping_add_signed(relative);
                if bytes.get(&at).is_none_or(|state| state & WRITTEN == 0) {
                    spoil(at, Byte::UNDEF);
                }
            }
        }
    }

    /// What the loans of `pointer` and the running calls allow to be done through it.
    fn permission(&self, pointer: Val) -> Permission {
        let promises = &self.promises;
        let mut allowed = (promises.chain(pointer))
            .fold(Permission::all(), |allowed, id| allowed & promises.loans[id].permission());
        let Some(id) = pointer.object else { return allowed };
        let object = &self.data.memory.objects[id];
        if object.read_only {
            return allowed;
        }
        for guard in promises.guards() {
            let effects = guard.contract.whole.memory;
            let caller = guard.depth.checked_sub(1).map(|depth| &self.frames[depth]);
            allowed &= match () {
                () if id.index() >= guard.first_object && !object.from_world => continue,
                () if guard.contract.is_tail
                    && caller.is_some_and(|it| it.allocas.contains(&id)) =>
                {
                    Permission::empty()
                }
                () if promises.chain(pointer).any(|it| guard.loans.contains(&it.index())) => {
                    effects.arguments
                }
                () => effects.other,
            };
        }
        allowed
    }

    /// What an event may do through `pointer` without breaking any promise.
    pub(super) fn world_permission(&self, pointer: Val) -> Permission {
        let Some(object) = pointer.object.map(|id| &self.data.memory.objects[id]) else {
            return Permission::empty();
        };
        match self.promises.exclusive(pointer).all(|(_, is_based)| is_based) {
            true if object.live && object.read_only => self.permission(pointer) & Permission::READ,
            true if object.live => self.permission(pointer),
            _ => Permission::empty(),
        }
    }

    /// Checks and records an access that lies inside its object.
    pub(super) fn access(
        &mut self,
        pointer: Val,
        size: u64,
        kind: Permission,
    ) -> Result<(), Cause> {
        if self.promises.is_free(pointer) {
            return Ok(());
        }
        // Under a promise only to write, reading is allowed, though it may give poison.
        let allowed = self.permission(pointer);
        if !allowed.intersects(kind | Permission::WRITE) {
            return Err(Undefined::ForbiddenAccess.into());
        }
        let (own, other) = match kind {
            Permission::READ => (READ, READ_OTHERWISE),
            _ => (WRITTEN, WRITTEN_OTHERWISE),
        };
        let promises = &self.promises;
        let based = promises.chain(pointer).filter(|&id| promises.loans[id].keeps_bytes());
        let others = promises.exclusive(pointer).filter(|it| !it.1).map(|it| (it.0, other));
        let marks: Vec<_> = based.map(|id| (id, own)).chain(others).collect();
        for (id, mark) in marks {
            self.data.memory.charge(8 * size);
            let loan = &mut self.promises.loans[id];
            for at in pointer.bits..pointer.bits + size {
                let state = loan.bytes.entry(at).or_default();
                *state |= mark;
                let has = |marks| *state & marks != 0;
                if has(READ | WRITTEN)
                    && has(READ_OTHERWISE | WRITTEN_OTHERWISE)
                    && has(WRITTEN | WRITTEN_OTHERWISE)
                {
                    return Err(Undefined::Aliased.into());
                }
            }
        }
        Ok(())
    }
}
