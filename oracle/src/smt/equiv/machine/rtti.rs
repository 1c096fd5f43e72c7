//! What a thrown type can be caught as, read from the initialisers of its type information.

use ehfuzz_ir::{Constant, FuncId, GlobalId, Module, Operand};

use super::Machine;
use super::state::Class;
use crate::smt::equiv::Unmodelled;

/// The most classes in one hierarchy.
const MAX_BASES: usize = 64;
/// In the flags of a GNU base class.
const PUBLIC: u64 = 2;
const VIRTUAL: u64 = 1;
const OFFSET_SHIFT: u32 = 8;
/// In the properties of a CatchableType.
const REFERENCE_ONLY: u64 = 2;
const VIRTUAL_BASES: u64 = 4;

/// A type that a handler may name to take the exception.
#[derive(Clone)]
pub(super) struct Catchable {
    pub(super) symbol: String,
    /// Where that base lies in the object.
    pub(super) offset: u64,
    /// 0 where the runtime does not know it.
    pub(super) size: u64,
    pub(super) copy: Option<FuncId>,
}

#[derive(Default)]
pub(super) struct ThrownType {
    /// The type itself first.
    pub(super) catchable: Vec<Catchable>,
    pub(super) destructor: Option<FuncId>,
}

impl Machine<'_> {
    pub(super) fn thrown_type(&self, class: Class) -> Result<ThrownType, Unmodelled> {
        let module = self.program.module;
        let found = match class {
            Class::Structured | Class::Scheduled(None) => Some(ThrownType::default()),
            Class::Scheduled(Some(index)) => {
                let ty = &self.world.types[index as usize];
                let catchable = vec![Catchable {
                    symbol: ty.symbol.clone(),
                    offset: 0,
                    size: ty.size,
                    copy: None,
                }];
                Some(ThrownType { catchable, destructor: None })
            }
            Class::Msvc(info) => throw_info(module, info),
            Class::Gnu(info, destructor) => {
                hierarchy(module, info).map(|catchable| ThrownType { catchable, destructor })
            }
        };
        let is_pointer = |ty: &Catchable| ty.symbol.starts_with("_ZTIP");
        found.filter(|ty| !ty.catchable.iter().any(is_pointer)).ok_or(Unmodelled::ThrownType)
    }

    /// How a handler for `wanted`, which is not null, sees the exception; none if it does not take it.
    pub(super) fn caught_as(
        &self,
        class: Class,
        wanted: &Operand,
    ) -> Result<Option<Catchable>, Unmodelled> {
        let Operand::Global(id) = wanted else { return Err(Unmodelled::ThrownType) };
        let name = &self.program.module.globals[*id].symbol.name;
        Ok(self.thrown_type(class)?.catchable.into_iter().find(|ty| ty.symbol == *name))
    }
}

fn fields(constant: &Operand) -> Option<&[Operand]> {
    let Operand::Const(constant) = constant else { return None };
    let Constant::Aggregate(_, fields) = &**constant else { return None };
    Some(fields)
}

/// The symbol in an address or in an offset from the image base, else the operand itself.
fn symbol(mut operand: &Operand) -> &Operand {
    while let Operand::Const(constant) = operand
        && let Constant::Expr(_, op) = &**constant
    {
        let mut first = None;
        op.for_each_operand(|inner| first = first.or(Some(inner)));
        let Some(first) = first else { break };
        operand = first;
    }
    operand
}

fn global(operand: &Operand) -> Option<GlobalId> {
    if let Operand::Global(id) = symbol(operand) { Some(*id) } else { None }
}

fn function(operand: &Operand) -> Option<FuncId> {
    if let Operand::Function(id) = symbol(operand) { Some(*id) } else { None }
}

fn record(module: &Module, id: GlobalId) -> Option<&[Operand]> {
    fields(module.globals[id].init.as_ref()?)
}

fn throw_info(module: &Module, info: GlobalId) -> Option<ThrownType> {
    let [qualifiers, destructor, _, types] = record(module, info)? else { return None };
    let [count, entries] = record(module, global(types)?)? else { return None };
    let entries = fields(entries)?.get(..usize::try_from(count.as_int()?).ok()?)?;
    let catchable = entries.iter().map(|entry| {
        let [properties, ty, offset, table, _, size, copy] = record(module, global(entry)?)? else {
            return None;
        };
        let (symbol, offset) = (module.globals[global(ty)?].symbol.name.clone(), offset.as_int()?);
        let plain = properties.as_int()? & (REFERENCE_ONLY | VIRTUAL_BASES) == 0
            && table.as_signed()? < 0
            && (offset == 0 || !symbol.starts_with("??_R0P"));
        plain.then_some(Catchable { symbol, offset, size: size.as_int()?, copy: function(copy) })
    });
    let catchable = catchable.collect::<Option<_>>().filter(|_| qualifiers.as_int() == Some(0))?;
    Some(ThrownType { catchable, destructor: function(destructor) })
}

/// A GNU type and its public bases; none if one is virtual or occurs twice.
fn hierarchy(module: &Module, info: GlobalId) -> Option<Vec<Catchable>> {
    let (mut found, mut stack) = (Vec::<Catchable>::new(), vec![(info, 0u64)]);
    while let Some((id, offset)) = stack.pop() {
        let symbol = module.globals[id].symbol.name.clone();
        if found.len() == MAX_BASES || found.iter().any(|known| known.symbol == symbol) {
            return None;
        }
        found.push(Catchable { symbol, offset, size: 0, copy: None });
        match record(module, id).unwrap_or_default() {
            [_, _, base] => stack.push((global(base)?, offset)),
            [_, _, _, _, bases @ ..] => {
                for base in bases.chunks(2) {
                    let flags = base
                        .get(1)?
                        .as_int()
                        .filter(|flags| flags & (PUBLIC | VIRTUAL) == PUBLIC)?;
                    stack.push((global(&base[0])?, offset.checked_add(flags >> OFFSET_SHIFT)?));
                }
            }
            _ => {}
        }
    }
    Some(found)
}
