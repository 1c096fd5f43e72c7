//! Typed data: constants, aggregates, and the operations that constant expressions share with
//! instructions. An aggregate value is a pointer to bytes of its own, which nothing changes. So is one
//! of a type that can be moved but has no arithmetic here, such as `float` or `i128`.

use cranelift_entity::EntityRef;
use ehfuzz_ir::meaning::Gap;
use ehfuzz_ir::{
    CastOp, Constant, DataLayout, FuncId, GlobalId, GlobalKind, Module, Op, OpFlags, Operand, Type,
};

use super::contract::first_unsupported;
use super::memory::{Identity, Memory};
use super::pages::Byte;
use super::value::{ObjectId, Taint, Val};
use super::{Cause, Unspecified, Unsupported, arithmetic};
use crate::bits::{ones, signed};
use crate::{DECLARED_BYTES, types};

/// Memory, with what gives it types. Object `n` is global `n`, and the functions follow.
#[derive(Clone, Debug)]
pub(super) struct Data<'m> {
    pub module: &'m Module,
    pub layout: DataLayout,
    pub memory: Memory,
}

impl<'m> Data<'m> {
    /// The state before any run. A variable that cannot be modelled cannot be accessed.
    pub(super) fn new(module: &'m Module, layout: DataLayout) -> Result<Data<'m>, Cause> {
        let mut data = Data { module, layout, memory: Memory::default() };
        for (id, global) in &module.globals {
            let least = if global.init.is_none() { DECLARED_BYTES } else { 0 };
            let size = layout.size_of(&global.ty).unwrap_or(0).max(least);
            data.memory.allocate(Identity::Global(id), size, layout.align_of_global(global))?;
        }
        for (id, function) in &module.functions {
            data.memory.allocate(Identity::Function(id), 0, function.symbol.align.max(1).into())?;
        }
        for (id, global) in module.globals.iter().filter(|(_, it)| it.kind != GlobalKind::Alias) {
            let (object, start) = (ObjectId::new(id.index()), Data::global(id));
            let size = data.memory.objects[object].size;
            data.memory.fill(start, size, Byte::known(0))?;
            let unmodelled =
                global.init.as_ref().is_some_and(|init| data.initialise(start, init).is_err())
                    || first_unsupported(Gap::of_symbol(module, &global.symbol)).is_some();
            let object = &mut data.memory.objects[object];
            (object.read_only, object.unmodelled) =
                (global.kind == GlobalKind::Constant, unmodelled);
            object.mergeable = global.symbol.has("unnamed_addr")
                || global.symbol.has("local_unnamed_addr") && global.symbol.linkage.is_local();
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

    pub(super) fn store_size(&self, ty: &Type) -> Result<u64, Cause> {
        self.layout.store_size_of(ty).ok_or(Unsupported::Type.into())
    }

    /// A value of type `ty` of which no bit is known.
    pub(super) fn tainted(&mut self, ty: &Type, taint: Taint) -> Result<Val, Cause> {
        if let Ok(width) = self.width(ty) {
            return Ok(Val::tainted(taint).fit(width));
        }
        let value = self.aggregate(ty)?;
        self.memory.fill(value, self.size(ty)?, Byte::of(Val::tainted(taint), 0)).map(|()| value)
    }

    pub(super) fn constant(&mut self, operand: &Operand) -> Result<Val, Cause> {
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
            Operand::Undef(ty) => self.tainted(ty, Taint::Undef)?,
            Operand::Poison(ty) => self.tainted(ty, Taint::Poison)?,
            _ => {
                let ty = operand
                    .constant_type()
                    .filter(|ty| self.width(ty).is_err())
                    .ok_or(Unsupported::Constant)?;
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
                    _ => {
                        let bytes = operand.as_wide().ok_or(Unsupported::Constant)?.to_le_bytes();
                        return self.memory.fill_with(at, self.store_size(&ty)?, 1, |index| {
                            Byte::known(bytes[index])
                        });
                    }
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
            self.memory.require_access(pointer, self.store_size(ty)?, align)?;
            self.memory.copy(value, pointer, self.store_size(ty)?)?;
            return Ok(value);
        };
        let value = self.memory.read(pointer, width.div_ceil(8).into(), align)?;
        Ok(match ty {
            Type::Ptr => self.wrap(Memory::to_pointer(value)),
            // No store of this type can have left those bits.
            _ if value.bits & !value.unknown & !ones(width) != 0 && value.object.is_none() => {
                Val::tainted(Taint::Undef).fit(width)
            }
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
        let Ok(width) = self.width(ty) else {
            self.memory.require_access(pointer, self.store_size(ty)?, align)?;
            return self.memory.copy(pointer, value, self.store_size(ty)?);
        };
        // The program gets such a value back, but lanes may differ in the bytes that hold it.
        let is_loose = width % 8 != 0 || *ty == Type::Double && f64::from_bits(value.bits).is_nan();
        let taint = if is_loose { value.taint.max(Taint::Arbitrary) } else { value.taint };
        self.memory.write(pointer, width.div_ceil(8).into(), align, Val { taint, ..value })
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
                self.width(ty)?;
                let base = operand(self, base)?.0;
                let (mut ty, mut spoiled) = (source, Val::spoiled(&[base]));
                let (mut pointer, mut total, mut keeps_flags) = (base, 0i128, true);
                for (position, index) in indices.iter().enumerate() {
                    let (index, index_type) = operand(self, index)?;
                    spoiled = Val::spoiled(&[spoiled.unwrap_or_default(), index]);
                    let index = signed(index.bits, self.width(&index_type)?);
                    let (step, member) = match (position, ty) {
                        (0, _) => (i128::from(self.size(ty)?) * i128::from(index), ty),
                        (_, Type::Array(array)) => (
                            i128::from(self.size(&array.element)?) * i128::from(index),
                            &array.element,
                        ),
                        _ => {
                            self.member(ty, index as u64).map(|(offset, ty)| (offset.into(), ty))?
                        }
                    };
                    (ty, total) = (member, total.saturating_add(step));
                    keeps_flags &= step == 0 || self.may_advance(pointer, step, total, *flags);
                    pointer = self.wrap(pointer.offset(step as u64));
                }
                Ok(spoiled.unwrap_or(if keeps_flags {
                    pointer
                } else {
                    Val::tainted(Taint::Poison)
                }))
            }
            _ => Err(Unsupported::Instruction.into()),
        }
    }

    /// Whether one `step` of a `getelementptr`, which brings its offset to `total`, keeps its flags.
    fn may_advance(&self, from: Val, step: i128, total: i128, flags: OpFlags) -> bool {
        let (width, to) = (self.layout.pointer_bytes * 8, self.wrap(from.offset(step as u64)));
        let is_signed = |offset: i128| offset == signed(offset as u64, width).into();
        let object = from.object.map(|object| &self.memory.objects[object]);
        // Only a pointer to no object has an address that is known.
        let address = object.is_none().then(|| i128::from(from.bits & ones(width)));
        let stays = |step: i128| {
            address.is_none_or(|it| (0..=ones(width).into()).contains(&it.saturating_add(step)))
        };
        let no_signed_wrap = is_signed(step) && is_signed(total) && stays(step);
        let no_unsigned_wrap = (0..=ones(width).into()).contains(&step) && stays(step);
        // A freed object has lost its size, and a declared one never had the true one.
        let bounded = object.filter(|it| {
            it.live && it.size != 0 && !it.from_world && !self.is_declared(it.identity)
        });
        let is_inside =
            !from.is_null() && bounded.is_none_or(|it| from.bits.max(to.bits) <= it.size);
        (no_signed_wrap || !flags.intersects(OpFlags::NUSW | OpFlags::INBOUNDS))
            && (no_unsigned_wrap || !flags.contains(OpFlags::NUW))
            && (is_inside || !flags.contains(OpFlags::INBOUNDS))
    }

    pub(super) fn is_declared(&self, identity: Identity) -> bool {
        match identity {
            Identity::Global(id) => self.module.globals[id].init.is_none(),
            other => matches!(other, Identity::Frame(_)),
        }
    }
}
