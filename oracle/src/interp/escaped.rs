//! What events read and write.
//!
//! An event reaches its pointer arguments, the pointers that earlier events could keep, the external
//! variables, and every pointer that it finds through those; each as far as the promises allow. A
//! first run reads all of that and chooses writes. A run that follows a trace makes the trace's reads
//! and writes, and is undefined if its own promises forbid one.

use ehfuzz_ir::Type;
use ehfuzz_ir::meaning::Permission;
use rustc_hash::FxHashMap;

use super::data::Data;
use super::machine::Machine;
use super::value::{ObjectId, Val};
use super::{Cause, Undefined};
use crate::bits::mix;
use crate::{
    Address, Base, Contents, Datum, Exchange, Read, Schedule, Trace, Value, VolatileAccess, Write,
};

/// How far from its pointer an event reads, each way. A script's buffer is read whole.
const READ_REACH: u64 = 256;
const SCRIPTED_REACH: u64 = 4096;
/// How far past its pointer a seed makes it write.
const WRITE_REACH: u64 = 64;
const WRITE_BYTES: u64 = 4;

/// A pointer that the world holds.
#[derive(Clone)]
struct Held {
    pointer: Val,
    base: Base,
    /// Which life of its object it was taken in.
    life: u32,
}

/// The world's side of one run.
pub(super) struct World<'a> {
    pub schedule: &'a Schedule,
    /// The trace to follow; none in a first run.
    pub guide: Option<&'a Trace>,
    pub volatile: Vec<VolatileAccess>,
    /// What removable functions have returned, by their index and a digest of their arguments.
    pub buffers: FxHashMap<(usize, u64), Val>,
    pub bases: FxHashMap<Base, Val>,
    /// Whether the program may have looked for a pointer in memory that the world has filled.
    pub gave_no_pointer: bool,
    kept: Vec<Held>,
}

impl<'a> World<'a> {
    pub(super) fn new(schedule: &'a Schedule, guide: Option<&'a Trace>) -> World<'a> {
        World {
            schedule,
            guide,
            volatile: Vec::new(),
            buffers: FxHashMap::default(),
            bases: FxHashMap::default(),
            gave_no_pointer: false,
            kept: Vec::new(),
        }
    }

    pub(super) fn is_scripted(&self) -> bool {
        self.schedule.script.is_some()
    }

    pub(super) fn sees_memory(&self) -> bool {
        self.is_scripted() || self.schedule.memory.is_some()
    }
}

impl Machine<'_, '_> {
    fn held(&mut self, base: Base, pointer: Val) -> Option<Held> {
        let life = self.data.memory.objects[pointer.object.filter(|_| pointer.is_known())?].life;
        self.world.bases.insert(base.clone(), pointer);
        Some(Held { pointer, base, life })
    }

    /// Lets every later event reach `pointer`.
    pub(super) fn keep(&mut self, base: Base, pointer: Val) {
        if self.world.sees_memory() {
            let held = self.held(base, pointer);
            self.world.kept.extend(held);
        }
    }

