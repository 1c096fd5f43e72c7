; A pad means nothing without a personality.
; expect: personality
target triple = "x86_64-pc-windows-msvc"

declare void @step()

define void @f() {
entry:
  invoke void @step() to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller
done:
  ret void
}
