; diff: --subject=builtin --seed=2746152652398518190 --entry=f --passes='' --inject=ebp-not-reset
; expect: mismatch: builtin, back end (x86 in-frame): wrong run
target datalayout = "e-m:x-p:32:32-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32-a:0:32-S32"
target triple = "i686-pc-windows-msvc"

define void @f() uwtable personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @may_throw() to label %block unwind label %dispatch
block:
  ret void
dispatch:
  %v32 = phi i32 [ 1, %entry ]
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %pad to label %block.1
block.1:
  call void @step_viii(i32 %v32)
  ret void
}

declare void @step_viii(i32)
declare i32 @__CxxFrameHandler3(...)
declare void @may_throw()
