//! What a module shows to the world: the functions it calls, the types it catches, its variables.

use std::sync::Arc;

use ehfuzz_ir::abi::binds_reference;
use ehfuzz_ir::meaning::{CallPromises, Permission, ValuePromises};
use ehfuzz_ir::{
    AttrFlags, Clause, DataLayout, FuncId, Function, Global, GlobalKind, Linkage, Module, Op,
    Operand, Personality, Signature, Target, Type,
};
use rustc_hash::FxHashMap;

use crate::rtti;
use crate::types::{self, MAX_SCALARS};

/// The least size that a lane gives a variable which the module only declares. A type descriptor is
/// often declared as one byte, and the runtime reads its name.
pub const DECLARED_BYTES: u64 = 64;
/// Back ends call these for the memory intrinsics, so a call to one cannot be an event.
const MEMORY_FUNCTIONS: [&str; 3] = ["memcpy", "memmove", "memset"];
/// Names of type information and of what the runtime or the linker provides.
const RUNTIME_PREFIXES: [&str; 4] = ["??_", "_ZT", "__ImageBase", "__security_cookie"];

/// A declared function that is not a builtin: the schedule decides what a call to it does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EventFunction {
    /// Its name in the IR.
    pub name: Arc<str>,
    /// Its type.
    pub signature: Signature,
    /// Whether it neither throws nor raises.
    pub nounwind: bool,
    /// Whether a call that does not throw ends the run.
    pub noreturn: bool,
    /// Whether an optimiser may remove, merge or move its calls. They are then left out of the
    /// trace, and its result depends only on its arguments.
    pub removable: bool,
    /// The argument that it returns.
    pub returned: Option<usize>,
    /// What its declaration or any of its calls promises of its result. Schedules keep all of that.
    pub result: ValuePromises,
    /// Whether it may change the world beyond its arguments.
    pub(crate) has_effects: bool,
    pub(crate) signext: bool,
}

/// A C++ type that a handler names.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ThrowableType {
    /// The symbol of its type descriptor or `type_info`.
    pub symbol: String,
    /// The size of the smallest object that catches it by value, if any does.
    pub copy_size: Option<u32>,
    pub(crate) is_pointer: bool,
}

/// A variable whose final contents are part of a trace.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ObservedGlobal {
    /// Its name in the IR.
    pub name: Arc<str>,
    /// Its size in bytes.
    pub size: u64,
    /// Its scalars with their offsets. Padding is not compared.
    pub(crate) fields: Vec<(u64, Type)>,
}

/// Everything that crosses a module's boundary. It refers to symbols by name, so it also serves
/// the transformed and compiled forms of the module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Interface {
    /// The target.
    pub target: Target,
    /// The functions whose calls are events. [`Recorder::call`](crate::Recorder::call) takes an index.
    pub events: Vec<EventFunction>,
    /// The types that schedules throw, besides one that no handler names.
    pub types: Vec<ThrowableType>,
    /// The variables that are compared at the end.
    pub globals: Vec<ObservedGlobal>,
    /// Whether schedules raise structured exceptions.
    pub raises: bool,
    /// The size of each symbol that every lane knows by name.
    named: FxHashMap<Arc<str>, u64>,
}

impl Interface {
    /// The interface of `module`.
    pub fn of(module: &Module, target: Target) -> Interface {
        let layout = DataLayout::of(target);
        let variables = (module.globals.values())
            .filter(|global| is_program_variable(global) && global.kind != GlobalKind::Alias)
            .filter_map(|global| Some((&global.symbol, layout.size_of(&global.ty)?)));
        let functions = module.definitions().map(|(_, function)| (&function.symbol, 1));
        Interface {
            target,
            events: event_functions(module),
            types: throwable_types(module, target),
            globals: module.globals.values().filter_map(|it| observed(it, layout)).collect(),
            raises: module.uses_seh(),
            named: (variables.chain(functions))
                .filter(|(symbol, _)| symbol.linkage == Linkage::External)
                .map(|(symbol, size)| (symbol.name.as_str().into(), size))
                .collect(),
        }
    }

    /// The name and size of a symbol that pointers in a trace are told by.
    pub(crate) fn named(&self, symbol: &str) -> Option<(&Arc<str>, u64)> {
        self.named.get_key_value(symbol).map(|(name, size)| (name, *size))
    }
}

