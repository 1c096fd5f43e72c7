//! Turns a model into a schedule.

use rustc_hash::FxHashMap;

use super::formula::{Call, Formula};
use super::memory::{Cell, LOCAL, Location, ObjectId, Origin};
use super::value::{Scalar, Value};
use super::{Problem, Refutation, Unknown};
use crate::bits::signed;
use crate::smt::term::{Assignment, Term};
use crate::{Address, Base, Datum, Schedule, Script, Thrown, Write};

/// Roots that are this near each other share a buffer. The first lies in its middle.
const NEAR: u64 = 1024;
const MIDDLE: i64 = 2048;
/// The low bits of an address that its place in a buffer keeps.
const ALIGNMENT: u64 = 256;
/// How many seeds may decide what calls write, where a model cannot say it.
const SEEDS: u64 = 3;

struct Witness<'a> {
    problem: &'a Problem<'a>,
    formula: &'a Formula,
    model: Assignment,
    /// For each buffer, an address in it, and the isolated root that has it to itself.
    buffers: Vec<(u64, Option<ObjectId>)>,
    /// Where each local that a call has got starts, by the first version's names.
    locals: Vec<(ObjectId, Address)>,
}

pub(super) fn replay(
    problem: &Problem<'_>,
    formula: &Formula,
    model: Assignment,
) -> Result<Refutation, Unknown> {
    let (scripted, calls) =
        Witness { problem, formula, model, buffers: Vec::new(), locals: Vec::new() }.schedule();
    let plain = Schedule { script: None, ..scripted.clone() };
    let seeded = (1..=SEEDS).map(|seed| Schedule { memory: Some(seed), ..plain.clone() });
    // The model says nothing of what follows the difference, which may be a long loop.
    let mut short = plain.clone();
    short.throws.insert(calls, Thrown::Cxx { ty: None, value: 0 });
    let mut reason = None;
    for schedule in [plain.clone(), short, scripted].into_iter().chain(seeded) {
        let is_model = schedule.script.is_some();
        match (problem.confirm)(problem.name(), schedule) {
            Ok(refutation) => return Ok(refutation),
            Err(why) if is_model || reason.is_none() => reason = Some(why),
            Err(_) => {}
        }
    }
    Err(reason.unwrap_or(Unknown::SolverLimit))
}

