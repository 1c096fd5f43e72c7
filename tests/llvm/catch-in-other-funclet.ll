; A catch's blocks land in the cleanup before it. The frames are alike, so only the state is wrong.
target triple = "x86_64-pc-windows-msvc"

define void @f() uwtable personality ptr @__CxxFrameHandler3 {
b0:
  invoke void @step_vi() to label %b19 unwind label %b71
b69:
  %v548 = cleanuppad within none []
  cleanupret from %v548 unwind to caller
b71:
  %v940 = phi i32 [ 2, %b0 ], [ 1, %b19 ]
  %v939 = phi i32 [ 20, %b0 ], [ 16, %b19 ]
  %v550 = catchswitch within none [label %b72] unwind label %b69
b72:
  %v552 = catchpad within %v550 [ptr null, i32 64, ptr null]
  switch i32 %v939, label %b31 [ i32 16, label %b55 ]
b20:
  %v82 = icmp sgt i32 %v949, 0
  br i1 %v82, label %b19, label %b21
b31:
  br label %b55
b19:
  invoke void @step_qid() to label %b37 unwind label %b71
b37:
  ret void
b55:
  %v949 = phi i32 [ 1, %b72 ], [ %v940, %b31 ]
  invoke void @step_iiid() [ "funclet"(token %v552) ] to label %b63 unwind label %b95
b95:
  %v716 = catchswitch within %v552 [label %b96] unwind to caller
b96:
  %v717 = catchpad within %v716 [ptr null, i32 64, ptr null]
  catchret from %v717 to label %b63
b63:
  catchret from %v552 to label %b20
b21:
  ret void
}

declare void @step_vi()
declare void @step_qid()
declare void @step_iiid()
declare i32 @__CxxFrameHandler3(...)
