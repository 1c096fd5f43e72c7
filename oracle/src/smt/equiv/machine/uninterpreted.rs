//! Operations on vectors, wide integers and other floats, and intrinsics that only compute. Each is
//! some function of its operands, the same in both versions.

use ehfuzz_ir::{BinaryOp, CastOp, Op, OpFlags, Operand, Type};

use super::{Machine, OrStuck, Scalar, Value};
use crate::smt::equiv::Unmodelled;
use crate::smt::equiv::memory::digest;
use crate::smt::term::{FALSE, Hint, Term};

/// The instructions that the model keeps as text, and that only compute.
const PURE: [&str; 5] = ["fpext", "fptrunc", "extractelement", "insertelement", "shufflevector"];
/// Those that other threads take part in.
const ATOMIC: [&str; 3] = ["atomicrmw", "cmpxchg", "fence"];

pub(super) fn is_atomic(op: &Op) -> bool {
    matches!(op, Op::Opaque(opaque) if ATOMIC.contains(&&*opaque.opcode))
}

/// What `op` does, apart from its operands and its flags; and those flags.
pub(super) fn describe(op: &Op) -> Option<(String, OpFlags)> {
    Some(match op {
        Op::Binary { op, flags, .. } => (format!("{op:?}"), *flags),
        Op::ICmp { predicate, flags, .. } => (format!("icmp {predicate:?}"), *flags),
        Op::FCmp { predicate, .. } => (format!("fcmp {predicate:?}"), OpFlags::empty()),
        Op::Cast { op, flags, .. } => (format!("{op:?}"), *flags),
        Op::FNeg(_) => ("fneg".to_owned(), OpFlags::empty()),
        Op::Select { .. } => ("select".to_owned(), OpFlags::empty()),
        Op::Opaque(opaque) if PURE.contains(&&*opaque.opcode) || is_atomic(op) => {
            (opaque.pieces.join("%"), OpFlags::empty())
        }
        _ => return None,
    })
}

