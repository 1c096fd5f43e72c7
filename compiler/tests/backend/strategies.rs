//! The strategies really differ: in the IR that they make, and in the machine code.

use std::collections::BTreeSet;

use ehfuzz_compiler::{Compilation, Options, Strategy, compile};
use ehfuzz_ir::{AttrFlags, Builtin, DataLayout, Function, Module, Op, Operand, Target, ValueId};
use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};
use object::{Object, ObjectSection, ObjectSymbol};

use crate::{MSVC, STRATEGIES, build, link, parse, run, throw};

/// The function, a catch and a cleanup each write their own marker to one local.
const PROGRAM: &str = r#"
declare void @step(i32)
declare i32 @__CxxFrameHandler3(...)
define i32 @f(i32 %x) personality ptr @__CxxFrameHandler3 {
entry:
  %local = alloca i32
  %own = alloca i32
  store i32 1111, ptr %local
  %twice = add i32 %x, %x
  invoke void @step(i32 0) to label %done unwind label %cleanup
cleanup:
  %c = cleanuppad within none []
  store i32 2222, ptr %local
  cleanupret from %c unwind label %dispatch
dispatch:
  %s = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %s [ptr null, i32 64, ptr null]
  store i32 4444, ptr %own
  call void @step(i32 %twice) [ "funclet"(token %pad) ]
  store i32 3333, ptr %local
  catchret from %pad to label %done
done:
  %r = load i32, ptr %local
  ret i32 %r
}"#;

/// The function and a filter each write their own marker to an escaped local.
const FILTERED: &str = "
declare void @step(i32)
declare i32 @__C_specific_handler(...)
declare void @llvm.localescape(...)
declare ptr @llvm.eh.recoverfp(ptr, ptr)
declare ptr @llvm.localrecover(ptr, ptr, i32)
define internal i32 @filter(ptr %pointers, ptr %establisher) {
  %frame = call ptr @llvm.eh.recoverfp(ptr @f, ptr %establisher)
  %local = call ptr @llvm.localrecover(ptr @f, ptr %frame, i32 1)
  store i32 2222, ptr %local
  ret i32 1
}
define i32 @f(i32 %x) personality ptr @__C_specific_handler {
entry:
  %other = alloca i64
  %local = alloca i32
  call void (...) @llvm.localescape(ptr %other, ptr %local)
  store i32 1111, ptr %local
  invoke void @step(i32 0) to label %done unwind label %dispatch
dispatch:
  %s = catchswitch within none [label %except] unwind to caller
except:
  %pad = catchpad within %s [ptr @filter]
  catchret from %pad to label %done
done:
  %r = load i32, ptr %local
  ret i32 %r
}";

fn after_outlining(text: &str, options: &Options) -> Option<Module> {
    let mut outlined = None;
    let mut keep = |stage, module: &Module| outlined = (stage == "outline").then(|| module.clone());
    Compilation::new(&parse(text)).object(options, &mut keep).unwrap();
    outlined
}

fn calls<'a>(
    module: &'a Module,
    function: &'a Function,
    builtin: Builtin,
) -> Vec<(ValueId, &'a [Operand])> {
    let all = function.insts().filter_map(|(_, value)| Some((value, function[value].op.call()?)));
    all.filter(|(_, call)| module.builtin_of(call) == Some(builtin))
        .map(|(value, call)| (value, &call.args[..]))
        .collect()
}

/// What each load and store of a function is a constant offset from.
fn accessed_objects(function: &Function) -> BTreeSet<ValueId> {
    let pointers = function.insts().filter_map(|(_, value)| match &function[value].op {
        Op::Load { ptr, .. } | Op::Store { ptr, .. } => ptr.as_value(),
        _ => None,
    });
    let object = |pointer: ValueId| match &function[pointer].op {
        Op::Gep { base, indices, .. } if indices.iter().all(|index| index.as_int().is_some()) => {
            base.as_value().unwrap()
        }
        _ => pointer,
    };
    pointers.map(object).collect()
}

#[test]
fn outlined_handlers_are_functions_that_reach_the_parent_only_through_the_capture_block() {
    for (text, target, handlers) in [
        (PROGRAM, Target::X64Msvc, 2),
        (PROGRAM, Target::X86Msvc, 2),
        (FILTERED, Target::X64Msvc, 1),
    ] {
        assert!(after_outlining(text, &Options::new(target, Strategy::InFrame)).is_none());
        let module = after_outlining(text, &Options::new(target, Strategy::Outlined)).unwrap();
        let module = parse(&module.to_string());
        let id = module.function_named("f").unwrap();
        let parent = &module.functions[id];
        assert!(parent.attrs.has(AttrFlags::NOINLINE));
        assert!(
            matches!(calls(&module, parent, Builtin::LocalEscape)[..], [(_, [_])]),
            "one alloca escapes"
        );

        assert_eq!(module.definitions().count(), 1 + handlers);
        for (_, handler) in module.definitions().filter(|(other, _)| *other != id) {
            let [(capture, [Operand::Function(owner), _, index])] =
                calls(&module, handler, Builtin::LocalRecover)[..]
            else {
                panic!("@{} does not recover just one block", handler.name());
            };
            assert_eq!((*owner, index.as_int()), (id, Some(0)));
            let foreign = accessed_objects(handler)
                .into_iter()
                .filter(|&object| !matches!(handler[object].op, Op::Alloca { .. }));
            assert_eq!(foreign.collect::<Vec<_>>(), [capture], "@{}", handler.name());
        }
    }
}

