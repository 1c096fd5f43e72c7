; The range makes the high half of @f1's result a zero, which is made after the call. The high half of %v201
; reuses it, though the first catch gets there without it.
; options: --passes= --llc-flags=-O2
target triple = "i686-pc-windows-msvc"

define void @f(i32 %arg) uwtable personality ptr @__CxxFrameHandler3 {
entry:
  br label %block
block:
  %v39 = phi i32 [ 1, %entry ], [ %v38, %block ]
  %v65 = call i64 @wide()
  %v38 = sub i32 %v39, 1
  %v126 = icmp sgt i32 %v38, 0
  br i1 %v126, label %block, label %block.1
block.1:
  %v138 = invoke x86_thiscallcc i64 @f1(i32 1) to label %block.2 unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %pad to label %block.2
block.2:
  %v161 = phi i64 [ %v138, %block.1 ], [ %v65, %catch ]
  br label %block.3
block.3:
  %v201 = phi i64 [ 1, %block.2 ], [ 0, %catch.7 ]
  %v279 = icmp eq i32 %arg, 2
  br i1 %v279, label %block.4, label %block.8
block.4:
  invoke void @step(i32 1) to label %block.5 unwind label %dispatch.6
block.5:
  unreachable
dispatch.6:
  %switch.9 = catchswitch within none [label %catch.7] unwind to caller
catch.7:
  %pad.10 = catchpad within %switch.9 [ptr null, i32 64, ptr null]
  catchret from %pad.10 to label %block.3
block.8:
  call void @see_high(i64 %v201)
  call void @see_high(i64 %v161)
  ret void
}

define internal i64 @wide() noinline {
entry:
  %low = call i32 @get(i32 1)
  %all = sext i32 %low to i64
  ret i64 %all
}

define internal x86_thiscallcc range(i64 0, 4294967296) i64 @f1(i32 %arg) uwtable {
entry:
  call void @step(i32 0)
  ret i64 0
}

define internal void @see_high(i64 %all) noinline {
entry:
  %shifted = lshr i64 %all, 32
  %high = trunc i64 %shifted to i32
  call void @see_two(i32 0, i32 %high)
  ret void
}

declare i32 @__CxxFrameHandler3(...)
declare void @see_two(i32, i32) nounwind
declare void @step(i32)
declare i32 @get(i32) nounwind
