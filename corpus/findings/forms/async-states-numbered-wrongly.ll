; With no marker at all, the last call gets the state of a handler that does not guard it.
; options: --passes= --llc-flags=-O2
target triple = "x86_64-pc-windows-msvc"

define void @f() uwtable personality ptr @__C_specific_handler {
entry:
  invoke void @step_qii() nounwind noinline to label %block unwind label %dispatch
block:
  ret void
dispatch:
  %switch = catchswitch within none [label %catch] unwind label %dispatch.6
catch:
  %pad = catchpad within %switch [ptr null]
  catchret from %pad to label %block.1
block.1:
  invoke void @step_iiq() nounwind noinline to label %block.2 unwind label %dispatch.3
block.2:
  ret void
dispatch.3:
  %switch.9 = catchswitch within none [label %catch.4] unwind to caller
catch.4:
  %pad.10 = catchpad within %switch.9 [ptr null]
  catchret from %pad.10 to label %block.5
block.5:
  call void @step_iq() nounwind noinline
  ret void
dispatch.6:
  %switch.11 = catchswitch within none [label %catch.7] unwind to caller
catch.7:
  %pad.12 = catchpad within %switch.11 [ptr null]
  catchret from %pad.12 to label %block.8
block.8:
  ret void
}

declare void @step_qii()
declare void @step_iiq()
declare void @step_iq()
declare i32 @__C_specific_handler(...)

!llvm.module.flags = !{!6}
!6 = !{i32 2, !"eh-asynch", i32 1}
