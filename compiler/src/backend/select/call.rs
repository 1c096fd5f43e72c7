//! Calling conventions: calls, a function's own parameters, and its return.

use ehfuzz_ir::{Arch, AttrFlags, Attrs, BlockId, Call, CallConv, Operand, Type};
use regalloc2::{Operand as RegOperand, PReg, RegClass};
use smallvec::SmallVec;

use super::Selector;
use super::builder::Memory;
use super::value::{Anchor, Int, Value, Word};
use crate::backend::abi::{AX, Abi, CX, DX, set_of, xmm};
use crate::backend::mir::{Base, Callee, Kind};
use crate::backend::scheme::node;
use crate::backend::types::{Scalar, leaves};
use crate::error::{ErrorKind, Result, unsupported};
use crate::faults::BackendFault;
use crate::regions::Role;

const INT_RESULTS: [PReg; 3] = [AX, DX, CX];
const DOUBLE_RESULTS: [PReg; 2] = [xmm(0), xmm(1)];
/// The attributes that change how an argument is passed, and that are not implemented.
const FOREIGN_ATTRS: [&str; 6] = ["byval", "inalloca", "preallocated", "inreg", "nest", "swift"];
/// `ret` can pop fewer bytes than this.
const MAX_ARGUMENT_BYTES: i32 = 1 << 16;

#[derive(Clone, Copy)]
enum Location {
    Register(PReg),
    Stack(i32),
}

/// The words of one parameter.
type Parameter = SmallVec<[(RegClass, Location); 2]>;

/// Hands out the locations of a call's words, in order.
struct Assigner<'a> {
    abi: &'a Abi,
    /// Whether the next integer is an x86 `this`.
    this_next: bool,
    callee_pops: bool,
    bytes: i32,
}

impl<'a> Assigner<'a> {
    fn new(abi: &'a Abi, conv: &CallConv, variadic: bool) -> Result<Assigner<'a>> {
        if let CallConv::Other(name) = conv {
            return unsupported(format!("the calling convention `{name}`"));
        }
        let special = abi.arch == Arch::X86 && !variadic;
        let callee_pops = special && matches!(conv, CallConv::StdCall | CallConv::ThisCall);
        Ok(Assigner {
            abi,
            this_next: special && *conv == CallConv::ThisCall,
            callee_pops,
            bytes: 0,
        })
    }

    fn next(&mut self, class: RegClass) -> Location {
        if class == RegClass::Int && std::mem::take(&mut self.this_next) {
            return Location::Register(CX);
        }
        let offset = self.bytes;
        self.bytes += if class == RegClass::Int { self.abi.word } else { 8 };
        let position = (offset / self.abi.word) as usize;
        match self.abi.argument_registers.get(position) {
            Some(&reg) => {
                Location::Register(if class == RegClass::Int { reg } else { xmm(position) })
            }
            None => Location::Stack(offset),
        }
    }

    fn pops(&self) -> i32 {
        if self.callee_pops { self.bytes } else { 0 }
    }
}

fn class_of(word: Word) -> RegClass {
    match word {
        Word::Register(reg) => reg.class(),
        _ => RegClass::Int,
    }
}

fn has_attr(attrs: &Attrs, prefix: &str) -> bool {
    attrs.other.iter().any(|text| text.starts_with(prefix))
}

fn check_attrs(attrs: &[Attrs]) -> Result<()> {
    match FOREIGN_ATTRS.iter().find(|name| attrs.iter().any(|attrs| has_attr(attrs, name))) {
        Some(name) => unsupported(format!("an argument passed as `{name}`")),
        None => Ok(()),
    }
}

/// A call whose operands are words.
struct Request<'a> {
    callee: Word,
    args: &'a [Word],
    conv: &'a CallConv,
    variadic: bool,
    result: &'a Type,
    unwind: Option<BlockId>,
}

