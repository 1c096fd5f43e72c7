; diff: --subject=builtin --seed=6607944142594429505 --entry=f --passes=remove-empty-cleanups --inject=sunk-phi
; expect: invalid-ir: builtin, remove-empty-cleanups: dominance
target datalayout = "e-m:x-p:32:32-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32-a:0:32-S32"
target triple = "i686-pc-windows-msvc"

define void @f() uwtable personality ptr @_except_handler4 {
entry:
  invoke void @step_viiiiii() nounwind noinline to label %block unwind label %dispatch
block:
  invoke void @step_vi() nounwind noinline to label %block.1 unwind label %cleanup
block.1:
  ret void
cleanup:
  %v52 = phi ptr [ null, %block ]
  %pad = cleanuppad within none []
  call void @llvm.lifetime.end.p0(i64 -1, ptr %v52)
  cleanupret from %pad unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %catch] unwind to caller
catch:
  %pad.3 = catchpad within %switch [ptr @f1]
  catchret from %pad.3 to label %block.2
block.2:
  ret void
}

declare void @step_viiiiii()
declare void @step_vi()
declare void @llvm.lifetime.end.p0(i64, ptr) nounwind

define internal i32 @f1() uwtable {
entry:
  ret i32 1
}

declare i32 @_except_handler4(...)
