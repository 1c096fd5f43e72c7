//! Checks that the second version keeps what its entry promises to callers.
//!
//! The first version's promises are not checked: that only makes it more defined. A check may fail
//! where the promise holds, as a pointer is not followed through memory. So where that is likely,
//! only a promise that the first version lacks is checked.

use ehfuzz_ir::meaning::{CallPromises, Captures, MemoryEffects, Permission, ValuePromises};
use ehfuzz_ir::{AttrFlags, Function, Module};

use super::event::Event;
use super::object::Storage;
use super::{Machine, Scalar, Value};
use crate::smt::equiv::Unmodelled;
use crate::smt::equiv::memory::{Isolation, LOCAL, Location, ObjectId, Origin};
use crate::smt::term::{FALSE, Side, TRUE, Term};

/// The most bytes of one `initializes` that are followed.
const MAX_INITIALIZED: i64 = 4096;

/// What a function promises.
#[derive(Clone, PartialEq)]
pub(in crate::smt::equiv) struct Promises {
    pub whole: CallPromises,
    pub parameters: Vec<ValuePromises>,
    pub result: ValuePromises,
}

impl Promises {
    pub(in crate::smt::equiv) fn of(module: &Module, function: &Function) -> Promises {
        let parameter = |at| ValuePromises::of_parameter(module, function, at);
        Promises {
            whole: CallPromises::of_function(function),
            parameters: (0..function.params.len()).map(parameter).collect(),
            result: ValuePromises::of_result(module, function),
        }
    }

    /// Whether a body could break them, by more than the values that it gets and returns.
    pub(in crate::smt::equiv) fn restricts_body(&self) -> bool {
        let parameters = vec![ValuePromises::default(); self.parameters.len()];
        self.promises_more(&Promises {
            whole: CallPromises::default(),
            parameters,
            result: ValuePromises::default(),
        })
    }

    /// Whether it asks more of its callers than `old`, in a way that is not modelled.
    fn demands_more(&self, old: &Promises) -> bool {
        self.parameters.iter().zip(&old.parameters).any(|(new, old)| {
            (new.byval.is_some(), new.sret.is_some(), new.inreg)
                != (old.byval.is_some(), old.sret.is_some(), old.inreg)
                || new.noalias && !old.noalias
                || new.writable && !old.writable
                || new.dead_on_unwind && !old.dead_on_unwind
                || new.dead_on_return > old.dead_on_return
        })
    }

    /// Whether it promises more than `old`, beyond the values of its parameters and its result.
    fn promises_more(&self, old: &Promises) -> bool {
        let pointer_promises = |it: &ValuePromises| {
            (it.access, it.captures, it.captures_by_result, it.returned, it.initializes.clone())
        };
        let mut parameters = self.parameters.iter().zip(&old.parameters);
        self.demands_more(old)
            || self.whole.memory.intersection(old.whole.memory) != old.whole.memory
            || self.whole.willreturn && !old.whole.willreturn
            || self.result.noalias && !old.result.noalias
            || parameters.any(|(new, old)| pointer_promises(new) != pointer_promises(old))
    }
}

