; The phi is used where the paths from two handlers have met.
; options: --passes= --llc-flags=-O2
target triple = "x86_64-pc-windows-msvc"

declare i32 @__CxxFrameHandler3(...)
declare void @step(i32)

define void @f() uwtable personality ptr @__CxxFrameHandler3 {
entry:
  br label %block
block:
  %v2 = phi i32 [ 1, %entry ], [ %v1, %block.5 ]
  invoke void @step(i32 %v2) to label %block.1 unwind label %dispatch
block.1:
  ret void
dispatch:
  %v1 = phi i32 [ 1, %block ], [ 202, %block.2 ], [ 1, %block.5 ]
  %switch = catchswitch within none [label %catch] unwind label %dispatch.3
catch:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %pad to label %block.2
block.2:
  invoke void @step(i32 1) to label %block.5 unwind label %dispatch
dispatch.3:
  %switch.6 = catchswitch within none [label %catch.4] unwind to caller
catch.4:
  %pad.7 = catchpad within %switch.6 [ptr null, i32 64, ptr null]
  catchret from %pad.7 to label %block.5
block.5:
  invoke void @step(i32 1) to label %block unwind label %dispatch
}
