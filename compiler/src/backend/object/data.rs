//! Writes the module's variables and their initialisers.

use ehfuzz_ir::{
    BinaryOp, CastOp, Constant, DataLayout, Global, GlobalId, GlobalKind, Linkage, Module, Op,
    Operand, Type,
};

use super::symbols::expression;
use super::{Form, Section, SectionKind, Sections, Symbols};
use crate::backend::types::{member_offset, size_and_align};
use crate::error::{ErrorKind, Result, unsupported};

/// The most bytes in one data section.
const MAX_DATA: u64 = 1 << 28;
/// The largest alignment that a COFF section can ask for.
const MAX_ALIGN: u64 = 8192;

pub(in crate::backend) fn define_globals(
    module: &Module,
    layout: DataLayout,
    sections: &mut Sections,
    symbols: &mut Symbols,
) -> Result<()> {
    for (id, global) in &module.globals {
        let defined = define(module, id, global, layout, sections, symbols);
        defined.map_err(|error| error.inside(&global.symbol))?;
    }
    Ok(())
}

fn define(
    module: &Module,
    id: GlobalId,
    global: &Global,
    layout: DataLayout,
    sections: &mut Sections,
    symbols: &mut Symbols,
) -> Result<()> {
    let Some(init) = &global.init else { return Ok(()) };
    let kind = match (global.kind, global.symbol.linkage) {
        (_, Linkage::AvailableExternally) => return Ok(()),
        (_, Linkage::Appending) if global.symbol.name.ends_with(".used") => return Ok(()),
        (_, Linkage::Appending) => return unsupported("static constructors and destructors"),
        (GlobalKind::ThreadLocal, _) => return unsupported("a thread-local variable"),
        (GlobalKind::Alias, linkage) => {
            let Some(address) = symbols.address_of(init)? else {
                return unsupported("an alias of null");
            };
            let symbol = symbols.global(id);
            symbols.define(symbol, address, linkage);
            return Ok(());
        }
        (GlobalKind::Variable, _) => SectionKind::Data,
        (GlobalKind::Constant, _) => SectionKind::ReadOnly,
    };
    let (size, align) =
        size_and_align(layout, &global.ty, 1, layout.align_of_global(global) as u32)?;
    let section = sections.get(kind, symbols.group(&global.symbol));
    if size.saturating_add(section.len().into()) > MAX_DATA || align > MAX_ALIGN {
        let cause = format!("more than {MAX_DATA} bytes of data, or an alignment over {MAX_ALIGN}");
        return Err(ErrorKind::Limit.because(cause));
    }
    let start = section.align(align as u32);
    // The spare byte keeps a pointer past the end from being the next variable's address.
    section.bytes.resize(start as usize + size as usize + 1, 0);
    let symbol = symbols.global(id);
    symbols.define(symbol, section.address(start), global.symbol.linkage);
    Writer { module, layout, section, symbols }.write(start, init)
}

struct Writer<'w, 'm> {
    module: &'w Module,
    layout: DataLayout,
    section: &'w mut Section,
    symbols: &'w mut Symbols<'m>,
}

impl Writer<'_, '_> {
    fn write(&mut self, start: u32, init: &Operand) -> Result<()> {
        let mut work = vec![(start, init)];
        while let Some((at, constant)) = work.pop() {
            match constant {
                Operand::Null | Operand::Undef(_) | Operand::Poison(_) => {}
                Operand::Int { bits, value } => {
                    self.copy(at, &value.to_le_bytes()[..bits.div_ceil(8) as usize])?
                }
                Operand::Double(bits) => self.copy(at, &bits.to_le_bytes())?,
                Operand::Const(inner) => match &**inner {
                    Constant::Zero(_) => {}
                    Constant::Bytes(bytes) => self.copy(at, bytes)?,
                    Constant::Aggregate(ty, members) => {
                        for (index, member) in members.iter().enumerate().rev() {
                            work.push((
                                at + member_offset(self.layout, ty, index as u64)? as u32,
                                member,
                            ));
                        }
                    }
                    Constant::Expr(
                        _,
                        Op::Cast {
                            op: CastOp::IntToPtr, value: Operand::Int { value, .. }, ..
                        },
                    ) => {
                        self.copy(at, &value.to_le_bytes()[..self.layout.pointer_bytes as usize])?;
                    }
                    Constant::Expr(ty, _) => self.expression(at, ty, constant)?,
                    Constant::Opaque(_, text) => {
                        return unsupported(format!("the constant `{text}`"));
                    }
                },
                _ => self.address(at, constant, Form::Absolute)?,
            }
        }
        Ok(())
    }

    fn copy(&mut self, at: u32, bytes: &[u8]) -> Result<()> {
        let field = self.section.bytes.get_mut(at as usize..at as usize + bytes.len());
        field
            .ok_or_else(|| {
                ErrorKind::Internal.because("an initialiser is larger than its variable")
            })?
            .copy_from_slice(bytes);
        Ok(())
    }

    fn expression(&mut self, at: u32, ty: &Type, constant: &Operand) -> Result<()> {
        match self.image_relative(constant) {
            Some(address) if *ty == Type::I32 => self.address(at, address, Form::ImageRelative),
            _ if *ty == Type::Ptr || *ty == self.layout.intptr() => {
                self.address(at, constant, Form::Absolute)
            }
            _ => unsupported("an initialiser that no relocation can express"),
        }
    }

    /// The `x` of `trunc (sub (x, ptrtoint @__ImageBase))`.
    fn image_relative<'c>(&self, constant: &'c Operand) -> Option<&'c Operand> {
        let difference = match expression(constant)? {
            Op::Cast { op: CastOp::Trunc, value, .. } => expression(value)?,
            other => other,
        };
        let Op::Binary { op: BinaryOp::Sub, lhs, rhs, .. } = difference else { return None };
        let Op::Cast { value: Operand::Global(base), .. } = expression(rhs)? else { return None };
        (self.module.globals[*base].symbol.name == "__ImageBase").then_some(lhs)
    }

    fn address(&mut self, at: u32, constant: &Operand, form: Form) -> Result<()> {
        if let Some(address) = self.symbols.address_of(constant)? {
            self.section.relocate(at, address, form);
        }
        Ok(())
    }
}
