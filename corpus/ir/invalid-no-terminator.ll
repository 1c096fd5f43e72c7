; The entry block falls through.
; expect: terminator
target triple = "x86_64-pc-windows-msvc"

declare void @step()

define void @f() {
entry:
  call void @step()
done:
  ret void
}
