//! Calls in both directions by each calling convention, against LLVM's own lowering of it.

use ehfuzz_emu::ValueType::{F64, I32, I64, Ptr};
use ehfuzz_emu::{
    Argument, Convention, Emulator, Externals, HostCall, Image, Import, Options, Outcome,
    ParamAttributes, Reply, Run, Signature, ValueType,
};

use crate::support::*;

const PLAIN: ParamAttributes =
    ParamAttributes { in_register: false, struct_return: false, by_value: None };
const INREG: ParamAttributes = ParamAttributes { in_register: true, ..PLAIN };
const SRET: ParamAttributes = ParamAttributes { struct_return: true, ..PLAIN };
const BYVAL: ParamAttributes = ParamAttributes { by_value: Some((12, 4)), ..PLAIN };

const CONVENTIONS: [(&str, &str, Convention); 10] = [
    (X86, "ccc", Convention::Cdecl),
    (X86, "x86_stdcallcc", Convention::Stdcall),
    (X86, "x86_thiscallcc", Convention::Thiscall),
    (X86, "x86_fastcallcc", Convention::Fastcall),
    (X86, "x86_vectorcallcc", Convention::Vectorcall),
    (X64, "x86_thiscallcc", Convention::Thiscall),
    (X64, "x86_fastcallcc", Convention::Fastcall),
    (X64, "x86_vectorcallcc", Convention::Vectorcall),
    (X64, "x86_64_sysvcc", Convention::SysV),
    (X64, "win64cc", Convention::Win64),
];

fn type_name(ty: ValueType) -> &'static str {
    match ty {
        I32 => "i32",
        I64 => "i64",
        Ptr => "ptr",
        F64 => "double",
    }
}

/// Functions `inN` that pass their arguments on to `outN`, through the default convention.
fn forwarders(keyword: &str, signatures: &[Signature]) -> String {
    let forwarder = |(index, signature): (usize, &Signature)| {
        let list = |with_attributes: bool| {
            let parameter = |(at, (&ty, &attributes)): (usize, (&ValueType, &ParamAttributes))| {
                let text = match attributes {
                    INREG if with_attributes => "inreg",
                    SRET if with_attributes => "sret(i32)",
                    BYVAL if with_attributes => "byval([3 x i32]) align 4",
                    _ => "",
                };
                format!("{} {text} %a{at}", type_name(ty))
            };
            let all = signature.params.iter().zip(&signature.attributes).enumerate();
            all.map(parameter).collect::<Vec<_>>().join(", ")
        };
        let ty = match (signature.result, signature.second_result) {
            (None, _) => "void".to_owned(),
            (Some(first), None) => type_name(first).to_owned(),
            (Some(first), Some(second)) => {
                format!("{{{}, {}}}", type_name(first), type_name(second))
            }
        };
        let (set, result) = if ty == "void" { ("", "") } else { ("%r =", "%r") };
        let inreg = if signature.result_in_register { "inreg" } else { "" };
        let (own, plain) = (list(true), list(false));
        format!(
            "declare {keyword} {inreg} {ty} @out{index}({own})
             define {keyword} {inreg} {ty} @in{index}({own}) #0 {{
               {set} call {ty} @middle{index}({plain})
               ret {ty} {result}
             }}
             define {ty} @middle{index}({plain}) #0 {{
               {set} call {keyword} {inreg} {ty} @out{index}({own})
               ret {ty} {result}
             }}\n"
        )
    };
    let text: String = signatures.iter().enumerate().map(forwarder).collect();
    text + r#"attributes #0 = { noinline uwtable "target-features"="+sse2" }"#
}

