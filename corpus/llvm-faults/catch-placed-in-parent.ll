; Block placement puts the catchret of a catch before the catch's entry, and so in the parent, whose
; unwind info is wrong for it. Only a debugger or a profiler meets that.
; options: --passes= --llc-flags=-O2
target triple = "x86_64-pc-windows-msvc"

@"??_7type_info@@6B@" = external constant ptr
@"??_R0?AUTracked@@@8" = global { ptr, ptr, [14 x i8] } { ptr @"??_7type_info@@6B@", ptr null, [14 x i8] c".?AUTracked@@\00" }

declare i32 @__CxxFrameHandler3(...)
declare i8 @see_b()

define void @f() uwtable personality ptr @__CxxFrameHandler3 {
entry:
  %v65 = alloca ptr
  %v0 = call i8 @see_b()
  br label %block
block:
  %v128 = phi i64 [ undef, %entry ], [ %v129, %block.5 ]
  %v115 = phi i32 [ 3, %entry ], [ 1, %block.5 ]
  invoke void @step_viiqi() to label %block.1 unwind label %b17
b15:
  %v62 = catchswitch within none [label %b16] unwind to caller
b16:
  %v63 = catchpad within %v62 [ptr null, i32 64, ptr null]
  switch i32 %v117, label %landing.1 [ i32 4, label %block.4 ]
b17:
  %v118 = phi i64 [ %v128, %block ], [ %v9, %block.2 ]
  %v117 = phi i32 [ 4, %block ], [ 6, %block.2 ]
  %v64 = catchswitch within none [label %b18] unwind label %b15
b18:
  %v66 = catchpad within %v64 [ptr @"??_R0?AUTracked@@@8", i32 8, ptr %v65]
  switch i32 %v117, label %landing [ i32 4, label %block.4.2 ]
block.1:
  %v6 = zext i8 %v0 to i32
  %v7 = icmp eq i32 %v6, 1
  br i1 %v7, label %block.5, label %block.2
block.5:
  %v129 = phi i64 [ %v128, %block.1 ], [ %v9, %block.2 ], [ %v118, %b28 ]
  %v122 = phi i64 [ 1, %block.1 ], [ 1, %block.2 ], [ %v121, %b28 ]
  %v3 = sub i32 %v115, 1
  %v22 = icmp sgt i32 %v3, 0
  br i1 %v22, label %block, label %block.6
block.2:
  %v9 = xor i64 1, 1
  invoke void @step_vbbiii() to label %block.5 unwind label %b17
landing:
  br label %block.4.2
landing.1:
  br label %block.4
block.4:
  %v120 = phi i64 [ %v118, %landing.1 ], [ 1, %b16 ]
  catchret from %v63 to label %b28
b28:
  %v121 = phi i64 [ %v120, %block.4 ], [ %v119, %block.4.2 ]
  br label %block.5
block.4.2:
  %v119 = phi i64 [ %v118, %landing ], [ 1, %b18 ]
  catchret from %v66 to label %b28
block.6:
  call void @see_viqb(i64 %v122)
  ret void
}

declare void @step_viiqi()
declare void @step_vbbiii()
declare void @see_viqb(i64)
