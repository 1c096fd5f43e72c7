; The load for %same goes before the invoke, whose result is stored only after it.
; options: --passes=reg2mem --llc-flags=-O2
target triple = "x86_64-pc-windows-msvc"

declare i32 @__CxxFrameHandler3(...)
declare i32 @get(i32)
declare void @see(i32) nounwind

define void @f(i32 %n) personality ptr @__CxxFrameHandler3 {
entry:
  %result = invoke i32 @get(i32 %n) to label %next unwind label %cleanup
next:
  %same = phi i32 [ %result, %entry ]
  call void @see(i32 %same)
  ret void
cleanup:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller
}
