; diff: --subject=builtin --seed=513837244975140486 --entry=f --passes='' --inject=stale-captured-value
; expect: mismatch: builtin, back end (x64 outlined): wrong run
target datalayout = "e-m:w-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-windows-msvc"

define i32 @f(i32 %arg, i32 %arg.2, i32 %arg.3) uwtable personality ptr @__C_specific_handler {
entry:
  %slot = alloca double
  call void (...) @llvm.localescape(ptr %slot)
  store double 5.0, ptr %slot
  store double 2.0, ptr %slot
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
  %v6 = call ptr @llvm.localrecover(ptr @f, ptr %arg.1, i32 0)
  %v10 = load double, ptr %v6
  call void @see_iidqqiqi(double %v10)
  ret i32 0
}

declare void @see_iidqqiqi(double)
declare i32 @__C_specific_handler(...)
declare void @llvm.localescape(...) nounwind