/// The decoded code of each function and region, by its symbol, in the order of their addresses.
fn regions(text: &str, target: Target, strategy: Strategy) -> Vec<(String, Vec<Instruction>)> {
    let bytes = build(&parse(text), &Options::new(target, strategy));
    let file = object::File::parse(&*bytes).unwrap();
    let code = file.section_by_name(".text").unwrap().data().unwrap();
    let mut starts: Vec<_> = (file
        .symbols()
        .filter(|symbol| symbol.kind() == object::SymbolKind::Text && symbol.is_definition()))
    .map(|symbol| {
        (symbol.address() as usize, symbol.name().unwrap().trim_start_matches('_').to_owned())
    })
    .collect();
    starts.sort();
    let ends: Vec<_> = starts.iter().skip(1).map(|(start, _)| *start).chain([code.len()]).collect();
    let bitness = DataLayout::of(target).pointer_bytes * 8;
    let decode = |((start, name), end)| {
        (name, Decoder::new(bitness, &code[start..end], DecoderOptions::NONE).into_iter().collect())
    };
    starts.into_iter().zip(ends).map(decode).collect()
}

/// The region that stores `marker`, and the address that it stores it to.
fn store_of(regions: &[(String, Vec<Instruction>)], marker: u64) -> (&str, (Register, i32)) {
    let stores = |inst: &&Instruction| {
        inst.mnemonic() == Mnemonic::Mov
            && inst.op0_kind() == OpKind::Memory
            && inst.try_immediate(1).ok() == Some(marker)
    };
    let (name, store) =
        regions.iter().find_map(|(name, code)| Some((name, code.iter().find(stores)?))).unwrap();
    (name, (store.memory_base().full_register(), store.memory_displacement32() as i32))
}

#[test]
fn in_frame_handlers_address_the_parents_own_slots() {
    for (text, target, markers) in [
        (PROGRAM, Target::X64Msvc, &[2222, 3333][..]),
        (PROGRAM, Target::X86Msvc, &[2222, 3333]),
        (FILTERED, Target::X64Msvc, &[2222]),
    ] {
        let regions = regions(text, target, Strategy::InFrame);
        let (parent, slot) = store_of(&regions, 1111);
        assert_eq!((parent, slot.0), ("f", Register::RBP));
        let behind: Vec<_> = regions
            .iter()
            .map(|(name, _)| name.as_str())
            .skip_while(|&name| name != "f")
            .skip(1)
            .collect();
        assert_eq!(behind.len(), markers.len(), "each handler is one region behind its parent");
        for &marker in markers {
            let (handler, address) = store_of(&regions, marker);
            assert!(behind.contains(&handler));
            assert_eq!(address, slot, "{target:?} {handler}");
        }
    }
}

#[test]
fn outlined_handlers_have_frames_of_their_own() {
    let frame_registers = [Register::RSP, Register::RBP];
    for target in MSVC {
        let regions = regions(PROGRAM, target, Strategy::Outlined);
        for marker in [2222, 3333] {
            assert!(
                !frame_registers.contains(&store_of(&regions, marker).1.0),
                "a captured local is behind a pointer"
            );
        }
        let (handler, (base, _)) = store_of(&regions, 4444);
        assert!(
            handler.contains("catch") && frame_registers.contains(&base),
            "a private local is in the handler's frame"
        );
    }
}

#[test]
fn both_strategies_run_the_program_alike() {
    for (target, strategy) in
        MSVC.into_iter().flat_map(|target| STRATEGIES.map(|strategy| (target, strategy)))
    {
        let image = link(&[&build(&parse(PROGRAM), &Options::new(target, strategy))]);
        assert_eq!(run(&image, 21, |_, _| None), (1111, vec![0]));
        assert_eq!(run(&image, 21, |index, _| (index == 0).then(throw)), (3333, vec![0, 42]));
    }
}

#[test]
fn a_compilation_prepares_once_unless_the_strategies_need_different_slots() {
    for (align, preparations) in [(4, 1), (64, 2)] {
        let module = parse(&format!(
            r#"@type = external global i8
            declare void @step(ptr)
            declare i32 @__CxxFrameHandler3(...)
            define void @f() personality ptr @__CxxFrameHandler3 {{
              %local = alloca i32, align {align}
              %object = alloca i32
              invoke void @step(ptr %local) to label %done unwind label %dispatch
            dispatch:
              %s = catchswitch within none [label %catch] unwind to caller
            catch:
              %pad = catchpad within %s [ptr @type, i32 0, ptr %object]
              call void @step(ptr %local) ["funclet"(token %pad)]
              catchret from %pad to label %done
            done:
              ret void
            }}"#
        ));
        let (mut compilation, mut prepared) = (Compilation::new(&module), 0);
        for strategy in [Strategy::InFrame, Strategy::Outlined] {
            let options = Options::new(Target::X64Msvc, strategy);
            let count = &mut |stage, _: &Module| prepared += usize::from(stage == "prepare");
            let object = compilation.object(&options, count).unwrap();
            assert_eq!(object, compile(&module, &options).unwrap());
        }
        assert_eq!(prepared, preparations);
    }
}
