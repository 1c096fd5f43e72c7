; The phi of one catchswitch reaches a third through a second, which has a single entry.
; options: --passes= --llc-flags=-disable-cgp
target triple = "i686-pc-windows-msvc"

define void @f() uwtable personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @step_biii() to label %block.4 unwind label %dispatch
dispatch:
  %v1 = phi i8 [ 1, %entry ]
  %switch = catchswitch within none [label %catch] unwind label %dispatch.5
catch:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  invoke void @step_iii() [ "funclet"(token %pad) ] to label %block unwind label %dispatch.1
block:
  catchret from %pad to label %block.4
dispatch.1:
  %v5 = phi i8 [ %v1, %catch ]
  %switch.8 = catchswitch within %pad [label %catch.2] unwind label %dispatch.5
catch.2:
  %pad.9 = catchpad within %switch.8 [ptr null, i32 64, ptr null]
  %v8 = sext i8 %v5 to i64
  call x86_stdcallcc void @f3(i64 %v8) [ "funclet"(token %pad.9) ]
  catchret from %pad.9 to label %block.3
block.3:
  catchret from %pad to label %block.4
block.4:
  ret void
dispatch.5:
  %v13 = phi i8 [ 1, %dispatch ], [ %v5, %dispatch.1 ]
  %switch.10 = catchswitch within none [label %catch.6] unwind to caller
catch.6:
  %pad.11 = catchpad within %switch.10 [ptr null, i32 64, ptr null]
  call void @step_viib(i8 zeroext %v13) [ "funclet"(token %pad.11) ]
  catchret from %pad.11 to label %block.7
block.7:
  ret void
}

declare void @step_biii()
declare void @step_iii()
declare x86_stdcallcc void @f3(i64) nounwind uwtable
declare void @step_viib(i8 zeroext)
declare i32 @__CxxFrameHandler3(...)
