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

/// How a handler takes an exception.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Catchable {
    /// The handler's type.
    pub descriptor: GlobalId,
    pub binding: Binding,
    /// The way to that base in the object, or in what a thrown pointer points to: each virtual base in
    /// turn, then an offset.
    pub virtual_bases: Vec<VirtualBase>,
    pub offset: u64,
    /// How many bytes a handler by value gets; 0 where the runtime does not know.
    pub size: u64,
    /// Whether the thrown object is a pointer.
    pub is_pointer: bool,
    /// None if the bytes are copied.
    pub copy_constructor: Option<FuncId>,
    /// The flags that the handler must have.
    needs: u64,
}

/// What the runtime hands to a handler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binding {
    /// The address of the object, or of its base.
    Object,
    /// The thrown pointer itself, moved to the base unless it is null.
    Pointer,
    /// Null, for a thrown `nullptr`.
    Null,
    /// The address of a null pointer to a member, for the same.
    NullMember { is_function: bool },
}

/// A step to a virtual base. The object points to a table that holds the distance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct VirtualBase {
    /// Where in the object that pointer is. The distance counts from there.
    pub table_at: u64,
    /// Where in the table the distance is, and whether it has 32 bits whatever a pointer has.
    pub slot: i64,
    pub is_narrow: bool,
}

/// The type of a thrown object.
#[derive(Clone, Debug, Default)]
pub(crate) struct ThrownType {
    /// The type, then the others that it is listed as. Empty for a type that the module does not name.
    pub catchable: Vec<Catchable>,
    rules: Rules,
}

#[derive(Clone, Copy, Debug, Default)]
enum Rules {
    /// A handler matches only a type that is listed.
    #[default]
    Listed,
    /// It also matches what C++ converts one to. A class that is only declared may have any base,
    /// unless the type `is_closed`.
    Gnu { is_closed: bool },
}

impl Catchable {
    fn plain(module: &Module, descriptor: GlobalId, size: u64) -> Catchable {
        Catchable {
            descriptor,
            binding: Binding::Object,
            virtual_bases: Vec::new(),
            offset: 0,
            size,
            is_pointer: is_pointer(&module.globals[descriptor].symbol.name),
            copy_constructor: None,
            needs: 0,
        }
    }

    /// Whether what the handler gets depends on the object's contents.
    pub(crate) fn is_indirect(&self) -> bool {
        self.binding != Binding::Object
            || !self.virtual_bases.is_empty()
            || self.is_pointer && self.offset != 0
    }
}

impl ThrownType {
    /// The type of an object that a schedule throws, of which a handler by value gets `size` bytes. A
    /// `type_info` names its own bases, which the GNU runtime follows; Microsoft's descriptors name none.
    pub(crate) fn scheduled(module: &Module, descriptor: GlobalId, size: u64) -> ThrownType {
        let is_gnu = module.globals[descriptor].symbol.name.starts_with("_ZTI");
        let rules = if is_gnu { Rules::Gnu { is_closed: true } } else { Rules::Listed };
        ThrownType { catchable: vec![Catchable::plain(module, descriptor, size)], rules }
    }

    /// The symbol of the type itself.
    pub(crate) fn symbol<'m>(&self, module: &'m Module) -> Option<&'m str> {
        self.catchable.first().map(|own| module.globals[own.descriptor].symbol.name.as_str())
    }

    /// How a handler for `wanted` with these flags takes the object, if it does.
    pub(crate) fn caught_as(
        &self,
        module: &Module,
        wanted: GlobalId,
        flags: u64,
    ) -> Result<Option<Catchable>, RttiError> {
        let mut found =
            self.catchable.iter().map(|listed| match self.rules {
                Rules::Listed => Ok((listed.descriptor == wanted && listed.needs & !flags == 0)
                    .then(|| listed.clone())),
                Rules::Gnu { is_closed } => {
                    let found = gnu::caught_as(module, listed.descriptor, wanted, is_closed)?;
                    Ok(found.map(|found| Catchable { size: listed.size, ..found }))
                }
            });
        found.find_map(Result::transpose).transpose()
    }
}

/// Whether the type descriptor or `type_info` of this name describes a pointer.
pub(crate) fn is_pointer(symbol: &str) -> bool {
    symbol.starts_with("??_R0P") || symbol.starts_with("_ZTIP")
}

/// Whether it describes a number or a character, which no other type converts to.
pub(crate) fn is_fundamental(symbol: &str) -> bool {
    let gnu = symbol.strip_prefix("_ZTI").map(str::as_bytes);
    let microsoft =
        symbol.strip_prefix("??_R0").and_then(|it| it.strip_suffix("@8")).map(str::as_bytes);
    matches!(gnu, Some([b'a'..=b'y'] | [b'D', b'i' | b's' | b'u']))
        || matches!(microsoft, Some([b'C'..=b'O'] | [b'_', b'J' | b'K' | b'N' | b'W']))
}

/// Whether it may describe a class, which a copy constructor may copy.
pub(crate) fn is_class(symbol: &str) -> bool {
    !is_fundamental(symbol) && !is_pointer(symbol)
}

/// Those of a handler's flags that decide, together with its type, what it matches.
pub(crate) fn qualifiers(symbol: &str, flags: u64) -> u64 {
    if is_pointer(symbol) { flags & microsoft::QUALIFIERS } else { 0 }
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
