; The catch unwinds to %outer, but its catchswitch to the caller.
; expect: unwind-agreement
target triple = "x86_64-pc-windows-msvc"

declare void @step()
declare i32 @__CxxFrameHandler3(...)

define void @f() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @step() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  invoke void @step() [ "funclet"(token %pad) ] to label %leave unwind label %outer
leave:
  catchret from %pad to label %done
outer:
  %outer.pad = cleanuppad within none []
  cleanupret from %outer.pad unwind to caller
done:
  ret void
}