#[test]
fn values_survive_a_call_into_the_guest_and_out_again() {
    const BYTES: &[u8] = b"twelve bytes";
    for (triple, keyword, convention) in CONVENTIONS {
        let signature = |params: &[(ValueType, ParamAttributes)], result| {
            let (params, attributes) = params.iter().copied().unzip();
            Signature { params, attributes, result, convention, ..Signature::default() }
        };
        let many = |attributes| {
            [I32, F64, I64, F64, F64, F64, I32]
                .repeat(3)
                .into_iter()
                .map(|ty| (ty, attributes))
                .collect::<Vec<_>>()
        };
        let signatures = [
            signature(&many(PLAIN), Some(F64)),
            signature(&many(INREG), Some(I64)),
            Signature {
                result_in_register: true,
                ..signature(&[(I32, PLAIN), (I32, INREG)], Some(F64))
            },
            signature(&[(Ptr, SRET), (I32, INREG), (F64, PLAIN)], None),
            Signature {
                second_result: Some(I32),
                ..signature(&[(I32, PLAIN), (Ptr, BYVAL), (I32, PLAIN)], Some(I32))
            },
        ];
        let import = |(index, signature): (usize, &Signature)| Import {
            name: format!("out{index}"),
            signature: signature.clone(),
        };
        let externals = Externals {
            imports: signatures.iter().enumerate().map(import).collect(),
            conventions: (0..signatures.len())
                .map(|index| (format!("in{index}"), convention))
                .collect(),
            ..Externals::default()
        };
        let object = compile(triple, "ir", &[], &forwarders(keyword, &signatures));
        let image = Image::link(&objects(&[&object]), &externals).unwrap();
        let mut emulator = Emulator::new();
        let mut process = emulator.load(&image, &audited()).unwrap();
        for (index, signature) in signatures.iter().enumerate() {
            let context = format!("{triple} {keyword} {index}");
            let argument = |(at, ty): (u64, &ValueType)| match ty {
                Ptr => Argument::Buffer(BYTES),
                I32 => Argument::Bits(at),
                I64 | F64 => Argument::Bits(0x4000_0000_0000_0000 | at << 32 | at),
            };
            let args: Vec<_> = (1..).zip(&signature.params).map(argument).collect();
            let result = if signature.result == Some(I32) { 7 } else { 2.5f64.to_bits() };
            let mut host = |call: HostCall<'_>| {
                for (given, &seen) in args.iter().zip(call.args) {
                    match *given {
                        Argument::Bits(bits) => assert_eq!(seen, bits, "{context}"),
                        Argument::Buffer(bytes) => {
                            assert_eq!(call.memory.read(seen, 12), Some(bytes), "{context}")
                        }
                    }
                }
                Reply::ReturnPair(result, 8)
            };
            let run = process.call(&format!("in{index}"), signature, &args, &mut host).unwrap();
            let expected = (
                Outcome::Returned(signature.result.map_or(0, |_| result)),
                signature.second_result.map(|_| 8),
                vec![],
            );
            assert_eq!((run.outcome, run.second_result, run.violations), expected, "{context}");
        }
    }
}

/// Calls an x64 `f`, which may call `step`, of the convention `import`.
fn run_assembly(code: &str, import: Convention, conventions: &[(&str, Convention)]) -> Run {
    let signature = Signature { convention: import, ..Signature::default() };
    let externals = Externals {
        imports: vec![Import { name: "step".into(), signature }],
        conventions: conventions.iter().map(|&(name, it)| (name.to_owned(), it)).collect(),
        ..Externals::default()
    };
    let object = assemble(X64, &format!(".globl f\nf: {code}"));
    let image = Image::link(&objects(&[&object]), &externals).unwrap();
    let mut emulator = Emulator::new();
    let mut process = emulator.load(&image, &Options::default()).unwrap();
    process.call("f", &Signature::default(), &[], &mut |_: HostCall<'_>| Reply::Return(0)).unwrap()
}

#[test]
fn each_convention_owes_its_own_registers() {
    let check = |code, import, own| violations(&run_assembly(code, import, &[("f", own)]));
    let (default, call) = (Convention::Cdecl, "sub rsp, 40; call step; add rsp, 40; ret");
    assert_eq!(check("inc rsi; ret", default, default), ["callee-saved"]);
    assert_eq!(check("inc rsi; ret", default, Convention::SysV), [""; 0]);
    assert_eq!(check("inc rbx; ret", default, Convention::SysV), ["callee-saved"]);
    assert_eq!(check("inc rbx; ret", default, Convention::Unknown), [""; 0]);
    let trusts_rsi = "push rsi; sub rsp, 32; xor esi, esi; call step; test rsi, rsi; jz 1f; ud2; 1: add rsp, 32; pop rsi; ret";
    assert_eq!(run_assembly(trusts_rsi, default, &[]).outcome, Outcome::Returned(0));
    assert_eq!(failure(&run_assembly(trusts_rsi, Convention::SysV, &[])).0.kind(), "trap");
    assert_eq!(failure(&run_assembly(call, Convention::Unknown, &[])).0.kind(), "unsupported");
}

#[test]
fn the_host_reads_and_writes_memory_during_a_call() {
    let source = "char *step(int *); const int fixed = 1; int f(char *in) { int n = 3; char *p = step(&n); return n + *in + *p; }";
    let signature =
        |result| Signature { params: vec![Ptr], result: Some(result), ..Signature::default() };
    let externals = Externals {
        imports: vec![Import { name: "step".into(), signature: signature(Ptr) }],
        ..Externals::default()
    };
    let image = Image::link(&objects(&[&compile(X86, "c", &["-O2"], source)]), &externals).unwrap();
    let mut host = |mut call: HostCall<'_>| {
        assert_eq!(call.memory.read(call.args[0], 4), Some(&[3, 0, 0, 0][..]));
        assert!(
            call.memory.write(call.args[0], &[4]) && call.memory.write(call.entry_args[0], &[20])
        );
        assert!(!call.memory.write(call.image.address_of("fixed").unwrap(), &[0]));
        assert_eq!(call.memory.read(8, 1), None);
        Reply::Return(call.memory.allocate(&[100]).filter(|address| address % 64 == 0).unwrap())
    };
    let mut emulator = Emulator::new();
    let mut process = emulator.load(&image, &Options::default()).unwrap();
    let run = process.call("f", &signature(I32), &[Argument::Buffer(&[0])], &mut host).unwrap();
    assert_eq!(run.outcome, Outcome::Returned(124));
    assert_eq!(process.read(run.entry_args[0], 1), Some(&[20][..]));
}
