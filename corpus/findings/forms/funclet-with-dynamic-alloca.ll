; The second alloca piles up, although the function restores its stack. The remedy's arena must hold all of it.
; options: --passes= --llc-flags=-O2
target triple = "x86_64-pc-windows-msvc"

declare i32 @__CxxFrameHandler3(...)
declare ptr @llvm.stacksave.p0()
declare void @llvm.stackrestore.p0(ptr)
declare void @step(i32)

define void @f(i32 %n) uwtable personality ptr @__CxxFrameHandler3 {
entry:
  %saved = call ptr @llvm.stacksave.p0()
  %odd = and i32 %n, 1
  %last = or i32 %odd, 2046
  %count = add i32 %last, 1
  %first = alloca i64, i32 %count
  store volatile i64 1, ptr %first
  br label %loop
loop:
  %left = phi i32 [ 3, %entry ], [ %fewer, %next ]
  %more = alloca i64, i32 %count
  %end = getelementptr i64, ptr %more, i32 %last
  store volatile i64 1, ptr %end
  invoke void @step(i32 %left) to label %next unwind label %dispatch
next:
  %fewer = sub i32 %left, 1
  %again = icmp sgt i32 %fewer, 0
  br i1 %again, label %loop, label %done
dispatch:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  call void @step(i32 0) [ "funclet"(token %pad) ]
  catchret from %pad to label %done
done:
  call void @llvm.stackrestore.p0(ptr %saved)
  ret void
}
