; The state table has no place for a pad inside a cleanup.
; expect: pad-in-cleanup
target triple = "x86_64-pc-windows-msvc"

declare void @step()
declare i32 @__CxxFrameHandler3(...)

define void @f() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @step() to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  invoke void @step() [ "funclet"(token %pad) ] to label %leave unwind label %inner
leave:
  cleanupret from %pad unwind to caller
inner:
  %inner.pad = cleanuppad within %pad []
  cleanupret from %inner.pad unwind to caller
done:
  ret void
}
