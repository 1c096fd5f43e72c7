//! Every operation at many widths on both architectures, against Rust's own arithmetic.

use std::fmt::Write;

use ehfuzz_compiler::{Options, Strategy};
use ehfuzz_emu::{Argument, Emulator, HostCall, Outcome, Reply, Signature, ValueType};

use crate::{MSVC, build, link, parse};

/// Two operands of one width, read both ways.
#[derive(Clone, Copy)]
struct Pair {
    bits: u32,
    a: i128,
    b: i128,
    sa: i128,
    sb: i128,
}

impl Pair {
    fn new(bits: u32, a: u64, b: u64) -> Pair {
        let unsigned = |x: u64| i128::from(x << (64 - bits) >> (64 - bits));
        let signed = |x: u64| i128::from((x as i64) << (64 - bits) >> (64 - bits));
        Pair { bits, a: unsigned(a), b: unsigned(b), sa: signed(a), sb: signed(b) }
    }

    fn clamp_signed(self, x: i128) -> i128 {
        x.clamp(-1 << (self.bits - 1), (1 << (self.bits - 1)) - 1)
    }

    fn clamp_unsigned(self, x: i128) -> i128 {
        x.clamp(0, (1 << self.bits) - 1)
    }

    fn shift(self) -> Option<u32> {
        (self.b < self.bits.into()).then_some(self.b as u32)
    }

    fn divides_signed(self) -> bool {
        self.sb != 0 && self.clamp_signed(self.sa / self.sb) == self.sa / self.sb
    }

    fn joined(self) -> u128 {
        (self.a as u128) << self.bits | self.b as u128
    }

    fn count(self) -> u32 {
        (self.b % i128::from(self.bits)) as u32
    }
}

/// The IR that computes `%r` from `%a` and `%b`, all of type `T`; and the result, if it is defined.
type Case = (String, fn(Pair) -> Option<i128>);

