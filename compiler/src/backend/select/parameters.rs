//! The callee's side of a call: a function's own parameters, and its return.

use ehfuzz_ir::{AttrFlags, Operand};
use regalloc2::{Operand as RegOperand, RegClass};
use smallvec::SmallVec;

use super::Selector;
use super::builder::Memory;
use super::convention::{Assigner, Location, MAX_ARGUMENT_BYTES, check_attrs, has_attr};
use super::value::{Value, Word};
use crate::backend::abi::AX;
use crate::backend::mir::{Base, MachineOp};
use crate::backend::types::{Scalar, leaves};
use crate::error::{ErrorKind, Result};

/// The words of one parameter.
type Parameter = SmallVec<[(RegClass, Location); 2]>;

impl Selector<'_, '_> {
    /// Where each word of each parameter is, and how many bytes the function pops.
    fn own_parameters(&self) -> Result<(Vec<Parameter>, i32)> {
        let signature = &self.source.function.signature;
        let mut assigner = Assigner::new(self.abi, &signature.conv, signature.variadic)?;
        let mut parameters = Vec::new();
        for ty in &signature.params {
            let mut words = SmallVec::new();
            for (scalar, _) in leaves(self.abi.layout, ty)? {
                let class = if scalar == Scalar::Double { RegClass::Float } else { RegClass::Int };
                words.extend((0..self.word_count(scalar)).map(|_| (class, assigner.next(class))));
            }
            parameters.push(words);
        }
        if assigner.bytes >= MAX_ARGUMENT_BYTES {
            return Err(
                ErrorKind::Limit.because(format!("{MAX_ARGUMENT_BYTES} bytes of parameters"))
            );
        }
        Ok((parameters, assigner.pops()))
    }

    /// The prolog of a function that a program calls.
    pub(super) fn enter_function(&mut self) -> Result<()> {
        let function = self.source.function;
        check_attrs(&function.param_attrs)?;
        let (parameters, _) = self.own_parameters()?;
        let mut defs = Vec::new();
        for &(_, location) in parameters.iter().flatten() {
            if let Location::Register(reg) = location {
                defs.push(self.fixed_def(reg));
            }
        }
        self.push(MachineOp::Enter, &defs);

        let mut defs = defs.into_iter();
        for (&param, locations) in function.params.iter().zip(parameters) {
            let mut words = Value::new();
            for (class, location) in locations {
                words.extend(
                    match (location, class) {
                        (Location::Register(_), _) => defs.next().map(RegOperand::vreg),
                        (Location::Stack(offset), RegClass::Int) => {
                            Some(self.load_word(Memory(Base::Incoming, offset)))
                        }
                        (Location::Stack(offset), _) => {
                            Some(self.load_double(Memory(Base::Incoming, offset)))
                        }
                    }
                    .map(Word::Register),
                );
            }
            self.source.values[param] = Some(self.received(&function[param].ty, &words)?);
        }
        if let Some((&param, _)) = function
            .params
            .iter()
            .zip(&function.param_attrs)
            .find(|(_, attrs)| has_attr(attrs, "sret"))
        {
            let (address, word) = (self.word(&param.into())?, self.abi.word);
            let slot = Memory(Base::Slot(self.new_slot(word as u64, word as u64)), 0);
            self.store_bytes(slot, address, word as u32);
            self.result_address = Some(slot);
        }
        Ok(())
    }

    /// Returns from a function or a filter.
    pub(super) fn return_value(&mut self, result: Option<&Operand>) -> Result<()> {
        let function = self.source.function;
        let mut operands = SmallVec::<[RegOperand; 2]>::new();
        if let Some(result) = result {
            let words = self.passed(result, function.ret_attrs.has(AttrFlags::SIGNEXT))?;
            for (&word, reg) in words.iter().zip(self.result_registers(&function.signature.ret)?) {
                match reg {
                    Some(reg) => operands.push(self.fixed_use(word, reg)),
                    None => {
                        let double = self.register(word);
                        self.push_x87(double);
                    }
                }
            }
        } else if let Some(slot) = self.result_address {
            operands.push(RegOperand::reg_fixed_use(self.load_word(slot), AX));
        }
        let (_, pops) = self.own_parameters()?;
        self.push(MachineOp::Return { pops }, &operands);
        Ok(())
    }
}
