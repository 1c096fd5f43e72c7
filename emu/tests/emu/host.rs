//! Calls into the guest, and the guest's calls to the host.

use ehfuzz_emu::Convention::{Cdecl, Stdcall, Thiscall};
use ehfuzz_emu::ValueType::{F64, I32, I64, Ptr};
use ehfuzz_emu::{
    Argument, Convention, Emulator, Error, Escaped, Externals, HostCall, Image, Import, Options,
    Outcome, Reply, Signature, ValueType,
};

use crate::support::*;

fn signature(params: &[ValueType], result: Option<ValueType>, convention: Convention) -> Signature {
    Signature { params: params.to_vec(), result, convention, ..Signature::default() }
}

fn link_with(object: &[u8], imports: &[(&str, &Signature)], data: &[&str]) -> Image {
    let import = |&(name, signature): &(&str, &Signature)| Import {
        name: name.into(),
        signature: signature.clone(),
    };
    let data = data.iter().map(|&name| (name.to_owned(), 4)).collect();
    Image::link(
        &objects(&[object]),
        &Externals { imports: imports.iter().map(import).collect(), data, ..Externals::default() },
    )
    .unwrap()
}

#[test]
fn arguments_and_results_travel_by_each_convention() {
    let conventions = [
        (X64, Cdecl, ""),
        (X86, Cdecl, ""),
        (X86, Stdcall, "__stdcall"),
        (X86, Thiscall, "__thiscall"),
    ];
    let results = [
        (I32, "int", 0xfedc_ba98),
        (I64, "long long", u64::MAX - 1),
        (F64, "double", 2.5f64.to_bits()),
    ];
    for (triple, convention, keyword) in conventions {
        for (kind, name, value) in results {
            let params = "char *p, double d, long long l, int i, double e, int j";
            let source = format!(
                "char text[8]; {name} {keyword} out({params});
                 {name} {keyword} in({params}) {{ out(text + 3, d, l, p[1], e, j); return out(0, d, l, i, e, j); }}"
            );
            let signature = signature(&[Ptr, F64, I64, I32, F64, I32], Some(kind), convention);
            let image =
                link_with(&compile(triple, "c", &["-O2"], &source), &[("out", &signature)], &[]);
            let bits = [1.5f64.to_bits(), 1 << 40, 0xffff_fffe, 0.25f64.to_bits(), 6];
            let args = [&[Argument::Buffer(&[8, 9])], &bits.map(Argument::Bits)[..]].concat();
            let mut seen = Vec::new();
            let mut host = |call: HostCall<'_>| {
                let place = call
                    .image
                    .locate(call.args[0])
                    .map(|(name, offset)| format!("{name}+{offset}"));
                seen.push((place, call.args[1..].to_vec()));
                Reply::Return(value)
            };
            let mut emulator = Emulator::new();
            let run = emulator
                .load(&image, &audited())
                .unwrap()
                .call("in", &signature, &args, &mut host)
                .unwrap();
            assert_eq!(
                (run.outcome, run.violations),
                (Outcome::Returned(value), vec![]),
                "{triple} {keyword} {name}"
            );
            let first = vec![bits[0], bits[1], 9, bits[3], bits[4]];
            assert_eq!(seen, [(Some("text+3".into()), first), (None, bits.to_vec())]);
        }
    }
}

const CATCHES: &str = r#"
    extern "C" { int step(); int cleanups = 10; }
    struct Count { ~Count() { cleanups++; } };
    extern "C" int f() { Count c; try { return step(); } catch (int n) { return -n; } }"#;

