target datalayout = "e-m:w-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-windows-msvc"

define i32 @f(i32 %arg, i32 %arg.1, i32 %arg.2) uwtable personality ptr @__C_specific_handler {
entry:
  %slot = alloca i8
  call void (...) @llvm.localescape(ptr %slot)
  store i8 1, ptr %slot
  invoke void @step_vid() nounwind noinline to label %block unwind label %cleanup
block:
  ret i32 0
cleanup:
  %pad = cleanuppad within none []
  %v8 = call ptr @llvm.localaddress()
  call void @f1(ptr %v8) [ "funclet"(token %pad) ]
  cleanupret from %pad unwind to caller
}

define internal void @f1(ptr %arg) uwtable {
entry:
  %v1 = call ptr @llvm.localrecover(ptr @f, ptr %arg, i32 0)
  %v2 = load i8, ptr %v1
  call void @see_vbdi(i8 zeroext %v2)
  ret void
}

declare ptr @llvm.localrecover(ptr, ptr, i32) nounwind
declare void @see_vbdi(i8 zeroext)
declare void @step_vid()
declare ptr @llvm.localaddress() nounwind
declare i32 @__C_specific_handler(...)
declare void @llvm.localescape(...) nounwind
