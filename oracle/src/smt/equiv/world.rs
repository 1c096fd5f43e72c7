//! What the two versions share: the unknowns that come from outside, and the names of objects.

use std::collections::BTreeSet;
use std::rc::Rc;

use ehfuzz_ir::{Clause, Constant, FuncId, GlobalKind, Module, Op, Operand, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Problem;
use super::machine::{Object, Program, Scalar};
use crate::boundary::{BUFFER_BYTES, OBJECT_BYTES};
use crate::rtti::is_type_information;
use crate::smt::term::{FALSE, Hint, Kind, Side, Term, Terms};

/// The number of an object; 0 for none. A pointer is such a number and an offset.
pub(super) type ObjectId = u32;

/// The bit of the numbers of those objects that each version places for itself.
pub(super) const LOCAL: ObjectId = 1 << 31;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    /// A variable or a function.
    Symbol(String),
    /// The buffer with this number, behind an argument or a result.
    Buffer(usize),
    /// An allocation, by the point of the run that makes it.
    Allocated(Side, Vec<u32>),
    /// The frame at this depth.
    Frame(usize),
    /// A part of what the runtime hands to the filter at this depth.
    FilterArgument(usize, u8),
    /// A scheduled C++ object, by its slot.
    Thrown(u8),
    /// What a landingpad gets as the exception pointer of this slot.
    Header(u8),
}

/// A scalar of a writable variable at the time of the call.
pub(super) struct Start {
    pub(super) global: String,
    pub(super) offset: u64,
    pub(super) bits: Term,
}

pub(super) struct World {
    /// The types that calls throw, by the symbols that handlers name.
    pub(super) types: Vec<ScheduledType>,
    /// The variables that are compared at the end.
    pub(super) variables: Vec<String>,
    pub(super) buffers: Vec<ObjectId>,
    /// Whether calls raise structured exceptions.
    pub(super) raises: bool,
    /// The steps and terms that may still be spent.
    fuel: usize,
    /// When the first version makes a choice that the interpreter may make in another way.
    pub(super) chooses: Term,
    /// The contents of the objects that exist before the call, as each version sees them.
    pub(super) initial: FxHashMap<(Side, ObjectId), Rc<Object>>,
    pub(super) starts: Vec<Start>,
    origins: Vec<Origin>,
    ids: FxHashMap<Origin, ObjectId>,
    /// Unknowns that depend only on a name and some terms.
    keyed: FxHashMap<(String, Vec<Term>), Term>,
    /// How many times each version has frozen each term.
    freezes: FxHashMap<(Side, Term), u64>,
}

pub(super) struct ScheduledType {
    pub(super) symbol: String,
    /// How many bytes a handler by value gets.
    pub(super) size: u64,
}

impl World {
    pub(super) fn new(problem: &Problem<'_>, fuel: usize) -> World {
        let mut named = Named::default();
        named.collect(problem.before.module, problem.entries[0]);
        named.collect(problem.after.module, problem.entries[1]);
        let (variables, mut symbols) = (named.compared(problem), named.types);
        symbols.sort_unstable();
        symbols.dedup();
        let known = problem.before.interface.types.iter().chain(&problem.after.interface.types);
        let sizes: FxHashMap<_, _> =
            known.rev().filter_map(|ty| Some((&*ty.symbol, ty.copy_size?))).collect();
        let types = symbols.into_iter().map(|symbol| {
            let size = sizes.get(symbol).map_or(8, |&size| size.into());
            ScheduledType { symbol: symbol.to_owned(), size }
        });
        let (initial, starts, origins, ids, keyed, freezes, buffers) = Default::default();
        let (types, raises) = (types.collect(), problem.before.interface.raises);
        World {
            types,
            variables,
            buffers,
            raises,
            fuel,
            chooses: FALSE,
            initial,
            starts,
            origins,
            ids,
            keyed,
            freezes,
        }
    }

    pub(super) fn spend(&mut self, steps: usize) {
        self.fuel = self.fuel.saturating_sub(steps);
    }

    /// Each term counts as a step.
    pub(super) fn is_spent(&self, t: &Terms) -> bool {
        self.fuel <= t.len()
    }

    pub(super) fn id(&mut self, origin: Origin) -> ObjectId {
        *self.ids.entry(origin).or_insert_with_key(|origin| {
            self.origins.push(origin.clone());
            let shared = matches!(origin, Origin::Symbol(_) | Origin::Buffer(_));
            self.origins.len() as ObjectId | if shared { 0 } else { LOCAL }
        })
    }

    pub(super) fn origin(&self, id: ObjectId) -> Option<&Origin> {
        self.origins.get(((id & !LOCAL) as usize).checked_sub(1)?)
    }

