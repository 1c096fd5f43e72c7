; The store for %value goes before the catchswitch that it comes from, where nothing may stand.
; options: --passes=reg2mem --llc-flags=-O2
target triple = "x86_64-pc-windows-msvc"

declare i32 @__CxxFrameHandler3(...)
declare void @step(i32)

define void @f(i32 %n) personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @step(i32 0) to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %value = phi i32 [ %n, %dispatch ]
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  call void @step(i32 %value) [ "funclet"(token %pad) ]
  catchret from %pad to label %done
done:
  ret void
}
