; A funclet with a dynamic alloca cannot be unwound. Without that, a filter in a realigned frame faults for ever.
target datalayout = "e-m:w-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-windows-msvc"

@"??_7type_info@@6B@" = external constant ptr
@"??_R0?AUBase@@@8" = internal global { ptr, ptr, [11 x i8] } { ptr @"??_7type_info@@6B@", ptr null, [11 x i8] c".?AUBase@@\00" }

define void @f() uwtable personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @step_iiii() to label %block.1 unwind label %landing
landing:
  %pad = landingpad { ptr, i32 } catch ptr @"??_R0?AUBase@@@8"
  %v14 = extractvalue { ptr, i32 } %pad, 0
  %v23 = call ptr @__cxa_begin_catch(ptr %v14)
  invoke void @step_vi() to label %block unwind label %landing.3
block:
  call void @__cxa_end_catch() nounwind
  br label %block.1
block.1:
  %v88 = phi i32 [ 1, %entry ], [ 1, %block ], [ %v87, %block.1 ]
  %v85 = call i32 @f1(i32 2, i32 1, i32 1)
  %v87 = sub i32 %v88, 1
  %v91 = icmp sgt i32 %v87, 0
  br i1 %v91, label %block.1, label %block.2
block.2:
  %slot = alloca i32, i32 1
  store volatile i32 1, ptr %slot
  ret void
landing.3:
  %pad.4 = landingpad { ptr, i32 } cleanup
  call void @__cxa_end_catch() nounwind
  resume { ptr, i32 } %pad.4
}

declare i32 @see_i()
declare void @step_iiii()
declare ptr @__cxa_begin_catch(ptr) nounwind
declare void @step_vi()
declare void @__cxa_end_catch()

define internal i32 @f1(i32 %arg, i32 %arg.2, i32 %arg.3) uwtable personality ptr @__C_specific_handler {
entry:
  %slot = alloca i32
  %slot.4 = alloca ptr
  call void (...) @llvm.localescape(ptr %slot, ptr %slot.4)
  %v12 = call i32 @see_i()
  %slot.5 = alloca i32, i32 %v12
  store ptr %slot.5, ptr %slot.4
  invoke void @may_throw() to label %block unwind label %dispatch
block:
  ret i32 %v12
dispatch:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %switch [ptr @f2]
  catchret from %pad to label %block.1
block.1:
  ret i32 0
}

declare i32 @__CxxFrameHandler3(...)

define internal i32 @f2(ptr %arg, ptr %arg.1) uwtable {
entry:
  %v2 = call ptr @llvm.eh.recoverfp(ptr @f1, ptr %arg.1)
  %v6 = call ptr @llvm.localrecover(ptr @f1, ptr %v2, i32 1)
  %v9 = load ptr, ptr %v6
  %v10 = load volatile i32, ptr %v9
  ret i32 0
}

declare ptr @llvm.eh.recoverfp(ptr, ptr) nounwind
declare ptr @llvm.localrecover(ptr, ptr, i32) nounwind
declare i32 @__C_specific_handler(...)
declare void @llvm.localescape(...) nounwind
declare void @may_throw()
