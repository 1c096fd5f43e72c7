; The second catchswitch gets the first one's phi by way of %v16.
target triple = "x86_64-pc-windows-msvc"

define void @f() uwtable personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @step_viiiii() to label %block unwind label %dispatch
block:
  invoke void @step_iiii() to label %block.1 unwind label %dispatch
block.1:
  ret void
dispatch:
  %v15 = phi i32 [ 1, %entry ], [ 0, %block ]
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %pad to label %block.2
block.2:
  %v16 = phi i32 [ %v15, %catch ]
  invoke void @step_vii() to label %block.3 unwind label %dispatch.4
block.3:
  invoke void @step_vi() to label %block.7 unwind label %dispatch.4
dispatch.4:
  %v25 = phi i32 [ %v16, %block.2 ], [ 1, %block.3 ]
  %switch.8 = catchswitch within none [label %catch.5] unwind to caller
catch.5:
  %pad.9 = catchpad within %switch.8 [ptr null, i32 64, ptr null]
  catchret from %pad.9 to label %block.6
block.6:
  call void @f1(i32 %v25)
  br label %block.7
block.7:
  ret void
}

declare void @f1(i32) uwtable
declare void @step_vii()
declare void @step_viiiii()
declare void @step_iiii()
declare void @step_vi()
declare i32 @__CxxFrameHandler3(...)
