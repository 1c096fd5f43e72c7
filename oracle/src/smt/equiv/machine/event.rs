//! Where a version meets the outside: a call that is not followed, a callback of the runtime, and
//! its own end.

use std::ops::Range;
use std::sync::Arc;

use ehfuzz_ir::meaning::{CallPromises, Captures, MemoryEffects, Permission, ValuePromises};
use ehfuzz_ir::{AttrFlags, Call, CallConv, FuncId, Function, Op, Type, ValueId};

use super::attributes::Contract;
use super::object::Storage;
use super::state::{Class, EndKind, Pending};
use super::{Flow, Machine, Object, OrStuck, Scalar, Value, float, uninterpreted};
use crate::smt::equiv::Unmodelled;
use crate::smt::equiv::memory::digest;
use crate::smt::term::{FALSE, Term};

/// What a version shows where it halts. The scalars that go with it are in its data.
#[derive(Clone)]
pub(in crate::smt::equiv) enum Seen {
    /// It has only paused.
    Nothing,
    Event(Arc<Event>),
    End(Ending),
}

/// How a run ends.
#[derive(Clone, PartialEq, Eq)]
pub(in crate::smt::equiv) struct Ending {
    kind: std::mem::Discriminant<EndKind>,
    pub returns: bool,
    pub throws: bool,
    /// The type and the destructor of an exception that the program has thrown itself.
    names: [Option<String>; 2],
}

/// How an argument is extended, whether it takes a register, and whether it is the result.
type Passing = (AttrFlags, bool, bool);

/// Two events are the same call only if this is equal.
#[derive(Default, PartialEq, Eq)]
pub(in crate::smt::equiv) struct Callee {
    /// Empty for an indirect call, whose first scalar is the callee.
    pub name: String,
    pub result: Option<Type>,
    arguments: Vec<Type>,
    /// How the arguments travel, unless the callee is the module's own.
    convention: Option<(CallConv, Vec<Passing>)>,
}

/// A call to the outside.
#[derive(Default)]
pub(in crate::smt::equiv) struct Event {
    pub callee: Callee,
    pub promises: CallPromises,
    /// Whether a structured exception may come from it, where there are such.
    pub may_raise: bool,
    /// One for each scalar.
    pub uses: Vec<Use>,
    pub result: ValuePromises,
    /// The type of an atomic instruction's result, which is known only where that is used.
    pub atomic_result: Option<Type>,
    /// Whether it promises to leave its caller's locals alone.
    pub is_tail: bool,
    /// The depth of that caller.
    pub depth: usize,
    /// Whether an exception from it leaves the entry at once.
    pub unwinds_out: bool,
    /// Whether a trace counts it; none if it is no call to a declared function there.
    pub numbered: Option<bool>,
}

/// What a callee may do with one scalar.
#[derive(Clone, PartialEq, Eq)]
pub(in crate::smt::equiv) struct Use {
    /// The argument that it is part of.
    pub argument: u32,
    pub access: Permission,
    /// What it may go on doing after the call.
    pub keeps: Permission,
    pub initializes: Vec<Range<i64>>,
    pub returned: bool,
    /// `noalias`, `dead_on_unwind` and `dead_on_return`, which the caller must live up to.
    pub demands: [bool; 3],
}

impl Use {
    fn new(argument: usize, promises: &ValuePromises) -> Use {
        Use {
            argument: argument as u32,
            access: promises.access,
            keeps: Captures::permission(promises.captures | promises.captures_by_result),
            initializes: promises.initializes.clone(),
            returned: promises.returned,
            demands: [promises.noalias, promises.dead_on_unwind, promises.dead_on_return != 0],
        }
    }

    fn any(argument: usize) -> Use {
        Use::new(argument, &ValuePromises::default())
    }
}

