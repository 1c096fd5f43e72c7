//! Typed data: constants, aggregates, and the operations that constant expressions share with
//! instructions. An aggregate value is a pointer to bytes of its own, which nothing changes.

use cranelift_entity::EntityRef;
use ehfuzz_ir::{
    CastOp, Constant, DataLayout, FuncId, GlobalId, GlobalKind, Module, Op, OpFlags, Operand, Type,
};

use super::memory::{Identity, Memory};
use super::pages::Byte;
use super::value::{ObjectId, Taint, Val};
use super::{Cause, Unspecified, Unsupported, arithmetic};
use crate::bits::{cut, signed};
use crate::{DECLARED_BYTES, types};

/// Memory, with what gives it types. Object `n` is global `n`, and the functions follow.
#[derive(Clone, Debug)]
pub(super) struct Data<'m> {
    pub module: &'m Module,
    pub layout: DataLayout,
    pub memory: Memory,
}

impl<'m> Data<'m> {
    /// The state before any run. A variable that cannot be modelled has no bytes.
    pub(super) fn new(module: &'m Module, layout: DataLayout) -> Result<Data<'m>, Cause> {
        let mut data = Data { module, layout, memory: Memory::default() };
        for (id, global) in &module.globals {
            let least = if global.init.is_none() { DECLARED_BYTES } else { 0 };
            let size = layout.size_of(&global.ty).unwrap_or(0).max(least);
            let align = layout.align_of(&global.ty).unwrap_or(1).max(global.symbol.align.into());
            data.memory.allocate(Identity::Global(id), size, align)?;
        }
        for id in module.functions.keys() {
            data.memory.allocate(Identity::Function(id), 0, 1)?;
        }
        for (id, global) in module.globals.iter().filter(|(_, it)| it.kind != GlobalKind::Alias) {
            let (object, start) = (ObjectId::new(id.index()), Data::global(id));
            let size = data.memory.objects[object].size;
            data.memory.fill(start, size, Byte::known(0))?;
            if let Some(init) = &global.init
                && data.initialise(start, init).is_err()
            {
                let unmodelled = Byte::of(Val::tainted(Taint::Arbitrary), 0);
                data.memory.fill(start, size, unmodelled)?;
            }
            data.memory.objects[object].read_only = global.kind == GlobalKind::Constant;
        }
        Ok(data)
    }

    pub(super) fn global(id: GlobalId) -> Val {
        Val::pointer(ObjectId::new(id.index()), 0)
    }

    pub(super) fn function(&self, id: FuncId) -> Val {
        Val::pointer(ObjectId::new(self.module.globals.len() + id.index()), 0)
    }

    /// The width of a scalar type.
    pub(super) fn width(&self, ty: &Type) -> Result<u32, Cause> {
        types::width(ty, self.layout).ok_or(Unsupported::Type.into())
    }

    pub(super) fn size(&self, ty: &Type) -> Result<u64, Cause> {
        self.layout.size_of(ty).ok_or(Unsupported::Type.into())
    }

    pub(super) fn constant(&mut self, operand: &Operand) -> Result<Val, Cause> {
        let aggregate = |ty: &Type| matches!(ty, Type::Array(_) | Type::Struct(_));
        if let Operand::Const(constant) = operand
            && let Constant::Expr(ty, op) = &**constant
        {
            return self.compute(op, ty, &mut |data, operand| {
                Ok((data.constant(operand)?, operand.constant_type().unwrap_or(Type::Void)))
            });
        }
        Ok(match operand {
            Operand::Int { value: bits, .. } | Operand::Double(bits) => Val::known(*bits),
            Operand::Null | Operand::NoToken => Val::default(),
            Operand::Global(id) => match &self.module.globals[*id] {
                alias if alias.kind != GlobalKind::Alias => Data::global(*id),
                alias => match &alias.init {
                    Some(to @ Operand::Function(_)) => self.constant(to)?,
                    _ => return Err(Unsupported::Constant.into()),
                },
            },
            Operand::Function(id) => self.function(*id),
            Operand::Undef(ty) if !aggregate(ty) => Val::tainted(Taint::Undef).fit(self.width(ty)?),
            Operand::Poison(ty) if !aggregate(ty) => {
                Val::tainted(Taint::Poison).fit(self.width(ty)?)
            }
            _ => {
                let ty = operand.constant_type().filter(aggregate).ok_or(Unsupported::Constant)?;
                let value = self.aggregate(&ty)?;
                self.initialise(value, operand)?;
                value
            }
        })
    }

    /// A new aggregate value that is all `undef`.
    pub(super) fn aggregate(&mut self, ty: &Type) -> Result<Val, Cause> {
        Ok(Val::pointer(self.memory.allocate(Identity::Plain, self.size(ty)?, 1)?, 0))
    }

    fn initialise(&mut self, at: Val, operand: &Operand) -> Result<(), Cause> {
        let ty = operand.constant_type().ok_or(Unsupported::Constant)?;
        let fill = match operand {
            Operand::Undef(_) => Byte::UNDEF,
            Operand::Poison(_) => Byte::of(Val::tainted(Taint::Poison), 0),
            Operand::Const(constant) if !matches!(**constant, Constant::Expr(..)) => {
                match &**constant {
                    Constant::Zero(_) => Byte::known(0),
                    Constant::Bytes(bytes) => {
                        let byte = |index| Byte::known(bytes[index]);
                        return self.memory.fill_with(at, bytes.len() as u64, 1, byte);
                    }
                    Constant::Aggregate(_, members) => {
                        return (0..).zip(members).try_for_each(|(index, member)| {
                            self.initialise(at.offset(self.member(&ty, index)?.0), member)
                        });
                    }
                    _ => return Err(Unsupported::Constant.into()),
                }
            }
            scalar => {
                let value = self.constant(scalar)?;
                return self.store(at, &ty, 1, value);
            }
        };
        self.memory.fill(at, self.size(&ty)?, fill)
    }

    /// The offset and the type of a field or an element.
    pub(super) fn member<'t>(&self, ty: &'t Type, index: u64) -> Result<(u64, &'t Type), Cause> {
        types::member(ty, index, self.layout).ok_or(Unsupported::Type.into())
    }

