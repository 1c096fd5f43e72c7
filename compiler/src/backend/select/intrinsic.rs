//! Intrinsics. The arithmetic ones are built from plain operations, so they work at every width.

use ehfuzz_ir::BinaryOp::{Add, And, FAdd, FMul, LShr, Mul, Or, Shl, Sub, UDiv, URem, Xor};
use ehfuzz_ir::IntPredicate::{Eq, Ne, Sgt, Slt, Ugt, Ult};
use ehfuzz_ir::{Builtin, Call, IntPredicate, Operand, Type};
use iced_x86::Code;

use super::Selector;
use super::value::{Int, Value, Word, low_mask};
use crate::error::{Result, unsupported};

/// The mask of every other run of `run` bits, from the lowest.
fn stripes(run: u32) -> u64 {
    u64::MAX / ((1 << run) + 1)
}

impl Selector<'_, '_> {
    pub(super) fn intrinsic(
        &mut self,
        builtin: Builtin,
        call: &Call,
        result: &Type,
    ) -> Result<Value> {
        use Builtin::*;
        match (builtin, &call.args[..]) {
            (LifetimeStart | LifetimeEnd | Assume | DoNothing, _) => Ok(Value::new()),
            (Expect, [value, ..]) => self.value(value),
            (Trap, _) => {
                self.emit(Code::Ud2, &[]);
                Ok(Value::new())
            }
            (Memset, [to, byte, size, ..]) => self.memory_routine("memset", [to, byte, size]),
            (Memcpy, [to, from, size, ..]) => self.memory_routine("memcpy", [to, from, size]),
            (Memmove, [to, from, size, ..]) => self.memory_routine("memmove", [to, from, size]),
            (
                StackSave | StackRestore | FrameAddress | LocalAddress | LocalEscape | LocalRecover
                | RecoverFp,
                args,
            ) => self.frame_intrinsic(builtin, args),
            (ExceptionCode, [pad]) => self.exception_code(pad),
            (TypeIdFor, [ty]) => Ok(self.constant(32, self.states.selector_of(ty) as u64).into()),
            (FAbs, [value]) => {
                let value = self.double(value)?;
                Ok(Word::Register(self.magnitude(value)).into())
            }
            (FMulAdd, [a, b, c]) => {
                let (a, b, c) = (self.double(a)?, self.double(b)?, self.double(c)?);
                let product = self.float_binary(FMul, a, b);
                Ok(Word::Register(self.float_binary(FAdd, product, c)).into())
            }
            (_, args) => {
                let ints: Result<Vec<Int>> = args.iter().map(|arg| self.int(arg)).collect();
                let known = ints.ok().and_then(|ints| self.arithmetic(builtin, &ints, result));
                let name = call.direct().map_or("", |callee| self.module.functions[callee].name());
                known.map_or_else(|| unsupported(format!("the intrinsic @{name}")), Ok)
            }
        }
    }

    fn memory_routine(&mut self, name: &str, operands: [&Operand; 3]) -> Result<Value> {
        let mut args = [Word::Constant(0); 3];
        for (arg, operand) in args.iter_mut().zip(operands) {
            *arg = self.value(operand)?.first().copied().unwrap_or(*arg);
        }
        self.call_runtime(name, &args, &Type::Void)
    }

    fn arithmetic(&mut self, builtin: Builtin, args: &[Int], result: &Type) -> Option<Value> {
        use Builtin::*;
        let int = match (builtin, args) {
            (Abs, &[a, ..]) => self.absolute(a),
            (SMin, &[a, b]) => self.extreme(Slt, a, b),
            (SMax, &[a, b]) => self.extreme(Sgt, a, b),
            (UMin, &[a, b]) => self.extreme(Ult, a, b),
            (UMax, &[a, b]) => self.extreme(Ugt, a, b),
            (SCmp, &[a, b]) => self.three_way(Slt, a, b, result.int_bits()?),
            (UCmp, &[a, b]) => self.three_way(Ult, a, b, result.int_bits()?),
            (Fshl | Fshr, &[a, b, count]) => self.funnel(builtin == Fshl, a, b, count),
            (Ctpop, &[a]) => self.count_ones(a),
            (Ctlz, &[a, ..]) => self.leading_zeros(a),
            (Cttz, &[a, ..]) => {
                let (below, inverse) =
                    (self.binary_with(Sub, a, 1), self.binary_with(Xor, a, u64::MAX));
                let trailing = self.binary(And, below, inverse);
                self.count_ones(trailing)
            }
            (Bswap, &[a]) => self.reverse(a, 8),
            (BitReverse, &[a]) => self.reverse(a, 1),
            (SAddSat | SSubSat | UAddSat | USubSat, &[a, b]) => self.saturate(builtin, a, b)?,
            (_, &[a, b]) => {
                let (wrapped, overflow) = self.with_overflow(builtin, a, b)?;
                let mut pair = Value::from(wrapped);
                pair.push(overflow.low);
                return Some(pair);
            }
            _ => return None,
        };
        Some(int.into())
    }

    fn zero_like(&self, int: Int) -> Int {
        self.constant(int.bits, 0)
    }

    fn absolute(&mut self, a: Int) -> Int {
        let negated = self.binary(Sub, self.zero_like(a), a);
        let negative = self.compare(Slt, a, self.zero_like(a));
        self.choose(negative, negated, a)
    }

    fn extreme(&mut self, better: IntPredicate, a: Int, b: Int) -> Int {
        let first = self.compare(better, a, b);
        self.choose(first, a, b)
    }

