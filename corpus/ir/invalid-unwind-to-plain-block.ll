; An invoke must unwind to a pad.
; expect: unwind-target
target triple = "x86_64-pc-windows-msvc"

declare void @step()
declare i32 @__CxxFrameHandler3(...)

define void @f() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @step() to label %done unwind label %plain
plain:
  ret void
done:
  ret void
}