    pub(super) fn load(&mut self, pointer: Val, ty: &Type, align: u64) -> Result<Val, Cause> {
        let Ok(width) = self.width(ty) else {
            let value = self.aggregate(ty)?;
            self.memory.copy(value, pointer, self.size(ty)?)?;
            return Ok(value);
        };
        let value = self.memory.read(pointer, width.div_ceil(8).into(), align)?;
        Ok(match ty {
            Type::Ptr => self.wrap(Memory::to_pointer(value)),
            _ => self.memory.to_integer(value).fit(width),
        })
    }

    pub(super) fn store(
        &mut self,
        pointer: Val,
        ty: &Type,
        align: u64,
        value: Val,
    ) -> Result<(), Cause> {
        match self.width(ty) {
            Ok(width) => self.memory.write(pointer, width.div_ceil(8).into(), align, value),
            Err(_) => self.memory.copy(pointer, value, self.size(ty)?),
        }
    }

    /// A pointer with its offset sign-extended from the target's width.
    fn wrap(&self, pointer: Val) -> Val {
        Val { bits: signed(pointer.bits, self.layout.pointer_bytes * 8) as u64, ..pointer }
    }

    /// An operation that may be a constant expression. `operand` gives a value with its type.
    pub(super) fn compute(
        &mut self,
        op: &Op,
        ty: &Type,
        operand: &mut impl FnMut(&mut Self, &Operand) -> Result<(Val, Type), Cause>,
    ) -> Result<Val, Cause> {
        match op {
            Op::Binary { op, flags, lhs, rhs } => {
                let (lhs, rhs) = (operand(self, lhs)?.0, operand(self, rhs)?.0);
                arithmetic::binary(*op, *flags, self.width(ty)?, lhs, rhs)
            }
            Op::Cast { op, flags, value } => {
                let (value, from) = operand(self, value)?;
                let widths = (self.width(&from)?, self.width(ty)?);
                Ok(match op {
                    CastOp::PtrToInt => self.memory.to_integer(value).fit(widths.0).fit(widths.1),
                    CastOp::IntToPtr => self.wrap(Memory::to_pointer(value)),
                    CastOp::BitCast
                        if from == Type::Double && f64::from_bits(value.bits).is_nan() =>
                    {
                        return Err(Unspecified::NanBits.into());
                    }
                    CastOp::BitCast => value,
                    _ => arithmetic::cast(*op, *flags, widths.0, widths.1, value),
                })
            }
            Op::Gep { source, flags, base, indices } => {
                let base = operand(self, base)?.0;
                let (mut offset, mut ty, mut spoiled) = (0u64, source, Val::spoiled(&[base]));
                for (position, index) in indices.iter().enumerate() {
                    let (index, index_type) = operand(self, index)?;
                    spoiled = spoiled.or(Val::spoiled(&[index]));
                    let index = signed(index.bits, self.width(&index_type)?) as u64;
                    let step = match position {
                        0 => (self.size(source)?.wrapping_mul(index), source),
                        _ => self.member(ty, index)?,
                    };
                    (offset, ty) = (offset.wrapping_add(step.0), step.1);
                }
                Ok(spoiled.unwrap_or_else(|| self.advance(base, offset, *flags)))
            }
            _ => Err(Unsupported::Instruction.into()),
        }
    }

    fn advance(&self, base: Val, offset: u64, flags: OpFlags) -> Val {
        let result = self.wrap(base.offset(offset));
        let object = base.object.map(|object| &self.memory.objects[object]);
        // A freed object has lost its size, and a declared one never had the true one.
        let bounded = object.filter(|it| it.live && it.size != 0 && !self.is_declared(it.identity));
        let outside = bounded.is_some_and(|it| result.bits > it.size)
            || base.is_null() && cut(offset, self.layout.pointer_bytes * 8) != 0;
        if flags.contains(OpFlags::INBOUNDS) && outside {
            Val::tainted(Taint::Poison)
        } else {
            result
        }
    }

    fn is_declared(&self, identity: Identity) -> bool {
        match identity {
            Identity::Global(id) => self.module.globals[id].init.is_none(),
            other => matches!(other, Identity::Frame(_)),
        }
    }
}