    fn three_way(&mut self, less: IntPredicate, a: Int, b: Int, bits: u32) -> Int {
        let (above, below) = (self.test(less, b, a), self.test(less, a, b));
        let (above, below) = (self.resize(above, bits), self.resize(below, bits));
        self.binary(Sub, above, below)
    }

    fn funnel(&mut self, left: bool, high: Int, low: Int, count: Int) -> Int {
        let bits = u64::from(high.bits);
        let count = if bits.is_power_of_two() {
            self.binary_with(And, count, bits - 1)
        } else {
            self.binary_with(URem, count, bits)
        };
        let rest = self.binary(Sub, self.constant(high.bits, bits), count);
        let (up, down, unshifted) = if left { (count, rest, high) } else { (rest, count, low) };
        let (upper, lower) = (self.binary(Shl, high, up), self.binary(LShr, low, down));
        let joined = self.binary(Or, upper, lower);
        let whole_turn = self.compare(Eq, count, self.zero_like(count));
        self.choose(whole_turn, unshifted, joined)
    }

    /// Splits into runs of `run` bits: the even runs, and the odd runs moved down onto them.
    fn halves(&mut self, a: Int, run: u32) -> (Int, Int) {
        let odd = self.binary_with(LShr, a, run.into());
        (self.binary_with(And, a, stripes(run)), self.binary_with(And, odd, stripes(run)))
    }

    fn count_ones(&mut self, a: Int) -> Int {
        let mut sums = self.resize(a, a.container());
        for run in (0..a.container().ilog2()).map(|step| 1 << step) {
            let (even, odd) = self.halves(sums, run);
            sums = self.binary(Add, even, odd);
        }
        self.resize(sums, a.bits)
    }

    fn leading_zeros(&mut self, a: Int) -> Int {
        let mut smeared = a;
        for distance in (0..6).map(|step| 1 << step).filter(|&distance| distance < a.bits) {
            let lower = self.binary_with(LShr, smeared, distance.into());
            smeared = self.binary(Or, smeared, lower);
        }
        let leading = self.binary_with(Xor, smeared, u64::MAX);
        self.count_ones(leading)
    }

    /// Reverses the order of the pieces of `unit` bits.
    fn reverse(&mut self, a: Int, unit: u32) -> Int {
        let mut wide = self.resize(a, a.container());
        for run in (unit.ilog2()..a.container().ilog2()).map(|step| 1 << step) {
            let (even, odd) = self.halves(wide, run);
            let raised = self.binary_with(Shl, even, run.into());
            wide = self.binary(Or, raised, odd);
        }
        let lowered = self.binary_with(LShr, wide, (a.container() - a.bits).into());
        self.resize(lowered, a.bits)
    }

    fn saturate(&mut self, builtin: Builtin, a: Int, b: Int) -> Option<Int> {
        let (checked, limit) = match builtin {
            Builtin::UAddSat => (Builtin::UAddOverflow, self.constant(a.bits, u64::MAX)),
            Builtin::USubSat => (Builtin::USubOverflow, self.zero_like(a)),
            Builtin::SAddSat => (Builtin::SAddOverflow, self.signed_limit(a)),
            _ => (Builtin::SSubOverflow, self.signed_limit(a)),
        };
        let (wrapped, overflow) = self.with_overflow(checked, a, b)?;
        let overflowed = self.is_set(overflow);
        Some(self.choose(overflowed, limit, wrapped))
    }

    /// The extreme value that has the sign of `a`. As an unsigned number it is also its magnitude.
    fn signed_limit(&mut self, a: Int) -> Int {
        let sign = self.binary_with(LShr, a, (a.bits - 1).into());
        self.binary_with(Add, sign, low_mask(a.bits) >> 1)
    }

    fn with_overflow(&mut self, builtin: Builtin, a: Int, b: Int) -> Option<(Int, Int)> {
        use Builtin::*;
        let op = match builtin {
            SAddOverflow | UAddOverflow => Add,
            SSubOverflow | USubOverflow => Sub,
            SMulOverflow | UMulOverflow => Mul,
            _ => return None,
        };
        let wrapped = self.binary(op, a, b);
        let overflow = match builtin {
            UAddOverflow => self.test(Ult, wrapped, a),
            USubOverflow => self.test(Ult, a, b),
            UMulOverflow => self.product_exceeds(a, b, self.constant(a.bits, u64::MAX)),
            SMulOverflow => {
                let signs = self.binary(Xor, a, b);
                let (a, b, limit) = (self.absolute(a), self.absolute(b), self.signed_limit(signs));
                self.product_exceeds(a, b, limit)
            }
            // Without overflow, the result is below `a` exactly if `b` pulls it down.
            _ => {
                let pulls_down = self.test(if op == Add { Slt } else { Sgt }, b, self.zero_like(b));
                let went_down = self.test(Slt, wrapped, a);
                self.binary(Xor, pulls_down, went_down)
            }
        };
        Some((wrapped, overflow))
    }

    /// Whether the true product of two unsigned numbers is above `limit`.
    fn product_exceeds(&mut self, a: Int, b: Int, limit: Int) -> Int {
        let divisor = self.extreme(Ugt, a, self.constant(a.bits, 1));
        let largest = self.binary(UDiv, limit, divisor);
        let (too_large, nonzero) =
            (self.test(Ugt, b, largest), self.test(Ne, a, self.zero_like(a)));
        self.binary(And, too_large, nonzero)
    }
}
