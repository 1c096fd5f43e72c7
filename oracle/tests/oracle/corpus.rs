//! The case programs, joined with their drivers, print what native builds of them printed.

use std::fs;
use std::path::Path;

use ehfuzz_ir::{Constant, Module, Operand};
use ehfuzz_oracle::{Event, Pointer, Schedule, Value};

use crate::{GNU, X64, X86, clang, interpreter};

/// Makes each format an external array, so that a trace names it.
fn name_formats(module: &mut Module) {
    for (id, global) in module.globals.iter_mut() {
        if matches!(&global.init, Some(Operand::Const(it)) if matches!(**it, Constant::Bytes(_))) {
            global.symbol = ehfuzz_ir::Symbol::new(format!("format.{id}"));
        }
    }
}

fn printed(module: &Module, event: &Event) -> String {
    let Some(Value::Pointer(Pointer::Symbol(name, 0))) = event.args.first() else {
        return String::new();
    };
    let init = &module.globals[module.global_named(name).unwrap()].init;
    let Some(Operand::Const(constant)) = init else { panic!("{name} is no string") };
    let Constant::Bytes(bytes) = &**constant else { panic!("{name} is no string") };
    let format = str::from_utf8(bytes).unwrap().trim_end_matches('\0');
    let Some(&Value::Int { bits, .. }) = event.args.get(1) else { return format.to_owned() };
    (format.replace("%02d", &format!("{bits:02}")))
        .replace("%d", &(bits as i32).to_string())
        .replace("%x", &format!("{bits:x}"))
}

fn check(folder: &str, extension: &str, language: &str, triple: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpus").join(folder);
    let read = |path: &Path| fs::read_to_string(path).unwrap().replace("#include \"case.h\"", "");
    let header = read(&folder.join("case.h"));
    let driver = read(&folder.join("driver").with_extension(extension));
    let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<_> =
        files.filter(|it| it.extension().is_some_and(|it| it == "expected")).collect();
    assert!(cases.len() >= 7);
    for case in cases {
        // Inlining `step` would show the optimiser which calls throw.
        let opaque = "__attribute__((noinline, optnone))";
        let driver = driver.replace("void step(", &format!("{opaque} void step("));
        let source = format!("{header}{}{driver}", read(&case.with_extension(extension)));
        for level in ["-O0", "-O2"] {
            let mut module = clang(triple, language, &[level, "-fno-builtin-printf"], &source);
            name_formats(&mut module);
            let context = format!("{} at {level} for {triple}", case.display());
            let run = interpreter(&module).run("main", &Schedule::default());
            let trace = run.result.unwrap_or_else(|stop| panic!("{context}: {stop}"));
            let output: String = trace.events.iter().map(|it| printed(&module, it)).collect();
            let own =
                Some(case.with_extension("x86-output")).filter(|it| triple == X86 && it.exists());
            assert_eq!(output, read(own.as_ref().unwrap_or(&case)), "{context}");
        }
    }
}

#[test]
fn cxx_on_x64() {
    check("cxx", "cpp", "c++", X64);
}

#[test]
fn cxx_on_x86() {
    check("cxx", "cpp", "c++", X86);
}

#[test]
fn cxx_on_gnu() {
    check("cxx", "cpp", "c++", GNU);
}

#[test]
fn seh_on_x64() {
    check("seh", "c", "c", X64);
}

#[test]
fn seh_on_x86() {
    check("seh", "c", "c", X86);
}