impl Selector<'_, '_> {
    pub(super) fn call(
        &mut self,
        call: &Call,
        result: &Type,
        unwind: Option<BlockId>,
    ) -> Result<Value> {
        if let Some(builtin) = self.module.builtin_of(call).filter(|builtin| builtin.is_intrinsic())
        {
            return self.intrinsic(builtin, call, result);
        }
        check_attrs(&call.arg_attrs)?;
        let declared =
            call.direct().map_or(&[][..], |callee| &self.module.functions[callee].param_attrs);
        let mut args = SmallVec::<[Word; 8]>::new();
        for (index, arg) in call.args.iter().enumerate() {
            let mut attrs = [call.arg_attrs.get(index), declared.get(index)].into_iter().flatten();
            args.extend_from_slice(
                &self.passed(arg, attrs.any(|attrs| attrs.has(AttrFlags::SIGNEXT)))?,
            );
        }
        let (callee, variadic) = (self.word(&call.callee)?, call.fixed_args.is_some());
        self.call_words(&Request {
            callee,
            args: &args,
            conv: &call.conv,
            variadic,
            result,
            unwind,
        })
    }

    /// The words of an argument or a result.
    fn passed(&mut self, operand: &Operand, sign_extend: bool) -> Result<Value> {
        if !sign_extend {
            return self.value(operand);
        }
        let int = self.int(operand)?;
        Ok(self.sign_fill(int).into())
    }

    /// Calls a cdecl routine of the runtime.
    pub(super) fn call_runtime(
        &mut self,
        name: &str,
        args: &[Word],
        result: &Type,
    ) -> Result<Value> {
        let callee = Word::Address(Anchor::Symbol(self.symbols.runtime(name)), 0);
        self.call_words(&Request {
            callee,
            args,
            conv: &CallConv::C,
            variadic: false,
            result,
            unwind: None,
        })
    }

    /// Calls one of the x86 runtime's 64-bit divisions, which pop their arguments.
    pub(super) fn call_division(&mut self, name: &str, a: [Word; 2], b: [Word; 2]) -> (Word, Word) {
        let callee = Word::Address(Anchor::Symbol(self.symbols.runtime(name)), 0);
        let assigner = Assigner { abi: self.abi, this_next: false, callee_pops: true, bytes: 0 };
        let results = [self.fixed_def(AX), self.fixed_def(DX)];
        self.transfer(callee, &[a[0], a[1], b[0], b[1]], assigner, false, &results, None);
        (Word::Register(results[0].vreg()), Word::Register(results[1].vreg()))
    }

    fn call_words(&mut self, request: &Request) -> Result<Value> {
        let assigner = Assigner::new(self.abi, request.conv, request.variadic)?;
        if request.args.len() as i32 * 8 >= MAX_ARGUMENT_BYTES {
            return Err(
                ErrorKind::Limit.because(format!("{MAX_ARGUMENT_BYTES} bytes of arguments"))
            );
        }
        let registers = self.result_registers(request.result)?;
        let results: SmallVec<[_; 2]> =
            registers.iter().flatten().map(|&reg| self.fixed_def(reg)).collect();
        self.transfer(
            request.callee,
            request.args,
            assigner,
            request.variadic,
            &results,
            request.unwind,
        );

        let mut results = results.iter().map(|def| def.vreg());
        let mut words = Value::new();
        for reg in registers {
            words.push(Word::Register(
                reg.and_then(|_| results.next()).unwrap_or_else(|| self.pop_x87()),
            ));
        }
        self.received(request.result, &words)
    }

