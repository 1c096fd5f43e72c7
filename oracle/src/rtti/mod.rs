//! What a thrown type can be caught as, read from the initialisers of a module's type information.
//!
//! The interpreter and the solver both match handlers here. The emulator reads the compiled tables
//! with code of its own, and so checks this.

mod gnu;
mod microsoft;

use ehfuzz_ir::{Constant, FuncId, GlobalId, Module, Operand, Type};

use crate::types::constant_member;

/// Why type information cannot be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RttiError {
    /// It has not the form that its ABI gives it.
    Malformed,
    /// It describes a type that is not modelled.
    Unsupported,
}

/// One type that a handler may name to take an exception.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Catchable {
    pub descriptor: GlobalId,
    /// Where that base lies in the object, or in what a thrown pointer points to.
    pub offset: u64,
    /// How many bytes a handler by value gets; 0 where the runtime does not know.
    pub size: u64,
    /// Whether the thrown object is a pointer.
    pub is_pointer: bool,
    /// None if the bytes are copied.
    pub copy_constructor: Option<FuncId>,
}

/// The type of a thrown object.
#[derive(Clone, Debug, Default)]
pub(crate) struct ThrownType {
    /// The type, then its bases. Empty for a type that the module does not name.
    pub catchable: Vec<Catchable>,
    /// Microsoft's bits for `const` and `volatile`, which a handler must have too.
    qualifiers: u64,
}

impl Catchable {
    fn plain(module: &Module, descriptor: GlobalId, offset: u64, size: u64) -> Catchable {
        let is_pointer = is_pointer(&module.globals[descriptor].symbol.name);
        Catchable { descriptor, offset, size, is_pointer, copy_constructor: None }
    }
}

impl ThrownType {
    /// A type without bases, of which a handler by value gets `size` bytes.
    pub(crate) fn without_bases(module: &Module, descriptor: GlobalId, size: u64) -> ThrownType {
        ThrownType { catchable: vec![Catchable::plain(module, descriptor, 0, size)], qualifiers: 0 }
    }

    /// The type of an object that a schedule throws. A `type_info` names its own bases, which the
    /// GNU runtime follows; Microsoft's descriptors name none.
    pub(crate) fn scheduled(module: &Module, descriptor: GlobalId, size: u64) -> ThrownType {
        let is_gnu = module.globals[descriptor].symbol.name.starts_with("_ZTI");
        let with_bases = is_gnu.then(|| ThrownType::gnu(module, descriptor).ok()).flatten();
        with_bases.unwrap_or_else(|| ThrownType::without_bases(module, descriptor, size))
    }

    /// The symbol of the type itself.
    pub(crate) fn symbol<'m>(&self, module: &'m Module) -> Option<&'m str> {
        self.catchable.first().map(|own| module.globals[own.descriptor].symbol.name.as_str())
    }

    /// How a handler for `descriptor` with these flags takes the object, if it does.
    pub(crate) fn caught_as(&self, descriptor: GlobalId, flags: u64) -> Option<Catchable> {
        let found = self.catchable.iter().find(|it| it.descriptor == descriptor);
        found.filter(|_| self.qualifiers & !flags == 0).cloned()
    }
}

/// Whether the type descriptor or `type_info` of this name describes a pointer.
pub(crate) fn is_pointer(symbol: &str) -> bool {
    symbol.starts_with("??_R0P") || symbol.starts_with("_ZTIP")
}

/// Whether a variable of this name is type information. Some is writable, but no program writes it.
pub(crate) fn is_type_information(symbol: &str) -> bool {
    symbol.starts_with("??_") || symbol.starts_with("_ZT")
}

/// The scalars of a variable's initialiser, in order; none if it is only declared.
fn fields(module: &Module, id: GlobalId) -> Vec<Operand> {
    /// No table of a real type has as many members.
    const MAX_MEMBERS: u64 = 4096;
    let (mut fields, mut stack) = (Vec::new(), Vec::from_iter(module.globals[id].init.clone()));
    while let Some(operand) = stack.pop().filter(|_| (fields.len() as u64) < MAX_MEMBERS) {
        let ty = operand.constant_type().unwrap_or(Type::Void);
        let count = match &ty {
            Type::Array(array) => array.len,
            Type::Struct(of) => of.fields.len() as u64,
            _ => {
                fields.push(operand);
                continue;
            }
        };
        let member = |at| Some(constant_member(&operand, at as usize, ty.member(at)?));
        let before = stack.len();
        stack.extend((0..count.min(MAX_MEMBERS)).rev().filter_map(member));
        if stack.len() == before {
            // An empty aggregate stands only at the end of a table.
            break;
        }
    }
    fields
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

fn global(operand: &Operand) -> Result<GlobalId, RttiError> {
    if let Operand::Global(id) = symbol(operand) { Ok(*id) } else { Err(RttiError::Malformed) }
}

/// None for null.
fn function(module: &Module, operand: &Operand) -> Result<Option<FuncId>, RttiError> {
    match symbol(operand) {
        Operand::Function(id) => Ok(Some(*id)),
        Operand::Null | Operand::Int { value: 0, .. } => Ok(None),
        Operand::Global(alias) => match module.globals[*alias].init {
            Some(Operand::Function(id)) => Ok(Some(id)),
            _ => Err(RttiError::Malformed),
        },
        _ => Err(RttiError::Malformed),
    }
}

fn number(operand: &Operand) -> Result<i64, RttiError> {
    operand.as_signed().ok_or(RttiError::Malformed)
}
