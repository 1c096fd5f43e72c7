//! Operands, and the objects that exist before the call.

use std::sync::Arc;

use ehfuzz_ir::meaning::Gap;
use ehfuzz_ir::{Constant, FuncId, Global, GlobalKind, Linkage, Operand, Symbol, Type};

use super::object::{Cells, Contents, Storage};
use super::{Machine, Object, OrStuck, Scalar, Value};
use crate::smt::equiv::Unmodelled;
use crate::smt::equiv::memory::{Log, ObjectId, Origin};
use crate::smt::term::{FALSE, Hint, TRUE};
use crate::types::{constant_member, members};

/// An alias that leads through more is taken to loop.
const MAX_ALIASES: usize = 16;

impl<'a> Machine<'a> {
    pub(super) fn type_of(&self, operand: &Operand) -> Type {
        operand.constant_type().unwrap_or_else(|| self.function().type_of(operand))
    }

    pub(super) fn value(&mut self, operand: &Operand) -> OrStuck<Value> {
        self.value_at(self.state.data.values.len().saturating_sub(1), operand)
    }

    pub(super) fn scalar(&mut self, operand: &Operand) -> OrStuck<Scalar> {
        self.scalar_at(self.state.data.values.len().saturating_sub(1), operand)
    }

    pub(super) fn scalar_at(&mut self, depth: usize, operand: &Operand) -> OrStuck<Scalar> {
        match self.value_at(depth, operand)? {
            Value::Scalar(scalar) => Ok(scalar),
            Value::Aggregate(_) => Err(Unmodelled::Type.into()),
        }
    }

    fn value_at(&mut self, depth: usize, operand: &Operand) -> OrStuck<Value> {
        let (module, pointer) = (self.program.module, self.program.pointer_width());
        Ok(Value::Scalar(match operand {
            Operand::Value(id) => {
                return Ok(self.state.data.values[depth].get(id).ok_or(Unmodelled::Type)?.clone());
            }
            Operand::Int { bits: width @ 1..=64, value } => {
                Scalar::constant(self.t, *width, *value)
            }
            Operand::Double(bits) => Scalar::constant(self.t, 64, *bits),
            Operand::Null => Scalar::constant(self.t, pointer, 0),
            Operand::Function(id) => self.address(&module.functions[*id].symbol, 1)?,
            Operand::Global(id) => return self.global(&module.globals[*id]),
            Operand::Undef(ty) => return self.uniform(ty, Scalar::undefined),
            Operand::Poison(ty) => {
                return self.uniform(ty, |t, width| Scalar {
                    poison: TRUE,
                    ..Scalar::constant(t, width, 0)
                });
            }
            Operand::Const(constant) => return self.constant(operand, constant),
            Operand::Int { .. } | Operand::NoToken => return Err(Unmodelled::Constant.into()),
        }))
    }

    fn constant(&mut self, operand: &Operand, constant: &Constant) -> OrStuck<Value> {
        match constant {
            Constant::Zero(ty) => self.uniform(ty, |t, width| Scalar::constant(t, width, 0)),
            Constant::Expr(ty, op) => self.compute(op, ty),
            Constant::Opaque(ty, text) => self.spelled(operand, ty, text),
            Constant::Bytes(_) | Constant::Aggregate(..) => {
                let ty = self.type_of(operand);
                self.program.scalars(&ty)?;
                let members = members(&ty, self.program.layout).ok_or(Unmodelled::Constant)?;
                let members = members.iter().enumerate();
                let values =
                    members.map(|(at, (_, ty))| self.value(&constant_member(operand, at, ty)));
                values.collect::<OrStuck<_>>().map(Value::Aggregate)
            }
        }
    }

    /// A value whose scalars are all alike but for their widths.
    fn uniform(&mut self, ty: &Type, make: fn(&mut super::Terms, u32) -> Scalar) -> OrStuck<Value> {
        let mut scalars = Vec::new();
        for (_, ty) in self.program.scalars(ty)? {
            scalars.push(make(self.t, self.program.width(&ty)?));
        }
        Ok(self.program.assemble(ty, &mut scalars.into_iter()))
    }

    fn global(&mut self, mut global: &'a Global) -> OrStuck<Value> {
        for _ in 0..MAX_ALIASES {
            match &global.init {
                _ if global.kind != GlobalKind::Alias => {
                    let align = self.program.layout.align_of_global(global);
                    return self.address(&global.symbol, align).map(Value::Scalar);
                }
                Some(Operand::Global(next)) => global = &self.program.module.globals[*next],
                Some(function @ Operand::Function(_)) => return self.value(function),
                _ => break,
            }
        }
        Err(Unmodelled::Constant.into())
    }

