; The catch's reload of %value is hoisted out of the loop, but a funclet gets no registers of its parent's.
; options: --passes= --llc-flags=-O2
target triple = "x86_64-pc-windows-msvc"

declare i32 @__CxxFrameHandler3(...)
declare i32 @get(i32) nounwind
declare void @step(i32)
declare void @see(i32) nounwind

define void @f(i32 %n) personality ptr @__CxxFrameHandler3 {
entry:
  %value = call i32 @get(i32 %n)
  br label %loop
loop:
  %left = phi i32 [ 2, %entry ], [ %fewer, %next ]
  invoke void @step(i32 1) to label %next unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  call void @see(i32 %value) [ "funclet"(token %pad) ]
  call void @see(i32 %value) [ "funclet"(token %pad) ]
  catchret from %pad to label %next
next:
  %fewer = sub i32 %left, 1
  %more = icmp sgt i32 %fewer, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}
