; Branch folding moves the catch's entry behind its blocks %load and %join, and nothing moves it back.
; So those end up in the parent, under its unwind info, and the exception from the call cannot leave them.
; options: --passes= --llc-flags=-O2
target triple = "x86_64-pc-windows-msvc"

declare i32 @__CxxFrameHandler3(...)
declare void @step(i32)

define void @f(i32 %n) personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @step(i32 1) to label %again unwind label %dispatch
dispatch:
  %left = phi i32 [ 2, %entry ], [ 1, %again ]
  %which = phi i32 [ 20, %entry ], [ 16, %again ]
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  switch i32 %which, label %load [ i32 16, label %join ]
caught:
  %more = icmp sgt i32 %count, 0
  br i1 %more, label %again, label %over
load:
  br label %join
again:
  invoke void @step(i32 2) to label %done unwind label %dispatch
done:
  ret void
join:
  %count = phi i32 [ 1, %catch ], [ %left, %load ]
  call void @step(i32 3) [ "funclet"(token %pad) ]
  catchret from %pad to label %caught
over:
  ret void
}