    /// The reads and writes of call number `call`, which has these arguments.
    pub(super) fn exchange(
        &mut self,
        call: u32,
        args: &[Val],
        throws: bool,
    ) -> Result<Exchange, Cause> {
        let mut exchange =
            Exchange { volatile: std::mem::take(&mut self.world.volatile), ..Exchange::default() };
        // An optimiser does not know when the runtime calls a filter, a copy constructor or a destructor.
        if self.promises.floor != 0 {
            return Ok(exchange);
        }
        let mut reach = self.reach(call, args);
        let known = reach.len();
        if let Some(guide) = self.world.guide {
            let due = guide.events.get(call as usize).and_then(|it| it.exchange.as_deref());
            let Some(due) = due else { return Ok(exchange) };
            exchange.reads = self.read_as(call, &due.reads, &mut reach)?;
            // Once the traces differ, their addresses no longer mean the same.
            if self.recorder.agrees_so_far(guide, &exchange) {
                self.require_reach(&due.reads, &reach)?;
                for write in &due.writes {
                    if !self.write(write, &reach)? {
                        return Err(Undefined::ForbiddenAccess.into());
                    }
                }
            }
            exchange.writes.clone_from(&due.writes);
        } else {
            exchange.reads = self.read_all(call, &mut reach, false)?;
            let script = self.world.schedule.script.as_deref();
            let scripted = script.and_then(|it| it.writes.get(&call)).into_iter().flatten();
            for write in
                self.choose_writes(call, &reach, throws).into_iter().chain(scripted.cloned())
            {
                if self.write(&write, &reach)? {
                    exchange.writes.push(write);
                }
            }
        }
        let effects = self.promises.effects();
        if (effects.inaccessible | effects.other).contains(Permission::WRITE) {
            let is_new = |(at, it): &(usize, Held)| {
                *at >= known || matches!(it.base, Base::Argument { call: own, .. } if own == call)
            };
            for (_, held) in reach.into_iter().enumerate().filter(is_new) {
                let same = |it: &Held| (it.pointer, it.life) == (held.pointer, held.life);
                if !self.world.kept.iter().any(same) {
                    self.world.kept.push(held);
                }
            }
        }
        Ok(exchange)
    }

    /// What the caller of the entry finds in its own memory. `result` is what it is given.
    pub(super) fn last_exchange(
        &mut self,
        result: Option<Val>,
        may_look: bool,
    ) -> Result<Exchange, Cause> {
        let call = self.recorder.events().len() as u32;
        let mut reach = self.reach(call, result.as_slice());
        let reads = match self.world.guide.map(|guide| guide.exchange.as_deref()) {
            Some(Some(due)) => self.read_as(call, &due.reads, &mut reach)?,
            None if may_look => self.read_all(call, &mut reach, true)?,
            _ => Vec::new(),
        };
        Ok(Exchange {
            volatile: std::mem::take(&mut self.world.volatile),
            reads,
            writes: Vec::new(),
        })
    }

    /// What a removable function's script writes.
    pub(super) fn write_silently(&mut self, writes: &[Write], args: &[Val]) -> Result<(), Cause> {
        let reach = self.reach(u32::MAX, args);
        for mut write in writes.iter().cloned() {
            if let Base::Argument { call, .. } = &mut write.to.base {
                *call = u32::MAX;
            }
            self.write(&write, &reach)?;
        }
        Ok(())
    }

    /// The pointers that a call starts with, its arguments first.
    fn reach(&mut self, call: u32, args: &[Val]) -> Vec<Held> {
        let (objects, promises) = (&self.data.memory.objects, &self.promises);
        // A pass may join two lives of an object, but the trace that is followed still tells them apart.
        let follows = self.world.guide.is_some();
        self.world.kept.retain(|held| {
            let object = held.pointer.object.map(|id| &objects[id]);
            object.is_some_and(|it| it.size != 0 && (follows || it.life == held.life))
                && !promises.has_expired(held.pointer)
        });
        let args = (0..).zip(args).map(|(index, &arg)| (Base::Argument { call, index }, arg));
        let mut reach: Vec<_> = args.filter_map(|(base, arg)| self.held(base, arg)).collect();
        reach.extend(self.world.kept.iter().cloned());
        for (global, id) in self.program.interface.globals.iter().zip(&self.program.observed) {
            let base = Base::Global(global.name.clone());
            reach.extend(id.map(|id| Held { pointer: Data::global(id), base, life: 0 }));
        }
        reach
    }

    /// Whether a first run lets the world use `object`. Where an exception lies, and for how long, is
    /// the runtime's affair.
    fn is_shared(&self, id: ObjectId) -> bool {
        let object = &self.data.memory.objects[id];
        let mut thrown = self.exceptions.values().filter_map(|it| it.cxx.as_ref());
        object.is_data() && !object.read_only && thrown.all(|it| it.1.object != Some(id))
    }

