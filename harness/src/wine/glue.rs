//! The IR that joins one program to `driver.cpp`: its event functions, symbols and schedules.
//!
//! It is IR and not C so that LLVM decorates the names and applies the calling conventions.

use std::fmt::Write;

use ehfuzz_ir::{CallConv, DataLayout, GlobalKind, Linkage, Module, Signature, Type};
use ehfuzz_oracle::{Answer, Input, Recorder};

use crate::case::{Case, Expectation};

/// The values of `Action` in the driver.
const RETURN: u64 = 0;
const THROW: u64 = 1;
const RAISE: u64 = 2;
const END: u64 = 3;
const UNNAMED_TYPE: u64 = u64::MAX;

/// A variable that the driver knows the address of.
pub(super) struct Symbol {
    pub name: String,
    /// Its size if the program may write it, else 0.
    writable_bytes: u64,
}

/// Makes every variable external, so that the driver can reset it, throw it and name it.
pub(super) fn expose(module: &mut Module) {
    for global in module.globals.values_mut().filter(|it| it.symbol.linkage.is_local()) {
        global.symbol.linkage = Linkage::External;
    }
}

pub(super) fn symbols(case: &Case) -> Vec<Symbol> {
    let layout = DataLayout::of(case.recipe.target);
    let own =
        (case.module.globals.values()).filter(|it| it.init.is_some() || is_type(&it.symbol.name));
    own.map(|global| {
        let writable = global.kind == GlobalKind::Variable && !is_type(&global.symbol.name);
        let size = layout.size_of(&global.ty).filter(|_| writable);
        Symbol { name: global.symbol.name.clone(), writable_bytes: size.unwrap_or(0) }
    })
    .collect()
}

fn is_type(name: &str) -> bool {
    name.starts_with("??_R0") || name.starts_with("_ZTI")
}

/// The glue for a case with one entry; none if a schedule hands the program a buffer.
pub(super) fn glue(case: &Case, symbols: &[Symbol]) -> Option<String> {
    let mut text = "declare i64 @driver_event(i32, ptr, i32)\n".to_owned();
    for (index, event) in case.interface.events.iter().enumerate() {
        text += &event_function(index, &event.name, &event.signature);
    }
    let entry = &case.module.functions[case.expectations[0].entry];
    text += &entry_function(entry.name(), &entry.signature);

    let rows = symbols.iter().map(|symbol| {
        let _ = writeln!(text, "{} = external global i8", quoted(&symbol.name));
        format!("{{ ptr {}, i32 {} }}", quoted(&symbol.name), symbol.writable_bytes)
    });
    let rows = rows.collect();
    text += &table("glue_symbols", "{ ptr, i32 }", rows);

    let mut runs = Vec::new();
    for (index, run) in case.expectations.iter().enumerate() {
        let arguments = run
            .schedule
            .inputs(&case.module, entry, DataLayout::of(case.recipe.target))
            .into_iter()
            .map(|input| match input {
                Input::Bits(bits) => Some(bits.cast_signed().to_string()),
                Input::Buffer(_) => None,
            });
        text += &table(&format!("glue_arguments{index}"), "i64", arguments.collect::<Option<_>>()?);
        let answers = answers(case, run, symbols)?;
        let words = answers.as_flattened().iter().map(|word| word.cast_signed().to_string());
        text += &table(&format!("glue_answers{index}"), "i64", words.collect());
        let calls = answers.len();
        runs.push(format!(
            "{{ ptr @glue_arguments{index}, ptr @glue_answers{index}, i32 {calls} }}"
        ));
    }
    text += &table("glue_runs", "{ ptr, ptr, i32 }", runs);
    text += &format!("@glue_run_count = constant i32 {}\n", case.expectations.len());
    Some(text + &format!("@glue_symbol_count = constant i32 {}\n", symbols.len()))
}

