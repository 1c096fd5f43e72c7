; The frame goes on after a catch with the esp of its prologue, so the next call overwrites %buffer.
; options: --passes= --llc-flags=-O2
target triple = "i686-pc-windows-msvc"

declare i32 @__CxxFrameHandler3(...)
declare void @step(i32)
declare void @see(i32) nounwind

define void @f(i32 %n) personality ptr @__CxxFrameHandler3 {
entry:
  %size = and i32 %n, 15
  %more = add i32 %size, 1
  %buffer = alloca i32, i32 %more
  store volatile i32 7, ptr %buffer
  invoke void @step(i32 1) to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %pad to label %done
done:
  call void @see(i32 1)
  %kept = load volatile i32, ptr %buffer
  call void @see(i32 %kept)
  ret void
}