    fn read_all(
        &mut self,
        call: u32,
        reach: &mut Vec<Held>,
        at_end: bool,
    ) -> Result<Vec<Read>, Cause> {
        let (mut reads, mut done, mut next) = (Vec::new(), Vec::new(), 0);
        let word = u64::from(self.data.layout.pointer_bytes);
        let far = if self.world.is_scripted() { SCRIPTED_REACH } else { READ_REACH };
        while let Some(Held { pointer, base, .. }) = reach.get(next).cloned() {
            next += 1;
            let Some(id) = pointer.object.filter(|&id| !done.contains(&id) && self.is_shared(id))
            else {
                continue;
            };
            let object = self.data.memory.objects[id];
            if at_end && !object.from_world
                || !self.world_permission(pointer).contains(Permission::READ)
            {
                continue;
            }
            done.push(id);
            let (mut at, end) = (
                pointer.bits.saturating_sub(far),
                object.size.min(pointer.bits.saturating_add(far)),
            );
            self.data.memory.charge(end.saturating_sub(at));
            while at < end {
                let here = Val { bits: at, ..pointer };
                let from =
                    || Address { base: base.clone(), offset: at.wrapping_sub(pointer.bits) as i64 };
                let bytes: Vec<_> = (0..end - at)
                    .map_while(|by| self.plain_byte(here.offset(by)).map(Some))
                    .collect();
                let (size, contents) = match self.stored_pointer(here) {
                    _ if !bytes.is_empty() => (bytes.len() as u64, Contents::Bytes(bytes)),
                    Some(found) => {
                        let base = Base::Loaded { call, read: reads.len() as u32 };
                        reach.extend(self.held(base, found));
                        (word, Contents::Pointer(self.show_stored(&Type::Ptr, found)?))
                    }
                    None => {
                        at += 1;
                        continue;
                    }
                };
                self.access(here, size, Permission::READ)?;
                reads.push(Read { from: from(), contents });
                at += size;
            }
        }
        Ok(reads)
    }

    /// The byte at `pointer`, if every lane has the same one there.
    fn plain_byte(&self, pointer: Val) -> Option<u8> {
        self.data.memory.plain_byte(pointer).filter(|_| !self.promises.hides(pointer))
    }

    fn stored_pointer(&mut self, at: Val) -> Option<Val> {
        let word = u64::from(self.data.layout.pointer_bytes);
        let is_whole = at.bits.is_multiple_of(word) && !self.promises.hides(at);
        let found = is_whole.then(|| self.data.load(at, &Type::Ptr, 1).ok())?;
        found.filter(|it| it.object.is_some() && it.is_known())
    }

    fn read_as(
        &mut self,
        call: u32,
        due: &[Read],
        reach: &mut Vec<Held>,
    ) -> Result<Vec<Read>, Cause> {
        let mut reads = Vec::with_capacity(due.len());
        for (read, Read { from, contents }) in (0..).zip(due) {
            let at = self
                .resolve(from)?
                .map(|at| self.through(at, reach, Permission::READ).unwrap_or(at));
            let contents = match (contents, at) {
                // A variable that this module no longer declares holds what the world left there.
                (_, None) if matches!(from.base, Base::Global(_)) => contents.clone(),
                (Contents::Bytes(due), _) => Contents::Bytes(
                    (0..due.len() as u64).map(|by| self.known_byte(at?.offset(by))).collect(),
                ),
                (Contents::Pointer(_), _) => match at.map(|at| self.data.load(at, &Type::Ptr, 1)) {
                    Some(Ok(found)) if found.is_known() => {
                        reach.extend(self.held(Base::Loaded { call, read }, found));
                        Contents::Pointer(self.show_stored(&Type::Ptr, found)?)
                    }
                    _ => Contents::Pointer(Value::Undef),
                },
            };
            reads.push(Read { from: from.clone(), contents });
        }
        Ok(reads)
    }

