//! Odd, damaged and very large input.

use std::fmt::Write;
use std::fs::read_to_string;

use ehfuzz_ir::{
    DataLayout, DecodeError, Dialect, MAX_NESTING, ParseCause, Rule, Target, Type, decode, parse,
    print, verify,
};

use crate::support::{Dice, case, corpus, output, round_trip};

const ODD: &str = r#"
%pair = type { i32, %later }
%later = type <{ i8, [2 x ptr] }>
%hidden = type opaque
$"名前" = comdat largest
@"名前" = global %pair { i32 -1, %later <{ i8 255, [2 x ptr] [ptr @0, ptr null] }> }, comdat, align 8
@0 = private constant [3 x i8] c"a\22\\"
@wide = global i128 170141183460469231731687303715884105727
@elsewhere = external global %hidden
@gap = global i32 trunc (i64 sub (i64 ptrtoint (ptr @0 to i64), i64 ptrtoint (ptr @wide to i64)) to i32)
@same = alias i32, getelementptr inbounds (i8, ptr @gap, i64 1)
declare void @take(ptr byval(%later) align 4, ...) #0
define <2 x float> @"a b"(<2 x float>, ptr %"x y", double %d) { ; a comment
  %2 = fadd fast <2 x float> %0, <float 1.0, float 0x7FF8000000000000>
  %3 = shufflevector <2 x float> %2, <2 x float> poison, <2 x i32> zeroinitializer, !note !{}
  %old = atomicrmw add ptr %"x y", i32 1 seq_cst
  %sum = fadd double %d, 1.0e-300
  call void (ptr, ...) @take(ptr byval(%later) align 4 @0, i32 %old) #0
  %least = call i32 @llvm.umin.i32(i32 %old, i32 3)
  fence seq_cst
  ret <2 x float> %3
}
attributes #0 = { nounwind alignstack=16 "key"="a value" memory(argmem: read) }
"#;

#[test]
fn odd_syntax_means_the_same_to_llvm_after_printing() {
    let module = round_trip(ODD);
    assert_eq!(verify(&module), []);
    let printed = output("opt-22 -S", None, &module.to_string());
    for piece in [
        "comdat largest",
        "i128 1701",
        "alignstack=16",
        "1.000000e-300",
        "atomicrmw add",
        r#"c"a\22\\""#,
    ] {
        assert!(printed.contains(piece), "{piece} in\n{printed}");
    }
}

#[test]
fn an_unknown_instruction_keeps_its_uses() {
    let text = "define i8 @f() {\n %a = future i8 %b, 7\n %b = add i8 %a, 1\n ret i8 %b\n}";
    let module = round_trip(text);
    assert!(module.to_string().contains("%a = future i8 %b, 7\n"));
    assert_eq!(verify(&module).iter().map(|it| it.rule).collect::<Vec<_>>(), [Rule::Dominance]);
}

#[test]
fn an_unknown_instruction_loses_only_its_attribute_group() {
    let module = round_trip("define void @f() {\n future#0 a #1 b\n ret void\n}");
    assert!(module.to_string().contains("future a b\n"));
}

#[test]
fn text_that_is_skipped_cannot_swallow_a_definition() {
    let error = |text: &str| ehfuzz_ir::parse(text).unwrap_err().to_string();
    assert!(error("@a = external constant ptr\naddrspace@e = global i8 0").contains("`(`"));
    for swallowed in ["@e = global i8 0", "declare void @e()"] {
        let said = error(&format!("@a = global ptr @e\nsource_filename = \"a\" {swallowed}"));
        assert!(said.starts_with("line 2") && said.contains("found `@e`"), "{said}");
    }
}

#[test]
fn lifetime_markers_take_the_form_that_llvm_accepts() {
    assert!(case("valid-empty-cleanup").to_string().contains("(i64 4, ptr %which)"));
    let module = case("advice/open-lifetime");
    assert!(module.to_string().contains("start.p0(ptr %cell)"));
    assert!(print(&module, Dialect::llvm(19)).contains("start.p0(i64 -1, ptr %cell)"));
}

#[test]
fn errors_name_the_place_and_the_cause() {
    for (body, message) in [
        ("ret i8 %y", "line 2, column 8: %y is never defined"),
        ("br label %away", "line 2, column 10: %away is never defined"),
        ("ret i16 %x", "line 2, column 9: %x has type i8, but is used as i16"),
        ("%x = add i8 1, 1", "line 2, column 1: %x is defined twice"),
        ("ret i8 null", "line 2, column 8: this constant is not of type i8"),
        ("%é = add i8 1, 1", "line 2, column 2: expected `=`, found `é`"),
        ("%y = add i8 1 2", "line 2, column 15: expected `,`, found `2`"),
        (
            "call void @\"g()",
            "line 2, column 11: expected a value, found a quote that is never closed",
        ),
    ] {
        let error = parse(&format!("define i8 @f(i8 %x) {{\n{body}\n}}")).unwrap_err();
        assert_eq!(error.to_string(), message);
    }
}