#[rustfmt::skip]
fn integer_cases() -> Vec<Case> {
    let op = |name: &str| format!("%r = {name} T %a, %b");
    let flag = |test: &str| format!("{test}\n%r = select i1 %c, T -1, T 0");
    let icmp = |name: &str| flag(&format!("%c = icmp {name} T %a, %b"));
    let call = |name: &str, rest: &str| format!("%r = call T @llvm.{name}.T(T %a{rest})");
    let checked = |name: &str| flag(&format!("%p = call {{T, i1}} @llvm.{name}.with.overflow.T(T %a, T %b)\n%c = extractvalue {{T, i1}} %p, 1"));
    let through_double = |to: &str, from: &str| format!("%d = {to} T %a to double\n%h = fmul double %d, 0.5\n%r = {from} double %h to T");
    fn mask(holds: bool) -> Option<i128> { Some(-i128::from(holds)) }
    vec![
        (op("add"), |p| Some(p.a + p.b)), (op("sub"), |p| Some(p.a - p.b)), (op("mul"), |p| Some(p.sa * p.sb)),
        (op("and"), |p| Some(p.a & p.b)), (op("or"), |p| Some(p.a | p.b)), (op("xor"), |p| Some(p.a ^ p.b)),
        (op("udiv"), |p| p.a.checked_div(p.b)), (op("urem"), |p| p.a.checked_rem(p.b)),
        (op("sdiv"), |p| p.divides_signed().then(|| p.sa / p.sb)), (op("srem"), |p| p.divides_signed().then(|| p.sa % p.sb)),
        (op("shl"), |p| Some(p.a << p.shift()?)), (op("lshr"), |p| Some(p.a >> p.shift()?)), (op("ashr"), |p| Some(p.sa >> p.shift()?)),
        (icmp("eq"), |p| mask(p.a == p.b)), (icmp("ne"), |p| mask(p.a != p.b)),
        (icmp("ult"), |p| mask(p.a < p.b)), (icmp("ule"), |p| mask(p.a <= p.b)),
        (icmp("ugt"), |p| mask(p.a > p.b)), (icmp("uge"), |p| mask(p.a >= p.b)),
        (icmp("slt"), |p| mask(p.sa < p.sb)), (icmp("sle"), |p| mask(p.sa <= p.sb)),
        (icmp("sgt"), |p| mask(p.sa > p.sb)), (icmp("sge"), |p| mask(p.sa >= p.sb)),
        (call("abs", ", i1 false"), |p| Some(p.sa.abs())),
        (call("smin", ", T %b"), |p| Some(p.sa.min(p.sb))), (call("umax", ", T %b"), |p| Some(p.a.max(p.b))),
        (call("ctpop", ""), |p| Some(p.a.count_ones().into())),
        (call("ctlz", ", i1 false"), |p| Some((p.a.leading_zeros() + p.bits - 128).into())),
        (call("cttz", ", i1 false"), |p| Some(p.a.trailing_zeros().min(p.bits).into())),
        (call("bitreverse", ""), |p| Some(((p.a as u64).reverse_bits() >> (64 - p.bits)).into())),
        (call("fshl", ", T %b, T %b"), |p| Some((p.joined() << p.count() >> p.bits) as i128)),
        (call("fshr", ", T %b, T %b"), |p| Some((p.joined() >> p.count()) as i128)),
        (call("sadd.sat", ", T %b"), |p| Some(p.clamp_signed(p.sa + p.sb))), (call("ssub.sat", ", T %b"), |p| Some(p.clamp_signed(p.sa - p.sb))),
        (call("uadd.sat", ", T %b"), |p| Some(p.clamp_unsigned(p.a + p.b))), (call("usub.sat", ", T %b"), |p| Some(p.clamp_unsigned(p.a - p.b))),
        (checked("smul"), |p| mask(p.clamp_signed(p.sa * p.sb) != p.sa * p.sb)),
        (checked("umul"), |p| mask((p.a as u128 * p.b as u128) >> p.bits != 0)),
        (flag("%t = call i8 @llvm.scmp.i8.T(T %a, T %b)\n%c = icmp eq i8 %t, -1"), |p| mask(p.sa < p.sb)),
        (through_double("sitofp", "fptosi"), |p| Some((p.sa as f64 * 0.5) as i128)),
        (through_double("uitofp", "fptoui"), |p| Some((p.a as f64 * 0.5) as i128)),
        ("%m = alloca [2 x i64]\nstore [2 x i64] zeroinitializer, ptr %m\nstore T %a, ptr %m\n%r = load T, ptr %m".into(), |p| Some(p.a)),
    ]
}

const INPUTS: [u64; 12] = [
    0,
    1,
    3,
    31,
    33,
    0x80,
    0xffff_ffff,
    0x1_8000_0000,
    0x1234_5678_9abc_def1,
    1 << 63,
    u64::MAX >> 1,
    u64::MAX,
];

/// Declares the intrinsic that a line calls, with its arguments' types.
fn declaration(line: &str) -> Option<String> {
    let (_, call) = line.split_once("call ")?;
    let (head, args) = call.trim_end_matches(')').split_once('(')?;
    let types: Vec<_> = args.split(", ").filter_map(|arg| arg.split(' ').next()).collect();
    Some(format!("declare {head}({})\n", types.join(", ")))
}

/// Checks bodies that compute the `i64` `%z` from the `i64`s `%x` and `%y`.
fn check(bodies: &[String], inputs: &[u64], expected: impl Fn(usize, u64, u64) -> Option<u64>) {
    let declarations: std::collections::BTreeSet<_> =
        bodies.iter().flat_map(|body| body.lines()).filter_map(declaration).collect();
    let mut text: String = declarations.into_iter().collect();
    for (index, body) in bodies.iter().enumerate() {
        writeln!(text, "define i64 @f{index}(i64 %x, i64 %y) {{\n{body}\nret i64 %z\n}}").unwrap();
    }
    let signature = Signature {
        params: vec![ValueType::I64; 2],
        result: Some(ValueType::I64),
        ..Signature::default()
    };
    let mut emulator = Emulator::new();
    for target in MSVC {
        let image = link(&[&build(&parse(&text), &Options::new(target, Strategy::InFrame))]);
        let mut process = emulator.load(&image, &ehfuzz_emu::Options::default()).unwrap();
        for (index, body) in bodies.iter().enumerate() {
            for (x, y) in inputs.iter().flat_map(|&x| inputs.iter().map(move |&y| (x, y))) {
                let Some(want) = expected(index, x, y) else { continue };
                let args = [Argument::Bits(x), Argument::Bits(y)];
                let run = process
                    .call(&format!("f{index}"), &signature, &args, &mut |_: HostCall<'_>| {
                        Reply::End
                    })
                    .unwrap();
                assert_eq!(
                    run.outcome,
                    Outcome::Returned(want),
                    "{target:?} with {x:#x}, {y:#x}:\n{body}"
                );
            }
        }
    }
}