/// Calls `f`, whose one call gets `reply`. Gives the outcome and the global `cleanups`.
fn answer(triple: &str, language: &str, source: &str, replies: &[Reply]) -> Vec<(Outcome, u8)> {
    let signature = signature(&[], Some(I32), Cdecl);
    let image =
        link_with(&compile(triple, language, &["-O2"], source), &[("step", &signature)], &[]);
    let mut emulator = Emulator::new();
    let mut process = emulator.load(&image, &audited()).unwrap();
    let call = |reply: &Reply| {
        let run = process.call("f", &signature, &[], &mut |_: HostCall<'_>| reply.clone()).unwrap();
        assert_eq!(run.violations, []);
        (run.outcome, process.global("cleanups", 4).unwrap()[0])
    };
    replies.iter().map(call).collect()
}

#[test]
fn the_host_throws_and_globals_are_reset_between_calls() {
    for (triple, int) in [(X64, "??_R0H@8"), (X86, "??_R0H@8"), (GNU, "_ZTIi")] {
        let object = || vec![0xfb, 0xff, 0xff, 0xff];
        let throw = |name: Option<&str>| match (triple, name.map(String::from)) {
            (GNU, type_symbol) => Reply::ThrowGnu { type_symbol, object: object() },
            (_, type_symbol) => Reply::ThrowMsvc { type_symbol, object: object(), copy_size: 4 },
        };
        let escaped = |name: Option<&str>| {
            Outcome::Escaped(Escaped::Cxx { type_symbol: name.map(String::from), object: object() })
        };
        let raise = Reply::Raise { code: 9, resumed: 0 };
        let replies = [
            Reply::Return(3),
            throw(Some(int)),
            throw(None),
            throw(Some("other")),
            raise,
            Reply::End,
        ];
        let expected = [
            (Outcome::Returned(3), 11),
            (Outcome::Returned(5), 11),
            (escaped(None), 11),
            (escaped(Some("other")), 11),
            (Outcome::Escaped(Escaped::Seh { code: 9 }), 10),
            (Outcome::HostEnded, 10),
        ];
        assert_eq!(answer(triple, "c++", CATCHES, &replies), expected, "{triple}");
    }
}

#[test]
fn a_resumed_raise_returns_its_value() {
    let source = "int step(), cleanups;
        int f() { __try { __try { return step(); } __finally { cleanups++; } } __except (_exception_code() - 2) { return 0; } }";
    for triple in [X64, X86] {
        let replies = [1, 2, 3].map(|code| Reply::Raise { code, resumed: 8 });
        let outcomes = [
            Outcome::Returned(8),
            Outcome::Escaped(Escaped::Seh { code: 2 }),
            Outcome::Returned(0),
        ];
        assert_eq!(answer(triple, "c", source, &replies), outcomes.map(|outcome| (outcome, 1)));
    }
}

#[test]
fn supplied_descriptors_match_by_address_alone() {
    let source = r#"
        @A = external global i8
        @B = external global i8
        declare i32 @__CxxFrameHandler3(...)
        declare ptr @step()
        define i32 @f() personality ptr @__CxxFrameHandler3 {
          %buffer = invoke ptr @step() to label %done unwind label %pad
        pad:
          %switch = catchswitch within none [label %catch] unwind to caller
        catch:
          %token = catchpad within %switch [ptr @A, i32 0, ptr null]
          catchret from %token to label %caught
        caught:
          ret i32 1
        done:
          %value = load i32, ptr %buffer
          ret i32 %value
        }"#;
    let image = link_with(
        &compile(X64, "ir", &[], source),
        &[("step", &signature(&[], Some(Ptr), Cdecl))],
        &["A", "B"],
    );
    let mut emulator = Emulator::new();
    let mut process = emulator.load(&image, &Options::default()).unwrap();
    let entry = signature(&[], Some(I32), Cdecl);
    let mut call = |reply: Reply| {
        process.call("f", &entry, &[], &mut |_: HostCall<'_>| reply.clone()).unwrap().outcome
    };
    let throw = |name: &str| Reply::ThrowMsvc {
        type_symbol: Some(name.into()),
        object: vec![],
        copy_size: 0,
    };
    assert_eq!(call(throw("A")), Outcome::Returned(1));
    assert!(matches!(call(throw("B")), Outcome::Escaped(_)));
    assert_eq!(call(Reply::ReturnBuffer(vec![4, 0, 0, 0])), Outcome::Returned(4));
}

/// Unicorn on its own goes on running the code that it translated first. The loads also outlast an engine.
#[test]
fn each_load_runs_its_own_code() {
    let images =
        [1, 2].map(|n| link(&[&assemble(X64, &format!(".globl main\nmain: mov eax, {n}; ret"))]));
    let mut emulator = Emulator::new();
    for (image, expected) in images.iter().zip([1, 2]).cycle().take(2500) {
        let run = emulator.exec(image, &Options::default(), &mut std::io::sink()).unwrap();
        assert_eq!(run.outcome, Outcome::Returned(expected));
    }
}

#[test]
fn a_run_does_not_depend_on_the_one_before() {
    let source = ".globl f
        f: mov eax, 20000; jrcxz 1f; call __chkstk
        1: mov rax, [rsp - 64]; mov [rsp - 64], rcx; mov [rsp - 20000], rcx; ret";
    let image = link(&[&assemble(X64, source)]);
    let mut emulator = Emulator::new();
    let mut process = emulator.load(&image, &Options::default()).unwrap();
    let entry = signature(&[I64], Some(I64), Cdecl);
    let host = &mut |_: HostCall<'_>| Reply::End;
    let runs = [0, 1, 0, 1]
        .map(|probe| process.call("f", &entry, &[Argument::Bits(probe)], host).unwrap());
    assert_eq!(failure(&runs[0]).0.kind(), "skipped-guard-page");
    assert!(matches!(runs[1].outcome, Outcome::Returned(_)));
    assert_eq!(runs[..2], runs[2..]);

    assert_eq!(process.call("g", &entry, &[], host), Err(Error::NoSuchFunction("g".into())));
    assert_eq!(
        process.call("f", &entry, &[], host),
        Err(Error::ArgumentCount { expected: 1, given: 0 })
    );
}