/// A compiled lane cannot tell one call of a function from another, so the function keeps the promises
/// of all of them.
fn event_functions(module: &Module) -> Vec<EventFunction> {
    let mut sites: FxHashMap<FuncId, Vec<_>> = FxHashMap::default();
    for inst in module.definitions().flat_map(|(_, it)| it.insts().map(|(_, value)| &it[value])) {
        if let Some(call) = inst.op.call()
            && let Some(callee) = call.direct()
            && (!inst.annotations.is_empty()
                || call
                    .arg_attrs
                    .iter()
                    .chain([&call.attrs, &call.ret_attrs])
                    .any(|it| !it.other.is_empty()))
        {
            sites.entry(callee).or_default().push((inst, call));
        }
    }
    let event = |(id, function): (FuncId, &Function)| {
        let (mut whole, mut result) =
            (CallPromises::of_function(function), ValuePromises::of_result(module, function));
        let is_returned = |attrs| ValuePromises::default().with(module, [attrs]).returned;
        let mut returned = function.param_attrs.iter().position(is_returned);
        for (inst, call) in sites.get(&id).into_iter().flatten() {
            whole = whole.with(&call.attrs);
            result = result.with(module, [&call.ret_attrs]).with_metadata(inst);
            returned = returned.or_else(|| call.arg_attrs.iter().position(is_returned));
        }
        let (noreturn, memory) = (function.attrs.has(AttrFlags::NORETURN), whole.memory);
        let has_effects = (memory.inaccessible | memory.other).contains(Permission::WRITE);
        let writes_nothing = !memory.anywhere().contains(Permission::WRITE);
        EventFunction {
            name: function.name().into(),
            signature: function.signature.clone(),
            nounwind: function.attrs.has(AttrFlags::NOUNWIND),
            noreturn,
            removable: !noreturn
                && (writes_nothing || !has_effects && whole.nounwind && whole.willreturn),
            returned,
            result,
            has_effects,
            signext: function.ret_attrs.has(AttrFlags::SIGNEXT),
        }
    };
    module.functions.iter().filter(|(_, function)| is_event(function)).map(event).collect()
}

fn is_event(function: &Function) -> bool {
    function.is_declaration()
        && function.builtin.is_none()
        && Personality::from_name(function.name()) == Personality::Unknown
        && !MEMORY_FUNCTIONS.contains(&function.name())
}

fn is_program_variable(global: &Global) -> bool {
    !RUNTIME_PREFIXES.iter().any(|prefix| global.symbol.name.starts_with(prefix))
}

fn observed(global: &Global, layout: DataLayout) -> Option<ObservedGlobal> {
    let visible = global.kind == GlobalKind::Variable && global.symbol.linkage == Linkage::External;
    if !visible || !is_program_variable(global) {
        return None;
    }
    let size = layout.size_of(&global.ty)?;
    let mut fields = Vec::new();
    list_fields(&global.ty, 0, layout, &mut fields);
    let name = global.symbol.name.as_str().into();
    Some(ObservedGlobal { name, size, fields })
}

fn list_fields(ty: &Type, offset: u64, layout: DataLayout, fields: &mut Vec<(u64, Type)>) {
    match ty {
        _ if types::width(ty, layout).is_some() => fields.push((offset, ty.clone())),
        // A type without arithmetic is compared byte by byte.
        Type::Int(_) | Type::Opaque(_) => {
            let bytes = (0..layout.store_size_of(ty).unwrap_or(0)).take(MAX_SCALARS);
            fields.extend(bytes.map(|at| (offset + at, Type::I8)));
        }
        Type::Array(array) => {
            let stride = layout.size_of(&array.element).unwrap_or(0);
            for index in 0..array.len {
                let before = fields.len();
                list_fields(&array.element, offset + index * stride, layout, fields);
                if fields.len() == before || fields.len() >= MAX_SCALARS {
                    break;
                }
            }
        }
        Type::Struct(of) => {
            for (index, field) in of.fields.iter().enumerate() {
                if fields.len() >= MAX_SCALARS {
                    break;
                }
                let start = layout.field_offset(of, index).unwrap_or(0);
                list_fields(field, offset + start, layout, fields);
            }
        }
        _ => {}
    }
}

fn throwable_types(module: &Module, target: Target) -> Vec<ThrowableType> {
    let mut types: Vec<ThrowableType> = Vec::new();
    let mut places = FxHashMap::default();
    let mut add = |operand: &Operand, copy_size: Option<u32>| {
        let Operand::Global(id) = operand else { return };
        let symbol = &module.globals[*id].symbol;
        // A private symbol has no name in an object, and a GNU pointer type needs a pointee.
        if symbol.linkage == Linkage::Private || symbol.name.starts_with("_ZTIP") {
            return;
        }
        let place = *places.entry(*id).or_insert(types.len());
        match types.get_mut(place) {
            Some(known) => known.copy_size = known.copy_size.into_iter().chain(copy_size).min(),
            None => types.push(ThrowableType {
                symbol: symbol.name.clone(),
                copy_size,
                is_pointer: rtti::is_pointer(&symbol.name),
            }),
        }
    };
    for (_, function) in module.definitions() {
        for pad in function.layout.iter().filter_map(|&block| function.pad(block)) {
            match &function[pad].op {
                Op::CatchPad { args, .. } if !args.is_empty() => {
                    add(&args[0], by_value_size(function, args, DataLayout::of(target)));
                }
                Op::LandingPad { clauses, .. } => {
                    clauses.iter().flat_map(Clause::types).for_each(|ty| add(ty, None));
                }
                _ => {}
            }
        }
    }
    types
}

fn by_value_size(function: &Function, args: &[Operand], layout: DataLayout) -> Option<u32> {
    let [_, flags, Operand::Value(object), ..] = args else { return None };
    let Op::Alloca { ty, .. } = &function[function.without_casts(*object)].op else { return None };
    (!binds_reference(flags.as_int()?)).then(|| layout.size_of(ty)?.try_into().ok())?
}
