//! Symbols across objects: comdats, aliases, decorated names and calling conventions.

use ehfuzz_compiler::{Options, Strategy};
use ehfuzz_ir::Target;
use object::{Object, ObjectSymbol};

use crate::{MSVC, build, link, parse, run};

const SHARED: &str = "
$count = comdat any
$bump = comdat any
@count = linkonce_odr global i32 0, comdat
define linkonce_odr void @bump() comdat {
  %old = load i32, ptr @count
  %new = add i32 %old, 1
  store i32 %new, ptr @count
  ret void
}";

const LIBRARY: &str = "
@table = private constant [2 x ptr] [ptr null, ptr @method]
@slot = alias ptr, getelementptr ([2 x ptr], ptr @table, i32 0, i32 1)
define internal x86_thiscallcc i32 @method(ptr %this, i8 signext %small) {
  call void @bump()
  %count = load i32, ptr %this
  %wide = sext i8 %small to i32
  %r = mul i32 %count, %wide
  ret i32 %r
}
define void @fill(ptr sret(i32) %out) {
  store i32 5, ptr %out
  ret void
}
define x86_stdcallcc { i64, i1 } @mix(i32 %a, double %b, i64 %c, i16 %d, double %e, i64 %f) {
  %sum = fadd double %b, %e
  %whole = fptosi double %sum to i64
  %more = add i64 %whole, %c
  %all = sub i64 %more, %f
  %first = insertvalue { i64, i1 } poison, i64 %all, 0
  %both = insertvalue { i64, i1 } %first, i1 true, 1
  ret { i64, i1 } %both
}";

const USER: &str = "
@slot = external constant ptr
declare dllimport void @step(i32)
declare x86_stdcallcc { i64, i1 } @mix(i32, double, i64, i16, double, i64)
declare ptr @fill(ptr)
define i32 @f(i32 %x) {
  %room = alloca i32
  %filled = call ptr @fill(ptr %room)
  %five = load i32, ptr %filled
  call void @step(i32 %five)
  call void @bump()
  %method = load ptr, ptr @slot
  %r = call x86_thiscallcc i32 %method(ptr @count, i8 signext -3)
  %pair = call x86_stdcallcc { i64, i1 } @mix(i32 %x, double 1.5, i64 4294967306, i16 2, double 2.5, i64 4294967296)
  %all = extractvalue { i64, i1 } %pair, 0
  %low = trunc i64 %all to i32
  call void @step(i32 %low)
  ret i32 %r
}";

fn object(text: &str, target: Target) -> Vec<u8> {
    build(&parse(&format!("{SHARED}{text}")), &Options::new(target, Strategy::Outlined))
}

#[test]
fn two_objects_share_their_comdats_and_agree_on_conventions() {
    for target in MSVC {
        let image = link(&[&object(USER, target), &object(LIBRARY, target)]);
        assert_eq!(run(&image, 0, |_, _| None), (-6i32 as u32, vec![5, 14]), "{target:?}");
    }
}

#[test]
fn x86_names_are_decorated() {
    let bytes = object(USER, Target::X86Msvc);
    let file = object::File::parse(&*bytes).unwrap();
    let undefined = file.symbols().filter(|symbol| symbol.is_undefined());
    let mut names: Vec<_> = undefined.map(|symbol| symbol.name().unwrap().to_owned()).collect();
    names.sort();
    assert_eq!(names, ["__imp__step", "_fill", "_mix@40", "_slot"]);
}