impl Machine<'_> {
    fn is_checked(&self) -> bool {
        self.program.side == Side::After && self.world.checks_promises
    }

    fn broken_if(&mut self, when: Term) {
        self.unmodelled_if(when, Unmodelled::Promise);
    }

    /// The promises of the parameter whose root this is, in each version.
    fn parameter(&self, id: ObjectId) -> Option<[&ValuePromises; 2]> {
        let is_root = |it: &Value| matches!(it, Value::Scalar(it) if self.t.value(it.object) == Some(id.into()));
        let at = self.world.arguments.iter().position(is_root).filter(|_| id != 0)?;
        Some(self.world.promises.each_ref().map(|it| &it.parameters[at]))
    }

    /// A function of the second version starts.
    pub(super) fn keep_start_promises(&mut self, function: &Function) {
        if self.program.side == Side::Before {
            return;
        }
        let before = self.problem.before;
        let old = before.names.function(function.name()).map(|id| &before.module.functions[id]);
        let old = old.filter(|old| old.params.len() == function.params.len());
        let new = Promises::of(self.program.module, function);
        let blank = || Promises::of(before.module, &Function::new("", function.signature.clone()));
        let old_promises = old.map_or_else(blank, |old| Promises::of(before.module, old));
        if new.whole.norecurse && !old_promises.whole.norecurse {
            let id = self.frame().function;
            let again = self.state.control.stack.iter().filter(|it| it.function == id).count() > 1;
            let calls_itself = self.program.shape(id).calls.contains_key(&id);
            self.broken_if(if again || calls_itself { TRUE } else { FALSE });
        }
        if self.depth() > 0 {
            return self.broken_if(if new.promises_more(&old_promises) { TRUE } else { FALSE });
        }
        let extensions = |it: &Function| {
            let all =
                (0..it.params.len()).map(|at| it.param_attrs.get(at)).chain([Some(&it.ret_attrs)]);
            let mask = AttrFlags::SIGNEXT | AttrFlags::ZEROEXT;
            all.map(|attrs| attrs.map_or(AttrFlags::empty(), |it| it.flags & mask))
                .collect::<Vec<_>>()
        };
        let mut broken =
            new.demands_more(&old_promises) || old.map(extensions) != Some(extensions(function));
        for (at, (new, old)) in new.parameters.iter().zip(&old_promises.parameters).enumerate() {
            let roots =
                self.world.arguments[at].scalars().into_iter().flat_map(|it| it.objects(self.t));
            for id in roots.collect::<Vec<_>>() {
                for range in new.initializes.iter().filter(|it| !old.initializes.contains(it)) {
                    broken |= range.end.saturating_sub(range.start) > MAX_INITIALIZED;
                    let bytes = range.clone().take(MAX_INITIALIZED as usize);
                    self.state.data.uninitialised.extend(bytes.map(|byte| (id, byte)));
                }
            }
        }
        self.broken_if(if broken { TRUE } else { FALSE });
    }

    /// An access of `size` bytes; of an unknown number if a callee makes it.
    pub(super) fn keep_access_promises(
        &mut self,
        at: Location,
        size: Option<Term>,
        access: Permission,
        when: Term,
    ) {
        if !self.is_checked() || at.object == 0 || access.is_empty() {
            return;
        }
        let storage = self.object(at.object).ok().flatten().map(|object| object.storage);
        if matches!(
            storage,
            None | Some(Storage::Stack(_) | Storage::Global { constant: true, .. })
        ) {
            return;
        }
        let memory = self.world.promises[1].whole.memory;
        let allowed = match self.parameter(at.object) {
            Some([old, new]) if size.is_none() && old.access == new.access => memory.arguments,
            Some([_, new]) => memory.arguments & new.access,
            None => memory.other,
        };
        let pending = &mut self.state.data.uninitialised;
        let bytes = match (self.t.split_sum(at.offset), size.and_then(|size| self.t.value(size))) {
            ((None, start), Some(size)) => Some(start..start.saturating_add_unsigned(size)),
            _ => None,
        };
        let touched = |byte: &(ObjectId, i64)| {
            byte.0 == at.object && bytes.as_ref().is_none_or(|it| it.contains(&byte.1))
        };
        let reads_early = access.contains(Permission::READ) && pending.iter().any(touched);
        if access == Permission::WRITE && bytes.is_some() && when == TRUE {
            pending.retain(|byte| !touched(byte));
        }
        self.broken_if(if reads_early || !allowed.contains(access) { when } else { FALSE });
    }

    /// `value` is stored, or becomes a number.
    pub(super) fn keep_capture_promises(&mut self, value: Scalar) {
        self.keep_captures(value, Captures::all(), |it| it.captures);
    }

    /// The address in `value` is compared with another, or with null. That tells nothing of a pointer
    /// that is known not to be null.
    pub(super) fn keep_address_promises(&mut self, value: Scalar, with_null: bool) {
        if !with_null {
            self.keep_captures(value, Captures::ADDRESS, |it| it.captures);
        } else if self.is_checked() && self.is_null(value) != FALSE {
            let allowed = |it: &ValuePromises| {
                if it.dereferenceable_or_null > 0 { Captures::all() } else { it.captures }
            };
            self.keep_captures(value, Captures::ADDRESS_IS_NULL, allowed);
        }
    }

    fn keep_captures(
        &mut self,
        value: Scalar,
        taken: Captures,
        allowed: fn(&ValuePromises) -> Captures,
    ) {
        if !self.is_checked() || self.t.value(value.object) == Some(0) {
            return;
        }
        for (at, when) in value.targets(self.t) {
            let Some([old, new]) = self.parameter(at.object) else { continue };
            if !allowed(new).contains(taken & allowed(old)) {
                self.broken_if(when);
            }
        }
    }

    pub(super) fn keep_event_promises(&mut self, event: &Event, scalars: &[Scalar]) {
        if !self.is_checked() {
            return;
        }
        let ([old, new], effects) =
            (self.world.promises.each_ref().map(|it| it.whole), event.promises.memory);
        let allowed = MemoryEffects { errno: new.memory.errno | new.memory.other, ..new.memory };
        let beyond = MemoryEffects { arguments: Permission::empty(), ..effects };
        let broken = beyond.intersection(allowed) != beyond
            || new.willreturn && !old.willreturn && !event.promises.willreturn;
        self.broken_if(if broken { TRUE } else { FALSE });
        for (&scalar, used) in scalars.iter().zip(&event.uses) {
            for (at, when) in scalar.targets(self.t) {
                if let (None, start) = self.t.split_sum(at.offset)
                    && when == TRUE
                {
                    let is_written = |byte: i64| {
                        used.initializes.iter().any(|it| it.contains(&byte.wrapping_sub(start)))
                    };
                    self.state
                        .data
                        .uninitialised
                        .retain(|&(id, byte)| id != at.object || !is_written(byte));
                }
                self.keep_access_promises(at, None, effects.arguments & used.access, when);
            }
            let taken = [
                (Permission::READ, Captures::READ_PROVENANCE),
                (Permission::WRITE, Captures::PROVENANCE),
            ];
            let taken =
                taken.into_iter().filter(|it| used.keeps.contains(it.0)).map(|it| it.1).collect();
            if !used.returned {
                self.keep_captures(scalar, taken, |it| it.captures | it.captures_by_result);
            }
        }
    }

    /// A volatile access, or an end that is neither a return nor a throw.
    pub(super) fn keep_side_effect_promises(&mut self) {
        let [old, new] = self.world.promises.each_ref().map(|it| it.whole);
        let hides = new.memory.inaccessible != Permission::all() && new.memory != old.memory;
        if self.is_checked()
            && (new.willreturn && !old.willreturn || hides && new.memory.inaccessible.is_empty())
        {
            self.broken_if(TRUE);
        }
    }

    /// The entry returns.
    pub(super) fn keep_return_promises(&mut self, result: Option<&Value>) {
        if !self.is_checked() {
            return;
        }
        self.broken_if(if self.state.data.uninitialised.is_empty() { FALSE } else { TRUE });
        for scalar in result.map(Value::scalars).unwrap_or_default() {
            self.keep_captures(scalar, Captures::all(), |it| it.captures_by_result);
        }
        let (Some(&Value::Scalar(result)), [old, new]) = (result, self.world.promises.clone())
        else {
            return;
        };
        let is_new = |at: &usize| new.parameters[*at].returned && !old.parameters[*at].returned;
        if let Some(at) = (0..new.parameters.len()).find(is_new)
            && let Value::Scalar(argument) = self.world.arguments[at]
        {
            let other =
                [self.t.ne(argument.object, result.object), self.t.ne(argument.bits, result.bits)];
            let other = self.t.any(other);
            let other = self.t.and_not(other, result.poison);
            self.broken_if(other);
        }
        for (at, when) in result.targets(self.t) {
            let memory = &self.world.memory;
            let is_fresh = matches!(memory.origin(at.object), Some(Origin::Root(_)))
                && memory.info(at.object).isolation == Some(Isolation::Allocation)
                && self.state.data.objects.get(&at.object).is_some_and(|it| !it.is_shared());
            if new.result.noalias && !old.result.noalias && !is_fresh && at.object & !LOCAL != 0 {
                self.broken_if(when);
            }
        }
    }
}