    fn address(&mut self, symbol: &Symbol, align: u64) -> OrStuck<Scalar> {
        self.refuse(
            super::program::unsupported(Gap::of_symbol(self.program.module, symbol)).as_deref(),
        )?;
        let width = self.program.pointer_width();
        let origin = if symbol.linkage == Linkage::ExternWeak {
            // Such a symbol may be null.
            let function = self.world.function(&format!("@{}", symbol.name));
            Origin::Root(self.t.apply(function, width, Hint::Address, [FALSE; 2]))
        } else {
            Origin::Symbol(symbol.name.clone())
        };
        let id = self.world.memory.id(origin);
        let info = self.world.memory.info_mut(id);
        info.align = if info.align == 0 { align } else { info.align };
        Ok(Scalar::pointer(self.t, width, id, 0))
    }

    /// The name of the symbol that `pointer` is the address of.
    pub(super) fn symbol(&self, pointer: Scalar) -> Option<&str> {
        match self.world.memory.origin(self.t.value(pointer.object)? as ObjectId)? {
            Origin::Symbol(name) if self.t.value(pointer.bits) == Some(0) => Some(name),
            _ => None,
        }
    }

    /// The function that the object with this number is.
    pub(super) fn symbol_function(&self, id: ObjectId) -> Option<FuncId> {
        let Origin::Symbol(name) = self.world.memory.origin(id)? else { return None };
        self.program.names.function(name)
    }

    /// The object with this number as it is now; none if it does not exist.
    pub(super) fn object(&mut self, id: ObjectId) -> OrStuck<Option<Arc<Object>>> {
        let key = (self.program.side, id);
        if let Some(object) =
            self.state.data.objects.get(&id).or_else(|| self.world.initial.get(&key))
        {
            return Ok(Some(object.clone()));
        }
        let object = match self.world.memory.origin(id) {
            Some(Origin::Symbol(name)) => {
                let global = self.program.names.global(name).ok_or(Unmodelled::Pointer)?;
                self.initial(&self.program.module.globals[global])
            }
            Some(Origin::Root(_)) => Object::root(self.t, Contents::Shared { writable: true }),
            Some(Origin::Frame(_) | Origin::Header(_)) => return Err(Unmodelled::Pointer.into()),
            _ => return Ok(None),
        };
        Ok(Some(self.world.initial.entry(key).or_insert(Arc::new(object)).clone()))
    }

    /// A constant holds its initialiser. Any other variable may hold anything by the time of the call.
    fn initial(&mut self, global: &'a Global) -> Object {
        let layout = self.program.layout;
        let size = self.t.constant(64, layout.size_of(&global.ty).unwrap_or(0));
        let declared = global.init.is_none() || super::program::is_replaceable(&global.symbol);
        let constant = global.kind == GlobalKind::Constant;
        let contents = match (constant && !declared).then(|| self.initialiser(global)).flatten() {
            Some(cells) => Contents::Cells(cells),
            None if constant => Contents::Own(Log::INITIAL),
            None => Contents::Shared { writable: true },
        };
        let storage = Storage::Global { constant, declared };
        Object { contents, ..Object::new(size, layout.align_of_global(global), storage) }
    }

    fn initialiser(&mut self, global: &Global) -> Option<Cells> {
        let (value, mut cells) = (self.value(global.init.as_ref()?).ok()?, Cells::default());
        for ((offset, _), scalar) in
            self.program.scalars(&global.ty).ok()?.into_iter().zip(value.scalars())
        {
            let scalar = self.stored(scalar);
            cells.write(self.t, &mut self.world.memory, offset, scalar);
        }
        Some(cells)
    }

    /// Lets each of these variables hold its initialiser.
    pub(super) fn initialise(&mut self, variables: &[String]) {
        for name in variables {
            let global = self.program.names.global(name).map(|id| &self.program.module.globals[id]);
            if let Some(cells) = global.and_then(|global| self.initialiser(global)) {
                let (memory, shared) = (&mut self.world.memory, &mut self.state.data.shared);
                let id = memory.id(Origin::Symbol(name.clone()));
                *shared = cells.written_on(self.t, memory, id, *shared);
            }
        }
    }
}
