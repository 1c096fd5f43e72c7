; %first is demoted and replaced by poison, but a store of it is made afterwards, for %second. When
; the call in the inner catch throws, the outer catch should see 10 or 20.
; options: --passes= --llc-flags=-O2
target triple = "x86_64-pc-windows-msvc"

declare i32 @__CxxFrameHandler3(...)
declare void @step(i32)
declare void @see(i32) nounwind

define void @f(i32 %n) personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @step(i32 0) to label %next unwind label %outer
next:
  invoke void @step(i32 1) to label %last unwind label %inner
last:
  invoke void @step(i32 2) to label %done unwind label %inner
inner:
  %first = phi i32 [ 10, %next ], [ 20, %last ]
  %inner.switch = catchswitch within none [label %inner.catch] unwind label %outer
inner.catch:
  %inner.pad = catchpad within %inner.switch [ptr null, i32 64, ptr null]
  invoke void @step(i32 3) [ "funclet"(token %inner.pad) ] to label %inner.end unwind label %outer
inner.end:
  catchret from %inner.pad to label %done
outer:
  %second = phi i32 [ 30, %entry ], [ 40, %inner ], [ %first, %inner.catch ]
  %outer.switch = catchswitch within none [label %outer.catch] unwind to caller
outer.catch:
  %outer.pad = catchpad within %outer.switch [ptr null, i32 64, ptr null]
  call void @see(i32 %second) [ "funclet"(token %outer.pad) ]
  catchret from %outer.pad to label %done
done:
  ret void
}
