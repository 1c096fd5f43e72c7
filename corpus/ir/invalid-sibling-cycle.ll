; Each cleanup unwinds to the other.
; expect: pad-cycle
target triple = "x86_64-pc-windows-msvc"

declare void @step()
declare i32 @__CxxFrameHandler3(...)

define void @f() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @step() to label %done unwind label %first
first:
  %first.pad = cleanuppad within none []
  cleanupret from %first.pad unwind label %second
second:
  %second.pad = cleanuppad within none []
  cleanupret from %second.pad unwind label %first
done:
  ret void
}