#[test]
fn integers_of_every_shape() {
    let cases = integer_cases();
    for bits in [1, 5, 8, 16, 24, 32, 33, 56, 64] {
        let (narrow, widen) = if bits == 64 { ("bitcast", "bitcast") } else { ("trunc", "sext") };
        let body = |(text, _): &Case| {
            let body = format!(
                "%a = {narrow} i64 %x to T\n%b = {narrow} i64 %y to T\n{text}\n%z = {widen} T %r to i64"
            );
            body.replace('T', &format!("i{bits}"))
        };
        check(&cases.iter().map(body).collect::<Vec<_>>(), &INPUTS, |index, x, y| {
            let result = cases[index].1(Pair::new(bits, x, y))?;
            Some(Pair::new(bits, result as u64, 0).sa as u64)
        });
    }
}

#[test]
fn doubles() {
    type Case = (String, fn(f64, f64) -> Option<u64>);
    fn bits(value: f64) -> Option<u64> {
        (!value.is_nan()).then(|| value.to_bits())
    }
    let op = |text: &str| format!("%r = {text}\n%z = bitcast double %r to i64");
    let fcmp = |name: &str| format!("%c = fcmp {name} double %a, %b\n%z = zext i1 %c to i64");
    #[rustfmt::skip]
    let cases: Vec<Case> = vec![
        (op("fadd double %a, %b"), |a, b| bits(a + b)), (op("fdiv double %a, %b"), |a, b| bits(a / b)),
        (op("frem double %a, %b"), |a, b| bits(a % b)), (op("fneg double %a"), |a, _| bits(-a)),
        (op("call double @llvm.fabs.f64(double %a)"), |a, _| bits(a.abs())),
        (format!("%c = icmp ult i64 %x, %y\n{}", op("select i1 %c, double %a, double %b")), |a, b| Some(a.to_bits().min(b.to_bits()))),
        ("%z = fptoui double %a to i64".into(), |a, _| (0.0..1.8e19).contains(&a).then_some(a as u64)),
        ("%z = call i64 @llvm.bswap.i64(i64 %x)".into(), |a, _| Some(a.to_bits().swap_bytes())),
        (fcmp("oeq"), |a, b| Some((a == b).into())), (fcmp("une"), |a, b| Some((a != b).into())),
        (fcmp("olt"), |a, b| Some((a < b).into())), (fcmp("oge"), |a, b| Some((a >= b).into())),
        (fcmp("one"), |a, b| Some(a.partial_cmp(&b).is_some_and(|order| order.is_ne()).into())),
        (fcmp("ugt"), |a, b| Some(a.partial_cmp(&b).is_none_or(|order| order.is_gt()).into())),
        (fcmp("ule"), |a, b| Some(a.partial_cmp(&b).is_none_or(|order| order.is_le()).into())),
        (fcmp("uno"), |a, b| Some(a.partial_cmp(&b).is_none().into())),
    ];
    let body = |(text, _): &Case| {
        format!("%a = bitcast i64 %x to double\n%b = bitcast i64 %y to double\n{text}")
    };
    let inputs =
        [0.0, -0.0, 1.5, -7.25, 1e19, 1e300, 3e-5, f64::INFINITY, f64::NAN].map(f64::to_bits);
    check(&cases.iter().map(body).collect::<Vec<_>>(), &inputs, |index, x, y| {
        cases[index].1(f64::from_bits(x), f64::from_bits(y))
    });
}