    /// The same unknown for the same name and terms, and whether it is new.
    pub(super) fn keyed(
        &mut self,
        t: &mut Terms,
        key: (&str, Vec<Term>),
        width: u32,
        hint: Hint,
    ) -> (Term, bool) {
        let known = self.keyed.len();
        let term =
            *self.keyed.entry((key.0.to_owned(), key.1)).or_insert_with(|| t.variable(width, hint));
        (term, self.keyed.len() > known)
    }

    /// What a freeze picks. Each of the second version's is free. The first version may pick
    /// anything, so it is given what the second picks for the same term.
    pub(super) fn frozen(&mut self, t: &mut Terms, side: Side, bits: Term) -> Term {
        let count = self.freezes.entry((side, bits)).or_default();
        *count += 1;
        let key = vec![bits, t.constant(64, *count)];
        self.keyed(t, ("", key), t[bits].width, Hint::Usually(0)).0
    }

    /// A new buffer of unknown contents, which a schedule fills with `word`.
    pub(super) fn buffer(&mut self, t: &mut Terms, word: Term) -> ObjectId {
        let id = self.id(Origin::Buffer(self.buffers.len()));
        self.buffers.push(id);
        let object = Rc::new(repeating(t, word, BUFFER_BYTES as u64));
        self.initial.extend([Side::Before, Side::After].map(|side| ((side, id), object.clone())));
        id
    }

    /// A scheduled C++ object of unknown contents, which a schedule fills with `word`.
    pub(super) fn thrown(&self, t: &mut Terms, word: Term) -> Rc<Object> {
        let size = self.types.iter().map(|ty| ty.size).fold(OBJECT_BYTES as u64, u64::max);
        Rc::new(repeating(t, word, size.min(BUFFER_BYTES as u64)))
    }
}

/// Each word is free, and is usually the same as the first.
fn repeating(t: &mut Terms, word: Term, size: u64) -> Object {
    let width = t[word].width;
    let mut object = Object::foreign(t, size);
    for offset in (0..size).step_by(width as usize / 8) {
        let change =
            if offset == 0 { t.like(word, 0) } else { t.variable(width, Hint::Usually(0)) };
        let bits = t.binary(Kind::Xor, word, change);
        let value = Scalar::plain(t, bits);
        object.write(t, offset, value);
    }
    object
}

/// The symbols that an entry refers to, directly or not.
#[derive(Default)]
struct Named<'m> {
    /// Those that pads name as types.
    types: Vec<&'m str>,
    globals: FxHashSet<&'m str>,
}

impl<'m> Named<'m> {
    fn collect(&mut self, module: &'m Module, entry: FuncId) {
        let entry = Operand::Function(entry);
        let (mut seen, mut stack) = (FxHashSet::default(), vec![&entry]);
        let name = |operand: &Operand| match operand {
            Operand::Global(id) => Some(module.globals[*id].symbol.name.as_str()),
            _ => None,
        };
        while let Some(operand) = stack.pop() {
            match operand {
                Operand::Function(id) if seen.insert(operand) => {
                    let function = &module.functions[*id];
                    for (_, inst) in function.insts() {
                        function[inst].op.for_each_operand(|operand| stack.push(operand));
                        self.types
                            .extend(named_types(&function[inst].op).into_iter().filter_map(name));
                    }
                }
                Operand::Global(id) if seen.insert(operand) => {
                    self.globals.extend(name(operand));
                    stack.extend(&module.globals[*id].init);
                }
                Operand::Const(constant) => match &**constant {
                    Constant::Aggregate(_, members) => stack.extend(members),
                    Constant::Expr(_, op) => op.for_each_operand(|operand| stack.push(operand)),
                    _ => {}
                },
                _ => {}
            }
        }
    }

    /// The writable variables that a run can reach. A local one counts while both versions have it,
    /// as a later call may read it.
    fn compared(&self, problem: &Problem<'_>) -> Vec<String> {
        let Program { module, names, interface, .. } = problem.before;
        let takes_pointer =
            module.functions[problem.entries[0]].signature.params.contains(&Type::Ptr);
        let observed: FxHashSet<&str> =
            interface.globals.iter().filter(|_| takes_pointer).map(|it| &*it.name).collect();
        let candidates = self.globals.union(&observed).filter_map(|name| names.global(name));
        let candidates: BTreeSet<_> = candidates.collect();
        let compared = candidates.into_iter().map(|id| &module.globals[id]).filter(|global| {
            let name = global.symbol.name.as_str();
            let kept =
                || !global.symbol.linkage.is_local() || problem.after.names.global(name).is_some();
            matches!(global.kind, GlobalKind::Variable | GlobalKind::ThreadLocal)
                && !is_type_information(name)
                && (self.globals.contains(name) && kept() || observed.contains(name))
        });
        compared.map(|global| global.symbol.name.clone()).collect()
    }
}

fn named_types(op: &Op) -> Vec<&Operand> {
    match op {
        Op::CatchPad { args, .. } => args.iter().take(1).collect(),
        Op::LandingPad { clauses, .. } => clauses.iter().flat_map(Clause::types).collect(),
        _ => Vec::new(),
    }
}
