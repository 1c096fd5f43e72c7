; With an entry count, the blocks of a catch land in another funclet whose frame is the same. So no
; machine check fails, and an exception takes a wrong way.
; options: --passes= --llc-flags=-O2
target triple = "x86_64-pc-windows-msvc"

define void @f(i32 %arg) uwtable personality ptr @__CxxFrameHandler3 !prof !{!"function_entry_count", i64 0} {
entry:
  %slot = alloca i64
  %v2 = icmp eq i32 %arg, 3
  br i1 %v2, label %block, label %block.1
block:
  ret void
block.1:
  invoke void @step_iiiiii() to label %block.5 unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %catch] unwind label %dispatch.3
catch:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  %v8 = atomicrmw nand ptr %slot, i64 1 seq_cst
  invoke void @may_throw() [ "funclet"(token %pad) ] to label %block.2 unwind label %cleanup
block.2:
  unreachable
cleanup:
  %pad.9 = cleanuppad within %pad []
  call void @see_vi() nounwind [ "funclet"(token %pad.9) ]
  cleanupret from %pad.9 unwind label %dispatch.3
dispatch.3:
  %switch.10 = catchswitch within none [label %catch.4] unwind to caller
catch.4:
  %pad.11 = catchpad within %switch.10 [ptr null, i32 64, ptr null]
  catchret from %pad.11 to label %block.5
block.5:
  invoke void @step_vq() to label %block.6 unwind label %dispatch.7
block.6:
  ret void
dispatch.7:
  %switch.12 = catchswitch within none [label %catch.8] unwind to caller
catch.8:
  %pad.13 = catchpad within %switch.12 [ptr null, i32 64, ptr null]
  catchret from %pad.13 to label %block.1
}

declare void @step_iiiiii()
declare void @see_vi()
declare void @step_vq()
declare i32 @__CxxFrameHandler3(...)
declare void @may_throw()
