//! What a version shows at an event call and at its end.

use ehfuzz_ir::{Call, Function, Type};

use super::constant::leaves;
use super::state::{Class, EndKind, Exception};
use super::{Machine, OrStuck, Scalar, Value, float};
use crate::boundary::{BUFFER_BYTES, ESCAPED_BYTES};
use crate::smt::equiv::Unmodelled;
use crate::smt::equiv::world::Origin;

pub(in crate::smt::equiv) enum Seen {
    /// The version has only paused.
    Nothing,
    Call {
        callee: (String, ehfuzz_ir::Signature),
        args: Vec<Scalar>,
    },
    End {
        /// The kind of ending, with the type of an escaping exception.
        how: (std::mem::Discriminant<EndKind>, Option<String>),
        /// The result, the code of a structured exception, or the bytes of a C++ one.
        values: Vec<Scalar>,
        /// The scalars of the memory that the run may have changed and the outside can see.
        globals: Vec<Scalar>,
    },
}

impl Machine<'_> {
    pub(super) fn report_call(
        &mut self,
        callee: &Function,
        call: &Call,
        values: &[Value],
    ) -> OrStuck<Seen> {
        if callee.signature.ret != Type::Void {
            self.program.width(&callee.signature.ret)?;
        }
        let mut args = Vec::new();
        for (operand, value) in call.args.iter().zip(values) {
            args.extend(self.shown(value, &self.function().type_of(operand))?);
        }
        Ok(Seen::Call { callee: (callee.name().to_owned(), callee.signature.clone()), args })
    }

    pub(super) fn report_end(&mut self) -> OrStuck<Seen> {
        let ending = self.state.control.ending.ok_or(Unmodelled::Instruction)?;
        let (ty, values) = match (ending, self.state.data.result.clone()) {
            (EndKind::Returned, Some(result)) => {
                let entry = &self.problem.before.module.functions[self.problem.entries[0]];
                (None, self.shown(&result, &entry.signature.ret)?)
            }
            (EndKind::Escaped(exception), _) => self.escaped(exception)?,
            _ => (None, Vec::new()),
        };
        Ok(Seen::End {
            how: (std::mem::discriminant(&ending), ty),
            values,
            globals: self.globals()?,
        })
    }

    fn shown(&mut self, value: &Value, ty: &Type) -> OrStuck<Vec<Scalar>> {
        let scalars = leaves(ty, self.program.layout)?.into_iter().zip(value.scalars());
        let shown = scalars.map(|((_, ty), scalar)| {
            if *ty != Type::Ptr {
                self.numbers(&[scalar]);
            }
            if *ty == Type::Double { float::canonical(self.t, scalar) } else { scalar }
        });
        Ok(shown.collect())
    }

    fn escaped(&mut self, exception: Exception) -> OrStuck<(Option<String>, Vec<Scalar>)> {
        let payload = self.payload(exception)?;
        if exception.class == Class::Structured {
            return Ok((None, vec![payload]));
        }
        let ty = self.thrown_type(exception.class)?.0;
        let own_size = ty
            .catchable
            .first()
            .filter(|_| matches!(exception.class, Class::Msvc(_)))
            .map(|ty| ty.size);
        let mut bytes = Vec::new();
        for at in 0..own_size.unwrap_or(u64::MAX).min(ESCAPED_BYTES as u64) {
            let pointer = payload.offset(self.t, at);
            bytes.push(self.read(pointer, 1)?);
        }
        let symbol = match exception.class {
            Class::Scheduled(Some(index)) => Some(&*self.world.types[index as usize].symbol),
            _ => ty.symbol(self.program.module),
        };
        Ok((symbol.map(str::to_owned), bytes))
    }

    /// The contents of the buffers and of the writable variables that a later call could see.
    fn globals(&mut self) -> OrStuck<Vec<Scalar>> {
        let (module, pointer) = (self.program.module, self.program.pointer_width());
        self.world.spend(self.world.variables.len() + self.world.buffers.len());
        let mut scalars = Vec::new();
        for name in self.world.variables.clone() {
            let global =
                &module.globals[self.program.names.global(&name).ok_or(Unmodelled::Constant)?];
            let id = self.world.id(Origin::Symbol(name));
            let address = Scalar::pointer(self.t, pointer, id, 0);
            leaves(&global.ty, self.program.layout)?;
            let value = self.load(address, &global.ty)?;
            scalars.extend(self.shown(&value, &global.ty)?);
        }
        for buffer in self.world.buffers.clone() {
            for at in 0..BUFFER_BYTES as u64 {
                let address = Scalar::pointer(self.t, pointer, buffer, at);
                scalars.push(self.read(address, 1)?);
            }
        }
        Ok(scalars)
    }
}
