; GNU's runtime cannot call a funclet.
; expect: funclet-personality
target triple = "x86_64-w64-windows-gnu"

declare void @step()
declare i32 @__gxx_personality_seh0(...)

define void @f() personality ptr @__gxx_personality_seh0 {
entry:
  invoke void @step() to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller
done:
  ret void
}
