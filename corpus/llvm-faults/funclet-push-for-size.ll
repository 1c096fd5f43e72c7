; The catch loads a constant by push and pop. Between the two, its unwind info is wrong by 8 bytes,
; which only a debugger or a profiler meets.
; options: --passes= --llc-flags=-O2
target triple = "x86_64-pc-windows-msvc"

declare i32 @__CxxFrameHandler3(...)
declare void @step(i32)

define void @f(i32 %n) minsize personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @step(i32 0) to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  call void @step(i32 3) [ "funclet"(token %pad) ]
  catchret from %pad to label %done
done:
  ret void
}
