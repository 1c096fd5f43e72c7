; The catch saves xmm6 at rsp+32, and then writes a call's fifth argument there.
; options: --passes= --llc-flags=-O2
target triple = "x86_64-pc-windows-msvc"

declare i32 @__CxxFrameHandler3(...)
declare void @step(i32)
declare void @see_double(double) nounwind
declare void @see_five(i32, i32, i32, i32, i32) nounwind

define void @f(i32 %n) personality ptr @__CxxFrameHandler3 {
entry:
  %kept = sitofp i32 %n to double
  call void @see_double(double %kept)
  call void @see_double(double %kept)
  invoke void @step(i32 0) to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  call void @see_five(i32 1, i32 2, i32 3, i32 4, i32 5) [ "funclet"(token %pad) ]
  catchret from %pad to label %done
done:
  ret void
}
