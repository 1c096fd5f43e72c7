; After register allocation, `machinelicm` moves the 0 of %v3 out of the loop. But %block.5 puts 4 in the
; same register, and a catch leads from there back to %block.
; options: --passes= --llc-flags=-O2
target triple = "x86_64-pc-windows-msvc"

declare i32 @__CxxFrameHandler3(...)
declare void @step(i32)

define i32 @f() uwtable personality ptr @__CxxFrameHandler3 {
entry:
  br label %block
block:
  invoke void @step(i32 0) to label %block.6 unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  invoke void @step(i32 2) [ "funclet"(token %pad) ] to label %block.1 unwind label %dispatch.2
block.1:
  catchret from %pad to label %block
dispatch.2:
  %switch.7 = catchswitch within %pad [label %catch.3] unwind to caller
catch.3:
  %pad.8 = catchpad within %switch.7 [ptr null, i32 64, ptr null]
  catchret from %pad.8 to label %block.4
block.4:
  catchret from %pad to label %block.5
block.5:
  invoke void @step(i32 4) to label %block.6 unwind label %dispatch
block.6:
  %v3 = phi i32 [ 0, %block ], [ 4, %block.5 ]
  ret i32 %v3
}