impl Event {
    /// Whether it promises nothing that `earlier` does not, of what is not checked where it is used.
    pub(in crate::smt::equiv) fn follows_from(&self, earlier: &Event) -> bool {
        let memory = earlier.promises.memory;
        let follows = |(ours, theirs): (&Use, &Use)| {
            ours.access.contains(theirs.access & memory.arguments)
                && ours.keeps.contains(theirs.keeps)
                && ours.returned <= theirs.returned
                && ours.demands.iter().zip(&theirs.demands).all(|(new, old)| new <= old)
                && ours.initializes.iter().all(|range| theirs.initializes.contains(range))
        };
        self.promises.memory.intersection(memory) == memory
            && self.promises.willreturn <= earlier.promises.willreturn
            && self.result.noalias <= earlier.result.noalias
            && self.uses.iter().zip(&earlier.uses).all(follows)
    }
}

/// What an event does.
pub(in crate::smt::equiv) struct Reaction {
    /// For each version. They differ if it returns its argument.
    pub results: [Option<Value>; 2],
    /// Whether a filter may make it return after all.
    pub resumable: bool,
    pub throws: Option<Throw>,
}

pub(in crate::smt::equiv) enum Throw {
    /// A structured exception with this code.
    Structured(Term),
    /// A C++ exception with this number, and its object unless that is in the shared memory.
    Cxx(Term, Option<Arc<Object>>),
}