/// What the schedule makes of each call that the run should make, as the driver's `Answer`.
fn answers(case: &Case, run: &Expectation, symbols: &[Symbol]) -> Option<Vec<[u64; 4]>> {
    let mut recorder = Recorder::new(&case.interface, &run.schedule);
    let answers = run.trace.events.iter().map(|event| {
        let function = case.interface.events.iter().position(|it| it.name == event.callee)?;
        Some(match recorder.call(function, &[], |_| None) {
            Answer::Return(bits) => [RETURN, bits, 0, 0],
            Answer::Throw { type_symbol, object, copy_size } => {
                let ty = symbols.iter().position(|it| Some(&it.name) == type_symbol.as_ref());
                let bits = u64::from_le_bytes(*object.first_chunk()?);
                [THROW, bits, ty.map_or(UNNAMED_TYPE, |index| index as u64), copy_size.into()]
            }
            Answer::Raise { code, resumed } => [RAISE, resumed, code.into(), 0],
            Answer::End => [END, 0, 0, 0],
            Answer::ReturnBuffer(_) => return None,
        })
    });
    answers.collect()
}

fn event_function(index: usize, name: &str, signature: &Signature) -> String {
    let count = signature.params.len();
    let params =
        signature.params.iter().enumerate().map(|(at, ty)| format!("{} %p{at}", machine(ty)));
    let (ret, params) = (machine(&signature.ret), params.collect::<Vec<_>>().join(", "));
    let head = format!("{} {ret} {}({params})", convention(signature), quoted(name));
    let mut text = format!("define {head} uwtable {{\n  %words = alloca i64, i32 {}\n", count + 1);
    for (at, ty) in signature.params.iter().enumerate() {
        text += &format!("  %at{at} = getelementptr i64, ptr %words, i32 {at}\n");
        text += &format!("  store {} %p{at}, ptr %at{at}\n", machine(ty));
    }
    text += &format!("  %bits = call i64 @driver_event(i32 {index}, ptr %words, i32 {count})\n");
    text + &match signature.ret {
        Type::Void => "  ret void\n}\n".to_owned(),
        _ => format!(
            "  store i64 %bits, ptr %words\n  %r = load {ret}, ptr %words\n  ret {ret} %r\n}}\n"
        ),
    }
}

fn entry_function(name: &str, signature: &Signature) -> String {
    let types: Vec<_> = signature.params.iter().map(machine).collect();
    let callee = format!("{} {} {}", convention(signature), machine(&signature.ret), quoted(name));
    let mut text = format!("declare {callee}({})\n", types.join(", "));
    text += "define i64 @glue_enter(ptr %words) uwtable {\n  %result = alloca i64\n";
    let mut arguments = Vec::new();
    for (at, ty) in types.iter().enumerate() {
        text += &format!("  %at{at} = getelementptr i64, ptr %words, i32 {at}\n");
        text += &format!("  %p{at} = load {ty}, ptr %at{at}\n");
        arguments.push(format!("{ty} %p{at}"));
    }
    let call = format!("call {callee}({})", arguments.join(", "));
    text += &match &signature.ret {
        Type::Void => format!("  {call}\n"),
        ty => format!("  %r = {call}\n  store {} %r, ptr %result\n", machine(ty)),
    };
    text + "  %bits = load i64, ptr %result\n  ret i64 %bits\n}\n"
}

/// The type in which a value travels. The recorder cuts off what lies above a narrow one.
fn machine(ty: &Type) -> &'static str {
    match ty {
        Type::Void => "void",
        Type::Int(..=32) => "i32",
        Type::Ptr => "ptr",
        Type::Double => "double",
        _ => "i64",
    }
}

fn convention(signature: &Signature) -> &'static str {
    match signature.conv {
        CallConv::StdCall => "x86_stdcallcc",
        CallConv::ThisCall => "x86_thiscallcc",
        _ => "ccc",
    }
}

fn table(name: &str, element: &str, rows: Vec<String>) -> String {
    let rows: Vec<_> = rows.iter().map(|row| format!("{element} {row}")).collect();
    format!("@{name} = constant [{} x {element}] [{}], align 8\n", rows.len(), rows.join(", "))
}

fn quoted(name: &str) -> String {
    format!("@\"{}\"", name.bytes().map(|byte| format!("\\{byte:02X}")).collect::<String>())
}