impl Witness<'_> {
    fn value(&mut self, term: Term) -> u64 {
        self.model.value(&self.formula.terms, term)
    }

    /// With it comes the number of calls that it speaks of.
    fn schedule(mut self) -> (Schedule, u32) {
        let (formula, mut schedule, mut script) =
            (self.formula, Schedule::default(), Script::default());
        for (at, argument) in (0..).zip(&formula.world.arguments) {
            let datum = self.datum(argument);
            schedule.args.push(if let Datum::Bits(bits) = datum { bits } else { 0 });
            if !matches!(datum, Datum::Bits(_)) || self.is_pointer(argument) {
                script.args.insert(at, datum);
            }
        }
        let mut cells: FxHashMap<u32, Vec<&Cell>> = FxHashMap::default();
        formula
            .world
            .memory
            .cells()
            .iter()
            .for_each(|cell| cells.entry(cell.epoch).or_default().push(cell));
        script.initial = self.writes(cells.get(&0));
        let made: Vec<_> = formula.calls.iter().filter(|call| self.value(call.path) == 1).collect();
        let mut number = 0;
        for call in made {
            let (thrown, also) = self.thrown(call);
            let result =
                call.result.as_ref().map(|result| (self.datum(result), self.is_pointer(result)));
            if call.numbered == Some(false) {
                schedule.throwing.extend(thrown.map(|thrown| (call.name.clone(), thrown)));
                script.silent_results.extend(result.map(|result| (call.name.clone(), result.0)));
            } else if call.numbered == Some(true) {
                self.note_locals(number, call);
                schedule.throws.extend(thrown.map(|thrown| (number, thrown)));
                script.also.extend((!also.is_empty()).then_some((number, also)));
                match result {
                    Some((Datum::Bits(bits), false)) => _ = schedule.results.insert(number, bits),
                    other => script.results.extend(other.map(|result| (number, result.0))),
                }
                let writes = self.writes(call.epoch.and_then(|epoch| cells.get(&epoch)));
                script.writes.extend((!writes.is_empty()).then_some((number, writes)));
                number += 1;
            }
        }
        for (name, result) in &formula.world.silent {
            script.silent_results.insert(name.clone(), self.datum(result));
        }
        (Schedule { script: Some(Box::new(script)), ..schedule }, number)
    }

    /// What a call throws, and the further types that this matches.
    fn thrown(&mut self, call: &Call) -> (Option<Thrown>, Vec<String>) {
        let ([throws, raises], value) =
            (call.throws.map(|it| self.value(it) == 1), self.value(call.payload));
        let mut types: Vec<String> = Vec::new();
        for known in self.formula.world.matches.iter().filter(|_| throws) {
            let is_ours = self.value(known.identity) == self.value(call.identity);
            if is_ours && self.value(known.when) == 1 && !types.contains(&known.symbol) {
                types.push(known.symbol.clone());
            }
        }
        let ty = (!types.is_empty()).then(|| types.remove(0));
        let raised = raises.then_some(Thrown::Seh { code: value as u32 });
        (throws.then_some(Thrown::Cxx { ty, value }).or(raised), types)
    }

    fn note_locals(&mut self, call: u32, made: &Call) {
        for &(index, scalar) in &made.arguments {
            let id = self.value(scalar.object) as ObjectId;
            if id & LOCAL != 0 {
                let offset = self.offset(scalar.bits).wrapping_neg();
                self.locals.push((id, Address { base: Base::Argument { call, index }, offset }));
            }
        }
    }

    fn offset(&mut self, term: Term) -> i64 {
        signed(self.value(term), self.formula.terms[term].width)
    }

    fn is_pointer(&self, value: &Value) -> bool {
        matches!(value, Value::Scalar(it) if self.formula.terms.value(it.object) != Some(0))
    }

    fn datum(&mut self, value: &Value) -> Datum {
        match value {
            Value::Aggregate(members) => {
                Datum::Fields(members.iter().map(|it| self.datum(it)).collect())
            }
            Value::Scalar(scalar) => self.scalar(*scalar),
        }
    }

    fn scalar(&mut self, scalar: Scalar) -> Datum {
        let (object, memory) = (self.value(scalar.object) as ObjectId, &self.formula.world.memory);
        let address = match memory.root_at(scalar.bits) {
            _ if self.value(scalar.poison) == 1 => return Datum::Poison,
            _ if object != 0 => self.address(Location::new(object, scalar.bits)),
            Some(root) => self.start(root),
            None => return Datum::Bits(self.value(scalar.bits)),
        };
        address.map_or(Datum::Bits(0), Datum::Pointer)
    }

    fn writes(&mut self, cells: Option<&Vec<&Cell>>) -> Vec<Write> {
        let (terms, mut writes) = (&self.formula.terms, Vec::new());
        for cell in cells.into_iter().flatten() {
            // The model says nothing of the other cells.
            if self.model.has(cell.value.bits) || self.model.has(cell.value.poison) {
                let (to, value) = (self.address(cell.at), self.scalar(cell.value));
                writes.extend(to.map(|to| Write {
                    to,
                    size: cell.value.bytes(terms) as u8,
                    value,
                }));
            }
        }
        writes
    }

    fn address(&mut self, at: Location) -> Option<Address> {
        let start = self.start(at.object)?;
        Some(Address { offset: start.offset.wrapping_add(self.offset(at.offset)), ..start })
    }

    /// Where an object starts. None for null, and for what the outside cannot name.
    fn start(&mut self, id: ObjectId) -> Option<Address> {
        let (memory, before) = (&self.formula.world.memory, self.problem.before);
        match memory.origin(id)? {
            Origin::Root(address) => self.root(id, *address),
            Origin::Symbol(name) => {
                let is_own = before
                    .names
                    .global(name)
                    .is_some_and(|id| before.module.globals[id].symbol.linkage.is_local());
                (!is_own).then(|| Address { base: Base::Global(name.as_str().into()), offset: 0 })
            }
            _ => {
                let is_it =
                    |it: &&(ObjectId, Address)| it.0 == id || memory.partner(it.0) == Some(id);
                self.locals.iter().rfind(is_it).map(|it| it.1.clone())
            }
        }
    }

    fn root(&mut self, id: ObjectId, address: Term) -> Option<Address> {
        let (memory, width) = (&self.formula.world.memory, self.formula.terms[address].width);
        let address = Some(self.value(address)).filter(|&it| it != 0 || memory.info(id).nonnull)?;
        for (other, base) in
            memory.placed().filter(|it| !memory.is_root(it.0) && memory.may_overlap(id, it.0))
        {
            let size = match (memory.info(other).size, memory.origin(other)) {
                (Some(size), _) => self.value(size),
                (_, Some(Origin::Symbol(name))) => self.problem.size_of_variable(name),
                _ => 0,
            };
            let distance = address.wrapping_sub(self.value(base));
            if let Some(start) = (distance < size).then(|| self.start(other)).flatten() {
                return Some(Address { offset: start.offset + distance as i64, ..start });
            }
        }
        let (owner, distance) = (memory.is_isolated(id).then_some(id), |from: u64| {
            signed(address.wrapping_sub(from), width)
        });
        let known = self
            .buffers
            .iter()
            .position(|it| it.1 == owner && distance(it.0).unsigned_abs() < NEAR);
        self.buffers.extend(known.is_none().then_some((address - address % ALIGNMENT, owner)));
        let buffer = known.unwrap_or(self.buffers.len() - 1);
        Some(Address {
            base: Base::Buffer(buffer as u32),
            offset: MIDDLE + distance(self.buffers[buffer].0),
        })
    }
}