impl Machine<'_> {
    /// One word for all that `values` are.
    pub(super) fn digest(&mut self, values: &[Scalar]) -> Term {
        let mut parts = Vec::new();
        for &value in values {
            parts.extend([self.world.memory.address(self.t, value), value.poison, value.undef]);
        }
        digest(self.t, FALSE, parts)
    }

    /// What the function of this name gives for `input`, as a value of type `ty`.
    pub(super) fn applied(
        &mut self,
        name: &str,
        ty: &Type,
        input: Term,
        poison: Term,
    ) -> OrStuck<Value> {
        let (function, mut scalars) = (self.world.function(name), Vec::new());
        for (offset, ty) in self.program.scalars(ty)? {
            let of = [input, self.t.constant(64, offset)];
            let bits = self.t.apply(function, self.program.width(&ty)?, Hint::Any, of);
            let scalar = Scalar { poison, ..Scalar::plain(self.t, bits) };
            scalars.push(if ty == Type::Ptr { self.pointer(scalar) } else { scalar });
        }
        Ok(self.program.assemble(ty, &mut scalars.into_iter()))
    }

    /// A condition that the function of this name decides, and that usually fails.
    pub(super) fn decided(&mut self, name: &str, input: Term) -> Term {
        let function = self.world.function(name);
        self.t.apply(function, 1, Hint::Usually(0), [input, FALSE])
    }

    pub(super) fn uninterpreted(&mut self, op: &Op, ty: &Type) -> OrStuck<Value> {
        let (mut name, flags) = describe(op).ok_or(Unmodelled::Instruction)?;
        let (mut operands, mut inputs) = (Vec::new(), Vec::new());
        op.for_each_operand(|operand| operands.push(operand));
        let mut has_lanes = ty.vector_parts().is_some();
        for operand in operands {
            let ty = self.type_of(operand);
            has_lanes |= ty.vector_parts().is_some();
            name += &format!(" {ty}");
            let scalars = self.value(operand)?.scalars().into_iter();
            inputs.push(scalars.map(|scalar| self.number(scalar)).collect::<Vec<_>>());
        }
        // Such a result has no known type while only its like use it, so one word can stand for it.
        let ty = if matches!(op, Op::Opaque(_)) && self.program.scalars(ty).is_err() {
            &Type::I64
        } else {
            ty
        };
        has_lanes |= matches!(op, Op::Opaque(it) if !it.opcode.starts_with("fp"));
        if let Some(value) = self.moved_words(op, ty, &inputs)?.filter(|_| flags.is_empty()) {
            return Ok(value);
        }
        use BinaryOp::{Add, And, FAdd, FMul, Mul, Or, SDiv, SRem, UDiv, URem, Xor};
        if let Op::Binary { op: Add | Mul | And | Or | Xor | FAdd | FMul, .. } = op {
            inputs.sort_by_key(|words| words.first().map(|word| word.bits));
        }
        let (name, inputs) = (format!("{name} to {ty}"), inputs.concat());
        let whole = self.digest(&inputs);
        if let Op::Binary { op: UDiv | SDiv | URem | SRem, .. } = op {
            let traps = self.decided(&format!("{name} traps"), whole);
            self.undefined_if(traps);
        }
        let breaks = self.decided(&format!("{name} {flags:?} is poison"), whole);
        if has_lanes {
            // A lane may be poison alone, so the result depends on which are.
            return self.applied(&format!("{name} {flags:?}"), ty, whole, breaks);
        }
        use {
            BinaryOp::{AShr, LShr, Shl},
            CastOp::{FPToSI, FPToUI},
        };
        let may_break = matches!(
            op,
            Op::Binary { op: Shl | LShr | AShr, .. } | Op::Cast { op: FPToSI | FPToUI, .. }
        );
        let breaks = if may_break || !flags.is_empty() { breaks } else { FALSE };
        let bits = digest(self.t, FALSE, inputs.iter().map(|input| input.bits));
        let value = self.applied(&name, ty, bits, FALSE)?;
        Ok(value.map(&mut |word| Scalar {
            object: word.object,
            ..self.mixed(&inputs, word.bits, breaks)
        }))
    }

    /// The result of a conversion that only moves bits.
    fn moved_words(
        &mut self,
        op: &Op,
        ty: &Type,
        inputs: &[Vec<Scalar>],
    ) -> OrStuck<Option<Value>> {
        let (Op::Cast { op, .. }, [words]) = (op, inputs) else { return Ok(None) };
        let resizes = matches!((op, ty), (CastOp::ZExt | CastOp::Trunc, Type::Int(_)));
        if !resizes && (*op != CastOp::BitCast || *ty == Type::Ptr) {
            return Ok(None);
        }
        let poison = self.t.any(words.iter().map(|word| word.poison));
        let mut moved = Vec::new();
        for (at, (_, ty)) in self.program.scalars(ty)?.into_iter().enumerate() {
            let word = words.get(at).copied().unwrap_or_else(|| Scalar::constant(self.t, 64, 0));
            let word = word.resized(self.t, self.program.width(&ty)?);
            moved.push(if resizes { Scalar { poison, ..word } } else { word });
        }
        Ok(Some(self.program.assemble(ty, &mut moved.into_iter())))
    }

    /// A constant that the model keeps as text.
    pub(super) fn spelled(&mut self, operand: &Operand, ty: &Type, text: &str) -> OrStuck<Value> {
        let single = || {
            let hexadecimal =
                text.strip_prefix("0x").and_then(|it| u64::from_str_radix(it, 16).ok());
            let number =
                hexadecimal.map(f64::from_bits).or(text.parse().ok()).filter(|it| !it.is_nan())?;
            matches!(ty, Type::Opaque(name) if **name == *"float")
                .then_some((number as f32).to_bits().into())
        };
        let Some(number) = operand.as_wide().or_else(single) else {
            if *ty == Type::Ptr || text.is_empty() || text.contains('@') {
                return Err(Unmodelled::Constant.into());
            }
            let name = format!("{ty} {text}");
            let has_poison = text.contains("poison") || text.contains("undef");
            let poison =
                if has_poison { self.decided(&format!("{name} is poison"), FALSE) } else { FALSE };
            return self.applied(&name, ty, FALSE, poison);
        };
        let mut words = Vec::new();
        for (offset, ty) in self.program.scalars(ty)? {
            let word = number.checked_shr(offset as u32 * 8).ok_or(Unmodelled::Constant)?;
            words.push(Scalar::constant(self.t, self.program.width(&ty)?, word as u64));
        }
        Ok(self.program.assemble(ty, &mut words.into_iter()))
    }
}
