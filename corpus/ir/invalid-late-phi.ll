; A phi follows a call.
; expect: phi-position
target triple = "x86_64-pc-windows-msvc"

declare void @step()

define void @f() {
entry:
  br label %next
next:
  call void @step()
  %late = phi i32 [ 0, %entry ]
  ret void
}
