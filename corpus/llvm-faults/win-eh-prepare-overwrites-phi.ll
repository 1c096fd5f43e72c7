; The phi becomes a stack slot. 404 is stored there before the second invoke, in case that throws, and the
; use of %v2 after the invoke then loads it.
; options: --passes= --llc-flags=-O2
target triple = "x86_64-pc-windows-msvc"

declare i32 @__CxxFrameHandler3(...)
declare void @step()
declare void @see(i32)

define void @f() uwtable personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @step() to label %block unwind label %dispatch
block:
  ret void
dispatch:
  %v2 = phi i32 [ 402, %entry ], [ 404, %block.1 ]
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %pad to label %block.1
block.1:
  invoke void @step() to label %block.2 unwind label %dispatch
block.2:
  call void @see(i32 %v2)
  ret void
}
