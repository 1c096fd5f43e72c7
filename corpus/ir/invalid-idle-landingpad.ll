; The landingpad neither catches nor cleans up.
; expect: landingpad-clauses
target triple = "x86_64-w64-windows-gnu"

declare void @step()
declare i32 @__gxx_personality_seh0(...)

define void @f() personality ptr @__gxx_personality_seh0 {
entry:
  invoke void @step() to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 }
  ret void
done:
  ret void
}