    fn transfer(
        &mut self,
        callee: Word,
        args: &[Word],
        mut assigner: Assigner,
        variadic: bool,
        results: &[RegOperand],
        unwind: Option<BlockId>,
    ) {
        let mut in_registers = SmallVec::<[(Word, PReg); 4]>::new();
        for &word in args {
            match (assigner.next(class_of(word)), word) {
                (Location::Register(reg), _) => {
                    in_registers.push((word, reg));
                    // A variadic callee spills the integer registers, so a double travels in both.
                    if let (Word::Register(double), RegClass::Float, true) =
                        (word, reg.class(), variadic)
                    {
                        in_registers.push((
                            self.bits_of_double(double).low,
                            self.abi.argument_registers[reg.hw_enc()],
                        ));
                    }
                }
                (Location::Stack(offset), Word::Register(double))
                    if double.class() == RegClass::Float =>
                {
                    self.store_double(Memory(Base::Outgoing, offset), double);
                }
                (Location::Stack(offset), _) => {
                    self.store_bytes(Memory(Base::Outgoing, offset), word, self.abi.word as u32)
                }
            }
        }
        let outgoing = &mut self.code.outgoing[self.region];
        *outgoing = assigner.bytes.max(*outgoing);
        let state = self.enter_state(unwind);

        let mut operands = SmallVec::<[RegOperand; 8]>::new();
        let callee = match callee {
            Word::Address(Anchor::Symbol(symbol), 0) => Callee::Symbol(symbol),
            _ => {
                operands.push(self.fixed_use(callee, AX));
                Callee::Register
            }
        };
        operands.extend(in_registers.into_iter().map(|(word, reg)| self.fixed_use(word, reg)));
        operands.extend_from_slice(results);
        let mut clobbers = set_of(self.abi.volatile);
        for result in results {
            if let regalloc2::OperandConstraint::FixedReg(reg) = result.constraint() {
                clobbers.remove(reg);
            }
        }
        if self.faults.has(BackendFault::XmmAssumedPreserved) {
            [xmm(6), xmm(7)].into_iter().for_each(|reg| clobbers.remove(reg));
        }
        let pops =
            if self.faults.has(BackendFault::CalleePopIgnored) { 0 } else { assigner.pops() };
        self.push_clobbering(Kind::Call { callee, pops, state }, &operands, clobbers);
    }

    /// The state of a call. On x86 the code itself tells the runtime, through the node.
    fn enter_state(&mut self, unwind: Option<BlockId>) -> i32 {
        let mut of_pad = unwind.map(|pad| self.states.at(self.label(pad)));
        if self.faults.has(BackendFault::StateOffByOne) {
            of_pad = of_pad.map(|state| state - 1);
        }
        // A pad outside this catch has a lower state than the catch, which leads to it.
        let own = self.states.at(self.part.start);
        let state = of_pad.map_or(own, |state| state.max(own));

        // While a cleanup or a filter runs, the state belongs to the runtime.
        let stores = self.abi.arch == Arch::X86
            && matches!(self.part.role, Role::Function | Role::Catch)
            && (unwind.is_some() || !self.faults.has(BackendFault::StateNotStoredForCall));
        if let Some(scheme) =
            self.family.scheme.filter(|_| stores && self.stored_state != Some(state))
        {
            let field = self.memory(self.root_frame()).plus(node::STATE);
            self.store_int(field, self.constant(32, scheme.encode(state) as u64));
            self.stored_state = Some(state);
        }
        state
    }

    /// The register of each word of a result; none for the top of the x87 stack.
    fn result_registers(&self, ty: &Type) -> Result<SmallVec<[Option<PReg>; 2]>> {
        if (self.abi.arch, ty) == (Arch::X86, &Type::Double) {
            return Ok(smallvec::smallvec![None]);
        }
        let (mut ints, mut doubles) = (INT_RESULTS.iter(), DOUBLE_RESULTS.iter());
        let mut registers = SmallVec::new();
        for (scalar, _) in leaves(self.abi.layout, ty)? {
            for _ in 0..self.word_count(scalar) {
                match if scalar == Scalar::Double { doubles.next() } else { ints.next() } {
                    Some(&reg) => registers.push(Some(reg)),
                    None => {
                        return unsupported(format!(
                            "a result of type {ty}, which the registers cannot hold"
                        ));
                    }
                }
            }
        }
        Ok(registers)
    }

    /// Clears the bits that the other side of a call need not have defined.
    fn received(&mut self, ty: &Type, mut words: &[Word]) -> Result<Value> {
        let mut value = Value::new();
        for (scalar, _) in leaves(self.abi.layout, ty)? {
            let own;
            (own, words) = words.split_at(self.word_count(scalar));
            match scalar {
                Scalar::Double => value.push(own[0]),
                Scalar::Int(bits) => {
                    let raw = Int {
                        bits: self.abi.word_bits() * own.len() as u32,
                        low: own[0],
                        high: own.get(1).copied(),
                    };
                    value.extend_from_slice(&Value::from(self.resize(raw, bits)));
                }
            }
        }
        Ok(value)
    }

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
        self.push(Kind::Enter, &defs);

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
        }
        let (_, pops) = self.own_parameters()?;
        self.push(Kind::Return { pops }, &operands);
        Ok(())
    }
}