impl<'a> Machine<'a> {
    /// Halts at a call to `callee`, which is none if the call is indirect.
    pub(super) fn call_outside(&mut self, call: &'a Call, callee: Option<FuncId>) -> OrStuck<Flow> {
        let (function, contract) = (self.function(), self.contract(call, callee));
        let declared = callee.map(|id| &self.program.module.functions[id]);
        let (mut scalars, mut uses, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
        if callee.is_none() {
            let pointer = self.scalar(&call.callee)?;
            self.undefined_if_unsure(pointer);
            let used = Use { access: Permission::empty(), ..Use::any(call.args.len()) };
            (scalars, uses, arguments) = (vec![pointer], vec![used], vec![Type::Ptr]);
        }
        for (at, (operand, promises)) in call.args.iter().zip(&contract.arguments).enumerate() {
            let value = self.value(operand)?;
            let (value, ty, used) = match (self.passed(value, promises), &promises.byval) {
                (Value::Scalar(pointer), Some(ty)) => {
                    self.check_typed(pointer, ty, 1, Permission::READ)?;
                    (self.load(pointer, ty, 1)?, ty.clone(), Use::any(at))
                }
                (value, _) => (value, function.type_of(operand), Use::new(at, promises)),
            };
            for (scalar, is_pointer) in self.shown(&value, &ty)? {
                uses.push(if is_pointer {
                    used.clone()
                } else {
                    Use { returned: used.returned, ..Use::any(at) }
                });
                scalars.push(scalar);
            }
            arguments.push(ty);
        }
        let result = &function[self.frame().inst(function)].ty;
        self.program.scalars(result)?;
        let name = declared.map_or("", Function::name);
        let is_own =
            declared.is_some_and(|it| !it.is_declaration() && it.symbol.linkage.is_local());
        let convention = (!is_own).then(|| (call.conv.clone(), travel(call, declared, &contract)));
        let is_invoke = matches!(function[self.frame().inst(function)].op, Op::Invoke { .. });
        let event = Event {
            callee: Callee {
                name: name.to_owned(),
                result: Some(result.clone()),
                arguments,
                convention,
            },
            promises: contract.promises,
            may_raise: declared.is_none_or(|it| !it.attrs.has(AttrFlags::NOUNWIND)),
            uses,
            result: contract.result,
            atomic_result: None,
            is_tail: call.tail.is_some_and(|marker| marker != "notail"),
            depth: self.depth(),
            unwinds_out: self.depth() == 0
                && !is_invoke
                && function[self.frame().block].unwinds_to.is_none(),
            numbered: self.problem.before.is_numbered(name),
        };
        self.keep_event_promises(&event, &scalars);
        if let Some(result) = self.without_event(&event, &scalars, callee)? {
            return self.returned(call, callee, Some(result));
        }
        Ok(self.halt_at(Pending::Call(callee), event, scalars))
    }

    fn halt_at(&mut self, pending: Pending, event: Event, scalars: Vec<Scalar>) -> Flow {
        (self.state.control.pending, self.state.data.shown) = (Some(pending), scalars);
        Flow::Halt(Seen::Event(Arc::new(event)))
    }

    /// Halts where something other than a call of the program may read and write anything.
    fn halt_for(
        &mut self,
        pending: Pending,
        mut callee: Callee,
        scalars: Vec<Scalar>,
        throws: bool,
    ) -> Flow {
        let mut promises = CallPromises::default();
        (promises.nounwind, promises.willreturn) = (!throws, matches!(pending, Pending::Atomic));
        let uses = (0..scalars.len()).map(Use::any).collect();
        let atomic_result = callee.result.take();
        let event = Event { callee, promises, uses, atomic_result, ..Event::default() };
        self.keep_event_promises(&event, &scalars);
        self.halt_at(pending, event, scalars)
    }

    /// An atomic access is a call to the other threads.
    pub(super) fn atomic(&mut self, inst: ValueId) -> OrStuck<Flow> {
        let inst = &self.function()[inst];
        let (mut operands, mut scalars, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
        inst.op.for_each_operand(|operand| operands.push(operand));
        for operand in operands {
            let (value, ty) = (self.value(operand)?, self.type_of(operand));
            scalars.extend(self.shown(&value, &ty)?.into_iter().map(|it| it.0));
            arguments.push(ty);
        }
        let keywords =
            inst.annotations.iter().map(|it| &*it.name).filter(|name| !name.starts_with('!'));
        let text = uninterpreted::describe(&inst.op).map(|it| it.0).unwrap_or_default();
        let name = format!("atomic {text} {}", keywords.collect::<Vec<_>>().join(" "));
        let result = self.program.scalars(&inst.ty).is_ok().then(|| inst.ty.clone());
        Ok(self.halt_for(
            Pending::Atomic,
            Callee { name, result, arguments, convention: None },
            scalars,
            false,
        ))
    }

    /// The runtime runs the unknown destructor or copy constructor of an exception from outside.
    pub(super) fn call_back(&mut self, pending: Pending) -> OrStuck<Flow> {
        let (name, exception, mut scalars) = match pending {
            Pending::Destroy { exception, .. } => ("destroy".to_owned(), exception, Vec::new()),
            Pending::Copy(unwinding) => {
                let (ty, parameter) = self.catch_parameter(unwinding)?;
                (format!("copy {ty}"), unwinding.exception, vec![parameter])
            }
            Pending::Call(_) | Pending::Atomic => return Err(Unmodelled::Call.into()),
        };
        scalars.push(Scalar::plain(self.t, self.payload(exception)?.identity));
        let throws = matches!(pending, Pending::Destroy { by_call: true, .. });
        let callee = Callee { name: format!("the runtime's call to {name}"), ..Callee::default() };
        Ok(self.halt_for(pending, callee, scalars, throws))
    }

    /// The result of a call that an optimiser may add, drop or move, if it is taken as such. That is
    /// sound for any such call, but tells less than an event, so it is done only where it is needed.
    fn without_event(
        &mut self,
        event: &Event,
        scalars: &[Scalar],
        callee: Option<FuncId>,
    ) -> OrStuck<Option<Value>> {
        let (promises, memory) = (event.promises, event.promises.memory);
        let elsewhere = MemoryEffects { arguments: Permission::empty(), ..memory }.anywhere();
        let is_quiet =
            promises.nounwind && promises.willreturn && !elsewhere.contains(Permission::WRITE);
        let (Some(callee), Some(ty), true) =
            (callee, &event.callee.result, is_quiet && !promises.noreturn)
        else {
            return Ok(None);
        };
        let is_pure = memory == MemoryEffects::NONE;
        if !is_pure && self.problem.calls_alike(self.program.module.functions[callee].name()) {
            return Ok(None);
        }
        let (mut reads_own, mut written) = (false, Vec::new());
        for (scalar, used) in scalars.iter().zip(&event.uses) {
            for id in scalar.objects(self.t) {
                let Some(object) = self.object(id).ok().flatten() else { continue };
                let is_constant = matches!(object.storage, Storage::Global { constant: true, .. });
                let is_own = !object.is_shared() && !is_constant;
                let writes =
                    (memory.arguments & used.access).contains(Permission::WRITE) && !is_constant;
                if writes && !is_own || is_own && !used.keeps.is_empty() && *ty != Type::Void {
                    return Ok(None);
                }
                reads_own |= is_own && !is_pure;
                written.extend(writes.then_some(id));
            }
        }
        let mut input = self.digest(scalars);
        if reads_own {
            input = self.t.variable(64, crate::smt::term::Hint::Distinct);
        } else if !is_pure {
            let shared = self.world.memory.digest(self.t, self.state.data.shared);
            input = digest(self.t, input, [shared, self.state.data.events]);
        }
        let epoch = self.world.memory.new_epoch();
        written
            .into_iter()
            .for_each(|id| self.state.data.overwrite(&mut self.world.memory, id, epoch));
        let name = &event.callee.name;
        if !self.program.is_speculatable(callee) {
            let undefined = self.decided(&format!("@{name} is undefined"), input);
            self.undefined_if(undefined);
        }
        if let Some((scalar, _)) = scalars.iter().zip(&event.uses).find(|it| it.1.returned) {
            return Ok(Some((*scalar).into()));
        }
        let poison = self.decided(&format!("@{name} gives poison"), input);
        let result = self.applied(&format!("@{name}"), ty, input, poison)?;
        self.world.note_silent(name, &result);
        Ok(Some(result))
    }

    /// Each scalar as the outside sees it, and whether it is a pointer.
    fn shown(&mut self, value: &Value, ty: &Type) -> OrStuck<Vec<(Scalar, bool)>> {
        let scalars = self.program.scalars(ty)?.into_iter().zip(value.scalars());
        let shown = scalars.map(|((_, ty), scalar)| match ty {
            Type::Double => (float::canonical(self.t, scalar), false),
            _ => (scalar, ty == Type::Ptr),
        });
        Ok(shown.collect())
    }

    pub(super) fn report_end(&mut self) -> OrStuck<Seen> {
        let (ending, module) =
            (self.state.control.ending.ok_or(Unmodelled::Instruction)?, self.program.module);
        let mut names = [None, None];
        self.state.data.shown = match (ending, self.state.data.result.take()) {
            (EndKind::Returned, Some(result)) => {
                let shown = self.shown(&result, &self.entry().signature.ret)?;
                shown.into_iter().map(|it| it.0).collect()
            }
            (EndKind::Escaped(exception), _) => {
                let (payload, (ty, destructor)) =
                    (self.payload(exception)?, self.thrown_type(exception.class)?);
                let destructor = destructor.map(|id| module.functions[id].name());
                names = [ty.symbol(module), destructor].map(|name| name.map(str::to_owned));
                let identity =
                    if exception.class == Class::Structured { FALSE } else { payload.identity };
                vec![payload.object, Scalar::plain(self.t, identity)]
            }
            _ => Vec::new(),
        };
        let (returns, throws) =
            (ending == EndKind::Returned, matches!(ending, EndKind::Escaped(_)));
        Ok(Seen::End(Ending { kind: std::mem::discriminant(&ending), returns, throws, names }))
    }
}

fn travel(call: &Call, declared: Option<&Function>, contract: &Contract) -> Vec<Passing> {
    let ways = contract.arguments.iter().enumerate().map(|(at, promises)| {
        let attrs = declared
            .and_then(|it| it.param_attrs.get(at))
            .into_iter()
            .chain(call.arg_attrs.get(at));
        let flags: AttrFlags = attrs.map(|it| it.flags).collect();
        (flags & (AttrFlags::SIGNEXT | AttrFlags::ZEROEXT), promises.inreg, promises.sret.is_some())
    });
    ways.collect()
}
