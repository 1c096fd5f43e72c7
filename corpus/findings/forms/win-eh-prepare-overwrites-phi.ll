; The phi is used behind the handler of the catchswitch that its own unwinds to.
; options: --passes= --llc-flags=-O2
target triple = "x86_64-pc-windows-msvc"

declare i32 @__CxxFrameHandler3(...)
declare void @step()
declare void @see(i32)

define void @f() uwtable personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @step() to label %block unwind label %dispatch
block:
  ret void
dispatch:
  %v1 = phi i32 [ 200, %entry ], [ 204, %block.5 ]
  %switch = catchswitch within none [label %catch] unwind label %dispatch.3
catch:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  invoke void @step() [ "funclet"(token %pad) ] to label %block.1 unwind label %dispatch.3
block.1:
  catchret from %pad to label %block.2
block.2:
  ret void
dispatch.3:
  %switch.7 = catchswitch within none [label %catch.4] unwind to caller
catch.4:
  %pad.8 = catchpad within %switch.7 [ptr null, i32 64, ptr null]
  catchret from %pad.8 to label %block.5
block.5:
  invoke void @step() to label %block.6 unwind label %dispatch
block.6:
  call void @see(i32 %v1)
  ret void
}