#[test]
fn a_keyword_is_no_attribute() {
    for word in ["comdat(argmem: write)", "section", "define", "align", "i32", "null"] {
        let text = format!("declare void @f() #0\nattributes #0 = {{ {word} }}");
        assert!(parse(&text).is_err(), "{word}");
    }
    let module = round_trip("declare void @f(ptr align(8))");
    assert!(module.to_string().contains("ptr align 8"));
}

#[test]
fn a_type_with_shared_parts_is_measured_once() {
    let doubled = |ty: Type, _| Type::literal_struct(vec![ty.clone(), ty]);
    let ty = (0..50).fold(Type::Ptr, doubled);
    assert_eq!(DataLayout::of(Target::X64Msvc).size_of(&ty), Some(8 << 50));
    assert_eq!(DataLayout::of(Target::X86Msvc).size_of(&ty), Some(4 << 50));
}

#[test]
fn typed_pointers_are_named() {
    for text in [
        "declare i8* @f()",
        "%n = type { %n* }",
        "@p = global void (i32)* null",
        "declare void @f(i32 (...)*)",
    ] {
        assert_eq!(parse(text).unwrap_err().cause, ParseCause::TypedPointer, "{text}");
    }
}

#[test]
fn encodings_give_the_same_module() {
    let crlf = ODD.replace('\n', "\r\n").replace("  ", "\t");
    let marked = format!("\u{feff}{crlf}");
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
    let files: [Vec<u8>; 4] = [
        marked.clone().into(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(&crlf, u16::to_le_bytes),
    ];
    for bytes in files {
        assert_eq!(
            parse(&decode(&bytes).unwrap()).unwrap().to_string(),
            parse(ODD).unwrap().to_string()
        );
    }
}

#[test]
fn other_files_are_named() {
    for (bytes, error) in [
        (&b" \r\n"[..], DecodeError::Empty),
        (b"BC\xc0\xde\x35\x14", DecodeError::Bitcode),
        (b"\x7fELF\x02\x01", DecodeError::Elf),
        (b"\x64\x86\x05\x00", DecodeError::Coff),
        (b"; fine\n; caf\xe9\n", DecodeError::NotText { line: 2 }),
    ] {
        assert_eq!(decode(bytes), Err(error));
    }
}

#[test]
fn nesting_has_limits() {
    let nest = |open: &str, core: &str, close: &str, depth| {
        open.repeat(depth) + core + &close.repeat(depth)
    };
    let array = |depth| format!("@g = external global {}", nest("[1 x ", "i8", "]", depth));
    let sum = |depth| format!("@g = global i8 {}", nest("add (i8 ", "1", ", i8 1)", depth));
    let chain = |fields: usize, links: usize| {
        let link = |n: usize| {
            format!("%t{n} = type {{ {} }}\n", vec![format!("%t{}", n + 1); fields].join(","))
        };
        (0..links).map(link).collect::<String>() + &format!("%t{links} = type {{}}")
    };
    for text in [array(MAX_NESTING as usize - 1), sum(MAX_NESTING as usize - 1)] {
        assert_eq!(verify(&round_trip(&text)), []);
    }
    for text in [array(100_000), sum(100_000), chain(1, 100_000)] {
        assert_eq!(parse(&text).unwrap_err().cause, ParseCause::TooDeep);
    }
    assert_eq!(parse(&chain(2, 64)).unwrap_err().cause, ParseCause::TypeTooLarge);
}

#[test]
fn a_long_chain_of_invokes_to_one_pad() {
    const LINKS: usize = 100_000;
    let mut text = "declare i8 @g()\ndefine i8 @f() personality ptr @g {\n".to_owned();
    for n in 0..LINKS {
        writeln!(text, "b{n}: %v{n} = invoke i8 @g() to label %b{} unwind label %pad", n + 1)
            .unwrap();
    }
    writeln!(text, "b{LINKS}: ret i8 %v0\npad: %p = cleanuppad within none []\nret i8 %v0 }}")
        .unwrap();
    let [violation] = &verify(&parse(&text).unwrap())[..] else { panic!() };
    assert_eq!(violation.witness.as_ref().unwrap().text, "%b0 -> %pad");
}

#[test]
fn damaged_text_gives_an_error_or_a_module_that_prints() {
    let files = corpus("ir", "ll").into_iter().map(|file| read_to_string(file).unwrap());
    let (mut dice, mut parsed) = (Dice(7), 0);
    for text in files.chain(std::iter::repeat_n(ODD.to_owned(), 20)) {
        let words: Vec<_> = text.split_inclusive([' ', '\n', '(', ')', ',']).collect();
        for _ in 0..300 {
            let (mut words, at) = (words.clone(), dice.below(words.len()));
            match dice.below(4) {
                0 => words.truncate(at),
                1 => _ = words.remove(at),
                2 => words.insert(at, words[dice.below(words.len())]),
                _ => words[at] = words[dice.below(words.len())],
            }
            let text = words.concat();
            match parse(&text) {
                Ok(module) if verify(&module).is_empty() => {
                    parsed += round_trip(&text).functions.len()
                }
                Ok(module) => assert!(!module.to_string().is_empty()),
                Err(error) => assert!(text.get(error.span).is_some()),
            }
        }
    }
    assert!(parsed > 100);
}
