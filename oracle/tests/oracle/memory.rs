//! Events read and write what has escaped, and no more.

use ehfuzz_oracle::{Address, Base, Datum, DifferenceClass, Refinement, Schedule, Script, Write};

use crate::{X64, interpreter, module, summary, throwing, unnamed};

const ITEMS: &str = "@g = global i32 0
    declare void @keep(ptr) nounwind
    declare void @look(ptr readonly captures(none)) nounwind
    declare void @quiet() memory(inaccessiblemem: readwrite)
    declare ptr @get()";

/// How `after` differs from `before` under `schedule`. Both are bodies of `@f(ptr PARAMETER %out)`.
fn judge(parameter: &str, [before, after]: [&str; 2], schedule: &Schedule) -> Option<String> {
    let [before, after] = [before, after].map(|body| {
        let body = body.replace(';', "\n");
        let entry = format!(
            "define void @f(ptr {parameter} %out) {{\n%x = alloca i32\n{body}\nret void }}"
        );
        module(X64, &format!("{ITEMS}\n{entry}"))
    });
    let first = interpreter(&before);
    let trace = first.run("f", schedule).result.unwrap();
    assert_eq!(first.transformed(&before).refines("f", schedule, &trace), Refinement::Holds);
    match first.transformed(&after).refines("f", schedule, &trace) {
        Refinement::Holds => None,
        Refinement::Differs(found) => Some(found.0.class().to_string()),
        Refinement::Undefined(_) => Some("undefined".to_owned()),
        Refinement::Unknown(stop) => panic!("{stop}"),
    }
}

fn reading() -> Schedule {
    Schedule { memory: Some(0), ..Schedule::default() }
}

fn scripted(script: Script) -> Schedule {
    Schedule { script: Some(Box::new(script)), ..Schedule::default() }
}

#[test]
fn a_store_that_a_call_could_read_must_stay() {
    let memory = Some(DifferenceClass::Memory.to_string());
    for (parameter, setup, place, call, is_seen) in [
        ("", "", "@g", "call void @step(i32 0)", true),
        ("", "", "@g", "call void @quiet()", false),
        ("", "", "%out", "call void @step(i32 0)", true),
        ("noalias", "", "%out", "call void @step(i32 0)", false),
        ("noalias", "call void @keep(ptr %out)", "%out", "call void @step(i32 0)", true),
        ("", "", "%x", "call void @step(i32 0)", false),
        ("", "", "%x", "call void @look(ptr %x)", true),
        ("", "call void @keep(ptr %x)", "%x", "call void @step(i32 0)", true),
        ("", "call void @look(ptr %x)", "%x", "call void @step(i32 0)", false),
        ("", "store ptr %x, ptr %out", "%x", "call void @step(i32 0)", true),
        ("", "%r = call ptr @get()", "%r", "call void @step(i32 0)", true),
    ] {
        let after = format!("{setup}; {call}; store i32 8, ptr {place}");
        let before = format!("{setup}; store i32 7, ptr {place}; {call}; store i32 8, ptr {place}");
        let found = judge(parameter, [&before, &after], &reading());
        assert_eq!(found, memory.clone().filter(|_| is_seen), "{parameter}: {before}");
        assert_eq!(judge(parameter, [&before, &after], &Schedule::default()), None);
    }
}

#[test]
fn the_caller_reads_its_buffer_unless_that_is_dead() {
    let bodies = [
        "store i32 7, ptr %out; call void @step(i32 0); store i32 8, ptr %out",
        "call void @step(i32 0); store i32 8, ptr %out",
    ];
    let throws = Schedule { memory: Some(0), ..throwing(&[(0, unnamed())]) };
    assert_eq!(judge("noalias", bodies, &throws).as_deref(), Some("memory"));
    assert_eq!(judge("noalias dead_on_unwind", bodies, &throws), None);
}

#[test]
fn a_load_must_see_what_a_call_wrote() {
    let differs = |call: &str| {
        let start = format!("store i32 77, ptr %x; call void @{call}(ptr %x)");
        let before = format!("{start}; %v = load i32, ptr %x; call void @step(i32 %v)");
        let after = format!("{start}; call void @step(i32 77)");
        let writing = |seed| Schedule { memory: Some(seed), ..Schedule::default() };
        (1..20).any(|seed| judge("", [&before, &after], &writing(seed)).is_some())
    };
    assert!(differs("keep") && !differs("look"));
}

#[test]
fn a_promise_that_a_pass_adds_binds_the_world_too() {
    let body = |attribute| {
        format!("store i32 7, ptr %x; call void @keep(ptr {attribute} %x); call void @step(i32 0)")
    };
    assert_eq!(
        judge("", [&body(""), &body("captures(none)")], &reading()).as_deref(),
        Some("undefined")
    );
    assert_eq!(judge("", [&body("captures(none)"), &body("")], &reading()), None);
}

#[test]
fn a_script_gives_pointers_poison_and_writes() {
    let module = module(
        X64,
        "declare void @fill(ptr) nounwind
         define i32 @f(ptr %p, i32 %n) {
           %q = load ptr, ptr %p
           %a = load i64, ptr %q
           call void @see(i64 %a)
           call void @fill(ptr %q)
           %b = load i64, ptr %q
           call void @see(i64 %b)
           ret i32 %n
         }",
    );
    let at = |base, offset| Address { base, offset };
    let write = |to, value| Write { to, size: 8, value };
    let schedule = scripted(Script {
        args: [(0, Datum::Pointer(at(Base::Buffer(0), 0))), (1, Datum::Poison)].into(),
        initial: vec![
            write(at(Base::Buffer(0), 0), Datum::Pointer(at(Base::Buffer(1), 16))),
            write(at(Base::Buffer(1), 16), Datum::Bits(5)),
        ],
        writes: [(1, vec![write(at(Base::Argument { call: 1, index: 0 }, 0), Datum::Bits(6))])]
            .into(),
        ..Script::default()
    });
    let trace = interpreter(&module).run("f", &schedule).result.unwrap();
    assert!(
        summary(&trace).starts_with("5 #") && summary(&trace).ends_with(" 6; returns poison"),
        "{trace}"
    );
}

#[test]
fn under_a_script_volatile_accesses_keep_their_number() {
    let bodies = [
        "store volatile i32 1, ptr @g; store volatile i32 1, ptr @g",
        "store volatile i32 1, ptr @g",
    ];
    assert_eq!(judge("", bodies, &scripted(Script::default())).as_deref(), Some("volatile"));
}

#[test]
fn a_stored_schedule_without_memory_lets_no_call_touch_it() {
    let module =
        module(X64, &format!("{ITEMS}\ndefine void @f() {{\ncall void @keep(ptr @g)\nret void }}"));
    let trace = interpreter(&module).run("f", &Schedule::default()).result.unwrap();
    assert_eq!((&trace.events[0].exchange, &trace.exchange), (&None, &None));
}
