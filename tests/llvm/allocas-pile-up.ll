; A catch that cannot be unwound, in a frame whose dynamic allocas come to 48 KB.
target triple = "x86_64-pc-windows-msvc"

declare i32 @__CxxFrameHandler3(...)
declare void @step(i32)

define void @f() personality ptr @__CxxFrameHandler3 {
entry:
  br label %loop
loop:
  %left = phi i32 [ 3, %entry ], [ %fewer, %loop ]
  %buffer = alloca [16000 x i8]
  %last = getelementptr i8, ptr %buffer, i32 15999
  store volatile i8 0, ptr %last
  %fewer = sub i32 %left, 1
  %more = icmp sgt i32 %fewer, 0
  br i1 %more, label %loop, label %try
try:
  invoke void @step(i32 0) to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  call void @step(i32 1) [ "funclet"(token %pad) ]
  catchret from %pad to label %done
done:
  ret void
}
