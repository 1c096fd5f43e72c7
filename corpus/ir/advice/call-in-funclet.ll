; The call says that it unwinds to the caller, but the tables send it to %outer.
; expect: call-in-funclet
target triple = "x86_64-pc-windows-msvc"

declare void @step()
declare i32 @__CxxFrameHandler3(...)

define void @f() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @step() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %outer
handler:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  call void @step() [ "funclet"(token %pad) ]
  catchret from %pad to label %done
outer:
  %outer.pad = cleanuppad within none []
  cleanupret from %outer.pad unwind to caller
done:
  ret void
}
