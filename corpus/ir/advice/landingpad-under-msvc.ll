; LLVM compiles only funclets for this personality.
; expect: not-lowered
target triple = "x86_64-pc-windows-msvc"

declare void @step()
declare i32 @__CxxFrameHandler3(...)

define void @f() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @step() to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %caught
done:
  ret void
}
