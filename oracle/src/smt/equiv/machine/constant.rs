//! Operands, and what variables hold before the call.

use std::rc::Rc;

use ehfuzz_ir::{Constant, DataLayout, Global, GlobalKind, Operand, Type};

use super::object::Storage;
use super::{Machine, Object, OrStuck, Scalar, Stuck, Value};
use crate::smt::equiv::Unmodelled;
use crate::smt::equiv::world::{ObjectId, Origin, Start};
use crate::smt::term::{Hint, TRUE};
use crate::types::{constant_member, members, scalars};

/// The offset and the type of each scalar in `ty`.
pub(super) fn leaves(ty: &Type, layout: DataLayout) -> Result<Vec<(u64, &Type)>, Unmodelled> {
    scalars(ty, layout).ok_or(Unmodelled::Range)
}

impl<'a> Machine<'a> {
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
            Operand::Function(id) => self.address(&module.functions[*id].symbol)?,
            Operand::Global(id) if module.globals[*id].kind != GlobalKind::Alias => {
                self.address(&module.globals[*id].symbol)?
            }
            Operand::Undef(ty) | Operand::Poison(ty) if self.program.width(ty).is_ok() => {
                let width = self.program.width(ty)?;
                match operand {
                    Operand::Undef(_) => Scalar::undefined(self.t, width),
                    _ => Scalar { poison: TRUE, ..Scalar::constant(self.t, width, 0) },
                }
            }
            _ => {
                if let Operand::Const(constant) = operand
                    && let Constant::Expr(ty, op) = &**constant
                {
                    return self.compute(op, ty);
                }
                let ty = operand.constant_type().ok_or(Unmodelled::Constant)?;
                leaves(&ty, self.program.layout)?;
                let members = members(&ty, self.program.layout).ok_or(Unmodelled::Constant)?;
                let values = members
                    .iter()
                    .enumerate()
                    .map(|(at, (_, ty))| self.value(&constant_member(operand, at, ty)));
                return values.collect::<OrStuck<_>>().map(Value::Aggregate);
            }
        }))
    }

    fn address(&mut self, symbol: &ehfuzz_ir::Symbol) -> OrStuck<Scalar> {
        // Such a symbol may be null.
        if symbol.linkage == ehfuzz_ir::Linkage::ExternWeak {
            return Err(Unmodelled::Constant.into());
        }
        let id = self.world.id(Origin::Symbol(symbol.name.clone()));
        Ok(Scalar::pointer(self.t, self.program.pointer_width(), id, 0))
    }

    /// The name of the symbol that `pointer` is the address of.
    pub(super) fn symbol(&self, pointer: Scalar) -> Option<&str> {
        match self.world.origin(self.t.value(pointer.object)? as ObjectId)? {
            Origin::Symbol(name) if self.t.value(pointer.bits) == Some(0) => Some(name),
            _ => None,
        }
    }

    /// The object with this number as it is now; none if it does not exist.
    pub(super) fn object(&mut self, id: ObjectId) -> OrStuck<Option<Rc<Object>>> {
        let key = (self.program.side, id);
        if let Some(object) =
            self.state.data.objects.get(&id).or_else(|| self.world.initial.get(&key))
        {
            return Ok(Some(object.clone()));
        }
        let module = self.program.module;
        let global = match self.world.origin(id) {
            Some(Origin::Symbol(name)) => {
                self.program.names.global(name).ok_or(Unmodelled::Pointer)?
            }
            Some(Origin::Frame(_) | Origin::Header(_)) => return Err(Unmodelled::Pointer.into()),
            _ => return Ok(None),
        };
        let object = Rc::new(self.initial(&module.globals[global])?);
        self.world.initial.insert(key, object.clone());
        Ok(Some(object))
    }

    /// The same, ready to be changed.
    pub(super) fn change(
        &mut self,
        id: ObjectId,
        change: impl FnOnce(&mut Object, &mut super::Terms),
    ) -> OrStuck {
        let Some(current) = self.object(id)? else { return Ok(()) };
        let object = self.state.data.objects.entry(id).or_insert_with(|| {
            Rc::new(Object { original: Some(current.clone()), ..Object::clone(&current) })
        });
        drop(current);
        change(Rc::make_mut(object), self.t);
        Ok(())
    }

    /// A constant holds its initialiser. Any other variable may hold anything by the time of the call.
    fn initial(&mut self, global: &'a Global) -> OrStuck<Object> {
        let layout = self.program.layout;
        let (size, natural) =
            layout.size_of(&global.ty).zip(layout.align_of(&global.ty)).ok_or(Unmodelled::Type)?;
        let storage =
            if global.kind == GlobalKind::Constant { Storage::Constant } else { Storage::Variable };
        let align = if global.symbol.align == 0 { natural } else { global.symbol.align.into() };
        let mut object = Object::new(self.t.constant(64, size), align, storage);
        if size == 0 && global.init.is_none() {
            return Err(Stuck::Unmodelled(Unmodelled::Pointer));
        }
        let init = global.init.clone().unwrap_or_else(|| Operand::zero(&global.ty));
        let given = self.value(&init)?.scalars();
        for ((offset, ty), given) in leaves(&global.ty, layout)?.into_iter().zip(given) {
            let mut value = given;
            if storage == Storage::Variable || global.init.is_none() {
                value = self.start_value(&global.symbol.name, offset, ty, given);
            }
            let value = self.stored(value);
            object.write(self.t, offset, value);
        }
        Ok(object)
    }

    fn start_value(&mut self, global: &str, offset: u64, ty: &Type, given: Scalar) -> Scalar {
        // With the initialiser in the key, versions that differ in it start differently.
        let key = vec![self.t.constant(64, offset), given.bits, given.object];
        let usual = Hint::Usually(self.t.value(given.bits).unwrap_or(0));
        let (bits, new) =
            self.world.keyed(self.t, (global, key.clone()), self.t[given.bits].width, usual);
        let free = Scalar::plain(self.t, bits);
        if *ty == Type::Ptr {
            let (changed, _) =
                self.world.keyed(self.t, (global, [key, vec![bits]].concat()), 1, Hint::Usually(0));
            return free.choose(self.t, changed, given);
        }
        self.world.starts.extend(new.then(|| Start { global: global.to_owned(), offset, bits }));
        free
    }
}
