; With a dynamic alloca in the frame, each call takes 32 bytes of stack and gives them back after it.
; A call that throws never gives them back.
; options: --passes= --llc-flags=-O2
target triple = "x86_64-pc-windows-msvc"

declare i32 @__CxxFrameHandler3(...)
declare void @step(i32)

define void @f(i32 %n) personality ptr @__CxxFrameHandler3 {
entry:
  %size = and i32 %n, 15
  %more = add i32 %size, 1
  %buffer = alloca i8, i32 %more
  store volatile i8 0, ptr %buffer
  br label %again
again:
  invoke void @step(i32 0) to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %pad to label %again
done:
  ret void
}
