; llc crashes when it splits the edge of the catchret, to load %first there.
; options: --passes= --llc-flags=-O0
target triple = "x86_64-pc-windows-msvc"

declare i32 @__CxxFrameHandler3(...)
declare void @step(i32)

define void @f(i32 %n) personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @step(i32 0) to label %done unwind label %dispatch
dispatch:
  %first = phi i32 [ %n, %entry ]
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %pad to label %caught
caught:
  %second = phi i32 [ %first, %catch ]
  call void @step(i32 %second)
  ret void
done:
  ret void
}
