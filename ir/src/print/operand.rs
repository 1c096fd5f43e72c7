//! The text of types, operands and attributes.

use std::fmt::{self, Display};

use super::{Escaped, Printer, Quoted, Text, append, put};
use crate::{Attrs, CallConv, Constant, Op, Operand, StructType, Type};

impl Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Void => out.write_str("void"),
            Type::Int(bits) => write!(out, "i{bits}"),
            Type::Double => out.write_str("double"),
            Type::Ptr => out.write_str("ptr"),
            Type::Token => out.write_str("token"),
            Type::Array(array) => write!(out, "[{} x {}]", array.len, array.element),
            Type::Struct(of) => match &of.name {
                Some(name) => write!(out, "%{}", Quoted(name)),
                None => Fields(of).fmt(out),
            },
            Type::Opaque(text) => out.write_str(text),
        }
    }
}

/// The body of a struct type.
pub(super) struct Fields<'a>(pub(super) &'a StructType);

impl Display for Fields<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(if self.0.packed { "<{" } else { "{" })?;
        for (index, field) in self.0.fields.iter().enumerate() {
            write!(out, "{} {field}", if index > 0 { "," } else { "" })?;
        }
        out.write_str(if self.0.packed { " }>" } else { " }" })
    }
}

impl Text for Type {
    fn write(&self, printer: &mut Printer<'_>) {
        append(&mut printer.out, self);
        printer.note_type(self);
    }
}

/// An operand after its type.
pub(super) struct Typed<'a>(pub(super) &'a Operand);

impl Text for Typed<'_> {
    fn write(&self, printer: &mut Printer<'_>) {
        put!(printer, printer.type_of(self.0), " ", self.0);
    }
}

impl Text for Operand {
    fn write(&self, p: &mut Printer<'_>) {
        let module = p.module;
        match self {
            Operand::Value(value) => put!(p, value),
            Operand::Int { bits: 1, value } => put!(p, if *value == 0 { "false" } else { "true" }),
            Operand::Int { value, .. } => put!(p, self.as_signed().unwrap_or(*value as i64)),
            Operand::Double(bits) => write_double(&mut p.out, *bits),
            Operand::Null => put!(p, "null"),
            Operand::NoToken => put!(p, "none"),
            Operand::Global(id) => {
                put!(p, "@", Quoted(module.globals.get(*id).map_or(MISSING, |it| &it.symbol.name)))
            }
            Operand::Function(id) => {
                let name = module.functions.get(*id).map_or(MISSING, |it| p.dialect.name_of(it));
                put!(p, "@", Quoted(name));
            }
            Operand::Undef(_) => put!(p, "undef"),
            Operand::Poison(_) => put!(p, "poison"),
            Operand::Const(constant) => p.constant(constant),
        }
    }
}

/// What stands for a symbol that the module lacks.
const MISSING: &str = "<missing>";

fn write_double(out: &mut String, bits: u64) {
    // Rust's shortest decimal reads back exactly, and LLVM takes it if it has a point.
    let decimal = format!("{:?}", f64::from_bits(bits));
    if decimal.contains('.') {
        out.push_str(&decimal);
    } else {
        append(out, format_args!("0x{bits:016X}"));
    }
}

/// Each attribute with a space before it.
impl Text for Attrs {
    fn write(&self, printer: &mut Printer<'_>) {
        for (name, _) in self.flags.iter_names() {
            printer.keyword(name);
        }
        let dialect = printer.dialect;
        for text in self.other.iter().filter_map(|text| dialect.attribute(text)) {
            put!(printer, " ", text);
        }
    }
}

/// The convention with a space before it, unless it is the default.
impl Text for CallConv {
    fn write(&self, printer: &mut Printer<'_>) {
        match self {
            CallConv::C => {}
            CallConv::StdCall => put!(printer, " x86_stdcallcc"),
            CallConv::ThisCall => put!(printer, " x86_thiscallcc"),
            CallConv::Fast => put!(printer, " fastcc"),
            CallConv::Other(text) => put!(printer, " ", text),
        }
    }
}

impl Printer<'_> {
    /// Prints a space and the name of a flag in lower case.
    pub(super) fn keyword(&mut self, name: &str) {
        self.out.push(' ');
        self.out.extend(name.chars().map(|letter| letter.to_ascii_lowercase()));
    }

    pub(super) fn type_of(&self, operand: &Operand) -> Type {
        let defined = |value| Some(self.scope?.values.get(value)?.ty.clone());
        operand.as_value().map_or_else(|| operand.constant_type(), defined).unwrap_or(Type::Void)
    }

    /// Remembers the named types in `ty`, which need a definition.
    pub(super) fn note_type(&mut self, ty: &Type) {
        match ty {
            Type::Array(array) => self.note_type(&array.element),
            Type::Struct(of) => {
                if let Some(name) = &of.name {
                    if self.types.contains_key(name) {
                        return;
                    }
                    self.types.insert(name.clone(), ty.clone());
                }
                of.fields.iter().for_each(|field| self.note_type(field));
            }
            Type::Opaque(text) if text.starts_with('%') => {
                self.types.insert(text.to_string(), ty.clone());
            }
            _ => {}
        }
    }

    pub(super) fn typed_list<'a>(&mut self, operands: impl IntoIterator<Item = &'a Operand>) {
        self.list(operands, |p, operand| put!(p, Typed(operand)));
    }

    fn constant(&mut self, constant: &Constant) {
        match constant {
            Constant::Zero(_) => put!(self, "zeroinitializer"),
            Constant::Bytes(bytes) => put!(self, "c", Escaped(bytes)),
            Constant::Aggregate(ty, members) => {
                let (open, close) = match ty {
                    Type::Struct(of) if of.packed => ("<{ ", " }>"),
                    Type::Struct(_) => ("{ ", " }"),
                    _ => ("[", "]"),
                };
                put!(self, open);
                self.typed_list(members);
                put!(self, close);
            }
            Constant::Expr(ty, op) => self.constant_expr(ty, op),
            Constant::Opaque(_, text) => put!(self, text),
        }
    }

    fn constant_expr(&mut self, ty: &Type, op: &Op) {
        self.opcode(op);
        put!(self, " (");
        if let Op::Gep { source, .. } = op {
            put!(self, source, ", ");
        }
        let mut operands = Vec::new();
        op.for_each_operand(|operand| operands.push(operand));
        self.typed_list(operands);
        if let Op::Cast { .. } = op {
            put!(self, " to ", ty);
        }
        put!(self, ")");
    }
}
