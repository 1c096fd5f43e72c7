; The catches need not nest.
; options: --passes= --llc-flags=-O2
target triple = "x86_64-pc-windows-msvc"

declare i32 @__CxxFrameHandler3(...)
declare void @step(i32)

define i32 @f() uwtable personality ptr @__CxxFrameHandler3 {
entry:
  br label %block
block:
  invoke void @step(i32 0) to label %block.2 unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %pad to label %block.1
block.1:
  invoke void @step(i32 2) to label %block.2 unwind label %dispatch.3
block.2:
  %v3 = phi i32 [ 0, %block ], [ 2, %block.1 ]
  ret i32 %v3
dispatch.3:
  %switch.6 = catchswitch within none [label %catch.4] unwind to caller
catch.4:
  %pad.7 = catchpad within %switch.6 [ptr null, i32 64, ptr null]
  catchret from %pad.7 to label %block.5
block.5:
  invoke void @step(i32 4) to label %block unwind label %dispatch
}
