; The pad follows a call.
; expect: pad-position
target triple = "x86_64-pc-windows-msvc"

declare void @step()
declare i32 @__CxxFrameHandler3(...)

define void @f() personality ptr @__CxxFrameHandler3 {
entry:
  ret void
dead:
  call void @step()
  %pad = cleanuppad within none []
  unreachable
}