    fn known_byte(&self, pointer: Val) -> Option<u8> {
        let byte =
            self.data.memory.read(pointer, 1, 1).ok().filter(|_| !self.promises.hides(pointer))?;
        (byte.is_known() && byte.object.is_none()).then_some(byte.bits as u8)
    }

    /// Checks that this module's promises let the world make the reads that it has made.
    fn require_reach(&mut self, reads: &[Read], reach: &[Held]) -> Result<(), Cause> {
        for Read { from, contents } in reads {
            let Some(at) = self.resolve(from)? else { continue };
            let size = match contents {
                Contents::Bytes(bytes) => bytes.len() as u64,
                Contents::Pointer(_) => self.data.layout.pointer_bytes.into(),
            };
            let at = self.through(at, reach, Permission::READ).ok_or(Undefined::ForbiddenAccess)?;
            self.access(at, size, Permission::READ)?;
        }
        Ok(())
    }

    /// `at`, based on one of the world's pointers that allows `kind`.
    fn through(&self, at: Val, reach: &[Held], kind: Permission) -> Option<Val> {
        let mut pointers =
            reach.iter().map(|held| held.pointer).filter(|it| it.object == at.object);
        pointers
            .find(|&it| self.world_permission(it).contains(kind))
            .map(|it| Val { bits: at.bits, ..it })
    }

    /// A call that throws writes every object, since that is the case to test; another writes half.
    /// Pointers are left alone, or few runs would be defined.
    fn choose_writes(&self, call: u32, reach: &[Held], throws: bool) -> Vec<Write> {
        let (mut writes, mut done) = (Vec::new(), Vec::new());
        let Some(seed @ 1..) = self.world.schedule.memory else { return writes };
        for Held { pointer, base, .. } in reach {
            let Some(id) = pointer.object.filter(|&id| !done.contains(&id) && self.is_shared(id))
            else {
                continue;
            };
            if !self.world_permission(*pointer).contains(Permission::WRITE) {
                continue;
            }
            done.push(id);
            let random = mix(mix(seed, call.into()), done.len() as u64);
            let left =
                self.data.memory.objects[id].size.saturating_sub(pointer.bits).min(WRITE_REACH);
            for offset in
                (0..left).step_by(WRITE_BYTES as usize).filter(|_| throws || random & 1 == 0)
            {
                let size = WRITE_BYTES.min(left - offset);
                let byte = |by| self.data.memory.read(pointer.offset(offset + by), 1, 1);
                if (0..size).all(|by| byte(by).is_ok_and(|it| it.object.is_none())) {
                    let to = Address { base: base.clone(), offset: offset as i64 };
                    let bits = Schedule::varied(&Type::Int(8 * size as u32), mix(random, offset));
                    writes.push(Write { to, size: size as u8, value: Datum::Bits(bits) });
                }
            }
        }
        writes
    }

    /// Makes a write of the world's, and says whether it was allowed.
    fn write(&mut self, write: &Write, reach: &[Held]) -> Result<bool, Cause> {
        let Some(to) = self.resolve(&write.to)? else {
            return Ok(self.world.guide.is_some() && matches!(write.to.base, Base::Global(_)));
        };
        // A buffer that a script names for the first time has been in reach all along.
        let own = matches!(write.to.base, Base::Buffer(_))
            && self.world_permission(to).contains(Permission::WRITE);
        let Some(to) = self.through(to, reach, Permission::WRITE).or(own.then_some(to)) else {
            return Ok(false);
        };
        let is_shared =
            self.world.guide.is_some() || to.object.is_some_and(|id| self.is_shared(id));
        if !is_shared || !self.store_datum(to, write)? {
            return Ok(false);
        }
        self.access(to, write.size.into(), Permission::WRITE).map(|()| true)
    }
}
