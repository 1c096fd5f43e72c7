target datalayout = "e-m:w-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-windows-msvc"

define i32 @f(i32 %arg, i32 %arg.2, i32 %arg.3) uwtable personality ptr @__C_specific_handler {
entry:
  %slot = alloca i32
  %slot.4 = alloca i64, align 128
  call void (...) @llvm.localescape(ptr %slot, ptr %slot.4)
  %v6 = load volatile i64, ptr %slot.4
  invoke void @step_vqqi() nounwind noinline to label %block unwind label %dispatch
block:
  ret i32 0
dispatch:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %switch [ptr @f1]
  catchret from %pad to label %block.1
block.1:
  ret i32 0
}

declare void @step_vqqi()
declare ptr @llvm.localrecover(ptr, ptr, i32) nounwind

define internal i32 @f1(ptr %arg, ptr %arg.1) uwtable {
entry:
  %v2 = call ptr @llvm.eh.recoverfp(ptr @f, ptr %arg.1)
  %v3 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 0)
  store i32 1, ptr %v3
  ret i32 0
}

declare ptr @llvm.eh.recoverfp(ptr, ptr) nounwind
declare i32 @__C_specific_handler(...)
declare void @llvm.localescape(...) nounwind
