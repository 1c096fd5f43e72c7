//! Pad graphs that no front end prints, and the corners of re-entered filters.

use ehfuzz_compiler::Options;
use ehfuzz_emu::Reply;
use ehfuzz_ir::Target;

use crate::{MSVC, STRATEGIES, build, link, parse, run, throw};

const CXX: &str = "declare void @step(i32)\ndeclare i32 @__CxxFrameHandler3(...)\n";

/// Runs a C++ function on every lane, with a throw from the calls whose indices are in `throws`.
fn expect(body: &str, throws: &[usize], result: u32, steps: &[u32]) {
    let module = parse(&format!(
        "{CXX}define i32 @f(i32 %x) personality ptr @__CxxFrameHandler3 {{\n{body}\n}}"
    ));
    for (target, strategy) in
        MSVC.into_iter().flat_map(|target| STRATEGIES.map(|strategy| (target, strategy)))
    {
        let image = link(&[&build(&module, &Options::new(target, strategy))]);
        let got = run(&image, 7, |index, _| throws.contains(&index).then(throw));
        assert_eq!(got, (result, steps.to_vec()), "{target:?} {strategy:?}");
    }
}

#[test]
fn a_catchswitch_phi_keeps_its_value_when_a_later_invoke_does_not_throw() {
    let body = "
entry:
  invoke void @step(i32 0) to label %never unwind label %dispatch
dispatch:
  %p = phi i32 [ %x, %entry ], [ %next, %again ]
  %s = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %s [ptr null, i32 64, ptr null]
  catchret from %pad to label %again
again:
  %next = add i32 %p, 100
  invoke void @step(i32 %p) to label %done unwind label %dispatch
done:
  ret i32 %p
never:
  ret i32 0";
    expect(body, &[0], 7, &[0, 7]);
    expect(body, &[0, 1], 107, &[0, 7, 107]);
}

#[test]
fn a_block_that_two_handlers_share_is_copied() {
    let body = "
entry:
  invoke void @step(i32 0) to label %second unwind label %first.dispatch
second:
  invoke void @step(i32 1) to label %done unwind label %second.dispatch
first.dispatch:
  %s1 = catchswitch within none [label %first.catch] unwind to caller
second.dispatch:
  %s2 = catchswitch within none [label %second.catch] unwind to caller
first.catch:
  %p1 = catchpad within %s1 [ptr null, i32 64, ptr null]
  %few = icmp ult i32 %x, 3
  br i1 %few, label %shared, label %first.leave
second.catch:
  %p2 = catchpad within %s2 [ptr null, i32 64, ptr null]
  %many = icmp ugt i32 %x, 30
  br i1 %many, label %shared, label %second.leave
shared:
  %n = phi i32 [ 1, %first.catch ], [ %x, %second.catch ]
  %q = udiv i32 %x, %n
  unreachable
first.leave:
  catchret from %p1 to label %done
second.leave:
  catchret from %p2 to label %done
done:
  %r = phi i32 [ 0, %second ], [ 1, %first.leave ], [ %x, %second.leave ]
  ret i32 %r";
    expect(body, &[0], 1, &[0]);
    expect(body, &[1], 7, &[0, 1]);
}

/// The inner run of the filter resumes the outer one, which must still have its own local.
#[test]
fn a_filter_that_runs_inside_itself_keeps_its_locals() {
    for (target, personality, params) in [
        (Target::X64Msvc, "__C_specific_handler", "ptr %a, ptr %b"),
        (Target::X86Msvc, "_except_handler4", ""),
    ] {
        let module = parse(&format!(
            "declare void @step(i32)
declare i32 @{personality}(...)
@runs = global i32 0
define internal i32 @filter({params}) {{
  %local = alloca i32
  %before = load i32, ptr @runs
  %run = add i32 %before, 1
  store i32 %run, ptr @runs
  store i32 %run, ptr %local
  call void @step(i32 10)
  %kept = load i32, ptr %local
  call void @step(i32 %kept)
  %outer = icmp eq i32 %run, 1
  %verdict = select i1 %outer, i32 1, i32 -1
  ret i32 %verdict
}}
define i32 @f(i32 %x) personality ptr @{personality} {{
entry:
  invoke void @step(i32 0) to label %done unwind label %dispatch
dispatch:
  %s = catchswitch within none [label %except] unwind to caller
except:
  %pad = catchpad within %s [ptr @filter]
  catchret from %pad to label %done
done:
  %r = phi i32 [ 0, %entry ], [ %x, %except ]
  ret i32 %r
}}"
        ));
        for strategy in STRATEGIES {
            let image = link(&[&build(&module, &Options::new(target, strategy))]);
            let got = run(&image, 7, |index, _| {
                (index < 2).then_some(Reply::Raise { code: 0xe000_0001, resumed: 0 })
            });
            assert_eq!(got, (7, vec![0, 10, 10, 2, 1]), "{target:?} {strategy:?}");
        }
    }
}

#[test]
fn a_frame_of_half_a_megabyte_is_probed_and_unwound() {
    let body = "
entry:
  %big = alloca [150000 x i32], align 128
  %last = getelementptr i32, ptr %big, i32 149999
  store i32 %x, ptr %last
  %d = sitofp i32 %x to double
  invoke void @step(i32 0) to label %second unwind label %dispatch
second:
  %back = fptosi double %d to i32
  invoke void @step(i32 %back) to label %done unwind label %dispatch
dispatch:
  %s = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %s [ptr null, i32 64, ptr null]
  %address = ptrtoint ptr %big to i32
  %misaligned = and i32 %address, 127
  store i32 %misaligned, ptr %big
  catchret from %pad to label %done
done:
  %low = load i32, ptr %big
  %high = load i32, ptr %last
  %r = add i32 %low, %high
  ret i32 %r";
    expect(body, &[1], 7, &[0, 7]);
}
